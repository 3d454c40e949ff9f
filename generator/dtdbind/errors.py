"""Errors that stop a command. The command line prints the message and exits with status 2.

Errors about a document are in `runtime/base/errors.py`.
"""

from __future__ import annotations

from pathlib import Path

from .runtime.base.errors import located


class DtdbindError(Exception):
    """The job cannot be done. The text says where, why and what to do."""

    def __init__(self, message: str, file: Path | str = "", line: int = 0) -> None:
        super().__init__(located(message, str(file), line))
        self.message = message
        self.file = str(file)
        self.line = line


class MalformedDtdError(DtdbindError):
    """A DTD was found, but cannot be understood."""
