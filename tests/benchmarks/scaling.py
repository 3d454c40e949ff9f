"""Each operation at a usual size and at ten times that."""

import copy
import os
import subprocess
import sys
import time

from contenders import KEEP_ORDER, call
from documents import DTDS
from lxml import etree

from dtdbind_formats import hsreplay, triplea

MAP = "corpus/triplea/World_At_War.xml"
REPLAY = "corpus/hsreplay/druid_vs_warlock.xml"


def best(action, rounds=3, clock=time.process_time):
    times = []
    for _ in range(rounds):
        started = clock()
        action()
        times.append(clock() - started)
    return min(times)


def command(*arguments, cwd):
    """Wall time for a command, whose findings do not matter here."""

    def run():
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True
        )
        assert (
            done.returncode in (0, 1) and b"Traceback" not in done.stderr
        ), done.stderr

    return best(run, clock=time.perf_counter)


def grown_map(shared, times, path):
    """A valid map with `times` as many territories, connections, attachments and placements."""
    tree = etree.parse(shared / MAP)
    for element in tree.xpath(
        "//territory | //connection | //attachment | //unitPlacement"
    ):
        for number in range(1, times):
            element.addnext(twin := copy.deepcopy(element))
            for key in {"territory": ["name"], "connection": ["t1", "t2"]}.get(
                twin.tag, ()
            ):
                twin.set(key, f"{twin.get(key)} #{number}")
    tree.write(path)


def wide_dtd(count, extra=""):
    return "".join(
        (
            f"<!ELEMENT e{n} (e{2 * n + 1}?, e{2 * n + 2}*)><!ATTLIST e{n} id ID #IMPLIED {extra}>"
            if 2 * n + 2 < count
            else f"<!ELEMENT e{n} (#PCDATA)>"
        )
        for n in range(count)
    )


def operations(shared, times, work):
    """Seconds for each operation."""
    path = work / f"map{times}.xml"
    grown_map(shared, times, path)
    (work / "old.dtd").write_text(wide_dtd(100 * times))
    (work / "new.dtd").write_text(wide_dtd(100 * times, "new CDATA #REQUIRED"))
    document = triplea.load(path)
    names = [territory.name for territory in document.iter(triplea.Territory)]
    land, new_names = document.get(triplea.Territory, names[0]), iter("xyz")
    dtd, tool = etree.DTD(DTDS / "game.dtd"), ("-m", "dtdbind")

    def add_and_save():
        loaded = triplea.load(path)
        loaded.root.map.territories.append(triplea.Territory(name="Atlantis"))
        loaded.save(work / "saved.xml")

    return {
        "load": best(lambda: triplea.load(path)),
        "stream the attachments": best(
            lambda: sum(1 for _ in triplea.stream(path, triplea.Attachment))
        ),
        "iter": best(lambda: sum(1 for _ in document.iter())),
        "get each territory": best(
            lambda: [document.get(triplea.Territory, name) for name in names]
        ),
        "validate": best(document.validate),
        "lxml: parse and validate": best(lambda: dtd.validate(etree.parse(path))),
        "rename": best(lambda: document.rename(land, next(new_names))),
        "load, add a territory, save": best(add_and_save),
        "dtdbind validate": command(
            *tool, "validate", "--bindings", triplea.__name__, path, cwd=work
        ),
        "dtdbind drift": command(
            *tool, "drift", "--dtd", DTDS / "game.dtd", path, cwd=work
        ),
        "dtdbind diff": command(*tool, "diff", "old.dtd", "new.dtd", cwd=work),
    }


def streaming(shared, megabytes, work):
    """Seconds and peak megabytes to stream the blocks of a replay of this size."""
    text = (shared / REPLAY).read_bytes()
    start, end = text.index(b"<Game "), text.index(b"</HSReplay>")
    with (work / "long.xml").open("wb") as file:
        file.write(text[:start])
        file.writelines([text[start:end]] * (megabytes * 10**6 // (end - start)))
        file.write(text[end:])
    code = (
        f"import {hsreplay.__name__} as h; sum(1 for _ in h.stream('long.xml', h.Block));"
        "print([line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line][0])"
    )
    started = time.perf_counter()
    peak = subprocess.run(
        [sys.executable, "-c", code], cwd=work, capture_output=True, check=True
    )
    os.remove(work / "long.xml")
    return time.perf_counter() - started, int(peak.stdout) / 1024


def docbook(shared, work):
    """Wall seconds and lines of Python for generating DocBook, and seconds for starting up."""
    dtd = shared / "families" / "docbook" / "dtd" / "docbookx.dtd"

    def once(*arguments):
        return best(lambda: call(*arguments, cwd=work), 1, time.perf_counter)

    def lines(folder):
        return sum(
            path.read_bytes().count(b"\n") for path in (work / folder).rglob("*.py")
        )

    ours = ("dtdbind", "generate", dtd, "--out", "docbook", "--root", "refentry")
    generation = {
        "generate": once(*ours),
        "generate again, unchanged": once(*ours),
        "generate --check": once(*ours, "--check"),
    }
    xsdata = once("xsdata", "generate", dtd, "--package", "xsdata_docbook", KEEP_ORDER)
    start_up = {
        "import docbook, the first time": once(sys.executable, "-c", "import docbook"),
        "import docbook": command("-c", "import docbook", cwd=work),
        "import dtdbind_formats.triplea": command(
            "-c", f"import {triplea.__name__}", cwd=work
        ),
        "dtdbind --help": command("-m", "dtdbind", "--help", cwd=work),
        "python alone": command("-c", "", cwd=work),
    }
    return generation, xsdata, (lines("docbook"), lines("xsdata_docbook")), start_up
