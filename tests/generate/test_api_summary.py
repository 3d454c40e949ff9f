"""What `generate` says of the API, from the record that a package keeps of it."""

import pytest

from dtdbind import pipeline
from dtdbind.binding.project import Job
from dtdbind.generate.api import API_FILE, definitions_of, from_toml
from dtdbind.generate.code.statements import Code
from dtdbind.tools.diff.api import PublicApi, compare_code
from support import run, write

LEAVES = "".join(f"<!ELEMENT {name} EMPTY>" for name in ("a", "b", "c", "view"))


def both_apis(folder, declarations):
    write(folder, {"r.dtd": f"<!ELEMENT r {declarations}>{LEAVES}"})
    outcome = pipeline.plan(Job(dtd=folder / "r.dtd", out=folder / "pkg", roots=("r",)))
    (record,) = (c.new for c in outcome.changes if c.path.name == API_FILE)
    planned = definitions_of(outcome.binding, Code())
    return PublicApi(planned), PublicApi(from_toml(record))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(a)", "(a, b, c?)"),
        ("(a?, b)", "(a)"),
        ("(a | b)*", "(a | c)*"),
        ("(a | view)*", "(#PCDATA | a | view)*"),
        ("(b*)", "(b | c)*"),
        ("(a)", "(a+)"),
        ("(a, b, a)", "(a, b+, a)"),
        ("(a | b)*", "((a | b)*, (c | view)*)"),
        ("EMPTY><!ATTLIST r a ID #IMPLIED", "(a?)><!ATTLIST r a ID #IMPLIED"),
        (
            "EMPTY><!ATTLIST r v CDATA #FIXED 'x'",
            "EMPTY><!ATTLIST r v CDATA #FIXED 'y'",
        ),
        ("EMPTY", "(#PCDATA)"),
        (
            "EMPTY><!ATTLIST r é CDATA ''",
            "EMPTY><!ATTLIST r é CDATA '\"\\&#10;&#127;😀'",
        ),
        ("EMPTY", "EMPTY><!ELEMENT new EMPTY"),
        ("EMPTY><!ATTLIST r v (x | y) 'x'", "EMPTY><!ATTLIST r v (x | z) 'z'"),
        ("EMPTY><!ATTLIST r str CDATA 'x'", "EMPTY><!ATTLIST r str CDATA #REQUIRED"),
        ("EMPTY><!ATTLIST r v CDATA #IMPLIED", "EMPTY><!ATTLIST r v NMTOKENS #IMPLIED"),
    ],
)
def test_generate_finds_what_diff_finds(tmp_path, old, new):
    by_binding, by_record = (
        sorted(effect for _, effect in compare_code(*pair))
        for pair in zip(both_apis(tmp_path, old), both_apis(tmp_path, new), strict=True)
    )
    assert by_record == by_binding != []


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n", "[X]\nkind = 'element'\nage = 1\n"])
def test_a_spoilt_record_is_replaced_without_a_summary(tmp_path, text):
    write(tmp_path, {"a.dtd": LEAVES})
    run("generate", "a.dtd", "--out=pkg", cwd=tmp_path)
    with (tmp_path / "pkg" / API_FILE).open("a") as file:
        file.write(text)
    done = run("generate", "a.dtd", "--out=pkg", cwd=tmp_path)
    assert done.returncode == 0
    assert "API" not in done.stdout and "code," not in done.stdout


def test_the_summary_follows_the_code_file(tmp_path):
    code = """import pkg
class Bill:
    net: int
    tax: int
class Gone: ...
class Mine(pkg.A):
    def total(self) -> int: ...
    def scaled(self, by: int) -> int: ...
    def _private(self) -> int: ...
"""
    write(tmp_path, {"a.dtd": LEAVES, "a.toml": 'code = "a.py"', "a.py": code})
    command = "generate", "a.dtd", "--settings=a.toml", "--root=a", "--out=pkg"
    run(*command, cwd=tmp_path)
    for old, new in [
        ("total", "sum"),
        ("by: int", "by: str"),
        ("_private", "_other"),
        ("    tax: int\n", ""),
        ("class Gone: ...\n", ""),
    ]:
        code = code.replace(old, new)
    write(tmp_path, {"a.py": code})
    assert run(*command, cwd=tmp_path).stdout.splitlines()[1:] == [
        "  code, breaks: A.total, Bill.tax: removed",
        "  code, breaks: A.scaled: retyped from (by: int) -> int to (by: str) -> int",
        "  code, breaks: Gone: class removed",
        "  code, compatible: A.sum: added, as () -> int",
    ]
