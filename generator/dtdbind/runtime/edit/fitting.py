"""Making nodes fit a new parent: choosing their fields and layout, or refusing them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence

from ..base.errors import XmlError, quoted
from ..base.syntax import unresolved_names
from ..grammar.values import ValueType
from ..model.extra import InvalidValue, mark_invalid
from ..model.indentation import lead, reindented
from ..model.nodes import EXTRA, Content, Node
from ..model.slots import BaseElement
from ..model.source_nodes import GapReader
from ..model.spelling import markup_of, text_of
from ..model.views import singles
from ..read.drift import table_of
from ..xml.markup import localised, unmarked
from ..xml.source import LINE_END


def name_of(item: BaseElement | str) -> str:
    """How messages call a child or a text."""
    return "text" if isinstance(item, str) else f"<{item.xml_name}>"


def undeclared_in(nodes: Iterable[Node]) -> set[str]:
    """The `name_of` each of these nodes that is in `extra.children`."""
    return {name_of(node.item) for node in nodes if node.field == EXTRA}


def undeclared_content(element: BaseElement, content: Content) -> Container[str]:
    """What a declared element holds in `extra.children`, and its successor may hold too."""
    has_drifted = element._extra is not None and element._layout.name
    return undeclared_in(content.nodes) if has_drifted else ()


def text_in(nodes: list[Node]) -> str:
    return "".join([node.value for node in nodes if isinstance(node.value, str)])


def choose_fields(
    parent: BaseElement,
    arriving: list[Node],
    leaving: list[Node],
    undeclared: Container[str],
) -> None:
    """Give each child that arrives its field. Raises if it has none, or if a required one goes.

    What has its `name_of` in `undeclared` may go to `extra`, as may an `UnknownElement`.
    """
    takes_text = parent._layout.has_text or "text" in undeclared
    filled: list[str] = []  # the fields for a single child that gain one
    for node in arriving:
        value = node.value
        if isinstance(value, BaseElement):
            node.field = field_for(parent, value, leaving, filled, undeclared)
        elif isinstance(value, str) and value and not takes_text:
            raise XmlError(f"{name_of(parent)} cannot hold text")
    if parent._layout.has_text:  # mixed content can have any number of each child
        return
    for node in leaving:
        field = parent._layout.content_fields.get(node.field)
        if field is not None and field.is_required and node.field not in filled:
            raise lacking(parent, f"its {name_of(node.item)}")
    for cls, member in singles(parent._info).items():
        gained = _count(arriving, cls) - _count(leaving, cls)
        count = len(member.selection(parent)) + gained if gained else 1
        if gained > 0 and count > 1:
            raise XmlError(f"{name_of(parent)} cannot hold a second <{cls.xml_name}>")
        if member.is_required and count == 0:
            raise lacking(parent, f"its <{cls.xml_name}>")


def lacking(parent: BaseElement, child: str) -> XmlError:
    return XmlError(f"{name_of(parent)} cannot do without {child}")


def _count(nodes: Sequence[Node], cls: type) -> int:
    return sum([isinstance(a.value, cls) and a.field != EXTRA for a in nodes])


def field_for(
    parent: BaseElement,
    child: BaseElement,
    leaving: list[Node],
    filled: list[str],
    undeclared: Container[str],
) -> str:
    field = table_of(parent._info).field_of(child)
    if field.name != EXTRA:
        if field.is_list:
            return field.name
        is_vacated = field.name in [node.field for node in leaving]
        if (is_vacated or not field.items(parent)) and field.name not in filled:
            filled.append(field.name)
            return field.name
    if parent._info.name and child._info.name and name_of(child) not in undeclared:
        second = "" if field.name == EXTRA else "a second "
        raise XmlError(f"{name_of(parent)} cannot hold {second}{name_of(child)}")
    return EXTRA


def check_order(
    parent: BaseElement,
    content: Content,
    position: int,
    arriving: Sequence[Node],
    leaving: Sequence[Node],
) -> None:
    """Refuse children at a position where they would put the parent's fields out of order."""
    if parent._layout.has_text or len(parent._info.children) < 2:
        return
    if not _declared(arriving):
        return
    if content.is_in_order is None:
        content.is_in_order = _is_in_order(parent, content.nodes)
    before = _nearest(content.nodes, range(position - 1, -1, -1), leaving)
    after = _nearest(content.nodes, range(position, len(content.nodes)), leaving)
    if content.is_in_order and not _is_in_order(parent, [*before, *arriving, *after]):
        added = ", ".join({name_of(node.item): None for node in _declared(arriving)})
        model = parent._info.content
        raise XmlError(
            f"{name_of(parent)} cannot hold {added} there; its content is {model}"
        )


def _declared(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.field and node.field != EXTRA]


def _nearest(
    nodes: list[Node], positions: range, leaving: Sequence[Node]
) -> list[Node]:
    """The first declared child at these positions that stays, if there is one."""
    for at in positions:
        node: Node = nodes[at]
        if node.field and node.field != EXTRA and node not in leaving:
            return [node]
    return []


def _is_in_order(parent: BaseElement, nodes: Sequence[Node]) -> bool:
    fields = parent._info.content_fields
    numbers = [fields[node.field].number for node in _declared(nodes)]
    return numbers == sorted(numbers)


def check_text(
    element: BaseElement, field: str, value: ValueType[object], text: str
) -> None:
    if not (value.fits(text) or unresolved_names(text)):
        message = f"{name_of(element)} {field}: expected {value.expected}"
        raise XmlError(f"{message}, found {quoted(text)}")


def assign_text(
    element: BaseElement, field: str, value: ValueType[object], text: str
) -> None:
    """Set a field from text, as a load would, but raise if the text is not of its type."""
    check_text(element, field, value, text)
    if unresolved_names(text):
        mark_unreadable(element, field, text)
    else:
        setattr(element, field, value.parse(text))


def mark_unreadable(element: BaseElement, field: str, text: str) -> None:
    """Text with an entity that nothing declares raises when read, wherever it is moved."""
    cause = f"the entity &{unresolved_names(text)[0]}; is not declared"
    message = f"{name_of(element)} {field}: {cause}; assign .{field}"
    if (children := element._info.content_fields.get(field)) is None:
        mark_invalid(element, field, InvalidValue(text, message))
    else:
        invalid = InvalidValue(None, message, nodes=children.items(element))
        mark_invalid(element, field, invalid)


def transferred(
    old: Content, old_parent: BaseElement, parent: BaseElement, content: Content
) -> list[Node]:
    """Nodes like the `old`, with no field yet, that mean the same in a parent's `content`.

    Unless `old_parent` keeps the old nodes, they are changed in place and not copied.
    """
    if content.source is None:  # it has no entities of its own to keep
        content.source = old.source
    has_text, nodes = parent._layout.has_text, old.nodes
    is_same_source = old.source is None or old.source is content.source
    if old is old_parent._content:
        nodes = [node.copy(node.value) for node in nodes]
    for node in nodes:
        node.field, node.item = "", node.value
    if (
        is_same_source
        and has_text == old_parent._layout.has_text
        and old.newline == content.newline
    ):
        return nodes

    # White space may now be text, or the other way round, so each gap is read again.
    result = Content([], content.source)
    gaps, markup = GapReader(result, has_text, ""), b""
    for node in nodes:
        markup += node.space
        if isinstance(node.value, str):
            markup += markup_of(node, old)
            continue
        if old.source and content.source and not is_same_source:
            markup = localised(
                unmarked(markup), old.source.doctype, content.source.doctype
            )
        if old.newline != content.newline:
            markup = LINE_END.sub(content.newline, markup)
        node.space = b""
        gaps.add(markup, text_of(markup, result), node)
        markup = b""
    return result.nodes


def outdent(nodes: list[Node], element: Node) -> None:
    """Lay out an element's content, with its end tag last, to stand in its place."""
    leads = (lead(node.space) for node in nodes[:-1])
    old, new = next(filter(None, leads), b""), lead(element.space)
    nodes[0].space, nodes[0].needs_line = nodes[0].space.lstrip(), element.needs_line
    nodes[-1].space = nodes[-1].space.rstrip()
    for node in nodes[1:]:
        if element.needs_line and not new:  # only the save knows the indentation
            node.needs_line = node.needs_line or bool(lead(node.space))
            node.space = node.space.removesuffix(lead(node.space))
        else:
            node.space = reindented(node.space, old, new)
