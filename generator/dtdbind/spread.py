"""Spreading work over local processes or a Dask cluster."""

from __future__ import annotations

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from .errors import DtdbindError

T = TypeVar("T")
R = TypeVar("R")


class Progress(Protocol):
    """Passes items on, and may show how many of `total` have gone by."""

    def __call__(self, items: Iterable[T], total: int, label: str) -> Iterable[T]: ...


def silent(items: Iterable[T], total: int, label: str) -> Iterable[T]:
    return items


def default_jobs() -> int:
    return (
        len(os.sched_getaffinity(0))
        if hasattr(os, "sched_getaffinity")
        else os.cpu_count() or 1
    )


def in_processes(work: Callable[[T], R], items: Sequence[T], jobs: int) -> Iterator[R]:
    """`map`, on up to `jobs` processes."""
    if min(jobs, len(items)) <= 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Ctrl-C should reach the parent alone, which then ends the workers.
    pool = ProcessPoolExecutor(
        min(jobs, len(items)),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 8 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise DtdbindError(
            "a worker died, perhaps out of memory; try fewer --jobs"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Workers:
    """Where work on many files runs. Functions and items must be picklable."""

    jobs: int | None = None
    scheduler: str | None = None

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """The results, in the order of the items."""
        return in_processes(work, items, self.jobs or default_jobs())
