"""How a package gets the runtime: from an installed dtdbind, or as a copy of its own."""

from __future__ import annotations

from pathlib import Path
from textwrap import indent

from .. import runtime

REQUIREMENT = f"dtdbind>=0.{runtime.VERSION},<0.{runtime.VERSION + 1}"
"""The releases that a package without a copy can run on, as pip spells it."""

_SOURCE = Path(runtime.__file__).parent
# The runtime's insides are written for mypy. A project's pyright should pass over them.
_FOR_PYRIGHT = (
    "# pyright: basic, reportArgumentType=false, reportAttributeAccessIssue=false\n"
    "# pyright: reportOptionalMemberAccess=false, reportReturnType=false\n"
)


def runtime_copy(folder: Path) -> dict[Path, str]:
    """The text of each file of a copy in `folder`. Nothing that is compiled goes along."""
    files = {
        folder / path.relative_to(_SOURCE): _FOR_PYRIGHT + path.read_text("utf-8")
        for path in _SOURCE.rglob("*.py")
    }
    files[folder / "LICENSE"] = (_SOURCE / "LICENSE").read_text("utf-8")
    # Build tools often ship only a package's `.py` files, so one of those has the notice too.
    notice = indent(files[folder / "LICENSE"], "# ").replace("\n\n", "\n#\n")
    files[folder / "__init__.py"] = f"#\n{notice}{files[folder / '__init__.py']}"
    return files
