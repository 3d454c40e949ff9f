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
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from typing import Any

from ..errors import DtdbindError

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    import resource
    from multiprocessing.connection import Connection

ITEMS_AHEAD = 8
"""For each worker, how far the work may run ahead of a slow item. It bounds the memory."""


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


def outcome_of(work: Callable[[Any], Any], item: object) -> object:
    """The result for an item, or the exception to raise in the process that asked."""
    try:
        return work(item)
    except Exception as error:
        error.add_note(traceback.format_exc())  # pickling drops the traceback
        return error


def _serve(work: Callable[[Any], Any], pipe: Connection) -> None:
    # Ctrl-C is for the parent alone, which then ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(outcome_of(work, pipe.recv()))


def _start(work: Callable[[Any], Any], cleanup: ExitStack) -> Connection:
    pipe, worker_end = multiprocessing.Pipe()
    cleanup.enter_context(pipe)
    process = multiprocessing.Process(
        target=_serve, args=(work, worker_end), daemon=True
    )
    # Once our copy of the worker's end is closed, its death closes the pipe.
    with worker_end:
        process.start()
    cleanup.callback(process.join)
    cleanup.callback(process.kill)
    return pipe


def map_locally(
    work: Callable[[Any], Any], items: Sequence[object], jobs: int
) -> Generator[object, None, None]:
    """The outcome of each item, in order."""
    busy: dict[Any, int] = {}  # by a worker's pipe, the index of its item
    outcomes: dict[int, object] = {}
    sent = yielded = 0
    with ExitStack() as cleanup:
        idle: list[Any] = [
            _start(work, cleanup) for _ in range(min(jobs, _max_processes()))
        ]
        try:
            while yielded < len(items):
                if idle and sent < min(len(items), yielded + ITEMS_AHEAD * jobs):
                    idle[-1].send(items[sent])
                    busy[idle.pop()] = sent
                    sent += 1
                elif yielded in outcomes:
                    yield outcomes.pop(yielded)
                    yielded += 1
                else:
                    ready: list[Any] = wait(busy)
                    outcomes |= {busy.pop(pipe): pipe.recv() for pipe in ready}
                    idle += ready
        except (EOFError, OSError):
            raise DtdbindError(
                "a worker died, perhaps out of memory; try fewer --jobs"
            ) from None
