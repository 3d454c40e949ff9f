"""A load imports only what its binding and its file need."""

import subprocess
import sys

from support import bind

PROGRAM = """import sys, {package}
assert {package}.load("a.xml").root.n == 1
print(*sys.modules)"""
UNNEEDED = {"decimal", "datetime", "gzip", "bz2", "lzma", "tempfile", "shutil"}
UNNEEDED |= {"dataclasses", "inspect", "threading"}


def test_a_plain_load_imports_no_dates_decimals_or_compression(tmp_path):
    dtd = "<!ELEMENT a EMPTY> <!ATTLIST a n CDATA #REQUIRED>"
    bind(tmp_path, dtd, '[types]\n"a@n" = "int"')
    (package,) = tmp_path.glob("*/model.py")
    (tmp_path / "a.xml").write_text('<a n="1"/>')
    command = [sys.executable, "-c", PROGRAM.format(package=package.parent.name)]
    modules = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert UNNEEDED.intersection(modules) == set()


def test_a_load_with_references_in_the_settings_does_not_import_their_checks():
    program = """import sys, dtdbind_formats.triplea
dtdbind_formats.triplea.loads("<game/>")
print(*sys.modules)"""
    modules = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", program], text=True
    )
    assert "dtdbind.runtime.grammar.references" in modules.split()
    assert "dtdbind.runtime.grammar.key_resolver" not in modules.split()
