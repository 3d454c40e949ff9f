"""References that a DTD cannot declare."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple


class Reference(NamedTuple):
    """Says that an attribute holds the key of an element of one of the kinds in `to`.

    With `by`, the value of that other attribute picks the kinds from `cases`.
    A value in which the pattern `unless` is found is no reference.
    """

    to: tuple[str, ...] = ()
    by: str = ""
    cases: Mapping[str, tuple[str, ...]] | None = None
    unless: str = ""

    def targets(self, value: str, selector: str | None) -> tuple[str, ...]:
        if self.unless and re.search(self.unless, value):
            return ()
        return self.to if self.cases is None else self.cases.get(selector or "", ())
