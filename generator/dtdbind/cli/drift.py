"""The command `dtdbind drift`: its options and its report."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from ..errors import DtdbindError
from ..runtime.base.errors import counted
from ..runtime.base.files import write_atomically
from ..tools.drift import check_outputs, results_of
from ..tools.drift.survey import DtdFiles, Skipped, Survey, survey_files
from ..workers.documents import find_documents
from ..workers.parallel import Workers
from . import options
from .common import Status, complain, echo_json, problem_data, sum_up


def _report_json(survey: Survey, skipped: list[Skipped]) -> None:
    departures = [
        {
            **key._asdict(),
            "times": departure.count.times,
            "files": departure.count.files,
            "example": problem_data(departure.example),
        }
        for key, departure in survey.ranked()
    ]
    echo_json(
        {
            "files": survey.files + len(skipped),
            "departures": departures,
            "malformed": [problem_data(s.problem) for s in skipped if s.malformed],
            "errors": [str(s.problem) for s in skipped if not s.malformed],
        }
    )


def _report_text(survey: Survey, skipped: list[Skipped]) -> None:
    rows = [
        (f"{departure.count.times:,}", f"{departure.count.files:,}", departure.example)
        for _, departure in survey.ranked()
    ]
    if rows:
        width = max(len("times"), len(rows[0][0]))
        for times, files, example in [("times", "files", "example"), *rows]:
            click.echo(f"{times:>{width}}  {files:>{width}}  {example}")
    total = counted(survey.files + len(skipped), "file")
    found = f"{total}: {counted(len(rows), 'departure')}"
    complain(sum_up(found, {"not read": len(skipped)}))


def _write(
    dtd_files: DtdFiles, survey: Survey, extension: Path | None, settings: Path | None
) -> list[str]:
    """Write what was asked for. Returns the lines to tell the user."""
    if not survey.files:
        raise DtdbindError("no file could be read, so nothing was written")
    results = results_of(dtd_files, survey, extend=extension is not None)
    notes = []
    for path, text in ((extension, results.extension), (settings, results.settings)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text.encode())
            notes.append(f"wrote {path}")
    if results.types_left_out:
        left_out = f"left out {counted(results.types_left_out, 'type')}"
        notes.append(
            f"{left_out} for what the DTD does not declare; add --write-extension"
        )
    options = [
        ("--extension", extension or dtd_files.extension),
        ("--settings", settings),
        ("--catalog", dtd_files.catalog),
        *(("--root", root) for root in results.roots),
    ]
    words = [str(word) for option in options if option[1] for word in option]
    arguments = shlex.join([str(dtd_files.dtd), *words])
    return [*notes, f"next: dtdbind generate {arguments} --out DIR"]


@click.command()
@options.files(required=True)
@options.path("--dtd", "The DTD that the files should follow.", required=True)
@options.extension
@options.catalog
@options.includes
@options.path(
    "--write-extension", "Write an extension under which the files are valid."
)
@options.path("--write-settings", "Write the value types that fit the files.")
@options.report_format()
@options.suffix
@options.jobs
@options.scheduler
def drift(
    paths: tuple[Path, ...],
    dtd: Path,
    extension: Path | None,
    catalog: Path | None,
    includes: Path | None,
    write_extension: Path | None,
    write_settings: Path | None,
    form: str,
    suffixes: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
) -> Status:
    """Sum up how real files depart from a DTD, most frequent first.

    A FILE may be a folder. The file that --write-extension writes includes all
    of --extension, so use it instead from then on.
    """
    dtd_files = DtdFiles(dtd, extension, catalog)
    if not dtd_files.schema.elements:
        complain(f"{dtd}: warning: the DTD declares no element")
    for fault in dtd_files.schema.faults:
        complain(fault.as_warning())
    files = find_documents(paths, suffixes)
    outputs = [path for path in (write_extension, write_settings) if path]
    inputs = [path for path in (dtd, catalog, *files) if path]
    check_outputs(outputs, inputs)
    # The old extension may be replaced by the new one, but not by the settings.
    if extension and write_settings:
        check_outputs([write_settings], [extension])

    survey, skipped = survey_files(files, dtd_files, Workers(jobs, scheduler), includes)
    for skip in skipped:
        complain(str(skip.problem))
    # Write the files first, since `| head` may end the command during the report.
    notes = (
        _write(dtd_files, survey, write_extension, write_settings) if outputs else []
    )
    (_report_json if form == "json" else _report_text)(survey, skipped)
    for note in notes:
        complain(note)
    if not all(skip.malformed for skip in skipped):
        return Status.FAILED
    return Status.FINDINGS if survey.departures or skipped else Status.FINE
