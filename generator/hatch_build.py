"""Adds the compiled modules to each wheel. Without a C compiler, the wheel is plain Python."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CoreHook(BuildHookInterface):  # type: ignore[type-arg]  # they vary by release
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, str(Path(self.root, "generator")))
        from dtdbind.compile import build, put_in_place

        try:
            modules = build()
        except Exception as error:  # each compiler fails in ways of its own
            self.app.display_warning(
                f"dtdbind's core was not built, so it will run slower: {error}"
            )
            return
        if version == "editable":
            put_in_place(modules)
        else:
            build_data |= {"pure_python": False, "infer_tag": True}
            build_data["force_include"] |= {
                str(file): path.as_posix() for path, file in modules.items()
            }
