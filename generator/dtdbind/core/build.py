"""Building the core in place, in a clone: `python -m dtdbind.core.build`.

It takes each `.pyx` here, and each module of the runtime that has a `.pxd` beside
it. Their imports of each other become `cimport`s, and a read of `node._shape` or its
like becomes a call of `shape_of(node)` in `shapes.pyx`. Nothing else is changed.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from contextlib import chdir
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from .stamp import FOLDER, RUNTIME, STAMP, own_digests

_PACKAGE = "dtdbind.core"
_IMPORT = re.compile(r"^from (\.+)([\w.]*?)\.?(\w+) import", re.MULTILINE)
_MEMBER = re.compile(r"(?<![.\w])(\w+)\._(shape|origin|at|extra)\b")
_GETTERS = f"from {_PACKAGE}.shapes cimport at_of, extra_of, origin_of, shape_of\n"
_DIRECTIVES = {
    "language_level": 3,
    "auto_pickle": False,
    "binding": False,
    "nonecheck": True,  # or a None where a class of the core is expected would crash
}
_FLAGS = [] if sys.platform == "win32" else ["-O2", "-g0"]


def _sources() -> dict[str, Path]:
    plain = [pxd.with_suffix(".py") for pxd in Path(RUNTIME).rglob("*.pxd")]
    return {path.stem: path for path in sorted([*plain, *Path(FOLDER).glob("*.pyx")])}


def _staged(source: Path, names: list[str]) -> tuple[str, str]:
    """A module and its declarations, as Cython gets them."""

    def absolute(found: re.Match[str]) -> str:
        if found[3] in names:
            return f"from cython.cimports.{_PACKAGE}.{found[3]} import"
        if found[3] != "limits":
            raise ImportError(f"{source}: a compiled module cannot import {found[3]}")
        return "from dtdbind.runtime.base.limits import"

    text, reads = _MEMBER.subn(r"\2_of(\1)", source.read_text("utf-8"))
    declarations = source.with_suffix(".pxd").read_text("utf-8")
    return _IMPORT.sub(absolute, text), _GETTERS * bool(reads) + declarations


def _update(path: Path, text: str) -> None:
    """An unchanged file keeps its time, so that it is not compiled again."""
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")


def _workshop(project: Path) -> Path:
    """The folder to build in, emptied if what is there was built in another way."""
    from Cython import __version__

    work = project.resolve() / ".build" / EXTENSION_SUFFIXES[0].split(".")[1]
    given = [os.environ.get(name) for name in ("CFLAGS", "CPPFLAGS", "LDFLAGS")]
    way, record = repr([__version__, _DIRECTIVES, _FLAGS, given]), work / "way"
    if record.exists() and record.read_text("utf-8") != way:
        shutil.rmtree(work)
    work.joinpath(*_PACKAGE.split(".")).mkdir(parents=True, exist_ok=True)
    _update(record, way)
    return work


def build(project: Path) -> list[Path]:
    """Compile what has changed, in a project's `.build`. Gives the core's files, stamp last."""
    from Cython.Build import cythonize
    from setuptools import Distribution, Extension

    work, sources = _workshop(project), _sources()
    stamp = " ".join([*own_digests(), *sources])
    package = Path(*_PACKAGE.split("."))
    with chdir(work):  # so that no path of this machine's gets into a binary
        for folder in (package, package.parent):
            _update(folder / "__init__.py", "")
        extensions = []
        for name, source in sources.items():
            text, declarations = _staged(source, [*sources])
            _update(package / f"{name}.pxd", declarations)
            _update(staged := package / source.name, text)
            extensions.append(
                Extension(
                    f"{_PACKAGE}.{name}", [str(staged)], extra_compile_args=_FLAGS
                )
            )
        compile_all: Any = cythonize
        modules = compile_all(extensions, compiler_directives=_DIRECTIVES, quiet=True)
        distribution = Distribution({"ext_modules": modules})
        command: Any = distribution.get_command_obj("build_ext")
        command.build_lib, command.build_temp = ".", "objects"
        command.parallel = os.cpu_count()
        command.ensure_finalized()
        command.run()
        _update(package / Path(STAMP).name, stamp)
    names = [*(name + EXTENSION_SUFFIXES[0] for name in sources), Path(STAMP).name]
    return [work / package / name for name in names]


def put_in_place(files: list[Path]) -> None:
    """Give a clone its core. There is no stamp while the files are of two builds."""
    Path(STAMP).unlink(missing_ok=True)
    for file in files:
        # Writing over a file would crash a process that has it open.
        Path(FOLDER, file.name).unlink(missing_ok=True)
        shutil.copy(file, FOLDER)


if __name__ == "__main__":
    put_in_place(build(Path(FOLDER).parents[2]))
