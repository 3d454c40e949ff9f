"""The command `dtdbind validate`: its options and its report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import click

from ..dtd.schema import Fault
from ..runtime.base.errors import counted
from ..runtime.base.problem import Problem
from ..tools.validate import FileResult, FileValidator
from ..workers.documents import find_documents
from ..workers.parallel import Workers
from . import options
from .common import Status, complain, echo_json, problem_data, sum_up


def _problems_of(faults: Iterable[Fault], seen: set[Fault]) -> Iterator[Problem]:
    """The faults that make a DTD invalid; the others are warnings. Each is given once."""
    for fault in faults:
        if fault in seen:
            continue
        seen.add(fault)
        if fault.invalidates:
            file, line = fault.location
            yield Problem(
                file=file, line=line, column=1, path="", message=fault.message
            )
        else:
            complain(fault.as_warning())


@click.command()
@options.files(required=False)
@options.path("--dtd", "Validate against this DTD. With no FILE, check the DTD alone.")
@options.bindings(required=False)
@options.extension
@options.catalog
@options.includes
@options.report_format()
@options.suffix
@options.jobs
@options.scheduler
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

    A FILE may be a folder. With neither --dtd nor --bindings, a file is validated
    against its own local DOCTYPE.
    """
    if bindings and (dtd or extension or catalog):
        raise click.UsageError(
            "--bindings carry their own DTD; leave out --dtd, --extension and --catalog"
        )
    if not paths and not dtd:
        raise click.UsageError("name a FILE or a folder to validate")
    validator = FileValidator(dtd, extension, catalog, bindings, includes)
    dtd_alone = FileResult([], validator.prepare())
    files = find_documents(paths, suffixes)
    results = Workers(jobs, scheduler).map_batches(validator.each, files, "Validating")

    seen_faults: set[Fault] = set()
    for_json: list[dict[str, object]] = []
    failures: list[str] = []
    count = invalid = 0
    for result in chain([dtd_alone], chain.from_iterable(results)):
        problems = [*_problems_of(result.faults, seen_faults), *result.problems]
        count += len(problems)
        invalid += bool(result.problems)
        if form == "json":
            for_json += map(problem_data, problems)
        elif problems:
            click.echo("\n".join(map(str, problems)))
        if result.failure:
            failures.append(result.failure)
            complain(result.failure)

    if form == "json":
        totals = {"files": len(files), "invalid": invalid}
        echo_json({**totals, "problems": for_json, "errors": failures})
    else:
        found = f"{counted(len(files), 'file')}: {counted(count, 'problem')}"
        complain(sum_up(found, {"invalid": invalid, "not judged": len(failures)}))
    if failures:
        return Status.FAILED
    return Status.FINDINGS if count else Status.FINE
