"""What `--each` and `--root` name."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence

from ...errors import DtdbindError
from ...runtime.base.errors import alternatives, did_you_mean
from ...runtime.element import Element
from ...runtime.interface import Interface
from ...runtime.model.element_info import ElementInfo


def element_named(package: Interface, name: str) -> str:
    """The name in XML of an element that is given by that, or by its class's."""
    kinds = package.binding.kinds
    names = {kind.cls.__name__: kind.name for kind in kinds.values()}
    names.update(zip(kinds, kinds, strict=True))
    if name not in names:
        raise DtdbindError(
            f"the bindings have no element {name}{did_you_mean(name, kinds)}"
        )
    return names[name]


def _holds(kind: ElementInfo, each: Sequence[str]) -> bool:
    places = map(kind.place_of, each)
    return all(at is not None and kind.children[at].holds == "many" for at in places)


def root_for(
    package: Interface,
    each: Sequence[str],
    given: str | None,
    report: Callable[[str], None],
) -> Element:
    """The element that records are put in: `given` as a name or XML, or the only one that fits."""
    binding, records = package.binding, " and ".join(f"<{name}>" for name in each)
    if given is None:
        holders = [name for name, kind in binding.kinds.items() if _holds(kind, each)]
        holders = [name for name in holders if name in binding.grammar.roots] or holders
        if len(holders) != 1:
            raise DtdbindError(
                f"say what to put {records} in: pass --root {alternatives(holders)}"
                if holders
                else f"no element holds a list of {records}; leave out --each"
            )
        given = holders[0]
    if not given.lstrip().startswith("<"):
        given = f"<{element_named(package, given)}/>"
    try:
        with warnings.catch_warnings(action="ignore"):
            root = package.root(given)
    except package.error as error:
        raise DtdbindError(f"--root: {error.message}") from None
    if not _holds(root._info, each):
        raise DtdbindError(f"--root: <{root.xml_name}> holds no list of {records}")
    if lacking := root.to_dict().get("extra", {}).get("unreadable"):
        report(
            f"warning: <{root.xml_name}> is written without a valid {', '.join(lacking)};"
            f" to give it, pass XML, as in --root '<{root.xml_name} ...'"
        )
    return root
