"""The steps of `generate`: read the DTD, plan the classes, render, compare with the disk."""

from __future__ import annotations

import keyword
from typing import NamedTuple

from .binding.binder import bind
from .binding.plan import BindingPlan
from .binding.project import Inputs, Job
from .binding.settings import Settings, read_settings
from .dtd.reader import read_schema
from .dtd.schema import Schema
from .errors import DtdbindError
from .generate import disk
from .generate.render import render
from .runtime.base.collector import collector_paused


class Outcome(NamedTuple):
    """What generating one package would do."""

    job: Job
    binding: BindingPlan
    changes: list[disk.FileChange]


def schema_of(inputs: Inputs, settings: Settings) -> Schema:
    typed = [key[1:-1] for key in settings.types if key.startswith("%")]
    return read_schema(
        inputs.dtd, extension=inputs.extension, catalog=inputs.catalog, trace=typed
    )


def binding_of(inputs: Inputs) -> BindingPlan:
    settings = read_settings(inputs.settings)
    return bind(schema_of(inputs, settings), settings, inputs.roots)


@collector_paused
def plan(job: Job) -> Outcome:
    """Generate a package in memory. To write it, pass the changes to `disk.apply`."""
    name = job.import_name()[1].rpartition(".")[2]
    if not name.isidentifier() or keyword.iskeyword(name):
        message = (
            "Python could not import a package of this name; use letters, digits and _"
        )
        raise DtdbindError(message, job.out)
    binding = binding_of(job)
    earlier = disk.earlier_output(job)
    files = render(binding, job, earlier)
    return Outcome(job, binding, disk.changes(job.out, files, earlier))
