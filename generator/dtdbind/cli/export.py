"""`dtdbind export`."""

from __future__ import annotations

from pathlib import Path

import click

from ..errors import DtdbindError
from ..runtime.base.errors import counted
from .common import (
    PATH,
    Status,
    complain,
    includes_option,
    path_option,
    progress,
    suffix_option,
    worker_options,
)


@click.command()
@click.argument("paths", nargs=-1, type=PATH, metavar="FILE...", required=True)
@click.option(
    "--bindings", metavar="MODULE", required=True, help="The generated package."
)
@path_option("--out", "The folder for the datasets.", "DIR", required=True)
@click.option(
    "--inherit",
    metavar="ATTRIBUTE",
    multiple=True,
    help="Fill it in from the nearest ancestor that has it. Repeatable.",
)
@includes_option
@suffix_option
@worker_options
def export(
    paths: tuple[Path, ...],
    bindings: str,
    out: Path,
    inherit: tuple[str, ...],
    includes: Path | None,
    suffixes: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
) -> Status:
    """Write XML files to one Parquet dataset per element.

    A FILE may be a folder. Running it again adds new files, replaces the rows of
    changed ones and follows those that moved.
    """
    from ..workers.documents import find_documents
    from ..workers.spread import Workers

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
        workers=Workers(jobs, scheduler),
        report=complain,
        progress=progress,
    )
    if summary.migrated:
        complain(f"{out}: migrated to the columns and datasets of these bindings")
    if summary.unreadable:
        complain(
            f"warning: {counted(summary.unreadable, 'value')} did not fit the column;"
            " see _verbatim for the text"
        )
    complain(
        f"{out}: exported {counted(summary.exported, 'file')}"
        f" in {counted(summary.rows, 'row')}"
        + f", {summary.unchanged:,} unchanged" * bool(summary.unchanged)
        + f" ({summary.moved:,} moved)" * bool(summary.moved)
        + f", {summary.failed:,} failed" * bool(summary.failed)
    )
    return Status.FINDINGS if summary.failed else Status.FINE
