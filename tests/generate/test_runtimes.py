"""A package carries its runtime or shares the installed one, and says when it is too old."""

import inspect
import re
import subprocess
import sys
import tomllib

import black
import pytest
from packaging.requirements import Requirement

from dtdbind import pipeline
from dtdbind.binding.project import Job
from dtdbind.generate import disk
from dtdbind.generate.render import REQUIREMENT
from dtdbind.runtime import VERSION, exports
from dtdbind_formats import hsreplay, triplea
from support import ROOT, run, write

COMMANDS = [["validate", "a.xml"], ["export", "a.xml", "--out", "tables"]]


def generate(folder, *options):
    write(folder, {"a.dtd": "<!ELEMENT a (#PCDATA)>", "a.xml": "<a>x</a>"})
    done = run("generate", "a.dtd", "--out", "pkg", *options, cwd=folder)
    assert done.returncode == 0
    return done


def python(*arguments, cwd):
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, capture_output=True, text=True
    )


def test_the_shipped_bindings_share_their_classes():
    assert triplea.XmlError is hsreplay.XmlError
    assert triplea.Document is hsreplay.Document
    assert triplea.UnknownElement is not hsreplay.UnknownElement


def test_a_small_dtd_gives_a_small_package(tmp_path):
    dtd = """<!ELEMENT order (line+, note?)>
    <!ATTLIST order placed CDATA #REQUIRED state (open | sent) "open">
    <!ELEMENT line EMPTY>
    <!ATTLIST line product CDATA #REQUIRED price CDATA #REQUIRED>
    <!ELEMENT note (#PCDATA)>"""
    write(tmp_path, {"a.dtd": dtd})
    assert run("generate", "a.dtd", "--out", "pkg", cwd=tmp_path).stderr == ""
    files = (tmp_path / "pkg").rglob("*")
    assert 100 < sum(path.read_text("utf-8").count("\n") for path in files) < 500


def test_a_package_imports_nothing_of_the_generator(tmp_path):
    generate(tmp_path)
    code = "import sys, pkg; pkg.load('a.xml').save('b.xml'); print(*sys.modules)"
    modules = python("-c", code, cwd=tmp_path).stdout.split()
    ours = {name.split(".")[1] for name in modules if name.startswith("dtdbind.")}
    assert ours - {"core"} == {"runtime"}
    tools = {"lxml", "jinja2", "black", "click", "mypy", "pytest", "dtdbind_templates"}
    assert tools.isdisjoint(modules)


def test_a_package_imports_the_runtime_through_one_module():
    for path in (ROOT / "generated").rglob("*.py"):
        for line in re.findall(r"(?m)^ *from dtdbind\b.*", path.read_text("utf-8")):
            assert re.search(
                r"runtime(\.exports| import exports| import VERSION)", line
            )


def test_each_name_that_type_checkers_find_in_that_module_is_there():
    names = re.findall(r"import \w+ as (\w+)", inspect.getsource(exports))
    assert "Mention" in names
    assert [name for name in names if not hasattr(exports, name)] == []


def test_the_copy_is_plain_python_with_our_licence(tmp_path):
    generate(tmp_path, "--no-shared-runtime")
    copy = tmp_path / "pkg" / "_runtime"
    others = [
        path.name for path in copy.rglob("*") if path.is_file() and path.suffix != ".py"
    ]
    assert others == ["LICENSE"]
    notice = (ROOT / "LICENSE").read_text().splitlines()
    for name in ("LICENSE", "__init__.py"):
        lines = [line.lstrip("# ") for line in (copy / name).read_text().splitlines()]
        assert "\n".join(notice[:21]) in "\n".join(lines)


def test_generate_says_when_it_takes_the_copy_away(tmp_path):
    assert generate(tmp_path, "--no-shared-runtime").stderr == ""
    checked = run("generate", "a.dtd", "--out", "pkg", "--check", cwd=tmp_path)
    for said in (checked.stderr, generate(tmp_path).stderr):
        assert "now needs dtdbind" in said and REQUIREMENT in said
        assert "--no-shared-runtime" in said and "shared-runtime = false" in said
    assert generate(tmp_path).stderr == ""


def test_pyproject_can_ask_for_the_copy(tmp_path):
    project = (
        '[tool.dtdbind.bindings.a]\ndtd = "a.dtd"\nout = "pkg"\nshared-runtime = false'
    )
    write(tmp_path, {"a.dtd": "<!ELEMENT a EMPTY>", "pyproject.toml": project})
    assert run("generate", cwd=tmp_path).returncode == 0
    assert (tmp_path / "pkg" / "_runtime").is_dir()
    refused = run("generate", "--no-shared-runtime", cwd=tmp_path)
    assert refused.returncode == 2 and "need a SCHEMA" in refused.stderr


def test_this_release_is_among_those_that_generate_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["version"] in Requirement(REQUIREMENT).specifier
    assert REQUIREMENT in (ROOT / "docs" / "own-dtd.md").read_text("utf-8")
    needed = [Requirement(each) for each in project["dependencies"]]
    assert {each.name for each in needed} == {"black", "click", "jinja2", "lxml"}
    assert {bound.operator for each in needed for bound in each.specifier} == {">="}


def test_another_style_of_black_makes_nothing_stale(tmp_path, monkeypatch):
    code = "from pkg import A\nclass Mine(A):\n  def size(self): return len(self.text) + len(self.text.split())\n"
    files = {"a.dtd": "<!ELEMENT a (#PCDATA)>", "a.toml": 'code = "a.py"', "a.py": code}
    write(tmp_path, files)
    job = Job(
        dtd=tmp_path / "a.dtd", settings=tmp_path / "a.toml", out=tmp_path / "pkg"
    )
    disk.apply(pipeline.plan(job).changes)
    usual = black.format_str
    monkeypatch.setattr(
        black,
        "format_str",
        lambda text, mode: usual(text, mode=black.Mode(line_length=40)),
    )
    assert pipeline.plan(job).changes == []
    write(tmp_path, {"a.py": code.replace(" + ", " - ")})
    assert "model.py" in [change.path.name for change in pipeline.plan(job).changes]


def test_verify_says_what_to_install(tmp_path):
    generate(tmp_path)
    code = "import sys, dtdbind.cli; sys.modules['mypy'] = None; dtdbind.cli.main()"
    done = python("-c", code, "verify", "a.dtd", "--out", "pkg", cwd=tmp_path)
    assert done.returncode == 2
    assert 'verify needs mypy; run: pip install "dtdbind[verify]"' in done.stderr


def test_a_package_with_a_copy_works_with_the_standard_library_alone(tmp_path):
    generate(tmp_path, "--no-shared-runtime")
    code = (
        "import importlib.util, pkg; d = pkg.load('a.xml'); d.root.text = 'y'; d.save('a.xml');"
        "print(importlib.util.find_spec('dtdbind'), d.validate(), *pkg.stream('a.xml', pkg.A))"
    )
    done = python("-S", "-E", "-c", code, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("None [] A(text='y')\n", "")


def mismatch(version):
    return (
        f"pkg was generated by dtdbind 0.{version}, but 0.{VERSION} is installed;"
        f' install "dtdbind==0.{version}.*", or regenerate it with `dtdbind generate`\n'
    )


def assert_refused(folder, version):
    for command in COMMANDS:
        done = run(*command, "--bindings", "pkg", cwd=folder)
        assert done.returncode == 2 and done.stderr.endswith(mismatch(version))


@pytest.mark.parametrize("shared", [False, True])
def test_a_package_of_another_version_is_to_be_regenerated(
    tmp_path, monkeypatch, shared
):
    write(tmp_path, {"a.dtd": "<!ELEMENT a (#PCDATA)>", "a.xml": "<a>x</a>"})
    monkeypatch.setattr("dtdbind.generate.render.VERSION", 99)
    job = Job(dtd=tmp_path / "a.dtd", out=tmp_path / "pkg", shared_runtime=shared)
    disk.apply(pipeline.plan(job).changes)
    for path in tmp_path.glob("pkg/_runtime/__init__.py"):
        text = path.read_text("utf-8")
        path.write_text(text.replace(f"VERSION = {VERSION}", "VERSION = 99"), "utf-8")
    assert_refused(tmp_path, 99)
    done = python("-c", "import pkg", cwd=tmp_path)
    assert done.stderr.endswith(f"ImportError: {mismatch(99)}") == shared


def test_a_package_needs_only_the_version_of_an_older_runtime_to_refuse_it(tmp_path):
    generate(tmp_path)
    write(tmp_path, {"dtdbind/__init__.py": "", "dtdbind/runtime.py": "VERSION = 2"})
    said = python("-c", "import pkg", cwd=tmp_path).stderr
    assert f"pkg was generated by dtdbind 0.{VERSION}, but 0.2 is installed" in said


def test_a_package_that_does_not_check_the_version_itself_is_refused(tmp_path):
    imports = (
        "from dtdbind.runtime import COMPILED\nfrom dtdbind.runtime import VERSION_3"
    )
    write(tmp_path, {"pkg/__init__.py": imports, "a.xml": "<a/>"})
    assert python("-c", "import pkg", cwd=tmp_path).stderr.endswith(mismatch(3))
    assert_refused(tmp_path, 3)


def test_a_package_from_before_versions_is_to_be_regenerated(tmp_path):
    files = {
        "pkg/__init__.py": "from . import _schema as _schema",
        "pkg/_schema.py": "",
    }
    write(tmp_path, files | {"a.xml": "<a/>"})
    for command in COMMANDS:
        done = run(*command, "--bindings", "pkg", cwd=tmp_path)
        assert done.returncode == 2 and "regenerate it" in done.stderr
