"""A package carries its runtime or shares the installed one, and says when it is too old."""

import subprocess
import sys

import pytest

from dtdbind.runtime import VERSION
from dtdbind_formats import hsreplay, triplea
from support import run, write

COMMANDS = [["validate", "a.xml"], ["export", "a.xml", "--out", "tables"]]


def generate(folder, *options):
    write(folder, {"a.dtd": "<!ELEMENT a (#PCDATA)>", "a.xml": "<a>x</a>"})
    assert (
        run("generate", "a.dtd", "--out", "pkg", *options, cwd=folder).returncode == 0
    )


def python(*arguments, cwd):
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, capture_output=True, text=True
    )


def test_the_shipped_bindings_share_their_classes():
    assert triplea.XmlError is hsreplay.XmlError
    assert triplea.Document is hsreplay.Document
    assert triplea.UnknownElement is not hsreplay.UnknownElement


def test_a_package_works_with_the_standard_library_alone(tmp_path):
    generate(tmp_path)
    code = (
        "import importlib.util, pkg; d = pkg.load('a.xml'); d.root.text = 'y'; d.save('a.xml');"
        "print(importlib.util.find_spec('dtdbind'), d.validate(), *pkg.stream('a.xml', pkg.A))"
    )
    done = python("-S", "-E", "-c", code, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("None [] A(text='y')\n", "")


def refusals(folder):
    runs = [run(*command, "--bindings", "pkg", cwd=folder) for command in COMMANDS]
    return [(done.returncode, "regenerate it" in done.stderr) for done in runs]


@pytest.mark.parametrize("options", [[], ["--shared-runtime"]], ids=["own", "shared"])
def test_a_package_of_another_version_is_to_be_regenerated(tmp_path, options):
    generate(tmp_path, *options)
    for path in (tmp_path / "pkg").rglob("*.py"):
        text = path.read_text("utf-8").replace(f"VERSION_{VERSION}", "VERSION_999")
        path.write_text(text.replace(f"VERSION = {VERSION}", "VERSION = 999"), "utf-8")
    assert refusals(tmp_path) == [(2, True)] * 2
    done = python("-c", "import pkg", cwd=tmp_path)
    assert ("regenerate it" in done.stderr) == bool(options)


def test_a_package_from_before_versions_is_to_be_regenerated(tmp_path):
    files = {
        "pkg/__init__.py": "from . import _schema as _schema",
        "pkg/_schema.py": "",
    }
    write(tmp_path, files | {"a.xml": "<a/>"})
    assert refusals(tmp_path) == [(2, True)] * 2
