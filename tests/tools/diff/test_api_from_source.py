"""The API that is read from a package's source must compare as that of its binding does."""

import pytest

from dtdbind import pipeline
from dtdbind.binding.project import Job
from dtdbind.tools.diff.api import api_of
from dtdbind.tools.diff.api_changes import compare_code
from dtdbind.tools.diff.api_from_source import api_from_source
from support import run, write

LEAVES = "".join(f"<!ELEMENT {name} EMPTY>" for name in ("a", "b", "c", "view"))


def both_apis(folder, declarations):
    write(folder, {"r.dtd": f"<!ELEMENT r {declarations}>{LEAVES}"})
    outcome = pipeline.plan(Job(dtd=folder / "r.dtd", out=folder / "pkg", roots=("r",)))
    files = {c.path.relative_to(c.package).as_posix(): c.new for c in outcome.changes}
    written = api_from_source(
        files["__init__.py"], files["model.py"], files["_schema.py"]
    )
    return api_of(outcome.binding), written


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
        ("EMPTY", "EMPTY><!ELEMENT new EMPTY"),
        ("EMPTY><!ATTLIST r v (x | y) 'x'", "EMPTY><!ATTLIST r v (x | z) 'z'"),
        ("EMPTY><!ATTLIST r str CDATA 'x'", "EMPTY><!ATTLIST r str CDATA #REQUIRED"),
        ("EMPTY><!ATTLIST r v CDATA #IMPLIED", "EMPTY><!ATTLIST r v NMTOKENS #IMPLIED"),
    ],
)
def test_generate_finds_what_diff_finds(tmp_path, old, new):
    by_binding, by_source = (
        sorted(effect for _, effect in compare_code(*pair))
        for pair in zip(both_apis(tmp_path, old), both_apis(tmp_path, new), strict=True)
    )
    assert by_source == by_binding != []


def test_a_model_that_was_spoilt_by_hand_is_replaced_without_a_summary(tmp_path):
    write(tmp_path, {"a.dtd": LEAVES})
    run("generate", "a.dtd", "--out=pkg", cwd=tmp_path)
    with (tmp_path / "pkg" / "model.py").open("a") as file:
        file.write("class (\n")
    done = run("generate", "a.dtd", "--out=pkg", cwd=tmp_path)
    assert (done.returncode, "API" in done.stdout, "code," in done.stdout) == (
        0,
        False,
        False,
    )
