"""The copy of the runtime that a package carries."""

from __future__ import annotations

from pathlib import Path


def runtime_copy(folder: Path) -> dict[Path, str]:
    runtime = Path(__file__).parents[1] / "runtime"
    return {
        folder / module.relative_to(runtime): module.read_text("utf-8")
        for module in runtime.rglob("*.py")
    }
