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

T = TypeVar("T")
R = TypeVar("R")


def progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield the items. If there are more than a few, show a progress bar on a terminal."""
    hidden = total < 8 or not sys.stderr.isatty()
    with click.progressbar(
        items, total, label, hidden=hidden, show_pos=True, file=sys.stderr
    ) as bar:
        yield from bar


def in_processes(
    work: Callable[[T], R], items: Sequence[T], jobs: int
) -> Generator[R, None, None]:
    """`map`, on up to `jobs` processes."""
    if min(jobs, len(items)) <= 1:
        yield from map(work, items)
        return
    from .batches import in_order
    from .local import LocalPool

    with closing(LocalPool(work, min(jobs, len(items)))) as pool:
        yield from in_order(pool, items)


def _on_cluster(
    work: Callable[[T], R], items: Sequence[T], address: str
) -> Generator[R, None, None]:
    from .batches import in_order

    try:
        from .cluster import ClusterPool
    except ImportError as error:
        raise DtdbindError(
            f"--scheduler needs Dask ({error}); run: pip install distributed"
        ) from None
    with closing(ClusterPool(work, address)) as pool:
        yield from in_order(pool, items)


@dataclass(frozen=True)
class Workers:
    """Runs a function on many items, locally or on a cluster. Both must be picklable.

    The function always runs in this process's working directory, with no state left by
    an earlier run. On a cluster it may be called twice for an item. If it has a
    `prepare` method, a cluster calls that first in each process. A worker that lacks
    something then stops the run, instead of failing on every item.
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
        if self.scheduler is None:
            return in_processes(work, items, self.jobs or usable_cores())
        return _on_cluster(work, items, self.scheduler)
