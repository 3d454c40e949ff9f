"""An edit never loses or repeats content, and what belongs to an element stays with it."""

import copy
import dataclasses
import gc
import heapq
import io
import pickle
import random
import re
import weakref

import pytest

import support
from runtime.edit.test_edits import calls

pytestmark = pytest.mark.filterwarnings("ignore")

DTD = """
<!ELEMENT doc (title, (sec | p | list | pre)*)> <!ELEMENT title (#PCDATA)>
<!ELEMENT sec (title?, (sec | p | list | pre)*)>
<!ATTLIST sec id ID #IMPLIED xml:space (default | preserve) #IMPLIED>
<!ELEMENT list (item*)> <!ELEMENT item (p*)> <!ATTLIST item n CDATA #IMPLIED>
<!ELEMENT pre (p*)> <!ATTLIST pre xml:space (preserve) #FIXED "preserve">
<!ELEMENT p (#PCDATA | b)*> <!ELEMENT b (#PCDATA)>
<!ELEMENT memo (date, title)> <!ELEMENT date (#PCDATA)>
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("content"), DTD, roots=["doc"])


def edited(m, text, code):
    doc = m.loads(text, root=m.Element)
    names = {name: getattr(m, name) for name in m.__all__}
    names |= {"doc": doc, "e": doc.root, "replace": dataclasses.replace}
    exec(code, names | {"shuffle": random.Random(3).shuffle, "copy": copy})
    saved = doc.to_bytes()
    assert m.loads(saved, root=m.Element).root == doc.root
    for twin in (doc, copy.deepcopy(doc), pickle.loads(pickle.dumps(doc))):
        assert twin.to_bytes() == saved
    return saved.decode()


def test_an_element_moves_together_with_one_inside_it(m):
    text = '<doc><title/><p/><sec id="a"><p>1</p><sec id="b"><p>2</p></sec></sec></doc>'
    assert edited(m, text, "doc.insert_before(e.ps[0], *doc.iter(Sec))") == (
        '<doc><title/><sec id="a"><p>1</p></sec><sec id="b"><p>2</p></sec><p/></doc>'
    )


@pytest.mark.parametrize(
    "arrival",
    [
        "e.secs[0].ps.append(x := P('x'))",
        "doc.insert_after(top, s := doc.parse(Sec, '<sec><p>x</p></sec>')); x = s.ps[0]",
        "e.secs[0].ps += [x := P('x')] * 2",
        "e.secs[0].ps.append(x := P('x')); Sec(ps=[x]).ps.clear()",
        "e.secs[0].ps.append(x := P('x')); kept = replace(e.secs[0], id='other')",
    ],
)
def test_a_node_moves_however_it_came_into_the_document(m, arrival):
    code = "top = e.ps[0]\nfor _ in range(20): doc.insert_after(top, P())\n"
    code += f"{arrival}\ndoc.insert_before(top, x)"
    saved = edited(m, "<doc><title/><p>top</p><sec/></doc>", code)
    assert saved.startswith("<doc><title/><p>x</p><p>top</p>")
    assert saved.count("x") == 1


def test_a_required_child_moves_within_its_parent(m):
    text = "<memo><title>T</title><date>D</date></memo>"
    code = "doc.insert_before(e.title, e.date); assert not doc.validate()"
    assert edited(m, text, code) == "<memo><date>D</date><title>T</title></memo>"


@pytest.mark.parametrize(
    ("step", "seen"),
    [
        ("doc.remove(s)", "ac"),
        ("doc.parent(s).items.remove(s)", "ac"),
        ("doc.unwrap(s)", "abc"),
        ("del e.items[1:]", "ab"),
    ],
)
def test_iter_passes_over_what_the_loop_has_removed(m, step, seen):
    text = '<doc><title/><sec id="a"><sec id="b"/></sec><sec id="c"/></doc>'
    loop = f"for s in doc.iter(Sec): seen += s.id; {step}"
    edited(m, text, f"seen = ''\n{loop}\nassert seen == {seen!r}, seen")


def test_the_document_keeps_nothing_of_a_removed_element(m):
    doc = m.loads('<doc><title/>\n<!--c-->\n<sec id="a"><p/></sec>\n<p/></doc>')
    sec = doc.get(m.Sec, "a")
    doc.insert_after(sec, new := m.Sec(id="b"))
    doc.next(sec), doc.parent(sec.ps[0]), doc.get(m.Sec, "b")
    doc.save(io.BytesIO(), check=False)
    links = [*map(weakref.ref, (sec, sec.ps[0], new))]
    doc.remove(sec)
    doc.root.secs.remove(new)
    del sec, new
    assert [link() for link in links] == [None] * 3


def test_a_child_keeps_no_ancestor(m):
    doc = m.loads("<doc><title/><sec><p/></sec></doc>")
    p, root = doc.find(m.P), weakref.ref(doc.root)
    del doc
    assert (root(), p) == (None, m.P())


def test_a_cycle_through_loaded_elements_is_freed(m):
    doc = m.loads("<doc><title/><sec><sec/></sec></doc>")
    outer, inner = doc.iter(m.Sec)
    inner.items.append(outer)
    link = weakref.ref(outer)
    del doc, outer, inner
    gc.collect()
    assert link() is None


def commented(order):
    lines = (f'\n  <!-- about {n} -->\n  <item n="{n}"/> <!-- {n} -->' for n in order)
    return f"<list>\n  <!-- all -->\n{''.join(lines)}\n</list>"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "code",
    [
        "e.items.sort(key=lambda item: item.n)",
        "e.items.reverse()",
        "shuffle(e.items)",
        "e.items = sorted(map(replace, e.items), key=lambda item: item.n)",
        "doc.root = replace(e, items=e.items[::-1])",
        "e.items.append(e.items.pop(0))",
        "e.items[0], e.items[3] = e.items[3], e.items[0]",
        "doc.insert_before(e.items[0], e.items[2])",
        "doc.insert_after(e.items[3], e.items[1], e.items[0])",
        "list.reverse(e.items)",
    ],
)
def test_comments_follow_their_element_within_its_parent(m, code, newline):
    saved = edited(m, commented("dbca").replace("\n", newline), code)
    order = "".join(re.findall('n="(.)"', saved))
    assert order != "dbca"
    assert saved == commented(order).replace("\n", newline)


@pytest.mark.parametrize(
    "code",
    [
        "e.items.insert(1, Item())",
        "doc.insert_before(e.items[1], Item())",
        "doc.insert_after(e.items[0], Item())",
    ],
)
def test_a_new_sibling_parts_no_element_from_its_comments(m, code):
    expected = commented("ab").replace("<!-- about b", "<item/>\n  <!-- about b")
    assert edited(m, commented("ab"), code) == expected


@pytest.mark.parametrize("code", ["del e.items[0]", "doc.remove(e.items[0])"])
def test_a_removal_leaves_the_comments(m, code):
    assert edited(m, commented("ab"), code) == commented("ab").replace(
        '<item n="a"/> ', ""
    )


@pytest.mark.parametrize(
    ("inside", "code", "expected"),
    [
        ("", "s.ps.extend([P(), P()])", "<p/><p/>"),
        ("\n <p/>\n", "s.items.append(List(items=[Item()]))", "\n <p/>{}\n"),
        ("\n <p/>\n <p/>\n", "del s.items[0]", "\n \n <p/>\n"),
        ("\n <p/>\n", "doc.wrap(s.ps[0], Sec())", "\n <sec><p/></sec>\n"),
        ("\n <sec>\n  <p/>\n </sec>", "doc.unwrap(s.secs[0])", "\n \n  <p/>\n "),
        ("<sec>\n<p/></sec>", "s.secs[0].ps.append(P())", "<sec>\n<p/><p/></sec>"),
    ],
)
def test_no_white_space_changes_where_it_is_preserved(m, inside, code, expected):
    text = '<doc>\n  <title/>\n  <sec xml:space="preserve">{}</sec>\n</doc>'
    saved = edited(m, text.format(inside), f"s = e.secs[0]; {code}")
    assert saved == text.format(expected.format("<list><item/></list>"))


def test_preserved_space_stays_when_its_element_moves(m):
    pre = "<pre>\n    <p/>\n  </pre>"
    saved = edited(
        m, f"<doc>\n  <title/>\n  {pre}\n</doc>", "doc.wrap(e.pres[0], Sec())"
    )
    assert pre in saved


def test_the_dtd_can_preserve_space_too(m):
    pre = m.Pre(ps=[m.P("a"), m.P("b")])
    doc = m.Document(m.Doc(title=m.Title(), pres=[pre]))
    assert b"><p>a</p><p>b</p></pre>" in doc.to_bytes()
    assert "\n" not in pre.to_xml(indent=2)


def test_a_rewrite_changes_no_preserved_space(m):
    text = "<doc><title/><pre>\n <p>1</p>\n <p>2</p>\n</pre></doc>"
    out = io.BytesIO()
    m.rewrite(io.BytesIO(text.encode()), out, m.P, lambda p: None)
    assert out.getvalue() == b"<doc><title/><pre>\n \n \n</pre></doc>"


def test_a_field_stores_a_copy_of_any_iterable(m):
    given = [m.Item(n="1")]
    made = m.List(items=given)
    given.clear()
    before = made.items
    made.items = (m.Item(n=n) for n in "23")
    before.append(m.Item(n="4"))
    assert made.to_xml() == '<list><item n="2"/><item n="3"/></list>'
    assert [item.n for item in before] == ["1", "4"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("e.title = 'T'", "Doc.title takes Title, not str"),
        ("e.title = None", "Doc.title takes Title, not None"),
        ("e.lists[0].items = None", "List.items takes a list of Item, not None"),
        ("e.lists[0].items = Item()", "List.items takes a list of Item, not Item"),
        ("e.lists[0].items += [Item(), P()]", "List.items takes Item, not P"),
        ("e.lists.extend([List(), P()])", "Doc.lists takes List, not P"),
        ("e.lists = None", "Doc.lists takes a list of List, not None"),
        ("Sec(title='T')", "Sec.title takes Title, not str"),
        ("Sec(items=[P('a')], ps=[P('b')])", "got <p> both in items and as ps"),
        ("replace(e, items=[P('a')], ps=[P('b')])", "got <p> both in items and as ps"),
    ],
)
def test_what_a_field_cannot_hold_is_refused_by_its_name(m, code, message):
    text = b"<doc><title/><list><item/></list></doc>"
    doc = m.loads(text)
    names = {name: getattr(m, name) for name in m.__all__}
    with pytest.raises(TypeError, match=re.escape(message)):
        exec(code, names | {"e": doc.root, "replace": dataclasses.replace})
    assert doc.to_bytes() == text


def test_remove_takes_that_very_element_before_an_equal_one(m):
    text = "<sec><p/><!--1--><p/><!--2--><p/></sec>"
    assert edited(m, text, "e.items.remove(e.ps[1])") == text.replace(
        "1--><p/>", "1-->"
    )
    assert edited(m, text, "e.ps.remove(e.ps[2])") == text.replace("2--><p/>", "2-->")
    assert edited(m, text, "e.ps.remove(P())") == text.replace("<p/>", "", 1)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_change_behind_a_lists_back_is_saved(m, is_edited):
    class Ranked(m.Item):
        def __lt__(self, other):
            return self.n < other.n

    doc = m.loads('<list><item n="b"/></list>', root=m.List)
    if is_edited:
        doc.root.items.append(doc.root.items.pop())
    heapq.heappush(doc.root.items, Ranked(n="a"))
    assert doc.to_bytes() == b'<list><item n="a"/><item n="b"/></list>'
    doc.remove(doc.root.items[1])
    assert doc.to_bytes() == b'<list><item n="a"/></list>'


def test_a_get_that_misses_searches_nothing(m):
    def cost(count):
        secs = "".join(f'<sec id="s{n}"/>' for n in range(count))
        doc = m.loads(f"<doc><title/>{secs}</doc>")

        def add_each_new_key():
            for n in range(2 * count):
                if doc.get(m.Sec, f"s{n}", None) is None:
                    doc.root.items.append(m.Sec(id=f"s{n}"))
                assert doc.get(m.Sec, f"s{n}").id == f"s{n}"
                doc.root.items.append(m.Sec(id="repeated"))
                doc.get(m.Sec, "repeated")

        return calls(add_each_new_key)

    cost(2)  # for the imports
    assert cost(400) < 5 * cost(100)


@pytest.mark.parametrize(
    "move", ["e.items.reverse()", "doc.insert_before(e.items[0], e.items[1])"]
)
@pytest.mark.parametrize(
    "code",
    [
        "e.items[0] = Sec()",
        "e.items = [*map(replace, e.items)]",
        "doc.replace(e.items[0], Sec(), P())",
        "doc.retag(e.items[0], Sec)",
        "doc.wrap(e.items[0], Sec())",
        "doc.unwrap(e.items[0])",
    ],
)
def test_comments_stay_with_what_replaces_an_element_that_has_moved(m, move, code):
    first, second = "\n <!--a-->\n <list/>", "\n <!--b-->\n <pre><p/></pre> <!--c-->"
    moved = edited(m, f"<sec>{first}{second}\n</sec>", f"{move}; {code}")
    assert moved == edited(m, f"<sec>{second}{first}\n</sec>", code)


@pytest.mark.parametrize(
    "code", ["e.items.reverse()", "e.items = sorted(e.items, key=lambda a: a.xml_name)"]
)
def test_a_sort_leaves_preserved_space_in_its_places(m, code):
    text = '<sec xml:space="preserve">\n {}\n  {}\n   {}\n</sec>'
    tags = ["<sec/>", "<p/>", "<list/>"]
    assert edited(m, text.format(*tags), code) == text.format(*tags[::-1])


@pytest.mark.parametrize(
    "code",
    [
        "e.items.insert(0, first := Sec(id='a'))",
        "(first := e.secs[0]).id = 'a'",
        "e.secs[0].secs.append(first := Sec(id='a'))",
        "first = e.secs[2]; doc.insert_after(first, e.secs[1])",
        "first = e.secs[2]; e.items.reverse()",
        "first = e.secs[1]; e.items.append(Sec(id='a'))",
        "doc.insert_after(e.secs[1], first := Sec(id='a'));"
        "doc.remove(doc.get(Sec, 'a'))",
    ],
)
def test_get_gives_the_first_element_with_a_key_after_any_edit(m, code):
    text = '<sec><sec/><sec id="a"/><sec id="a"/></sec>'
    edited(m, text, f"doc.get(Sec, 'a'); {code}; assert doc.get(Sec, 'a') is first")


def test_appending_to_a_view_between_removals_takes_linear_time(m):
    def cost(count):
        doc = m.loads(f"<doc><title/>{'<p/>' * count}</doc>")

        def put_each_in_a_section():
            for p in doc.root.ps:
                doc.remove(p)
                doc.root.secs.append(m.Sec(ps=[p]))

        return calls(put_each_in_a_section)

    cost(2)  # for the imports
    assert cost(400) < 5 * cost(100)
