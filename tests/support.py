"""Helpers for all the tests."""

import difflib
import importlib.util
import itertools
import json
import os
import subprocess
import sys
import tracemalloc
import warnings
from pathlib import Path
from unittest.mock import patch

import black
import pytest
from lxml import etree

from dtdbind import pipeline
from dtdbind.binding.project import Job
from dtdbind.generate import disk

ROOT = Path(__file__).parent.parent
DTDS = ROOT / "dtds"
SAMPLES = ROOT / "docs" / "samples"
SHARED = Path(os.environ["DTDBIND_SHARED"]) if "DTDBIND_SHARED" in os.environ else None

SEEDS = range(int(os.environ.get("DTDBIND_ROUNDS", 15)))

GIT_USER = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_COMMITTER_NAME": "Test",
    "EMAIL": "test@example.org",
}
"""The environment in which git commits, whatever the machine's settings are."""

_NO_SHARED = "set DTDBIND_SHARED to the folder of real files"
needs_shared = pytest.mark.skipif(SHARED is None, reason=_NO_SHARED)

_numbers = itertools.count()


def shared(pattern):
    """Parameters: each real file that matches, or one that is skipped with the reason."""
    if SHARED is None:
        return [pytest.param(None, marks=needs_shared)]
    paths = sorted(SHARED.glob(pattern))
    assert paths, f"nothing in {SHARED} matches {pattern}"
    return [pytest.param(path, id=str(path.relative_to(SHARED))) for path in paths]


def run(*arguments, cwd=None, **options):
    """Run the command line as a user would. No run may end in a traceback."""
    command = [sys.executable, "-m", "dtdbind", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def mypy(*paths, cwd):
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--no-error-summary",
        *map(str, paths),
    ]
    return subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8"
    ).stdout


def pyright(*paths, cwd):
    """The file, line and message of each complaint."""
    command = [sys.executable, "-m", "pyright", "--outputjson", *map(str, paths)]
    command += ["--pythonpath", sys.executable]
    quiet = os.environ | {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}  # or it looks for news
    done = subprocess.run(command, cwd=cwd, capture_output=True, env=quiet)
    return [
        (Path(each["file"]).name, each["range"]["start"]["line"] + 1, each["message"])
        for each in json.loads(done.stdout)["generalDiagnostics"]
    ]


def ruff(*paths, cwd):
    """What ruff finds by the project's own rules."""
    command = [sys.executable, "-m", "ruff", "check", "--quiet", "--no-cache"]
    command += ["--config", ROOT / "pyproject.toml", *paths]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True).stdout


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def generate(job):
    """Generate a package, and import it under a name of its own."""
    disk.apply(pipeline.plan(job).changes)
    name = f"generated_{next(_numbers)}"
    spec = importlib.util.spec_from_file_location(name, job.out / "__init__.py")
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def bind(folder, dtd, settings=None, extension=None, roots=(), **options):
    """The package for a DTD, settings and extension given as text."""
    given = {"dtd": dtd, "settings": settings, "extension": extension}
    names = {
        "dtd": "schema.dtd",
        "settings": "settings.toml",
        "extension": "extension.dtd",
    }
    write(folder, {names[key]: text for key, text in given.items() if text is not None})
    paths = {
        key: folder / names[key] for key, text in given.items() if text is not None
    }
    return generate(
        Job(
            **paths,
            out=folder / "pkg",
            tests=folder / "tests",
            roots=tuple(roots),
            **options,
        )
    )


def is_formatted(*folders):
    """Whether black would leave the Python files in these folders as they are."""
    texts = [
        path.read_text("utf-8") for folder in folders for path in folder.glob("*.py")
    ]
    return all(black.format_str(text, mode=black.Mode()) == text for text in texts)


def quietly(function, *arguments):
    """Call something that may warn of drift."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*arguments)


def line_changes(before, after):
    """The lines removed and added between two files' bytes, as "-line" and "+line"."""
    lines = [
        text.decode("utf-8", "replace").splitlines(keepends=True)
        for text in (before, after)
    ]
    changes = list(difflib.unified_diff(*lines, n=0))[2:]
    return [line for line in changes if not line.startswith("@@")]


def lxml_tree(data):
    return etree.fromstring(data, etree.XMLParser(no_network=True, huge_tree=True))


def peak_memory(work, *arguments):
    """The most that a call has allocated at a time.

    pathlib interns names. Now and then that has Python rebuild its table of them,
    which takes megabytes, so it is turned off. So are the helper threads, whose
    share depends on timing.
    """
    cores = "dtdbind.runtime.base.threads.usable_cores"
    with patch("sys.intern", str), patch(cores, lambda: 1):
        tracemalloc.start()
        try:
            work(*arguments)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def lines_run(work):
    """How many lines of Python a generator runs after its first `yield`."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    next(work)
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        next(work, None)
    finally:
        sys.settrace(before)
    return count
