"""Finding the element that has a key or an ID, for `Document.get`.

The index hears of each element that enters its tree, and of each key that is assigned
there. So a key that it lacks is not in the tree, and a miss needs no search.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial
from weakref import finalize, ref

from ..base.errors import UnknownKeyError, XmlError, quoted
from ..grammar.value_checks import key_text
from .element_info import ElementInfo
from .extra import field_text
from .parents import KEY_INDEXES, is_within, parent_within, report_keys
from .slots import BaseElement
from .tree import iterate


def key_text_of(element: BaseElement) -> str | None:
    info = element._info
    if info.key is None:
        return None
    attribute = info.attributes[info.key]
    text = field_text(element, attribute.field, attribute.value)
    return None if text is None else key_text(attribute, text)


@cache
def _report_assignments(info: ElementInfo) -> None:
    """Put a property over a class's key. Programs that never call `get` keep the plain slot."""
    assert info.key is not None
    field = info.attributes[info.key].field
    slot = info.slots[field]

    def assign(element: BaseElement, key: object) -> None:
        slot.store(element, key)
        report_keys(element)

    setattr(info.cls, field, property(slot.load, assign, slot.clear))


class _Table(dict[str, "list[ref[BaseElement]]"]):
    """The elements with each key, in document order unless the key is in `unsorted`.

    That says how many of them have been compared with the first.
    """

    def __init__(self) -> None:
        self.unsorted: dict[str, int] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)  # an error holds it, to suggest one of its keys

    def first(self, key: str, root: BaseElement) -> BaseElement | None:
        links = self.get(key, [])
        if key in self.unsorted:
            path = partial(_path, root)
            added = links[self.unsorted.pop(key) :]
            first = _current(links[0], key, root)
            others = [each for link in added if (each := link())]
            if first and all(path(first) < path(each) for each in others):
                self.unsorted[key] = len(links)
            else:
                found = {id(each): each for link in links if (each := link())}
                links[:] = map(ref, sorted(found.values(), key=path))
        while links:
            if element := _current(links[0], key, root):
                return element
            del links[0]
        self.pop(key, None)
        return None


def _current(link: ref[BaseElement], key: str, root: BaseElement) -> BaseElement | None:
    """The element, if it still has the key and is in the tree."""
    element = link()
    if element and key_text_of(element) == key and is_within(element, root):
        return element
    return None


def _path(root: BaseElement, element: BaseElement) -> list[int]:
    """The positions that lead from the root to an element."""
    from .field_changes import ordered_content  # only editing needs it

    positions = []
    while parent := parent_within(element, root):
        positions.append(ordered_content(parent).position(element))
        element = parent
    return positions[::-1]


class KeyIndex:
    """Its links are weak, and each is checked when it is used, since removals go unreported."""

    def __init__(self) -> None:
        self._tables: dict[type[BaseElement], _Table] = {}
        self._noted: list[ref[BaseElement]] = []
        self._notes_left = 1000

    def note(self, element: BaseElement) -> None:
        """An element has entered the tree, or has been given a key."""
        if not self._tables:
            return
        self._noted.append(ref(element))
        self._notes_left -= 1
        if not self._notes_left:  # starting afresh frees the keys that are gone
            self._tables, self._noted, self._notes_left = {}, [], 1000

    def find(
        self, root: BaseElement, cls: type[BaseElement], key: str
    ) -> BaseElement | None:
        for link in self._noted:
            if (element := link()) is not None:
                for indexed in self._tables:
                    self._add(element, indexed)
        self._noted.clear()
        if cls not in self._tables:
            for info in root._info.binding.infos.values():
                if info.key is not None and issubclass(info.cls, cls):
                    _report_assignments(info)
            self._tables[cls] = _Table()
            self._notes_left += self._add(root, cls)
        return self._tables[cls].first(key, root)

    def _add(self, top: BaseElement, cls: type[BaseElement]) -> int:
        """Add the keys at or below an element. Returns how many elements that took."""
        table, found = self._tables[cls], list(iterate(top, cls))
        is_first_fill = not table
        for element in found:
            if (key := key_text_of(element)) is not None:
                if key in table and not is_first_fill:
                    table.unsorted.setdefault(key, len(table[key]))
                table.setdefault(key, []).append(ref(element))
        return len(found)

    def keys(self, cls: type[BaseElement]) -> Iterable[str]:
        """For a message. It may have some that are gone."""
        return self._tables[cls]


def element_with_key(
    root: BaseElement, cls: type[BaseElement], key: str, must_exist: bool
) -> BaseElement | None:
    """`Document.get`. The index is made on the first call, and lasts as long as the root."""
    root._info.binding.check_classes([cls])
    noun = "element"
    if (info := getattr(cls, "_info", None)) is not None:
        if info.key is None:
            raise XmlError(
                f"{cls.__name__} has no key; name one under `keys` in the settings"
            )
        key, noun = key_text(info.attributes[info.key], key), info.name
    if id(root) not in KEY_INDEXES:
        KEY_INDEXES[id(root)] = KeyIndex()
        finalize(root, KEY_INDEXES.pop, id(root))
    index: KeyIndex = KEY_INDEXES[id(root)]
    found = index.find(root, cls, key)
    if found is None and must_exist:
        error = UnknownKeyError(f"no {noun} is named {quoted(key)}")
        error.key, error.known = key, index.keys(cls)
        raise error
    return found
