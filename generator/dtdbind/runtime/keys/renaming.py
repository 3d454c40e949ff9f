"""Changing keys together with the references to them: all of it, or on a refusal nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ..base.errors import XmlError, quoted
from ..element import Element
from ..grammar.rules import key_text
from .comments import Comments
from .mentions import Mention, Sought, key_spot, mentions
from .reference_scan import KeySurvey, Link, ResolvedReferences, spaces
from .text_locations import AttributeSpot, TextLocation

_Edits: TypeAlias = dict[AttributeSpot, dict[int, tuple[str, str]]]
"""For each spot, by offset, a key that stands there and the one to take its place."""


class _Move(NamedTuple):
    new: str
    sought: Sought


def rename(
    root: Element, pairs: Sequence[tuple[Element, str]], comments: Comments
) -> list[Mention]:
    wanted = {id(element): (key_spot(element), key) for element, key in pairs}
    try:
        if len(wanted) < len(pairs):
            raise XmlError("an element is listed twice")
        for spot, key in wanted.values():
            if not key:
                raise XmlError("a key cannot be empty")
            spot.parsed(key)
        news = {
            spot: new
            for spot, key in wanted.values()
            if (new := key_text(spot.declared, key)) != spot.text
        }
        return _rename(root, news, comments) if news else []
    except XmlError as error:
        raise XmlError(f"cannot rename: {error.message}") from None


def _rename(
    root: Element, news: dict[AttributeSpot, str], comments: Comments
) -> list[Mention]:
    survey = KeySurvey(
        root, {*filter(None, (s.text for s in news)), *news.values()}, comments
    )
    surveyed = {id(holder.element): holder.spots for holder in survey.holders}
    news = {
        surveyed.get(id(spot.element), {}).get(spot.declared.name, spot): new
        for spot, new in news.items()
    }
    before = ResolvedReferences(survey, {})
    _refuse_clashes(before, news)
    moves: dict[str, list[_Move]] = defaultdict(list)
    for spot, new in news.items():
        others = (each for each in before.keys[spot.text] if news.get(each) != new)
        shared = set().union(*map(spaces, others))
        moves[spot.text].append(_Move(new, Sought(spaces(spot), shared)))
    edits: _Edits = defaultdict(dict)
    _follow(before.links, moves, edits)
    after = ResolvedReferences(survey, changes := _texts(edits, news))
    if knock_on := _composed_moves(before, after):
        _follow(before.links, knock_on, edits)
        after = ResolvedReferences(survey, changes := _texts(edits, news))
    mended = dict(_placed(edits))
    _refuse_misreadings(after, mended)
    values = [(spot, spot.parsed(text)) for spot, text in changes.items()]
    for spot, value in values:
        setattr(spot.element, spot.field, value)
    sought = {
        old: Sought(
            set().union(*(move.sought.own for move in own)),
            set().union(*(move.sought.shared for move in own)),
        )
        for old, own in moves.items()
    }
    return mentions(after, sought, mended, _broken(after, edits))


def _refuse_clashes(
    before: ResolvedReferences, news: Mapping[AttributeSpot, str]
) -> None:
    """A key must be alone among the kinds that some reference searches together."""
    grammar = next(iter(news)).element._info.grammar
    searched = {
        kinds
        for kind in grammar.elements.values()
        for attribute in kind.attributes.values()
        if attribute.reference
        for form in attribute.reference.forms
        for kinds in form.groups
    }
    final: dict[str, list[AttributeSpot]] = defaultdict(list)
    for spot in {*news, *(spot for spots in before.keys.values() for spot in spots)}:
        final[news.get(spot, spot.text)].append(spot)
    built_in = {
        (kind, link.part.key)
        for link in before.links
        if link.is_built_in and not before.keys.get(link.part.key)
        for kind in link.part.kinds
    }
    for spot, new in news.items():
        own = spaces(spot)
        rivals = own.union(*(kinds for kinds in searched if own.intersection(kinds)))
        for other in final[new]:
            if other.text != spot.text and rivals & spaces(other):
                name = other.element.xml_name
                raise XmlError(f"a <{name}> is named {quoted(new)} already")
        if (spot.element._info.name, new) in built_in:
            raise XmlError(f"{quoted(new)} is built in, and the document refers to it")


def _follow(
    links: Iterable[Link], moves: Mapping[str, list[_Move]], edits: _Edits
) -> None:
    for link in links:
        for new, sought in moves.get(link.part.key, ()):
            if (origin := link.origin) and sought.is_certain(link):
                edits[origin[0]].setdefault(origin[1], (link.part.key, new))


def _composed_moves(
    before: ResolvedReferences, after: ResolvedReferences
) -> dict[str, list[_Move]]:
    """A key that is composed from a renamed member changes with it."""
    if len(before.composed) != len(after.composed):
        return {}
    staying = set(after.composed)
    return {
        old: [
            _Move(
                new, Sought({kind}, set().union(*map(spaces, after.keys.get(old, ()))))
            )
        ]
        for (kind, old), (_, new) in zip(before.composed, after.composed, strict=True)
        if (kind, old) not in staying
    }


def _texts(
    edits: _Edits, news: Mapping[AttributeSpot, str]
) -> dict[AttributeSpot, str]:
    texts = {}
    for spot, own in edits.items():
        pieces: list[str] = []
        done = 0
        for offset, (old, new) in sorted(own.items()):
            if offset < done:
                raise XmlError(f"{spot}: {quoted(old)} overlaps another key")
            pieces += spot.text[done:offset], new
            done = offset + len(old)
        texts[spot] = "".join(pieces) + spot.text[done:]
    for spot in news:
        edits.pop(spot, None)
    return {**texts, **news}


def _placed(edits: _Edits) -> Iterator[tuple[tuple[TextLocation, int], str]]:
    """Where each new key stands after the edits."""
    for spot, own in edits.items():
        shift = 0
        for offset, (old, new) in sorted(own.items()):
            yield (spot, offset + shift), new
            shift += len(new) - len(old)


def _refuse_misreadings(
    after: ResolvedReferences, mended: Mapping[tuple[TextLocation, int], str]
) -> None:
    """A new key may hold a list's separator, or be a word that a pattern takes for no key."""
    read = {(link.origin, link.part.key) for link in after.links}
    for origin, key in mended.items():
        if (origin, key) not in read:
            raise XmlError(
                f"{origin[0]} would not be read as referring to {quoted(key)};"
                " choose another name"
            )


def _broken(after: ResolvedReferences, edits: _Edits) -> Iterator[Link]:
    """References that a renamed member has changed too, and that now lead nowhere."""
    known = {
        (s, key)
        for key, spots in after.keys.items()
        for spot in spots
        for s in spaces(spot)
    }
    known.update(after.composed)
    for link in after.links:
        is_changed = any(s in edits and s is not link.spot for s, _, _ in link.spans)
        is_known = any((kind, link.part.key) in known for kind in link.part.kinds)
        if is_changed and not (is_known or link.is_built_in):
            yield link
