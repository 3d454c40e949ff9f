"""A pool of local processes, with a pipe each.

The standard pools share one queue, and can wait for ever when a worker dies
while writing to it. The standard executor also cannot stop in mid-task.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from ..errors import DtdbindError
from .batches import BatchResult, attempt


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
            pipe.send(attempt(work, pipe.recv()))


@contextmanager
def _death_explained() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise DtdbindError(
            "a worker died, perhaps out of memory; try fewer --jobs"
        ) from None


class LocalPool:
    batch_seconds = 0.05

    def __init__(self, work: Callable[[Any], Any], jobs: int) -> None:
        self.slots = jobs
        self._work = work
        self._processes: list[multiprocessing.Process] = []
        self._idle: list[Connection] = []
        self._busy: dict[Connection, int] = {}

    def _start(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.Process(
            target=_serve, args=(self._work, theirs), daemon=True
        )
        with theirs:  # with the worker holding the only copy, its death ends the pipe
            process.start()
        self._processes.append(process)
        return ours

    def submit(self, key: int, batch: Sequence[Any]) -> None:
        pipe = self._idle.pop() if self._idle else self._start()
        self._busy[pipe] = key
        with _death_explained():
            pipe.send(batch)

    def collect(self) -> dict[int, BatchResult]:
        ready = wait(list(self._busy))
        pipes = [pipe for pipe in self._busy if pipe in ready]
        self._idle += pipes
        with _death_explained():
            return {self._busy.pop(pipe): pipe.recv() for pipe in pipes}

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.join()
        for pipe in (*self._idle, *self._busy):
            pipe.close()
