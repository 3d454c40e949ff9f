"""Entities that nothing declares: marked in events, and spelt as references in tables."""

from __future__ import annotations

import re
from typing import Any

import pyarrow.compute as pc

from ...runtime.base.syntax import UNRESOLVED

_MARKED = f"{UNRESOLVED}([^{UNRESOLVED}]*){UNRESOLVED}"


def any_in(texts: Any) -> bool:
    return bool(pc.any(pc.match_substring(texts, UNRESOLVED)).as_py())


def all_spelt(texts: Any) -> Any:
    return (
        pc.replace_substring_regex(texts, _MARKED, r"&\1;") if any_in(texts) else texts
    )


def spelt(text: str) -> str:
    return re.sub(_MARKED, r"&\1;", text)


def marked(text: str) -> str:
    return re.sub(r"&([^\s&;]+);", rf"{UNRESOLVED}\1{UNRESOLVED}", text)
