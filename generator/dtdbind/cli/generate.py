"""The commands `dtdbind generate` and `dtdbind verify`: their options and their reports."""

from __future__ import annotations

from collections.abc import Callable
from difflib import unified_diff
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..binding.plan import field_for_plain_text
from ..binding.project import Job, configured_jobs
from ..generate import disk
from ..generate import verify as verification
from ..generate.api import API_FILE, from_toml
from ..generate.imports import RUNTIME_FOLDER
from ..generate.render import REQUIREMENT
from ..pipeline import Outcome, plan
from ..runtime.base.errors import alternatives, counted
from ..tools.diff.api import PublicApi, compare_code
from ..tools.diff.changes import Effect
from ..tools.diff.report import effect_lines
from . import options
from .common import Status, complain, echo_json

_MAX_API_LINES = 40


def _with_jobs_argument(command: Callable[..., Status]) -> Callable[..., Status]:
    """Add the options that describe a binding, and pass the command a list of `Job`s.

    Without a SCHEMA, those are the bindings in pyproject.toml.
    """

    @click.argument("schema", type=options.PATH, required=False)
    @options.path("--out", "The package to write.", "DIR")
    @options.root
    @options.settings
    @options.extension
    @options.catalog
    @options.path("--tests", "Where to write the package's tests.", "DIR")
    @click.option(
        "--shared-runtime/--no-shared-runtime",
        default=None,
        help="Import the installed dtdbind's runtime, which is the default;"
        " or carry a copy, and need only the standard library.",
    )
    @wraps(command)
    def with_jobs(schema: Path | None, root: tuple[str, ...], **values: Any) -> Status:
        names = "out", "settings", "extension", "catalog", "tests", "shared_runtime"
        given = {n: value for n in names if (value := values.pop(n)) is not None}
        if schema and "out" in given:
            return command([Job(dtd=schema, roots=root, **given)], **values)
        if schema:
            raise click.UsageError(
                "with a SCHEMA, say where the package goes: --out DIR"
            )
        if root or given:
            message = "these options need a SCHEMA; without one, pyproject.toml decides"
            raise click.UsageError(message)
        return command([*configured_jobs().values()], **values)

    return with_jobs


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; show what is out of date.")
@options.report_format()
@_with_jobs_argument
def generate(jobs: list[Job], check: bool, form: str) -> Status:
    """Write typed Python packages from DTDs.

    SCHEMA is a DTD, or an XML document whose DOCTYPE holds or names one. Without
    it, every binding in pyproject.toml is written.
    """
    outcomes = [plan(job) for job in jobs]
    changes = [change for outcome in outcomes for change in outcome.changes]
    for outcome in outcomes:
        for fault in outcome.binding.schema.faults:
            complain(fault.as_warning())
    if not check:
        disk.apply(changes)
    for outcome in outcomes:
        _warn_if_copy_goes(outcome)
    if form == "json":
        echo_json({"bindings": [_as_data(outcome) for outcome in outcomes]})
    else:
        for outcome in outcomes:
            (_show_check if check else _show_summary)(outcome)
    return Status.FINDINGS if check and changes else Status.FINE


@click.command()
@_with_jobs_argument
def verify(jobs: list[Job]) -> Status:
    """Run mypy --strict and the generated tests.

    They run on the bindings in pyproject.toml. For another, give the arguments that generated it.
    """
    return Status.FINE if verification.verify(jobs) else Status.FINDINGS


def _warn_if_copy_goes(outcome: Outcome) -> None:
    """A package that loses its copy of the runtime stops working where dtdbind is absent."""
    copy = outcome.job.out / RUNTIME_FOLDER / "__init__.py"
    if any(change.path == copy and change.new is None for change in outcome.changes):
        complain(
            f"{outcome.job.out}: warning: regenerating removes its copy of the runtime,"
            " so it now needs dtdbind wherever it runs\n"
            f'  add "{REQUIREMENT}" to your dependencies\n'
            "  to keep the copy, generate with --no-shared-runtime,"
            " or set `shared-runtime = false` in pyproject.toml"
        )


def _api_changes(outcome: Outcome) -> list[Effect] | None:
    """What the changes do to code. None if the old package has no record of its API."""
    path = outcome.job.out / API_FILE
    if (change := next((c for c in outcome.changes if c.path == path), None)) is None:
        return []
    new = PublicApi(from_toml(change.new or ""))
    try:
        old = PublicApi(from_toml(change.old or ""))
    except (ValueError, TypeError, LookupError):  # it is missing, or a merge spoilt it
        return None
    return [effect for _, effect in compare_code(old, new)]


def _as_data(outcome: Outcome) -> dict[str, object]:
    files = [{"path": str(c.path), "state": c.state} for c in outcome.changes]
    api = [f"{e.name}: {e.message}" for e in _api_changes(outcome) or ()]
    return {"out": str(outcome.job.out), "files": files, "api": api}


def _show_check(outcome: Outcome) -> None:
    for change in outcome.changes:
        if change.old is not None and change.new is not None:
            old, new = change.old.splitlines(), change.new.splitlines()
            names = str(change.path), f"{change.path} (regenerated)"
            lines = unified_diff(old, new, *names, lineterm="")
            click.echo("\n".join(lines))
    for change in outcome.changes:
        click.echo(f"{change.state}: {change.path}")
    verdict = "out of date; run `dtdbind generate`" if outcome.changes else "up to date"
    click.echo(f"{outcome.job.out}: {verdict}")


def _show_summary(outcome: Outcome) -> None:
    out, changes = outcome.job.out, outcome.changes
    if not changes:
        click.echo(f"{out}: up to date")
        return
    removed = sum(change.state == "leftover" for change in changes)
    done = f"wrote {counted(len(changes) - removed, 'file')}"
    if removed:
        done += f", removed {removed}"
    click.echo(f"{out}: {counted(len(outcome.binding.classes), 'element')}; {done}")
    if not outcome.job.roots:
        roots = alternatives([f"<{root}>" for root in outcome.binding.roots])
        click.echo(f"  documents start at {roots}; --root chooses otherwise")
    is_new = any(c.path == out / "model.py" and c.old is None for c in changes)
    if is_new and (field := field_for_plain_text(outcome.binding)):
        click.echo(
            f"  with the setting `plain-text = true`, {field} would be just its value"
        )
    if (effects := _api_changes(outcome)) is None:
        return
    # Each rename is listed, however many there are, since code must follow each one.
    renames = [effect for effect in effects if "renamed to " in effect.message]
    for effect in renames:
        click.echo(f"  {effect_lines([effect])[0]}")
    lines = effect_lines(e for e in effects if "renamed to " not in e.message)
    for line in lines[:_MAX_API_LINES]:
        click.echo(f"  {line}")
    if len(lines) > _MAX_API_LINES:
        click.echo(
            f"  and {len(lines) - _MAX_API_LINES} more; `dtdbind diff` lists them all"
        )
    if not effects:
        click.echo("  the public API is the same")
