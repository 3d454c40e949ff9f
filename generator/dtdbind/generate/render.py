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
from .code.statements import Code, read_code
from .declarations import DeclarationSource
from .disk import header
from .formatting import formatted, same_but_for_layout
from .imports import RUNTIME_FOLDER, import_block, with_imports
from .model import ModelSource
from .readers_writers import ReaderWriterSource
from .values import ValueSource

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


def _render_templates(
    binding: BindingPlan, job: Job, code: Code
) -> tuple[dict[Path, str], dict[Path, str]]:
    """The drafts of the package's files, and those of its tests."""
    values = ValueSource(binding)
    runtime = "dtdbind.runtime" if job.shared_runtime else f".{RUNTIME_FOLDER}"
    public = sorted([*public_names(binding), *code.exports], key=python.import_order)
    context = {
        "version": VERSION,
        "shared_runtime": job.shared_runtime,
        "runtime": runtime,
        "import_block": partial(import_block, runtime=runtime),
        "binding": binding,
        "schema": binding.schema,
        "classes": list(binding.classes.values()),
        "attribute_sets": [base for base in binding.bases if base.attributes],
        "public": public,
        "model": ModelSource(binding, code),
        "code": code,
        "values": values,
        "functions": ReaderWriterSource(binding, values),
        "declarations": DeclarationSource(binding, values),
        "reference": reference,
    }

    def render(template: str, **more: object) -> str:
        return _environment().get_template(template).render(context, **more)

    package = {
        job.out / "__init__.py": render("package.py.jinja"),
        job.out / "model.py": render("model.py.jinja"),
        job.out / "REFERENCE.md": render("reference.md.jinja"),
        job.out / api.API_FILE: api.as_toml(api.definitions_of(binding, code)),
        job.out / "py.typed": "",
    }
    for name in ("values", "readers", "writers", "schema"):
        draft = render(f"{name}.py.jinja")
        package[job.out / f"_{name}.py"] = with_imports(draft, binding, runtime)
    if code.helpers:
        package[job.out / "user_code.py"] = render("user_code.py.jinja")
    if job.tests is None:
        return package, {}
    top, name = job.import_name()
    dtd_file = job.test_module().with_suffix(".dtd")
    more = {
        "package": name,
        "dtd_file": dtd_file.name,
        "import_path": _path_from(job.tests, top),
    }
    return package, {
        job.test_module(): render("tests.py.jinja", **more),
        dtd_file: render("tests.dtd.jinja"),
    }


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
    owner = job.import_name()[1]
    package, tests = _render_templates(binding, job, read_code(binding, owner))
    files = package | tests
    modules = [path for path in files if path.suffix == ".py"]
    if not job.shared_runtime:
        files |= _runtime_copy(job.out / RUNTIME_FOLDER)
    for path, text in files.items():
        tested = owner if path in tests else ""
        files[path] = header(path, binding.schema.file_name, tested) + text
    stale = {}
    for path in modules:
        if same_but_for_layout(files[path], on_disk.get(path, "")):
            files[path] = on_disk[path]
        else:
            stale[path] = files[path]
    return files | formatted(stale)
