"""`example`: the smallest valid element of a class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

from ..base.errors import XmlError
from ..grammar.declarations import Attribute, ElementType, declares_namespace
from ..grammar.instances import END_TAG, MAX_ELEMENTS, IdUse, SmallestInstances
from ..grammar.values import ValueType
from ..model.element_info import Binding, ElementInfo
from ..model.slots import BaseElement
from .dict_format import TAG
from .from_dict import from_dict

E = TypeVar("E", bound=BaseElement)

_TEXTS = ("1", "2000-01-01", "2000-01-01T12:00:00", "12:00:00")


class _Object(NamedTuple):
    """An element of the example, as the data that `from_dict` takes."""

    info: ElementInfo
    data: dict[str, Any]


def _value(value_type: ValueType[object], *texts: str | None) -> object:
    """The value of the first text that fits, or else a usual one. None if none is known."""
    first = value_type.item.options[0]
    members = getattr(first.holds[0], "__members__", {}).values()  # of an Enum
    true = first.spell(True) if bool in first.holds else None
    usual = [*map(first.spell, members), *_TEXTS, true]
    fitting = (text for text in (*texts, *usual) if text and value_type.fits(text))
    return next(map(value_type.parse, fitting), None)


def _required_values(info: ElementInfo, number: int = 1) -> dict[str, object]:
    """The text and the required attributes of the element that is this one of its class."""
    values = {
        attribute.field: _attribute_value(info, attribute, number)
        for attribute in info.attributes.values()
        if attribute.required
    }
    if info.text_field:
        values[info.text_field] = _value(info.text, info.example, info.name)
    return values


def _attribute_value(info: ElementInfo, attribute: Attribute, number: int) -> object:
    grammar, name = info.grammar, attribute.name
    texts: Iterable[str] = attribute.values
    if name == info.key or attribute.type == "ID":
        texts = [f"{info.name.replace(':', '-')}-{number}", str(number)]
    elif attribute.type in ("ENTITY", "ENTITIES"):
        texts = grammar.unparsed_entities
    elif declares_namespace(name):
        texts = [grammar.namespaces.get(name[6:], f"urn:example:{name[6:]}")]
    return _value(attribute.value, *texts, attribute.example, name)


def _references(element: ElementType) -> Iterator[Attribute]:
    """The references that every such element has, whether it spells them out or not."""
    attributes = element.attributes.values()
    return (a for a in attributes if a.is_reference and (a.required or a.default))


def _target_in(element: ElementType, reference: Attribute) -> Attribute | None:
    """The element's ID or key, if this reference can name it."""
    if reference.reference is None:
        return next((a for a in element.attributes.values() if a.type == "ID"), None)
    forms = [form for form in reference.reference.forms if not form.pattern]
    is_named = any(element.name in names for form in forms for names in form.groups)
    return element.attributes[element.key] if element.key and is_named else None


@cache
def _instances(binding: Binding) -> SmallestInstances:
    usable = {
        name: info
        for name, info in binding.infos.items()
        if None not in _required_values(info).values()
    }
    references = [each for info in usable.values() for each in _references(info)]
    # The search knows of one sort of target. The DTD's own IDs matter most.
    wanted = [each for each in references if not each.reference][:1] or references

    def id_use(element: ElementType, given: object) -> IdUse:
        if any(_target_in(element, reference) for reference in wanted):
            return IdUse.HAS_ID
        return IdUse.NEEDS_ID if any(_references(element)) else IdUse.NEITHER

    return SmallestInstances(usable, id_use=id_use)


def _link(objects: list[_Object]) -> None:
    """Point each reference at the first element that it can name, if there is one."""
    for info, data in objects:
        for reference in _references(info):
            for other in objects:
                if key := _target_in(other.info, reference):
                    new = _attribute_value(other.info, key, 1)
                    if reference.fixed:
                        new = _value(key.value, reference.default)
                    text = key.value.format(other.data.setdefault(key.field, new))
                    data[reference.field] = _value(reference.value, text)
                    break


def example(kind: type[E]) -> E:
    """The smallest valid element of a class, with the same made-up values each time."""
    if (top := getattr(kind, "_info", None)) is None:
        raise TypeError(f"example() takes the class of one element, not {kind!r}")
    found = _instances(top.binding).of(top.name)
    found = [each for each in found if each.ids is not IdUse.NEEDS_ID] or found
    if not (found and found[0].tags):
        raise XmlError(
            f"no example of <{top.name}>: the DTD allows none of up to {MAX_ELEMENTS}"
            " elements, or a class of yours in it needs an `example` in the settings"
        )
    objects: list[_Object] = []
    ancestors: list[_Object] = []
    numbers: Counter[str] = Counter()
    for tag in found[0].tags:
        if tag is END_TAG:
            ancestors.pop()
            continue
        numbers[tag.name] += 1
        info = top.binding.infos[tag.name]
        data = {TAG: tag.name, **_required_values(info, numbers[tag.name])}
        if ancestors:
            parent = ancestors[-1]
            child = parent.info.children[parent.info.field_index(tag.name) or 0]
            if child.holds == "many":
                parent.data.setdefault(child.field, []).append(data)
            else:
                parent.data[child.field] = data
        objects.append(_Object(info, data))
        ancestors.append(objects[-1])
    _link(objects)
    return from_dict(kind, objects[0].data)
