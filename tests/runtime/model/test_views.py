"""Views keep their group in a valid order, and take a few steps for each edit."""

import itertools
from random import Random

import pytest

import support
from support import SEEDS, lines_run

MODELS = {
    "entry": "(a, b+, c+)*",
    "pairs": "(a, (b | c))*",
    "triples": "(a, b, c)+",
    "loose": "(a | b | c)*",
    "headed": "(a, b?, c*)+",
    "tailed": "((a | b)+, c)+",
    "twice": "(a, b*, c, a?)",
}
DTD = "".join(f"<!ELEMENT {name} {model}>" for name, model in MODELS.items()) + """
<!ELEMENT a EMPTY> <!ELEMENT b EMPTY> <!ELEMENT c EMPTY> <!ATTLIST b n CDATA #IMPLIED>
<!ELEMENT box (a | b | box)*> <!ELEMENT p (#PCDATA | a | p)*>
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("views"), DTD)


def view(parent, name):
    return getattr(parent, "as_" if name == "a" else name + "s")


def fill(m, model, names):
    parent = getattr(m, model.title())()
    for name in names:
        child = getattr(m, name.upper())()
        if (model, name) == ("twice", "c"):
            parent.c = child
        else:
            view(parent, name).append(child)
    return parent


def spelt(parent):
    return "".join(child.xml_name for child in parent.children)


@pytest.mark.parametrize(
    ("model", "counts"),
    [
        ("entry", (1, 1, 1)),
        ("entry", (1, 3, 2)),
        ("pairs", (3, 2, 1)),
        ("triples", (3, 3, 3)),
        ("headed", (1, 1, 3)),
        ("twice", (1, 2, 1)),
        ("twice", (2, 2, 1)),
    ],
)
def test_views_filled_in_any_order_give_valid_content(m, model, counts):
    for runs in itertools.permutations(
        n * c for n, c in zip("abc", counts, strict=True)
    ):
        parent = fill(m, model, "".join(runs))
        assert m.Document(parent).validate() == [], (runs, spelt(parent))


@pytest.mark.parametrize(
    ("model", "names"),
    [
        ("entry", "abbcabcc"),
        ("pairs", "abacab"),
        ("loose", "cabac"),
        ("headed", "acabca"),
    ],
)
def test_appends_in_a_valid_order_keep_it(m, model, names):
    assert spelt(fill(m, model, names)) == names


def test_each_entry_can_be_filled_backwards_once_it_is_begun(m):
    assert spelt(fill(m, "entry", "accb" * 3)) == "abcc" * 3
    assert spelt(fill(m, "entry", "aaa" + "ccc" + "bbbb")) == "abcabcabbc"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_view_acts_as_a_list_while_its_ordered_list_is_edited_too(m, seed):
    random, parent, numbers = (
        Random(seed),
        fill(m, "loose", "abcbab"),
        itertools.count(),
    )
    for _ in range(100):
        model = [child for child in parent.children if isinstance(child, m.B)]
        others = [id(child) for child in parent.children if not isinstance(child, m.B)]
        scope = {"i": random.randint(-4, 4), "j": random.randint(-4, 4)}
        scope |= {name: m.B(n=str(next(numbers))) for name in "xy"}
        code = random.choice(
            [
                "v.append(x)",
                "v.insert(i, x)",
                "v.pop()",
                "v.pop(i)",
                "v[i] = x",
                "del v[i:j]",
                "v.reverse()",
                "v[i:j] = [x, y]",
                "v += [x, y]",
                "v[:] = v[::2]",
                "v.remove(v[i])",
            ]
        )
        # A view's `remove` takes the very element, where a list's takes its first equal.
        for_list = "del v[i]" if "remove" in code else code
        outcomes = []
        for target, line in ((model, for_list), (parent.bs, code)):
            try:
                outcomes.append(exec(line, scope | {"v": target}))
            except IndexError:
                outcomes.append("no such index")
        assert outcomes[0] == outcomes[1]
        assert [id(parent.bs[at]) for at in range(len(parent.bs))] == [*map(id, model)]
        assert [id(c) for c in parent.children if not isinstance(c, m.B)] == others
        new = random.choice([m.A, m.B, m.C])()
        parent.children[scope["i"] : scope["j"]] = [new] * random.randrange(2)
        len(parent.bs)
        parent.children.insert(scope["j"], random.choice([m.A, m.B])())
        parent.children[random.randrange(len(parent.children))] = m.B()


def index_loop(m, size):
    parent = m.Loose(children=[cls() for _ in range(size) for cls in (m.A, m.B)])
    yield
    for at in range(len(parent.bs)):
        parent.bs[at] = m.B(n=parent.bs[at].n)


def popping(index):
    def work(m, size):
        parent = m.Loose(children=[cls() for _ in range(size) for cls in (m.A, m.B)])
        yield
        while parent.bs:
            parent.bs.pop(index)

    return work


def adding_in_place(m, size):
    parent = m.Loose()
    yield
    for _ in range(size):
        parent.bs += [m.B()]
        parent.children += [m.A()]


def filling(model, order):
    def work(m, size):
        yield
        fill(m, model, "".join(name * size for name in order))

    return work


def filling_in_turn(model, order, start=""):
    def work(m, size):
        yield
        fill(m, model, start + order * size)

    return work


def wrapping(step):
    def work(m, size):
        document = m.loads(f"<box>{'<a/><b/>' * size}</box>", root=m.Box)
        yield
        for at, b in list(enumerate(document.root.bs))[::step]:
            document.parent(b).children[2 * at + 1] = box = m.Box(children=[b])
            assert document.parent(b) is box

    return work


def growing(step):
    def work(m, size):
        document = m.loads(f"<box>{'<box><a/><box/></box>' * size}</box>", root=m.Box)
        yield
        for box in document.root.boxes[::step]:
            box.boxes[0].children.append(new := m.A())
            assert document.parent(new) is box.boxes[0]

    return work


def splitting(m, size):
    p = support.quietly(m.P.from_xml, f"<p>{'x<odd/>' * size}</p>")
    yield
    for at in range(size):
        p.children[2 * at : 2 * at + 1] = ["x", m.A()]


def removing(step):
    def work(m, size):
        document = m.loads(f"<p>{'x<a/>' * size}</p>", root=m.P)
        yield
        for a in list(document.iter(m.A))[::step]:
            document.remove(a)

    return work


ORDERS = [*map("".join, itertools.permutations("abc"))]
WORK = {
    "index loop": index_loop,
    "pop()": popping(-1),
    "pop(0)": popping(0),
    "one long entry": filling_in_turn("entry", "bc", start="a"),
    "splitting": splitting,
    **{f"grow {step}": growing(step) for step in (1, -1, 3)},
    "+=": adding_in_place,
    **{f"wrap {step}": wrapping(step) for step in (1, -1)},
    **{f"remove {step}": removing(step) for step in (1, -1)},
    **{
        f"{model} {order}": filling(model, order)
        for model in MODELS
        for order in ORDERS
    },
    **{
        f"{model} ({order})*": filling_in_turn(model, order)
        for model in MODELS
        for order in ORDERS
        if model != "twice"
    },
}


@pytest.mark.parametrize("name", WORK)
def test_four_times_the_edits_take_about_four_times_the_steps(m, name):
    small, large = (lines_run(WORK[name](m, size)) for size in (30, 120))
    assert large < 6 * small
