"""`to_dict`: from elements to dictionaries that hold all that the elements do.

Cython compiles this module with the types in `to_dict.pxd`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..base.collector import collector_paused
from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..base.memo import Memo
from ..base.syntax import prefix_of
from ..grammar.declarations import Attribute, declares_namespace
from ..model.element_info import ElementInfo, wrong_type
from ..model.extra import invalid_values_of, undeclared_attributes
from ..model.nodes import EXTRA
from ..model.slots import NO_CHILDREN, BaseElement, Item, Slot
from ..model.tree import not_a_node, order_of
from ..xml.namespaces import Overrides, declaration_of
from .dict_format import TAG, attributes_in, codec_of, keys_of, namespaces_in


class ValueField:
    """An attribute or a text, with what it takes to convert its value.

    Looking these up in the declarations for each value takes half as long again.
    """

    def __init__(self, attribute: Attribute) -> None:
        codec = codec_of(attribute.value)
        self.field = attribute.field
        self.name = attribute.name
        self.shortcuts = codec.shortcuts
        self.dump = codec.dump
        self.default = None
        if attribute.default is not None:
            self.default = codec.dump(attribute.value.parse(attribute.default))
        self.declares_prefix = declares_namespace(attribute.name)


def _value_fields(info: ElementInfo) -> list[ValueField]:
    return [ValueField(each) for each in keys_of[info].values.values()]


def _child_fields(
    info: ElementInfo,
) -> list[tuple[str, Slot, bool, ElementInfo | None]]:
    """For each: its name, its slot, whether it is a list, and its type if it has only one."""
    keys = keys_of[info]
    return [
        (field, info.slots[field], field in keys.lists, choice.only)
        for field, choice in keys.choices.items()
    ]


_VALUE_FIELDS = Memo(_value_fields)
_CHILD_FIELDS = Memo(_child_fields)


class DictEncoder:
    """Converts a tree without recursion.

    `start` gives an element's dictionary with its attributes and text. An element
    that holds more waits in `pending`, until `finish` adds its children and `extra`.
    """

    def __init__(self) -> None:
        self.pending: list[tuple[BaseElement, dict[str, Any], Overrides, bool, int]] = (
            []
        )
        # The next two describe the parent whose children are being converted.
        self.namespaces: Overrides = ()
        self.depth = 0

    def start(
        self, element: BaseElement, implied: ElementInfo | None
    ) -> dict[str, object]:
        """An element of the type `implied` is not named in its dictionary."""
        if self.depth >= MAX_DEPTH:
            raise too_deep()
        info, origin, extra = element._info, element._origin, element._extra
        invalid = None if extra is None else extra._invalid
        has_extra = extra is not None or origin.namespaces != self.namespaces
        data: dict[str, object] = {}
        if info is not implied:
            data[TAG] = element.xml_name
        each: ValueField
        for each in _VALUE_FIELDS[info]:
            if invalid is not None and each.field in invalid:
                continue
            value = getattr(element, each.field)
            if value is None:
                continue
            dump = each.shortcuts.get(type(value), each.dump)
            if dump is not None:
                try:
                    value = dump(value)
                except ValueError as error:
                    raise wrong_type(element, each.field, error) from None
            if (
                type(value) is type(each.default)
                and value == each.default
                and each.name not in origin.specified
            ):
                continue
            data[each.field] = value
            if each.declares_prefix:
                has_extra = True
        if has_extra or info.has_child_fields:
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
            if (unbuilt := element._unbuilt) is not None:
                unbuilt.build(element)
            for field, slot, is_list, only in _CHILD_FIELDS[element._info]:
                if invalid is not None and field in invalid:
                    continue
                # Reading the field itself would make a list for each one that is empty.
                value = slot.load(element)
                if value is None or value is NO_CHILDREN:
                    continue
                if not is_list:
                    data[field] = self.node(value, only)
                elif value:
                    data[field] = self.nodes(value, only)
            if extra:
                if "children" in extra:
                    extra["children"] = self.nodes(extra["children"], None)
                for field, found in extra.get("unreadable", {}).items():
                    if isinstance(found, list):
                        extra["unreadable"][field] = self.nodes(found, None)
                data[EXTRA] = extra

    def node(self, node: Item, implied: ElementInfo | None) -> object:
        if type(node) is str:
            return node
        if isinstance(node, BaseElement):
            if implied is not None and implied.is_plain:
                return self.value(node)
            return self.start(node, implied)
        if isinstance(node, str):
            return str.__str__(node)  # an exact `str`, never a subclass
        raise not_a_node(node)

    def value(self, element: BaseElement) -> object:
        """A plain child: just its text, unless it has an `extra` to keep."""
        count = len(self.pending)
        data = self.start(element, element._info)
        if len(self.pending) > count and extra_of(element, data, self.namespaces)[0]:
            return data
        return data.get("text", "")

    def nodes(self, nodes: Sequence[Item], implied: ElementInfo | None) -> list[object]:
        return [self.node(node, implied) for node in nodes]


@collector_paused
def to_dict(element: BaseElement, tagged: bool = False) -> dict[str, object]:
    """With `tagged`, even the outermost object says which element it is."""
    encoder, info = DictEncoder(), element._info
    data = encoder.start(element, info if info.name and not tagged else None)
    encoder.finish()
    return data


def extra_of(
    element: BaseElement, data: dict[str, object], inherited: Overrides
) -> tuple[dict[str, Any], Overrides]:
    """An element's `extra`, and the prefixes in scope inside it.

    `data` holds the element's attributes, and `inherited` the prefixes that the data
    around it declares. Children are still elements here.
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


def _undeclared_parts(element: BaseElement) -> dict[str, object]:
    order, text = order_of(element), element._info.text_field
    parts = {
        "attributes": undeclared_attributes(element),
        "children": element.extra._children,
        "unreadable": {
            field: invalid.text if invalid.nodes is None else invalid.nodes
            for field, invalid in invalid_values_of(element).items()
        },
        "order": [{field: node} if field == text else field for field, node in order],
    }
    return {key: part for key, part in parts.items() if part}
