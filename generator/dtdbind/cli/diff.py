"""The command `dtdbind diff`: its options and its report."""

from __future__ import annotations

from pathlib import Path

import click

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
    from dataclasses import replace

    from ..binding.project import Inputs
    from ..tools.diff import compare, report

    if old is None:
        if any([root, settings, extension, catalog, old_settings, old_extension]):
            raise click.UsageError(
                "these options need OLD and NEW; without those, pyproject.toml decides"
            )
        return _diff_project(against or "HEAD", form)
    if new is None or against:
        raise click.UsageError("give either OLD and NEW, or --against REVISION")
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


def _diff_project(revision: str, form: str) -> Status:
    from ..generate import markdown
    from ..tools.diff import report
    from ..tools.diff.revisions import compare_with_revision

    found = compare_with_revision(revision)
    for comparison in found.values():
        for warning in comparison.warnings:
            complain(warning)
    breaking = any(comparison.breaking for comparison in found.values())
    if form == "json":
        bindings = [{"name": name, **report.as_data(c)} for name, c in found.items()]
        echo_json({"breaking": breaking, "bindings": bindings})
    else:
        sections = [
            (
                f"{name}, against {revision}:\n{report.as_text(comparison)}"
                if form == "text"
                else f"## {markdown.code(name)}\n\n{report.as_markdown(comparison)}"
            )
            for name, comparison in found.items()
        ]
        click.echo("\n\n".join(sections))
    return Status.FINDINGS if breaking else Status.FINE
