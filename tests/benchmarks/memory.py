"""How much a new process grows in a job. Linux reports it, so C libraries count too."""

import copy
import gc
import importlib
import re
from pathlib import Path

import reading
from peers import GenerateDS

KEEP_ONE_IN = 1000


def _megabytes(key):
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{key}:\s*(\d+) kB", status)[1]) * 1024 / 1e6


def held(tool_class, job, files, folder):
    """The megabytes that stay in use while the job's result for every file is held."""
    work = getattr(tool_class(files, folder), job)
    before = _megabytes("VmRSS")
    _results = [work(path) for path in files.paths]
    gc.collect()
    return _megabytes("VmRSS") - before


def peak(tool_class, job, files, folder):
    """The most megabytes that were in use at a time during the job."""
    work = getattr(tool_class(files, folder), job)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _megabytes("VmRSS")
    _results = [work(path) for path in files.paths]
    return _megabytes("VmHWM") - before


class Dtdbind:
    def __init__(self, files, folder):
        self.package = importlib.import_module(files.package)

    def visit_all(self, path):
        reading.visit(document := self.package.load(path))
        return document

    def visit_players(self, path):
        document = self.package.load(path)
        for player in document.iter(self.package.Player):
            _ = player.name
        return document

    def stream(self, path):
        for programme in self.package.stream(path, self.package.Programme):
            reading.programme_row(programme)

    def stream_and_keep(self, path):
        programmes = self.package.stream(path, self.package.Programme)
        return [each for n, each in enumerate(programmes) if n % KEEP_ONE_IN == 0]


class Lxml:
    def __init__(self, files, folder):
        pass

    def visit_all(self, path):
        reading.lxml_visit(tree := reading.parse(path))
        return tree

    def visit_players(self, path):
        tree = reading.parse(path)
        for player in tree.iter("Player", "player"):
            player.get("name")
        return tree

    def stream(self, path):
        for programme in reading.iterparse(path, "programme"):
            reading.lxml_programme_row(programme)

    def stream_and_keep(self, path):
        programmes = enumerate(reading.iterparse(path, "programme"))
        return [copy.deepcopy(each) for n, each in programmes if n % KEEP_ONE_IN == 0]


class EagerGenerateDS(GenerateDS):
    """It builds every object at once, however few are visited. It has no stream."""

    visit_all = GenerateDS.read
    visit_players = GenerateDS.load


def rows(inputs):
    """Each row's title and files, the function that measures it, and its job."""
    for files in (inputs.replays(), inputs.maps()):
        yield "Held after a visit of every element", files, held, "visit_all"
        yield "Held after a visit of the players", files, held, "visit_players"
    for title, job in (
        ("Peak of `stream`", "stream"),
        ("The same, with one record in 1,000 kept", "stream_and_keep"),
    ):
        for megabytes in (5, 50):
            yield title, inputs.listing(megabytes), peak, job
