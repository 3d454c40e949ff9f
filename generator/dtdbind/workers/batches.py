"""Handing items to a pool in batches, and putting the results back in order."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

_MOST_ITEMS = 512
_WAITING_PER_SLOT = 8


class BatchResult(NamedTuple):
    """A batch's results, up to the item that raised `error` if one did."""

    results: list[Any]
    seconds: float = 0
    error: Exception | None = None


class Pool(Protocol):
    slots: int
    """How many batches it takes at once."""

    batch_seconds: float
    """How long a batch should take, for the cost of sending it not to matter."""

    def submit(self, key: int, batch: Sequence[Any]) -> None: ...

    def collect(self) -> dict[int, BatchResult]:
        """Wait a while for batches to finish."""


def attempt(work: Callable[[Any], Any], batch: Sequence[Any]) -> BatchResult:
    results = []
    began = time.perf_counter()
    try:
        for item in batch:
            results.append(work(item))
    except Exception as error:  # raised again in the process that asked
        error.add_note(traceback.format_exc())  # pickling drops the traceback
        return BatchResult(results, error=error)
    return BatchResult(results, time.perf_counter() - began)


def in_order(pool: Pool, items: Sequence[Any]) -> Iterator[Any]:
    """Each item's result. Few batches run or wait for their turn, so memory stays flat."""
    waiting: dict[int, BatchResult] = {}  # by the index of the first item
    sent = given = running = 0
    size = 1
    while given < len(items):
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
        if (outcome := waiting.pop(given, None)) is not None:
            yield from outcome.results
            if outcome.error is not None:
                raise outcome.error
            given += len(outcome.results)
            continue
        for key, outcome in pool.collect().items():
            waiting[key] = outcome
            running -= 1
            rate = len(outcome.results) / max(outcome.seconds, 1e-6)
            size = max(1, min(int(rate * pool.batch_seconds), 2 * size, _MOST_ITEMS))
