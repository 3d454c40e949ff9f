"""What the commands have in common: exit statuses and ways to print."""

from __future__ import annotations

import json
from dataclasses import fields
from enum import IntEnum

import click

from ..runtime.base.problem import Problem


class Status(IntEnum):
    FINE = 0
    FINDINGS = 1
    FAILED = 2
    INTERRUPTED = 130


def complain(message: str) -> None:
    """Print a line to the standard error, which also gets summaries and warnings."""
    click.echo(message, err=True)


def sum_up(main: str, counts: dict[str, int]) -> str:
    """As in "3 files, 1 failed". Counts of zero are left out."""
    return ", ".join([main, *(f"{n:,} {words}" for words, n in counts.items() if n)])


def echo_json(report: object) -> None:
    click.echo(json.dumps(report, indent=2))


def problem_data(problem: Problem) -> dict[str, object]:
    """A problem as the JSON reports give it."""
    return {field.name: getattr(problem, field.name) for field in fields(Problem)}
