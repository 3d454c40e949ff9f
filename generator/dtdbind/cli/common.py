"""What the commands have in common: exit statuses, options and output."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from enum import IntEnum
from pathlib import Path
from typing import TypeVar

import click

from ..runtime.base.errors import Problem

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])

PATH = click.Path(path_type=Path, readable=False)
"""A path that click does not check. The code that opens it gives a better message."""


class Status(IntEnum):
    FINE = 0
    FINDINGS = 1
    FAILED = 2
    INTERRUPTED = 130


def complain(message: str) -> None:
    """Print a line to the standard error, which also gets summaries and warnings."""
    click.echo(message, err=True)


def echo_json(report: object) -> None:
    click.echo(json.dumps(report, indent=2))


def problem_data(problem: Problem) -> dict[str, object]:
    """A problem as the JSON reports give it."""
    return {field.name: getattr(problem, field.name) for field in fields(Problem)}


def progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield the items. If there are more than a few, show a progress bar on a terminal."""
    hidden = total < 8 or not sys.stderr.isatty()
    with click.progressbar(
        items, total, label, hidden=hidden, show_pos=True, file=sys.stderr
    ) as bar:
        yield from bar


def path_option(
    name: str, help: str, metavar: str = "FILE", required: bool = False
) -> Callable[[F], F]:
    return click.option(name, type=PATH, metavar=metavar, help=help, required=required)


def format_option(*more: str) -> Callable[[F], F]:
    """Add `--format`, as the argument `form`, with text, json and any `more` choices."""
    choices = click.Choice(["text", "json", *more])
    return click.option(
        "--format",
        "form",
        type=choices,
        default="text",
        help="The format of the report.",
    )


catalog_option = path_option("--catalog", "An XML catalog that says where modules are.")
includes_option = click.option(
    "--includes",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Read the entities and XIncludes that files refer to, from this folder.",
)
extension_option = path_option(
    "--extension", "A second DTD, which adds to or overrides the first."
)
suffix_option = click.option(
    "--suffix",
    "suffixes",
    metavar="ENDING",
    multiple=True,
    help="In a folder, take the files with this ending instead of .xml. Repeatable.",
)


def worker_options(command: F) -> F:
    """Add `--jobs` and `--scheduler`, which are the arguments of `Workers`."""
    jobs = click.option(
        "--jobs",
        type=click.IntRange(1),
        metavar="N",
        help="Local processes; by default one per core.",
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."
    )
    return jobs(scheduler(command))
