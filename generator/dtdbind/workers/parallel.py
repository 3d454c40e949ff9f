"""Runs a function on many items in parallel, in local processes or on a Dask cluster.

Every command imports this module, so the pools are imported only when they are used.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

import click

from ..errors import DtdbindError
from ..runtime.base.threads import usable_cores
from .batches import Pool, in_order

T = TypeVar("T")
R = TypeVar("R")


def progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield the items. If there are more than a few, show a progress bar on a terminal."""
    hidden = total < 8 or not sys.stderr.isatty()
    with click.progressbar(
        items, total, label, hidden=hidden, show_pos=True, file=sys.stderr
    ) as bar:
        yield from bar


@dataclass(frozen=True)
class Workers:
    """Runs a function on many items, locally or on a cluster. Both must be picklable.

    The function always runs in this process's working directory, with no state left by
    an earlier run. On a cluster it may be called twice for an item.
    """

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.scheduler is not None:
            raise DtdbindError(
                "--jobs counts local processes, and --scheduler uses every worker"
                " of a cluster; leave out one of them"
            )

    def map(
        self, work: Callable[[T], R], items: Sequence[T]
    ) -> Generator[R, None, None]:
        """The results, in the order of the items. Closing the generator stops the work."""
        jobs = min(self.jobs or usable_cores(), len(items))
        if self.scheduler is None and jobs <= 1:
            yield from map(work, items)
            return
        with closing(self._pool(work, jobs)) as pool:
            yield from in_order(pool, items)

    def _pool(self, work: Callable[[T], R], jobs: int) -> Pool:
        if self.scheduler is None:
            from .local import LocalPool

            return LocalPool(work, jobs)
        try:
            from .cluster import ClusterPool
        except ImportError as error:
            raise DtdbindError(
                f"--scheduler needs Dask ({error}); run: pip install distributed"
            ) from None
        return ClusterPool(work, self.scheduler)
