"""The options that several commands share, as decorators."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

F = TypeVar("F", bound=Callable[..., object])

PATH = click.Path(path_type=Path, readable=False)
"""A path that click does not check. The code that opens it gives a better message."""


def path(
    name: str, help: str, metavar: str = "FILE", required: bool = False
) -> Callable[[F], F]:
    return click.option(name, type=PATH, metavar=metavar, help=help, required=required)


def files(required: bool) -> Callable[[F], F]:
    """The files and folders to work on, as the argument `paths`."""
    return click.argument(
        "paths", nargs=-1, type=PATH, metavar="FILE...", required=required
    )


def bindings(required: bool = True) -> Callable[[F], F]:
    """`--bindings`, as the name that the package is imported by."""

    def module(context: object, option: object, name: str | None) -> str | None:
        from ..tools.packages import module_name

        return name and module_name(name)

    help = "The generated package: its name in pyproject.toml, or its module."
    return click.option(
        "--bindings", metavar="NAME", required=required, callback=module, help=help
    )


def report_format(*more: str) -> Callable[[F], F]:
    """`--format`, as the argument `form`, with text, json and any `more` choices."""
    choices = click.Choice(["text", "json", *more])
    return click.option(
        "--format", "form", type=choices, default="text", help="The report's format."
    )


catalog = path("--catalog", "An XML catalog that says where modules are.")
extension = path("--extension", "A second DTD, which adds to or overrides the first.")
settings = path("--settings", "Types, keys, references and names, in TOML.")
root = click.option(
    "--root", multiple=True, metavar="NAME", help="A root element; repeatable."
)
includes = click.option(
    "--includes",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Read the entities and XIncludes that files refer to, from this folder.",
)
suffix = click.option(
    "--suffix",
    "suffixes",
    metavar="ENDING",
    multiple=True,
    help="In a folder, take the files with this ending instead of .xml. Repeatable.",
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Local processes; by default one per core.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."
)
