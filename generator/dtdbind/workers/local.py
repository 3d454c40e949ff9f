"""A pool of local processes, each with a pipe of its own.

The standard library's pools share one queue, and can wait for ever if a worker dies
while writing to it. `ProcessPoolExecutor` also cannot stop a task that is running.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any

from ..errors import DtdbindError
from .batches import BatchResult, run_items

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    import resource
    from multiprocessing.connection import Connection


def _max_processes() -> int:
    """How many workers the system lets one process look after."""
    if sys.platform == "win32":
        return 61  # it can wait for 64 handles, and Python needs a few
    else:
        # Each worker takes three file descriptors. Leave some for the command itself.
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return (
            sys.maxsize if limit == resource.RLIM_INFINITY else max(1, limit // 4 - 8)
        )


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(work: Callable[[Any], Any], pipe: Connection) -> None:
    # Ctrl-C is for the parent alone, which then ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(run_items(work, pipe.recv()))


@contextmanager
def _explain_dead_worker() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise DtdbindError(
            "a worker died, perhaps out of memory; try fewer --jobs"
        ) from None


class LocalPool:
    batch_seconds = 0.05

    def __init__(self, work: Callable[[Any], Any], jobs: int) -> None:
        self.slots = min(jobs, _max_processes())
        self._work = work
        self._processes: list[multiprocessing.Process] = []
        self._idle: list[Connection] = []
        self._busy: dict[Connection, int] = {}

    def _start(self) -> Connection:
        local_end, worker_end = multiprocessing.Pipe()
        process = multiprocessing.Process(
            target=_serve, args=(self._work, worker_end), daemon=True
        )
        # Once our copy of the worker's end is closed, its death closes the pipe.
        with worker_end:
            process.start()
        self._processes.append(process)
        return local_end

    def submit(self, key: int, batch: Sequence[Any]) -> None:
        pipe = self._idle.pop() if self._idle else self._start()
        self._busy[pipe] = key
        with _explain_dead_worker():
            pipe.send(batch)

    def collect(self) -> dict[int, BatchResult]:
        ready = wait(list(self._busy))
        pipes = [pipe for pipe in self._busy if pipe in ready]
        self._idle += pipes
        with _explain_dead_worker():
            return {self._busy.pop(pipe): pipe.recv() for pipe in pipes}

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.join()
        for pipe in (*self._idle, *self._busy):
            pipe.close()
