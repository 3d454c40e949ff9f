"""`dtdbind convert`: from XML to JSON or JSON Lines, and back."""

from __future__ import annotations

import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TypeVar

from ...errors import DtdbindError
from ...runtime.base.files import CHUNK_BYTES, BinaryOutput, Output, Replacement
from ...runtime.element import Element
from ...runtime.interface import Interface
from .envelope import Envelope
from .json_file import BadFileError, JsonFile

T = TypeVar("T")

_SPOOLED_BYTES = 2**20
# The json module writes a number only from a float, which would lose digits. So a decimal
# is written as a string that starts with NUL, which XML cannot hold, and then unquoted.
_QUOTED_DECIMAL = re.compile(r'"\\u0000([^"]*)"')


def _as_string(value: Decimal | date | time) -> str:
    """The values of a flat row that JSON has no type for."""
    return f"\0{value}" if isinstance(value, Decimal) else value.isoformat()


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, separators=(",", ":"), default=_as_string
)


def _line(data: object) -> bytes:
    """JSON on one line."""
    text = "".join(_QUOTED_DECIMAL.split(_ENCODER.encode(data)))
    if not text.isascii():
        for mark in "\x85\u2028\u2029":  # some readers end a line at these
            text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text.encode()


@dataclass(kw_only=True)
class Converter:
    """Converts files item by item, and counts the files and items.

    An item is an element that is named in `each`, or else a whole document.
    `form` is what to write: "json", "jsonl" or "xml". With `is_many`, JSON is an array
    even if there is only one item. `report` is given each error and warning.
    `advance` is called for each item, with its file and the bytes read from that so far.
    """

    package: Interface
    form: str
    flat: bool
    each: Sequence[str]
    envelope: Envelope | None
    includes: Path | None
    is_many: bool
    report: Callable[[str], None]
    advance: Callable[[Path, int], None]
    converted: int = 0
    failed: int = 0
    items: int = 0

    def convert(self, files: Sequence[Path], path: Path | None) -> None:
        """Write the items of the good files to `path`, or else to the standard output.

        If every file is bad, `path` stays as it was.
        """
        if path is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        if self.envelope is not None:
            self._into_envelope(self.envelope, files, path or sys.stdout.buffer)
        elif path is None:
            self._end_to_end(files, sys.stdout.buffer)
        else:
            with closing(Replacement(path)) as target:
                if self._end_to_end(files, target):
                    target.finish()
                    target.commit()
        sys.stdout.flush()

    def _attempt(self, file: Path, work: Callable[[], int]) -> bool:
        """Run the work for one file, which gives its number of items. Report it if it fails."""
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                count = work()
        except BadFileError as error:
            self.report(str(error))
        except RecursionError:
            self.report(f"{file}: it nests too deeply for Python's json module")
        else:
            for warning in caught:
                self.report(f"warning: {warning.message}")
            self.converted, self.items = self.converted + 1, self.items + count
            return True
        self.failed += 1
        return False

    def _dicts(self, file: Path) -> Iterator[object]:
        try:
            dicts = self.package.to_dicts(file, self.each, self.includes, self.flat)
            for data, size in dicts:
                self.advance(file, size)
                yield data
        except self.package.error as error:
            raise BadFileError(str(error)) from None

    def _elements(self, file: Path, use: Callable[[Element], T]) -> Iterator[T]:
        """Make an element of each object in a JSON file, and yield what `use` gives for it."""
        for data in (source := JsonFile(file)):
            self.advance(file, source.size)
            try:
                yield use(self.package.from_dict(data, self.each))
            except self.package.error as error:
                if isinstance(error, OSError):
                    raise  # the output has failed, not this file
                message = error.message
                if not self.each and getattr(error, "steps", None) == ():
                    message += " (if the file holds records, pass --each)"
                raise source.error(message) from None

    def _end_to_end(self, files: Sequence[Path], target: BinaryOutput) -> bool:
        """Write XML documents, JSON Lines or a JSON array. False if no file was good."""
        before, is_array = self.items, self.form == "json" and self.is_many

        def write(file: Path, out: BinaryOutput) -> int:
            nonlocal is_array
            if self.form == "xml":
                texts = self._elements(file, self.package.to_bytes)
            else:
                texts = map(_line, self._dicts(file))
            if self.form == "json" and not is_array:
                # A file of several documents needs an array after all.
                is_array = len(first := [*islice(texts, 2)]) > 1
                texts = chain(first, texts)
            count = 0
            for count, text in enumerate(texts, 1):
                if is_array:
                    out.write(b",\n" if count > 1 or self.items > before else b"[\n")
                out.write(text if is_array or self.form == "xml" else text + b"\n")
            if not count and self.form == "xml":
                raise BadFileError(f"{file}: it holds no document")
            return count

        converted = self.converted
        for file in files:
            if len(files) == 1:
                self._attempt(file, partial(write, file, target))
                continue
            # A file that turns out bad must leave nothing among the others.
            with SpooledTemporaryFile(_SPOOLED_BYTES) as spool:
                if self._attempt(file, partial(write, file, spool)):
                    spool.seek(0)
                    while chunk := spool.read(CHUNK_BYTES):
                        target.write(chunk)
        if is_array and self.converted > converted:
            target.write(b"\n]\n" if self.items > before else b"[]\n")
        return self.converted > converted

    def _into_envelope(
        self, envelope: Envelope, files: Sequence[Path], target: Output
    ) -> None:
        """Write the records of all the files as one XML document."""

        def count(file: Path, use: Callable[[Element], object] = id) -> int:
            return sum(1 for _ in self._elements(file, use))

        def write(good: Sequence[Path]) -> int:
            with self.package.writer(target, envelope.root, envelope.parent) as out:
                return sum(count(file, out.write) for file in good)

        if len(files) == 1:
            self._attempt(files[0], partial(write, files))
            return
        # A writer cannot take back what it was given, so each file is first tried.
        before = self.items
        good = [file for file in files if self._attempt(file, partial(count, file))]
        if good and write(good) != self.items - before:
            raise DtdbindError(
                "a file did not read the same twice; if it is a pipe, convert it alone"
            )
