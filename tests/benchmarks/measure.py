"""Timing the same job in several processes, which take turns, and comparing their answers."""

import gc
import importlib
import multiprocessing
import os
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import zip_longest
from typing import NamedTuple
from unittest.mock import patch

from inputs import Files


def cpu_time():
    """CPU seconds of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def unchanged(value):
    return value


class Case(NamedTuple):
    """One job on one set of files. Each function is called for each file."""

    files: Files
    ours: Callable  # takes the generated package and a path
    theirs: Callable  # takes a path
    comparable: Callable = unchanged  # makes the two answers comparable; not timed
    is_parallel: bool = False  # whether wall time counts, besides CPU time
    threads: int = 0  # that share out the files; with none, the main thread reads them


class Seconds(NamedTuple):
    cpu: float
    wall: float


def with_package(name, function, path):
    return function(sys.modules.get(name) or importlib.import_module(name), path)


def _start(folder):
    os.chdir(folder)
    warnings.simplefilter("ignore")


@contextmanager
def process(plain=False):
    """Gives a function that makes calls in one new process, in an empty folder."""
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn) as pool,
    ):
        with patch.dict(os.environ, {"DTDBIND_PURE_PYTHON": "1"} if plain else {}):
            pool.submit(_start, folder).result()
        yield lambda *call: pool.submit(*call).result()


def _answers(function, paths, comparable):
    """The answer for each file. This first pass also loads what is loaded only once."""
    return {path: comparable(function(path)) for path in dict.fromkeys(paths)}


def _call_each(function, paths):
    for path in paths:
        function(path)


def _seconds(function, paths, threads):
    gc.collect()
    cpu, wall = cpu_time(), time.perf_counter()
    if threads:
        shared = iter(paths)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(_call_each, [function] * threads, [shared] * threads))
    else:
        _call_each(function, paths)
    return Seconds(cpu_time() - cpu, time.perf_counter() - wall)


def _require_same(ours, theirs):
    for path, answer in ours.items():
        if answer != theirs[path]:
            left, right = repr(answer), repr(theirs[path])
            pairs = enumerate(zip_longest(left, right))
            start = max(0, next(at for at, (a, b) in pairs if a != b) - 60)
            sys.exit(
                f"{path}: the answers differ\n"
                f"  ours:   {left[start : start + 200]}\n"
                f"  theirs: {right[start : start + 200]}"
            )


def compare(case, passes, plain):
    """The best `Seconds` for a pass: theirs, ours and, if `plain`, ours as plain Python.

    Plain Python takes much the longest, so it has one timed pass.
    """
    ours = partial(with_package, case.files.package, case.ours)
    paths = case.files.paths
    with ExitStack() as stack:
        sides = [
            (stack.enter_context(process()), case.theirs),
            (stack.enter_context(process()), ours),
        ]
        if plain:
            sides.append((stack.enter_context(process(plain=True)), ours))
        expected, *found = [
            call(_answers, function, paths, case.comparable) for call, function in sides
        ]
        for answers in found:
            _require_same(answers, expected)
        times = [[] for _ in sides]
        for number in range(passes):
            for side, (call, function) in enumerate(sides[:2] if number else sides):
                times[side].append(call(_seconds, function, paths, case.threads))
    return [Seconds(*map(min, zip(*side, strict=True))) for side in times]
