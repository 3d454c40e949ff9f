"""Each edit of a `Document` changes the fields as asked, and the file by no more than that."""

import copy
import dataclasses
import io
import pickle
import sys
from pathlib import Path

import pytest

import support

pytestmark = pytest.mark.filterwarnings("ignore")

DTD = """
<!ELEMENT doc (sec | p | box)*>
<!ATTLIST doc xmlns:m CDATA #FIXED "urn:m">
<!ELEMENT sec (title, sub?, (p | box)*, sec*)> <!ATTLIST sec id ID #IMPLIED>
<!ELEMENT box (p | box)*> <!ATTLIST box id ID #IMPLIED>
<!ELEMENT title (#PCDATA)> <!ELEMENT sub (#PCDATA)> <!ELEMENT n (#PCDATA)>
<!ELEMENT p (#PCDATA | i | b | a | n | br | box | m:x)*>
<!ELEMENT i (#PCDATA | i | b | br)*>
<!ATTLIST i role CDATA #IMPLIED lang CDATA #IMPLIED toggle (yes | no) "yes">
<!ELEMENT b (#PCDATA | i)*> <!ATTLIST b role CDATA #IMPLIED weight CDATA "700">
<!ELEMENT a (#PCDATA)> <!ATTLIST a to CDATA #REQUIRED>
<!ELEMENT br EMPTY> <!ELEMENT m:x (#PCDATA | i)*>
"""
HEAD = (
    '<!DOCTYPE doc SYSTEM "d.dtd" [<!ENTITY ware "Kettle"><!ENTITY sig "<b>Ann</b>">]>'
)
RICH = "&ware;<?page  4?><!--c--><![CDATA[<]]>&#33;"
BOOK = """<doc>
  <sec id="s">
    <title>T</title>
    <p>1</p> <!-- one -->
    <!-- about the box -->
    <box>
      <p>2</p> <!-- two -->

      <box>
        <p>3</p>
      </box>
    </box>
  </sec>
</doc>"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    return support.bind(folder, DTD, '[types]\nn = "int"', roots=["doc"])


def run(m, doc, code):
    """`e` is the root, and an XML name gives the list of those elements."""
    names = {name: getattr(m, name) for name in m.__all__}
    names["replace"] = dataclasses.replace
    for element in doc.iter():
        names.setdefault(element.xml_name, []).append(element)
    exec(code, names | {"doc": doc, "e": doc.root})


def edited(m, text, code):
    doc = m.loads(HEAD + text, root=m.Element)
    run(m, doc, code)
    saved = doc.to_bytes()
    assert m.loads(saved, root=m.Element).root == doc.root
    for twin in (copy.deepcopy(doc), pickle.loads(pickle.dumps(doc))):
        assert twin.to_bytes() == saved
    return saved.decode().removeprefix(HEAD)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("doc.unwrap(i[0])", "a<!--1-->{}<!--2-->z"),
        ("doc.wrap(i[0], B())", "a<!--1--><b><i  role='r'>{}</i ></b><!--2-->z"),
        ("doc.wrap(i[0], B([i[0]]))", "a<!--1--><b><i  role='r'>{}</i ></b><!--2-->z"),
        ("doc.retag(i[0], B)", "a<!--1--><b  role='r'>{}</b ><!--2-->z"),
        ("doc.retag(doc.retag(i[0], B), I)", "a<!--1--><i  role='r'>{}</i ><!--2-->z"),
        ("doc.unwrap(doc.retag(i[0], B))", "a<!--1-->{}<!--2-->z"),
        (
            "i[0].role = None; doc.retag(i[0], MX)",
            'a<!--1--><m:x xmlns:m="urn:m">{}</m:x><!--2-->z',
        ),
        ("doc.replace(i[0], '<', Br(), 'y')", "a<!--1-->&lt;<br/>y<!--2-->z"),
        ("doc.replace(i[0])", "a<!--1--><!--2-->z"),
        (
            "doc.replace(i[0], '(', i[0], ')')",
            "a<!--1-->(<i  role='r'>{}</i >)<!--2-->z",
        ),
        (
            "doc.insert_before(i[0], 'x', Br())",
            "a<!--1-->x<br/><i  role='r'>{}</i ><!--2-->z",
        ),
        (
            "doc.insert_after(i[0], XmlInstruction('t', 'x'))",
            "a<!--1--><i  role='r'>{}</i ><?t x?><!--2-->z",
        ),
        ("doc.remove(doc.nodes(e)[1])", "a<i  role='r'>{}</i ><!--2-->z"),
        (
            "doc.replace(doc.nodes(e)[3], Br(), 'y')",
            "a<!--1--><i  role='r'>{}</i ><br/>yz",
        ),
        (
            "n = doc.nodes(e); doc.insert_after(n[3], n[1])",
            "a<i  role='r'>{}</i ><!--2--><!--1-->z",
        ),
        ("doc.unwrap(i[0]); e.children[0] += '.'", "a<!--1-->{}<!--2-->z."),
        ("e.children[0] = 'A'; doc.unwrap(i[0])", "A<!--1-->{}<!--2-->z"),
        ("doc.unwrap(i[0]); doc.root = replace(e)", "a<!--1-->{}<!--2-->z"),
    ],
)
def test_markup_in_running_text_survives(m, code, expected):
    text = f"<p>a<!--1--><i  role='r'>{RICH}</i ><!--2-->z</p>"
    assert edited(m, text, code) == f"<p>{expected.format(RICH)}</p>"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("doc.insert_after(p[0], P('x'))", "one -->", "one -->\n    <p>x</p>"),
        (
            "doc.insert_before(box[0], P('x'), Box())",
            "<!-- about",
            "<p>x</p>\n    <box/>\n    <!-- about",
        ),
        (
            "doc.insert_after(title[0], Sub('x'))",
            "</title>",
            "</title>\n    <sub>x</sub>",
        ),
        ("doc.insert_before(p[2], XmlComment('x'))", "<p>3", "<!--x-->\n        <p>3"),
        ("doc.replace(title[0], Title('U'), P())", "T</title>", "U</title>\n    <p/>"),
        ("doc.replace(p[2])", "\n        <p>3</p>", ""),
        ("doc.remove(doc.nodes(sec[0])[2])", " <!-- one -->", ""),
        ("doc.remove(doc.nodes(sec[0])[3])", "\n    <!-- about the box -->", ""),
        (
            "doc.wrap(p[2], Box())",
            "<p>3</p>",
            "<box>\n          <p>3</p>\n        </box>",
        ),
        (
            "doc.insert_before(p[2], doc.wrap(p[2], Box()) and XmlComment('x'))",
            "<p>3</p>",
            "<box>\n          <!--x-->\n          <p>3</p>\n        </box>",
        ),
        (
            "doc.unwrap(box[0])",
            BOOK[BOOK.index("<box>") : BOOK.index("\n  </sec>")],
            "<p>2</p> <!-- two -->\n\n    <box>\n      <p>3</p>\n    </box>",
        ),
        ("doc.unwrap(doc.wrap(box[0], Box()))", "", ""),
        ("doc.nodes(sec[0])", "", ""),
    ],
)
def test_children_on_lines_of_their_own_stay_so(m, code, old, new, newline):
    expected = BOOK.replace(old, new).replace("\n", newline)
    assert edited(m, BOOK.replace("\n", newline), code) == expected


@pytest.mark.parametrize(
    ("text", "code", "expected"),
    [
        ("<p>a<u>&ware;<br/></u>z</p>", "doc.unwrap(u[0])", "<p>a&ware;<br/>z</p>"),
        ("<p>a<u k='1'>x</u></p>", "doc.retag(u[0], I)", "<p>a<i k='1'>x</i></p>"),
        ("<p>a<u/>z</p>", "doc.insert_after(u[0], Br())", "<p>a<u/><br/>z</p>"),
        ("<p>a<u/>z</p>", "doc.wrap(u[0], I())", "<p>a<i><u/></i>z</p>"),
        ("<p><i>a<sub/></i>z</p>", "doc.unwrap(i[0])", "<p>a<sub/>z</p>"),
        ("<p><u>a<i>b</i></u></p>", "doc.unwrap(i[0])", "<p><u>ab</u></p>"),
        (
            "<p><br/>z</p>",
            "doc.insert_after(br[0], UnknownElement('u'))",
            "<p><br/><u/>z</p>",
        ),
        (
            "<title>a<u>&ware;</u><v/>z</title>",
            "doc.unwrap(u[0])",
            "<title>a&ware;<v/>z</title>",
        ),
        ("<n>0<u>0</u>7</n>", "doc.unwrap(u[0]); assert e.text == 7", "<n>007</n>"),
        (
            "<sec><title/><u><p/></u></sec>",
            "doc.unwrap(u[0]); assert e.ps",
            "<sec><title/><p/></sec>",
        ),
        ("<sec><u/></sec>", "doc.retag(u[0], Title); e.title", "<sec><title/></sec>"),
        (
            "<sec><title/><sub>x</sub></sec>",
            "doc.retag(sub[0], P)",
            "<sec><title/><p>x</p></sec>",
        ),
        ("<p><i>&no;</i>.</p>", "doc.unwrap(i[0])", "<p>&no;.</p>"),
        ("<p><i>a &sig;</i>.</p>", "doc.unwrap(i[0])", "<p>a &sig;.</p>"),
        ("<p>]]<i>></i></p>", "doc.unwrap(i[0])", "<p>]]&gt;</p>"),
        ("<p><box> <box/> </box>.</p>", "doc.unwrap(box[0])", "<p> <box/> .</p>"),
        (
            "<doc><p> <box/> </p></doc>",
            "doc.retag(p[0], Box)",
            "<doc><box> <box/> </box></doc>",
        ),
        ("<p><i/></p>", "doc.retag(i[0], B).children.append('x')", "<p><b>x</b></p>"),
        ("<p><br/>a<i/></p>", "doc.insert_after(i[0], br[0])", "<p>a<i/><br/></p>"),
        (
            "<p><br/></p>",
            "e.children.append(x := I()); doc.insert_before(br[0], x)",
            "<p><i/><br/></p>",
        ),
        (
            "<doc><sec><title/><p/></sec></doc>",
            "doc.replace(sec[0], *p)",
            "<doc><p/></doc>",
        ),
    ],
)
def test_edits_work_in_any_parent(m, text, code, expected):
    assert edited(m, text, code) == expected


def test_a_wrapper_takes_the_element_where_its_fields_have_room(m):
    doc = m.loads("<doc><p/></doc>")
    inner = m.Sec(title=m.Title())
    wrapper = doc.wrap(doc.root.ps[0], m.Sec(title=m.Title(), secs=[inner]))
    assert [node.xml_name for node in wrapper.iter_nodes()] == ["title", "p", "sec"]
    assert doc.validate() == []


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("doc.insert_after(p[0], I())", "<sec> cannot hold <i>"),
        ("doc.insert_after(p[0], 'text')", "<sec> cannot hold text"),
        ("doc.insert_after(p[0], Title())", "cannot hold a second <title>"),
        ("doc.insert_after(p[0], Sub())", "cannot hold <sub> there"),
        ("doc.insert_before(title[0], p[1])", "cannot hold <p> there"),
        ("doc.replace(title[0])", "cannot do without its <title>"),
        (
            "doc.insert_after(p[1], P(), title[1])",
            "cannot do without its <title>|second",
        ),
        ("doc.insert_after(i[0], '\\0')", "cannot hold the character"),
        ("doc.unwrap(p[0])", "<sec> cannot hold text"),
        ("doc.wrap(p[0], I())", "<i> cannot hold <p>"),
        ("doc.wrap(i[0], P())", "<p> cannot hold <p>"),
        ("doc.wrap(sec[0], sec[1])", "inside itself"),
        ("doc.insert_after(title[1], sec[0])", "inside itself"),
        ("doc.insert_after(p[0], p[0])", "two places"),
        ("doc.retag(i[0], B)", "<b> has no attribute lang"),
        ("doc.retag(i[1], B)", "<b> cannot hold <br>"),
        ("doc.retag(i[2], B)", "<b> has no attribute toggle"),
        ("doc.retag(i[1], A)", "<a> requires the attribute to"),
        ("doc.retag(p[0], N)", "<n> cannot hold <i>"),
        ("doc.retag(title[0], N)", 'expected an integer, found "T"'),
        ("doc.retag(p[1], Sec)", "cannot do without a <title>"),
        ("doc.unwrap(e)", "the root has no parent"),
        ("doc.replace(P())", "not in the document"),
        ("doc.remove(XmlComment('c'))", "not in the document"),
        ("doc.replace('a', 'b')", "expected an element, a comment or an instruction"),
        ("doc.insert_after(p[0], [P()])", "not list"),
        ("XmlComment('a--b')", "a comment cannot hold"),
        ("XmlInstruction('xml', '')", "cannot be called xml"),
        ("doc.parse(P, '<i/>')", "expected one <p>, found <i>"),
        ("doc.parse(P, '<p>\\n<i></p>')", "<string>:2:"),
    ],
)
def test_a_refused_edit_changes_nothing(m, code, message):
    text = (
        "<doc><sec><title>T</title><p>a<!--c--><i lang='x'/><i><br/></i><i toggle='yes'/></p>"
        "<p/><sec><title/></sec></sec></doc>"
    )
    doc = m.loads(text)
    with pytest.raises((m.XmlError, TypeError), match=message):
        run(m, doc, code)
    assert doc.root == m.loads(text).root
    assert doc.to_bytes() == text.encode()


def test_other_problems_are_for_the_save(m):
    doc = m.loads('<doc><box id="a"/></doc>')
    doc.insert_after(doc.root.boxes[0], m.Box(id="a"))
    with pytest.raises(m.XmlError, match="1 problem"):
        doc.save(io.BytesIO())


@pytest.mark.parametrize(
    ("text", "code", "expected"),
    [
        ("a &ware; b", "'Kettle', I", "a <i>&ware;</i> b"),
        ("&ware;&#33;", "'ttl', I", "Ke<i>ttl</i>e&#33;"),
        ("<!--1-->a<!--2-->b<!--3-->", "'ab', I", "<!--1--><i>a<!--2-->b</i><!--3-->"),
        ("<![CDATA[<a>]]>", "'a', I", "<![CDATA[<]]><i><![CDATA[a]]></i><![CDATA[>]]>"),
        ("aa>\r\na", "'a', I", "<i>a</i><i>a</i>>\r\n<i>a</i>"),
        (
            "a<b>a</b><a to='a'>a</a>",
            "'a', I",
            "<i>a</i><b><i>a</i></b><a to='a'>a</a>",
        ),
        ("a<b>a</b><u>a</u>", "'a', B", "<b>a</b><b>a</b><u>a</u>"),
        ("a<b>a<i>a</i></b>", "'a', I, skip=B", "<i>a</i><b>a<i>a</i></b>"),
        ("a<b>a</b>", "'a', I, within=b[0]", "a<b><i>a</i></b>"),
        ("see &#49;2", r"r'\d*', lambda t: A(t, to=t)", 'see <a to="12">&#49;2</a>'),
        ("&ware;", "'.+', lambda t: B([I(t)])", "<b><i>&ware;</i></b>"),
        ("a<!--c-->b.", "'ab', lambda t: Br()", "<br/><!--c-->."),
        ("no &no;", "'no', I", "<i>no</i> &no;"),
    ],
)
def test_wrap_text(m, text, code, expected):
    assert edited(m, f"<p>{text}</p>", f"doc.wrap_text({code})") == f"<p>{expected}</p>"


def test_wrap_text_gives_the_wrappers_in_document_order(m):
    doc = m.loads("<doc><p>1<b>2</b>3</p><p>4</p></doc>")
    wrappers = doc.wrap_text(r"\d", m.I)
    assert [each.to_text() for each in wrappers] == ["1", "2", "3", "4"]
    assert [*map(id, wrappers)] == [*map(id, doc.iter(m.I))]


def test_comments_are_nodes_but_in_no_field(m):
    doc = m.loads("<p>a<!-- c\r\n-->b<?page  4?><?end?><br/></p>", root=m.P)
    comment, instruction = m.XmlComment(" c\n"), m.XmlInstruction("page", "4")
    nodes = doc.nodes(doc.root)
    assert nodes == [
        "a",
        comment,
        "b",
        instruction,
        m.XmlInstruction("end", ""),
        m.Br(),
    ]
    assert doc.nodes(doc.root)[1] is nodes[1]
    assert doc.root == m.P(["ab", m.Br()])
    assert doc.root.to_dict() == m.P(["ab", m.Br()]).to_dict()


def test_a_comment_that_a_mention_changed_is_shown_and_saved_so(m):
    doc = m.loads('<doc><box id="old"/><!--see old--><p/></doc>')
    doc.insert_after(doc.root.ps[0], m.P())
    [mention] = doc.rename(doc.root.boxes[0], "newer")
    mention.replace("newer")
    assert doc.to_bytes() == b'<doc><box id="newer"/><!--see newer--><p/><p/></doc>'
    assert doc.nodes(doc.root)[1] == m.XmlComment("see newer")


def test_a_comment_that_the_encoding_cannot_hold_is_refused(m):
    doc = m.loads(b'<?xml version="1.0" encoding="ascii"?><doc><p/></doc>')
    with pytest.raises(m.XmlError, match="ascii lacks 'é'"):
        doc.insert_after(doc.root.ps[0], m.XmlComment("é"))


def test_so_is_one_that_an_included_file_cannot_hold(m, tmp_path):
    files = {
        "main.xml": '<!DOCTYPE doc [<!ENTITY box SYSTEM "box.xml">]><doc>&box;</doc>',
        "box.xml": '<?xml version="1.0" encoding="ascii"?><box><p/></box>',
    }
    support.write(tmp_path, files)
    doc = m.load(tmp_path / "main.xml", includes=tmp_path)
    with pytest.raises(m.XmlError, match=r"box\.xml: ascii lacks 'é'"):
        doc.insert_after(doc.find(m.P), m.XmlComment("é"))


def test_a_union_serves_as_a_class(m):
    doc = m.loads("<doc><box><p>x<a to='t'>x</a><b>x<i>y</i></b></p></box></doc>")
    assert doc.ancestor(doc.find(m.I), m.Sec | m.Box) is doc.root.boxes[0]
    assert doc.root.to_text(skip=m.A | m.B) == "x"
    assert len(doc.wrap_text("x", m.I, skip=m.A | m.B)) == 1


def test_a_new_document_takes_edits_too(m):
    doc = m.Document(m.Doc(ps=[m.P(["a", m.I("b")])]), system_id=None)
    doc.insert_before(doc.root.ps[0], m.XmlComment("c"))
    doc.unwrap(next(doc.iter(m.I)))
    assert doc.to_bytes().endswith(b">\n  <!--c-->\n  <p>ab</p>\n</doc>\n")


def test_edited_content_keeps_its_meaning_in_another_document(m):
    doc, other = m.loads(f"{HEAD}<doc><p><i>{RICH}</i></p></doc>"), m.loads("<doc/>")
    doc.unwrap(next(doc.iter(m.I)))
    other.root.ps.append(doc.root.ps[0])
    assert f"<p>{RICH.replace('&ware;', 'Kettle')}</p>".encode() in other.to_bytes()


@pytest.mark.parametrize("fragment", ["<p>&ware;<!--c--><y:x/></p>", "<p>a &sig;</p>"])
def test_a_parsed_fragment_is_saved_as_it_was_typed(m, fragment):
    text = '<doc xmlns:y="urn:m"><p/></doc>'
    code = f"doc.replace(p[0], doc.parse(P, {fragment!r}))"
    assert edited(m, text, code) == text.replace("<p/>", fragment)


def test_stepping_through_the_tree(m):
    doc = m.loads('<doc><sec id="s"><title/><u/><p>a<i/></p></sec></doc>')
    sec, title, unknown, p, i = list(doc.iter())[1:]
    assert [doc.next(e) for e in (title, unknown, p, doc.root)] == [
        unknown,
        p,
        None,
        None,
    ]
    assert [doc.previous(e) for e in (title, p, i)] == [None, unknown, "a"]
    assert doc.ancestor(i, m.Sec) is sec
    assert doc.ancestor(sec, m.Sec) is None
    assert (doc.get(m.Sec, "s", None), doc.get(m.Sec, "t", 0)) == (sec, 0)
    sec.id = "t"
    assert (doc.get(m.Sec, "s", None), doc.get(m.Sec, "t", 0)) == (None, sec)


def test_an_edit_and_its_save_build_no_other_branch(m):
    doc = m.loads("<doc><p><i>1</i></p><box><p>2</p></box></doc>")
    other = doc.find(m.Box)
    doc.insert_after(doc.find(m.I), m.Br())
    with pytest.raises(m.XmlError, match="not in the document"):
        doc.parent(m.P())
    assert doc.to_bytes() == b"<doc><p><i>1</i><br/></p><box><p>2</p></box></doc>"
    assert other._unbuilt is not None


def calls(work):
    """How many Python functions a job calls, which unlike its time is the same on every run."""
    events = []
    sys.setprofile(lambda frame, event, argument: events.append(event == "call"))
    try:
        work()
    finally:
        sys.setprofile(None)
    return sum(events)


@pytest.mark.parametrize("drift", ["", "<u/>"])
@pytest.mark.parametrize(
    "step",
    [
        "doc.next(x), doc.previous(x), doc.ancestor(x, Sec)",
        "doc.replace(x, P(), P())",
        "doc.insert_before(x, copy(x), XmlComment('c'))",
        "doc.insert_after(x, UnknownElement('v'))",
        "doc.insert_after(p[-1], P())",
        "doc.insert_after(title[0], x)",
        "doc.unwrap(doc.wrap(x, Box()))",
        "doc.retag(x, Box)",
        "doc.insert_after(x, P()); doc.remove(x)",
        "e.items.append(y := P()); doc.insert_after(y, P())",
        "doc.remove(comments.pop())",
    ],
)
def test_a_loop_of_edits_in_one_parent_is_linear(m, step, drift):
    def cost(count):
        text = f"<sec><title/>{drift}{'<p/><!--c--><box/>' * count}</sec>"
        doc = m.loads(text, root=m.Sec)
        code = (
            "from copy import copy\n"
            "comments = [n for n in doc.nodes(e) if isinstance(n, XmlComment)]\n"
            f"for x in p: {step}\ndoc.to_bytes()"
        )
        return calls(lambda: run(m, doc, code))

    cost(2)  # for the imports
    assert cost(240) < 5 * cost(60)


def test_edits_inside_an_included_file_are_written_there(m, tmp_path):
    main = '<!DOCTYPE doc [<!ENTITY w "W"><!ENTITY c SYSTEM "c.xml">]><doc>&c;</doc>'
    files = {"main.xml": main, "c.xml": "<p><box><p><i>&w;<!--c--></i></p></box></p>"}
    support.write(tmp_path, files)
    doc = m.load(tmp_path / "main.xml", includes=tmp_path)
    run(m, doc, "doc.unwrap(i[0]); doc.retag(p[0], Box)")
    doc.save(tmp_path / "main.xml")
    assert (tmp_path / "main.xml").read_text() == main
    assert (
        tmp_path / "c.xml"
    ).read_text() == "<box><box><p>&w;<!--c--></p></box></box>"


@pytest.mark.once
def test_the_edits_are_typed(m, tmp_path):
    code = """
from typing import assert_type
from pkg import *

doc = loads("")
i = I()
assert_type(doc.get(Sec, "s"), Sec)
assert_type(doc.get(Sec, "s", None), Sec | None)
assert_type(doc.ancestor(i, Sec), Sec | None)
assert_type(doc.ancestor(i, Sec | Box), Sec | Box | None)
assert_type(i.to_text(skip=A | B), str)
assert_type(i.to_text(skip=[A, B]), str)
assert_type(doc.wrap_text("x", I, skip=A | B), list[I])
assert_type(doc.next(i), Element | str | None)
assert_type(doc.wrap(i, B()), B)
assert_type(doc.retag(i, B), B)
assert_type(doc.parse(P, ""), P)
assert_type(doc.wrap_text("x", I, within=i, skip=(A, B)), list[I])
assert_type(doc.wrap_text("x", lambda text: A(text, to=text)), list[A])
doc.replace(i, *doc.nodes(i), "text", XmlComment("c"), XmlInstruction("t", "x"))
for node in doc.nodes(i):
    if isinstance(node, XmlComment | XmlInstruction):
        doc.insert_after(node, node.text)
        doc.remove(node)
"""
    folder = Path(m.__file__).parent.parent
    support.write(folder, {"typed.py": code})
    assert support.mypy("typed.py", cwd=folder) == ""
    assert support.pyright("typed.py", cwd=folder) == []


def test_text_with_an_unread_entity_is_no_sibling_to_read(m):
    doc = m.loads(f"{HEAD}<doc><p>a<i/>&odd;</p></doc>")
    assert doc.previous(doc.find(m.I)) == "a"
    with pytest.raises(m.XmlError, match="<p> text: the entity &odd; is not declared"):
        doc.next(doc.find(m.I))


def test_a_single_child_in_an_ordered_list_is_edited_like_a_field(bind):
    m = bind(
        "<!ELEMENT r (s | t)*><!ELEMENT s (a*, one, (opt, a*)?)><!ELEMENT t (a*)>"
        "<!ELEMENT a EMPTY><!ELEMENT one EMPTY><!ELEMENT opt EMPTY>"
    )
    text = b"<r><s><a/><one/><opt/></s><t><a/></t></r>"
    doc = m.loads(text)
    _, s, a, one, opt, t, _ = doc.iter()
    for edit, message in [
        (lambda: doc.insert_after(a, m.One()), "cannot hold a second <one>"),
        (lambda: doc.retag(a, m.Opt), "cannot hold a second <opt>"),
        (lambda: doc.replace(one, m.A()), "cannot do without its <one>"),
        (lambda: doc.unwrap(one), "cannot do without its <one>"),
        (lambda: doc.retag(t, m.S), "cannot do without a <one>"),
    ]:
        with pytest.raises(m.XmlError, match=message):
            edit()
        assert doc.to_bytes() == text
    doc.insert_before(a, one)
    doc.insert_before(a, opt)
    doc.replace(one, m.One())
    assert s.to_xml() == "<s><one/><opt/><a/></s>"


def test_a_list_of_children_takes_no_comment_or_other_value(m):
    for value in (m.XmlComment("c"), None):
        doc = m.loads("<doc><p>a</p></doc>")
        with pytest.raises(TypeError, match=r"P\.children takes str, .* not"):
            doc.root.ps[0].children.append(value)
        assert doc.to_bytes() == b"<doc><p>a</p></doc>"


def test_turning_each_child_into_a_comment_is_linear(m):
    def cost(count):
        doc = m.loads("<doc>" + "\n <p/><!--c-->" * count + "\n</doc>")
        found = calls(
            lambda: run(m, doc, "for x in p: doc.replace(x, XmlComment('p'))")
        )
        lines = b"\n <!--p--><!--c-->" * count
        assert doc.to_bytes() == b"<doc>" + lines + b"\n</doc>"
        return found

    cost(2)  # for the imports
    assert cost(400) < 5 * cost(100)
