"""The command `dtdbind convert`: its options, progress bar and summary."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from ..runtime.base.errors import counted
from ..runtime.base.limits import MAX_DEPTH
from ..tools.convert import Converter
from ..tools.convert.envelope import element_named, envelope_for
from ..tools.convert.targets import is_many, targets_of
from ..tools.packages import interface_of
from ..workers.documents import COMPRESSED
from . import options
from .common import Status, complain, sum_up


class _Progress:
    """A progress bar that counts bytes. A compressed file moves it only when that file is done."""

    def __init__(self, files: list[Path], noun: str, is_hidden: bool) -> None:
        # For each file, where it starts on the bar and how far it can move the bar.
        self._spans: dict[Path, tuple[int, int]] = {}
        total = self._count = self._size = 0
        for file in files:
            size = file.stat().st_size if file.is_file() else 0
            self._spans[file] = total, 0 if file.suffix.lower() in COMPRESSED else size
            total += size
        self._file: Path | None = None
        self.bar = click.progressbar(
            range(total + 1),
            label="Converting",
            hidden=is_hidden,
            item_show_func=lambda _: counted(self._count, noun),
            update_min_steps=0,
            file=sys.stderr,
        )

    def advance(self, file: Path, size: int) -> None:
        self._count += 1
        if size != self._size or file is not self._file:
            self._file, self._size = file, size
            start, most = self._spans[file]
            self.bar.update(start + min(size, most) - self.bar.pos)

    def report(self, message: str) -> None:
        complain(message if self.bar.hidden else f"\r\033[K{message}")


@click.command()
@options.files(required=True)
@options.bindings()
@click.option(
    "--to",
    "form",
    type=click.Choice(["json", "jsonl", "xml"]),
    required=True,
    help="What to write. For xml, the files are JSON or JSON Lines.",
)
@click.option(
    "--each",
    metavar="ELEMENT",
    multiple=True,
    help="Convert these elements one at a time, not whole documents. Repeatable.",
)
@click.option(
    "--flat",
    is_flag=True,
    help="Write rows for data frames, in which a key always has the same type.",
)
@click.option(
    "--root",
    metavar="NAME|XML",
    help="With --to xml and --each, the document that they go in: its root's name, or its XML.",
)
@click.option(
    "--out",
    type=click.Path(readable=False),
    metavar="PATH",
    help="A file for everything, or a folder for a file each. Default: standard output.",
)
@options.includes
@options.suffix
def convert(
    paths: tuple[Path, ...],
    bindings: str,
    form: str,
    each: tuple[str, ...],
    flat: bool,
    root: str | None,
    out: str | None,
    includes: Path | None,
    suffixes: tuple[str, ...],
) -> Status:
    """Turn XML into JSON or JSON Lines, or those into XML.

    A FILE may be a folder. A bad file is reported, and the rest go on.
    """
    has_envelope = form == "xml" and bool(each)
    if root is not None and not has_envelope:
        raise click.UsageError("--root goes with --to xml and --each")
    if flat and form == "xml":
        raise click.UsageError(
            "--flat is for writing JSON; such rows cannot be read back"
        )
    if includes and form == "xml":
        raise click.UsageError("--includes is for reading XML; leave it out")
    package = interface_of(bindings)
    names = [*dict.fromkeys(element_named(package, name) for name in each)]
    targets = targets_of(paths, suffixes, out, form)
    noun = "record" if each else "document"
    progress = _Progress(
        [file for files in targets.values() for file in files],
        noun,
        not sys.stderr.isatty() or (out is None and sys.stdout.isatty()),
    )
    converter = Converter(
        package=package,
        form=form,
        flat=flat,
        each=names,
        envelope=envelope_for(package, names, root, complain) if has_envelope else None,
        includes=includes,
        is_many=bool(each) or (is_many(paths) and [*targets] == [out and Path(out)]),
        report=progress.report,
        advance=progress.advance,
    )
    # The json module recurses, up to four times for a level of XML.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 5 * MAX_DEPTH))
    with progress.bar as bar:
        for target, files in targets.items():
            converter.convert(files, target)
        bar.update(bar.length - bar.pos if bar.length else 0)
    if out is not None or converter.failed or not converter.items:
        done = f"{counted(converter.items, noun)} from {counted(converter.converted, 'file')}"
        complain(sum_up(f"converted {done}", {"failed": converter.failed}))
    return Status.FINDINGS if converter.failed else Status.FINE
