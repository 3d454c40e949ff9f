"""What runs on a Dask worker.

A worker lives long, has threads and serves other clients, so the work is not
done in its process. Each run gets child processes instead: they start in the
client's working directory, read the DTD and the bindings afresh, and do not
share one interpreter lock.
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
from queue import SimpleQueue
from typing import IO, Any, cast

from ..errors import DtdbindError
from .batches import BatchResult, attempt

_IDLE_SECONDS = 10


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


class _Child:
    def __init__(self, run: str, folder: str) -> None:
        self.run = run
        # -P and absolute paths: no file among the user's data may hide a module.
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path},
        )

    def ask(self, request: bytes) -> bytes:
        try:
            _send(request, cast("IO[bytes]", self._process.stdin))
            reply: bytes = pickle.load(cast("IO[bytes]", self._process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            self.end()
            raise ChildProcessError("the process died") from None
        return reply

    def rest(self) -> None:
        """Wait for the run's next batch, but not for ever: its client may be gone."""
        timer = threading.Timer(_IDLE_SECONDS, self._expire)
        timer.daemon = True
        _idle[self] = timer
        timer.start()

    def wake(self) -> bool:
        """Take this child from the idle ones, unless another thread was first."""
        if timer := _idle.pop(self, None):
            timer.cancel()
        return timer is not None

    def _expire(self) -> None:
        if self.wake():
            self.end()

    def end(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


_idle: dict[_Child, threading.Timer] = {}


def _refusal(message: str) -> bytes:
    return pickle.dumps(BatchResult([], error=DtdbindError(message)))


def run_batch(run: str, release: str, folder: str, work: bytes, batch: bytes) -> bytes:
    """A pickled `BatchResult`. Only the child unpickles, so the worker imports nothing."""
    child = next((c for c in list(_idle) if c.run == run and c.wake()), None)
    if child is None:
        if (ours := version("dtdbind")) != release:
            return _refusal(f"dtdbind is version {ours} there; install {release}")
        if not os.path.isdir(folder):
            return _refusal(
                f"the working directory {folder} does not exist there;"
                " run the command from a folder that the workers share"
            )
        child = _Child(run, folder)
        if refusal := child.ask(work):
            child.end()
            return refusal
    reply = child.ask(batch)
    child.rest()
    return reply


def _listen(requests: SimpleQueue[bytes]) -> None:
    """Pass requests on, and end the process, even in mid-batch, when the worker is gone."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a user's class prints belongs in the worker's log
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,)).start()
    try:
        work: Any = pickle.loads(requests.get())
        if hasattr(work, "prepare"):
            work.prepare()
    except Exception as error:  # importing runs the user's code
        _send(_refusal(str(error)), replies)
        return
    _send(b"", replies)
    while True:
        _send(pickle.dumps(attempt(work, pickle.loads(requests.get()))), replies)


if __name__ == "__main__":
    try:
        _serve()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    os._exit(1)  # a normal exit would wait for the thread that listens
