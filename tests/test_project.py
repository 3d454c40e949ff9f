"""The project as a whole: its layers, its published DTDs, and how it installs."""

import ast
import re
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from dtdbind import runtime
from support import DTDS, ROOT, SHARED, needs_shared

PACKAGE = ROOT / "generator" / "dtdbind"


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def imported(text, package):
    """The modules that a text imports anywhere, relative ones by their full name."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                inner = f"{source}.{alias.name}"
                yield inner if inner in MODULES else source


def imports_of(path):
    return set(
        imported(path.read_text("utf-8"), module_name(path.with_name("__init__.py")))
    )


def test_no_import_hides_from_these_tests():
    text = """
from . import VERSION, element
if TYPE_CHECKING:
    from .model.element_info import Kind
def late():
    import dtdbind.cli
"""
    assert set(imported(text, "dtdbind.runtime")) == {
        "dtdbind.runtime",
        "dtdbind.runtime.element",
        "dtdbind.runtime.model.element_info",
        "dtdbind.cli",
    }


def test_the_runtime_imports_only_itself_and_the_standard_library():
    for path in (PACKAGE / "runtime").rglob("*.py"):
        for name in imports_of(path):
            assert (
                f"{name}.".startswith("dtdbind.runtime.")
                or (path.name, name)
                == ("element.py", "typing_extensions")  # for mypy only
                or name.split(".")[0] in sys.stdlib_module_names
            )


def test_imports_run_one_way():
    """This counts those for type checkers, and those inside functions."""
    graph = {name: imports_of(path) for name, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph)


def test_each_folder_of_the_runtime_imports_only_those_before_it():
    order = re.findall(r"\w+", re.search(r"before it:([^.]+)", runtime.__doc__)[1])
    folders = (PACKAGE / "runtime").glob("*/__init__.py")
    assert {path.parent.name for path in folders} == {*order} - {"element"}
    for at, folder in enumerate(order):
        for path in (PACKAGE / "runtime" / folder).rglob("*.py"):
            ours = [
                name for name in imports_of(path) if name.startswith("dtdbind.runtime.")
            ]
            assert {name.split(".")[2] for name in ours} <= {*order[: at + 1]}, path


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
