"""Timing dtdbind, compiled and not, and a peer, on the same files."""

import gc
import multiprocessing
import os
import re
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple
from unittest.mock import patch

import psutil
from contenders import CONTENDERS

from dtdbind.core import SWITCH


class Result(NamedTuple):
    """Each side has its seconds for each file, or else its bytes for all of them."""

    work: str
    format: str
    peer: str
    files: list
    sides: list[list[float]]  # compiled, plain, the peer

    def ratios(self, part=slice(None)):
        compiled, plain, peer = (sum(side[part]) for side in self.sides)
        return peer / compiled, peer / plain


@contextmanager
def process(is_plain=False):
    """A function that makes calls in one new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        with patch.dict(os.environ, {SWITCH: str(int(is_plain))}):
            pool.submit(warnings.simplefilter, "ignore").result()
        yield lambda *call: pool.submit(*call).result()


@contextmanager
def sides(format, peer, folder):
    with ExitStack() as stack:
        runs = [stack.enter_context(process(plain)) for plain in (False, True, False)]
        for run, name in zip(runs, ("dtdbind", "dtdbind", peer), strict=True):
            run(start, name, format, folder)
        yield runs


tool = None  # of this process


def start(name, format, folder):
    global tool
    sys.path.insert(0, str(folder))
    os.chdir(folder)
    tool = CONTENDERS[name](format, folder)


def elements_in(text):
    return len(re.findall(r"<[^/!?]", text))


def is_usable(path):
    """Whether the tool reads a file and writes back at least half of its elements."""
    with suppress(Exception):
        written = tool.write(tool.read(path))
        return 2 * elements_in(written) >= elements_in(
            path.read_text("utf-8", "replace")
        )
    return False


def seconds(work, files):
    """CPU time for each file. A work's `needs` makes its argument, and is not timed."""
    gc.collect()
    action, times = getattr(tool, work), []
    for path in files:
        given = getattr(tool, action.needs)(path) if hasattr(action, "needs") else path
        started = time.process_time()
        action(given)
        times.append(time.process_time() - started)
    return times


def bytes_held(files):
    """The growth of a new process that holds all the files, so that C libraries count too."""
    before = psutil.Process().memory_info().rss
    _trees = [tool.read(path) for path in files]
    gc.collect()
    return [psutil.Process().memory_info().rss - before]


def compare(format, peer, works, rounds, folder):
    """The result of each work: for each side, the best of some alternating passes."""
    files = format.files
    with sides(format, peer, folder) as runs:
        if peer not in ("lxml", "xmltodict"):
            files = [path for path in files if runs[2](is_usable, path)]
        for work in works:
            if work != "memory":
                passes = [
                    [run(seconds, work, files) for run in runs] for _ in range(rounds)
                ]
                best = [min(side, key=sum) for side in zip(*passes, strict=True)]
                yield Result(work, format.name, peer, files, best)
    if "memory" in works:
        with sides(format, peer, folder) as runs:
            held = [run(bytes_held, files) for run in runs]
        yield Result("memory", format.name, peer, files, held)
