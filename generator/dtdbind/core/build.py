"""Building the core in place, in a clone: `python -m dtdbind.core.build`.

It takes each `.pyx` here, and each module of the runtime that has a `.pxd` beside
it. Their imports of each other become `cimport`s; nothing else is changed.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from .stamp import FOLDER, RUNTIME, STAMP, digest_of

_PACKAGE = "dtdbind.core"
_IMPORT = re.compile(r"^from (\.+)([\w.]*?)\.?(\w+) import", re.MULTILINE)
_DIRECTIVES = {"language_level": 3, "auto_pickle": False, "binding": False}


def _sources() -> dict[str, Path]:
    plain = [pxd.with_suffix(".py") for pxd in Path(RUNTIME).rglob("*.pxd")]
    return {path.stem: path for path in sorted([*plain, *Path(FOLDER).glob("*.pyx")])}


def _staged(source: Path, names: list[str]) -> str:
    def absolute(found: re.Match[str]) -> str:
        if found[3] in names:
            return f"from cython.cimports.{_PACKAGE}.{found[3]} import"
        if found[3] != "limits":
            raise ImportError(f"{source}: a compiled module cannot import {found[3]}")
        return "from dtdbind.runtime.base.limits import"

    return _IMPORT.sub(absolute, source.read_text("utf-8"))


def _update(path: Path, text: str) -> None:
    """An unchanged file keeps its time, so that it is not compiled again."""
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")


def build(project: Path) -> list[Path]:
    """Compile what has changed since the last build in a project. Gives the files of the core."""
    from Cython.Build import cythonize
    from setuptools import Distribution, Extension

    work = project / ".build" / str(sys.implementation.cache_tag)
    sources, package = _sources(), work.joinpath(*_PACKAGE.split("."))
    stamp = " ".join([digest_of(RUNTIME), digest_of(FOLDER), *sources])
    Path(STAMP).unlink(missing_ok=True)
    package.mkdir(parents=True, exist_ok=True)
    for folder in (package, package.parent):
        _update(folder / "__init__.py", "")
    extensions = []
    for name, source in sources.items():
        _update(package / f"{name}.pxd", source.with_suffix(".pxd").read_text("utf-8"))
        _update(package / source.name, _staged(source, [*sources]))
        flags = [] if sys.platform == "win32" else ["-O2", "-g0"]
        extensions.append(
            Extension(
                f"{_PACKAGE}.{name}",
                [str(package / source.name)],
                extra_compile_args=flags,
            )
        )
    compile_all: Any = cythonize
    modules = compile_all(
        extensions,
        include_path=[str(work)],
        compiler_directives=_DIRECTIVES,
        quiet=True,
    )
    command: Any = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
    command.build_lib, command.build_temp = str(work), str(work / "objects")
    command.parallel = os.cpu_count()
    command.ensure_finalized()
    command.run()
    built = [Path(FOLDER, name + EXTENSION_SUFFIXES[0]) for name in sources]
    for target in built:
        target.unlink(
            missing_ok=True
        )  # writing over it would crash a process that has it open
        shutil.copy(package / target.name, target)
    Path(STAMP).write_text(stamp, "ascii")
    return [*built, Path(STAMP)]


if __name__ == "__main__":
    build(Path(FOLDER).parents[2])
