"""Reading and writing gzip, bz2 and xz files. Imported only when one is met."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import IO, TYPE_CHECKING, cast

if TYPE_CHECKING:
    from bz2 import BZ2Decompressor
    from lzma import LZMADecompressor

_COMPRESSED_BLOCK_BYTES = 2**13
_GZIP_LEVEL = 6  # the gzip command's default; Python's is 9, which is much slower


def decompressed(file: IO[bytes], module: ModuleType, size: int) -> Iterator[bytes]:
    """Yield a file's data in chunks of at most `size` bytes, up to its end or its damage.

    `module` is `gzip`, `bz2` or `lzma`.
    """
    if module.__name__ == "bz2":
        yield from _decompress_members(file, module.BZ2Decompressor, size)
    elif module.__name__ == "lzma":
        yield from _decompress_members(file, module.LZMADecompressor, size)
    else:
        with module.open(file) as reader:
            # Unlike `read`, `read1` never holds data that an error would discard.
            while chunk := reader.read1(size):
                yield chunk


def _decompress_members(
    file: IO[bytes],
    new_decompressor: Callable[[], BZ2Decompressor | LZMADecompressor],
    size: int,
) -> Iterator[bytes]:
    """Decompress each member of a file, as `cat a.xz b.xz` makes them.

    `bz2.open` and `lzma.open` cannot be used: they take a damaged member, or the
    zero bytes that may pad one, for the end of the file, and raise no error.
    """
    block = b""
    while True:
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not block:
                block = file.read(_COMPRESSED_BLOCK_BYTES)
                if not block:
                    raise EOFError("the file ends too early")
            if chunk := decompressor.decompress(block, size):
                yield chunk
            block = b""
        block = decompressor.unused_data
        while not (block := block.lstrip(b"\0")):
            if not (block := file.read(_COMPRESSED_BLOCK_BYTES)):
                return


def compressor(file: IO[bytes], module: ModuleType) -> IO[bytes]:
    """A file object that compresses into `file`, and leaves it open when it is closed."""
    if module.__name__ == "gzip":
        # With no name or time in the header, the same data always gives the same file.
        return cast("IO[bytes]", module.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0))
    return cast("IO[bytes]", module.open(file, "wb"))
