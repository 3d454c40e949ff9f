"""Elements as fields of pydantic models. This is imported only when pydantic asks for it."""

from __future__ import annotations

import re
from functools import cache, partial
from importlib import import_module
from typing import Any

from ..model.element_info import ElementInfo
from ..model.nodes import EXTRA
from ..model.slots import BaseElement
from .dict_format import TAG, choice_for, keys_of
from .from_dict import DataError, from_dict
from .json_schema import Schema, SchemaBuilder
from .to_dict import to_dict

# Imported by name, so that a package passes type checkers where pydantic is not
# installed. That is also why pydantic's objects are typed `Any` here.
_core = import_module("pydantic_core")
_schemas = _core.core_schema


def _validate(cls: type[BaseElement], data: object) -> BaseElement:
    if isinstance(data, cls):
        return data
    try:
        return from_dict(cls, data)
    except DataError as error:
        cause = _core.PydanticCustomError("element", error.cause)
        # The input is left out: it may be huge, or something that JSON cannot hold.
        details = {"type": cause, "loc": error.steps, "input": None}
        raise _core.ValidationError.from_exception_data(
            cls.__name__, [details]
        ) from None


@cache
def _keys_of_other_classes(info: ElementInfo) -> list[tuple[set[str], set[str]]]:
    """For each other class of the package: the keys that it needs, and those that it allows."""
    return [
        ({*keys_of[other].required}, {*other.fields, EXTRA})
        for other in info.binding.infos.values()
        if other is not info
    ]


def _serialise(cls: type[BaseElement], element: object) -> dict[str, object]:
    """The field may be a union, so the element is named if its keys fit another class too."""
    if not isinstance(element, cls):
        raise _core.PydanticSerializationUnexpectedValue(f"expected {cls.__name__}")
    data: dict[str, Any] = to_dict(element, tagged=not hasattr(cls, "_info"))
    keys = {*data, *data.get(EXTRA, {}).get("unreadable", ())}
    others = _keys_of_other_classes(element._info)
    if any(needed <= keys <= allowed for needed, allowed in others):
        return {TAG: element.xml_name} | data
    return data


def _ref(module: str, name: str) -> str:
    """What pydantic knows a definition by.

    pydantic turns each character past ASCII into `_`, and would then take two names of
    one length for the same. So such a character is spelt by its code point.
    """
    return re.sub(r"[^\0-\x7f]", lambda c: f"U{ord(c[0]):04X}", f"{module}.{name}")


def core_schema(cls: type[BaseElement]) -> object:
    return _schemas.no_info_plain_validator_function(
        partial(_validate, cls),
        ref=_ref(cls.__module__, cls.__qualname__),
        serialization=_schemas.plain_serializer_function_ser_schema(
            partial(_serialise, cls)
        ),
    )


SERIALISER = _core.SchemaSerializer(core_schema(BaseElement))
"""For an element in a field of no type, which pydantic would take for a plain dataclass."""


def openapi_schema(cls: type[BaseElement], handler: Any) -> Schema:
    """Describe a class to pydantic, and register each definition that it refers to."""

    def link(name: str) -> Schema:
        """Have pydantic make an empty definition, so that it chooses the `$ref`."""
        if name not in links:
            empty = _schemas.any_schema(ref=_ref(module, name))
            pointer = _schemas.definition_reference_schema(_ref(module, name))
            links[name] = handler(_schemas.definitions_schema(pointer, [empty]))
        return dict(links[name])

    info = getattr(cls, "_info", None)
    module = (info.cls if info else cls).__module__
    links: dict[str, Schema] = {}
    is_input = handler.mode == "validation"
    builder = SchemaBuilder(link, "request" if is_input else "response")
    if info:
        top = builder.reference(info)
    else:
        top = builder.choice_reference(choice_for(cls), cls.__name__)
    built = [
        (name, schema, handler.resolve_ref_schema(links[name]))
        for name, schema in builder.definitions().items()
    ]
    for _, _, definition in built:
        definition.clear()  # an earlier field may have had it described already
    # Code generators name a model by its title, and drop a second of the same title.
    taken = {
        each.get("title") for each in handler.generate_json_schema.definitions.values()
    }
    suffix = "Input" if is_input else "Output"
    for name, schema, definition in built:
        definition.update(schema)
        if "title" in schema:
            titles = name, name + suffix, f"{module}.{name}{suffix}"
            definition["title"] = next(
                (t for t in titles if t not in taken), titles[-1]
            )
    return top
