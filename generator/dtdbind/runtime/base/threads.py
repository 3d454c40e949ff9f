"""Helper threads, which work ahead of the caller. It does itself what they have not begun."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from .compiled import OBSTACLE

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

T = TypeVar("T")

_MOST_THREADS = 2  # more would only wait for the caller


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def can_use_threads() -> bool:
    """Plain Python holds the GIL, and the workers of a pool of processes fill the cores."""
    processes = sys.modules.get("multiprocessing")
    is_worker = processes is not None and processes.current_process().daemon
    return not (OBSTACLE or is_worker) and usable_cores() > 1


class Threads:
    """They start with the first call, and again with the first after a `stop`."""

    _pool: ThreadPoolExecutor | None = None

    def offer(self, function: Callable[[], T]) -> Future[T] | None:
        """Have a call made, unless it is cancelled first. None if no thread can start.

        That is so once the main thread has ended, and past the system's limit.
        """
        with suppress(RuntimeError):
            if (pool := self._pool) is None:
                count = max(min(usable_cores() - 1, _MOST_THREADS), 1)
                pool = self._pool = _pool_class()(count, "dtdbind")
                _running.add(self)
            return pool.submit(function)
        return None

    def stop(self) -> None:
        """Wait for the tasks that have begun, and end the threads."""
        pool, self._pool = self._pool, None
        _running.discard(self)
        if pool is not None:
            # The garbage collector may call this on one of the threads, which cannot wait.
            with suppress(RuntimeError):
                pool.shutdown(cancel_futures=True)


_running: set[Threads] = set()


def _stop_all() -> None:
    """A forked child has no helper threads, so none may be in the middle of a task."""
    for threads in list(_running):
        threads.stop()


@cache
def _pool_class() -> type[ThreadPoolExecutor]:
    """Imported on first use, because that takes as long as scanning a megabyte or two."""
    from concurrent.futures import ThreadPoolExecutor

    # The last hook runs first, and ours must run before the pool's own takes its lock.
    if sys.platform != "win32":
        os.register_at_fork(before=_stop_all)
    return ThreadPoolExecutor
