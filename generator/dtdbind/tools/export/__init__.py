"""`dtdbind export`: writes documents to Parquet, with one dataset for each element.

`export_schema` and `columns` decide what the tables look like. On a worker, `rows`,
`tables` and `parts` turn a batch of source files into Parquet files. `store` then
makes those visible in the output folder. `sources` finds out which files
are new, changed or moved, and `migration` adapts a folder to new bindings.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ...workers.parallel import Workers, progress
from .export_schema import export_schema_of
from .migration import migrate
from .parts import Exporter, StagedBatch
from .sources import SourceFile, VanishedSources, in_batches, is_missing
from .store import Store, open_store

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
    summary = Summary()
    with open_store(out, schema) as store:
        sources = [SourceFile.at(file, includes) for file in files]
        exporter = Exporter(bindings, schema.inherit, schema.fingerprint, store.staging)
        if store.is_outdated():
            migrate(store, exporter, workers)
            summary.migrated = True

        known = store.sources()
        to_read = [s for s in sources if not s.is_unchanged(known.get(s.path))]
        vanished = VanishedSources(known if to_read else {}, sources)
        summary.unchanged = len(files) - len(to_read)

        with closing(workers.map(exporter, in_batches(to_read))) as batches:
            outcomes = _commit_all(batches, store, vanished, summary)
            for failure in progress(outcomes, len(to_read), "Exporting"):
                if failure is not None:
                    report(failure)

        missing = {path for path in store.sources() if is_missing(path)}
        summary.missing = len(missing)
        if prune:
            store.commit([], missing)
    return summary


def _commit_all(
    batches: Iterable[StagedBatch],
    store: Store,
    vanished: VanishedSources,
    summary: Summary,
) -> Iterator[str | None]:
    """Commit the workers' batches, and yield each file's error message or None.

    A source's old rows are removed in the same commit that adds its new ones.
    """
    known = set(store.sources())
    waiting: list[StagedBatch] = []
    superseded: set[str] = set()
    for batch in batches:
        moved = vanished.take_same(batch.files)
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
        summary.failed += len(batch.failures)
        summary.rows += batch.rows
        summary.unreadable_values += batch.unreadable_values
        for path, message in batch.failures.items():
            yield f"{message} (its earlier rows are kept)" if path in known else message
        yield from [None] * len(batch.files)
    store.commit(waiting, superseded)
