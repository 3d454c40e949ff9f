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
    """Those that only a document can give a meaning."""
    prefixes = set(map(prefix_of, names)) - {"", "xml", "xmlns"}
    return prefixes - grammar.namespaces.keys() if grammar.any_prefix else set()


class NamespaceCheck:
    def __init__(self, grammar: Grammar, report: Report) -> None:
        self._grammar = grammar
        self._report = report
        self._overrides: dict[str, str] = {}
        self._adopted = ""  # the root's default namespace, where the DTD names none
        self._wrong: dict[tuple[str, str], ElementFrame] = {}
        self.is_suspect = False

    def rescope(self, namespaces: Overrides, at_root: bool) -> bool:
        """Gives whether any declared name may now be in the wrong namespace."""
        known, self._overrides = self._grammar.namespaces, dict(namespaces)
        if at_root and "" not in known:
            uri = self._overrides.get("", "")
            self._adopted = "" if self._grammar.is_implied("xmlns", uri) else uri
        self.is_suspect = any(
            prefix in known or (not prefix and uri != self._adopted)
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
                expected = self._adopted
            own = declared.attributes.get(declaration_of(prefix))
            if (
                None in (found, expected)
                or found == expected
                or self._is_inside_wrong(frame, prefix)
            ):
                continue
            self._wrong[prefix, found or ""] = frame
            # Another value for a fixed declaration has been reported as such.
            if not (own and own.fixed and own.name in texts):
                message = f"{what} is in {_named(found)}, but the DTD has it in {_named(expected)}"
                self._report.add(frame, "wrong namespace", name, message, found or "")

    def _is_inside_wrong(self, frame: ElementFrame, prefix: str) -> bool:
        """One report stands for all that is inside the element."""
        outer: ElementFrame | None = frame
        wrong = self._wrong.get((prefix, self._overrides[prefix]))
        while wrong is not None and outer is not None and outer is not wrong:
            outer = outer.parent
        return wrong is not None and outer is wrong


def _named(uri: str | None) -> str:
    return f"the namespace {quoted(uri)}" if uri else "no namespace"
