"""What ties a built core to the source that it was built from."""

from __future__ import annotations

import os
import zlib
from importlib.machinery import EXTENSION_SUFFIXES

FOLDER = os.path.dirname(os.path.abspath(__file__))
RUNTIME = os.path.join(os.path.dirname(FOLDER), "runtime")

STAMP = os.path.join(FOLDER, f"built{EXTENSION_SUFFIXES[0]}.stamp")
"""It has the `own_digests` at the time of the build, and then the modules' names."""


def digest_of(folder: str, endings: tuple[str, ...] = (".py",)) -> str:
    """Of the source in a folder. It guards against accidents, and every import pays for it."""
    checksum = size = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(names):
            if name.endswith(endings) and not name.startswith("."):
                with open(os.path.join(parent, name), "rb", 0) as file:
                    source = file.read()
                if b"\r" in source:
                    source = source.replace(b"\r\n", b"\n")
                while source.startswith(b"#"):  # a package's copy has a header
                    source = source.partition(b"\n")[2]
                checksum, size = zlib.crc32(source, checksum), size + len(source)
    return f"{checksum:08x}{size:08x}"


def own_digests() -> tuple[str, str]:
    """Of the runtime as a package carries it, and of what only the compiler reads."""
    glue = (digest_of(folder, (".pxd", ".pyx")) for folder in (RUNTIME, FOLDER))
    return digest_of(RUNTIME), "".join(glue)
