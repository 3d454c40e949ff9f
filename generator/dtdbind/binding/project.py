"""What to generate: given on the command line, or listed in pyproject.toml."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import DtdbindError
from .toml import read_toml

_PATHS = ("dtd", "out", "extension", "settings", "catalog", "tests")
_ADVICE = "add [tool.dtdbind.bindings.NAME], or run: dtdbind generate SCHEMA --out DIR"


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The files and options that decide a package's classes."""

    dtd: Path
    extension: Path | None = None
    settings: Path | None = None
    catalog: Path | None = None
    roots: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Job(Inputs):
    """A package to generate: its inputs, and where it and its tests go."""

    out: Path
    tests: Path | None = None
    shared_runtime: bool = True

    def import_name(self) -> tuple[Path, str]:
        """The folder to put on the import path, and the package's dotted name from there."""
        out = top = Path(os.path.abspath(self.out))
        while (top.parent / "__init__.py").is_file() and top.parent.name.isidentifier():
            top = top.parent
        return top.parent, ".".join(out.relative_to(top.parent).parts)

    def test_module(self) -> Path:
        assert self.tests is not None
        return self.tests / f"test_{self.import_name()[1].replace('.', '_')}.py"


def nearest_pyproject() -> Path:
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "pyproject.toml").is_file():
            return Path(os.path.relpath(folder / "pyproject.toml"))
    raise DtdbindError(f"no pyproject.toml here or above; make one and {_ADVICE}")


def configured_jobs() -> dict[str, Job]:
    """The bindings in the nearest pyproject.toml, by name. There is at least one."""
    path = nearest_pyproject()
    if not (jobs := jobs_in(path)):
        raise DtdbindError(f"no bindings are listed; {_ADVICE}", path)
    return jobs


def jobs_in(path: Path) -> dict[str, Job]:
    ours = read_toml(path).table("tool").table("dtdbind").only(["bindings"])
    bindings = ours.table("bindings")
    jobs: dict[str, Job] = {}
    for name in bindings.given:
        table = bindings.table(name).only([*_PATHS, "roots", "shared-runtime"])
        if missing := [key for key in ("dtd", "out") if key not in table.given]:
            raise table.error(f'the binding {name} lacks `{missing[0]} = "..."`')
        paths = {key: table.path_in(key) for key in _PATHS if key in table.given}
        if any(job.out.resolve() == paths["out"].resolve() for job in jobs.values()):
            message = f"the binding {name} has the same `out` as another; change it"
            raise table.error(message)
        shared = table.get("shared-runtime", True)
        jobs[name] = Job(**paths, roots=table.strings("roots"), shared_runtime=shared)
    return jobs
