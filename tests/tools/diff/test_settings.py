"""What `diff` says of changed settings and rules."""

import pytest

from dtdbind.binding.project import Inputs
from dtdbind.tools.diff import compare
from support import write

DTD = """<!ELEMENT r (a*)><!ELEMENT a (#PCDATA)>
<!ATTLIST a n CDATA #REQUIRED to CDATA "x">"""
CODE = """import pkg
from dtdbind import rule
LEAST = 1
def least(): return LEAST
@rule
def enough(a: pkg.A):
    if len(a.n) < least(): yield "too short"
class Mine(pkg.A):
    def size(self): return 1
"""


def verdict(folder, old, new, more="", new_code=CODE):
    write(folder / "old", {"a.dtd": DTD, "a.toml": old, "a.py": CODE})
    write(folder / "new", {"a.dtd": DTD + more, "a.toml": new, "a.py": new_code})
    sides = folder / "old", folder / "new"
    comparison = compare(
        *(Inputs(dtd=s / "a.dtd", settings=s / "a.toml") for s in sides)
    )
    assert comparison.warnings == ()
    return comparison.verdict("documents")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('types."a@n" = {type="int", min=1}', 'types."a@n" = {type="int", min=5}'),
        ("", 'types.a = "date"'),
        ('types."*@n" = {values=["a", "b"]}', 'types."*@n" = {values=["a"]}'),
        ('repeatable-keys = "a@n"', 'keys = "a@n"'),
        ('keys = ["a@n"]', 'keys = ["a@n"]\nreferences."a@to" = "a"'),
        ('spellings.b = "a"', ""),
        ('open-attributes = ["a@x-*"]', ""),
        ("ignore-element-case = true", "ignore-element-case = false"),
        ("", 'code = "a.py"'),
    ],
)
def test_a_setting_that_decides_validity_may_break(tmp_path, old, new):
    assert verdict(tmp_path, old, new) == "may-break"


@pytest.mark.parametrize(
    ("old", "new", "more"),
    [
        ("", 'names.a = "B"', ""),
        ("", 'always-write = ["a@to"]', ""),
        ("", "strict-values = false", ""),
        ('types.a = "int"', 'types.a = {type="int", example="1"}', ""),
        ("", 'types."a@new" = "int"', "<!ATTLIST a new CDATA #IMPLIED>"),
    ],
)
def test_other_settings_leave_documents_valid(tmp_path, old, new, more):
    assert verdict(tmp_path, old, new, more) == "compatible"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("LEAST = 1", "LEAST = 5", "may-break"),
        ("<", "<=", "may-break"),
        ("return 1", "return 2", "compatible"),
        ("LEAST = 1", "LEAST = 1  # by law", "compatible"),
    ],
)
def test_a_rule_may_break_if_anything_that_it_uses_changes(
    tmp_path, old, new, expected
):
    settings, code = 'code = "a.py"', CODE.replace(old, new)
    assert verdict(tmp_path, settings, settings, new_code=code) == expected
