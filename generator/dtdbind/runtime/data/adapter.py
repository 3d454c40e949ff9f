"""Elements as pydantic fields. Only pydantic calls this, so it is there to be imported."""

from __future__ import annotations

from functools import cache, partial
from importlib import import_module
from typing import Any

from ..model.element_info import BaseElement, ElementInfo
from ..model.extra import EXTRA
from .dumping import to_dict
from .form import TAG, choice_for, required_fields
from .loading import DataError, from_dict
from .schema import Describer, Schema

# By name, so that a package passes type checkers where pydantic is not installed.
_core: Any = import_module("pydantic_core")
_schemas = _core.core_schema


def _validate(cls: type[BaseElement], data: object) -> BaseElement:
    if isinstance(data, cls):
        return data
    try:
        return from_dict(cls, data)
    except DataError as error:
        cause = _core.PydanticCustomError("element", error.cause)
        # The data itself may be huge, or something that an error's JSON cannot hold.
        details = {"type": cause, "loc": error.steps, "input": None}
        raise _core.ValidationError.from_exception_data(
            cls.__name__, [details]
        ) from None


@cache
def _rivals(kind: ElementInfo) -> list[tuple[frozenset[str], frozenset[str]]]:
    """Of each other class: the keys that it needs, and those that it allows."""
    return [
        (frozenset(required_fields(other)), frozenset((*other.fields, EXTRA)))
        for other in kind.binding.kinds.values()
        if other is not kind
    ]


def _serialise(cls: type[BaseElement], element: object) -> dict[str, Any]:
    """The field may be a union, so a tag is added if another class could be meant."""
    if not isinstance(element, cls):
        raise _core.PydanticSerializationUnexpectedValue(f"expected {cls.__name__}")
    data = to_dict(element, tagged=not hasattr(cls, "_info"))
    keys = {*data, *data.get(EXTRA, {}).get("unreadable", ())}
    if any(needed <= keys <= allowed for needed, allowed in _rivals(element._info)):
        return {TAG: element.xml_name} | data
    return data


def core_schema(cls: type[BaseElement]) -> Any:
    return _schemas.no_info_plain_validator_function(
        partial(_validate, cls),
        ref=f"{cls.__module__}.{cls.__qualname__}",  # as `openapi_schema` has it
        serialization=_schemas.plain_serializer_function_ser_schema(
            partial(_serialise, cls)
        ),
    )


SERIALISER = _core.SchemaSerializer(core_schema(BaseElement))
"""For an element in a field of no type, which pydantic would take for a plain dataclass."""


def openapi_schema(cls: type[BaseElement], handler: Any) -> Schema:
    """pydantic names and gathers definitions, so each of ours is first made one of its own."""

    def link(name: str) -> Schema:
        if name not in links:
            ref = f"{module}.{name}"
            blank = _schemas.any_schema(ref=ref)
            pointer = _schemas.definition_reference_schema(ref)
            links[name] = handler(_schemas.definitions_schema(pointer, [blank]))
        return dict(links[name])

    own = getattr(cls, "_info", None)
    module = (own.cls if own else cls).__module__
    links: dict[str, Schema] = {}
    is_input = handler.mode == "validation"
    describer = Describer(link, for_openapi=True, is_whole=is_input)
    top = (
        describer.reference(own)
        if own
        else describer.node(choice_for(cls), cls.__name__)
    )
    for name, schema in describer.definitions().items():
        handler.resolve_ref_schema(links[name]).update(schema)
    return top
