"""The validator's messages, through the API and the command."""

import io
import json

import pytest
from lxml import etree

import books
import support
from support import SAMPLES, quietly, run, write

DTD = """<!ELEMENT book (title, chapter+, index?)>
<!ATTLIST book version CDATA #FIXED "1" lang (english | french) #IMPLIED>
<!ELEMENT title (#PCDATA)>
<!ELEMENT chapter EMPTY>
<!ATTLIST chapter id ID #REQUIRED after IDREF #IMPLIED pages NMTOKEN #IMPLIED>
<!ELEMENT index EMPTY>
"""
FAULTY = """<book version="2" lang="frnch">
  <titel/>
  <chapter id="one" page="3"/>
  <index/>
  <chapter id="one" after="onee" pages="x">é</chapter> <chapter/>
</book>"""
EXPECTED = [
    (1, 1, "/book", '<book> version: expected the fixed value "1", found "2"'),
    (
        1,
        1,
        "/book",
        '<book> lang: expected "english" or "french", found "frnch"; did you mean "french"?',
    ),
    (2, 3, "/book/titel", '<titel> is not declared; did you mean "title"?'),
    (3, 3, "/book/chapter", '<chapter> has no attribute page; did you mean "pages"?'),
    (
        5,
        3,
        "/book/chapter[2]",
        "<chapter> is out of order or repeated in <book>; expected </book>",
    ),
    (5, 3, "/book/chapter[2]", '<chapter> pages: expected an integer, found "x"'),
    (5, 3, "/book/chapter[2]", '<chapter> id: the ID "one" is already used on line 3'),
    (
        5,
        3,
        "/book/chapter[2]",
        '<chapter> after: no element has the ID "onee"; did you mean "one"?',
    ),
    (5, 44, "/book/chapter[2]", '<chapter> must be empty, but holds the text "é"'),
    (5, 56, "/book/chapter[3]", "<chapter> lacks the required attribute id"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("book")


@pytest.fixture(scope="module")
def b(folder):
    return support.bind(folder, DTD, '[types]\n"chapter@pages" = "int"')


def test_every_problem_is_reported_in_one_pass_by_each_interface(b, folder):
    problems = quietly(b.loads, FAULTY).validate()
    assert [(p.line, p.column, p.path, p.message) for p in problems] == EXPECTED
    with pytest.raises(b.XmlError) as refusal:
        b.loads(FAULTY, strict=True)
    assert refusal.value.problems == problems
    write(folder, {"book.xml": FAULTY})
    done = run("validate", "--bindings", "pkg", "book.xml", cwd=folder)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        f"book.xml:{at}:{col}: {text}" for at, col, _, text in EXPECTED
    ]
    report = json.loads(
        run(
            "validate",
            "--dtd",
            "schema.dtd",
            "book.xml",
            "--format",
            "json",
            cwd=folder,
        ).stdout
    )
    assert [p["message"] for p in report["problems"]] == [
        e[3] for e in EXPECTED if "integer" not in e[3]
    ]


def test_a_loaded_file_is_judged_as_written_and_an_edited_one_as_it_would_be_saved(b):
    document = b.loads('<book><chapter id="a"/><title/></book>')
    assert document.root.title == b.Title()
    assert document.validate()[0].message == "<book>: expected <title> before <chapter>"
    document = b.Document(b.Book(title=b.Title()))
    assert [(p.line, "lacks <chapter>" in p.message) for p in document.validate()] == [
        (3, True)
    ]
    document.root.chapters.append(b.Chapter(id="a"))
    assert document.validate() == []


def test_bindings_judge_with_their_extension_and_a_dtd_as_published():
    replay = SAMPLES / "replay.xml"
    assert (
        run("validate", "--bindings", "dtdbind_formats.hsreplay", replay).returncode
        == 0
    )
    done = run("validate", "--dtd", support.DTDS / "hsreplay.dtd", replay)
    assert (
        done.returncode,
        "replay.xml:24:7: <SubSpell> is not declared" in done.stdout,
    ) == (1, True)
    done = run("validate", replay)
    assert (done.returncode, "nothing is fetched" in done.stderr) == (2, True)


def test_files_are_judged_by_their_own_doctype_and_one_failure_stops_no_other(tmp_path):
    good = '<!DOCTYPE book SYSTEM "../b.dtd"><book><title/><chapter id="a"/></book>'
    write(
        tmp_path,
        {
            "b.dtd": DTD,
            "d/1.xml": good[:-3],
            "d/2.xml": good,
            "d/3.XML": good.replace("E book", "E index"),
        },
    )
    done = run("validate", "d", cwd=tmp_path)
    assert (done.returncode, [line[:7] for line in done.stdout.splitlines()]) == (
        1,
        ["d/1.xml", "d/3.XML"],
    )
    done = run("validate", "gone.xml", "d", cwd=tmp_path)
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 2)


@pytest.mark.parametrize(
    ("first", "second", "root", "expected"),
    [
        ('a SYSTEM "a" NDATA png', 'b SYSTEM "b" NDATA png', '<r p="b"/>', ""),
        ('a SYSTEM "a" NDATA png', 'b SYSTEM "b" NDATA png', '<r p="a"/>', "no unparsed entity"),
        ('a SYSTEM "a" NDATA png', 'b SYSTEM "b" NDATA gif', "<r/>", "bulk.xml:2:1: the entity b"),
        ('a "x"', 'b "y"', "<r>&a;</r>", "&a;"),
        ('us "They"', 'b "y"', "<r>&us;</r>", ""),
    ],
)  # fmt: skip
def test_a_documents_entities_do_not_affect_the_next_in_its_file(
    tmp_path, first, second, root, expected
):
    dtd = '<!NOTATION png SYSTEM "p"><!ENTITY us "We"><!ELEMENT r ANY><!ATTLIST r p ENTITY #IMPLIED>'
    document = '<!DOCTYPE r SYSTEM "r.dtd" [<!ENTITY {}>]>{}\n'.format
    bulk = document(first, "<r/>") + document(second, root)
    write(tmp_path, {"r.dtd": dtd, "bulk.xml": bulk})
    done = run("validate", "bulk.xml", cwd=tmp_path)
    assert (done.returncode, expected in done.stdout) == (bool(expected), True)


def test_faults_in_the_dtd_are_reported(tmp_path):
    write(tmp_path, {"b.dtd": DTD + "<!ATTLIST chapter key ID #IMPLIED>"})
    done = run("validate", "--dtd", "b.dtd", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout.startswith(
        "b.dtd:7:1: <chapter> key: an element may have only one ID"
    )


def test_an_ambiguous_model_is_matched_without_a_blow_up(bind):
    package = bind(
        f"<!ELEMENT r ((a|b)*, a{', (a|b)' * 40})><!ELEMENT a EMPTY><!ELEMENT b EMPTY>"
    )
    word = "".join(f"<{'ab'[int(bit)]}/>" for n in range(1500) for bit in f"{n * n:b}")
    assert package.loads(f"<r>{word}<a/>{'<b/>' * 40}</r>").validate() == []
    assert len(package.loads(f"<r>{word}{'<b/>' * 41}</r>").validate()) == 1


def messages(package, text):
    return [problem.message for problem in quietly(package.loads, text).validate()]


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    dtd = """<!ENTITY nbsp "&#160;">
    <!ELEMENT doc (runs | row | pay | p)*> <!ATTLIST doc xmlns:own CDATA #IMPLIED>
    <!ELEMENT runs (a*, b*, c?)> <!ELEMENT row (a, b, c, d)>
    <!ELEMENT pay (((a, b) | (c, d)), p?)> <!ELEMENT p (#PCDATA)>
    <!ELEMENT a EMPTY> <!ELEMENT b EMPTY> <!ELEMENT c EMPTY> <!ELEMENT d EMPTY>"""
    return support.bind(tmp_path_factory.mktemp("letters"), dtd, roots=["doc"])


@pytest.mark.parametrize(
    ("parent", "children", "count", "first"),
    [
        ("runs", "baaaa", 1, "<a> is out of order"),
        ("runs", "caabb", 1, "<a> is out of order"),
        ("runs", "baabaa", 2, "<a> is out of order"),
        ("runs", "ccc", 2, "<c> is out of order or repeated"),
        ("row", "bacd", 1, "expected <a> before <b>"),
        ("row", "dabc", 1, "expected <a> before <d>"),
        ("row", "acdb", 1, "expected <b> before <c>"),
        ("row", "abcdb", 1, "<b> is out of order or repeated"),
        ("pay", "abcd", 1, "<c> cannot go with <a>: <pay> takes only one of them"),
        ("pay", "cdpa", 1, "<a> cannot go with <c>"),
        ("pay", "aba", 1, "<a> is out of order or repeated"),
    ],
)
def test_one_misplaced_child_is_one_problem(letters, parent, children, count, first):
    tags = "".join(f"<{name}/>" for name in children)
    found = messages(letters, f"<doc><{parent}>{tags}</{parent}></doc>")
    assert (len(found), first in found[0]) == (count, True), found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<doc><p>&nbsp;&nbsp;</p></doc>", "1:9: &nbsp; needs the DTD"),
        ('<!DOCTYPE doc [<!ENTITY x "&nbsp;">]>\n<doc><p>&x;</p></doc>', "2:9: &x; needs"),
        (
            '<?xml version="1.0" standalone="yes"?><!DOCTYPE doc SYSTEM "schema.dtd">'
            "<doc><p>&nbsp;</p></doc>",
            'remove standalone="yes"',
        ),
        ('<doc xmlns:p=""/>', "cannot have an empty URI"),
        ('<doc xmlns:own=""/>', "cannot have an empty URI"),
        ('<doc xmlns:xml="urn:x"/>', "reserved"),
        ('<doc xmlns:own="http://www.w3.org/XML/1998/namespace"/>', "reserved"),
        ('<!DOCTYPE doc SYSTEM "schema.dtd"><doc><p>&nbsp;</p></doc>', None),
        ('<!DOCTYPE doc [<!ENTITY nbsp "~">]><doc><p>&nbsp;</p></doc>', None),
        ('<doc xmlns=""><!-- &nbsp; --><p><![CDATA[&nbsp;]]></p></doc>', None),
    ],
)  # fmt: skip
def test_what_libxml2_cannot_parse_loads_but_is_not_valid(
    letters, tmp_path, text, expected
):
    (path := tmp_path / "a.xml").write_text(text)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    etree.fromstring(text.encode(), parser)
    is_refused = any(
        each.level_name == "FATAL" or each.domain_name == "NAMESPACE"
        for each in parser.error_log
    )
    assert is_refused == bool(expected)
    for problems in (
        quietly(letters.load, path).validate(),
        letters.__dtdbind__.validate(path),
        letters.__dtdbind__.validate(path, tmp_path),
    ):
        assert [expected in str(each) for each in problems] == [True] * is_refused


def test_each_included_document_needs_its_own_doctype_for_the_dtds_entities(
    manual, tmp_path
):
    bare = books.chapter("&mdash;")
    files = {"a.xml": f'<!DOCTYPE chapter SYSTEM "book.dtd">{bare}', "b.xml": bare}
    write(tmp_path, files)
    for name, expected in ("a.xml", []), ("b.xml", [(str(tmp_path / "b.xml"), 2)]):
        document = manual.loads(books.book(books.include(name)), includes=tmp_path)
        assert [(each.file, each.line) for each in document.validate()] == expected


def test_removing_the_first_of_a_misplaced_run_brings_no_new_problem(letters):
    document = quietly(letters.loads, "<doc><runs><c/><a/><b/></runs></doc>")
    document.remove(document.find(letters.A))
    document.save(io.BytesIO())
    assert len(document.validate()) == 1
