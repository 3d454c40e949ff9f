"""Time dtdbind against lxml and the binding tools, and print Markdown tables.

Set DTDBIND_SHARED to the folder that holds corpus/ and families/. Each ratio is the
other's time divided by ours, so above 1 we are ahead. It is of CPU time, or of wall
time with that of CPU time in brackets. The times go to standard error.
"""

import argparse
import os
import platform
import subprocess
import sys
from importlib.metadata import distributions, version
from pathlib import Path

import memory
import peers
from inputs import Inputs
from jobs import ARTICLE_JOBS, JOBS
from measure import compare, process

NAMES = [*JOBS, *ARTICLE_JOBS, "peers", "memory"]


def print_table(title, head, rows):
    if rows:
        lines = [f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]]
        print(f"## {title}\n", *lines, "", sep="\n", flush=True)


def format_ratio(ratio):
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.3f}"


def ratios(name, case, options):
    """The cell for the compiled core and, unless it is left out, the ratio for plain Python."""
    theirs, ours, *plain = sides = compare(case, options.passes, options.plain)
    times = ", ".join(
        f"{label} {1e3 * side.cpu:.1f} ms ({1e3 * side.wall:.1f} in wall time)"
        for label, side in zip(("theirs", "ours", "plain"), sides, strict=False)
    )
    print(f"{name}, {case.files.label}: {times}", file=sys.stderr)
    cell = format_ratio(theirs.cpu / ours.cpu)
    if case.is_parallel:
        cell = f"{format_ratio(theirs.wall / ours.wall)} ({cell})"
        return cell, [theirs.wall / each.wall for each in plain]
    return cell, [theirs.cpu / each.cpu for each in plain]


def job_cells(name, cases, options):
    """The compiled ratio for each set of files, and the range of the plain ones."""
    found = {case.files.label: ratios(name, case, options) for case in cases}
    cells = ["; ".join(f"{label}: {cell}" for label, (cell, _) in found.items())]
    if options.plain:
        plain = sorted(ratio for _, (ratio,) in found.values())
        low, high = format_ratio(plain[0]), format_ratio(plain[-1])
        cells.append(low if low == high else f"{low} to {high}")
    return cells


def print_jobs(heading, jobs, inputs, options):
    rows = [
        [title, *job_cells(name, cases(inputs), options)]
        for name, (title, cases) in jobs.items()
        if name in options.jobs
    ]
    print_table(heading, ["Job", "Compiled", *["Plain"] * options.plain], rows)


def is_installed(peer):
    return any(distributions(name=peer.distribution))


def peer_rows(inputs, options):
    for peer, files in (
        (peers.GenerateDS, inputs.replays()),
        (peers.GenerateDS, inputs.maps()),
        (peers.Xsdata, inputs.replays()),
        (peers.Xsdata, inputs.maps()),
        (peers.PythonHsreplay, inputs.replays()),
    ):
        name = peer.distribution
        if not is_installed(peer):
            print(f"{name} is not installed: `make bench` has it", file=sys.stderr)
            continue
        print(f"peers, {files.label}: {name}", file=sys.stderr)
        paths, sides = peers.compare(peer, files, inputs.folder, options.plain)
        cells = [
            f"{theirs / ours:.1f}" + "".join(f" ({theirs / s:.1f})" for s in plain)
            for theirs, ours, *plain in zip(*sides, strict=True)
        ]
        yield [f"{name} {version(name)}", f"{len(paths)} {files.label}", *cells]


def print_peers(inputs, options):
    print_table(
        "Times as fast as the binding tools" + " (plain Python)" * options.plain,
        ["Against", "Files", "Read", "Write", "Load, edit, save"],
        list(peer_rows(inputs, options)),
    )


def print_memory(inputs, options):
    columns = {"Compiled": memory.Dtdbind}
    if options.plain:
        columns["Plain"] = memory.Dtdbind
    columns["lxml"] = memory.Lxml
    if is_installed(peers.GenerateDS):
        columns["generateDS"] = memory.EagerGenerateDS

    def cell(column, files, measure, job):
        if not hasattr(columns[column], job):
            return ""
        with process(plain=column == "Plain") as call:
            return f"{call(measure, columns[column], job, files, inputs.folder):.1f}"

    rows = [
        [title, files.label, *(cell(column, files, *how) for column in columns)]
        for title, files, *how in memory.rows(inputs)
    ]
    print_table("Memory, in MB", ["Job", "Files", *columns], rows)


def print_versions():
    command = [sys.executable, "-m", "dtdbind", "--version"]
    ours = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    print(
        f"{ours.strip()}; Python {platform.python_version()} on {os.cpu_count()}",
        f"{platform.machine()} cores; lxml {version('lxml')}\n",
    )


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "jobs", nargs="*", default=NAMES, help=f"all, or some of: {', '.join(NAMES)}"
    )
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path(__file__).parents[2] / ".build" / "benchmarks",
        help="where generated files and packages are kept between runs",
    )
    parser.add_argument(
        "--passes", type=int, default=3, help="timed passes, of which the best counts"
    )
    parser.add_argument(
        "--no-plain", dest="plain", action="store_false", help="leave out plain Python"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.jobs if name not in NAMES]:
        parser.error(f"no job is named {unknown[0]}; choose from {', '.join(NAMES)}")
    if options.passes < 1:
        parser.error("--passes must be at least 1")
    if "DTDBIND_SHARED" not in os.environ:
        parser.error("set DTDBIND_SHARED to the folder of corpus/ and families/")
    return options


def main():
    options = parse_options()
    folder = options.folder.resolve()
    inputs = Inputs(Path(os.environ["DTDBIND_SHARED"]).resolve(), folder)
    # Every new process finds the generated packages, and has bytecode as if installed.
    sys.path.append(str(inputs.packages))
    search_path = [os.environ.get("PYTHONPATH"), str(inputs.packages)]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
    os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    print_versions()
    print_jobs("Times as fast as lxml", JOBS, inputs, options)
    print_jobs("Finding and editing, against lxml", ARTICLE_JOBS, inputs, options)
    if "peers" in options.jobs:
        print_peers(inputs, options)
    if "memory" in options.jobs:
        print_memory(inputs, options)


if __name__ == "__main__":
    main()
