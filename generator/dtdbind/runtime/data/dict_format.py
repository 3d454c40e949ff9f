"""What `to_dict`, `from_dict` and the JSON Schema share: the keys of an object, and its values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, get_args

from ..base.errors import XmlError, alternatives, did_you_mean, quoted
from ..base.memo import Memo
from ..grammar.datetimes import DATE, DATETIME, TIME
from ..grammar.declarations import declares_namespace
from ..grammar.values import Fixed, ValueType
from ..model.element_info import Child, ElementInfo
from ..model.nodes import EXTRA
from ..model.slots import BaseElement
from ..xml.namespaces import Overrides

TAG = "xml_name"
"""The key that says which element an object is. Like `extra`, no field can have this name."""


class Choice:
    """What may stand at one place in the data.

    That is any of `elements`, which are listed by their XML names; a string, if
    `has_text`; and an undeclared element, if `unknown` describes the class of those.
    `only` is set if just one element is possible, which then needs no TAG.
    """

    def __init__(
        self,
        elements: Mapping[str, ElementInfo],
        has_text: bool = False,
        unknown: ElementInfo | None = None,
    ) -> None:
        self.elements = elements
        self.has_text = has_text
        self.unknown = unknown
        is_certain = len(elements) == 1 and not has_text and unknown is None
        self.only = next(iter(elements.values())) if is_certain else None


def any_content(info: ElementInfo) -> Choice:
    """Text, and every element of the package that `info` belongs to."""
    return Choice(info.binding.infos, True, info.binding.unknown)


def choice_for(cls: type[BaseElement] | UnionType, name: object = None) -> Choice:
    """The elements that are instances of a class, which may be the base of many.

    `Element` is the base of every package that shares the runtime. Of several such
    packages, the one is meant that alone declares an element called `name`.
    """
    infos = list(_element_types(cls))
    if len({info.binding for info in infos}) > 1:
        infos = [info for info in infos if info.name and info.name == name]
        if len(infos) != 1:
            shared = getattr(cls, "__name__", cls)
            message = f"several packages share {shared}; name a class of one of them"
            raise XmlError(message)
    unknown = next((info for info in infos if not info.name), None)
    return Choice({info.name: info for info in infos if info.name}, False, unknown)


def _element_types(cls: object) -> Iterator[ElementInfo]:
    for each in get_args(cls) or [cls]:
        if not (isinstance(each, type) and issubclass(each, BaseElement)):
            raise TypeError(f"expected a class of element, found {each!r}")
        if hasattr(each, "_info"):
            yield each._info
            continue
        for subclass in each.__subclasses__():
            yield from _element_types(subclass)


class Keys:
    """The keys that one class's objects may have, besides TAG and EXTRA."""

    def __init__(self, info: ElementInfo) -> None:
        values = [*info.attributes.values()]
        if info.text_field:
            values.append(info.text_as_attribute(info.text_field))
        children = info.children if info.has_child_fields else ()
        self.values = {each.field: each for each in values}
        self.codecs = {each.field: codec_of(each.value) for each in values}
        self.with_default = [each for each in values if each.default is not None]
        self.choices = {each.field: _choice_in(info, each) for each in children}
        """What each field of children may hold."""
        self.lists = [each.field for each in children if each.holds == "many"]
        self.required = [each.field for each in values if each.required]
        """An object must have these, unless its `extra` lists them as unreadable."""
        self.required += [each.field for each in children if each.holds == "one"]
        nullable = [a.field for a in values if not a.required and a.default is None]
        nullable += [each.field for each in children if each.holds == "maybe"]
        self.nullable = dict.fromkeys(nullable)
        self.declares_prefixes = any(map(declares_namespace, info.attributes))


keys_of = Memo(Keys)


def _choice_in(info: ElementInfo, child: Child) -> Choice:
    if info.content.kind == "any":
        return any_content(info)
    declared, names = info.binding.infos, child.names or info.content.names()
    return Choice({n: declared[n] for n in names if n in declared}, info.has_text)


def attributes_in(info: ElementInfo, data: Mapping[str, Any]) -> dict[str, object]:
    """The attributes that an object has, declared or not, by their XML names."""
    declared = {
        name: data[attribute.field]
        for name, attribute in info.attributes.items()
        if data.get(attribute.field) is not None
    }
    return {**declared, **data.get(EXTRA, {}).get("attributes", {})}


def namespaces_in(
    info: ElementInfo, data: Mapping[str, Any], inherited: Overrides
) -> Overrides:
    """The prefixes in scope inside an object, where their URIs differ from the DTD's."""
    uris = dict(inherited)
    for name, uri in attributes_in(info, data).items():
        if not declares_namespace(name):
            continue
        prefix = name.partition(":")[2]
        if uri == info.grammar.namespaces.get(prefix, ""):
            uris.pop(prefix, None)
        else:
            uris[prefix] = str(uri)
    uris.update(data.get(EXTRA, {}).get("namespaces", {}))
    return tuple(uris.items())


_ISO: dict[type, ValueType[object]] = {date: DATE, datetime: DATETIME, time: TIME}
_EXPECTED: dict[type, str] = {
    str: "a string",
    bool: "true or false",
    Decimal: 'a number in a string, like "1.5"',
}


def shown(data: object) -> str:
    """Describe some data for an error message."""
    if isinstance(data, str):
        return quoted(data)
    if data is None or isinstance(data, bool):
        return {None: "null", True: "true", False: "false"}[data]
    if isinstance(data, int | float):
        is_long = isinstance(data, int) and data.bit_length() > 200
        return "a very long integer" if is_long else repr(data)
    if isinstance(data, Mapping):
        return "an object"
    return "a list" if isinstance(data, list) else f"a Python {type(data).__name__}"


class Codec:
    """Converts the values of one type. `dump` and `load` raise ValueError for any other.

    Numbers, truth values and strings stay as they are. Dates, decimals and the
    user's classes become strings. In a union, a string is read as the first class
    that it fits. A value that would then be misread is wrapped in an object that
    names its class: in `date | str`, the string is `{"str": "2024-03-09"}`.
    """

    def __init__(self, value_type: ValueType[object]) -> None:
        self.is_fixed = isinstance(value_type, Fixed)
        if isinstance(value_type, Fixed):
            # A value other than the fixed one is invalid, but is converted alike.
            value_type = value_type.declared
        self.is_list = value_type.item is not value_type
        # The members of the union, by class. Dates are ISO 8601, whatever XML has.
        self.options = {
            option.holds[0]: _ISO.get(option.holds[0], option)
            for option in value_type.item.options
        }
        self.string_classes = [c for c in self.options if c not in (int, float, bool)]
        # For the classes that need no check: a quicker `dump`, or None to keep the value.
        self.shortcuts: dict[type, Callable[[Any], object] | None] = {}
        if not self.is_list:
            self.shortcuts = {cls: None for cls in (int, bool) if cls in self.options}
            for cls in self.string_classes[:1]:
                spell = (
                    vars(cls)["isoformat"] if cls in _ISO else self.options[cls].spell
                )
                self.shortcuts[cls] = None if cls is str else spell
        self._is_text = [*self.options] == [str]

    def allowed_strings(self, cls: type) -> list[str]:
        """The values of an enumeration. For any other class the list is empty."""
        option = self.options[cls]
        if issubclass(cls, Enum):
            return [option.spell(member) for member in cls]
        return [*option.choices]

    def dump(self, value: object) -> object:
        if not self.is_list:
            return self._dump_item(value)
        if not isinstance(value, (list, tuple)):
            raise ValueError(f"expected a list, found {shown(value)}")
        if self._is_text and {*map(type, value)} == {str}:  # IDREFS can be very long
            return [*value]
        return [self._dump_item(item) for item in value]

    def _dump_item(self, value: Any) -> object:
        fitting = (cls for cls in self.options if isinstance(value, cls))
        cls = type(value) if type(value) in self.options else next(fitting, None)
        if cls is None and isinstance(value, int) and float in self.options:
            cls = float
        if cls is None or (cls is float and not math.isfinite(value)):
            raise self._mismatch(value)
        if cls not in self.string_classes:
            return cls(value)
        text = self.options[cls].spell(value)
        earlier = self.string_classes[: self.string_classes.index(cls)]
        is_misread = any(self.options[other].fits(text) for other in earlier)
        return {cls.__name__: text} if is_misread else text

    def load(self, data: object) -> object:
        """One value. For a list type, call it on each item."""
        if isinstance(data, str):
            return self._parse(data, self.string_classes)
        if type(data) is int or type(data) is float:
            return self._load_number(data)
        if type(data) in self.options:
            return data
        may_be_wrapped = len(self.string_classes) > 1
        if may_be_wrapped and isinstance(data, Mapping) and len(data) == 1:
            ((name, text),) = data.items()
            if isinstance(text, str):
                named = [cls for cls in self.string_classes if cls.__name__ == name]
                return self._parse(text, named)
        raise self._mismatch(data)

    def _load_number(self, number: float) -> float:
        """JSON has one type of number, so 1 serves for a float and 1.0 for an integer."""
        is_integer = type(number) is int or (
            float not in self.options and number.is_integer()
        )
        if is_integer and int in self.options:
            least, most = self.options[int].bounds
            if (least is None or number >= least) and (most is None or number <= most):
                return int(number)
        if float in self.options:
            with suppress(OverflowError):
                if math.isfinite(number):
                    return float(number)
        raise self._mismatch(number)

    def _parse(self, text: str, classes: list[type]) -> object:
        for cls in classes:
            option = self.options[cls]
            if cls is str:
                if not option.choices or text in option.choices:
                    return str.__str__(text)  # an exact `str`, never a subclass
                continue
            with suppress(ValueError):
                value = option.parse(text)
                # Space around an enumerated value is allowed in XML, but not here.
                if not isinstance(value, Enum) or option.spell(value) == text:
                    return value
        raise self._mismatch(text)

    def _mismatch(self, found: object) -> ValueError:
        expected = [
            option.expected if option.choices else _EXPECTED.get(cls, option.expected)
            for cls, option in self.options.items()
        ]
        choices = [text for cls in self.options for text in self.allowed_strings(cls)]
        advice = did_you_mean(found, choices) if isinstance(found, str) else ""
        message = f"expected {alternatives(expected)}, found {shown(found)}"
        return ValueError(message + advice)


codec_of = cache(Codec)
