"""The data types for what `diff` finds."""

from __future__ import annotations

from collections.abc import Collection
from enum import StrEnum
from typing import Literal, NamedTuple, TypeAlias

Scope: TypeAlias = Literal["documents", "code"]
Kind: TypeAlias = Literal[
    "dtd",
    "roots",
    "element",
    "attribute",
    "parameter-entity",
    "entity",
    "notation",
    "setting",
    "code",
    "binding",
]

_MOST_LISTED = 6


class Severity(StrEnum):
    """From the mildest to the most severe. All but the first count as breaking."""

    COMPATIBLE = "compatible"
    MAY_BREAK = "may-break"
    CHANGES_MEANING = "changes-meaning"
    BREAKS = "breaks"


class Subject(NamedTuple):
    """What has changed. For an attribute, `name` is that of its element."""

    kind: Kind
    name: str = ""
    attribute: str = ""


class Effect(NamedTuple):
    """One consequence of a change. `name` is the Python name that it concerns.

    `example` is a document that is valid under the old DTD and not under the new. The
    message does not name its subject, so that similar changes can be shown as one.
    """

    scope: Scope
    verdict: Severity
    message: str
    name: str | None = None
    example: str | None = None


Finding: TypeAlias = tuple[Subject, Effect]


def on_documents(verdict: Severity, message: str, example: str | None = None) -> Effect:
    return Effect("documents", verdict, message, example=example)


def on_code(verdict: Severity, name: str, message: str) -> Effect:
    return Effect("code", verdict, message, name)


class Change(NamedTuple):
    """`old` and `new` are the subject's declarations, where it has them."""

    subject: Subject
    summary: str
    old: str | None
    new: str | None
    effects: tuple[Effect, ...]

    @property
    def breaking(self) -> bool:
        return any(effect.verdict is not Severity.COMPATIBLE for effect in self.effects)


class Comparison(NamedTuple):
    """The changes, breaking ones first. `warnings` are about the inputs."""

    changes: tuple[Change, ...]
    warnings: tuple[str, ...] = ()

    @property
    def breaking(self) -> bool:
        return any(change.breaking for change in self.changes)

    def verdict(self, scope: Scope) -> Severity:
        """The most severe verdict on documents, or on code."""
        effects = (effect for change in self.changes for effect in change.effects)
        verdicts = (effect.verdict for effect in effects if effect.scope == scope)
        return max(verdicts, key=[*Severity].index, default=Severity.COMPATIBLE)


def listed(items: Collection[str]) -> str:
    """The first few items, and how many are left out."""
    if len(items) <= _MOST_LISTED:
        return ", ".join(items)
    shown = [*items][: _MOST_LISTED - 2]
    return f"{', '.join(shown)} and {len(items) - len(shown):,} more"
