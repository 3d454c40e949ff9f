"""Documents to Parquet, one dataset per element.

`blueprint` and `columns` say what the tables are; `rows`, `tables` and `parts`
take files to Parquet on a worker; `store` makes the parts visible, once each.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ...workers.spread import Progress, Workers, silent
from .blueprint import blueprint_of
from .inputs import InputFile, in_batches
from .parts import Exporter, Staged
from .store import open_store


class Summary(NamedTuple):
    """Counts of files, then of the rows and the unreadable values that were written."""

    exported: int
    unchanged: int
    failed: int
    rows: int
    unreadable: int


def export(
    bindings: str,
    files: Sequence[Path],
    out: Path,
    *,
    inherit: Iterable[str] = (),
    workers: Workers,
    report: Callable[[str], None],
    progress: Progress = silent,
) -> Summary:
    """Bring `out` up to date with the files. `report` gets the message for each bad one."""
    blueprint = blueprint_of(bindings, tuple(sorted(set(inherit))))
    failed = rows = unreadable = 0
    with open_store(out, blueprint) as store:
        due = [s for s in map(InputFile.at, files) if not store.has(s)]
        exporter = Exporter(
            bindings, blueprint.inherit, blueprint.fingerprint, store.staging
        )

        def commit(results: Iterable[Staged]) -> Iterator[str | None]:
            """For each file, its failure if any."""
            nonlocal rows, unreadable
            for index, staged in enumerate(results):
                if index == 0:  # not sooner: workers that never start must cost no rows
                    store.forget({source.path for source in due if source.stamp})
                store.commit(staged)
                rows += staged.rows
                unreadable += staged.unreadable
                yield from staged.failures
                yield from [None] * len(staged.files)

        with closing(workers.map(exporter, in_batches(due))) as results:
            for failure in progress(commit(results), len(due), "Exporting"):
                if failure is not None:
                    failed += 1
                    report(failure)
    return Summary(len(due) - failed, len(files) - len(due), failed, rows, unreadable)
