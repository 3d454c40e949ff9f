"""What a change to a member of a class does to the code that uses it."""

from __future__ import annotations

from collections.abc import Iterator

from ...generate.api import PublicMember
from ...runtime.base.errors import quoted
from .api import PublicApi, UnionTypes, subject_of
from .changes import Effect, Finding, Severity, listed, on_code


def compare_members(
    old: PublicApi, before: str, new: PublicApi, after: str
) -> Iterator[Finding]:
    """The effects on the members of the class that was `before` and is now `after`."""
    element = old.definitions[before].source
    for was, now in _paired(old, before, new, after):
        member = was or now
        assert member is not None
        name = f"{before}.{member.name}"
        if was is None:
            message = f"added, as {member.annotation}".removesuffix(", as ")
            rivals = _rivals(old, before, new, member)
            if rivals:
                message += f"; the constructor now takes only one of {listed(rivals)}"
            elif member.required:
                message += "; the constructor requires it"
            verdict = (
                Severity.BREAKS if member.required or rivals else Severity.COMPATIBLE
            )
            effects = [on_code(verdict, name, message)]
        elif now is None:
            effects = [on_code(Severity.BREAKS, name, "removed")]
        elif was == now and was.container == "view":  # most members of a large DTD
            effects = []
        else:
            effects = [*_changed(name, was, now, old.types_of(was), new.types_of(now))]
        yield from ((subject_of(element, member), effect) for effect in effects)


def _rivals(
    old: PublicApi, before: str, new: PublicApi, added: PublicMember
) -> list[str]:
    """The old members that could be passed together, and are now branches of this choice."""
    if added.container != "choice":
        return []
    keys = {f"/{term.strip('<>')}" for term in new.types_of(added)}
    names = [member.name for member in old.members(before) if member.key in keys]
    return names if len(names) > 1 else []


def _paired(
    old: PublicApi, before: str, new: PublicApi, after: str
) -> Iterator[tuple[PublicMember | None, PublicMember | None]]:
    """Pair each old member with its new version. None stands for one that is missing.

    A choice, or a list of several element types, has no XML name to go by. So it is paired
    with a new one that has some of those types.
    """
    left = {member.key: member for member in new.members(after)}
    holding = {
        (member.container, term): member.key
        for member in left.values()
        if member.container in ("ordered", "choice")
        for term in new.types_of(member)
    }
    for member in old.members(before):
        keys = [member.key]
        if member.container in ("ordered", "choice"):
            terms = [(member.container, term) for term in old.types_of(member)]
            heirs = [holding[term] for term in terms if term in holding]
            keys = keys + heirs if member.key in heirs else heirs + keys
        yield member, next((left.pop(key) for key in keys if key in left), None)
    for member in left.values():
        yield None, member


def union_effects(name: str, old: UnionTypes, new: UnionTypes) -> Iterator[Effect]:
    if gained := [shown for term, shown in new.items() if term not in old]:
        message = f"gains {listed(gained)}, so an exhaustive match needs a case"
        yield on_code(Severity.BREAKS, name, message + " for each" * (len(gained) > 1))
    if lost := [shown for term, shown in old.items() if term not in new]:
        yield on_code(Severity.BREAKS, name, f"no longer takes {listed(lost)}")


def _changed(
    name: str,
    old: PublicMember,
    new: PublicMember,
    old_types: UnionTypes,
    new_types: UnionTypes,
) -> Iterator[Effect]:
    if old.name != new.name:
        yield on_code(Severity.BREAKS, name, f"renamed to {new.name}")
    yield from _type_effects(name, old, new, old_types, new_types)
    if new.required and not old.required:
        yield on_code(Severity.BREAKS, name, "the constructor now requires it")
    elif old.required and not new.required:
        yield on_code(
            Severity.COMPATIBLE, name, "the constructor no longer requires it"
        )
    elif old.default != new.default:
        before, after = (
            "None" if m.default is None else quoted(m.default) for m in (old, new)
        )
        yield on_code(Severity.BREAKS, name, f"defaults to {after}, not {before}")
    if old.link_role and old.link_role != new.link_role:
        lost = (
            "get() and rename() no longer go by it"
            if old.link_role == "key"
            else "rename() no longer updates it"
        )
        message = f"no longer a {old.link_role}: {lost}, which mypy cannot see"
        yield on_code(Severity.BREAKS, name, message)


def _shape(member: PublicMember) -> tuple[str, bool]:
    return member.container, member.annotation.endswith("| None")


def _type_effects(
    name: str,
    old: PublicMember,
    new: PublicMember,
    old_types: UnionTypes,
    new_types: UnionTypes,
) -> Iterator[Effect]:
    # Only types that overlap can be described as a union that grew or shrank.
    comparable = not old_types.keys().isdisjoint(new_types) and (
        ("Element" in old_types) == ("Element" in new_types)
    )
    if (old.container, new.container) == ("list", "view"):
        message = "now a view of an ordered list, so a MutableSequence and no list"
        yield on_code(Severity.BREAKS, name, message)
    elif (old.container, new.container) == ("view", "list"):
        yield on_code(Severity.COMPATIBLE, name, "now a list, no longer a view")
    elif old.annotation == "str" and new.annotation.startswith("Literal["):
        # The value is not named, so that hundreds of these can be shown as one line.
        yield on_code(Severity.BREAKS, name, "retyped from str to a fixed Literal")
    elif _shape(old) != _shape(new) or not comparable:
        message = f"retyped from {old.annotation} to {new.annotation}"
        yield on_code(Severity.BREAKS, name, message)
    if comparable:
        yield from union_effects(name, old_types, new_types)
