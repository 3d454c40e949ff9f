"""What the commands have in common: exit statuses and ways to print."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields
from enum import IntEnum
from typing import TypeVar

import click

from ..runtime.base.errors import Problem

T = TypeVar("T")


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
