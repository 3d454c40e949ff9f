"""Imports a generated package for a command, which uses only its `__dtdbind__` interface."""

from __future__ import annotations

import importlib
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ..errors import DtdbindError
from ..runtime import VERSION, version_mismatch

if TYPE_CHECKING:
    from ..runtime.interface import Interface


@cache
def _project_packages() -> dict[str, tuple[Path, str]]:
    """For each binding in pyproject.toml, the folder to import it from, and its module."""
    from ..binding.project import configured_jobs  # `validate --dtd` starts without it

    try:
        return {name: job.import_name() for name, job in configured_jobs().items()}
    except DtdbindError:  # an installed package needs no project
        return {}


def module_name(name: str) -> str:
    """The module of the binding that has this name in pyproject.toml, or else the name."""
    place = _project_packages().get(name)
    return place[1] if place else name


def _imported(name: str) -> ModuleType:
    """A package of the project, an installed one, or one below the working directory."""
    places = _project_packages().values()
    own = [str(folder) for folder, module in places if module == name]
    # The folders go last, so that no file among the user's data can hide a module. Only
    # for this import does the project's come first, before an installed copy of it.
    sys.path += [folder for folder in (*own, "") if folder not in sys.path]
    sys.path[:0] = own
    try:
        return importlib.import_module(name)
    finally:
        for folder in own:
            sys.path.remove(folder)


@cache
def interface_of(name: str) -> Interface:
    try:
        package = _imported(name)
    except Exception as error:  # the user's code may raise anything
        advice = (
            "; name a binding in pyproject.toml, or a module such as my_project.orders"
        )
        if "dtdbind generate" in str(error):
            advice = ""
        raise DtdbindError(
            f"cannot import the bindings {name}: {error}{advice}"
        ) from None
    interface: Interface | None = getattr(package, "__dtdbind__", None)
    if interface is None:
        raise DtdbindError(
            f"{name} is not a package that this version of dtdbind generated;"
            " correct the name, or regenerate it with `dtdbind generate`"
        )
    if interface.version != VERSION:
        raise DtdbindError(version_mismatch(name, interface.version))
    return interface
