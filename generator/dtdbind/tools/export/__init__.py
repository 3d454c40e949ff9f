"""`dtdbind export`: writes documents to Parquet, with one dataset for each element.

`schema` decides what the tables look like. On a worker, `rows` and `parts` turn a batch
of source files into Parquet files. `store` then makes those visible in the output folder.
`sources` finds out which files are new, changed or moved, and `migration` adapts a folder
to new bindings.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...workers.documents import in_batches
from ...workers.parallel import Workers, progress
from .migration import migrate
from .parts import Batch, Exported, export_batch
from .schema import export_schema_of
from .sources import VanishedSources, is_missing, stored_path
from .store import Store, open_store

# Enough batches to keep workers busy, but no tiny parts.
_WANTED_BATCHES = 32
_MIN_BATCH_BYTES = 2 * 2**20

# Removing old rows rewrites the parts that hold them, so it is done for many batches
# at once. A run that is killed loses the work of this many batches at most.
_BATCHES_PER_REPLACEMENT = 32


@dataclass
class Summary:
    """What a run did. The `moved` files are among the `exported`.

    `missing` counts the sources that no longer exist, whether or not they were pruned.
    """

    exported: int = 0
    unchanged: int = 0
    moved: int = 0
    failed: int = 0
    missing: int = 0
    rows: int = 0
    unreadable_values: int = 0
    migrated: bool = False


def export(
    bindings: str,
    files: Sequence[Path],
    out: Path,
    *,
    inherit: Iterable[str] = (),
    includes: Path | None = None,
    prune: bool = False,
    workers: Workers,
    report: Callable[[str], None],
) -> Summary:
    """Bring `out` up to date with the files. `report` gets the message for each bad one."""
    schema = export_schema_of(bindings, tuple(sorted(set(inherit))))
    folder = None if includes is None else os.path.realpath(includes)
    with open_store(out, schema) as store:
        summary = Summary(migrated=store.is_outdated())
        if summary.migrated:
            migrate(store, schema, workers)

        others, to_read = store.sources(), []
        for file in files:
            path = stored_path(file) if others else ""
            if path in others and others[path].is_current(file, folder):
                del others[path]
                summary.unchanged += 1
            else:
                to_read.append(file)
        vanished = VanishedSources(others if to_read else {})

        batches = in_batches(to_read, _WANTED_BATCHES, _MIN_BATCH_BYTES)
        work = partial(export_batch, schema, store.staging, folder)
        with closing(workers.map(work, batches)) as results:
            counted = progress(results, batches, "Exporting")
            _commit_all(counted, store, vanished, summary, report)

        missing = {path for path in store.sources() if is_missing(path)}
        summary.missing = len(missing)
        if prune:
            store.commit([], missing)
    return summary


def _commit_all(
    results: Iterable[Exported],
    store: Store,
    vanished: VanishedSources,
    summary: Summary,
    report: Callable[[str], None],
) -> None:
    """A source's old rows are removed in the same commit that adds its new ones."""
    known = set(store.sources())
    waiting: list[Batch] = []
    superseded: set[str] = set()
    for batch, failures, rows, unreadable_values in results:
        moved = {old for new in batch.files.items() if (old := vanished.take(*new))}
        if old_paths := known.intersection(batch.files) | moved:
            waiting.append(batch)
            superseded |= old_paths
        elif batch.files:
            store.commit([batch], set())
        if len(waiting) == _BATCHES_PER_REPLACEMENT:
            store.commit(waiting, superseded)
            waiting, superseded = [], set()
        summary.exported += len(batch.files)
        summary.moved += len(moved)
        summary.failed += len(failures)
        summary.rows += rows
        summary.unreadable_values += unreadable_values
        for path, message in failures.items():
            report(message + (" (its earlier rows are kept)" if path in known else ""))
    store.commit(waiting, superseded)
