"""From a binding to the text of each file. Nothing here writes to disk.

A *draft* is a template's output, before black has formatted it.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from textwrap import indent

from jinja2 import Environment, PackageLoader, StrictUndefined

from .. import runtime as shared_runtime
from ..binding.plan import BindingPlan, public_names
from ..binding.project import Job
from ..runtime import VERSION
from . import api, markdown, python, reference
from .code.statements import read_code
from .declarations import DeclarationSource, ValueSource
from .disk import header
from .formatting import formatted, same_but_for_layout
from .imports import RUNTIME_FOLDER, import_block, import_order, with_imports
from .model import ModelSource
from .readers_writers import ReaderWriterSource

REQUIREMENT = f"dtdbind>=0.{VERSION},<0.{VERSION + 1}"
"""The releases that a package without a copy can run on, as pip spells it."""

_RUNTIME = Path(shared_runtime.__file__).parent
# The runtime's insides are written for mypy. A project's pyright should pass over them.
_FOR_PYRIGHT = (
    "# pyright: basic, reportArgumentType=false, reportAttributeAccessIssue=false\n"
    "# pyright: reportOptionalMemberAccess=false, reportReturnType=false\n"
)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("dtdbind_templates", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "literal": python.literal,
        "docstring": python.docstring,
        "text": markdown.text,
        "prose": markdown.prose,
        "code": markdown.code,
        "cell": markdown.cell,
    }
    return environment


def _drafts(binding: BindingPlan, job: Job) -> dict[Path, str]:
    """The drafts of the package's files and of its tests, each with its header."""
    top, package = job.import_name()
    code, values = read_code(binding, package), ValueSource(binding)
    runtime = "dtdbind.runtime" if job.shared_runtime else f".{RUNTIME_FOLDER}"
    context = {
        "version": VERSION,
        "shared_runtime": job.shared_runtime,
        "runtime": runtime,
        "import_block": partial(import_block, runtime=runtime),
        "binding": binding,
        "schema": binding.schema,
        "classes": list(binding.classes.values()),
        "attribute_sets": [base for base in binding.bases if base.attributes],
        "public": sorted([*public_names(binding), *code.exports], key=import_order),
        "model": ModelSource(binding, code),
        "code": code,
        "values": values,
        "functions": ReaderWriterSource(binding, values),
        "declarations": DeclarationSource(binding, values),
        "reference": reference,
    }

    def draft(template: str, **more: object) -> str:
        return _environment().get_template(f"{template}.jinja").render(context, **more)

    texts = {
        "__init__.py": draft("package.py"),
        "model.py": draft("model.py"),
        "REFERENCE.md": draft("reference.md"),
        api.API_FILE: api.as_toml(api.definitions_of(binding, code)),
        "py.typed": "",
    }
    for name in ("values.py", "readers.py", "writers.py", "schema.py"):
        texts[f"_{name}"] = with_imports(draft(name), binding, runtime)
    if code.helpers or code.helper_imports:
        texts["user_code.py"] = draft("user_code.py")
    files = _marked({job.out / name: texts[name] for name in texts}, binding)
    if job.tests is None:
        return files
    dtd, path = job.test_module().with_suffix(".dtd"), _path_from(job.tests, top)
    module = draft("tests.py", package=package, dtd_file=dtd.name, import_path=path)
    tests = {job.test_module(): module, dtd: draft("tests.dtd")}
    return files | _marked(tests, binding, package)


def _marked(
    files: Mapping[Path, str], binding: BindingPlan, tested: str = ""
) -> dict[Path, str]:
    dtd = binding.schema.file_name
    return {path: header(path, dtd, tested) + text for path, text in files.items()}


def _path_from(start: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.as_posix()


def _runtime_copy(folder: Path) -> dict[Path, str]:
    """The text of each file of a copy in `folder`. Nothing that is compiled goes along."""
    files = {
        folder / path.relative_to(_RUNTIME): _FOR_PYRIGHT + path.read_text("utf-8")
        for path in _RUNTIME.rglob("*.py")
    }
    files[folder / "LICENSE"] = (_RUNTIME / "LICENSE").read_text("utf-8")
    # Build tools often ship only a package's `.py` files, so one of those has the notice too.
    notice = indent(files[folder / "LICENSE"], "# ").replace("\n\n", "\n#\n")
    files[folder / "__init__.py"] = f"#\n{notice}{files[folder / '__init__.py']}"
    return files


def render(
    binding: BindingPlan, job: Job, on_disk: Mapping[Path, str]
) -> dict[Path, str]:
    """Every file of a job.

    A module in `on_disk` that differs only in layout stays as it is. That spares the
    time of formatting, and an upgrade of black makes nothing stale.
    """
    files, stale = _drafts(binding, job), {}
    for path in (path for path in files if path.suffix == ".py"):
        if same_but_for_layout(files[path], on_disk.get(path, "")):
            files[path] = on_disk[path]
        else:
            stale[path] = files[path]
    if not job.shared_runtime:
        files |= _marked(_runtime_copy(job.out / RUNTIME_FOLDER), binding)
    return files | formatted(stale)
