"""Reading TOML, with errors that point at the line."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ..dtd.source_text import file_name
from ..errors import DtdbindError
from ..runtime.base.errors import did_you_mean, quoted

T = TypeVar("T")

_NOUNS = {str: "a string", bool: "true or false", list: "a list", dict: "a table"}


class TomlError(DtdbindError):
    """An error in a TOML file. `key` is the key or value that it is about, if any."""

    key = ""


@dataclass(frozen=True)
class Table:
    """The table under `key` in a TOML file, or with no key the whole file."""

    given: Mapping[str, Any]
    path: Path
    file_text: str
    key: str = ""

    def error(self, message: str, name: str = "") -> TomlError:
        """An error at the table's first line, or at the first from there on that has `name`."""
        start = line = 0
        for word in filter(None, (self.key, name)):
            pattern = rf"(?m)^[^#\n]*?(?<![\w@*-]){re.escape(word)}(?![\w@-])"
            if found := re.compile(pattern).search(self.file_text, start):
                start = found.start()
                line = self.file_text.count("\n", 0, start) + 1
        error = TomlError(message, self.path, line)
        error.key = name or self.key
        return error

    def typed(self, value: object, expected: type[T], name: str) -> T:
        if not isinstance(value, expected):
            raise self.error(f"{quoted(name)} must be {_NOUNS[expected]}", name)
        return value

    def get(self, name: str, default: T) -> T:
        """A value, which must have the type of its default."""
        return self.typed(self.given.get(name, default), type(default), name)

    def strings(self, name: str) -> tuple[str, ...]:
        """A list of strings, which may be given as just one."""
        value = self.given.get(name, [])
        items = [value] if isinstance(value, str) else self.typed(value, list, name)
        return tuple(self.typed(item, str, name) for item in items)

    def path_in(self, name: str) -> Path:
        """A path, which is relative to this file."""
        return self.path.parent / file_name(self.get(name, ""))

    def table(self, name: str, short_for: str = "") -> Table:
        """An inner table. With `short_for`, a bare value is that one entry of it."""
        value = self.given.get(name, {})
        if short_for and not isinstance(value, dict):
            value = {short_for: value}
        return replace(self, given=self.typed(value, dict, name), key=name)

    def only(self, allowed: Collection[str]) -> Table:
        """Refuse any other key, and give the table itself."""
        for name in self.given:
            if name not in allowed:
                listed = f"; expected one of {', '.join(allowed)}"
                hint = did_you_mean(name, allowed) or listed
                raise self.error(f"unknown setting {quoted(name)}{hint}", name)
        return self


def read_toml(path: Path | None) -> Table:
    """A file's top-level table. With no path, that is empty."""
    if path is None:
        return Table({}, Path(), "")
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        message = f"cannot read the file: {error.strerror}; check the path"
        raise DtdbindError(message, path) from None
    except UnicodeDecodeError:
        message = "TOML must be in UTF-8; save the file in that encoding"
        raise DtdbindError(message, path) from None
    try:
        return Table(tomllib.loads(text), path, text)
    except (ValueError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        line = int(found[1]) if found else text.count("\n") + 1
        raise DtdbindError(f"not valid TOML: {error}", path, line) from None
