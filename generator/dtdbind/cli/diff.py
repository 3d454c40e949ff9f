"""The command `dtdbind diff`: its options and its report."""

from __future__ import annotations

from pathlib import Path

import click

from . import options
from .common import Status, complain, echo_json


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@options.root
@options.settings
@options.extension
@options.catalog
@options.path("--old-settings", "The settings for OLD, if they changed too.")
@options.path("--old-extension", "The extension for OLD, if it changed too.")
@options.report_format("markdown")
def diff(
    old: Path,
    new: Path,
    root: tuple[str, ...],
    settings: Path | None,
    extension: Path | None,
    catalog: Path | None,
    old_settings: Path | None,
    old_extension: Path | None,
    form: str,
) -> Status:
    """List what a DTD change does to documents and code.

    The options apply to OLD and NEW. Status 1 means that something breaks, or may.
    """
    from dataclasses import replace

    from ..binding.project import Inputs
    from ..tools.diff import compare, report

    after = Inputs(
        dtd=new, extension=extension, settings=settings, catalog=catalog, roots=root
    )
    before = replace(
        after,
        dtd=old,
        extension=old_extension or extension,
        settings=old_settings or settings,
    )
    comparison = compare(before, after)
    for warning in comparison.warnings:
        complain(warning)
    if form == "json":
        echo_json(report.as_data(comparison))
    else:
        click.echo(
            (report.as_text if form == "text" else report.as_markdown)(comparison)
        )
    return Status.FINDINGS if comparison.breaking else Status.FINE
