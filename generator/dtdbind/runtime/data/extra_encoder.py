"""The key `extra` of an element's dictionary: all that its declaration does not expect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..base.syntax import prefix_of
from ..model.element_info import BaseElement, Node
from ..model.invalid_values import invalid_values_of
from ..model.nodes import EXTRA
from ..model.tree import order_of
from ..xml.namespaces import Overrides, declaration_of
from .form import attributes_in, namespaces_in


def extra_of(
    element: BaseElement, data: dict[str, object], inherited: Overrides
) -> tuple[dict[str, Any], Overrides]:
    """An element's `extra`, and the prefixes in scope inside it.

    `data` holds the element's attributes, and `inherited` the prefixes that the data
    around it declares. Children are still elements here: see `encode_nodes_in`.
    """
    info = element._info
    extra = {} if element._extra is None else _undeclared_parts(element)
    whole = data | {EXTRA: extra}
    in_element = dict(element._origin.namespaces)
    in_data = dict(namespaces_in(info, whole, inherited))
    if in_element == in_data:
        return extra, element._origin.namespaces
    # The element uses prefixes that were declared above the part that is being converted.
    names = attributes_in(info, whole)
    used = [prefix_of(element.xml_name), *filter(None, map(prefix_of, names))]
    in_dtd = info.grammar.namespaces
    needed = {
        prefix: uri
        for prefix in used
        if (uri := in_element.get(prefix, in_dtd.get(prefix))) is not None
        and uri != in_data.get(prefix, in_dtd.get(prefix, ""))
        and declaration_of(prefix) not in names
    }
    if needed:
        extra["namespaces"] = needed
    return extra, tuple((in_data | needed).items())


def encode_nodes_in(
    extra: dict[str, Any], encode: Callable[[Sequence[Node], None], list[object]]
) -> None:
    """Replace the lists of elements in an `extra` by lists of their dictionaries."""
    if "children" in extra:
        extra["children"] = encode(extra["children"], None)
    for field, found in extra.get("unreadable", {}).items():
        if isinstance(found, list):
            extra["unreadable"][field] = encode(found, None)


def _undeclared_parts(element: BaseElement) -> dict[str, object]:
    extra = element.extra
    parts = {
        "attributes": dict(extra.attributes),
        "children": extra._children,
        "unreadable": {
            field: invalid.text if invalid.nodes is None else invalid.nodes
            for field, invalid in invalid_values_of(element).items()
        },
        "order": _order(element),
    }
    return {key: part for key, part in parts.items() if part}


def _order(element: BaseElement) -> list[object]:
    """The field of each node in turn, or nothing if the nodes simply come field by field."""
    order, text = order_of(element), element._info.text_field
    return [{field: node} if field == text else field for field, node in order]
