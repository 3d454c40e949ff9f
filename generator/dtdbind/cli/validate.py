"""`dtdbind validate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..runtime.base.errors import Problem, counted
from .common import (
    PATH,
    Status,
    catalog_option,
    complain,
    echo_json,
    extension_option,
    format_option,
    includes_option,
    path_option,
    problem_data,
    progress,
    suffix_option,
    worker_options,
)

if TYPE_CHECKING:
    from ..dtd.schema import Fault


class _Tally:
    """Shows findings as they come, or keeps them for one JSON report."""

    def __init__(self, as_json: bool) -> None:
        self._kept: list[dict[str, object]] | None = [] if as_json else None
        self._faults: set[Fault] = set()
        self.failures: list[str] = []
        self.problems = 0

    def add(self, problems: list[Problem], faults: tuple[Fault, ...]) -> None:
        for fault in faults:
            if fault in self._faults:
                continue
            self._faults.add(fault)
            if fault.invalidates:
                file, line = fault.location
                self.add(
                    [
                        Problem(
                            file=file,
                            line=line,
                            column=1,
                            path="",
                            message=fault.message,
                        )
                    ],
                    (),
                )
            else:
                complain(fault.as_warning())
        self.problems += len(problems)
        if self._kept is not None:
            self._kept += map(problem_data, problems)
        elif problems:
            click.echo("\n".join(map(str, problems)))

    def finish(self, files: int, invalid: int) -> None:
        if self._kept is not None:
            echo_json(
                {
                    "files": files,
                    "invalid": invalid,
                    "problems": self._kept,
                    "errors": self.failures,
                }
            )
            return
        found = counted(self.problems, "problem") + f", {invalid} invalid" * bool(
            invalid
        )
        unread = f", {len(self.failures)} not judged" * bool(self.failures)
        complain(f"{counted(files, 'file')}: {found}{unread}")


@click.command()
@click.argument("paths", nargs=-1, type=PATH, metavar="FILE...")
@path_option("--dtd", "Judge by this DTD. With no FILE, check the DTD alone.")
@click.option("--bindings", metavar="MODULE", help="Judge by this generated package.")
@extension_option
@catalog_option
@includes_option
@format_option()
@suffix_option
@worker_options
def validate(
    paths: tuple[Path, ...],
    dtd: Path | None,
    bindings: str | None,
    extension: Path | None,
    catalog: Path | None,
    includes: Path | None,
    form: str,
    suffixes: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
) -> Status:
    """Report every problem in XML files.

    A FILE may be a folder. With neither --dtd nor --bindings, a file is judged by
    its own local DOCTYPE.
    """
    from ..tools.validate import FileValidator
    from ..workers.documents import find_documents
    from ..workers.parallel import Workers

    if bindings and (dtd or extension or catalog):
        raise click.UsageError(
            "--bindings carry their own DTD; leave out --dtd, --extension and --catalog"
        )
    if not paths and not dtd:
        raise click.UsageError("name a FILE or a folder to validate")
    judge, tally = FileValidator(dtd, extension, catalog, bindings, includes), _Tally(
        form == "json"
    )
    tally.add([], judge.prepare())
    files = find_documents(paths, suffixes)
    invalid = 0
    for verdict in progress(
        Workers(jobs, scheduler).map(judge, files), len(files), "Validating"
    ):
        tally.add(verdict.problems, verdict.faults)
        invalid += bool(verdict.problems)
        if verdict.failure:
            tally.failures.append(verdict.failure)
            complain(verdict.failure)
    tally.finish(len(files), invalid)
    return (
        Status.FAILED
        if tally.failures
        else Status.FINDINGS if tally.problems else Status.FINE
    )
