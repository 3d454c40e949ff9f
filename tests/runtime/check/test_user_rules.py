"""Rules from a binding's code file, in validation and in saving."""

import gzip
import io
import subprocess
import sys

import pytest

import support
from dtdbind.errors import DtdbindError
from support import is_formatted, mypy, pyright, quietly, ruff, run, write

DTD = """
<!ENTITY % named "name CDATA #IMPLIED note CDATA #IMPLIED">
<!ELEMENT shop (limit?, shelf*, sign*)>
<!ELEMENT limit (#PCDATA)>
<!ELEMENT shelf (ware*)>
<!ATTLIST shelf %named;>
<!ELEMENT ware EMPTY>
<!ATTLIST ware %named; count CDATA "1">
<!ELEMENT sign (#PCDATA)>
"""
SETTINGS = 'code = "mine.py"\ntypes = { "ware@count" = "int", limit = "int" }\n'
CODE = '''
from collections.abc import Iterator
from dataclasses import replace

import dtdbind
import pkg
from dtdbind import rule

CALLS: list[str] = []
_Texts = pkg.Sign | pkg.Limit


@rule
def in_stock(ware: pkg.Ware) -> Iterator[str]:
    """A count is above zero."""
    CALLS.append(f"in_stock {ware.name}")
    if ware.count < 1:
        yield f"count: {ware.name} has {ware.count}"


@dtdbind.rule
def not_too_full(shelf: pkg.Shelf) -> Iterator[tuple[pkg.Ware, str]]:
    CALLS.append(f"not_too_full {shelf.name}")
    for ware in shelf.wares:
        if ware.count > 50:
            yield replace(ware) if ware.note == "copy" else ware, "is too heavy"


@rule(reads=pkg.Ware | pkg.Limit)
def under_limit(ware: pkg.Ware, document: pkg.Document[pkg.Shop]) -> Iterator[str]:
    CALLS.append("under_limit")
    if (limit := document.root.limit) and ware.count > limit.text:
        yield "is over the limit"


@rule
def polite(named: pkg.Named) -> list[str]:
    return ["is rude"] * (named.note or "").count("!")


@rule
def careless(element: _Texts) -> list[str]:
    return [str(1 // 0)] if element.text == "crash" else []
'''
SHOP = """<shop>
  <limit>99</limit>
  <shelf name="top">
    <ware name="a" count="{a}"/>
    <ware name="b" count="{b}"/>
  </shelf>
  <shelf name="low"><ware name="c"/></shelf>
  <sign>{sign}</sign>
</shop>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rules")


@pytest.fixture(scope="module")
def pkg(folder):
    write(folder, {"mine.py": CODE})
    return support.bind(folder, DTD, SETTINGS)


@pytest.fixture
def calls(pkg):
    pkg.user_code.CALLS.clear()
    return pkg.user_code.CALLS


def shop(a=1, b=1, sign="open"):
    return SHOP.format(a=a, b=b, sign=sign)


def opened(pkg, **values):
    document = quietly(pkg.loads, shop(**values))
    return document, *document.iter(pkg.Ware)


def refused(pkg, document):
    """The messages of the problems for which a save is refused, having written nothing."""
    file = io.BytesIO()
    try:
        document.save(file)
    except pkg.XmlError as error:
        assert file.getvalue() == b""
        return [problem.message for problem in error.problems]
    return []


def test_every_way_of_validating_reports_them_in_place(pkg, folder):
    text = (
        shop(a=60, b=0)
        .replace("<sign>", '<sign x="">')
        .replace('"top"', '"top" note="!"')
    )
    write(folder, {"bad.xml": text})
    expected = [
        (3, 3, "/shop/shelf", "<shelf> is rude"),
        (4, 5, "/shop/shelf/ware", "<ware> is too heavy"),
        (5, 5, "/shop/shelf/ware[2]", "<ware> count: b has 0"),
        (8, 3, "/shop/sign", "<sign> has no attribute x"),
    ]
    problems = quietly(pkg.load, folder / "bad.xml").validate()
    assert [(p.line, p.column, p.path, p.message) for p in problems] == expected
    with pytest.raises(pkg.XmlError) as caught:
        pkg.load(folder / "bad.xml", strict=True)
    assert caught.value.problems == problems
    done = run("validate", "--bindings", "pkg", "bad.xml", cwd=folder)
    lines = [f"bad.xml:{line}:{column}: {text}" for line, column, _, text in expected]
    assert (done.returncode, done.stdout.splitlines()) == (1, lines)


def test_the_command_judges_each_document_of_a_file_alone(pkg, folder):
    second = shop(b=7).replace("99", "5")
    write(folder, {"two.xml.gz": gzip.compress(f"{shop(a=7)}\n{second}".encode())})
    done = run("validate", "--bindings", "pkg", "two.xml.gz", cwd=folder)
    assert done.stdout.splitlines() == ["two.xml.gz:14:5: <ware> is over the limit"]


@pytest.mark.parametrize("text", ["<other><ware count='0'/></other>", "<shop><shelf>"])
def test_the_command_reports_a_file_that_would_not_load(pkg, folder, text):
    write(folder, {"odd.xml": text})
    done = run("validate", "--bindings", "pkg", "odd.xml", cwd=folder)
    assert (done.returncode, done.stdout[:10]) == (1, "odd.xml:1:")


def test_a_problem_in_an_included_file_names_that_file(pkg, folder):
    main = '<!DOCTYPE shop [<!ENTITY e SYSTEM "part.xml">]><shop>&e;</shop>'
    write(folder, {"main.xml": main, "part.xml": '<shelf>\n<ware count="0"/></shelf>'})
    (problem,) = pkg.load(folder / "main.xml", includes=folder).validate()
    assert (problem.file, problem.line) == (str(folder / "part.xml"), 2)
    done = run("validate", "--bindings=pkg", "--includes=.", "main.xml", cwd=folder)
    assert "part.xml:2:1: <ware> count" in done.stdout


def test_lines_are_those_of_the_document_as_it_would_be_saved(pkg):
    document, *_ = opened(pkg, b=0)
    document.root.shelfs[0].wares.insert(0, pkg.Ware(name="new", count=-1))
    assert [problem.line for problem in document.validate()] == [4, 6]
    assert refused(pkg, document) == ["<ware> count: new has -1"]


def test_a_new_document_is_judged(pkg):
    root = pkg.Shop(shelfs=[pkg.Shelf(wares=[pkg.Ware(count=60, note="copy")])])
    assert refused(pkg, pkg.Document(root)) == ["<shelf> is too heavy"]


def test_one_changed_value_is_refused_by_any_rule_that_sees_it(pkg):
    document, a, *_ = opened(pkg, b=5)
    a.count = 100
    assert sorted(refused(pkg, document)) == [
        "<ware> is over the limit",
        "<ware> is too heavy",
    ]
    a.count, document.root.limit.text = 1, 4
    assert refused(pkg, document) == ["<ware> is over the limit"]


def test_old_problems_never_block_however_they_are_worded_or_moved(pkg):
    document, a, b, _ = opened(pkg, a=0, b=60)
    a.name, b.count = "renamed", 61
    assert refused(pkg, document) == []
    document.root.shelfs[1].wares += document.root.shelfs.pop(0).wares
    assert refused(pkg, document) == []
    assert len(document.validate()) == 2


def test_an_old_problem_excuses_no_other(pkg):
    document = pkg.loads(shop(a=0).replace('"top"', '"top" note="!"'))
    a, b, _ = document.iter(pkg.Ware)
    a.count, b.count, document.root.shelfs[0].note = 1, 0, "!!"
    assert refused(pkg, document) == ["<shelf> is rude", "<ware> count: b has 0"]


def test_a_problem_that_was_forced_is_old_from_then_on(pkg):
    document, _, b, _ = opened(pkg)
    document.root.shelfs[0].wares.insert(0, pkg.Ware(count=0))
    document.save(io.BytesIO(), check=False)
    assert refused(pkg, document) == []
    b.count = 0
    assert refused(pkg, document) == ["<ware> count: b has 0"]


def test_an_invalid_value_is_one_problem_and_correcting_it_blocks_nothing(pkg):
    document, a, *_ = opened(pkg, a="x", b=60)
    assert [problem.message for problem in document.validate()] == [
        '<ware> count: expected an integer, found "x"'
    ]
    a.count = 1
    assert refused(pkg, document) == []
    assert [problem.message for problem in document.validate()] == [
        "<ware> is too heavy"
    ]


def test_an_old_problem_further_on_excuses_nothing(pkg):
    document, a, *_ = opened(pkg, b="x")
    a.count = 60
    assert refused(pkg, document) == ["<ware> is too heavy"]


def test_a_rule_that_fails_is_a_problem(pkg):
    (problem,) = pkg.loads(shop(sign="crash")).validate()
    assert problem.line == 8
    assert "the rule careless could not check it: ZeroDivisionError" in problem.message


def test_loading_and_saving_run_only_the_rules_that_they_must(pkg, calls):
    document, _, b, _ = opened(pkg, a=0)
    list(pkg.stream(io.BytesIO(shop().encode()), pkg.Ware))
    assert (refused(pkg, document), calls) == ([], [])
    document.root.signs[0].text = "shut"
    assert (refused(pkg, document), calls) == ([], [])
    b.count = 2
    assert refused(pkg, document) == []
    assert sorted(calls) == ["in_stock b", "not_too_full top", *["under_limit"] * 3]


@pytest.mark.once
def test_the_file_and_the_package_pass_every_check(pkg, folder):
    assert mypy("mine.py", "pkg", cwd=folder) == ""
    assert pyright("mine.py", "pkg/model.py", cwd=folder) == []
    assert ruff("pkg", "--exclude=_runtime", cwd=folder) == ""
    assert is_formatted(folder / "pkg")
    subprocess.run([sys.executable, "-c", "import pkg"], cwd=folder, check=True)
    reference = (folder / "pkg" / "REFERENCE.md").read_text("utf-8")
    assert "| `in_stock` | [`Ware`](#ware) | A count is above zero. |" in reference


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("@rule\ndef a(ware): ...", 4, "annotated with its class"),
        ("@rule\ndef a(ware: pkg.Ware, b, c): ...", 4, "may take the document"),
        ("@rule\ndef a(ware: pkg.Ware | int): ...", 4, "found `int`"),
        ("@rule(reads=[pkg.Ware])\ndef a(ware: pkg.Ware): ...", 3, "a union of those"),
        ("@rule(pkg.Ware)\ndef a(ware: pkg.Ware): ...", 3, "only `reads=`"),
        ("@rule\ndef a(ware: pkg.Ware): ...\n" * 2, 6, "another rule is called a"),
        ("class M(pkg.Ware):\n  @rule\n  def a(self): ...", 4, "at the top level"),
    ],
)
def test_a_faulty_rule_is_reported_at_its_line(tmp_path, code, line, message):
    write(tmp_path, {"mine.py": "import pkg\nfrom dtdbind import rule\n" + code})
    with pytest.raises(DtdbindError) as caught:
        support.bind(tmp_path, DTD, SETTINGS)
    assert message in caught.value.message
    assert caught.value.line == line
