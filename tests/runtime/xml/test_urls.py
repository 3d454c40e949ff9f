"""References to URLs, which are never fetched, and whatever else a reader passes over."""

import io
import socket
import warnings

import pytest

from books import DTD, book, chapter, include
from support import quietly, run, write

URL = "http://bib.example.invalid/r1.xml"
ENTITY = f'<!ENTITY r1 SYSTEM "{URL}">'
FALLBACK = (
    f'<xi:include href="{URL}"><xi:fallback>{chapter("f")}</xi:fallback></xi:include>'
)

BOOKS = {
    "entity": {"main.xml": book("&r1;", ENTITY)},
    "entity in text": {"main.xml": book(chapter("a &r1;"), ENTITY)},
    "entity in an entity": {"main.xml": book("&e;", ENTITY + '<!ENTITY e "&r1;">')},
    "entity in a module": {
        "main.xml": book("&r1;", '<!ENTITY % a SYSTEM "a.ent">%a;'),
        "a.ent": ENTITY,
    },
    "entity of an included document": {
        "main.xml": book(include("one.xml")),
        "one.xml": f"<!DOCTYPE chapter [{ENTITY}]>" + chapter("1", "&r1;"),
    },
    "include": {"main.xml": book(include(URL))},
    "include with a fragment": {"main.xml": book(include(f"{URL}#a"))},
    "include under a base": {
        "main.xml": book(chapter("1", include("r1.xml"), f'xml:base="{URL[:-6]}"')),
        "r1.xml": "<para>wrong</para>",
    },
    "fallback": {"main.xml": book(FALLBACK)},
}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")


@pytest.mark.parametrize("name", BOOKS)
def test_a_url_is_reported_and_kept(manual, name, tmp_path):
    write(tmp_path, BOOKS[name])
    main = tmp_path / "main.xml"
    with pytest.warns(manual.DriftWarning, match=URL):
        document = manual.load(main, includes=tmp_path)
    with pytest.warns(manual.DriftWarning, match=URL):
        list(manual.stream(main, manual.Index, includes=tmp_path))
    (problem,) = document.validate()
    assert URL in problem.message and "never fetched" in problem.message
    assert ("fallback is used" in problem.message) == (name == "fallback")
    with pytest.raises(manual.XmlError, match="1 problem"):
        manual.load(main, includes=tmp_path, strict=True)
    document.root.title.text = "New"
    document.save(main)
    assert main.read_text() == BOOKS[name]["main.xml"].replace(">B<", ">New<")


@pytest.mark.parametrize(
    "name", ["entity", "entity in a module", "include", "fallback"]
)
@pytest.mark.filterwarnings("ignore")
def test_a_copy_in_another_folder_keeps_the_url(manual, name, tmp_path):
    write(folder := tmp_path / "book", BOOKS[name])
    manual.load(folder / "main.xml", includes=folder).save(tmp_path / "copy.xml")
    (problem,) = manual.load(tmp_path / "copy.xml", includes=tmp_path).validate()
    assert URL in problem.message


@pytest.mark.parametrize(
    "url", [URL, "//host.invalid/a", "file://host.invalid/a", "urn:a"]
)
def test_an_entity_at_a_url_needs_no_option(manual, url):
    text = book(chapter("a &r1;"), ENTITY.replace(URL, url))
    document = quietly(manual.loads, text)
    with pytest.raises(manual.XmlError, match=f"&r1; was not read: {url} is a URL"):
        _ = document.root.chapters[0].title.text
    assert document.to_bytes() == text.encode()


def test_an_entity_at_a_url_cannot_stand_in_an_attribute(manual):
    with pytest.raises(manual.XmlError, match="refused in an attribute"):
        manual.loads(book(chapter("1", "", 'role="&r1;"'), ENTITY))


def test_a_local_entity_is_still_refused_without_the_option(manual):
    with pytest.raises(manual.XmlError, match="includes="):
        manual.loads(book("&r1;", ENTITY.replace(URL, "file:///one.xml")))


DOCTYPE = '<!DOCTYPE book SYSTEM "book.dtd">'
PASSED_OVER = {
    "<xi:include>": book(include("one.xml") + chapter("1")),
    "&one;": DOCTYPE + book("&one;" + chapter("1")),
    "&lang;": DOCTYPE + book(chapter("1")).replace("<book", '<book lang="&lang;"'),
    "%a;": book(chapter("1"), '<!ENTITY % a SYSTEM "a.ent">%a;') + DOCTYPE + book(""),
}


@pytest.mark.parametrize("what", PASSED_OVER)
def test_stream_and_convert_warn_of_what_they_pass_over(manual, what, tmp_path):
    with pytest.warns(manual.DriftWarning, match=what):
        chapters = [
            *manual.stream(io.BytesIO(PASSED_OVER[what].encode()), manual.Chapter)
        ]
    assert len(chapters) == 1
    write(tmp_path, {"a.xml": PASSED_OVER[what]})
    (tmp_path / "pkg").symlink_to(manual.__path__[0])
    arguments = [
        "convert",
        "--bindings",
        "pkg",
        "--to",
        "jsonl",
        "--each",
        "chapter",
        "a.xml",
    ]
    assert what in run(*arguments, cwd=tmp_path).stderr


def test_a_stream_does_not_warn_of_the_declared_elements_that_it_skips(manual):
    with warnings.catch_warnings(action="error"):
        assert [
            *manual.stream(io.BytesIO(book(chapter("1")).encode()), manual.Index)
        ] == []


@pytest.mark.parametrize(
    "command", [["validate"], ["drift", "--dtd", "book.dtd"]], ids=str
)
def test_the_commands_list_a_url(command, tmp_path):
    text = f'<!DOCTYPE book SYSTEM "book.dtd" [{ENTITY}]><book><title/>&r1;</book>'
    write(tmp_path, {"book.dtd": DTD, "a.xml": text})
    done = run(*command, "a.xml", cwd=tmp_path)
    assert (done.returncode, URL in done.stdout) == (1, True)


def test_a_module_at_a_url_brings_no_advice_to_name_a_folder(manual):
    text = book("", f'<!ENTITY % a SYSTEM "{URL}">%a;')
    with warnings.catch_warnings(action="ignore"):
        [problem] = manual.loads(text).validate()
    assert problem.message.endswith("was not read: a URL is never fetched")
