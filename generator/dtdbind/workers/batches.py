"""Hands items to a pool of workers in batches, and puts the results back in order."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

_MAX_BATCH_ITEMS = 512
_WAITING_PER_SLOT = 8


class BatchResult(NamedTuple):
    """A batch's results, up to the item that raised `error` if one did."""

    results: list[Any]
    seconds: float = 0
    error: Exception | None = None


class Pool(Protocol):
    """What `in_order` needs of `LocalPool` and `ClusterPool`."""

    slots: int
    """How many batches may be submitted at a time."""

    batch_seconds: float
    """How long a batch must take so that the cost of sending it does not matter."""

    def submit(self, key: int, batch: Sequence[Any]) -> None: ...

    def collect(self) -> dict[int, BatchResult]:
        """Wait a while, and return the batches that have finished, by their keys."""

    def close(self) -> None: ...


def run_items(work: Callable[[Any], Any], batch: Sequence[Any]) -> BatchResult:
    """Call `work` on each item, in a worker process."""
    results = []
    began = time.perf_counter()
    try:
        for item in batch:
            results.append(work(item))
    except Exception as error:  # raised again in the process that asked
        import traceback  # slow to import, and only errors need it

        error.add_note(traceback.format_exc())  # pickling drops the traceback
        return BatchResult(results, error=error)
    return BatchResult(results, time.perf_counter() - began)


def in_order(pool: Pool, items: Sequence[Any]) -> Iterator[Any]:
    """Yield each item's result.

    Batches start with one item, and grow until they take `pool.batch_seconds`. Only a
    few are running or waiting at a time, so memory does not grow with the number of
    items.
    """
    waiting: dict[int, BatchResult] = {}  # by the index of the first item
    sent = yielded = running = 0
    size = 1
    while yielded < len(items):
        while (
            sent < len(items)
            and running < pool.slots
            and len(waiting) < _WAITING_PER_SLOT * pool.slots
        ):
            # Batches shrink towards the end, so that the workers finish together.
            count = max(1, min(size, (len(items) - sent) // (2 * pool.slots)))
            pool.submit(sent, items[sent : sent + count])
            sent += count
            running += 1
        if (result := waiting.pop(yielded, None)) is not None:
            yield from result.results
            if result.error is not None:
                raise result.error
            yielded += len(result.results)
            continue
        for key, result in pool.collect().items():
            waiting[key] = result
            running -= 1
            rate = len(result.results) / max(result.seconds, 1e-6)
            size = max(
                1, min(int(rate * pool.batch_seconds), 2 * size, _MAX_BATCH_ITEMS)
            )
