"""The copy of the runtime that a package carries."""

from __future__ import annotations

from pathlib import Path

from ..core.stamp import RUNTIME


def runtime_copy(folder: Path) -> dict[Path, str]:
    return {
        folder / module.relative_to(RUNTIME): module.read_text("utf-8")
        for module in Path(RUNTIME).rglob("*.py")
    }
