"""The copy of the runtime that a package carries."""

from __future__ import annotations

from pathlib import Path

from ..core.stamp import RUNTIME, digest_of


def runtime_copy(folder: Path) -> dict[Path, str]:
    files = {
        folder / module.relative_to(RUNTIME): module.read_text("utf-8")
        for module in Path(RUNTIME).rglob("*.py")
    }
    chooser = folder / "base" / "compiled.py"
    files[chooser] = files[chooser].replace(
        'DIGEST = ""', f'DIGEST = "{digest_of(RUNTIME)}"'
    )
    return files
