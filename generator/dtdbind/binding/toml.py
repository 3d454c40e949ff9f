"""Reading TOML, with errors that point at the line."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..errors import DtdbindError
from ..runtime.base.errors import did_you_mean, quoted

T = TypeVar("T")

_NOUNS = {str: "a string", bool: "true or false", list: "a list", dict: "a table"}


class TomlError(DtdbindError):
    """An error in a TOML file. `key` is the key or value that it is about, if any."""

    key = ""


class TomlFile:
    """A TOML file, or with no path an empty one."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        try:
            self._text = path.read_text("utf-8-sig") if path else ""
            self.root: dict[str, Any] = tomllib.loads(self._text)
        except OSError as error:
            raise self.error(
                f"cannot read the file: {error.strerror}; check the path"
            ) from None
        except UnicodeDecodeError:
            raise self.error(
                "TOML must be in UTF-8; save the file in that encoding"
            ) from None
        except (ValueError, RecursionError) as error:
            line = re.search(r"at line (\d+)", str(error))
            at = int(line[1]) if line else self._text.count("\n") + 1
            raise DtdbindError(f"not valid TOML: {error}", path or "", at) from None

    def error(self, message: str, key: str = "") -> TomlError:
        """An error at the first line that has `key`."""
        pattern = rf"^[^#\n]*?(?<![\w@*-]){re.escape(key)}(?![\w@-])"
        found = re.search(pattern, self._text, re.MULTILINE) if key else None
        line = self._text.count("\n", 0, found.end()) + 1 if found else 0
        error = TomlError(message, self.path or "", line)
        error.key = key
        return error

    def typed(self, value: object, expected: type[T], key: str) -> T:
        if not isinstance(value, expected):
            raise self.error(f"{quoted(key)} must be {_NOUNS[expected]}", key)
        return value

    def strings(self, value: object, key: str) -> tuple[str, ...]:
        """A list of strings, which may be given as just one."""
        items = [value] if isinstance(value, str) else self.typed(value, list, key)
        return tuple(self.typed(item, str, key) for item in items)

    def table(
        self, value: object, key: str, allowed: Collection[str] = ()
    ) -> Mapping[str, Any]:
        """A TOML table, which may have only the `allowed` keys if any are given."""
        table: Mapping[str, Any] = self.typed(value, dict, key)
        for name in table:
            if allowed and name not in allowed:
                hint = (
                    did_you_mean(name, allowed)
                    or f"; expected one of {', '.join(allowed)}"
                )
                raise self.error(f"unknown setting {quoted(name)}{hint}", name)
        return table
