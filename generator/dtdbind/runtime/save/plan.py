"""What a save would write, and which of the problems in that the edits have brought."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, partial
from typing import Any, cast
from weakref import ref

from ..base.errors import XmlError
from ..check.user_rules import (
    Identify,
    RuleResults,
    RuleViolation,
    tasks_after,
    tasks_in,
    with_rule_violations,
)
from ..check.validator import validate
from ..check.violations import Violation, beyond
from ..element import Element, as_new_root
from ..grammar.declarations import declares_namespace
from ..model.field_changes import identity
from ..model.slots import BaseElement
from ..model.tree import elements
from ..read.reading import read
from ..write.editable_prolog import (
    EditableProlog,
    editable_prolog_of,
    new_prolog,
    prolog_edits,
)
from ..write.tags import without_unused_prefixes
from ..xml.doctype import EffectiveDoctype, read_doctype
from ..xml.events import Events
from ..xml.expanded_source import ExpandedSource
from ..xml.includes import expand_source
from ..xml.markup import Edit, applied, localised
from ..xml.source import Source
from .encoding import encoded, literally
from .included_files import History, Inline, Splitter, check_unchanged_targets
from .source_editor import SourceEditor
from .start_tag import written_name

DocumentOf = Callable[[Any, ExpandedSource], object]


class SavePlan:
    """A document as it would be saved now. It was read from `expanded`, if it is not new."""

    def __init__(
        self,
        root: BaseElement,
        expanded: ExpandedSource | None,
        around: EditableProlog | None,
        inline: Inline,
        saved: Mapping[str, bytes],
        numbers: list[int | None],
    ) -> None:
        """`around` is what stands around the root, or None if that was never asked for.

        The last two arguments are the `History` of a document of several files.
        """
        self._root = root
        self._binding = root._info.binding
        self._expanded = expanded
        self._inline = inline
        self._history = History(saved, numbers)
        self.edits: dict[Source, list[Edit]] = {}
        """The edits to the main file, and then to each file that it includes."""
        self._texts: dict[Source, bytes] = {}
        if expanded is None:
            self._plan_new(around or EditableProlog())
        else:
            self._plan_loaded(expanded, around)
        self.source = next(iter(self.edits))

    def _effective_doctype(self, prolog: bytes, name: str) -> EffectiveDoctype:
        """The entities and defaults that the saved file will have, under this prolog."""
        folder = (
            self._expanded.folder if self._expanded and self._inline != "all" else None
        )
        path = self._expanded.source.path if self._expanded else ""
        return read_doctype(self._binding.grammar, prolog + b"<_/>", name, folder, path)

    def _plan_new(self, around: EditableProlog) -> None:
        name = self._root.xml_name
        text = new_prolog(name, around.system_id, around.public_id, around.encoding)
        doctype = self._effective_doctype(text, "")
        self._source_editor = SourceEditor(self._binding, None, doctype)
        root = as_new_root(cast("Element", self._root))
        body = checked_entities(self._source_editor.markup(root), doctype)
        body = without_unused_prefixes(body, root)
        head = applied(text, prolog_edits(doctype.prolog, around, (name, name), b"\n"))
        source = Source((head + body + b"\n").decode(), "")
        literally(head, source)
        self.edits[source] = []

    def _plan_loaded(
        self, expanded: ExpandedSource, around: EditableProlog | None
    ) -> None:
        self._source_editor = SourceEditor(self._binding, expanded, expanded.doctype)
        original = self._source_editor.original
        assert original is not None
        whole, source, doctype = original.whole, expanded.source, expanded.main_doctype
        prolog = doctype.prolog
        has_no_dtd = around is not None and around.system_id is None
        loses_its_dtd = has_no_dtd and prolog.system_id is not None
        edits = self._source_editor.edits(self._root, loses_its_dtd)
        if edits and not whole.doctype.allows_undeclared_entities:
            checked_entities(b"".join([edit.text for edit in edits]), whole.doctype)
        for span, comment in around.after_root.items() if around else ():
            if comment._markup != whole.text[slice(*span)]:
                edits.append(Edit(*span, comment._markup))
        names = (original.root.xml_name, self._root.xml_name)
        if self._root._origin.has_dtd_names and names[0] == names[1]:
            new_name = written_name(self._root, original.root, original)
            names = (original.name(original.root).decode(), new_name.decode())
        head = []
        if around is not None or names[0] != names[1]:
            head = prolog_edits(
                prolog, around or editable_prolog_of(prolog), names, source.newline
            )
        if self._inline == "all":
            head += [
                Edit(*span, source.newline.join(map(str.encode, declarations)))
                for span, declarations in prolog.modules.items()
            ]
        for edit in head:
            literally(edit.text, source)
        if head or self._inline == "all":
            doctype = self._effective_doctype(applied(prolog.text, head), source.name)
        if not (whole.parts or loses_its_dtd or self._inline == "all"):
            self.edits[source] = head + edits
            return
        body, others = applied(whole.text, edits, len(prolog.text)), {}
        if whole.parts or self._inline == "all":
            files = Splitter(
                whole,
                body,
                self._inline,
                doctype if self._inline == "all" else expanded.main_doctype,
                self._history,
            )
            body, others = files.main, files.others
        if loses_its_dtd:
            body = checked_entities(
                localised(body, expanded.main_doctype, doctype), doctype
            )
        for file, text in {source: applied(prolog.text, head) + body, **others}.items():
            is_same = text == file.text
            self.edits[file] = [] if is_same else [Edit(0, len(file.text), text)]
        if self._inline == "none" and any(p.kind == "target" for p in whole.parts):
            check_unchanged_targets(expanded, self._whole)

    def to_bytes(self, source: Source) -> bytes:
        if source.codec == "utf-8" and source in self._texts:  # the check has made it
            return self._texts[source]
        return encoded(source, self.edits[source])

    @cached_property
    def _whole(self) -> ExpandedSource:
        """The saved text, as a load would see it."""
        expanded = self._expanded
        if expanded is not None and not any(self.edits.values()):
            return expanded
        self._texts = {
            file: applied(file.text, self.edits[file]) for file in self.edits
        }
        main, *others = (
            Source(text, file.name, file.path, "utf-8")
            for file, text in self._texts.items()
        )
        folder = expanded.folder if expanded and self._inline != "all" else None
        return expand_source(
            self._binding.grammar, main, folder and folder.with_files(others)
        )

    @cached_property
    def problems(self) -> list[Violation]:
        """The problems that the DTD and the settings find, but not the user's rules."""
        return validate(Events(self._binding.grammar, self._whole))

    def merged(
        self, problems: list[Violation], violations: list[RuleViolation]
    ) -> list[Violation]:
        """Problems of both sorts, in the order of the saved text."""
        if not violations:
            return problems
        return with_rule_violations(
            problems, violations, Events(self._binding.grammar, self._whole)
        )

    def new_rule_violations(
        self, document: object, accepted: SavePlan | None, document_of: DocumentOf
    ) -> list[RuleViolation]:
        """Like `introduced`, for the user's rules.

        Only the rules that are broken now are run on the earlier states of the document.
        """
        root, rules = self._root, self._binding.rules
        source_editor = self._source_editor
        if not rules or (source_editor.harmless and not any(self.edits.values())):
            return []
        if source_editor.harmless:
            tasks = tasks_after(source_editor.changed, root, rules)
        else:
            tasks = tasks_in(root, rules)
        results = RuleResults(root, document, tasks)

        def since(
            top: BaseElement, text: ExpandedSource, identify: Identify
        ) -> list[RuleViolation]:
            tasks = tasks_in(top, [*{violation.rule: None for violation in new}])
            earlier = RuleResults(top, document_of(top, text), tasks)
            fresh = set(map(id, results.since(earlier, identity, identify)))
            return [violation for violation in new if id(violation) in fresh]

        new = results.violations
        if new and (original := source_editor.original):
            new = since(original.root, original.expanded, identity)
        if new and accepted:
            text = accepted._whole
            top, _ = read(self._binding, text)
            new = since(top, text, lambda twin: accepted._identify(twin._number - 1))
        return new

    def introduced(self, accepted: SavePlan | None) -> list[Violation]:
        """The problems that were neither in the source nor `accepted` with check=False."""
        if self._source_editor.harmless:
            return []
        grammar = self._binding.grammar
        found = validate(Events(grammar, self._whole), positions=False)
        known: Counter[Hashable] = Counter()
        if found and (original := self._source_editor.original):
            text = original.expanded
            old = validate(Events(grammar, text), follow_ons=True, positions=False)
            known.update(_key(lambda ordinal: (text, ordinal + 1), p) for p in old)
        if found and accepted is not None:
            known |= Counter(_key(accepted._identify, p) for p in accepted.problems)

        def unknown(problems: list[Violation]) -> list[Violation]:
            new = beyond(known.copy(), problems, partial(_key, self._identify))
            return [problem for problem in new if not is_excused(problem)]

        # Positions are slow to find, and only a save that is refused needs them.
        return unknown(self.problems) if unknown(found) else []

    @cached_property
    def _members(self) -> list[tuple[Hashable, ref[BaseElement]]]:
        """The links are weak, since a document keeps the plan of a save with check=False."""
        return [(identity(each), ref(each)) for each in elements(self._root)]

    def _identify(self, ordinal: int) -> Hashable:
        key, link = self._members[min(ordinal, len(self._members) - 1)]
        # Another element may have been given the id of one that is gone.
        return None if isinstance(key, int) and link() is None else key

    def freeze(self) -> SavePlan:
        """Keep only what a later save needs, to tell which problems this one accepted."""
        _ = self._members
        del self._source_editor, self._root
        return self


def checked_entities(markup: bytes, doctype: EffectiveDoctype) -> bytes:
    """Refuse an undeclared entity in a document where it would be a fatal error."""
    if found := doctype.fatal_undeclared_entity(markup):
        raise XmlError(
            f"the entity &{found[1]}; is not declared, which only a document that names"
            " a DTD can bear; assign the value that uses it"
        )
    return markup


def is_excused(problem: Violation) -> bool:
    """Whether the save cannot avoid it: it must declare namespaces, and keep the DOCTYPE."""
    is_declaration = problem.cause == "undeclared attribute" and declares_namespace(
        problem.subject
    )
    return is_declaration or problem.cause == "unread entity"


def _key(identify: Callable[[int], Hashable], problem: Violation) -> Hashable:
    """What stays the same about a problem while other things are edited."""
    # Which of two elements with the same key is reported depends on their order.
    owner = None if problem.cause == "duplicate key" else identify(problem.ordinal)
    return owner, problem.cause, problem.subject, problem.value
