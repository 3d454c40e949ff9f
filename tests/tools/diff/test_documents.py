"""What `diff` says about documents. lxml is the judge."""

import itertools
import json
import random
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from lxml import etree

from dtdbind.binding.project import Inputs
from dtdbind.dtd.reader import read_schema
from dtdbind.tools.diff import compare, inclusion
from support import shared, write


def diff(folder, old, new, roots=("r",)):
    write(folder, {"old.dtd": old, "new.dtd": new})
    return compare(
        *(Inputs(dtd=folder / name, roots=roots) for name in ("old.dtd", "new.dtd"))
    )


def parsed(dtd, document):
    """lxml's tree, with defaults filled in, or None if the document is not valid."""
    subset, body = re.fullmatch(r"(?:<!DOCTYPE \S+ (\[.*\])>)?(.*)", document).groups(
        ""
    )
    root = re.match(r"<([^ />]+)", body)[1]
    parser = etree.XMLParser(
        dtd_validation=True,
        attribute_defaults=True,
        no_network=True,
        resolve_entities=True,
    )
    text = f'<!DOCTYPE {root} SYSTEM "{dtd.as_uri()}" {subset}>{body}'
    try:
        return etree.fromstring(text, parser)
    except etree.XMLSyntaxError:
        return None


def effects(comparison):
    return [e for c in comparison.changes for e in c.effects if e.scope == "documents"]


def confirmed_examples(comparison, old, new):
    examples = [e.example for e in effects(comparison) if e.verdict == "breaks"]
    for example in examples:
        assert example is not None
        assert parsed(old, example) is not None, example
        assert parsed(new, example) is None, example
    return examples


def examples_in(folder, comparison):
    return confirmed_examples(comparison, folder / "old.dtd", folder / "new.dtd")


LEAVES = "<!ELEMENT a EMPTY><!ELEMENT b EMPTY><!ELEMENT c EMPTY>"


def content(model):
    return f"<!ELEMENT r {model}>{LEAVES}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(a | b)*", "(b | a)*"),
        ("(a+)", "(a, a*)"),
        ("(a | b)*", "(a*, b*)*"),
        ("(a, (b, a)*)", "((a, b)*, a)"),
        ("(#PCDATA | a | b)*", "(#PCDATA | b | a)*"),
        ("(#PCDATA)", "(#PCDATA)*"),
        ("(a, undeclared?)", "(a)"),
    ],
)
def test_respelling_a_model_is_no_change(tmp_path, old, new):
    assert diff(tmp_path, content(old), content(new)).changes == ()


def test_a_respelling_that_brings_a_choice_changes_only_the_code(tmp_path):
    (change,) = diff(
        tmp_path, content("((a, b) | (a, c))"), content("(a, (b | c))")
    ).changes
    (effect,) = change.effects
    assert effect.scope == "code" and effect.message.startswith("added, as B | C")


@pytest.mark.parametrize(
    ("old", "new", "example"),
    [
        ("(a*)", "(a+)", "<r/>"),
        ("(a*)", "(a?)", "<r><a/><a/></r>"),
        ("(a, b)", "(b, a)", "<r><a/><b/></r>"),
        ("(a | b)*", "(a*, b*)", "<r><b/><a/></r>"),
        ("(#PCDATA | a)*", "(a*)", "<r>x</r>"),
        ("(#PCDATA | a)*", "(#PCDATA)", "<r><a/></r>"),
        ("ANY", "(#PCDATA | a | b | c)*", "<r><r/></r>"),
        ("ANY", "(r | a | b | c)*", "<r>x</r>"),
        ("(undeclared?)", "EMPTY", "<r> </r>"),
        ("EMPTY", "(a)", "<r/>"),
        ("(a+)", "(a*)", None),
        ("EMPTY", "(a?)", None),
        ("(a, b)", "(#PCDATA | a | b)*", None),
        ("(#PCDATA | a)*", "ANY", None),
        ("ANY", "(#PCDATA | r | a | b | c)*", None),
        ("(a | (b, undeclared))", "(a)", None),
    ],
)
def test_a_content_model_is_judged_by_what_it_accepts(tmp_path, old, new, example):
    comparison = diff(tmp_path, content(old), content(new))
    assert examples_in(tmp_path, comparison) == ([example] if example else [])


def test_the_example_is_the_smallest_document_not_the_fewest_children(tmp_path):
    rest = f"<!ELEMENT big (a, a, a)><!ELEMENT far (x)><!ELEMENT r ((big, x) | far)>{LEAVES}"
    comparison = diff(
        tmp_path, f"<!ELEMENT x (big | (a, b) | c)>{rest}", f"<!ELEMENT x (c)>{rest}"
    )
    assert examples_in(tmp_path, comparison) == ["<r><far><x><a/><b/></x></far></r>"]


@pytest.mark.parametrize(
    "rest",
    [
        "<!ELEMENT r (a)>",
        "<!ELEMENT r (a | (x, loop))><!ELEMENT loop (loop)>",
        "<!ELEMENT r (a | x)><!ATTLIST x to IDREF #REQUIRED>",
    ],
    ids=["unreachable", "beside one that never ends", "needs an ID, and there is none"],
)
def test_an_element_that_no_valid_document_has_breaks_none(tmp_path, rest):
    old, new = (f"<!ELEMENT x {m}>{rest}{LEAVES}" for m in ("(a*)", "(a+)"))
    comparison = diff(tmp_path, old, new + "<!ATTLIST x more CDATA #REQUIRED>")
    assert {effect.verdict for effect in effects(comparison)} == {"compatible"}


def test_an_example_brings_in_an_id_for_its_references(tmp_path):
    old = (
        content("(a?, b?)")
        + "<!ATTLIST a to IDREF #REQUIRED><!ATTLIST b id ID #IMPLIED>"
    )
    comparison = diff(tmp_path, old, old + "<!ATTLIST a more CDATA #REQUIRED>")
    assert examples_in(tmp_path, comparison) == ['<r><a to="id1"/><b id="id1"/></r>']


def test_removing_an_element_breaks_documents_that_have_it_under_any(tmp_path):
    comparison = diff(tmp_path, content("ANY") + "<!ELEMENT x EMPTY>", content("ANY"))
    assert examples_in(tmp_path, comparison) == ["<r><x/></r>"]


def test_a_root_that_gets_a_parent_is_no_longer_loaded(tmp_path):
    old = content("(a, b?, c?)")
    new = old + "<!ELEMENT wrapper (r)>"
    (effect,) = [
        e for e in effects(diff(tmp_path, old, new, ())) if e.verdict == "breaks"
    ]
    assert effect.example == "<r><a/></r>"
    assert "--root" in effect.message
    assert not diff(tmp_path, old, new).breaking


def attribute(declaration):
    own = f"<!ATTLIST a v {declaration}>" if declaration else ""
    return (
        "<!ELEMENT r (a*, b?)><!ELEMENT a (#PCDATA)><!ELEMENT b EMPTY>"
        f"{own}<!ATTLIST b id ID #IMPLIED to IDREF #IMPLIED>"
        '<!NOTATION gif SYSTEM "g"><!NOTATION png SYSTEM "p">'
        '<!ENTITY logo SYSTEM "l" NDATA gif>'
    )


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "CDATA #IMPLIED", "compatible"),
        ("", '(x | y) "x"', "compatible"),
        ("", 'CDATA #FIXED "x"', "compatible"),
        ("", 'ENTITY "logo"', "compatible"),
        ("", "CDATA #REQUIRED", "breaks"),
        ("CDATA #IMPLIED", "", "breaks"),
        ('CDATA #FIXED "x"', "", "breaks"),
        ("CDATA #IMPLIED", "CDATA #REQUIRED", "breaks"),
        ('CDATA "x"', "CDATA #REQUIRED", "breaks"),
        ("CDATA #REQUIRED", 'CDATA "x"', "compatible"),
        ('CDATA "x"', 'CDATA "y"', "changes-meaning"),
        ('CDATA "x"', "CDATA #IMPLIED", "changes-meaning"),
        ("CDATA #IMPLIED", 'CDATA ""', "changes-meaning"),
        ('CDATA " x"', 'CDATA "x"', "changes-meaning"),
        ('CDATA "x"', 'CDATA #FIXED "x"', "breaks"),
        ('CDATA #FIXED "x"', 'CDATA "x"', "compatible"),
        ('CDATA #FIXED "x"', 'CDATA #FIXED "y"', "breaks"),
        ('CDATA #FIXED "x"', 'NMTOKEN #FIXED "x"', "compatible"),
        ('NMTOKEN #FIXED "x"', 'CDATA #FIXED "x"', "breaks"),
        ('(x) "x"', '(x | y) #FIXED "x"', "compatible"),
        ("(x | y) #IMPLIED", "(x) #IMPLIED", "breaks"),
        ("(x | y) #IMPLIED", "(y | z | x) #IMPLIED", "compatible"),
        ("(x | 1) #IMPLIED", "NMTOKEN #IMPLIED", "compatible"),
        ("NMTOKEN #IMPLIED", "(x | x1 | 1) #IMPLIED", "breaks"),
        ("CDATA #IMPLIED", "NMTOKENS #IMPLIED", "breaks"),
        ("NMTOKENS #IMPLIED", "NMTOKEN #IMPLIED", "breaks"),
        ("NMTOKEN #IMPLIED", "CDATA #IMPLIED", "compatible"),
        ("NMTOKEN #IMPLIED", "ID #IMPLIED", "breaks"),
        ("(x | y) #IMPLIED", "ID #IMPLIED", "breaks"),
        ("IDREF #IMPLIED", "ID #IMPLIED", "breaks"),
        ("ID #IMPLIED", "CDATA #IMPLIED", "breaks"),
        ("ID #IMPLIED", "IDREF #IMPLIED", "breaks"),
        ("(x | y) #IMPLIED", "IDREF #IMPLIED", "breaks"),
        ("IDREF #IMPLIED", "IDREFS #IMPLIED", "compatible"),
        ("IDREFS #IMPLIED", "IDREF #IMPLIED", "breaks"),
        ("IDREF #IMPLIED", "NMTOKEN #IMPLIED", "compatible"),
        ("ENTITY #IMPLIED", "ENTITIES #IMPLIED", "compatible"),
        ("ENTITIES #IMPLIED", "ENTITY #IMPLIED", "breaks"),
        ("(logo) #IMPLIED", "ENTITY #IMPLIED", "compatible"),
        ("(logo | x) #IMPLIED", "ENTITY #IMPLIED", "breaks"),
        ("NOTATION (gif | png) #IMPLIED", "NOTATION (gif) #IMPLIED", "breaks"),
    ],
)
def test_an_attribute_change_gets_its_verdict(tmp_path, old, new, verdict):
    comparison = diff(tmp_path, attribute(old), attribute(new))
    assert comparison.verdict("documents") == verdict
    examples_in(tmp_path, comparison)


def test_respelling_an_attribute_is_no_change(tmp_path):
    old, new = attribute('(x | y) " x "'), attribute("(y|x) '&#120;'")
    assert diff(tmp_path, old, new).changes == ()


def test_a_new_idref_with_a_default_dangles(tmp_path):
    # XML 1.0 section 3.3.2: a default counts as if it were given. lxml does not check it.
    (effect,) = effects(diff(tmp_path, attribute(""), attribute('IDREF "x"')))
    assert (effect.verdict, effect.example) == ("breaks", "<r><a/></r>")


def test_a_break_that_cannot_be_shown_is_only_suspected(tmp_path):
    old, new = (
        f"<!ELEMENT r EMPTY><!ATTLIST r v {kind} #IMPLIED>" for kind in ("(x)", "ID")
    )
    comparison = diff(tmp_path, old, new)
    assert comparison.verdict("documents") == "may-break"
    assert comparison.breaking


GIF = '<!NOTATION gif SYSTEM "g">'


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", '<!ENTITY e "x">', "compatible"),
        ('<!ENTITY e "x">', "", "breaks"),
        ('<!ENTITY e "x&f;"><!ENTITY f "y">', '<!ENTITY f "y">', "breaks"),
        ('<!ENTITY e "x">', '<!ENTITY e "y">', "changes-meaning"),
        ('<!ENTITY e "x">', '<!ENTITY e SYSTEM "x">', "changes-meaning"),
        ('<!ENTITY e SYSTEM "x">', '<!ENTITY e SYSTEM "y">', "changes-meaning"),
        ('<!ENTITY e "x">', f'{GIF}<!ENTITY e SYSTEM "x" NDATA gif>', "breaks"),
        (f'{GIF}<!ENTITY e SYSTEM "x" NDATA gif>', GIF, "breaks"),
        (GIF, "", "breaks"),
        ("", GIF, "compatible"),
        ('<!ENTITY e "&#160;">', '<!ENTITY e "&#38;#xA0;">', None),
        ('<!ENTITY lt "&#38;#60;">', "", None),
        ('<!ENTITY % p "a">', "", None),
    ],
)
def test_an_entity_or_notation_change_gets_its_verdict(tmp_path, old, new, verdict):
    rest = "<!ELEMENT r (p?)><!ELEMENT p (#PCDATA)><!ATTLIST p src ENTITY #IMPLIED>"
    comparison = diff(tmp_path, old + rest, new + rest)
    assert (comparison.verdict("documents") if comparison.changes else None) == verdict
    examples_in(tmp_path, comparison)


def test_a_dtd_that_stops_being_valid_breaks_every_document(tmp_path):
    old = "<!ELEMENT r EMPTY><!ATTLIST r one ID #IMPLIED>"
    comparison = diff(tmp_path, old, old + "\n<!ATTLIST r two ID #IMPLIED>")
    (effect,) = [e for e in effects(comparison) if e.verdict == "breaks"]
    assert "new.dtd:2: <r> two: an element may have only one ID" in effect.message
    assert parsed(tmp_path / "new.dtd", "<r/>") is None


def test_an_example_declares_its_prefixes(tmp_path):
    old = (
        "<!ELEMENT r (m:x*)><!ELEMENT m:x EMPTY>"
        '<!ATTLIST r xmlns:m CDATA #FIXED "urn:m">'
    )
    (example,) = examples_in(tmp_path, diff(tmp_path, old, old.replace("x*", "x?")))
    assert [child.tag for child in etree.fromstring(example)] == ["{urn:m}x"] * 2


def nth_from_last(n, letter="a", either="(a | b)"):
    return f"({either}*, {letter}{f', {either}' * n})"


def test_models_with_exponentially_many_states_are_still_decided(tmp_path):
    old = content(nth_from_last(30))
    assert diff(tmp_path, old, content(nth_from_last(30, "a", "(b | a)"))).changes == ()
    (effect,) = effects(diff(tmp_path, old, content(nth_from_last(29))))
    children = [child.tag for child in etree.fromstring(effect.example)]
    assert len(children) == 31
    assert children[:2] == ["a", "b"]


def test_a_comparison_that_runs_out_of_steps_says_so_and_counts_as_breaking(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(inclusion, "_SHARED_STEPS", 20_000)
    short = ", ".join(["(a | b)?"] * 30)
    everything = f"({nth_from_last(30)} | {nth_from_last(30, 'b')} | ({short}))"
    other = "<!ELEMENT x (a{})>"
    comparison = diff(
        tmp_path,
        content("(a | b)*") + other.format("*"),
        content(everything) + other.format("+"),
        ("r", "x"),
    )
    undecided, decided = effects(comparison)
    assert (undecided.verdict, undecided.example) == ("may-break", None)
    assert "undecided" in undecided.message
    assert decided.example == "<x/>"


@pytest.mark.parametrize("copies", [1, 2], ids=["deep", "exponential"])
def test_a_break_whose_smallest_document_is_huge_has_no_example(tmp_path, copies):
    chain = "<!ELEMENT r (e0)>" + "".join(
        f"<!ELEMENT e{n} ({', '.join([f'e{n + 1}'] * copies)})>" for n in range(1200)
    )
    old, new = (chain + f"<!ELEMENT e1200 {m}>" for m in ("(#PCDATA)", "EMPTY"))
    (effect,) = effects(diff(tmp_path, old, new))
    assert (effect.verdict, effect.example) == ("breaks", None)


# Random DTDs. A model is a name or (separator, parts), with its suffix.


def models(names):
    suffixes = st.sampled_from(["", "", "?", "*", "+"])
    return st.recursive(
        st.tuples(st.sampled_from(names), suffixes),
        lambda inner: st.tuples(
            st.tuples(st.sampled_from(",|"), st.lists(inner, min_size=2, max_size=3)),
            suffixes,
        ),
        max_leaves=5,
    )


def spelt(model):
    body, suffix = model
    if isinstance(body, str):
        return f"({body}){suffix}"
    return f"({body[0].join(map(spelt, body[1]))}){suffix}"


@st.composite
def edited(draw, model, names):
    body, suffix = model
    step = draw(st.sampled_from(["part", "part", "suffix", "all"]))
    if step == "part" and not isinstance(body, str):
        parts, at = [*body[1]], draw(st.integers(0, len(body[1]) - 1))
        parts[at] = draw(edited(parts[at], names))
        return (body[0], parts), suffix
    if step == "all":
        return draw(models(names))
    return body, draw(st.sampled_from([s for s in ("", "?", "*", "+") if s != suffix]))


def remainders(model, words):
    """What can be left of these words once the model has matched their starts."""
    body, suffix = model
    if isinstance(body, str):
        left = {word[1:] for word in words if word.startswith(body)}
    elif body[0] == "|":
        left = set().union(*(remainders(part, words) for part in body[1]))
    else:
        left = words
        for part in body[1]:
            left = remainders(part, left)
    if suffix in ("*", "+") and left - words:
        left = left | remainders(model, left | words)
    return left | words if suffix in ("?", "*") else left


def accepts(model, word):
    return "" in remainders(model, {word})


WORDS = ["".join(w) for n in range(5) for w in itertools.product("abc", repeat=n)]


@settings(max_examples=150)
@given(st.data())
def test_any_two_models_compare_as_the_words_that_they_accept(tmp_path_factory, data):
    """lxml refuses ambiguous models, so here every short word is tried."""
    old = data.draw(models("abc"))
    new = data.draw(edited(old, "abc"))
    before, after = ({w for w in WORDS if accepts(model, w)} for model in (old, new))
    folder = tmp_path_factory.getbasetemp()
    comparison = diff(folder, content(spelt(old)), content(spelt(new)))
    if comparison.verdict("documents") == "compatible":
        assert before <= after
        assert comparison.changes or before == after
    else:
        (effect,) = effects(comparison)
        word = "".join(child.tag for child in etree.fromstring(effect.example))
        assert accepts(old, word) and not accepts(new, word)
        assert all(len(word) <= len(lost) for lost in before - after)


NAMES = ["r", "a", "b", "c"]
CONTENTS = st.one_of(
    models(["a", "b", "c", "r", "undeclared"]),
    models("abc"),
    st.sampled_from(["EMPTY", "ANY", "(#PCDATA)", "(#PCDATA|a|b)*", "(#PCDATA|c)*"]),
    st.just("EMPTY"),
)
TYPES = ["CDATA", "NMTOKEN", "NMTOKENS", "(x|y)", "(x)", "(x|1|logo)"]
DEFAULTS = ["#IMPLIED", "#REQUIRED", '"x"', '#FIXED "x"']
ATTRIBUTES = st.sampled_from(
    [
        *[None] * 6,
        *itertools.product(TYPES, DEFAULTS),
        *itertools.product(["ID", "IDREF", "IDREFS", "ENTITY"] * 2, DEFAULTS[:2]),
        ("CDATA", '"y"'),
        ("(x|y)", '"y"'),
    ]
)
VALUES = ["x", "x", "x", "y", "z", "1", "logo", "x y", "x x", " x", "", "!"]


def dtd_text(elements):
    text = f'{GIF}<!ENTITY logo SYSTEM "l" NDATA gif>'
    for name, (model, declared) in elements.items():
        spec = model if isinstance(model, str) else spelt(model)
        text += f"<!ELEMENT {name} {spec}>"
        text += f"<!ATTLIST {name} v {' '.join(declared)}>" if declared else ""
    return text


def random_children(model, rng):
    if isinstance(model, str):
        names = NAMES if model == "ANY" else re.findall("[a-c]", model)
        return rng.choices(names, k=rng.randint(0, 2)) if names else []
    body, suffix = model
    children = []
    for _ in range(rng.randint(suffix in ("", "+"), 1 + (suffix in ("*", "+")))):
        if isinstance(body, str):
            children.append(body)
        else:
            for part in body[1] if body[0] == "," else [rng.choice(body[1])]:
                children += random_children(part, rng)
    return children


def random_element(name, elements, rng, depth=0):
    """Often valid, and lxml says when."""
    model, declared = elements.get(name, ("EMPTY", None))
    gives = declared and (declared[1] == "#REQUIRED" or rng.random() < 0.5)
    value = rng.choice(VALUES) if gives else None
    if gives and declared[0] != "CDATA" and rng.random() < 0.6:
        value = {"ID": rng.choice("xyz"), "ENTITY": "logo"}.get(declared[0], "x")
    text = (
        "" if model == "EMPTY" else rng.choice(["", " ", "t" * isinstance(model, str)])
    )
    children = random_children(model, rng) if depth < 3 else []
    inner = "".join(random_element(c, elements, rng, depth + 1) for c in children)
    start = name + f' v="{value}"' * bool(gives)
    return f"<{start}>{text}{inner}</{name}>"


def readings(tree, elements):
    return [e.get("v") and " ".join(e.get("v").split()) for e in tree.iter(*elements)]


@settings(max_examples=250)
@given(st.data())
def test_the_verdict_on_documents_agrees_with_lxml(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp()
    old = {name: (data.draw(CONTENTS), data.draw(ATTRIBUTES)) for name in NAMES}
    new, name = dict(old), data.draw(st.sampled_from(NAMES))
    model, declared = old[name]
    edit = data.draw(st.sampled_from(["attribute", "attribute", "content", "remove"]))
    if edit == "attribute":
        new[name] = model, data.draw(ATTRIBUTES)
    elif edit == "remove" and name != "r":
        del new[name]
    else:
        others = CONTENTS if isinstance(model, str) else edited(model, "abc")
        new[name] = data.draw(others), declared
    comparison = diff(folder, dtd_text(old), dtd_text(new))
    for side in ("old.dtd", "new.dtd"):
        faults = read_schema(folder / side).faults
        assume(not any("ambiguous" in fault.message for fault in faults))

    examples_in(folder, comparison)
    verdict = comparison.verdict("documents")
    if verdict in ("breaks", "may-break"):
        assert verdict == "breaks" or new[name][1][0] == "ID"
        return
    rng = random.Random(0)
    in_both = [name for name in new if old[name][1] and new[name][1]] or ["none"]
    for document in {random_element("r", old, rng) for _ in range(40)}:
        if (before := parsed(folder / "old.dtd", document)) is not None:
            after = parsed(folder / "new.dtd", document)
            assert after is not None, document
            if verdict == "compatible":
                assert readings(before, in_both) == readings(after, in_both), document


@pytest.mark.parametrize("path", shared("families/[dj][oa]*/family.json"))
def test_lxml_confirms_the_examples_for_a_large_dtd(tmp_path, path):
    family = json.loads(path.read_text("utf-8"))
    old, new = path.parent / family["dtd"], tmp_path / "new.dtd"
    paragraph = {"refentry": "para", "article": "p"}[family["root"]]
    edits = f"<!ATTLIST {paragraph} reviewer CDATA #REQUIRED><!ATTLIST table id NMTOKEN #IMPLIED>"
    write(tmp_path, {new.name: f'{edits}<!ENTITY % old SYSTEM "{old.as_uri()}">%old;'})
    comparison = compare(*(Inputs(dtd=d, roots=(family["root"],)) for d in (old, new)))
    assert len(confirmed_examples(comparison, old, new)) == 2


OPTIONAL = [f"e{n}?" for n in range(400)]


@pytest.mark.parametrize(
    ("parts", "examples"),
    [
        ([*OPTIONAL, "e400?"], []),
        ([part.replace("?", "*") for part in OPTIONAL], []),
        (OPTIONAL[:200] + OPTIONAL[201:], ["<r><e200/></r>"]),
        ([*OPTIONAL[:398], "e399?", "e398?"], ["<r><e398/><e399/></r>"]),
    ],
    ids=["added", "repeated", "removed", "swapped"],
)
def test_a_long_run_of_optional_children_takes_linear_steps(
    tmp_path, monkeypatch, parts, examples
):
    monkeypatch.setattr(inclusion, "_SHARED_STEPS", 0)
    leaves = "".join(f"<!ELEMENT e{n} EMPTY>" for n in range(401))
    old, new = (f"<!ELEMENT r ({', '.join(p)})>{leaves}" for p in (OPTIONAL, parts))
    comparison = diff(tmp_path, old, new)
    assert comparison.verdict("documents") == ("breaks" if examples else "compatible")
    assert examples_in(tmp_path, comparison) == examples
