"""Knowing a file again under another path."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from .inputs import InputFile, Provenance, real_name, size_in


class Relocation(NamedTuple):
    """`provenance` is given if the rows are still right, and need only the new path."""

    file: InputFile
    provenance: Provenance | None = None


def _is_gone(path: str) -> bool:
    """A link that was left in its place does not count."""
    return not os.path.exists(path) or real_name(path) != path


def _likeness(path: str, stamp: str) -> str:
    """The name, size and mtime: all that format 1 has to go by."""
    return f"{os.path.basename(path)} {stamp.rpartition(' ')[0]}"


def find_moves(
    held: Mapping[str, Provenance],
    present: Iterable[InputFile],
    due: Sequence[InputFile],
) -> dict[str, Relocation]:
    """By old path, the held files that are gone and have turned up among those `due`."""
    absent = held.keys() - {file.path for file in present if file.stamp} if due else ()
    gone = sorted(filter(_is_gone, absent), reverse=True)
    sizes = {size_in(held[path].stamp) for path in gone if held[path].digest}
    waiting: dict[str, list[str]] = defaultdict(list)
    for path in gone:
        waiting[held[path].digest or _likeness(path, held[path].stamp)].append(path)
    moves, others = {}, {}
    for file in (file for file in due if gone and file.stamp):
        digest = file.digest() if size_in(file.stamp) in sizes else ""
        if paths := waiting.get(digest) or waiting.get(
            _likeness(file.path, file.stamp)
        ):
            provenance = held[path := paths.pop()]._replace(stamp=file.stamp)
            # Other files may be included from the new place.
            keeps = (
                file.path not in held
                and not provenance.included
                and file.is_as(provenance)
            )
            moves[path] = Relocation(file, provenance if keeps else None)
        else:
            others[PurePath(file.path)] = file
    # What was edited as well is known by its place in a folder that moved.
    folders = dict(_moved_folders(moves))
    for old in (PurePath(path) for path in gone if others and path not in moves):
        places = (
            folders[up] / old.relative_to(up) for up in old.parents if up in folders
        )
        if (place := next(places, None)) in others:
            moves[str(old)] = Relocation(others.pop(place))
    return moves


def _moved_folders(
    moves: Mapping[str, Relocation],
) -> Iterator[tuple[PurePath, PurePath]]:
    pairs = {
        (PurePath(old).parent, PurePath(move.file.path).parent): None
        for old, move in moves.items()
        if os.path.basename(old) == os.path.basename(move.file.path)
    }
    for old, new in pairs:
        while old.name and _is_gone(str(old)):
            yield old, new
            if old.name != new.name:
                break
            old, new = old.parent, new.parent
