"""`==` and `repr` for elements, at any depth and with damaged fields."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..grammar.declarations import declares_namespace
from .damage import held
from .extra import Damage, Extra, joined
from .tree import EXTRA, by_field

if TYPE_CHECKING:
    from ..element import Element, Node

_NO_EXTRA = Extra()


def _comparable(element: Element, field: str, attribute: str = "") -> object:
    value = held(element, field)
    if value is None and declares_namespace(attribute):
        # Writing adds the declarations that are needed, which must not make a difference.
        return element._kind.grammar.namespaces.get(attribute[6:])
    return (value.text,) if isinstance(value, Damage) else value


def _same_values(left: Element, right: Element) -> bool:
    kind = left._kind
    if kind is not getattr(right, "_kind", None) or left.xml_name != right.xml_name:
        return False
    if (
        left._extra is not None
        or right._extra is not None
        or not kind.same(left, right)
    ):
        for name, attribute in kind.attributes.items():
            field = attribute.field
            if _comparable(left, field, name) != _comparable(right, field, name):
                return False
    if (field := kind.text_field) and _comparable(left, field) != _comparable(
        right, field
    ):
        return False
    return (left._extra or _NO_EXTRA).attributes == (
        right._extra or _NO_EXTRA
    ).attributes


def equal(left: Element, right: Element) -> bool:
    pairs: list[tuple[Node, Node, int]] = [(left, right, 0)]
    while pairs:
        ours, theirs, depth = pairs.pop()
        if ours is theirs:
            continue
        if isinstance(ours, str) or isinstance(theirs, str):
            if ours != theirs:
                return False
        elif not _same_values(ours, theirs):
            return False
        elif ours._kind.branches or ours._extra or theirs._extra:
            if depth > MAX_DEPTH:
                raise too_deep()
            our_fields, their_fields = by_field(ours), by_field(theirs)
            for field in (our_fields.keys() | their_fields.keys()) - {
                ours._kind.text_field
            }:
                a, b = joined(our_fields.get(field, ())), joined(
                    their_fields.get(field, ())
                )
                if len(a) != len(b):
                    return False
                pairs += [(x, y, depth + 1) for x, y in zip(a, b, strict=True)]
    return True


def _shown(value: Any) -> Node:
    return cast("Element", value) if hasattr(value, "_kind") else repr(value)


def _listed(nodes: list[Node]) -> Iterator[Node]:
    yield "["
    for index, node in enumerate(nodes):
        yield ", " if index else ""
        yield _shown(node)
    yield "]"


def _pieces(element: Element) -> Iterator[Node]:
    """An element's repr, with its children left as they are. Unset fields are left out."""
    kind = element._kind
    required = {
        attribute.field for attribute in kind.attributes.values() if attribute.required
    }
    yield type(element).__name__ + ("(" if kind.name else f"({element.xml_name!r}")
    comma = "" if kind.name else ", "
    for field in kind.fields:
        value = held(element, field)
        if (value is None or value == []) and field not in required:
            continue
        yield f"{comma}{field}="
        if isinstance(value, list):
            yield from _listed(value)
        else:
            yield _shown(value)
        comma = ", "
    if extra := element._extra:
        yield f"{comma}{EXTRA}=Extra(attributes={extra.attributes!r}, children="
        yield from _listed(extra.children)
        yield ")"
    yield ")"


def represent(root: Element) -> str:
    out: list[str] = []
    open_elements = {id(root): _pieces(root)}
    while open_elements:
        for piece in next(reversed(open_elements.values())):
            if isinstance(piece, str):
                out.append(piece)
            elif id(piece) in open_elements:
                out.append("...")
            else:
                open_elements[id(piece)] = _pieces(piece)
                break
        else:
            open_elements.popitem()
    return "".join(out)
