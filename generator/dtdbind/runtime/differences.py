"""`differences`: where two trees differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from .base.collector import collector_paused
from .check.violations import path_step
from .document import Document
from .element import Element
from .model.alignment import staying
from .model.eq_and_repr import are_of_one_class, changed_values
from .model.extra import field_value
from .model.slots import BaseElement, Item
from .model.tree import by_field, elements, joined


class Difference(NamedTuple):
    """A value that changed, or a node that was added or removed. What is absent is None.

    `path` leads to it in the new tree or, for a removed node, in the old one.
    """

    path: str
    old: object
    new: object


_Keys: TypeAlias = tuple[str, str, str]
"""What a node is lined up by: a hash of all of it, its name and first value, and its name."""


class _Placed(NamedTuple):
    node: Any
    path: str
    keys: _Keys


_Pair: TypeAlias = tuple[_Placed, _Placed]
_ABSENT = _Placed(None, "", ("", "", ""))


def _children(element: BaseElement) -> list[Item]:
    """The content as `==` sees it, but for a `text` field: one field after another."""
    fields = by_field(element)
    fields.pop(element._info.text_field, None)
    return [node for nodes in fields.values() for node in joined(nodes)]


def _keys_in(root: BaseElement) -> dict[int, _Keys]:
    """The keys of each element in a tree, by its id."""
    keys: dict[int, _Keys] = {}
    for element in reversed([*elements(root)]):
        info, name = element._info, element.xml_name
        first = [info.attributes[info.key].field] if info.key else []
        values = [field_value(element, field) for field in (*first, *info.value_fields)]
        parts = [str(value) for value in values if value is not None]
        parts += [
            n if isinstance(n, str) else keys[id(n)][0] for n in _children(element)
        ]
        keys[id(element)] = str(hash((name, *parts))), f"{name} {parts[:1]}", name
    return keys


def _placed(nodes: Sequence[Item], path: str, keys: dict[int, _Keys]) -> list[_Placed]:
    counts: Counter[str] = Counter()
    found = []
    for node in nodes:
        own = (f"#{node}", "", "text()") if isinstance(node, str) else keys[id(node)]
        counts[name := own[-1]] += 1
        found.append(_Placed(node, f"{path}/{path_step(name, counts[name])}", own))
    return found


def _lined_up(old: list[_Placed], new: list[_Placed], key: int = 0) -> Iterator[_Pair]:
    """Pair the nodes that agree in one key, and those between them by the next."""
    if not (old and new and key < len(_ABSENT.keys)):
        yield from ((each, _ABSENT) for each in old)
        yield from ((_ABSENT, each) for each in new)
        return
    old_from = new_from = 0
    for a, b in staying([p.keys[key] for p in old], [p.keys[key] for p in new], id):
        yield from _lined_up(old[old_from:a], new[new_from:b], key + 1)
        yield old[a], new[b]
        old_from, new_from = a + 1, b + 1
    yield from _lined_up(old[old_from:], new[new_from:], key + 1)


def _root_of(given: object) -> BaseElement:
    root = given.root if isinstance(given, Document) else given
    if not isinstance(root, Element):
        raise TypeError(
            f"differences() takes elements or documents, not {type(root).__name__}"
        )
    return root


@collector_paused
def differences(
    old: Element | Document[Any], new: Element | Document[Any]
) -> list[Difference]:
    """Each changed value, and each added or removed node, in document order."""
    roots = _root_of(old), _root_of(new)
    keys = _keys_in(roots[0]) | _keys_in(roots[1])
    found: list[Difference] = []
    first, second = (_placed([root], "", keys)[0] for root in roots)
    pending: list[_Pair] = [(first, second)]
    while pending:  # a document may be too deep for recursion
        was, now = pending.pop()
        a, b = was.node, now.node
        if was.keys == now.keys and a == b:
            continue
        if are_of_one_class(a, b):
            for name, *values in changed_values(a, b):
                path = f"{now.path}/@{name}" if name else now.path
                found.append(Difference(path, *values))
            before = _placed(_children(a), was.path, keys)
            pending += reversed(
                [*_lined_up(before, _placed(_children(b), now.path, keys))]
            )
        else:
            found.append(Difference(now.path or was.path, a, b))
    return found
