"""Text, selection, positions and the ways to write an element."""

import copy
import pickle
from itertools import islice

import pytest
from lxml import etree

import support
from dtdbind_formats import hsreplay
from support import SAMPLES, mypy, pyright, write

pytestmark = pytest.mark.filterwarnings("ignore")

DTD = """
<!ENTITY sig "<note>signed</note>">
<!ELEMENT book (title?, year?, (p | note | list)*)>
<!ATTLIST book version CDATA "1" state CDATA "draft" kind (a | b) "a">
<!ELEMENT title (#PCDATA)> <!ELEMENT year (#PCDATA)> <!ELEMENT note (#PCDATA)>
<!ELEMENT p (#PCDATA | note | list)*>
<!ELEMENT list (p*)> <!ATTLIST list xml:space (default | preserve) #IMPLIED>
"""
SETTINGS = 'always-write = ["book@version"]\n[types]\n"year" = "int"\n'
BOOK = (
    "<book><title>H<sub>2</sub>O</title><year>1999</year>stray"
    "<p>a<!--c-->b<note>n</note><odd>u<p>v</p></odd><![CDATA[<]]></p><list><p>w</p></list></book>"
)


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("text"), DTD, SETTINGS)


def test_text_and_nodes_are_lxmls_for_every_element(m):
    tree = etree.fromstring(BOOK, etree.XMLParser(remove_comments=True))
    for ours, theirs in zip(m.loads(BOOK).iter(), tree.iter(), strict=True):
        assert ours.to_text(sep="") == theirs.xpath("string()")
        assert [
            n if isinstance(n, str) else (n.xml_name,) for n in ours.iter_nodes()
        ] == [n if isinstance(n, str) else (n.tag,) for n in theirs.xpath("node()")]


def test_text_follows_edits_and_leaves_out_indentation(m):
    book = m.Book.from_xml("<book>\n <title>a</title>\n <year>MM</year>\n</book>")
    assert book.to_text() == "a MM"
    book.year.text = 0
    book.ps.append(m.P(["b", m.Note("c")]))
    assert book.to_text() == "a 0 bc"
    assert (m.Title().to_text(), [*m.Title().iter_nodes()]) == ("", [])


def test_a_surname_and_a_given_name_stay_two_words(bind):
    cite = bind(
        "<!ELEMENT cite (#PCDATA|name)*><!ELEMENT name (last,first)>"
        "<!ELEMENT last (#PCDATA)><!ELEMENT first (#PCDATA)>"
    )
    xml = "<cite><name><last>Oak</last> <first>Elm</first></name>, 2001</cite>"
    assert cite.loads(xml).root.to_text() == "".join(etree.fromstring(xml).itertext())


NESTED = (
    "<book>\n <title>T</title>\n <year>007</year><p/>\n"
    " <p>a<note>n</note>b<list>\n <p>c</p><p><note>m</note></p><p>d</p></list>e</p>"
    "<list><p/></list><note>z</note></book>"
)


@pytest.mark.parametrize(
    ("sep", "skip", "expected"),
    [
        (" ", [], "T 7 anbc m de z"),
        ("", [], "T7anbcmdez"),
        ("|", ["Note"], "T|7|abc|de"),
        ("|", ["Title", "List"], "7|anbe|z"),
        ("|", ["Book"], "T|7|anbc|m|de|z"),  # the element itself is never skipped
    ],
)
def test_text_is_the_same_however_much_has_been_built(m, sep, skip, expected):
    classes = [getattr(m, name) for name in skip]
    for count in range(14):
        book = m.Book.from_xml(NESTED)
        for element in islice(book.iter(), count):
            element.iter_nodes()
        assert book.to_text(sep=sep, skip=classes) == expected
    assert m.Book.from_dict(book.to_dict()).to_text(sep=sep, skip=classes) == expected


def test_one_class_can_be_skipped(m):
    assert m.P(["a", m.Note("n"), "b"]).to_text(skip=m.Note) == "ab"


def test_find_gives_the_first_match_in_document_order(m):
    document = m.loads(NESTED)
    for top in (document, document.root):
        assert top.find(m.Book) is document.root
        assert top.find(m.P) is document.root.ps[0]
        assert top.find(m.Note).text == "n"
        assert top.find(m.Note, lambda note: note.text != "n").text == "m"
        assert top.find(m.Note | m.Year) is document.root.year
        assert top.find(m.Note, lambda note: note.text == "none") is None
    assert document.root.title.find(m.Note) is None


def test_children_can_be_removed_while_nodes_are_listed(m):
    p = m.P(["a", "b", "c"])
    for node in p.iter_nodes():
        p.children.remove(node)
    assert p.children == []


def test_text_with_an_entity_that_nothing_declares_is_an_error(m):
    book = m.loads('<!DOCTYPE book SYSTEM "b.dtd"><book><p>a&what;</p></book>').root
    for read in (book.to_text, book.ps[0].iter_nodes):
        with pytest.raises(m.XmlError, match="&what; is not declared"):
            read()


def test_several_classes_are_found_in_document_order(m):
    document, tree = m.loads(BOOK), etree.fromstring(BOOK)
    expected = [*tree.iter("p", "title", "note")]
    for top in (document, document.root):
        found = top.iter(m.P, m.Title, m.Note, m.P)
        assert [e.xml_name for e in found] == [e.tag for e in expected]
    assert [
        [a.xml_name for a in above] for _, above in document.walk(m.P, m.Title, m.Note)
    ] == [[a.tag for a in e.iterancestors()][::-1] for e in expected]


TYPED = """
from typing import assert_type
from dtdbind_formats import triplea as t

doc = t.load("map.xml")
for found in doc.iter(t.Territory, t.Player):
    assert_type(found, t.Territory | t.Player)
for three in doc.root.iter(t.Territory, t.Player, t.Unit):
    assert_type(three, t.Territory | t.Player | t.Unit)
for each, above in doc.walk(t.Territory, t.Player):
    assert_type(each, t.Territory | t.Player)
    assert_type(above, tuple[t.Element, ...])
assert_type(doc.find(t.Territory, lambda land: land.water), t.Territory | None)
assert_type(doc.root.find(t.Player), t.Player | None)
for node in doc.root.iter_nodes():
    assert_type(node, t.Element | str)
assert_type(t.load("map.xml", root=t.Map), t.Document[t.Map])
assert_type(t.with_defaults(t.Territory(name="a")), t.Territory)
assert_type(doc.position(doc.root), t.Position | None)
doc.system_id = doc.public_id = None
doc.comments = ["a"]
doc.instructions.append(("a", "b"))
with open("map.xml", "wb") as file:
    doc.save(file)
"""


@pytest.mark.once
def test_several_classes_are_typed_as_their_union(tmp_path):
    write(tmp_path, {"use.py": TYPED})
    assert mypy("use.py", cwd=tmp_path) == ""
    assert pyright("use.py", cwd=tmp_path) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_position_is_where_the_start_tag_stood(m, newline, encoding, tmp_path):
    text = '<!DOCTYPE book SYSTEM "b.dtd">\n<book><!-- <p> -->\n <p>é<odd\n/></p>\n  &sig;<p/></book>'
    (path := tmp_path / "b.xml").write_bytes(
        text.replace("\n", newline).encode(encoding)
    )
    document = m.load(path)
    elements = [*document.iter()]
    document.root.items.reverse()
    document.save(path)
    places = [(2, 1), (3, 2), (3, 6), (5, 3), (5, 8)]
    assert [*map(document.position, elements)] == [(str(path), *at) for at in places]


def test_a_new_element_has_no_position(m):
    document = m.loads("<book><p/></book>")
    new = [m.P(), m.P.from_xml("<p/>"), pickle.loads(pickle.dumps(document.root.ps[0]))]
    document.root.ps += new
    assert [*map(document.position, new)] == [None] * 3
    for twin in (copy.deepcopy(document), pickle.loads(pickle.dumps(document))):
        assert twin.position(twin.root.ps[0]) == ("<string>", 1, 7)


def test_a_small_element_is_shown_whole_and_a_large_one_in_outline(m):
    p = m.P(["a", m.Note("b")])
    assert eval(repr(p), vars(m)) == p
    odd = m.UnknownElement("odd")
    odd.extra.attributes |= {f"a{n}": "x" * 5000 for n in range(5000)}
    for large in (
        m.Book(ps=[m.P(["word " * 5000, m.Note()] * 50)] * 5000),
        m.Title("x" * 10**6),
        hsreplay.load(SAMPLES / "replay.xml").root,
        odd,
    ):
        shown = repr(large)
        assert shown.startswith(f"{type(large).__name__}(") and shown.endswith(")")
        assert len(shown) <= 1000 and "..." in shown
    assert "... 4,997 more]" in repr(m.List(ps=[m.P("x" * 500)] * 5000))


@pytest.mark.parametrize(
    "inner",
    [
        "<p><note>a</note><note>b</note></p>",
        "<p><list><p/><p/></list></p>",
        "<note><odd/><odd/></note>",
        '<list xml:space="preserve"><p/></list>',
        "<list>stray<p/></list>",
        "<odd><list><p/></list></odd>",
    ],
)
def test_indentation_never_enters_where_there_may_be_text(m, inner):
    book = m.Book.from_xml(f"<book><list><p/></list>{inner}</book>")
    assert book.to_xml(indent=2) == (
        f'<book version="1">\n  <list>\n    <p/>\n  </list>\n  {inner}\n</book>'
    )


def test_an_indent_is_spaces_or_tabs(m):
    assert m.List(ps=[m.P()]).to_xml(indent="\t") == "<list>\n\t<p/>\n</list>"
    with pytest.raises(m.XmlError, match="spaces or tabs"):
        m.List().to_xml(indent="--")


def test_a_default_is_written_where_a_setting_or_a_call_asks(m):
    assert m.Book().to_xml() == '<book version="1"/>'
    book = m.with_defaults(m.Book(), "state")
    for same in (book, copy.deepcopy(book), pickle.loads(pickle.dumps(book))):
        for text in (same.to_xml(), m.Document(same).to_bytes()):
            assert etree.fromstring(text).attrib == {"version": "1", "state": "draft"}
    assert book == m.Book()
    assert len(etree.fromstring(m.with_defaults(m.Book()).to_xml()).attrib) == 3
    with pytest.raises(m.XmlError, match=r'no field stat with a default.*"state"'):
        m.with_defaults(book, "stat")


def test_a_loaded_tag_gains_a_default_only_by_a_call(m):
    document = m.loads("<book kind='a'/>")
    assert document.to_bytes() == b"<book kind='a'/>"
    m.with_defaults(document.root, "state", "kind")
    assert document.to_bytes() == b"<book kind='a' state='draft'/>"


def test_any_declared_element_can_be_asked_for_as_the_root(m):
    with pytest.raises(m.XmlError, match="pass root=Note"):
        m.loads("<note>a</note>")
    document = m.loads("<note>a</note>", root=m.Note, strict=True)
    assert (document.root, document.validate()) == (m.Note("a"), [])
    with pytest.raises(m.XmlError, match=r"the root is <book>.*<note>"):
        m.loads("<book/>", root=m.Note)
    with pytest.raises(TypeError, match="root must be a class"):
        m.loads("<note/>", root="note")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<name><a>1</a><a>2</a></name><name><a>3</a></name>", "1|2|3"),
        ("<name><a>1</a></name><name/><name><a>2</a></name>", "1|2"),
        ("<name><a>1</a></name>, <name><a>2</a></name>.", "1, 2."),
        ("<name><a>1</a></name><a>2</a><name><a>3</a></name>", "123"),
    ],
)
def test_sep_parts_elements_of_elements_in_mixed_content(bind, content, text):
    package = bind(
        "<!ELEMENT p (#PCDATA | name | a)*><!ELEMENT name (a*)><!ELEMENT a (#PCDATA)>"
    )
    element = package.P.from_xml(f"<p>{content}</p>")
    assert element.to_text(sep="|") == text
    assert [*element.iter()] and element.to_text(sep="|") == text  # built, this time
