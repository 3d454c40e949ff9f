"""`make bench`: prints Markdown tables, and draws the chart for docs/performance.md."""

import os
import platform
import sys
import tempfile
import warnings
from pathlib import Path

import documents
import scaling

CHART = Path(__file__).parents[2] / "docs" / "performance.svg"
WORK = {
    "read": "read",
    "write": "write",
    "edit": "load, edit, save",
    "memory": "memory",
}


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    print(
        "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines),
        end="\n\n",
        flush=True,
    )


def comparisons(shared, work):
    """For each format and peer: the files used, and each kind of work's two figures."""
    for format in documents.formats(shared, work):
        for peer in format.peers:
            yield format, peer, *documents.compare(format, peer, work)
            if peer == "generateDS" and format.extension:
                extended = documents.with_extension(format, work)
                yield format, f"{peer}, with our extension", *documents.compare(
                    extended, peer, work
                )


def draw(results):
    from matplotlib import pyplot

    pyplot.rcParams |= {
        "svg.hashsalt": "dtdbind",
        "svg.fonttype": "none",
        "font.size": 10,
    }
    rows = [
        (f"{format.name}: {peer}", found)
        for format, peer, _, found in results
        if found and peer != "lxml"
    ]
    figure, panels = pyplot.subplots(
        1, 2, figsize=(10, 3.6), sharey=True, layout="constrained"
    )
    for panel, kind in zip(panels, ("read", "write"), strict=True):
        ratios = [found[kind][1] / found[kind][0] for _, found in rows]
        panel.bar_label(
            panel.barh([name for name, _ in rows], ratios, color="#3b6ea5"),
            fmt="%.1fx",
            padding=3,
        )
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set(
            title=f"{kind}: times as fast as the peer", xlim=(0, 1.15 * max(ratios))
        )
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def main(shared, work):
    print(
        f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n"
    )
    results = list(comparisons(shared, work))
    draw(results)
    table(
        ["Files", "Peer", *WORK.values()],
        [
            [f"{count} of {len(format.files)} {format.name}", peer]
            + [
                f"{found[kind][1] / found[kind][0]:.2f}x" if kind in found else "-"
                for kind in WORK
            ]
            for format, peer, count, found in results
        ],
    )
    table(
        [
            "Our own figures",
            "MB of XML",
            "read, s",
            "write, s",
            "load, edit, save, s",
            "MB held",
        ],
        [
            [
                format.name,
                f"{sum(path.stat().st_size for path in format.files) / 1e6:.1f}",
            ]
            + [f"{found[kind][0]:.3f}" for kind in ("read", "write")]
            + [
                f"{found['edit'][0]:.3f}" if "edit" in found else "-",
                f"{found['memory'][0] / 1e6:.1f}",
            ]
            for format, peer, _, found in results
            if peer == "generateDS" and found
        ],
    )
    generation, xsdata, lines, start_up = scaling.docbook(shared, work)
    table(
        ["DocBook", "dtdbind", "xsdata", "Ratio"],
        [
            *(
                [name, f"{s:.1f} s", f"{xsdata:.1f} s", f"{xsdata / s:.1f}x"]
                for name, s in generation.items()
            ),
            [
                "lines of Python",
                f"{lines[0]:,}",
                f"{lines[1]:,}",
                f"{lines[1] / lines[0]:.1f}x",
            ],
        ],
    )
    table(
        ["Start-up", "Seconds"],
        [[name, f"{seconds:.2f}"] for name, seconds in start_up.items()],
    )
    usual, tenfold = (scaling.operations(shared, times, work) for times in (1, 10))
    table(
        ["Operation", "Usual, ms", "Ten times, ms", "Growth"],
        [
            [
                name,
                f"{1000 * s:.1f}",
                f"{1000 * tenfold[name]:.0f}",
                f"{tenfold[name] / s:.1f}x",
            ]
            for name, s in usual.items()
        ],
    )
    streams = {size: scaling.streaming(shared, size, work) for size in (10, 1000)}
    table(
        ["stream", "Seconds", "Peak MB"],
        [
            [f"{size:,} MB", f"{s:.1f}", f"{peak:.0f}"]
            for size, (s, peak) in streams.items()
        ],
    )


if __name__ == "__main__":
    if "DTDBIND_SHARED" not in os.environ:
        sys.exit("set DTDBIND_SHARED to the folder that holds corpus/ and families/")
    # An installed tool has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        sys.path.insert(0, folder)
        main(Path(os.environ["DTDBIND_SHARED"]).resolve(), Path(folder))
