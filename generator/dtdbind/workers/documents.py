"""Finding the documents, and the bindings, that a command is to work on."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from ..errors import DtdbindError

_SUFFIXES = (".xml", ".xml.gz")


def _below(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise DtdbindError(f"cannot list the folder: {error.strerror}", error.filename)

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


def find_documents(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder stands for the .xml and .xml.gz files at any depth in it."""
    found: dict[str, Path] = {}
    for path in paths:
        files = list(_below(path)) if path.is_dir() else [path]
        if not files:
            raise DtdbindError(
                "this folder has no .xml or .xml.gz file; name the files", path
            )
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


@cache
def import_bindings(name: str) -> ModuleType:
    """A generated package, installed or below the working directory."""
    if "" not in sys.path:
        # Last, so that no file among the user's data can hide a module.
        sys.path.append("")
    try:
        package = importlib.import_module(name)
    except (
        Exception
    ) as error:  # importing runs the user's code, which may raise anything
        message = f"cannot import the bindings {name}: {error}"
        raise DtdbindError(
            f"{message}; give a module name, such as my_project.orders"
        ) from None
    if not hasattr(getattr(package, "_schema", None), "BINDING"):
        raise DtdbindError(f"{name} is not a package that dtdbind generated")
    return package
