"""`from_dict`: from dictionaries to elements, refusing whatever the types do not allow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias, TypeVar, cast

from ..base.collector import collector_paused
from ..base.errors import XmlError, alternatives, did_you_mean, quoted, too_deep
from ..base.limits import MAX_DEPTH
from ..base.syntax import checked_name, escape_text, unresolved_names
from ..model.element_info import ElementInfo
from ..model.extra import InvalidValue, mark_invalid, public_class
from ..model.nodes import EXTRA
from ..model.origin import WITHOUT_SOURCE
from ..model.slots import BaseElement, Item
from ..model.tree import by_field, set_order
from ..xml.namespaces import Overrides, declaration_of
from .dict_format import (
    TAG,
    Choice,
    Codec,
    any_content,
    choice_for,
    codec_of,
    keys_of,
    namespaces_in,
    shown,
)

E = TypeVar("E", bound=BaseElement)

DataPath: TypeAlias = "tuple[DataPath, str | int] | str"
"""A place in the data, for messages: the parent's path and a key or index.

At the top it is the name of the class that was asked for.
"""

_Blank: TypeAlias = "tuple[BaseElement, Mapping[str, object], DataPath]"

_EXTRA_KEYS = ("attributes", "children", "unreadable", "order", "namespaces")
_MOST_STEPS_SHOWN = 40


class DataError(XmlError):
    """Bad data. `steps` are the keys and indexes that lead to it; `cause` says what is wrong."""

    steps: tuple[str | int, ...] = ()
    cause = ""


def _error(path: DataPath, cause: str) -> DataError:
    steps: list[str | int] = []
    while not isinstance(path, str):
        path, step = path
        steps.insert(0, step)
    parts = [*map(_step_text, steps)]
    if len(parts) > _MOST_STEPS_SHOWN:
        parts[_MOST_STEPS_SHOWN // 2 : -_MOST_STEPS_SHOWN // 2] = [" ... "]
    error = DataError(f"{path}{''.join(parts)}: {cause}")
    error.steps, error.cause = tuple(steps), cause
    return error


def _step_text(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if step.isidentifier() else f"[{quoted(step)}]"


def _object(data: object, path: DataPath) -> Mapping[str, object]:
    if type(data) is dict or isinstance(data, Mapping):
        return data
    raise _error(path, f"expected an object, found {shown(data)}")


def _is_element(data: object) -> bool:
    """Whether a plain child is given as an object. A value may be one too: see `Codec`."""
    return isinstance(data, Mapping) and data.keys() <= {"text", EXTRA, TAG}


def _list(data: object, path: DataPath) -> Sequence[object]:
    if isinstance(data, list | tuple):
        return data
    raise _error(path, f"expected a list, found {shown(data)}")


def _text(data: object, path: DataPath, is_name: bool = False) -> str:
    if not isinstance(data, str):
        raise _error(path, f"expected a string, found {shown(data)}")
    try:
        if not data.isprintable():
            escape_text(data)
        return checked_name(data) if is_name else data
    except XmlError as error:
        raise _error(path, error.message) from None


def _check_keys(keys: Iterable[object], known: Sequence[str], path: DataPath) -> None:
    for key in keys:
        if key not in known:
            expected = f"; expected {alternatives(known)}" if known else ""
            advice = did_you_mean(str(key), known) or expected
            raise _error(path, f"unknown key {shown(key)}{advice}")


def _item(codec: Codec, data: object, path: DataPath) -> object:
    try:
        value = codec.load(data)
    except ValueError as error:
        raise _error(path, str(error)) from None
    return _text(value, path) if type(value) is str else value


def _value(codec: Codec, data: object, path: DataPath) -> object:
    if not codec.is_list:
        return _item(codec, data, path)
    items = []
    for at, item in enumerate(_list(data, path)):
        items.append(value := _item(codec, item, (path, at)))
        if type(value) is str and (not value or " " in value):
            raise _error((path, at), f"expected one word, found {shown(value)}")
    return items


def _element_type(
    data: Mapping[str, object], choice: Choice, path: DataPath
) -> ElementInfo:
    """Which of the elements that may stand here an object is."""
    name = data.get(TAG)
    if isinstance(name, str) and (info := choice.elements.get(name) or choice.unknown):
        return info
    if TAG not in data and len(choice.elements) == 1 and not choice.unknown:
        return next(iter(choice.elements.values()))
    names = [quoted(each) for each in choice.elements]
    expected = alternatives(names) if names else "an element's name"
    if TAG not in data:
        raise _error(path, f'lacks the key "{TAG}"; set it to {expected}')
    advice = did_you_mean(name, choice.elements) if isinstance(name, str) else ""
    raise _error((path, TAG), f"expected {expected}, found {shown(name)}{advice}")


class _Loader:
    """Builds a tree without recursion.

    `node` gives a blank element at once. `finish` then fills in each blank element,
    in document order, which makes the blank elements of the next level.
    """

    def __init__(self) -> None:
        self._unfilled: list[_Blank] = []

    def node(
        self,
        data: object,
        choice: Choice,
        path: DataPath,
        cls: type[BaseElement] | None = None,
    ) -> Item:
        if choice.has_text and isinstance(data, str):
            return _text(data, path)
        if choice.only and choice.only.is_plain and not (cls or _is_element(data)):
            _value(codec_of(choice.only.text), data, path)  # for an error at this path
            data = {"text": data}
        data = _object(data, path)
        info = _element_type(data, choice, path)
        element = BaseElement.__new__(cls or info.cls)
        if not info.name:
            element.xml_name = _text(data[TAG], (path, TAG), is_name=True)  # type: ignore[misc]
        self._unfilled.append((element, data, path))
        return element

    def _nodes(self, data: object, choice: Choice, path: DataPath) -> list[Item]:
        items = enumerate(_list(data, path))
        return [self.node(item, choice, (path, at)) for at, item in items]

    def finish(self) -> None:
        stack: list[tuple[Iterator[_Blank], Overrides]] = [(iter(self._unfilled), ())]
        while stack:
            found, inherited = stack[-1]
            for element, data, path in found:
                if len(stack) > MAX_DEPTH:
                    raise _error(path, too_deep().message)
                self._unfilled = []
                inside = self._fill(element, data, path, inherited)
                if self._unfilled:
                    stack.append((iter(self._unfilled), inside))
                    break
            else:
                stack.pop()

    def _fill(
        self,
        element: BaseElement,
        data: Mapping[str, object],
        path: DataPath,
        inherited: Overrides,
    ) -> Overrides:
        """Set an element's fields, and give the prefixes that are in scope inside it."""
        info = element._info
        keys = keys_of[info]
        if former := info.binding.former_keys.get(info.name):
            data = with_current_keys(info, data, former)
        element._number, element._extra = 0, None
        values: dict[str, object] = dict(keys.nullable)
        for key, given in data.items():
            if given is None and key in keys.nullable:
                continue
            if (codec := keys.codecs.get(key)) is not None:
                values[key] = _value(codec, given, (path, key))
                # Format 1 holds a value that contradicts #FIXED like any other.
                if codec.is_fixed:
                    text = keys.values[key].value.format(values[key])
                    values[key] = self._unreadable(info, key, text, (path, key), path)
            elif (choice := keys.choices.get(key)) is not None:
                make = self._nodes if key in keys.lists else self.node
                values[key] = make(given, choice, (path, key))
            elif key != TAG:
                _check_keys([key], (*info.fields, EXTRA, TAG), path)
        extra = self._extra(element, data, values, path) if EXTRA in data else {}
        for key in keys.required:
            if key not in values:
                raise _error(path, f"lacks the required key {quoted(key)}")
        specified = []  # a default that the data spells out is written to XML too
        for each in keys.with_default:
            if each.field not in values:
                values[each.field] = each.value.parse(each.default or "")
            elif each.name:
                specified.append(each.name)
        for key in keys.lists:
            values.setdefault(key, [])
        for key, value in values.items():
            if type(value) is InvalidValue:
                mark_invalid(element, key, value)
            else:
                setattr(element, key, value)
        if "order" in extra:
            _restore_order(element, extra["order"], ((path, EXTRA), "order"))
        may_declare = extra or keys.declares_prefixes
        inside = namespaces_in(info, data, inherited) if may_declare else inherited
        element._origin = WITHOUT_SOURCE[inside, tuple(specified), ()]
        return inside

    def _extra(
        self,
        element: BaseElement,
        data: Mapping[str, object],
        values: dict[str, object],
        owner: DataPath,
    ) -> Mapping[str, object]:
        """Check an object's `extra`, and store all of it but `order`, which needs the fields."""
        info, path = element._info, (owner, EXTRA)
        extra = _object(data[EXTRA], path)
        _check_keys(extra, _EXTRA_KEYS, path)

        def entries(part: str) -> Iterable[tuple[str, object, DataPath]]:
            for key, given in _object(extra.get(part, {}), (path, part)).items():
                yield key, given, ((path, part), _text(key, (path, part)))

        for name, text, here in entries("attributes"):
            if name in info.attributes:
                field = quoted(info.attributes[name].field)
                raise _error(here, f"<{info.name}> declares it; use the key {field}")
            element.extra.attributes[_text(name, here, is_name=True)] = _text(
                text, here
            )
        for prefix, uri, here in entries("namespaces"):
            _text(declaration_of(prefix), here, is_name=True)
            _text(uri, here)
        if "children" in extra:
            here, anything = (path, "children"), any_content(info)
            element.extra.children = self._nodes(extra["children"], anything, here)
        for field, found, here in entries("unreadable"):
            _check_keys([field], info.fields, (path, "unreadable"))
            if data.get(field) is not None:
                cause = f"{quoted(field)} has a value too; remove one of them"
                raise _error(here, cause)
            # What was missing when the data was stored may be optional by now.
            if found is not None or field in keys_of[info].required:
                values[field] = self._unreadable(info, field, found, here, owner)
        return extra

    def _unreadable(
        self,
        info: ElementInfo,
        field: str,
        found: object,
        path: DataPath,
        owner: DataPath,
    ) -> object:
        """An unreadable field's InvalidValue, or its value if the text now fits the type."""
        keys = keys_of[info]
        text = nodes = None
        if found is None:
            cause = "it is missing"
        elif field in keys.lists:
            nodes = self._nodes(found, keys.choices[field], path)
            cause = _undeclared_entity(n for n in nodes if isinstance(n, str))
            if not cause:
                return nodes
        elif field not in keys.values:
            raise _error(path, "a child can only be missing, and then is null")
        elif not (cause := _undeclared_entity([text := _text(found, path)])):
            try:
                return keys.values[field].value.parse(text)
            except ValueError:
                cause = keys.values[field].value.complaint(text)
        message = _error((owner, field), f"{cause}; assign .{field}").message
        return InvalidValue(text, message, nodes=nodes)


def _undeclared_entity(texts: Iterable[str]) -> str:
    """A message if the texts refer to an entity that nothing declares, or else nothing."""
    names = unresolved_names("".join(texts))
    return f"the entity &{names[0]}; is not declared" if names else ""


def _restore_order(element: BaseElement, data: object, path: DataPath) -> None:
    """Apply `extra.order`. The lists may have been edited, so it need not match their lengths."""
    info = element._info
    fields = [*keys_of[info].choices, EXTRA]
    waiting = {
        field: (node for node in nodes if not isinstance(node, str) or node)
        for field, nodes in by_field(element).items()
    }
    order: list[tuple[str, Item]] = []
    for at, entry in enumerate(_list(data, path)):
        if isinstance(entry, Mapping) and [*entry] == [info.text_field]:
            order.append((info.text_field, _text(entry[info.text_field], (path, at))))
        elif entry not in fields:
            expected = alternatives([quoted(field) for field in fields])
            raise _error((path, at), f"expected {expected}, found {shown(entry)}")
        elif entry in waiting and (node := next(waiting[entry], None)) is not None:
            order.append((entry, node))
    if order:
        set_order(element, order)


@collector_paused
def from_dict(cls: type[E], data: object, choice: Choice | None = None) -> E:
    """If `choice` is given, the data is one of its elements, and `cls` is just their base."""
    loader = _Loader()
    own = public_class(cls) if hasattr(cls, "_info") else None
    name = data.get(TAG) if isinstance(data, Mapping) else None
    choice = choice or choice_for(cls, name)
    top = (choice.only.cls if choice.only else cls).__name__
    element = loader.node(data, choice, top, own)
    loader.finish()
    return cast("E", element)


def with_current_keys(
    info: ElementInfo, data: Mapping[str, object], former: Mapping[str, str]
) -> Mapping[str, object]:
    """The object with today's keys. `former` maps each key of format 1 to its new one.

    There, ordered lists were numbered (`items_2`), and an attribute kept its name against
    a child (`title` and `title_element`, now `title_attribute` and `title`). A dictionary
    does not state its format, so each object is judged by its keys and their values.
    """
    extra = data.get(EXTRA)
    unreadable = extra.get("unreadable") if isinstance(extra, Mapping) else None
    entries = {key: value for key, value in data.items() if value is not None}
    entries.update(unreadable if isinstance(unreadable, Mapping) else {})
    has_new_key = any(new in entries for new in former.values() if new not in former)
    if has_new_key or not any(
        _is_old(info, key, entries[key]) for key in former if key in entries
    ):
        return data

    def renamed(fields: Mapping[str, object]) -> dict[str, object]:
        return {former.get(key, key): value for key, value in fields.items()}

    current = renamed(data)
    if isinstance(extra, Mapping):
        current[EXTRA] = new_extra = {**extra}
        if isinstance(unreadable, Mapping):
            new_extra["unreadable"] = renamed(unreadable)
        if isinstance(order := extra.get("order"), list):
            new_extra["order"] = [
                former.get(entry, entry) if isinstance(entry, str) else entry
                for entry in order
            ]
    return current


def _is_old(info: ElementInfo, key: str, value: object) -> bool:
    """Whether an entry cannot be meant for the field that has this name today."""
    child = next((child for child in info.children if child.field == key), None)
    if child is None:
        return key not in info.fields
    if value is None:  # a required value that the file lacked
        return child.holds != "one"
    if isinstance(value, list) != (child.holds == "many"):
        return True
    items = value if isinstance(value, list) else [value]
    objects = [item for item in items if isinstance(item, Mapping)]
    if len(objects) < len(items) and not info.content_fields[key].plain:
        return True
    names = (None, *child.names)
    return len(child.names) == 1 and any(o.get(TAG) not in names for o in objects)
