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
from contextlib import suppress
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import IO, cast

from ..errors import DtdbindError
from .batches import BatchResult, run_items

_IDLE_SECONDS = 10

_Request = tuple[bytes, bytes]
"""A function and a batch of items, both pickled."""


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


class _Child:
    """A child process that serves one run. Requests and replies are pickled over pipes."""

    def __init__(self, run_id: str, folder: str) -> None:
        self.run_id = run_id
        # With -P and absolute paths, no file among the user's data can hide a module.
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path},
        )

    def request(self, request: _Request) -> bytes:
        try:
            _send(request, cast("IO[bytes]", self._process.stdin))
            reply: bytes = pickle.load(cast("IO[bytes]", self._process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            self.end()
            raise ChildProcessError("the process died") from None
        return reply

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


_children: dict[int, _Child] = {}
"""By thread of the worker, the child that ran its last batch."""


def _error_reply(message: str) -> bytes:
    return pickle.dumps(BatchResult([], error=DtdbindError(message)))


def run_batch(
    run_id: str, wanted_version: str, folder: str, work: bytes, batch: bytes
) -> bytes:
    """Run a batch in a child process, and return its pickled `BatchResult`.

    Only the child unpickles `work` and `batch`, so the worker itself imports no
    bindings.
    """
    child = _children.get(threading.get_ident())
    if child is None or child.run_id != run_id or not child.is_alive():
        if child:
            child.end()
        if (installed := version("dtdbind")) != wanted_version:
            return _error_reply(
                f"dtdbind is version {installed} there; install {wanted_version}"
            )
        if not os.path.isdir(folder):
            return _error_reply(
                f"the working directory {folder} does not exist there;"
                " run the command from a folder that the workers share"
            )
        child = _children[threading.get_ident()] = _Child(run_id, folder)
    return child.request((work, batch))


def _read_requests(pipe: IO[bytes], requests: SimpleQueue[_Request]) -> None:
    """Queue the worker's requests. If the worker dies, end this process, even in mid-batch."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _reply_to(request: _Request) -> bytes:
    try:
        work, batch = map(pickle.loads, request)
    except Exception as error:  # unpickling imports modules, which the worker may lack
        return _error_reply(str(error))
    return pickle.dumps(run_items(work, batch))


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
    requests: SimpleQueue[_Request] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(pipe, requests)).start()
    # Nobody tells us when the run is over, so stop when no batch has come for a while.
    with suppress(Empty):
        while True:
            _send(_reply_to(requests.get(timeout=_IDLE_SECONDS)), replies)


if __name__ == "__main__":
    try:
        _serve()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    os._exit(1)  # a normal exit would wait for the thread that reads requests
