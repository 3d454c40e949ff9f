"""The project as a whole: its layers, its published DTDs, and how it installs."""

import ast
import re
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter

from support import DTDS, ROOT, SAMPLES, SHARED, needs_shared, write

PACKAGE = ROOT / "generator" / "dtdbind"


def imports_of(path):
    """The modules that a file imports as it runs, relative ones by their full name."""
    package = path.relative_to(PACKAGE.parent).parts[:-1]
    pending = [ast.parse(path.read_text("utf-8"))]
    for node in pending:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            names = (
                [node.module] if node.module else [alias.name for alias in node.names]
            )
            yield from (".".join([*base, name]) for name in names)
        elif not (
            isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        ):
            pending += ast.iter_child_nodes(node)


def test_the_runtime_imports_only_itself_and_the_standard_library():
    for path in (PACKAGE / "runtime").rglob("*.py"):
        for name in imports_of(path):
            assert (
                name.startswith("dtdbind.runtime.")
                or name.split(".")[0] in sys.stdlib_module_names
            )


def test_imports_run_one_way():
    graph = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): set(imports_of(path))
        for path in PACKAGE.rglob("*.py")
    }
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph)


def test_the_tool_knows_of_no_particular_format():
    files = [*PACKAGE.rglob("*.py"), *(ROOT / "templates").rglob("*.jinja")]
    assert [
        path.name
        for path in files
        if re.search("(?i)hsreplay|triplea", path.read_text("utf-8"))
    ] == []


@needs_shared
def test_the_published_dtds_are_as_given():
    for path in (SHARED / "dtds").iterdir():
        assert (DTDS / path.name).read_bytes() == path.read_bytes()


def test_a_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    write(site, {"a.dtd": "<!ELEMENT a EMPTY>"})
    code = (
        "import dtdbind.cli, dtdbind_templates as t, dtdbind_formats.triplea as f;"
        f"print(dtdbind.__file__, t.__file__, f.__file__, f.load({str(SAMPLES / 'map.xml')!r}), sep='\\n');"
        "dtdbind.cli.main()"
    )
    command = [sys.executable, "-c", code, "generate", "a.dtd", "--out", "a"]
    lines = subprocess.run(
        command, cwd=site, check=True, capture_output=True, text=True
    ).stdout.splitlines()
    assert [line.startswith(str(site)) for line in lines[:3]] == [True] * 3
    assert (site / "a" / "model.py").exists()
    assert (site / "dtdbind_formats" / "py.typed").exists()
