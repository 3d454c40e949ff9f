"""Checking that declared names are in the namespaces that the DTD means."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..base.errors import quoted
from ..base.syntax import prefix_of
from ..grammar.declarations import ElementType, Grammar
from ..xml.namespaces import Overrides, declaration_of
from .frames import ElementFrame
from .violations import Report


def free_prefixes(grammar: Grammar, names: Iterable[str]) -> set[str]:
    """The prefixes of these names that the DTD gives no URI, so a document must."""
    prefixes = set(map(prefix_of, names)) - {"", "xml", "xmlns"}
    return prefixes - grammar.namespaces.keys() if grammar.any_prefix else set()


class NamespaceCheck:
    """Checks one document. While `is_suspect` is false, most tags need no `check`."""

    def __init__(self, grammar: Grammar, report: Report) -> None:
        self._grammar = grammar
        self._report = report
        self._overrides: dict[str, str] = {}
        # The root's default namespace, where the DTD names none.
        self._root_namespace = ""
        self._reported: dict[tuple[str, str], ElementFrame] = {}
        self.is_suspect = False

    def rescope(self, namespaces: Overrides, at_root: bool) -> bool:
        """Note new declarations. Returns whether a name may now be in the wrong namespace."""
        known, self._overrides = self._grammar.namespaces, dict(namespaces)
        if at_root and "" not in known:
            uri = self._overrides.get("", "")
            self._root_namespace = "" if self._grammar.is_implied("xmlns", uri) else uri
        self.is_suspect = any(
            prefix in known or (not prefix and uri != self._root_namespace)
            for prefix, uri in namespaces
        )
        return self.is_suspect

    def check(
        self, frame: ElementFrame, declared: ElementType, texts: Mapping[str, str]
    ) -> None:
        grammar = self._grammar
        attributes = [
            name for name in texts if ":" in name and name in declared.attributes
        ]
        for name in (declared.name, *attributes):
            prefix = prefix_of(name)
            found = self._overrides.get(prefix)
            what = f"<{frame.name}>" + f" {name}" * (name != declared.name)
            if free_prefixes(grammar, [name]) and found is None:
                message = (
                    f"{what}: {prefix}: is not declared; add {declaration_of(prefix)}"
                )
                self._report.add(frame, "wrong namespace", name, message)
            expected = (
                grammar.namespaces.get(prefix)
                if prefix
                else grammar.required_namespaces.get(name)
            )
            if expected == "":
                expected = self._root_namespace
            declaration = declared.attributes.get(declaration_of(prefix))
            if (
                None in (found, expected)
                or found == expected
                or self._is_inside_reported(frame, prefix)
            ):
                continue
            self._reported[prefix, found or ""] = frame
            # A #FIXED xmlns with another value is already reported as a bad value.
            if not (declaration and declaration.fixed and declaration.name in texts):
                message = f"{what} is in {_named(found)}, but the DTD has it in {_named(expected)}"
                self._report.add(frame, "wrong namespace", name, message, found or "")

    def _is_inside_reported(self, frame: ElementFrame, prefix: str) -> bool:
        """Whether an ancestor was reported for the same prefix and URI, which is enough."""
        outer: ElementFrame | None = frame
        reported = self._reported.get((prefix, self._overrides[prefix]))
        while reported is not None and outer is not None and outer is not reported:
            outer = outer.parent
        return reported is not None and outer is reported


def _named(uri: str | None) -> str:
    return f"the namespace {quoted(uri)}" if uri else "no namespace"
