"""Compares a project's bindings with those of a git revision."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ...binding.project import Job, configured_jobs, jobs_in, nearest_pyproject
from ...errors import DtdbindError
from . import compare
from .changes import Change, Comparison, Severity, Subject, on_code

_SUBMODULE = "160000"  # its mode in git's index


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    command = ["git", "-C", str(folder), "-c", "core.splitIndex=false", *arguments]
    try:
        done = subprocess.run(command, env=os.environ | variables, capture_output=True)
    except FileNotFoundError:
        raise DtdbindError(
            "git is not installed; name the DTDs: diff OLD NEW"
        ) from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise DtdbindError(
            f"git: {cause}; correct that, or name the DTDs: diff OLD NEW"
        )
    return os.fsdecode(done.stdout).removesuffix("\n")


def _copy_revision(repository: Path, revision: str, copy: Path) -> None:
    """Write a revision's files to a folder, through an index that is not the repository's."""
    with TemporaryDirectory() as scratch:
        own = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_LFS_SKIP_SMUDGE": "1"}
        _git(repository, "read-tree", "--end-of-options", revision, **own)
        _git(repository, "checkout-index", "--all", f"--prefix={copy}/", **own)
        entries = _git(repository, "ls-files", "--stage", "-z", **own).split("\0")
    for entry in entries:
        if entry.startswith(_SUBMODULE):
            fields, name = entry.split("\t", 1)
            if (repository / name / ".git").exists():
                _copy_revision(repository / name, fields.split()[1], copy / name)


def compare_with_revision(revision: str) -> dict[str, Comparison]:
    """What has changed in each binding of the nearest pyproject.toml, by its name."""
    pyproject = nearest_pyproject()
    now = configured_jobs()
    top = Path(_git(pyproject.parent, "rev-parse", "--show-toplevel")).resolve()
    with TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve()
        _copy_revision(top, revision, copy)
        earlier = copy / pyproject.parent.resolve().relative_to(top) / pyproject.name
        try:
            return dict(_comparisons(jobs_in(earlier) if earlier.exists() else {}, now))
        except DtdbindError as error:
            message = str(error).replace(f"{copy}{os.sep}", f"{revision}:")
            raise DtdbindError(message) from None


def _comparisons(
    old: dict[str, Job], new: dict[str, Job]
) -> Iterator[tuple[str, Comparison]]:
    for name in new | old:
        if name in old and name in new:
            yield name, compare(old[name], new[name])
            continue
        summary = "added" if name in new else "removed"
        verdict = Severity.COMPATIBLE if name in new else Severity.BREAKS
        effect = on_code(verdict, name, f"package {summary}")
        change = Change(Subject("binding", name), summary, None, None, (effect,))
        yield name, Comparison((change,))
