"""What has no peer: growth at ten times the size, peak memory, generating and importing."""

import copy
import resource
import shutil
import subprocess
import sys
import time

from contenders import KEEP_ORDER, call
from inputs import DTDS, listing, programmes
from lxml import etree

from dtdbind_formats import triplea

MAP = "corpus/triplea/World_At_War.xml"
PEAK = """
import atexit, pathlib
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(status.read_text().split("VmHWM:")[1].split()[0]))
"""
STREAMS = {
    "`stream`": "for _ in tv.stream('long.xml', tv.Programme): pass",
    "`stream` into `writer`": (
        "with tv.writer('written.xml', tv.Tv()) as out:\n"
        " for each in tv.stream('long.xml', tv.Programme): out.write(each)"
    ),
    "`convert --each`": (
        "from dtdbind.cli import dtdbind\n"
        "dtdbind(['convert', 'long.xml', '--bindings', tv.__name__,"
        " *'--each programme --to jsonl --out written.jsonl'.split()])"
    ),
}


def clock():
    """CPU seconds, with those of the commands that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best(action, rounds):
    times = []
    for _ in range(rounds):
        started = clock()
        action()
        times.append(clock() - started)
    return min(times)


def python(*arguments, cwd):
    """Run a command, whose findings do not matter here."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True)
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr
    return done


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


def wide_dtd(count):
    """One element with this many optional children."""
    names = [f"e{number}" for number in range(count)]
    leaves = "".join(f"<!ELEMENT {name} EMPTY>" for name in names)
    return f"<!ELEMENT top ({'?, '.join(names)}?)>{leaves}"


def operations(shared, times, rounds, folder):
    """Seconds for each operation."""
    grown_map(shared, times, path := folder / "map.xml")
    (folder / "old.dtd").write_text(wide_dtd(300 * times))
    (folder / "new.dtd").write_text(wide_dtd(300 * times + 1))
    document = triplea.load(path)
    lands = list(document.iter(triplea.Territory))
    bindings = ("--bindings", triplea.__name__, path)

    def dtdbind(*arguments):
        shutil.rmtree(folder / "out", ignore_errors=True)
        python("-m", "dtdbind", *arguments, cwd=folder)

    def add_and_save():
        loaded = triplea.load(path)
        loaded.root.map.territories.append(triplea.Territory(name="Atlantis"))
        loaded.save(folder / "saved.xml")

    actions = {
        "`load`": lambda: triplea.load(path),
        "`get` each territory": lambda: [
            document.get(triplea.Territory, land.name) for land in lands
        ],
        "`validate`": document.validate,
        "`rename` a territory": lambda: document.rename(lands[0], f"{lands[0].name}x"),
        "`rename_all` of every territory": lambda: document.rename_all(
            [(land, f"{land.name}y") for land in lands]
        ),
        "load, add a territory, save": add_and_save,
        "`dtdbind validate`": lambda: dtdbind("validate", *bindings),
        "`dtdbind convert`": lambda: dtdbind("convert", *bindings, "--to", "json"),
        "`dtdbind export`": lambda: dtdbind("export", *bindings, "--out", "out"),
        "`dtdbind drift`": lambda: dtdbind("drift", "--dtd", DTDS / "game.dtd", path),
        "`dtdbind diff`": lambda: dtdbind("diff", "old.dtd", "new.dtd"),
    }
    return {name: best(action, rounds) for name, action in actions.items()}


def streaming(xmltv, size, folder):
    """Seconds and peak megabytes for each way through a listing of this many bytes."""
    listing(programmes(xmltv), size, folder / "long.xml")
    found = {}
    for name, code in STREAMS.items():
        started = clock()
        done = python("-c", f"{PEAK}import {xmltv.package} as tv\n{code}", cwd=folder)
        done.check_returncode()
        found[name] = clock() - started, int(done.stdout) / 1024
    return found


def generation(shared, folder):
    """Seconds and lines of Python for DocBook: ours, and xsdata's."""
    dtd = shared / "families" / "docbook" / "dtd" / "docbookx.dtd"

    def once(*arguments):
        return best(lambda: call(*arguments, cwd=folder), 1)

    def lines(package):
        paths = (folder / package).rglob("*.py")
        return sum(path.read_bytes().count(b"\n") for path in paths)

    ours = ("dtdbind", "generate", dtd, "--out", "docbook", "--root", "refentry")
    xsdata = once("xsdata", "generate", dtd, "--package", "xsdata_docbook", KEEP_ORDER)
    return {
        "generate, s": (once(*ours), xsdata),
        "generate again, unchanged, s": (once(*ours), xsdata),
        "thousand lines": (lines("docbook") / 1e3, lines("xsdata_docbook") / 1e3),
    }


def start_up(folder):
    """Seconds for a new process, once the bytecode is there."""
    commands = {
        "`import docbook`": ("-c", "import docbook"),
        f"`import {triplea.__name__}`": ("-c", f"import {triplea.__name__}"),
        "`dtdbind --help`": ("-m", "dtdbind", "--help"),
        "Python alone": ("-c", ""),
    }
    return {
        name: best(lambda command=command: python(*command, cwd=folder), 4)
        for name, command in commands.items()
    }
