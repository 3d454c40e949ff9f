"""Reading, writing, saving and memory, for each tool on the same real files."""

import gc
import importlib
import multiprocessing
import re
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from contenders import CONTENDERS, call

from dtdbind.dtd.reader import read_schema

DTDS = Path(__file__).parents[2] / "dtds"
ROUNDS = 3


class Format(NamedTuple):
    name: str
    dtd: Path
    package: str
    files: list[Path]
    edited: tuple[str, str, object]
    peers: tuple[str, ...]
    extension: Path | None = None


def formats(shared, work):
    """The two shipped formats, and XHTML for mixed content."""
    xhtml = shared / "families" / "xhtml"
    dtd = xhtml / "dtd" / "xhtml1-strict.dtd"
    call("dtdbind", "generate", dtd, "--out", "xhtml", cwd=work)
    pages = []
    # No peer can read the DTD's entities.
    for path in sorted((xhtml / "docs").iterdir()):
        pages.append(work / path.name)
        pages[-1].write_text(
            importlib.import_module("xhtml").load(path).root.to_xml(), "utf-8"
        )
    replays, maps = (
        sorted((shared / "corpus" / name).iterdir()) for name in ("hsreplay", "triplea")
    )
    peers = ("generateDS", "xsdata", "lxml")
    return [
        Format(
            "replays",
            DTDS / "hsreplay.dtd",
            "dtdbind_formats.hsreplay",
            replays,
            ("Tag", "value", 12345),
            (*peers, "python-hsreplay"),
            DTDS / "hsreplay-extension.dtd",
        ),
        Format(
            "maps",
            DTDS / "game.dtd",
            "dtdbind_formats.triplea",
            maps,
            ("Cost", "quantity", 12345),
            peers,
            DTDS / "game-extension.dtd",
        ),
        Format("xhtml", dtd, "xhtml", pages, ("Title", "text", "New"), peers),
    ]


def with_extension(format, work):
    """The format under one DTD that includes our extension, so that a peer reads all that we do."""
    elements = read_schema(format.dtd, extension=format.extension).elements.values()
    dtd = work / f"{format.name}-extended.dtd"
    dtd.write_text("\n".join(element.source() for element in elements), "utf-8")
    return format._replace(dtd=dtd)


tool = None  # each contender has a process of its own


def start(name, format, work):
    global tool
    warnings.simplefilter("ignore")
    sys.path.insert(0, str(work))
    tool = CONTENDERS[name](format, work)


def elements_in(text):
    return len(re.findall(r"<[^/!?]", text))


def usable(files):
    """The files that the tool reads and writes back with at least half of their elements."""
    found = []
    for path in files:
        with suppress(Exception):
            if 2 * elements_in(tool.write(tool.read(path))) >= elements_in(
                path.read_text("utf-8")
            ):
                found.append(path)
    return found


def seconds(kind, files, work):
    """CPU time for one pass over the files, which includes freeing each tree."""
    gc.collect()
    total = 0
    for path in files:
        arguments = {"read": [path], "edit": [path, work / "saved.xml"]}.get(kind)
        arguments = arguments or [tool.read(path)]
        started = time.process_time()
        getattr(tool, kind)(*arguments)
        total += time.process_time() - started
    return total


def bytes_held(files):
    """The growth of a new process that holds all the files, so that C libraries count too."""
    before = psutil.Process().memory_info().rss
    _trees = [tool.read(path) for path in files]
    gc.collect()
    return psutil.Process().memory_info().rss - before


def compare(format, peer, work):
    """How many files the peer can use, and for each kind of work our figure and its."""

    def process(name):
        return multiprocessing.get_context("spawn").Pool(1, start, (name, format, work))

    # Generates its classes, or fails where we can see it.
    CONTENDERS[peer](format, work)
    with process("dtdbind") as ours, process(peer) as theirs:
        files = theirs.apply(usable, [format.files])
        results = {}
        for kind in ("read", "write", "edit"):
            if files and hasattr(CONTENDERS[peer], kind):
                rounds = [
                    [
                        side.apply(seconds, (kind, files, work))
                        for side in (ours, theirs)
                    ]
                    for _ in range(ROUNDS)
                ]
                results[kind] = tuple(map(min, zip(*rounds, strict=True)))
    if files:
        with process("dtdbind") as ours, process(peer) as theirs:
            results["memory"] = tuple(
                side.apply(bytes_held, [files]) for side in (ours, theirs)
            )
    return len(files), results
