"""The command `dtdbind diff`: its options and its report."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from ..binding.project import Inputs
from ..tools.diff import compare, report
from ..tools.diff.revisions import compare_with_revision
from . import options
from .common import Status, complain, echo_json


@click.command()
@click.argument("old", type=options.PATH, required=False)
@click.argument("new", type=options.PATH, required=False)
@click.option(
    "--against",
    metavar="REVISION",
    help="The git revision to compare with; HEAD by default.",
)
@options.root
@options.settings
@options.extension
@options.catalog
@options.path("--old-settings", "The settings for OLD, if they changed too.")
@options.path("--old-extension", "The extension for OLD, if it changed too.")
@options.report_format("markdown")
def diff(
    old: Path | None,
    new: Path | None,
    against: str | None,
    root: tuple[str, ...],
    settings: Path | None,
    extension: Path | None,
    catalog: Path | None,
    old_settings: Path | None,
    old_extension: Path | None,
    form: str,
) -> Status:
    """List what a DTD change does to documents and code.

    Compares the bindings in pyproject.toml with a git revision, or else the DTDs OLD
    and NEW, to which the options then apply. Status 1 means that something breaks, or may.
    """
    if old is None:
        if any([root, settings, extension, catalog, old_settings, old_extension]):
            raise click.UsageError(
                "these options need OLD and NEW; without those, pyproject.toml decides"
            )
        found = compare_with_revision(against or "HEAD")
    elif new is None or against:
        raise click.UsageError("give either OLD and NEW, or --against REVISION")
    else:
        after = Inputs(
            dtd=new, extension=extension, settings=settings, catalog=catalog, roots=root
        )
        before = replace(
            after,
            dtd=old,
            extension=old_extension or extension,
            settings=old_settings or settings,
        )
        found = {"": compare(before, after)}
    for comparison in found.values():
        for warning in comparison.warnings:
            complain(warning)
    breaking = any(comparison.breaking for comparison in found.values())
    if form != "json":
        formatted = report.as_text if form == "text" else report.as_markdown
        click.echo("\n\n".join(formatted(found[name], name) for name in found))
    elif old is None:
        bindings = [{"name": name, **report.as_data(found[name])} for name in found]
        echo_json({"breaking": breaking, "bindings": bindings})
    else:
        echo_json(report.as_data(found[""]))
    return Status.FINDINGS if breaking else Status.FINE
