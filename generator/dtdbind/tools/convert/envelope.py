"""The document that `convert --to xml --each` puts its records in, and the names of those."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...errors import DtdbindError
from ...runtime.base.errors import alternatives, did_you_mean
from ...runtime.element import Element
from ...runtime.interface import Interface
from ...runtime.model.element_info import Binding, ElementInfo
from ...runtime.model.views import singles

_BLANK = "..."  # where an outline needs a value that only the user can give


class Envelope(NamedTuple):
    """A document's root, and the element in it that takes the records. They may be the same."""

    root: Element
    parent: Element


def element_named(package: Interface, name: str) -> str:
    """The XML name of an element that is given by that name, or by its class's."""
    declared = package.binding.infos
    names = {info.cls.__name__: info.name for info in declared.values()}
    names.update(zip(declared, declared, strict=True))
    if name not in names:
        raise DtdbindError(
            f"the bindings have no element {name}{did_you_mean(name, declared)}"
        )
    return names[name]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(f"<{name}>" for name in names)


def _has_list_of(info: ElementInfo, records: Sequence[str]) -> bool:
    if any(cls.xml_name in records for cls in singles(info)):
        return False
    places = map(info.field_index, records)
    return all(at is not None and info.children[at].holds == "many" for at in places)


def _path_to_records(
    binding: Binding, roots: Sequence[str], records: Sequence[str]
) -> list[str]:
    """The names from one of `roots` down to the one element that has a list of the records."""
    paths = {name: [name] for name in roots}
    queue = deque(roots)
    while queue:  # breadth first, so that each path is a shortest one
        name = queue.popleft()
        for child in binding.infos[name].content.names():
            if child in binding.infos and child not in paths:
                paths[child] = [*paths[name], child]
                queue.append(child)
    parents = [name for name in paths if _has_list_of(binding.infos[name], records)]
    parents = [name for name in parents if name in roots] or parents
    if len(parents) > 1:
        choices = alternatives([f"<{name}>" for name in parents])
        raise DtdbindError(
            f"{_listed(records)} can go in {choices};"
            " pass --root with the XML of a document that has one of them"
        )
    if not parents:
        places = alternatives([f"<{name}>" for name in roots])
        raise DtdbindError(
            f"nothing in {places} holds a list of {_listed(records)};"
            " pass another --root, or leave out --each"
        )
    return paths[parents[0]]


def _outline(binding: Binding, path: Sequence[str], above: Sequence[str] = ()) -> str:
    """XML for the first element of `path`, with what the DTD requires in it.

    Each element of the path holds the next. The last is a record, and is left out.
    """
    info, automaton = binding.infos[path[0]], binding.grammar.automata[path[0]]
    above, wanted = [*above, info.name], path[1:2]

    def is_usable(name: str) -> bool:
        return name in binding.infos and name not in above

    before = automaton.shortest(automaton.start, path[1], is_usable) if wanted else []
    state = automaton.after([*(before or ()), *wanted])
    after = state and automaton.shortest(state, None, is_usable)
    parts = [_outline(binding, [name], above) for name in before or ()]
    parts += [_outline(binding, path[1:], above)] if len(path) > 2 else []
    parts += [_outline(binding, [name], above) for name in after or ()]
    inside = "".join(parts) if info.has_plain_text else _BLANK
    required = [name for name, each in info.attributes.items() if each.required]
    tag = info.name + "".join(f' {name}="{_BLANK}"' for name in required)
    return f"<{tag}>{inside}</{info.name}>" if inside else f"<{tag}/>"


def _made_up(binding: Binding, roots: Sequence[str], records: Sequence[str]) -> str:
    path = _path_to_records(binding, roots, records)
    if len(path) == 1:
        return f"<{path[0]}/>"
    if _BLANK in (outline := _outline(binding, [*path, records[0]])):
        raise DtdbindError(
            f"the document around {_listed(records)} needs values;"
            f" fill them in, and pass --root '{outline}'"
        )
    return outline


def _parent_in(root: Element, records: Sequence[str]) -> Element:
    """The outermost element that has a list of the records."""
    level = [root]
    while level:
        found = [each for each in level if _has_list_of(each._info, records)]
        if len(found) > 1:
            names = _listed([each.xml_name for each in found])
            raise DtdbindError(
                f"--root: {names} could each take {_listed(records)}; keep only one"
            )
        if found:
            return found[0]
        nodes = (node for each in level for node in each.iter_nodes())
        level = [node for node in nodes if not isinstance(node, str)]
    raise DtdbindError(
        f"--root: <{root.xml_name}> holds no list of {_listed(records)};"
        " add the element that they go in"
    )


def envelope_for(
    package: Interface,
    records: Sequence[str],
    given: str | None,
    warn: Callable[[str], None],
) -> Envelope:
    """`given` is what `--root` says: the XML of a document, the name of its root, or nothing."""
    binding, roots = package.binding, package.binding.grammar.roots
    if given is None:
        given = _made_up(binding, roots, records)
    elif not given.lstrip().startswith("<"):
        given = _made_up(binding, [element_named(package, given)], records)
    try:
        with warnings.catch_warnings(action="ignore"):
            root = package.root(given)
        parent = _parent_in(root, records)
    except package.error as error:
        raise DtdbindError(f"--root: {error.message}") from None
    if root.xml_name not in roots:
        warn(
            f"warning: documents do not start at <{root.xml_name}> in these bindings;"
            f" to load this one, pass root={type(root).__name__}"
        )
    for element in root.iter():
        if lacking := element.to_dict().get("extra", {}).get("unreadable"):
            warn(
                f"warning: <{element.xml_name}> is written without a valid {', '.join(lacking)};"
                f" to give it, pass XML, as in --root '<{root.xml_name} ...'"
            )
    return Envelope(root, parent)
