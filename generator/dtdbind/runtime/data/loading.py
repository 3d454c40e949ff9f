"""`from_dict`: from dictionaries to elements, refusing whatever the types do not allow."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

from ..base.collector import collector_paused
from ..base.errors import XmlError, alternatives, did_you_mean, quoted, too_deep
from ..base.limits import MAX_DEPTH
from ..base.memo import Memo
from ..base.syntax import checked_name, escape_text, unresolved_names
from ..grammar.declarations import declares_namespace
from ..grammar.values import Fixed, ValueType
from ..model.element_info import BaseElement, ElementInfo
from ..model.extra import EXTRA, InvalidValue, Order
from ..model.invalid_values import declared_class, mark_invalid
from ..model.origin import Origin
from ..model.tree import by_field, remember
from ..xml.namespaces import Foreign, declaration_of
from .codec import Codec, codec_of, shown
from .form import (
    TAG,
    Choice,
    anything,
    choice_for,
    choice_in,
    foreign_in,
    required_fields,
)
from .former_keys import with_current_keys

E = TypeVar("E", bound=BaseElement)

Trail: TypeAlias = "tuple[Trail, str | int] | str"
"""The way to a place in the data: the way to its parent and a step, or else a class's name."""

_EXTRA_KEYS = ("attributes", "children", "unreadable", "order", "namespaces")
_MOST_STEPS_SHOWN = 40
_ORIGINS: Memo[tuple[Foreign, tuple[str, ...]], Origin] = Memo(
    lambda key: Origin(None, *key)
)


class DataError(XmlError):
    """`cause` is what is wrong at the place that `steps` lead to."""

    steps: tuple[str | int, ...] = ()
    cause = ""


def _steps(trail: Trail) -> tuple[str, list[str | int]]:
    steps = []
    while not isinstance(trail, str):
        trail, step = trail
        steps.append(step)
    return trail, steps[::-1]


def _path(trail: Trail) -> str:
    top, steps = _steps(trail)
    parts = [
        (
            f"[{s}]"
            if isinstance(s, int)
            else f".{s}" if s.isidentifier() else f"[{quoted(s)}]"
        )
        for s in steps
    ]
    if len(parts) > _MOST_STEPS_SHOWN:
        parts[_MOST_STEPS_SHOWN // 2 : -_MOST_STEPS_SHOWN // 2] = [" ... "]
    return top + "".join(parts)


def _fault(trail: Trail, cause: str) -> DataError:
    error = DataError(f"{_path(trail)}: {cause}")
    error.steps, error.cause = tuple(_steps(trail)[1]), cause
    return error


def _object(data: object, trail: Trail) -> Mapping[Any, Any]:
    if type(data) is dict or isinstance(data, Mapping):
        return data
    raise _fault(trail, f"expected an object, found {shown(data)}")


def _list(data: object, trail: Trail) -> Sequence[Any]:
    if isinstance(data, list | tuple):
        return data
    raise _fault(trail, f"expected a list, found {shown(data)}")


def _text(data: object, trail: Trail) -> str:
    if not isinstance(data, str):
        raise _fault(trail, f"expected a string, found {shown(data)}")
    if not data.isprintable():
        try:
            escape_text(data)
        except XmlError as error:
            raise _fault(trail, error.message) from None
    return data


def _name(data: object, trail: Trail) -> str:
    text = _text(data, trail)
    try:
        return checked_name(text)
    except XmlError as error:
        raise _fault(trail, error.message) from None


def _check_keys(keys: Iterable[object], known: Sequence[str], trail: Trail) -> None:
    for key in keys:
        if key not in known:
            advice = did_you_mean(str(key), known) or (
                f"; expected {alternatives(known)}" if known else ""
            )
            raise _fault(trail, f"unknown key {shown(key)}{advice}")


def _item(codec: Codec, data: object, trail: Trail) -> Any:
    try:
        value = codec.load(data)
    except ValueError as error:
        raise _fault(trail, str(error)) from None
    return _text(value, trail) if type(value) is str else value


def _value(codec: Codec, data: object, trail: Trail) -> Any:
    if not codec.is_list:
        return _item(codec, data, trail)
    items = []
    for at, item in enumerate(_list(data, trail)):
        items.append(value := _item(codec, item, (trail, at)))
        if type(value) is str and (not value or " " in value):
            raise _fault((trail, at), f"expected one word, found {shown(value)}")
    return items


def _kind_of(data: Mapping[str, Any], choice: Choice, trail: Trail) -> ElementInfo:
    name = data.get(TAG)
    if isinstance(name, str) and (kind := choice.kinds.get(name) or choice.unknown):
        return kind
    if TAG not in data and len(choice.kinds) == 1 and not choice.unknown:
        return next(iter(choice.kinds.values()))
    names = [quoted(each) for each in choice.kinds]
    expected = alternatives(names) if names else "an element's name"
    if TAG not in data:
        raise _fault(trail, f'lacks the key "{TAG}"; set it to {expected}')
    advice = did_you_mean(name, choice.kinds) if isinstance(name, str) else ""
    raise _fault((trail, TAG), f"expected {expected}, found {shown(name)}{advice}")


class _Layout:
    """A class's fields, by key."""

    def __init__(self, kind: ElementInfo) -> None:
        attributes = kind.attributes.values()
        self.former_keys = kind.binding.former_keys.get(kind.name)
        self.keys = (*kind.fields, EXTRA, TAG)
        self.types: dict[str, ValueType[Any]] = {a.field: a.value for a in attributes}
        self.required = required_fields(kind)
        self.optional = {
            a.field: None for a in attributes if not a.required and a.default is None
        }
        self.defaults = [
            (a.field, a.name, partial(a.value.parse, a.default))
            for a in attributes
            if a.default is not None
        ]
        self.binds = any(map(declares_namespace, kind.attributes))
        self.lists: list[str] = []
        self.choices: dict[str, Choice] = {}
        for child in kind.children:
            if child.holds == "text":
                self.types[child.field] = kind.text
            else:
                self.choices[child.field] = choice_in(kind, child)
            if child.holds == "many":
                self.lists.append(child.field)
            elif child.holds == "maybe":
                self.optional[child.field] = None
        # Dictionaries of format 1 hold a value that contradicts #FIXED like any other.
        self.fixed = {f: t for f, t in self.types.items() if isinstance(t, Fixed)}
        self.codecs = {field: codec_of(each) for field, each in self.types.items()}


_layout_of = cache(_Layout)


class _Loader:
    """`node` gives an element at once, and `finish` fills all of them, in order."""

    def __init__(self) -> None:
        self._found: list[tuple[BaseElement, Mapping[str, Any], Trail]] = []

    def node(self, data: Any, choice: Choice, trail: Trail, cls: Any = None) -> Any:
        if choice.has_text and isinstance(data, str):
            return _text(data, trail)
        kind = _kind_of(_object(data, trail), choice, trail)
        element: Any = object.__new__(cls or kind.cls)
        if not kind.name:
            element.xml_name = _name(data[TAG], (trail, TAG))
        self._found.append((element, data, trail))
        return element

    def _nodes(self, data: object, choice: Choice, trail: Trail) -> list[Any]:
        return [
            self.node(item, choice, (trail, at))
            for at, item in enumerate(_list(data, trail))
        ]

    def finish(self) -> None:
        stack: list[tuple[Any, Foreign]] = [(iter(self._found), ())]
        while stack:
            found, around = stack[-1]
            for element, data, trail in found:
                if len(stack) > MAX_DEPTH:
                    raise _fault(trail, too_deep().message)
                self._found = []
                inside = self._fill(element, data, trail, around)
                if self._found:
                    stack.append((iter(self._found), inside))
                    break
            else:
                stack.pop()

    def _fill(
        self,
        element: BaseElement,
        data: Mapping[str, Any],
        trail: Trail,
        around: Foreign,
    ) -> Foreign:
        kind = element._info
        layout = _layout_of(kind)
        if layout.former_keys:
            data = with_current_keys(kind, data, layout.former_keys)
        element._at, element._extra = 0, None
        values: dict[str, Any] = dict(layout.optional)
        for key, given in data.items():
            if given is None and key in layout.optional:
                continue
            if key in layout.fixed:
                declared = layout.fixed[key].declared
                text = declared.format(_value(codec_of(declared), given, (trail, key)))
                values[key] = self._unreadable(kind, key, text, (trail, key), trail)
            elif (codec := layout.codecs.get(key)) is not None:
                values[key] = _value(codec, given, (trail, key))
            elif (choice := layout.choices.get(key)) is not None:
                make = self._nodes if key in layout.lists else self.node
                values[key] = make(given, choice, (trail, key))
            else:
                _check_keys([key], layout.keys, trail)
        extra = self._extra(element, data, values, trail) if EXTRA in data else {}
        for key in layout.required:
            if key not in values:
                raise _fault(trail, f"lacks the required key {quoted(key)}")
        stated = []
        for key, name, default in layout.defaults:
            if key in values:
                stated.append(name)
            else:
                values[key] = default()
        for key in layout.lists:
            values.setdefault(key, [])
        if kind.text_field:
            values.setdefault(kind.text_field, "")
        for key, value in values.items():
            if type(value) is InvalidValue:
                mark_invalid(element, key, value)
            else:
                setattr(element, key, value)
        if "order" in extra:
            _restore_order(element, extra["order"], ((trail, EXTRA), "order"))
        inside = foreign_in(kind, data, around) if extra or layout.binds else around
        element._origin = _ORIGINS[inside, tuple(stated)]
        return inside

    def _extra(
        self,
        element: BaseElement,
        data: Mapping[str, Any],
        values: dict[str, Any],
        owner: Trail,
    ) -> Mapping[str, Any]:
        """Check an object's `extra`, and give the element what is in it, but for its order."""
        kind, trail = element._info, (owner, EXTRA)
        extra = _object(data[EXTRA], trail)
        _check_keys(extra, _EXTRA_KEYS, trail)

        def entries(part: str) -> Iterable[tuple[Any, Any, Trail]]:
            for key, given in _object(extra.get(part, {}), (trail, part)).items():
                yield key, given, ((trail, part), _text(key, (trail, part)))

        for name, text, here in entries("attributes"):
            if name in kind.attributes:
                field = quoted(kind.attributes[name].field)
                raise _fault(here, f"<{kind.name}> declares it; use the key {field}")
            element.extra.attributes[_name(name, here)] = _text(text, here)
        for prefix, uri, here in entries("namespaces"):
            _name(declaration_of(prefix), here)
            _text(uri, here)
        if "children" in extra:
            here = (trail, "children")
            element.extra.children = self._nodes(
                extra["children"], anything(kind), here
            )
        for field, found, here in entries("unreadable"):
            _check_keys([field], kind.fields, (trail, "unreadable"))
            if data.get(field) is not None:
                raise _fault(
                    here, f"{quoted(field)} has a value too; remove one of them"
                )
            values[field] = self._unreadable(kind, field, found, here, owner)
        return extra

    def _unreadable(
        self, kind: ElementInfo, field: str, found: object, trail: Trail, owner: Trail
    ) -> object:
        """The damage of a field; or its value, if what the file had fits by now."""
        layout = _layout_of(kind)
        text = nodes = None
        if found is None and field in layout.required:
            cause = "it is missing"
        elif field in layout.lists:
            nodes = self._nodes(found, layout.choices[field], trail)
            if not (cause := _unresolved(n for n in nodes if isinstance(n, str))):
                return nodes
        elif field not in layout.types:
            raise _fault(
                trail, "only a required child can be missing, and then is null"
            )
        elif not (cause := _unresolved([text := _text(found, trail)])):
            try:
                return layout.types[field].parse(text)
            except ValueError:
                cause = layout.types[field].complaint(text)
        message = f"{_path((owner, field))}: {cause}; assign .{field}"
        return InvalidValue(text, message, nodes=nodes)


def _unresolved(texts: Iterable[str]) -> str:
    names = unresolved_names("".join(texts))
    return f"the entity &{names[0]}; is not declared" if names else ""


def _restore_order(element: BaseElement, data: object, trail: Trail) -> None:
    """The lists may have been edited since, so the order need not have all their nodes."""
    kind = element._info
    fields = [*_layout_of(kind).choices, EXTRA]
    waiting = {
        field: (node for node in nodes if not isinstance(node, str) or node)
        for field, nodes in by_field(element).items()
    }
    order: Order = []
    for at, entry in enumerate(_list(data, trail)):
        if isinstance(entry, Mapping) and [*entry] == [kind.text_field]:
            order.append((kind.text_field, _text(entry[kind.text_field], (trail, at))))
        elif entry not in fields:
            expected = alternatives([quoted(field) for field in fields])
            raise _fault((trail, at), f"expected {expected}, found {shown(entry)}")
        elif entry in waiting and (node := next(waiting[entry], None)) is not None:
            order.append((entry, node))
    if order:
        remember(element, order)


@collector_paused
def from_dict(cls: type[E], data: object, choice: Choice | None = None) -> E:
    """With `choice`, the element is one of those, and `cls` only a base of them."""
    loader = _Loader()
    own = declared_class(object.__new__(cls)) if hasattr(cls, "_info") else None
    choice = choice or choice_for(cls)
    top = (choice.only.cls if choice.only else cls).__name__
    element: E = loader.node(data, choice, top, own)
    loader.finish()
    return element
