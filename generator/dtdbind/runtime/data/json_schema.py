"""A JSON Schema of the dictionary form: it accepts the data that `from_dict` accepts."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache, partial
from itertools import pairwise
from types import UnionType
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from ..model.element_info import ElementInfo
from ..model.nodes import EXTRA
from ..model.slots import BaseElement
from .dict_format import TAG, Choice, Codec, choice_for, codec_of, keys_of

# The strings that `from_dict` reads as each class, in the syntax that Python, JavaScript, Go
# and Rust share. A property test holds these patterns to the parsers in `grammar/`.
_NOT_IN_XML = r"\x00-\x08\x0b\x0c\x0e-\x1f" + "\ufffe"
_SPACE = r"[ \t\r\n]*"

_YEAR = "(000[1-9]|00[1-9][0-9]|0[1-9][0-9]{2}|[1-9][0-9]{3})"
_LEAP_YEAR = (
    "([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)"
)
_DAY_OF_YEAR = (
    "((0[1-9]|1[0-2])~(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])~(29|30)|(0[13578]|1[02])~31"
    "|W(0[1-9]|[1-4][0-9]|5[0-3])~[1-7])"
)
# ISO 8601 has either a hyphen at each ~, or none.
_DAY = "|".join(
    f"{_YEAR}~{_DAY_OF_YEAR}|{_LEAP_YEAR}~02~29".replace("~", hyphen)
    for hyphen in ("-", "")
)
_HOUR, _SIXTY = "([01][0-9]|2[0-3])", "[0-5][0-9]"
_AFTER_HOUR = f":{_SIXTY}(:{_SIXTY}([.,][0-9]+)?)?"
_ZONE = f"( ?([Zz]|[+-]{_HOUR}((:{_SIXTY}){{0,2}}|({_SIXTY}){{1,2}})))?"
_TIME_IN_TIMESTAMP = f"{_HOUR}({_AFTER_HOUR}|{_AFTER_HOUR.replace(':', '')})?"
_NUMBER = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,9})?"

_PATTERNS: dict[type, str] = {
    str: f"^[^{_NOT_IN_XML}]*$",
    Decimal: f"^{_SPACE}{_NUMBER}{_SPACE}$",
    date: f"^{_SPACE}({_DAY}){_SPACE}$",
    time: f"^{_SPACE}({_HOUR}|[0-9]){_AFTER_HOUR}{_ZONE}{_SPACE}$",
    datetime: f"^{_SPACE}({_DAY.replace('W', '[Ww]')})[Tt ]{_TIME_IN_TIMESTAMP}{_ZONE}{_SPACE}$",
}

_TOKEN = f"^[^ {_NOT_IN_XML}]+$"
"""A string in a list, which XML holds with spaces between the items."""

_NAME = r"^[^\x00-\x39;-@\[-\^`{-\x7f][^\x00-,/;-@\[-\^`{-\x7f]*$"
"""An XML name. It lets every character past ASCII through."""


Schema: TypeAlias = dict[str, Any]

Audience: TypeAlias = Literal["validator", "request", "response"]
"""Who reads the schema: a validator, or OpenAPI's tools for what is sent or received."""

_JSON_TYPES: dict[type, str] = {int: "integer", float: "number", bool: "boolean"}


@cache
def _field_docs(module: str) -> dict[tuple[str, str], str]:
    """Docstrings by class and field. Python keeps none for a field, so this reads the source."""
    docs = {}
    with suppress(OSError):
        body = ast.parse(inspect.getsource(sys.modules[module])).body
        for cls in (node for node in body if isinstance(node, ast.ClassDef)):
            for pair in pairwise(cls.body):
                match pair:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(
                        ast.Constant(str(doc))
                    ):
                        docs[cls.name, field] = inspect.cleandoc(doc).strip()
    return docs


def _any_of(*options: Schema) -> Schema:
    flat = [each for option in options for each in option.get("anyOf", [option])]
    return flat[0] if len(flat) == 1 else {"anyOf": flat}


def _list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _mapping(values: Schema) -> Schema:
    return {"type": "object", "additionalProperties": values}


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _with_tag() -> Schema:
    return {"type": "object", "properties": {TAG: {"type": "string"}}} | _has_keys(TAG)


def _has_keys(key: str, *inner: str) -> Schema:
    """Matches an object that has `key`, whose value has the next key, and so on."""
    below = {"properties": {key: _has_keys(*inner)}} if inner else {}
    return {"required": [key], **below}


class SchemaBuilder:
    """Describes classes. `link` gives the reference to the definition of a given name.

    OpenAPI's tools make code and sample data from a schema, so they get a simpler
    one: a choice is a `oneOf`, and there are fewer patterns and conditions.
    """

    def __init__(self, link: Callable[[str], Schema], audience: Audience) -> None:
        self._link = link
        self._audience = audience
        self._is_exact = audience == "validator"
        self._names: dict[object, str] = {}
        self._pending: list[tuple[str, Callable[[], Schema]]] = []

    def definitions(self) -> dict[str, Schema]:
        """Every definition that was referred to. Building one may add more to the list."""
        return {name: build() for name, build in self._pending}

    def _define(self, key: object, name: str, build: Callable[[], Schema]) -> Schema:
        """A reference to the definition for `key`, which is built later and only once."""
        if key not in self._names:
            self._names[key] = name
            self._pending.append((name, build))
        return self._link(self._names[key])

    def reference(self, info: ElementInfo) -> Schema:
        return self._define(info, info.cls.__name__, partial(self.element, info))

    def choice_reference(self, choice: Choice, name: str) -> Schema:
        """Fields that allow the same content share one definition, named after the first."""
        if len(choice.elements) == 1 and not choice.unknown:
            element = self.reference(*choice.elements.values())
            return _any_of(self._text(), element) if choice.has_text else element
        key = (frozenset(choice.elements), choice.has_text, choice.unknown)
        return self._define(key, name, partial(self.choice, choice))

    def element(self, info: ElementInfo) -> Schema:
        cls, keys = info.cls, keys_of[info]
        fields = {key: self._value(codec) for key, codec in keys.codecs.items()}
        for each in keys.with_default:
            if each.name:
                default = each.value.parse(each.default or "")
                fields[each.field]["default"] = codec_of(each.value).dump(default)
        for key, choice in keys.choices.items():
            node = self.choice_reference(choice, f"{cls.__name__}-{key}")
            if choice.only and choice.only.is_plain:
                node = _any_of(self._value(codec_of(choice.only.text)), node)
            fields[key] = _list_of(node) if key in keys.lists else node
        presence = self._presence(info, fields)
        if self._audience != "response":  # `to_dict` leaves out what is None
            for field in keys.nullable:
                fields[field] = _any_of(fields[field], {"type": "null"})
        docs = _field_docs(cls.__module__)
        for base in reversed(cls.__mro__):
            for field, schema in fields.items():
                if doc := docs.get((base.__name__, field)):
                    fields[field] = schema | {"description": doc}
        name_rule = {"const": info.name} if info.name else {"pattern": _NAME}
        tag = {"type": "string", **name_rule}
        extra = self._define(EXTRA, "Element-extra", self._extra)
        return {
            "title": cls.__name__,
            "description": inspect.cleandoc(cls.__doc__ or "").strip(),
            **_object({TAG: tag, **fields, EXTRA: extra}),
            **presence,
        }

    def _presence(self, info: ElementInfo, fields: dict[str, Schema]) -> Schema:
        """Which keys an object must have. A field that is unreadable has no key."""
        required = keys_of[info].required if info.name else [TAG]
        usual: Schema = {"required": required} if required else {}
        if not self._is_exact:
            if self._audience == "response" and required and info.name:
                return {"if": _has_keys(EXTRA, "unreadable"), "else": usual}
            return usual
        with_extra: Schema = {"properties": {EXTRA: self._extra_of(info, fields)}}
        if fields:
            # A field has a value or is unreadable, but never both.
            with_extra["allOf"] = [
                {
                    "if": _has_keys(EXTRA, "unreadable", field),
                    "then": {"properties": {field: {"type": "null"}}},
                    **({"else": _has_keys(field)} if field in required else {}),
                }
                for field in fields
            ]
        if not info.name:
            return usual | {"allOf": [with_extra]}
        return {"if": _has_keys(EXTRA), "then": with_extra, "else": usual}

    def _extra_of(self, info: ElementInfo, fields: dict[str, Schema]) -> Schema:
        """What one class adds to the rules for `extra`: the names that may stand in it."""
        keys = keys_of[info]
        unreadable: Schema = {key: {"type": ["string", "null"]} for key in keys.values}
        for key in keys.choices:
            found = [fields[key]] if key in keys.lists else []
            unreadable[key] = _any_of(*found, {"type": "null"})
        step: Schema = {"enum": [*keys.choices, EXTRA]}
        if info.text_field:
            step = _any_of(
                step, _has_keys(info.text_field) | _object({info.text_field: {}})
            )
        parts = {
            "attributes": {"propertyNames": {"not": {"enum": [*info.attributes]}}},
            "unreadable": _object(unreadable),
            "order": {"items": step},
        }
        return {"properties": parts}

    def _extra(self) -> Schema:
        """The elements in it are not described, or every schema would hold the whole DTD."""
        nodes = _list_of(_any_of(self._text(), _with_tag()))
        parts = {
            "attributes": _mapping(self._text())
            | {"propertyNames": {"pattern": _NAME}},
            "children": nodes,
            "unreadable": _mapping(
                _any_of(self._text(), {"type": "null"}, _list_of({}))
            ),
            "order": _list_of(_any_of({"type": "string"}, _mapping(self._text()))),
            "namespaces": _mapping(self._text()),
        }
        return {"description": "What the DTD does not expect here."} | _object(parts)

    def choice(self, choice: Choice) -> Schema:
        schema, elements = _with_tag(), choice.elements
        if not choice.unknown:
            schema["properties"][TAG]["enum"] = [*elements]
        if self._is_exact:
            # A validator tries every branch of a `oneOf`, which takes exponential
            # time on nested content. Of these conditions it follows only one.
            cases: list[tuple[Schema, ElementInfo]] = [
                ({"const": name}, info) for name, info in elements.items()
            ]
            if choice.unknown:
                cases.append(({"not": {"enum": [*elements]}}, choice.unknown))
            schema["allOf"] = [
                {
                    "if": {"properties": {TAG: tag}, "required": [TAG]},
                    "then": self.reference(info),
                }
                for tag, info in cases
            ] or [{}]
        elif elements and not choice.unknown:
            links = {name: self.reference(info) for name, info in elements.items()}
            mapping = {name: link["$ref"] for name, link in links.items()}
            schema["oneOf"] = [*links.values()]
            schema["discriminator"] = {"propertyName": TAG, "mapping": mapping}
        return _any_of(self._text(), schema) if choice.has_text else schema

    def _text(self) -> Schema:
        pattern = {"pattern": _PATTERNS[str]} if self._is_exact else {}
        return {"type": "string", **pattern}

    def _value(self, codec: Codec) -> Schema:
        options = [self._option(codec, cls) for cls in codec.options]
        if len(codec.string_classes) > 1:
            # A string may be wrapped in an object that names its class.
            wrapped = {c.__name__: self._option(codec, c) for c in codec.string_classes}
            options.append(_object(wrapped) | {"minProperties": 1, "maxProperties": 1})
        return _list_of(_any_of(*options)) if codec.is_list else _any_of(*options)

    def _option(self, codec: Codec, cls: type) -> Schema:
        """A value of one class, which may be one member of a union."""
        option = codec.options[cls]
        schema: Schema = {"type": _JSON_TYPES.get(cls, "string")}
        if allowed := codec.allowed_strings(cls):
            return schema | {"enum": allowed}
        if cls is str and codec.is_list:
            schema["pattern"] = _TOKEN
        elif cls is Decimal or (cls in _PATTERNS and self._is_exact):
            schema["pattern"] = _PATTERNS[cls]
        if cls is date:
            # The formats "date-time" and "time" demand an offset, which a value may lack.
            schema["format"] = "date"
        elif cls is not str and cls not in _JSON_TYPES:
            schema["description"] = option.expected
        bounds = zip(("minimum", "maximum"), option.bounds, strict=True)
        return schema | {key: bound for key, bound in bounds if bound is not None}


def json_schema(cls: type[BaseElement] | UnionType) -> Schema:
    builder = SchemaBuilder(
        lambda name: {"$ref": f"#/$defs/{quote(name)}"}, "validator"
    )
    choice = choice_for(cls)
    info = getattr(cls, "_info", choice.only)
    top = builder.element(info) if info else builder.choice(choice)
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, **top, "$defs": builder.definitions()}
