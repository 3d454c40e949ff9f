"""The code that runs on a Dask worker.

A Dask worker lives long, has threads and serves other clients, so we do not work in its
process. Each run of a command gets child processes instead. They start in the command's
working directory, read the DTD and the bindings afresh, and each have their own GIL.
This module is both the parent's side and, run as a script, the child's.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import IO, Any, cast

from ..errors import DtdbindError
from .local import outcome_of

_IDLE_SECONDS = 10

_children: dict[int, tuple[str, subprocess.Popen[bytes]]] = {}
"""By thread of the worker, the run and the child process of its last task."""


def _send(value: object, pipe: Any) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def _error_reply(message: str) -> bytes:
    return pickle.dumps(DtdbindError(message))


def _start(folder: str) -> subprocess.Popen[bytes]:
    # With -P and absolute paths, no file among the user's data can hide a module.
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
    )


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


def run_task(run_id: str, wanted_version: str, folder: str, *request: bytes) -> bytes:
    """Have a child process call a function on an item, and return the pickled outcome.

    The `request` is the two, pickled. Only the child unpickles them, so the worker
    itself imports no bindings.
    """
    last_run, child = _children.get(threading.get_ident(), ("", None))
    if child is None or last_run != run_id or child.poll() is not None:
        if child:
            _end(child)
        if (installed := version("dtdbind")) != wanted_version:
            return _error_reply(
                f"dtdbind is version {installed} there; install {wanted_version}"
            )
        if not os.path.isdir(folder):
            return _error_reply(
                f"the working directory {folder} does not exist there;"
                " run the command from a folder that the workers share"
            )
        child = _start(folder)
        _children[threading.get_ident()] = run_id, child
    try:
        _send(request, child.stdin)
        return bytes(pickle.load(cast("IO[bytes]", child.stdout)))
    except (EOFError, OSError, pickle.UnpicklingError):
        _end(child)
        raise ChildProcessError("the process died") from None


def _read_requests(pipe: IO[bytes], requests: SimpleQueue[Sequence[bytes]]) -> None:
    """Queue the worker's requests. If the worker dies, end this process, even in mid-task."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _reply_to(request: Sequence[bytes]) -> bytes:
    try:
        work, item = map(pickle.loads, request)
    except Exception as error:  # unpickling imports modules, which the worker may lack
        return _error_reply(str(error))
    return pickle.dumps(outcome_of(work, item))


def _serve() -> None:
    """The child's main loop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a user's class prints belongs in the worker's log
    # On Windows, loading a library such as pyarrow's hangs while another thread waits on
    # the standard input. So requests are read from a copy, and the input is left empty.
    pipe = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    requests: SimpleQueue[Sequence[bytes]] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(pipe, requests)).start()
    # Nobody tells us when the run is over, so stop when no task has come for a while.
    with suppress(Empty):
        while True:
            _send(_reply_to(requests.get(timeout=_IDLE_SECONDS)), replies)


if __name__ == "__main__":
    try:
        _serve()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    os._exit(1)  # a normal exit would wait for the thread that reads requests
