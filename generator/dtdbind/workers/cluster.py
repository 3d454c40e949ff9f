"""A pool that sends batches to a Dask cluster. `remote` is the workers' side of it."""

from __future__ import annotations

import logging
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

import distributed

from ..errors import DtdbindError
from .batches import BatchResult

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 5
_REPLACEMENT_SECONDS = 30
_RECOUNT_SECONDS = 1

_dask: Any = distributed  # it says that it is typed, but most of its functions are not


def _task() -> Callable[..., tuple[str, bytes | None]]:
    """The function to submit to Dask.

    Dask pickles a nested function by value, not by name. The scheduler therefore needs
    no dtdbind, and a worker that lacks it can say so.
    """

    def dtdbind(*arguments: Any) -> tuple[str, bytes | None]:
        from distributed import get_worker

        try:
            from dtdbind.workers.remote import run_batch
        except ImportError:
            return get_worker().address, None
        return get_worker().address, run_batch(*arguments)

    return dtdbind


def _connect(address: str) -> Any:
    # Dask logs tracebacks for the failures that are explained here.
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] == "distributed":
            logging.getLogger(name).disabled = True
    example = "such as tcp://10.0.0.5:8786"
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise DtdbindError(f'--scheduler "{address}": give a host and port, {example}')
    try:
        return _dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # each transport has errors of its own
        raise DtdbindError(
            f"cannot reach a Dask scheduler at {address}: {error};"
            " check the address, and that the scheduler is running"
        ) from None


class ClusterPool:
    batch_seconds = 0.5

    def __init__(self, work: Callable[[Any], Any], address: str) -> None:
        self._address = address
        self._run_id = os.urandom(8).hex()
        self._version = version("dtdbind")
        self._work = pickle.dumps(work)
        self._running: dict[Any, int] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._fetch_seconds = _RECOUNT_SECONDS
        self._client = _connect(address)
        try:
            self._count_workers(_FIRST_WORKER_SECONDS)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _explain_errors(self) -> Iterator[None]:
        try:
            yield
        except (_dask.KilledWorker, ChildProcessError):
            raise DtdbindError(
                "the same files ended several workers, perhaps out of memory;"
                " see the workers' logs"
            ) from None
        except (Exception, CancelledError) as error:
            raise DtdbindError(
                f"lost the Dask cluster at {self._address}: {error!r};"
                " check the scheduler, then run the command again"
            ) from None

    def _count_workers(self, timeout: float) -> None:
        """Size the pool to the cluster, which may grow and shrink."""
        deadline = time.monotonic() + timeout
        while True:
            with self._explain_errors():
                threads = sum(self._client.nthreads().values())
            if threads:
                break
            if time.monotonic() > deadline:
                raise DtdbindError(
                    f"the Dask scheduler at {self._address} has no workers;"
                    f" start some with: dask worker {self._address}"
                )
            time.sleep(0.1)
        self.slots = 2 * threads  # for each thread, one batch running and one queued
        self._counted_at = time.monotonic()

    def submit(self, key: int, batch: Sequence[Any]) -> None:
        arguments = self._run_id, self._version, os.getcwd(), self._work
        with self._explain_errors():
            future = self._client.submit(
                _task(),
                *arguments,
                pickle.dumps(batch),
                key=f"dtdbind-{self._run_id}-{key}",
                priority=-key,  # a batch that is redone holds up all later results
                retries=2,
            )
            self._running[future] = key
            future.add_done_callback(self._finished.put)

    def collect(self) -> dict[int, BatchResult]:
        if time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            self._count_workers(_REPLACEMENT_SECONDS)
        try:
            future = self._finished.get(timeout=_RECOUNT_SECONDS)
        except Empty:
            return {}
        with self._explain_errors():
            try:
                worker, reply = future.result(timeout=self._fetch_seconds)
            except TimeoutError:
                # The result died with its worker and is being redone, or is slow to come.
                self._fetch_seconds += _RECOUNT_SECONDS
                self._finished.put(future)
                return {}
        if reply is None:
            raise DtdbindError(
                f"the worker at {worker} has no dtdbind;"
                f" install dtdbind {self._version} on every worker"
            )
        result: BatchResult = pickle.loads(reply)
        if isinstance(result.error, DtdbindError):
            error = DtdbindError(f"on the worker at {worker}: {result.error}")
            result = result._replace(error=error)
        return {self._running.pop(future): result}

    def close(self) -> None:
        # The scheduler drops the tasks of a client that is gone.
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)
