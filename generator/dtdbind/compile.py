"""Compiling the runtime's hot loops. In a clone: `python -m dtdbind.compile`.

Each module that has a `.pxd` file is compiled: from its `.pyx` file if it has one,
and otherwise from the very `.py` file that also runs as it is.
"""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from contextlib import chdir
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

_TOP = Path(__file__).resolve().parents[1]  # the folder that holds the package
_RUNTIME = Path("dtdbind", "runtime")
_DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # the annotations are for mypy, and the C types in the .pxd
    "auto_pickle": False,
    "binding": False,
    "nonecheck": True,  # or a None where a compiled class is expected would crash
}
_FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-fno-plt"]


def _sources() -> list[Path]:
    """Relative to `_TOP`, so that no path of this machine gets into a binary."""
    found = sorted((_TOP / _RUNTIME).rglob("*.pxd"))
    endings = [".pyx" if each.with_suffix(".pyx").exists() else ".py" for each in found]
    return [
        a.with_suffix(b).relative_to(_TOP) for a, b in zip(found, endings, strict=True)
    ]


def _build_folder() -> Path:
    """The folder to build in, emptied if what is there was built in another way."""
    from Cython import __version__

    folder = _TOP.parent / ".build" / EXTENSION_SUFFIXES[0].split(".")[1]
    given = [os.environ.get(name) for name in ("CFLAGS", "CPPFLAGS", "LDFLAGS")]
    options = repr([__version__, _DIRECTIVES, _FLAGS, given])
    record = folder / "options"
    if record.exists() and record.read_text("utf-8") != options:
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(options, "utf-8")
    return folder


def build() -> dict[Path, Path]:
    """Compile what has changed. Gives each extension module by its path in a wheel."""
    from Cython.Build import cythonize
    from setuptools import Distribution, Extension

    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise RuntimeError(
            "the compiled modules rely on the GIL, which this Python lacks"
        )
    folder, sources = _build_folder(), _sources()
    extensions = [
        Extension(
            ".".join(each.with_suffix("").parts), [str(each)], extra_compile_args=_FLAGS
        )
        for each in sources
    ]
    with chdir(_TOP):
        translate: Any = cythonize
        modules = translate(
            extensions,
            compiler_directives=_DIRECTIVES,
            build_dir=os.path.relpath(folder / "c"),
            quiet=True,
        )
        command: Any = Distribution({"ext_modules": modules}).get_command_obj(
            "build_ext"
        )
        command.build_lib = str(folder)
        command.build_temp = str(folder / "objects" / "o")
        command.parallel = os.cpu_count()
        command.ensure_finalized()
        command.run()
    paths = [each.with_name(each.stem + EXTENSION_SUFFIXES[0]) for each in sources]
    return {path: folder / path for path in paths}


def put_in_place(modules: dict[Path, Path]) -> None:
    """Put each module beside its source in a clone, and list the sources for `base/compiled.py`."""
    runtime = _TOP / _RUNTIME
    # Writing over a module would crash a process that has it open.
    for old in runtime.rglob("*" + EXTENSION_SUFFIXES[0]):
        old.unlink()
    # The runtime looks for the tape's module, so that one comes last.
    for path in sorted(modules, key=lambda path: path.name.startswith("tape.")):
        shutil.copy(modules[path], _TOP / path)
    sources = [each.relative_to(_RUNTIME) for each in _sources()]
    names = [
        f"{path}\n" for each in sources for path in (each, each.with_suffix(".pxd"))
    ]
    (runtime / f"sources{EXTENSION_SUFFIXES[0]}.stamp").write_text(
        "".join(names), "utf-8"
    )


if __name__ == "__main__":
    put_in_place(build())
