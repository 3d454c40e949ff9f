"""The command `dtdbind diff`: its options and its report."""

from __future__ import annotations

from pathlib import Path

import click

from .common import (
    PATH,
    Status,
    catalog_option,
    complain,
    echo_json,
    extension_option,
    format_option,
    path_option,
)


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option(
    "--root", multiple=True, metavar="NAME", help="A root element; repeatable."
)
@path_option("--settings", "Types, keys, references and names, in TOML.")
@extension_option
@catalog_option
@path_option("--old-settings", "The settings for OLD, if they changed too.")
@path_option("--old-extension", "The extension for OLD, if it changed too.")
@format_option("markdown")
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
