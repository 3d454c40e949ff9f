"""All that dtdbind's commands use of a package, whose runtime may be its own copy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from io import BytesIO

from .base.errors import XmlError
from .base.files import FilePath, Input, Output, name_of, read_all
from .base.problem import Problem
from .check.user_rules import RuleViolation, rule_violations_in, with_rule_violations
from .check.validator import validate
from .document import Document
from .element import Element
from .loading import loads, roots_for
from .model.element_info import Binding
from .read.records import read_each
from .write.editable_prolog import editable_prolog_of
from .writer import Writer
from .xml.events import Events


class Interface:
    """A package has one as `__dtdbind__`. Raise the runtime's VERSION when it changes."""

    error = XmlError

    def __init__(self, version: int, binding: Binding) -> None:
        self.version = version
        self.binding = binding

    def events(self, source: Input, includes: FilePath | None = None) -> Events:
        """A file's events, as `stream` has them."""
        return Events.open(self.binding.grammar, source, includes)

    def validate(
        self, source: Input, includes: FilePath | None = None
    ) -> list[Problem]:
        roots = self.binding.grammar.roots
        if not self.binding.rules:
            return [*validate(self.events(source, includes), roots)]
        data = read_all(source)  # once, since it may be a pipe

        def events() -> Events:
            file = BytesIO(data)
            file.name = name_of(source)
            return self.events(file, includes)

        problems = validate(events(), roots)
        return [
            *with_rule_violations(
                problems, [*self._rule_violations(events())], events()
            )
        ]

    def to_dicts(
        self, source: Input, each: Sequence[str], includes: FilePath | None, flat: bool
    ) -> Iterator[tuple[object, int]]:
        """The dictionary of each outermost element in `each`, or root, and the bytes read."""
        from .data.flat_dict import to_flat_dict
        from .data.to_dict import to_dict

        binding, events = self.binding, self.events(source, includes)
        roots = roots_for(binding, Element)
        classes = tuple(binding.infos[name].cls for name in each) or (Element,)
        usual = [*(each or binding.grammar.roots)]
        encode = to_flat_dict if flat else to_dict
        advice = "`dtdbind validate` lists them"
        for element in read_each(binding, events, classes, roots, advice):
            yield encode(element, usual != [element.xml_name]), events.size

    def from_dict(self, data: object, each: Sequence[str]) -> Element:
        """The element that `to_dicts` gave this for."""
        from .data.dict_format import TAG, Choice
        from .data.from_dict import from_dict

        infos, is_tagged = self.binding.infos, isinstance(data, dict) and TAG in data
        names = each or (infos if is_tagged else self.binding.grammar.roots)
        choice = Choice({name: infos[name] for name in names})
        return from_dict(Element, data, choice)

    def root(self, xml: str) -> Element:
        root: Element = loads(self.binding, xml, Element, False, None).root
        return root

    def to_bytes(self, root: Element) -> bytes:
        return Document(root).to_bytes()

    def writer(self, target: Output, root: Element, into: Element) -> Writer:
        """A writer that does not validate, since reading also accepts invalid elements."""
        return Writer(target, root, into=into, check=False)

    def _rule_violations(self, events: Events) -> Iterator[RuleViolation]:
        """What the user's rules report. Ordinals run on through all documents of the file."""
        before = 0
        for root in read_each(self.binding, events, (Element,), (), None):
            document = Document(root)
            document._prolog = editable_prolog_of(events.doctype.prolog)
            for violation in rule_violations_in(root, document):
                yield violation._replace(ordinal=before + violation.ordinal)
            before += sum(1 for _ in root.iter())
