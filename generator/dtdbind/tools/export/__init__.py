"""Documents to Parquet, one dataset per element.

`blueprint` and `columns` say what the tables are; `rows`, `tables` and `parts`
take files to Parquet on a worker; `store` makes the parts visible, once each.
`moves` and `migration` keep a folder right when its sources or bindings change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ...errors import DtdbindError
from ...workers.spread import Progress, Workers, silent
from .export_schema import blueprint_of
from .inputs import InputFile, in_batches
from .migration import migrate
from .moves import find_moves
from .parts import Exporter, Staged
from .store import open_store


class Summary(NamedTuple):
    """Counts of files, then of the rows and the unreadable values that were written.

    The `moved` files are among the unchanged.
    """

    exported: int
    unchanged: int
    failed: int
    rows: int
    unreadable: int
    moved: int
    migrated: bool


def export(
    bindings: str,
    files: Sequence[Path],
    out: Path,
    *,
    inherit: Iterable[str] = (),
    includes: Path | None = None,
    workers: Workers,
    report: Callable[[str], None],
    progress: Progress = silent,
) -> Summary:
    """Bring `out` up to date with the files. `report` gets the message for each bad one."""
    blueprint = blueprint_of(bindings, tuple(sorted(set(inherit))))
    if includes is not None and not includes.is_dir():
        raise DtdbindError("--includes must name a folder that exists", includes)
    failed = rows = unreadable = 0
    with open_store(out, blueprint) as store:
        inputs = [InputFile.at(file, includes) for file in files]
        exporter = Exporter(
            bindings, blueprint.inherit, blueprint.fingerprint, store.staging
        )
        if migrated := store.is_outdated():
            named = {file.path for file in inputs if file.stamp}
            migrate(store, exporter, named, workers, progress)
        held = store.held()
        due = [f for f in inputs if f.path not in held or not f.is_as(held[f.path])]
        moves = find_moves(held, inputs, due)
        renamed = {
            old: (m.file.path, m.provenance) for old, m in moves.items() if m.provenance
        }
        store.revise(renamed)
        current = {path for path, _ in renamed.values()}
        due = [file for file in due if file.path not in current]

        def commit(results: Iterable[Staged]) -> Iterator[str | None]:
            """For each file, its failure if any."""
            nonlocal rows, unreadable
            for index, staged in enumerate(results):
                if index == 0:  # not sooner: workers that never start must cost no rows
                    store.revise(
                        dict.fromkeys([*moves, *(f.path for f in due if f.stamp)])
                    )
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
    counts = len(due) - failed, len(files) - len(due), failed, rows, unreadable
    return Summary(*counts, len(renamed), migrated)
