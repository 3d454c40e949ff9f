"""Bringing an export up to a later format, or to bindings that have gained something.

The sources may be gone, so each document is read back from its rows and exported
afresh. What had no column or dataset of its own thus moves into the new one.
"""

from __future__ import annotations

from collections.abc import Mapping, Set
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...workers.spread import Progress, Workers
from .export_schema import Blueprint, roles_of
from .inputs import Provenance
from .parts import Exporter, Staged
from .replay import StoredBatch
from .store import ELSEWHERE, Store, reading


def _loss(folders: Mapping[str, Path], blueprint: Blueprint) -> str | None:
    """Something in these datasets that the blueprint has no equal place for."""
    for name, folder in folders.items():
        if name not in blueprint.datasets:
            return f"<{name}> is no longer declared"
        if path := next(folder.glob("*.parquet"), None):
            with reading(path), open(path, "rb") as file:
                olds = roles_of(pq.read_schema(file))
            news = roles_of(blueprint.datasets[name].schema)
            for role, old in olds.items():
                if role not in news:
                    return f"the column {old.name} of <{name}> would be lost"
                if _info(new := news[role].type) != _info(old.type):
                    return f"the column {old.name} of <{name}> would become {new}"
    return None


def _info(arrow_type: object) -> object:
    """Parquet gives a list's items another name."""
    return type(arrow_type), getattr(arrow_type, "value_type", arrow_type)


@dataclass(frozen=True)
class _Migrator:
    """A worker's task. The files in `named` will be read again, so they can be spared."""

    exporter: Exporter
    named: Set[str]

    def prepare(self) -> Blueprint:
        return self.exporter.prepare()

    def __call__(
        self, batch: tuple[Mapping[str, Path], Mapping[str, Provenance]]
    ) -> Staged:
        parts, files = batch
        out = self.exporter.staging.parents[1]
        with self.exporter.attempt() as attempt, reading(out):
            stored = StoredBatch(parts, list(files), self.prepare())
            if lost := files.keys() - stored.whole - self.named:
                raise DtdbindError(
                    f"cannot migrate this export, as rows of {min(lost)} were deleted;"
                    f" name that file too, or {ELSEWHERE}",
                    out,
                )
            stored.replay(attempt.reader)
            # A source says more than its rows do, such as which values were defaults.
            attempt.files = {
                path: provenance._replace(stale=True)
                for path, provenance in files.items()
                if path in stored.whole
            }
            return attempt.finish()


def migrate(
    store: Store,
    exporter: Exporter,
    named: Set[str],
    workers: Workers,
    progress: Progress,
) -> None:
    if loss := _loss(store.folders(), exporter.prepare()):
        raise store.refusal(f"with other bindings, and {loss}")
    batches = store.batches()
    work = _Migrator(exporter, named)
    with closing(workers.map(work, list(batches.values()))) as results:
        staged = list(progress(results, len(batches), "Migrating"))
    store.commit_migration(dict(zip(batches, staged, strict=True)))
