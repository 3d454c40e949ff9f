"""The command `dtdbind export`: its options and its report."""

from __future__ import annotations

from pathlib import Path

import click

from ..errors import DtdbindError
from ..runtime.base.errors import counted
from ..workers.documents import find_documents
from ..workers.parallel import Workers
from . import options
from .common import Status, complain, sum_up


@click.command()
@options.files(required=False)
@options.bindings()
@options.path("--out", "The folder for the datasets.", "DIR", required=True)
@click.option(
    "--inherit",
    metavar="ATTRIBUTE",
    multiple=True,
    help="Fill it in from the nearest ancestor that has it. Repeatable.",
)
@click.option(
    "--prune", is_flag=True, help="Drop the rows of sources that no longer exist."
)
@options.includes
@options.suffix
@options.jobs
@options.scheduler
def export(
    paths: tuple[Path, ...],
    bindings: str,
    out: Path,
    inherit: tuple[str, ...],
    prune: bool,
    includes: Path | None,
    suffixes: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
) -> Status:
    """Write XML files to one Parquet dataset per element.

    A FILE may be a folder. Running it again adds new files, replaces the rows of
    changed ones and follows those that moved. With --prune, no FILE is needed.
    """
    if not (paths or prune):
        raise click.UsageError("Missing argument 'FILE...'.")
    try:
        from ..tools.export import export as export_files
    except ImportError as error:
        raise DtdbindError(
            f"export needs pyarrow ({error}); run: pip install pyarrow"
        ) from None

    summary = export_files(
        bindings,
        find_documents(paths, suffixes),
        out,
        inherit=inherit,
        includes=includes,
        prune=prune,
        workers=Workers(jobs, scheduler),
        report=complain,
    )
    if summary.migrated:
        complain(f"{out}: migrated to the columns and datasets of these bindings")
    if summary.unreadable_values:
        complain(
            f"warning: {counted(summary.unreadable_values, 'value')} did not fit the column;"
            " see _verbatim for the text"
        )
    line = f"exported {counted(summary.exported, 'file')} in {counted(summary.rows, 'row')}"
    if summary.moved:
        line += f" ({counted(summary.moved, 'file')} had moved)"
    line = sum_up(line, {"unchanged": summary.unchanged, "failed": summary.failed})
    if summary.missing:
        verb = "exists" if summary.missing == 1 else "exist"
        fate = "rows dropped" if prune else "rows kept; --prune drops them"
        line += f"; {counted(summary.missing, 'source')} no longer {verb} ({fate})"
    complain(f"{out}: {line}")
    return Status.FINDINGS if summary.failed else Status.FINE
