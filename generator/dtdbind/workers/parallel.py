"""Runs a function on many items in parallel, in local processes or on a Dask cluster.

Every command imports this module, so `local` and `cluster` are imported only when used.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from ..errors import DtdbindError
from ..runtime.base.threads import usable_cores
from .documents import in_batches

T = TypeVar("T")
R = TypeVar("R")

_BATCHES_PER_JOB = 32  # so that the processes finish at nearly the same time
_BATCHES_PER_CLUSTER = 256
_MAX_BATCH_FILES = 512


def progress(results: Iterable[T], batches: Sequence[Sized], label: str) -> Iterator[T]:
    """Yield each batch's result. On a terminal, a bar counts the files, unless they are few."""
    total = sum(map(len, batches))
    hidden = total < 8 or not sys.stderr.isatty()
    with click.progressbar(
        range(total), label=label, hidden=hidden, show_pos=True, file=sys.stderr
    ) as bar:
        for result, batch in zip(results, batches, strict=True):
            yield result
            bar.update(len(batch))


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
        with closing(self._outcomes(work, items)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Exception):
                    raise outcome
                yield outcome

    def map_batches(
        self, work: Callable[[Sequence[Path]], R], files: Sequence[Path], label: str
    ) -> Iterator[R]:
        """Split the files into batches and `map` those, with a progress bar."""
        wanted = _BATCHES_PER_JOB * (self.jobs or usable_cores())
        if self.scheduler is not None:
            wanted = _BATCHES_PER_CLUSTER
        batches = in_batches(files, wanted, max_files=_MAX_BATCH_FILES)
        return progress(self.map(work, batches), batches, label)

    def _outcomes(
        self, work: Callable[[T], R], items: Sequence[T]
    ) -> Generator[Any, None, None]:
        """For each item its result, or the exception that it raised in a worker."""
        if self.scheduler is not None:
            try:
                from .cluster import map_on_cluster
            except ImportError as error:
                raise DtdbindError(
                    f"--scheduler needs Dask ({error}); run: pip install distributed"
                ) from None
            return map_on_cluster(work, items, self.scheduler)
        if (jobs := min(self.jobs or usable_cores(), len(items))) <= 1:
            return (work(item) for item in items)
        from .local import map_locally

        return map_locally(work, items, jobs)
