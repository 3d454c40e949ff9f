"""Entities that nothing declares, in a document that is well-formed all the same."""

import copy
import io
import pickle

import pytest

from books import DTD
from support import run, write

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def page(body, doctype='SYSTEM "book.dtd"'):
    return f"<!DOCTYPE book {doctype}>\n<book><title>B</title>\n<chapter><title>1</title>{body}</chapter></book>"


def subset(declarations):
    return f'SYSTEM "book.dtd" [{declarations}]'


PLACES = {
    "text": (page("<listing>a &odd; b</listing>"), "text"),
    "mixed content": (page("<para>a <em>b</em>&odd;<em/></para>"), "children"),
    "attribute": (page("<para role='a &odd;'>a</para>"), "role"),
    "enumeration": (page('<para align="&odd;"/>'), "align"),
    "default": (page("<para/>", subset('<!ATTLIST para role CDATA "a&odd;">')), "role"),
    "entity": (page("<listing>&e;</listing>", subset('<!ENTITY e "a&odd;">')), "text"),
    "entity in an attribute": (
        page('<para role="&e;"/>', subset('<!ENTITY e "&odd;">')),
        "role",
    ),
    "entity with markup": (
        page("&e;", subset("<!ENTITY e \"<para role='&odd;'/>\">")),
        "role",
    ),
    "unread module": (
        page("<listing>&odd;</listing>", '[<!ENTITY % n SYSTEM "n.ent">%n;]'),
        "text",
    ),
    "undeclared module": (page("<listing>&odd;</listing>", "[%names;]"), "text"),
    "undeclared attribute": (page('<para x="&odd;"/>'), None),
    "undeclared element": (page('<para><x y="&odd;">&odd;</x></para>'), None),
    "element content": (page("<para/>&odd;"), None),
    "empty element": (page('<para id="a"><ref to="a">&odd;</ref></para>'), None),
}


@pytest.mark.parametrize("place", PLACES)
def test_it_opens_is_listed_and_is_kept(manual, place, tmp_path):
    text, field = PLACES[place]
    with pytest.warns(manual.DriftWarning):
        document = manual.loads(text)
    (item,) = (chapter := document.root.chapters[0]).items
    if field:
        with pytest.raises(manual.XmlError, match=r":3:26: .* &odd; is not declared"):
            getattr(item, field)
    found = [p for p in document.validate() if "&odd; is not declared" in p.message]
    assert {problem.line for problem in found} == {3}
    shown = repr(document.root) * bool(field) + "".join(map(str, document.validate()))
    assert not any(sign in shown for sign in ("\uffff", "\\uffff", "\\ufdee"))
    assert [*manual.stream(io.BytesIO(text.encode()), manual.Book)] == [document.root]
    assert copy.deepcopy(document) == pickle.loads(pickle.dumps(document)) == document
    assert document != manual.loads(text.replace("&odd;", "&even;"))
    assert manual.loads(page(chapter.to_xml()[25:-10])) == document
    chapter.title.text = "2"
    chapter.items.insert(0, manual.Listing())
    document.save(tmp_path / "out.xml")
    assert (tmp_path / "out.xml").read_text() == text.replace(
        "1</title>", "2</title><listing/>"
    )


def test_what_stands_beside_it_can_be_edited(manual):
    text = page("<para role='&odd;'>a &odd; <em>b</em></para>")
    document = manual.loads(text)
    next(document.iter(manual.Em)).children[0] = "c"
    (para := document.root.chapters[0].paras[0]).align = "right"
    text = text.replace(">b<", ">c<").replace("'>", "' align='right'>")
    assert document.to_bytes().decode() == text
    para.role, para.children = "r", ["mended"]
    assert (document.validate(), para.role) == ([], "r")


def test_it_is_never_given_as_text(manual):
    document = manual.loads(page("<para>a &odd; b</para>"))
    with pytest.raises(manual.XmlError, match="&odd; is not declared"):
        document.root.to_text()


def test_a_long_text_keeps_each_one(manual):
    listing = f"<listing>{'abc &odd; ' * 300_000}</listing>"
    document = manual.loads(page(listing))
    is_kept = document.root.chapters[0].listings[0].to_xml() == listing
    assert is_kept


def test_what_only_looks_like_one_is_text(manual):
    body = (
        "<listing><![CDATA[&odd;]]><!-- &odd; --><?x &odd;?>&amp;odd;&mdash;</listing>"
    )
    document = manual.loads(page(body), strict=True)
    assert document.root.chapters[0].listings[0].text == "&odd;&odd;—"


def test_declarations_after_an_unread_module_count(manual):
    document = manual.loads(page("<listing>&e;</listing>", '[%names; <!ENTITY e "é">]'))
    assert document.root.chapters[0].listings[0].text == "é"
    assert [str(problem) for problem in document.validate()] == [
        "<string>:1:17: the parameter entity %names; is not declared"
    ]


@pytest.mark.parametrize("body", ["<para>&odd;</para>", '<para role="&odd;"/>'])
@pytest.mark.parametrize(
    "head",
    [
        "",
        "<!DOCTYPE book []>",
        '<?xml version="1.0" standalone="yes"?><!DOCTYPE book SYSTEM "book.dtd">',
    ],
)
def test_it_is_fatal_where_no_dtd_could_declare_it(manual, head, body):
    text = head + page(body).partition(">")[2]
    for read in (manual.load, lambda file: [*manual.stream(file, manual.Para)]):
        with pytest.raises(manual.XmlError, match=r":3:\d+: unknown entity &odd;"):
            read(io.BytesIO(text.encode()))


@pytest.mark.parametrize("place", ["text", "mixed content", "attribute", "default"])
@pytest.mark.parametrize(
    "command", [["validate"], ["drift", "--dtd", "book.dtd"]], ids=str
)
def test_the_commands_list_it(command, place, tmp_path):
    text = PLACES[place][0]
    write(tmp_path, {"book.dtd": DTD, "a.xml": text})
    done = run(*command, "a.xml", cwd=tmp_path)
    assert (done.returncode, "the entity &odd; is not declared" in done.stdout) == (
        1,
        True,
    )


def test_files_that_differ_by_a_comment_keep_their_own_prolog(manual):
    text = '<!--{}--><!DOCTYPE book [<!ENTITY e "{}">]><book><title>&e;</title></book>'
    for comment, value in ("a", "x"), ("b\nb", "x"), ("c", "y"):
        document = manual.loads(text.format(comment, value))
        assert (document.comments, document.root.title.text) == ([comment], value)
        assert document.position(document.root).line == 1 + comment.count("\n")


def test_a_prolog_is_not_taken_for_a_shorter_one_that_was_read_before(manual):
    head, body = '<?xml version="1.0"?>\n\n', "<book><title>&e;</title></book>"
    manual.loads(head + "<book><title/></book>")
    document = manual.loads(head + '<!DOCTYPE book [<!ENTITY e "x">]>' + body)
    assert document.root.title.text == "x"
