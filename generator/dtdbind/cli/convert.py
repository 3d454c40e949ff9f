"""The command `dtdbind convert`: its options, outputs, progress bar and summary."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import click

from ..errors import DtdbindError
from ..runtime.base.errors import counted
from ..runtime.base.limits import MAX_DEPTH
from ..tools.convert import Converter
from ..tools.convert.envelope import element_named, envelope_for
from ..tools.packages import interface_of
from ..workers.documents import find_documents, is_compressed, size_of
from . import options
from .common import Status, complain, sum_up


class _Progress:
    """A progress bar that counts bytes. A compressed file moves it only when that file is done."""

    def __init__(self, files: list[Path], noun: str, is_hidden: bool) -> None:
        starts = [0, *accumulate(map(size_of, files))]
        self._starts = dict(zip(files, starts, strict=False))
        self._count, self._position = 0, (Path(), 0)
        self.bar = click.progressbar(
            range(starts[-1] + 1),
            label="Converting",
            hidden=is_hidden,
            item_show_func=lambda _: counted(self._count, noun),
            update_min_steps=0,
            file=sys.stderr,
        )

    def advance(self, file: Path, size: int) -> None:
        self._count += 1
        if (file, size) != self._position:
            self._position = file, size
            done = self._starts[file] + (0 if is_compressed(file) else size)
            self.bar.update(done - self.bar.pos)

    def report(self, message: str) -> None:
        complain(message if self.bar.hidden else f"\r\033[K{message}")


def _targets(
    paths: Sequence[Path], files: list[Path], out: str | None, form: str
) -> dict[Path | None, list[Path]]:
    """The input files for each output path. The path None is the standard output."""
    if out is None:
        return {None: files}
    folders = [path for path in paths if path.is_dir()]
    # A new path with no suffix is taken for a folder, if there are several files.
    is_new = not (Path(out).suffix or os.path.exists(out))
    is_folder = out.endswith(("/", os.sep)) or os.path.isdir(out)
    if not (is_folder or (is_new and (folders or len(paths) > 1))):
        return {Path(out): files}
    targets: dict[Path | None, list[Path]] = {}
    for file in files:
        folder = next(filter(file.is_relative_to, folders), file.parent)
        below = file.relative_to(folder)
        stem = below.with_suffix("") if is_compressed(below) else below
        target = Path(out, stem.with_suffix(f".{form}"))
        if (first := targets.setdefault(target, [file])[0]) != file:
            raise DtdbindError(
                f"{first} and {file} would both be written here;"
                " name a folder that holds both, or convert them apart",
                target,
            )
    return targets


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
    usual = (".json", ".jsonl") if form == "xml" else (".xml",)
    files = find_documents(paths, suffixes or usual)
    targets = _targets(paths, files, out, form)
    sources = {os.path.realpath(file) for file in files}
    for target in targets:
        if target and os.path.realpath(target) in sources:
            raise DtdbindError("this is a file to convert; pass another --out", target)
    is_many = len(paths) > 1 or paths[0].is_dir()
    noun = "record" if each else "document"
    is_hidden = not sys.stderr.isatty() or (out is None and sys.stdout.isatty())
    progress = _Progress(files, noun, is_hidden)
    converter = Converter(
        package=package,
        form=form,
        flat=flat,
        each=names,
        envelope=envelope_for(package, names, root, complain) if has_envelope else None,
        includes=includes,
        is_many=bool(each) or (is_many and [*targets] == [out and Path(out)]),
        report=progress.report,
        advance=progress.advance,
    )
    # The json module recurses, up to four times for a level of XML.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 5 * MAX_DEPTH))
    with progress.bar as bar:
        for target in targets:
            converter.convert(targets[target], target)
        bar.update(bar.length - bar.pos if bar.length else 0)
    if out is not None or converter.failed or not converter.items:
        done = f"{counted(converter.items, noun)} from {counted(converter.converted, 'file')}"
        complain(sum_up(f"converted {done}", {"failed": converter.failed}))
    return Status.FINDINGS if converter.failed else Status.FINE
