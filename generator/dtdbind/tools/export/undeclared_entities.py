"""References to entities that nothing declares.

The parser's events give such an entity's name between two UNRESOLVED characters. The
tables hold it as it was written, `&name;`. These functions convert between the two.
"""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.base.syntax import UNRESOLVED

_MARKED = f"{UNRESOLVED}([^{UNRESOLVED}]*){UNRESOLVED}"


def any_in(texts: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring(texts, UNRESOLVED)).as_py())


def all_as_references(texts: pa.Array) -> pa.Array:
    return (
        pc.replace_substring_regex(texts, _MARKED, r"&\1;") if any_in(texts) else texts
    )


def as_references(text: str) -> str:
    return re.sub(_MARKED, r"&\1;", text)


def as_marks(text: str) -> str:
    return re.sub(r"&([^\s&;]+);", rf"{UNRESOLVED}\1{UNRESOLVED}", text)
