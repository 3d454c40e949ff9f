"""Names that Python or the generated modules use, as the names of a DTD."""

import builtins
import keyword
import re
import subprocess
import sys
import typing

import pytest

import support
from dtdbind.binding.names import MEMBER_NAMES
from dtdbind.runtime.element import Element
from support import ROOT, is_formatted, mypy, pyright, ruff, write

IMPORT = re.compile(r"^(?:from \S+ )?import (\([^)]*\)|.*)", re.MULTILINE)
SOURCES = [*ROOT.glob("templates/*/*.py.jinja"), ROOT / "generated" / "dtdbind_formats" / "hsreplay" / "model.py"]  # fmt: skip
NAMES = sorted(
    {
        name.strip("_")
        for name in [
            *dir(builtins),
            *typing.__all__,
            *keyword.kwlist,
            *keyword.softkwlist,
            *dir(Element),
            *[
                "ellipsis",
                "self",
                "cls",
                "Decimal",
                "date",
                "Union",
                "Literal",
                "custom",
            ],
            *["load", "loads", "writer", "json_schema", "with_defaults", "Position"],
            *(
                name
                for path in SOURCES
                for names in IMPORT.findall(path.read_text("utf-8"))
                for name in re.findall(r"[A-Za-z_]\w*", names)
            ),
        ]
    }
    - {""}
)
# Every way in which a class's body names something.
TYPED = """t-int CDATA "1" t-float CDATA "1.5" t-bool (true|false) "true" t-list NMTOKENS "a b"
t-date CDATA "2024-03-09" t-time CDATA "18:30:00" t-datetime CDATA "2024-03-09T18:30:00"
t-Decimal CDATA "1.5" t-choice (a|b) "a" t-own CDATA "127.0.0.1" """
SETTINGS = "[types]\n" + "".join(
    f'"*@t-{kind}" = "{kind}"\n'
    for kind in ("int", "float", "date", "time", "datetime", "Decimal")
)
SETTINGS += '"*@t-own" = { type = "ipaddress.IPv4Address", example = "127.0.0.1" }\n'
ATTRIBUTES = " ".join(f"{name} CDATA #IMPLIED" for name in NAMES) + f" {TYPED}"
CONTENTS = ["EMPTY", "(#PCDATA)", "(#PCDATA | t-a)*", "(t-a | t-b)*", "(t-a*, t-b?)"]
LEAVES = "<!ELEMENT t-a EMPTY><!ELEMENT t-b EMPTY>"
DTDS = {
    "elements": f"<!ELEMENT t-root (({'|'.join(NAMES)})*)><!ATTLIST t-root {TYPED}>"
    + f"<!ELEMENT t-fields ({'?,'.join(NAMES)}?, (t-a | t-b)*)><!ATTLIST t-fields {TYPED}>"
    + "".join(f"<!ELEMENT {name} {CONTENTS[at % 5]}>" for at, name in enumerate(NAMES)),
    "attributes": f"<!ELEMENT t-root ({'?,'.join(f't-{at}' for at in range(5))}?)>"
    + "".join(
        f"<!ELEMENT t-{at} {content}><!ATTLIST t-{at} {ATTRIBUTES}>"
        for at, content in enumerate(CONTENTS)
    ),
    "entities": "<!ELEMENT t-root (t-a | t-b)*>"
    + "".join(
        f'<!ENTITY % {name} "(a|b{at})"><!ATTLIST t-root a{at} %{name}; #IMPLIED>'
        for at, name in enumerate(NAMES)
    )
    + f"<!ATTLIST t-root {TYPED}>",
}


@pytest.mark.parametrize("use", DTDS)
def test_a_package_works_and_passes_every_check(tmp_path, use):
    package = support.bind(tmp_path, DTDS[use] + LEAVES, SETTINGS, roots=["t-root"])
    root = package.loads("<t-root/>", strict=True).root
    assert root == package.TRoot()
    assert mypy("pkg", cwd=tmp_path) == ""
    assert pyright("pkg/model.py", "pkg/__init__.py", cwd=tmp_path) == []
    assert ruff("pkg", "--exclude=_runtime", cwd=tmp_path) == ""
    assert is_formatted(tmp_path / "pkg")
    tests = [sys.executable, "-m", "pytest", "-q", "-x", "tests"]
    done = subprocess.run(tests, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_class_named_like_a_builtin_is_not_taken_for_it(bind, tmp_path):
    bind(
        "<!ELEMENT page (warning, ellipsis*)><!ELEMENT warning (#PCDATA)><!ELEMENT ellipsis EMPTY>"
    )
    code = "import typing, pkg\ntyping.assert_type(pkg.loads('').root.warning, pkg.Warning)\n"
    write(tmp_path, {"user.py": code})
    assert mypy("user.py", cwd=tmp_path) == ""


def test_no_field_can_hide_a_member_of_element():
    assert {name for name in dir(Element) if name[0] != "_"} <= MEMBER_NAMES


def test_names_with_combining_marks_and_middle_dots(bind, tmp_path):
    package = bind(
        """<!ELEMENT पुस्तक (col·lecció*)> <!ELEMENT col·lecció EMPTY>
        <!ATTLIST पुस्तक भाषा (हिन्दी | català) "हिन्दी" शीर्षक (a | b) #IMPLIED cls CDATA #IMPLIED>"""
    )
    assert (
        package.पुस्तक(भाषा="català", cls="x").to_xml()
        == '<पुस्तक भाषा="català" cls="x"/>'
    )
    assert mypy("pkg", cwd=tmp_path) == ""
    assert is_formatted(tmp_path / "pkg")
