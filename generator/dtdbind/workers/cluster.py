"""Sends items to a Dask cluster. `remote` is the workers' side of it."""

from __future__ import annotations

import logging
import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import distributed

from ..errors import DtdbindError
from .local import ITEMS_AHEAD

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
            from dtdbind.workers.remote import run_task
        except ImportError:
            return get_worker().address, None
        return get_worker().address, run_task(*arguments)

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


def _threads(client: Any, address: str, timeout: float) -> int:
    """How many threads the cluster has now. If it has none, wait this long for some."""
    deadline = time.monotonic() + timeout
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise DtdbindError(
                f"the Dask scheduler at {address} has no workers;"
                f" start some with: dask worker {address}"
            )
        time.sleep(0.1)
    return int(threads)


def _outcome(worker: str, reply: bytes | None) -> object:
    if reply is None:
        raise DtdbindError(
            f"the worker at {worker} has no dtdbind;"
            f" install dtdbind {version('dtdbind')} on every worker"
        )
    if isinstance(outcome := pickle.loads(reply), DtdbindError):
        raise DtdbindError(f"on the worker at {worker}: {outcome}")
    return outcome


def map_on_cluster(
    work: Callable[[Any], Any], items: Sequence[object], address: str
) -> Generator[object, None, None]:
    """The outcome of each item, in order."""
    run_id, client = os.urandom(8).hex(), _connect(address)
    arguments = run_id, version("dtdbind"), os.getcwd(), pickle.dumps(work)
    futures: deque[Any] = deque()
    sent, patience = 0, _RECOUNT_SECONDS
    try:
        threads = _threads(client, address, _FIRST_WORKER_SECONDS)
        counted_at = time.monotonic()
        while futures or sent < len(items):
            # The cluster may grow and shrink.
            if time.monotonic() > counted_at + _RECOUNT_SECONDS:
                threads = _threads(client, address, _REPLACEMENT_SECONDS)
                counted_at = time.monotonic()
            while sent < len(items) and len(futures) < ITEMS_AHEAD * threads:
                future = client.submit(
                    _task(),
                    *arguments,
                    pickle.dumps(items[sent]),
                    key=f"dtdbind-{run_id}-{sent}",
                    priority=-sent,  # an item that is redone holds up all later results
                    retries=2,
                )
                futures.append(future)
                sent += 1
            try:
                reply = futures[0].result(timeout=patience)
            except TimeoutError:
                if futures[0].done():  # the result is slow to come over the network
                    patience += _RECOUNT_SECONDS
            else:
                futures.popleft()
                yield _outcome(*reply)
    except DtdbindError:
        raise
    except (_dask.KilledWorker, ChildProcessError):
        raise DtdbindError(
            "the same files ended several workers, perhaps out of memory;"
            " see the workers' logs"
        ) from None
    except Exception as error:
        raise DtdbindError(
            f"lost the Dask cluster at {address}: {error!r};"
            " check the scheduler, then run the command again"
        ) from None
    finally:
        # The scheduler drops the tasks of a client that is gone.
        with suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)
