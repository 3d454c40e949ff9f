"""`make bench`: prints Markdown tables, and draws the chart for docs/performance.md.

`make bench BENCH=--quick` only shows that it works: few files, one round, a chart in .build/.
"""

import os
import platform
import sys
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import scaling
from documents import compare, process
from inputs import expanded, family, listings, shipped

ROOT = Path(__file__).parents[2]
QUICK = "--quick" in sys.argv
CHART = ROOT / (".build" if QUICK else "docs") / "performance.svg"
ROUNDS, SHRINK = (1, 10) if QUICK else (3, 1)
MB = 10**6 // SHRINK
WORKS = {
    "read": "read",
    "stream": "`stream`",
    "write": "`to_xml`",
    "writer": "`writer`",
    "unchecked_writer": "`writer(check=False)`",
    "edit": "load, edit, save",
    "to_dict": "`load` and `to_dict`",
    "validate_file": "`validate --bindings`",
    "validate_tree": "`load` and `validate`",
    "text": "`to_text`",
    "select": "`iter` of two classes",
    "position": "`position`",
    "indent": "`to_xml(indent=2)`",
    "from_dict": "`from_dict` and `to_xml`",
    "convert": "`convert --each`",
}
CHARTED = ("read", "stream", "write", "writer", "edit", "to_dict", "validate_file")


def table(title, head, rows):
    lines = [f"| {' | '.join(line)} |" for line in [head, ["---"] * len(head), *rows]]
    print(f"## {title}\n", *lines, "", sep="\n", flush=True)


def plan(shared, xmltv, folder):
    """Each comparison: the files, the peer and the works."""
    checks = ("validate_file", "validate_tree")
    for given in (
        ("replays", "hsreplay", "hsreplay", ("Tag", "value", 12345)),
        ("maps", "game", "triplea", ("Cost", "quantity", 12345)),
    ):
        format = shipped(*given, shared, folder)
        format = format._replace(files=format.files[::SHRINK])
        whole = format._replace(dtd=format.flat)
        yield whole, "lxml", ("read", "write", *checks, "memory")
        yield format, "generateDS", ("read", "write", "edit", "memory")
        yield format, "xsdata", ("read", "write", "memory")
        yield format, "xmltodict", ("to_dict",)
        if format.name == "replays":  # the extension adds little to the maps
            yield whole, "generateDS, with our extension", ("read",)
            yield format, "python-hsreplay", ("read", "write", "memory")
    for size in (MB, 10 * MB):
        format = listings(xmltv, f"XMLTV of {size / 1e6:g} MB", 1, size, folder)
        writers = ("write", "indent", "writer", "unchecked_writer")
        works = ("read", "stream", *writers, *checks, "text", "select", "position")
        yield format, "lxml", works + ("memory",) * (size > MB)
        yield format, "xmltodict", ("to_dict", "from_dict", "convert")
    yield listings(xmltv, "small XMLTV", 2000 // SHRINK, 2000, folder), "lxml", ["read"]
    for name in ("JATS", "XHTML", "MusicXML", "DBus"):
        format = expanded(family(name, shared, folder), folder)
        size = sum(path.stat().st_size for path in format.files)
        format = format._replace(files=format.files * (3 * MB // size + 1))
        if name in ("JATS", "XHTML"):
            yield format, "lxml", ("read", "write", *checks, "memory")
            yield format, "xmltodict", ("to_dict",)
        else:
            yield format, "lxml", ["read"]


def label(result):
    count = len(set(result.files))
    return f"{count:,} {result.format}" if count > 1 else result.format


def times(ratios):
    return [f"{ratio:.2f}x" if ratio >= 0.1 else f"{ratio:.2g}x" for ratio in ratios]


def report(results):
    def megabytes(result):
        return f"{sum(path.stat().st_size for path in result.files) / 1e6:.1f}"

    sides = ["Against", "Compiled", "Plain"]
    table(
        "Speed",
        ["Work", "Files", *sides, "MB of XML", "Compiled, ms"],
        [
            [
                *(title, label(r), r.peer, *times(r.ratios())),
                *(megabytes(r), f"{1e3 * sum(r.sides[0]):.1f}"),
            ]
            for work, title in WORKS.items()
            for r in results
            if r.work == work
        ],
    )
    table(
        "Reading each third of the files, compiled (and plain)",
        ["Files", "Against", "1, 4, 7 ...", "2, 5, 8 ...", "3, 6, 9 ..."],
        [
            [label(r), r.peer]
            + ["{} ({})".format(*times(r.ratios(slice(n, None, 3)))) for n in range(3)]
            for r in results
            if r.work == "read" and r.format in ("replays", "maps")
        ],
    )
    table(
        "Memory",
        ["Files", *sides, "MB of XML", "Compiled, MB"],
        [
            [
                label(r),
                r.peer,
                *times(r.ratios()),
                megabytes(r),
                f"{r.sides[0][0] / 1e6:.1f}",
            ]
            for r in results
            if r.work == "memory"
        ],
    )


def draw(results):
    from matplotlib import pyplot

    pyplot.rcParams |= {"svg.hashsalt": "dtdbind", "svg.fonttype": "none"}
    shown = [
        r
        for work in CHARTED
        for r in results
        if r.work == work and r.format != f"XMLTV of {MB / 1e6:g} MB"
    ]
    figure, panels = pyplot.subplots(1, 2, figsize=(12, 8), layout="constrained")
    for panel, is_lxml in zip(panels, (True, False), strict=True):
        rows = [r for r in shown if (r.peer == "lxml") == is_lxml]
        for side, name, colour in ((0, "compiled", "#3b6ea5"), (1, "plain", "#b4c7dc")):
            places = [at + 0.4 * side - 0.2 for at in range(len(rows))]
            ratios = [r.ratios()[side] for r in rows]
            bars = panel.barh(places, ratios, 0.4, color=colour, label=name)
            panel.bar_label(bars, fmt="%.2f" if is_lxml else "%.1f", padding=3, size=8)
        names = [
            f"{WORKS[r.work].replace('`', '')}: {r.format}"
            + f"\n{r.peer}" * (not is_lxml)
            for r in rows
        ]
        panel.set_yticks(range(len(rows)), names, size=9)
        panel.axvline(1, color="black", linewidth=0.8, zorder=0)
        panel.set_title(f"Times as fast as {'lxml' if is_lxml else 'the other tools'}")
        panel.margins(0.1, 0.01)
        panel.spines[["top", "right"]].set_visible(False)
        panel.invert_yaxis()
    panels[1].legend(loc="lower right", frameon=False)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def both_ways(*call):
    for is_plain in (False, True):
        with process(is_plain) as run:
            yield run(*call)


def main(shared, folder):
    peers = ("lxml", "generateDS", "xsdata", "hsreplay", "xmltodict")
    print(
        f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores;",
        ", ".join(f"{peer} {version(peer)}" for peer in peers),
        end="\n\n",
    )
    xmltv, results = family("XMLTV", shared, folder), []
    for format, peer, works in plan(shared, xmltv, folder):
        print(f"{format.name} against {peer}", file=sys.stderr)
        rounds = 1 if peer == "xsdata" else ROUNDS
        results += compare(format, peer, works, rounds, folder)
    report(results)
    draw(results)
    usual, tenfold = (
        list(both_ways(scaling.operations, shared, size, min(ROUNDS, 2), folder))
        for size in (1, 2 if QUICK else 10)
    )
    table(
        "Growth",
        ["Operation", "Usual, ms", "Ten times, ms", "Growth", "Ten times, plain, ms"],
        [
            [
                *(name, f"{1e3 * s:.1f}", f"{1e3 * tenfold[0][name]:.0f}"),
                *(f"{tenfold[0][name] / s:.1f}x", f"{1e3 * tenfold[1][name]:.0f}"),
            ]
            for name, s in usual[0].items()
        ],
    )
    sizes = (10 * MB, 100 * MB)
    streams = [scaling.streaming(xmltv, size, folder) for size in sizes]
    table(
        "Time and peak memory of streams",
        ["Work", *(f"{size / 1e6:g} MB of XMLTV" for size in sizes)],
        [
            [name, *("{:.1f} s, {:.0f} MB".format(*each[name]) for each in streams)]
            for name in scaling.STREAMS
        ],
    )
    table(
        "Generating",
        ["DocBook", "dtdbind", "xsdata", "Ratio"],
        [
            [name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x"]
            for name, (ours, theirs) in scaling.generation(shared, folder).items()
        ],
    )
    compiled, plain = both_ways(scaling.start_up, folder)
    table(
        "Start-up",
        ["Command", "Compiled, ms", "Plain, ms"],
        [
            [name, f"{1e3 * s:.0f}", f"{1e3 * plain[name]:.0f}"]
            for name, s in compiled.items()
        ],
    )


if __name__ == "__main__":
    if "DTDBIND_SHARED" not in os.environ:
        sys.exit("set DTDBIND_SHARED to the folder that holds corpus/ and families/")
    # An installed tool has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        sys.path.insert(0, name)
        main(Path(os.environ["DTDBIND_SHARED"]).resolve(), Path(name))
