"""A JSON Schema of what `to_dict` gives."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from enum import Enum
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeAlias
from urllib.parse import quote

from ..grammar.values import ValueType
from ..model.element_info import BaseElement, ElementInfo
from ..model.extra import EXTRA
from .codec import codec_of
from .form import TAG, Choice, choice_for, choice_in, required_fields

Schema: TypeAlias = dict[str, Any]

_TYPES: dict[type, str] = {int: "integer", float: "number", bool: "boolean"}


@cache
def _field_docs(module: str) -> dict[tuple[str, str], str]:
    """By class and field. Python keeps no docstring of a field, so only the source has them."""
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


def _any_of(options: list[Schema]) -> Schema:
    return options[0] if len(options) == 1 else {"anyOf": options}


def _list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _mapping(values: Schema) -> Schema:
    return {"type": "object", "additionalProperties": values}


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _option(cls: type, option: ValueType[Any]) -> Schema:
    schema: Schema = {"type": _TYPES.get(cls, "string")}
    if option.choices or issubclass(cls, Enum):
        members: Any = option.choices or cls
        schema["enum"] = [option.spell(member) for member in members]
    elif cls is date:
        # "date-time" and "time" would ask for an offset, which a value may lack.
        schema["format"] = "date"
    elif cls is not str and cls not in _TYPES:
        schema["description"] = option.expected
    bounds = zip(("minimum", "maximum"), option.bounds, strict=True)
    return schema | {key: bound for key, bound in bounds if bound is not None}


def _value(value_type: ValueType[Any]) -> Schema:
    codec = codec_of(value_type)
    options = [_option(cls, option) for cls, option in codec.options.items()]
    options += [
        _object({cls.__name__: {"type": "string"}}) | {"minProperties": 1}
        for cls in codec.spelt[1:]
        if {*codec.spelt} != {datetime, time}  # neither is ever taken for the other
    ]
    return _list_of(_any_of(options)) if codec.is_list else _any_of(options)


def _tagged() -> Schema:
    return {
        "type": "object",
        "properties": {TAG: {"type": "string"}},
        "required": [TAG],
    }


def _extra() -> Schema:
    """Its elements are not described, or every schema would have the whole DTD."""
    nodes = _list_of(_any_of([{"type": "string"}, _tagged()]))
    found = _any_of([{"type": "string"}, {"type": "null"}, dict(nodes)])
    step = _any_of([{"type": "string"}, _mapping({"type": "string"})])
    return {"description": "What the DTD does not expect here."} | _object(
        {
            "attributes": _mapping({"type": "string"}),
            "children": nodes,
            "unreadable": _mapping(found),
            "order": _list_of(step),
            "namespaces": _mapping({"type": "string"}),
        }
    )


class Describer:
    """`link` gives the reference to a definition, by its name.

    Code generators want a choice as `oneOf` with a discriminator (`for_openapi`).
    Validators try every branch of that, which takes exponential time on nested
    content, so they get an `if` for each. With `is_whole`, required fields are
    required even of a damaged element.
    """

    def __init__(
        self,
        link: Callable[[str], Schema],
        *,
        for_openapi: bool = False,
        is_whole: bool = False,
    ) -> None:
        self._link = link
        self._for_openapi = for_openapi
        self._is_whole = is_whole
        self._names: dict[object, str] = {}
        self._pending: list[tuple[str, Callable[[], Schema]]] = []

    def definitions(self) -> dict[str, Schema]:
        """All that has been referred to so far, and all that it refers to."""
        return {name: make() for name, make in self._pending}

    def _refer(self, key: object, name: str, make: Callable[[], Schema]) -> Schema:
        if key not in self._names:
            self._names[key] = name
            self._pending.append((name, make))
        return self._link(self._names[key])

    def reference(self, kind: ElementInfo) -> Schema:
        return self._refer(kind, kind.cls.__name__, partial(self.element, kind))

    def element(self, kind: ElementInfo) -> Schema:
        cls, fields = kind.cls, dict[str, Schema]()
        for attribute in kind.attributes.values():
            fields[attribute.field] = schema = _value(attribute.value)
            if attribute.default is not None:
                default = attribute.value.parse(attribute.default)
                schema["default"] = codec_of(attribute.value).dump(default)
        for child in kind.children:
            if child.holds == "text":
                fields[child.field] = _value(kind.text)
                continue
            name = f"{cls.__name__}-{child.field}"
            node = self.node(choice_in(kind, child), name)
            fields[child.field] = _list_of(node) if child.holds == "many" else node
        docs = _field_docs(cls.__module__)
        for base in reversed(cls.__mro__):
            for field, schema in fields.items():
                if doc := docs.get((base.__name__, field)):
                    schema["description"] = doc
        tag = {"type": "string"} | ({"const": kind.name} if kind.name else {})
        extra = self._refer(EXTRA, "Element-extra", _extra)
        return {
            "title": cls.__name__,
            "description": inspect.cleandoc(cls.__doc__ or "").strip(),
            **_object({TAG: tag, **fields, EXTRA: extra}),
            **self._required(required_fields(kind) if kind.name else [TAG]),
        }

    def _required(self, keys: list[str]) -> Schema:
        if not keys or self._is_whole:
            return {"required": keys} if keys else {}
        damaged = {
            "required": [EXTRA],
            "properties": {EXTRA: {"required": ["unreadable"]}},
        }
        return {"if": damaged, "else": {"required": keys}}

    def node(self, choice: Choice, name: str) -> Schema:
        """`name` is for a definition, which all places with the same choice share."""
        if choice.only:
            return self.reference(choice.only)
        key = (frozenset(choice.kinds), choice.has_text, choice.unknown)
        return self._refer(key, name, partial(self.choice, choice))

    def choice(self, choice: Choice) -> Schema:
        schema, kinds = _tagged(), choice.kinds
        if not choice.unknown:
            schema["properties"][TAG]["enum"] = [*kinds]
        if kinds and not self._for_openapi:
            schema["allOf"] = [
                {
                    "if": {"properties": {TAG: {"const": name}}, "required": [TAG]},
                    "then": self.reference(kind),
                }
                for name, kind in kinds.items()
            ]
        elif kinds and not choice.unknown:
            schema["oneOf"] = [self.reference(kind) for kind in kinds.values()]
            mapping = {
                name: self.reference(kind)["$ref"] for name, kind in kinds.items()
            }
            schema["discriminator"] = {"propertyName": TAG, "mapping": mapping}
        return _any_of([{"type": "string"}, schema]) if choice.has_text else schema


def json_schema(cls: type[BaseElement]) -> Schema:
    describer = Describer(lambda name: {"$ref": f"#/$defs/{quote(name)}"})
    own = getattr(cls, "_info", None)
    top = describer.element(own) if own else describer.choice(choice_for(cls))
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, **top, "$defs": describer.definitions()}
