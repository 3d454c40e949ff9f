"""Reading a document of several files."""

import errno
import json
import os
import subprocess
import sys

import pytest

from books import DTD, XI, as_lxml_reads, as_we_hold, book, chapter, include
from support import lxml_tree, run, write

ONE = '<!ENTITY one SYSTEM "one.xml">'
FALLBACK = '<xi:include href="{}"><xi:fallback>{}</xi:fallback></xi:include>'
LIBRARY = book(chapter("1", "", 'id="a"') + chapter("2", "", 'id="b"'))


def listing(reference):
    return book(chapter("1", f"<listing>{reference}</listing>"))


BOOKS = {
    "modules in modules": {
        "main.xml": book("&one;", '<!ENTITY % a SYSTEM "sub/a.ent">%a;'),
        "sub/a.ent": '<!ENTITY % b SYSTEM "b.ent"><![INCLUDE[%b;]]>',
        "sub/b.ent": '<?xml encoding="ISO-8859-1"?><!ENTITY name "é">'.encode("latin-1")
        + ONE.encode(),
        "sub/one.xml": chapter("&name;"),
    },
    "an entity of entities": {
        "main.xml": book("&all;", ONE + '<!ENTITY all "&one;&one;">'),
        "one.xml": chapter("1"),
    },
    "text as an entity": {
        "main.xml": listing("a&one;b").replace(
            "<book", f"<!DOCTYPE book [{ONE}]><book"
        ),
        "one.xml": "1 &lt; 2\r\n",
    },
    "an empty entity": {"main.xml": book("&one;", ONE), "one.xml": ""},
    "a name with a space": {
        "main.xml": book(include("a%20%C3%A9.xml")),
        "a é.xml": chapter("1"),
    },
    "an entity in href": {
        "main.xml": book(include("&d;/one.xml"), '<!ENTITY d "sub">'),
        "sub/one.xml": chapter("1"),
    },
    "another prefix": {
        "main.xml": book(
            '<include xmlns="http://www.w3.org/2001/XInclude" href="one.xml"/>'
        ),
        "one.xml": chapter("1"),
    },
    "xml:base": {
        "main.xml": book(
            chapter(
                "1",
                f'<section xml:base="b/x.xml"><title/>{include("p.xml")}</section>',
                'xml:base="a/"',
            )
        ),
        "a/b/p.xml": "<para>right</para>",
        "p.xml": "<para>wrong</para>",
    },
    "text": {
        "main.xml": listing(include("a.txt", 'parse="text"')),
        "a.txt": "<é> & ]]>\r\n",
    },
    "text in Latin-1": {
        "main.xml": listing(include("a.txt", 'parse="text" encoding="ISO-8859-1"')),
        "a.txt": b"\xe9",
    },
    "fallbacks": {
        "main.xml": book(
            FALLBACK.format("no.xml", FALLBACK.format("nor.xml", include("one.xml")))
            + FALLBACK.format("one.xml", include("no.xml"))
        ),
        "one.xml": chapter("1"),
    },
    "an empty fallback": {
        "main.xml": book('<xi:include href="no.xml"><xi:fallback/></xi:include>')
    },
    "pointers": {
        "main.xml": book(
            include("all.xml", 'xpointer="b"')
            + include("all.xml", 'xpointer="element(a)"')
        ),
        "all.xml": "<!DOCTYPE book [<!ATTLIST chapter id ID #IMPLIED>]>" + LIBRARY,
    },
    "a pointer at an element with includes": {
        "main.xml": book(include("all.xml", 'xpointer="a"')),
        "all.xml": f'<x {XI.replace("xi", "in")} xml:base="sub/">'
        + chapter("1", '<in:include href="p.xml"/>', 'xml:id="a"')
        + "</x>",
        "sub/p.xml": "<para/>",
    },
    "a pointer into an entity": {
        "main.xml": book(include("all.xml", 'xpointer="a"')),
        "all.xml": book("&one;", ONE),
        "one.xml": chapter("1", "", 'xml:id="a"'),
    },
    "a pointer into the same file": {
        "main.xml": book(
            chapter("1", '<section xml:id="a"><title/></section>')
            + chapter("2", '<xi:include xpointer="a"/>')
        ),
    },
    "xml:base of two dots": {
        "main.xml": book(
            chapter(
                "1",
                f'<section xml:base=".."><title/>{include("p.xml")}</section>',
                'xml:base="a/b/"',
            )
        ),
        "a/p.xml": "<para>right</para>",
        "a/b/p.xml": "<para>wrong</para>",
        "p.xml": "<para>wrong</para>",
    },
    "an entity in xml:base": {
        "main.xml": book(
            chapter("1", include("p.xml"), 'xml:base="&d;/"'), '<!ENTITY d "a">'
        ),
        "a/p.xml": "<para>right</para>",
    },
    "a base and a prefix on a fallback": {
        "main.xml": book(
            f'<xi:include href="no.xml"><xi:fallback xml:base="a/" {XI.replace("xi", "i")}>'
            '<i:include href="one.xml"/></xi:fallback></xi:include>'
        ),
        "a/one.xml": chapter("right"),
        "one.xml": chapter("wrong"),
    },
    "an ID that the included file declares": {
        "main.xml": book(FALLBACK.format('all.xml" xpointer="a', "")),
        "all.xml": "<!DOCTYPE book [<!ATTLIST chapter role ID #IMPLIED>]>"
        + book(chapter("1", "", 'role="a"')),
    },
    "texts in two encodings": {
        "main.xml": listing(
            include("a.txt", 'parse="text" encoding="ISO-8859-1"')
            + include("./b.txt", 'parse="text" encoding="UTF-8"')
        ),
        "a.txt": "é",
        "b.txt": "é",
    },
    "child sequences": {
        "main.xml": book(
            include("all.xml", 'xpointer="element(/1/3)"')
            + chapter("x", include("all.xml", 'xpointer="element(no)element(a/2)"'))
        ),
        "all.xml": book(
            chapter("1", "<para>p</para>", 'xml:id="a"') + include("one.xml")
        ),
        "one.xml": chapter("2"),
    },
    "entities of one name": {
        "main.xml": book(
            include("two.xml") + chapter("&name;"), '<!ENTITY name "main">'
        ),
        "two.xml": f'<!DOCTYPE chapter [<!ENTITY name "&inner;"><!ENTITY inner "two">{ONE}]>'
        + chapter("2", "&one;"),
        "one.xml": '<para role="&name;">&name;</para>',
    },
}


@pytest.mark.parametrize("name", BOOKS)
def test_a_book_reads_as_in_lxml_and_can_be_copied(manual, name, tmp_path):
    write(folder := tmp_path / "book", BOOKS[name])
    document = manual.load(main := folder / "main.xml", includes=folder)
    assert as_we_hold(document) == as_lxml_reads(main)
    assert [
        *manual.stream(main, manual.Chapter, includes=folder)
    ] == document.root.chapters
    assert manual.loads(main.read_bytes(), includes=folder) == document
    if "same file" in name:
        return  # lxml refuses a copy, which has one ID twice
    assert document.to_bytes() == main.read_bytes()
    document.save(tmp_path / "copy.xml")
    assert as_lxml_reads(tmp_path / "copy.xml") == as_lxml_reads(main)
    assert manual.load(tmp_path / "copy.xml") == document


def texts(manual, folder, body):
    write(folder, {"main.xml": book(chapter("1", body))})
    document = manual.load(folder / "main.xml", includes=folder)
    return [each.to_text() for each in document.iter(manual.Para, manual.Listing)]


def test_a_linked_file_includes_from_the_folder_of_the_link(manual, tmp_path):
    section = f"<section {XI}><title/>{include('version.xml')}</section>"
    write(tmp_path, {"common/s.xml": section})
    for name in ("common", "v2"):
        write(tmp_path, {f"{name}/version.xml": f"<para>{name}</para>"})
    (tmp_path / "v2/s.xml").symlink_to("../common/s.xml")
    body = include("v2/s.xml") + include("common/s.xml")
    assert texts(manual, tmp_path, body) == ["v2", "common"]


@pytest.mark.parametrize("start", ["file://", "file:", "FILE://localhost", ""])
def test_a_file_url_names_a_local_file(manual, tmp_path, start):
    write(tmp_path, {"p.xml": "<para>real</para>"})
    body = FALLBACK.format(f"{start}{tmp_path}/p.xml", "<para>fallback</para>")
    assert texts(manual, tmp_path, body) == ["real"]


def test_each_include_of_a_file_has_its_own_encoding(manual, tmp_path):
    write(tmp_path, {"p.xml": "<para>é</para>"})
    body = "".join(
        f'<listing><xi:include href="p.xml" parse="text" {encoding}/></listing>'
        for encoding in ('encoding="ISO-8859-1"', "")
    )
    assert texts(manual, tmp_path, body + include("p.xml")) == [
        "<para>Ã©</para>",
        "<para>é</para>",
        "é",
    ]


def test_a_fallback_does_not_hide_a_folder_that_may_not_be_read(
    manual, tmp_path, monkeypatch
):
    def denying(function):
        def call(path, *arguments, **options):
            if str(path).endswith("locked/p.xml"):
                raise PermissionError(errno.EACCES, "Permission denied")
            return function(path, *arguments, **options)

        return call

    for name in ("stat", "open"):
        monkeypatch.setattr(os, name, denying(getattr(os, name)))
    with pytest.raises(manual.XmlError, match="check its permissions"):
        texts(manual, tmp_path, FALLBACK.format("locked/p.xml", ""))


@pytest.mark.parametrize(
    "body",
    [
        include("all.xml", 'xpointer="p"'),
        '<xi:include href="no.xml" xmlns:xl="urn:link"><xi:fallback>'
        '<para xl:href="u"/></xi:fallback></xi:include>',
    ],
    ids=["target", "fallback"],
)
def test_an_included_element_keeps_the_prefixes_declared_above_it(bind, tmp_path, body):
    package = bind(
        "<!ELEMENT book (para*)><!ELEMENT para EMPTY><!ATTLIST para id ID #IMPLIED"
        ' xlink:href CDATA #IMPLIED xmlns:xlink CDATA #FIXED "urn:link">'
    )
    write(
        tmp_path,
        {"all.xml": '<book xmlns:xl="urn:link"><para id="p" xl:href="u"/></book>'},
    )
    text = f"<book {XI}>{body}</book>".encode()
    document = package.loads(text, includes=tmp_path, strict=True)
    assert document.root.paras[0].xlink_href == "u"
    assert lxml_tree(document.root.to_xml())[0].get("{urn:link}href") == "u"
    assert document.to_bytes() == text


def test_a_plain_document_imports_nothing_that_follows_references(manual):
    code = (
        f"import sys; sys.path.append({manual.__path__[0]!r} + '/..'); import pkg;"
        "pkg.loads('<book><title/></book>');"
        "print(*(name.rpartition('.')[2] for name in sys.modules if '.xml.' in name))"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "prolog" in imported
    assert not {"expander", "xinclude", "reference_finder"} & set(imported)


def test_the_prefix_xi_may_be_left_to_a_dtd(manual, tmp_path):
    write(tmp_path, {"one.xml": chapter("1")})
    text = book(include("one.xml"))
    assert len(manual.loads(text.replace(XI, ""), includes=tmp_path).root.chapters) == 1
    with pytest.warns(manual.DriftWarning):
        other = manual.loads(text.replace("2001", "other"), includes=tmp_path)
    assert other.root.chapters == []


BAD = {
    "main.xml:3:3: there is no file no.xml": {"main.xml": book(include("no.xml"))},
    '"../secret.xml" is outside the folder': {
        "main.xml": book(include("../secret.xml"))
    },
    '"%2E%2E/secret.xml" is outside': {"main.xml": book(include("%2E%2E/secret.xml"))},
    '"link.xml" is outside': {"main.xml": book("&s;", '<!ENTITY s SYSTEM "link.xml">')},
    '"secret.xml" is outside': {
        "main.xml": book(include("secret.xml", 'xml:base="up/" parse="text"'))
    },
    '"../book2/one.xml" is outside': {
        "main.xml": book(include("../book2/one.xml")),
        "../book2/one.xml": chapter("1"),
    },
    '"one.xml" is outside': {
        "main.xml": book(include("one.xml", 'xml:base="file:///"')),
        "one.xml": chapter("1"),
    },
    'main.xml:3:3: "../secret.xml" is outside': {
        "main.xml": book(FALLBACK.format("../secret.xml", ""))
    },
    'href cannot have a fragment, as "all.xml#a" has': {
        "main.xml": book(FALLBACK.format("all.xml#a", "")),
        "all.xml": LIBRARY,
    },
    "has two fallbacks": {
        "main.xml": book(FALLBACK.format("no.xml", "</xi:fallback><xi:fallback>"))
    },
    "main.xml:3:3: unknown entity &where;": {
        "main.xml": book(FALLBACK.format("&where;", ""))
    },
    "unknown entity &inner;": {
        "main.xml": '<!DOCTYPE book SYSTEM "book.dtd" [<!ENTITY e "&inner;">]>'
        + book(FALLBACK.format("one&e;.xml", "")),
        "one.xml": chapter("1"),
    },
    "may declare as an ID": {
        "main.xml": book(FALLBACK.format('all.xml" xpointer="a', "")),
        "all.xml": '<!DOCTYPE x SYSTEM "x.dtd"><x><chapter key="a"/></x>',
    },
    'no element at "element(/1/9)"': {
        "main.xml": book(include("all.xml", 'xpointer="element(/1/9)"')),
        "all.xml": LIBRARY,
    },
    "there is no file a%00": {"main.xml": book(include("a%00"))},
    "one.xml:2:19: main.xml includes itself": {
        "main.xml": book(include("one.xml")),
        "one.xml": chapter("1", include("main.xml")),
    },
    "one.xml:1:1: one.xml includes itself": {
        "main.xml": book("&one;", ONE),
        "one.xml": "&one;",
    },
    "one.xml:2:13: mismatched tag": {
        "main.xml": book("&one;", ONE),
        "one.xml": "<chapter>\n  <title>1</chapter>",
    },
    "one.xml:1:10: the file ends inside an element": {
        "main.xml": book("&one;", ONE),
        "one.xml": "<chapter>",
    },
    "an entity's file has no DOCTYPE": {
        "main.xml": book("&one;", ONE),
        "one.xml": "<!DOCTYPE chapter>" + chapter("1"),
    },
    "with includes= a file holds one document": {
        "main.xml": ('<?xml version="1.0"?>' + book("")) * 2
    },
    "one.xml:4:1: something follows the root": {
        "main.xml": book(include("one.xml")),
        "one.xml": chapter("1") * 2,
    },
    "one.xml:1:1: the file is empty": {
        "main.xml": book(include("one.xml")),
        "one.xml": "",
    },
    "one.xml:2:10: unknown entity &name;": {
        "main.xml": book(include("one.xml"), '<!ENTITY name "x">'),
        "one.xml": chapter("&name;"),
    },
    "main.xml:4:10: unknown entity &name;": {
        "main.xml": book(include("one.xml") + chapter("&name;")),
        "one.xml": '<!DOCTYPE chapter SYSTEM "x">' + chapter("1"),
    },
    "a.ent:1:1: in the DOCTYPE: an entity refers to itself": {
        "main.xml": book("", '<!ENTITY % a SYSTEM "a.ent">%a;'),
        "a.ent": "%a;",
    },
    'no element with the ID "c"': {
        "main.xml": book(include("all.xml", 'xpointer="c"')),
        "all.xml": LIBRARY,
    },
    "is not supported; point at an ID": {
        "main.xml": book(FALLBACK.format('all.xml" xpointer="xpointer(//chapter)', "")),
        "all.xml": LIBRARY,
    },
    'parse is "html"': {"main.xml": book(FALLBACK.format('all.xml" parse="html', ""))},
    "a.txt: this is not UTF-8": {
        "main.xml": listing(include("a.txt", 'parse="text"')),
        "a.txt": b"\xe9",
    },
    "a.txt: XML cannot hold the character U+000C": {
        "main.xml": listing(include("a.txt", 'parse="text"')),
        "a.txt": "\f",
    },
    "role has a default that the main file lacks": {
        "main.xml": book(include("one.xml")),
        "one.xml": '<!DOCTYPE chapter [<!ATTLIST chapter role CDATA "r">]>'
        + chapter("1"),
    },
    "deeper than the limit of 40": {"main.xml": book(include("0.xml"))}
    | {f"{n}.xml": f"<em>{include(f'{n + 1}.xml')}</em>" for n in range(50)},
    "deeper than the limit of 1000": {
        "main.xml": book(include("0.xml")),
        "2.xml": "<em/>",
    }
    | {
        f"{n}.xml": "<em>" * 600 + include(f"{n + 1}.xml") + "</em>" * 600
        for n in range(2)
    },
    "add more than the limit": {"main.xml": book(include("0.xml")), "12.xml": "<em/>"}
    | {f"{n}.xml": f"<em>{include(f'{n + 1}.xml') * 10}</em>" for n in range(12)},
    "entities or defaults add more": {
        "main.xml": book("&one;" * 100, f'{ONE}<!ENTITY big "{"x" * 10_000}">'),
        "one.xml": chapter("&big;" * 100),
    },
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_book_is_refused_with_its_cause(manual, message, tmp_path, monkeypatch):
    write(folder := tmp_path / "book", BAD[message] | {"../secret.xml": chapter("s")})
    (folder / "link.xml").symlink_to("../secret.xml")
    (folder / "up").symlink_to("..")
    monkeypatch.chdir(folder)
    with pytest.raises(manual.XmlError) as caught:
        manual.load("main.xml", includes=".")
    assert message in str(caught.value)


def test_without_the_option_no_file_is_opened_and_the_message_names_it(
    manual, tmp_path
):
    subset = '<!ENTITY % a SYSTEM "a.ent">%a;'
    write(
        tmp_path,
        {
            "main.xml": book(include("one.xml"), subset),
            "one.xml": chapter("1"),
            "a.ent": "",
        },
    )
    code = (
        f"import sys; sys.path.append({manual.__path__[0]!r} + '/..'); import pkg;"
        "sys.addaudithook(lambda e, a: e == 'open' and str(a[0])[-4:] in ('.xml', '.ent') and print(a[0]));"
        "print(*pkg.load('main.xml').validate(), sep='\\n')"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    opened, *problems = done.stdout.splitlines()
    assert opened == "main.xml"
    assert ["includes=" in problem for problem in problems] == [True, True]


FLAWED = {
    "book.dtd": DTD,
    "main.xml": f'<!DOCTYPE book SYSTEM "book.dtd" [{ONE}<!ENTITY name "m">]>\n'
    + book("&one;" + include("sub/two.xml")),
    "one.xml": "\ufeff" + chapter("1", '\r\n<para align="up"/>', 'id="a" odd=""'),
    "sub/two.xml": '<!DOCTYPE chapter [<!ENTITY n "2">\n<!ENTITY % no SYSTEM "no.ent">%no;]>\n'
    + chapter("&n;&n;", '\n<para><ref to="b"/>&name;</para>', 'id="a"'),
}
FLAWS = [
    "one.xml:1:1: <chapter> has no attribute odd",
    "one.xml:3:1: <para> align:",
    "sub/two.xml:2:31: the entity %no; (no.ent) was not read: there is no file sub/no.ent",
    'sub/two.xml:3:1: <chapter> id: the ID "a" is already used on line 1 of one.xml',
    "sub/two.xml:5:1: <para> text: the entity &name; is not declared",
    'sub/two.xml:5:7: <ref> to: no element has the ID "b"',
]


def assert_flaws(lines):
    assert [
        line[: len(flaw)] for line, flaw in zip(sorted(lines), FLAWS, strict=True)
    ] == FLAWS


@pytest.mark.filterwarnings("ignore")
def test_problems_name_their_file(manual, tmp_path, monkeypatch):
    write(tmp_path, FLAWED)
    monkeypatch.chdir(tmp_path)
    document = manual.load("main.xml", includes=".")
    assert_flaws(map(str, document.validate()))
    with pytest.raises(manual.XmlError, match=r"^one\.xml:3:1: <para> align"):
        _ = document.root.chapters[0].paras[0].align
    assert document.root.chapters[1].paras[0].to_xml().endswith("&name;</para>")


@pytest.mark.parametrize(
    "options", [["--bindings", "pkg"], ["--dtd", "book.dtd"], []], ids=str
)
@pytest.mark.once
def test_validate_takes_the_option(manual, options, tmp_path):
    write(tmp_path, FLAWED)
    (tmp_path / "pkg").symlink_to(manual.__path__[0])
    done = run("validate", *options, "--includes", ".", "main.xml", cwd=tmp_path)
    assert_flaws(done.stdout.splitlines())


def test_drift_takes_the_option(tmp_path):
    write(tmp_path, FLAWED)
    done = run(
        "drift",
        "--dtd",
        "book.dtd",
        "--includes",
        ".",
        "--format",
        "json",
        "main.xml",
        cwd=tmp_path,
    )
    examples = [each["example"] for each in json.loads(done.stdout)["departures"]]
    assert_flaws(
        "{file}:{line}:{column}: {message}".format(**each) for each in examples
    )


@pytest.mark.parametrize("command", ["validate", "drift"])
def test_a_folder_that_is_not_there_stops_a_command(command, tmp_path):
    write(tmp_path, FLAWED)
    done = run(
        command, "--dtd", "book.dtd", "--includes", "gone", "main.xml", cwd=tmp_path
    )
    assert (done.returncode, "gone" in done.stderr) == (2, True)


def test_an_untouched_document_keeps_a_pointer_into_itself(manual, tmp_path):
    text = book(
        chapter("1", '<para id="a"/>') + chapter("2", '<xi:include xpointer="a"/>')
    )
    write(tmp_path, {"main.xml": text.encode()})
    assert (
        manual.load(tmp_path / "main.xml", includes=tmp_path).to_bytes()
        == text.encode()
    )
