"""`to_dict`: from elements to dictionaries that hold all that the elements do.

Cython compiles this module with the types in `dict_encoder.pxd`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..base.collector import collector_paused
from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from ..grammar.values import TEXT, ValueType
from ..model.element_info import BaseElement, ElementInfo, Node
from ..model.extra import EXTRA
from ..model.tree import refusal
from ..xml.namespaces import Foreign
from .codec import codec_of
from .extra_encoder import encode_nodes_in, extra_of
from .form import TAG, choice_in


def json_value(
    element: BaseElement, field: str, value_type: ValueType[Any], value: object
) -> object:
    """The value of an element's attribute or text, as JSON holds it."""
    if value_type is TEXT and type(value) is str:
        return value
    codec = codec_of(value_type)
    dump = codec.shortcuts.get(type(value), codec.dump)
    try:
        return value if dump is None else dump(value)
    except ValueError as error:
        message = f"<{element.xml_name}> {field}: {error}; assign .{field}"
        raise XmlError(message) from None


class DictEncoder:
    """Converts a tree without recursion.

    `start` gives an element's dictionary with its attributes and text. An element
    that holds more waits in `pending`, until `finish` adds its children and `extra`.
    """

    def __init__(self) -> None:
        self.pending: list[tuple[BaseElement, dict[str, Any], Foreign, bool, int]] = []
        # The next two describe the parent whose children are being converted.
        self.namespaces: Foreign = ()
        self.depth = 0

    def start(
        self, element: BaseElement, implied: ElementInfo | None
    ) -> dict[str, Any]:
        """An element of the type `implied` is not named in its dictionary."""
        if self.depth >= MAX_DEPTH:
            raise too_deep()
        info, origin, extra = element._info, element._origin, element._extra
        invalid = None if extra is None else extra._invalid
        has_extra = extra is not None or origin.namespaces != self.namespaces
        data: dict[str, Any] = {}
        if info is not implied:
            data[TAG] = element.xml_name
        for attribute in info.attributes.values():
            field = attribute.field
            if invalid is not None and field in invalid:
                continue
            value = getattr(element, field)
            if value is None:
                continue
            value = json_value(element, field, attribute.value, value)
            if attribute.default is not None and attribute.name not in origin.stated:
                default = codec_of(attribute.value).defaults[attribute.default]
                if type(value) is type(default) and value == default:
                    continue
            data[field] = value
            if attribute.name.startswith("xmlns"):
                has_extra = True  # it changes the prefixes in scope
        field = info.text_field
        if field and (invalid is None or field not in invalid):
            value = getattr(element, field)
            if value is not None and not (info.has_plain_text and value == ""):
                data[field] = json_value(element, field, info.text, value)
        if has_extra or info.branches:
            self.pending.append(
                (element, data, self.namespaces, has_extra, self.depth + 1)
            )
        return data

    def finish(self) -> None:
        while self.pending:
            element, data, self.namespaces, has_extra, self.depth = self.pending.pop()
            invalid = extra = None
            if has_extra:
                invalid = None if element._extra is None else element._extra._invalid
                extra, self.namespaces = extra_of(element, data, self.namespaces)
            info = element._info
            for child in info.children if info.branches else ():
                field = child.field
                if invalid is not None and field in invalid:
                    continue
                value = getattr(element, field)
                if value is None:
                    continue
                if child.holds != "many":
                    data[field] = self.node(value, choice_in(info, child).only)
                elif value:
                    data[field] = self.nodes(value, choice_in(info, child).only)
            if extra:
                encode_nodes_in(extra, self.nodes)
                data[EXTRA] = extra

    def node(self, node: Node, implied: ElementInfo | None) -> object:
        if isinstance(node, BaseElement):
            return self.start(node, implied)
        if isinstance(node, str):
            return str.__str__(node)  # an exact `str`, never a subclass
        raise refusal(node)

    def nodes(self, nodes: Sequence[Node], implied: ElementInfo | None) -> list[object]:
        return [
            node if type(node) is str else self.node(node, implied) for node in nodes
        ]


@collector_paused
def to_dict(element: BaseElement, tagged: bool = False) -> dict[str, Any]:
    """With `tagged`, even the outermost object says which element it is."""
    encoder, info = DictEncoder(), element._info
    data = encoder.start(element, info if info.name and not tagged else None)
    encoder.finish()
    return data
