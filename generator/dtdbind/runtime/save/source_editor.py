# cython: annotation_typing=True, infer_types=True
"""From edited elements to the least change of the text that they were read from.

It is one walk. Content that is unbuilt is left as it is. An element that is built has its
start tag and text compared with its *old* self in an `Original`. Of one whose content was
edited, each node is written.

The methods that need a nested element's markup are generators: they
yield the generator that makes it, and `_run` sends back the result, so that deep
documents need no deep stack.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ..grammar.value_checks import is_harmless
from ..model import indentation
from ..model.alignment import longest_rising
from ..model.element_info import Binding
from ..model.field_changes import current_content
from ..model.indentation import is_laid_out
from ..model.nodes import Content, Node
from ..model.slots import BaseElement
from ..model.spelling import concatenated, markup_of, spelt
from ..model.tree import check_depth, content, elements
from ..write.emitter import Emitter, keeps_space
from ..write.tags import Tags
from ..xml.doctype import EffectiveDoctype
from ..xml.expanded_source import MARK_TARGET, ExpandedSource
from ..xml.markup import Edit, applied, localised, unmarked
from ..xml.namespaces import Scope, outermost
from ..xml.source import LINE_END
from .moved_markup import check_unparsed_entities, declarations_for
from .original import (
    Original,
    children_to_compare,
    has_same_tag,
    is_unedited,
    keeps_tags,
)
from .start_tag import (
    StartTag,
    changed_attributes,
    edit_of,
    has_bare_tag,
    name_edits,
    written_name,
)

T = TypeVar("T")
Step: TypeAlias = Generator[Any, Any, T]
WithOldSelves: TypeAlias = list[tuple[BaseElement, BaseElement]]
"""Live elements, each with its old self."""

_DEFAULT_INDENT = b"  "


def _run(step: Step[T]) -> T:
    """Run a generator, and each that it yields, as if they were nested calls."""
    stack: list[Step[Any]] = [step]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
    return result  # type: ignore[no-any-return]


class _Host(NamedTuple):
    """The source that markup is written into. It is not the document's while an element moves."""

    original: Original | None
    doctype: EffectiveDoctype
    newline: bytes

    def fitted(self, markup: bytes, source: ExpandedSource | None) -> bytes:
        """Markup from another source, with the entities and line ends of this one."""
        if source is not None:
            markup = localised(unmarked(markup), source.doctype, self.doctype)
        return LINE_END.sub(self.newline, markup)


class _Leads(NamedTuple):
    """How a new line begins in an element: that of a child, and that of the end tag."""

    child: bytes
    end_tag: bytes


_NO_LEADS = _Leads(b"", b"")


class _ReusingTags(Tags):
    """Has the emitter leave to the source editor each element whose spelling is known."""

    def __init__(self, doctype: EffectiveDoctype, own: Original | None) -> None:
        Tags.__init__(self, True, doctype.defaults, reuses_text=True)
        self.own = own
        self._others: dict[ExpandedSource, Original] = {}

    def original_of(self, element: BaseElement) -> Original | None:
        """None for an element that has no source."""
        if self.own is not None and self.own.holds(element):
            return self.own
        source = element._origin.expanded
        if source is None:
            return None
        if source not in self._others:
            self._others[source] = Original(element._info.binding, source)
        return self._others[source]

    def can_reuse_text(self, element: BaseElement) -> bool:
        original = self.original_of(element)
        if not (original is None or self.own is None or original is self.own):
            check_unparsed_entities(element, original, self.own.expanded)
        if element._content is not None and element._content.has_markup:
            return True
        return original is not None and keeps_tags(element, original.old_self(element))


class SourceEditor:
    """One save of a document that was read from `expanded`, or of a new one in `doctype`."""

    def __init__(
        self,
        binding: Binding,
        expanded: ExpandedSource | None,
        doctype: EffectiveDoctype,
    ) -> None:
        self.original = Original(binding, expanded) if expanded else None
        self._tags = _ReusingTags(doctype, self.original)
        self._grammar, self._doctype = binding.grammar, doctype
        self.harmless = True
        """Whether the edits met so far are certain to have brought no problem."""
        self.changed: list[BaseElement] = []
        """The elements with new values or content."""
        self._root: BaseElement | None = None
        self._indent: bytes | None = None
        self._loses_its_dtd = False
        self._emitters: dict[bytes, Emitter] = {}  # by their line end

    def edits(self, root: BaseElement, loses_its_dtd: bool = False) -> list[Edit]:
        """The edits to the original's text that make it read as `root`.

        Without its DTD, it must declare its namespaces like text from another document.
        """
        assert self.original is not None
        self._loses_its_dtd = loses_its_dtd
        if loses_its_dtd:
            return [Edit(*self.original.span(self.original.root), self.markup(root))]
        return self.replacement(root, self.original.root, True)

    def replacement(
        self, live: BaseElement, old: BaseElement, has_line: bool
    ) -> list[Edit]:
        """The edits that put `live` in the place of one of the original's elements.

        `has_line` says that the white space there is only layout.
        """
        original, self._root, self.harmless = self.original, live, True
        assert original is not None
        if self._indent is not None:  # `_unit` has checked only an earlier element
            check_depth(live)
        if (
            original.holds(live)
            and live._number == old._number
            and keeps_tags(live, old)
        ):
            return _run(self._changes(live, old, original))
        if old._number == 1:
            return [Edit(*original.span(old), self.markup(live))]
        self.harmless = False
        host = _Host(original, self._doctype, original.expanded.source.newline)
        lead = original.lead(old) if has_line else b""
        markup = _run(self._markup(live, original.scope_around(old), lead, host))
        return [Edit(original.start(old), original.end_tag(old)[1], markup)]

    def markup(self, root: BaseElement) -> bytes:
        """All the markup of a root that is not the original's."""
        self.harmless, self._root = False, root
        newline = self.original.expanded.source.newline if self.original else b"\n"
        host = _Host(self.original, self._doctype, newline)
        return _run(self._markup(root, outermost(self._grammar), newline, host))

    def _unit(self) -> bytes:
        """One level of indentation. New elements need it, so the tree's depth is checked here."""
        if self._indent is None:
            assert self._root is not None
            check_depth(self._root)
            lead = self.original and self.original.first_lead(self.original.root)
            self._indent = indentation.indentation(lead) if lead else _DEFAULT_INDENT
        return self._indent

    def _markup(
        self, node: BaseElement, scope: Scope, lead: bytes, host: _Host
    ) -> Step[bytes]:
        """A node's markup for a new place, where `lead` begins the line or is empty."""
        out: Emitter | None = self._emitters.get(host.newline)
        if out is None:
            out = Emitter(self._tags, self._unit().decode(), host.newline.decode())
            self._emitters[host.newline] = out
        parts = out.parts = []
        out.tree(node, scope, lead.decode())
        pieces = []
        for part in parts:
            if isinstance(part, str):
                pieces.append(part.encode())
                continue
            live, inner, inner_lead = part
            original = self._tags.original_of(live)
            if original is not None and keeps_tags(live, original.old_self(live)):
                step = self._moved(live, original, inner, inner_lead.encode(), host)
            else:
                step = self._new(live, inner, inner_lead.encode(), host)
            pieces.append((yield from step))
        return b"".join(pieces)

    def _new(
        self, live: BaseElement, scope: Scope, lead: bytes, host: _Host
    ) -> Step[bytes]:
        """The markup of an element that has new tags around content of known spelling."""
        tag, end_tag, scope = self._tags.start(live, scope)
        written = current_content(live)
        if live._info.has_text or keeps_space(live, content(live), self._tags):
            lead = b""
        leads = _Leads(lead and lead + self._unit(), lead)
        staying = [None] * len(written.nodes)
        [inside] = yield self._nodes(written, staying, scope.within({}), leads, host)
        if not inside:
            return f"{tag}/>".encode()
        return b"%b>%b%b" % (tag.encode(), inside, end_tag.encode())

    def _moved(
        self,
        live: BaseElement,
        original: Original,
        scope: Scope,
        lead: bytes,
        host: _Host,
    ) -> Step[bytes]:
        """The old markup of an element, with its edits, made fit for a new place."""
        old, is_same_source = original.old_self(live), original is host.original
        start = original.start(old)
        _, end = original.end_tag(old)
        if is_unedited(live, old) and not self._has_other_defaults(original):
            markup = original.text[start:end]
        else:
            edits = yield self._changes(live, old, original)
            markup = applied(original.text, edits, start, end)
        has_same_dtd = is_same_source and not self._loses_its_dtd
        if not (
            (is_same_source and original.is_document(old))
            or (has_same_dtd and original.scope_around(old).bound == scope.bound)
        ):
            added = declarations_for(markup, old, original, scope, has_same_dtd)
            name_end = 1 + len(written_name(live, old, original)) if added else 0
            markup = markup[:name_end] + added + markup[name_end:]
        if is_same_source:
            # In running text, the white space around it in its file would become text.
            first, last = original.span(old, in_text=not lead)
            markup = original.text[first:start] + markup + original.text[end:last]
        else:
            markup = original.with_references(markup, (start, end))
            markup = host.fitted(markup, original.whole)
        was = lead and indentation.lead(original.text, start)
        if (
            was != lead
            and indentation.indentation(was) != indentation.indentation(lead)
            and MARK_TARGET.encode() not in markup
            and not _has_fixed_lines(live)
        ):
            markup = indentation.reindented(markup, was, lead)
        return markup

    def _has_other_defaults(self, original: Original) -> bool:
        """Whether a tag from this source may rely on defaults that do not apply here."""
        if original is self.original and not self._loses_its_dtd:
            return False
        ours, theirs = self._doctype, original.whole.doctype
        return (
            theirs.defaults != ours.defaults
            or theirs.prolog.attribute_lists != ours.prolog.attribute_lists
            or bool(original.grammar.foreign_namespaces)
        )

    def _changes(
        self, root: BaseElement, old_root: BaseElement, original: Original
    ) -> Step[list[Edit]]:
        """The edits within an element that keeps its old text."""
        edits: list[Edit] = []
        other_defaults = self._has_other_defaults(original)
        # Around each element: its scope, where edits to declarations have changed it.
        scopes: dict[int, Scope] = {}
        stack = [(root, old_root)]
        live: BaseElement
        old: BaseElement
        while stack:
            live, old = stack.pop()
            scope = scopes.get(old._number) if scopes else None
            if other_defaults or scope or not has_same_tag(live, old):
                tag_edits, scope = self._tag_edits(live, old, original, scope)
                edits += tag_edits
            needs_a_look = other_defaults or scope
            children = None if needs_a_look else children_to_compare(live, old)
            if children is None:
                children, found = [], _text_edits(live, old, original)
                if found is None:
                    found, children = yield from self._content(
                        live, old, original, scope
                    )
                if found:
                    edits += found
                    self.changed.append(live)
                    self.harmless &= _is_harmless_text(live)
            if scope:
                scopes.update((child._number, scope) for _, child in children)
            if children:
                stack += children[::-1]
        return edits

    def _tag_edits(
        self,
        live: BaseElement,
        old: BaseElement,
        original: Original,
        scope: Scope | None,
    ) -> tuple[list[Edit], Scope | None]:
        """The edits to an element's tags, and the scope inside them if that has changed."""
        is_renamed = live.xml_name != old.xml_name
        if (
            is_renamed
            and not (scope or self._doctype.defaults or original.has_attributes(old))
            and has_bare_tag(live)
        ):
            self.harmless = False
            return name_edits(live, old, original), None
        changes = changed_attributes(live, old)
        other_defaults = is_renamed or self._has_other_defaults(original)
        has_dtd_names = live._origin.has_dtd_names
        if has_dtd_names and self._doctype.defaults:  # they go by the name in the tag
            other_defaults |= written_name(live, old, original) != original.name(old)
        if not (changes or other_defaults or scope or has_dtd_names):
            return [], None
        self.changed.append(live)
        self.harmless &= not (is_renamed or has_dtd_names) and all(
            is_harmless(old._info, name, text) and ":" not in name
            for name, text in changes.items()
        )
        tag = StartTag(live, old, original, self._tags, scope, other_defaults)
        edits, scope = tag.edits(changes)
        if is_renamed or has_dtd_names:
            edits += name_edits(live, old, original)
        return edits, scope

    def _content(
        self,
        live: BaseElement,
        old: BaseElement,
        original: Original,
        scope: Scope | None,
    ) -> Step[tuple[list[Edit], WithOldSelves]]:
        """The edits between an element's tags, and the children that stay where they were."""
        written: Content = current_content(live)
        staying: list[Any] = _staying(written, old, original)
        scope = scope or original.scope_inside(old)
        host = _Host(original, original.whole.doctype, original.newline(old))
        leads = self._leads(live, old, original)
        gaps: list[bytes] = yield from self._nodes(written, staying, scope, leads, host)

        start = original.tag_end(old)
        end, _ = original.end_tag(old)
        edits = []
        pairs: WithOldSelves = []
        for at in range(len(staying)):
            if staying[at] is None:
                continue
            stop, after = original.span(staying[at], old._layout.has_text)
            gap: bytes = gaps[len(pairs)]
            if len(gap) != stop - start or not original.text.startswith(gap, start):
                edits.append(edit_of(start, stop, gap))
            node: Node = written.nodes[at]
            pairs.append((node.value, staying[at]))
            start = after
        if gaps[-1] != original.text[start:end]:
            edits.append(edit_of(start, end, gaps[-1]))
        if edits and original.is_empty_tag(old):
            start = end - 2 - (original.text[end - 3] == ord(" "))
            name = written_name(live, old, original)
            edits = [Edit(start, end, b">%b</%b>" % (gaps[-1], name))]
        return edits, pairs

    def _leads(self, live: BaseElement, old: BaseElement, original: Original) -> _Leads:
        if not is_laid_out(live):
            return _NO_LEADS
        if (first := original.first_lead(old)) is not None:
            return _Leads(first, b"")
        own = original.lead(old)
        if not own and old._number == 1:  # the root begins a line, even the first
            own = original.newline(old)
        return _Leads(own and own + self._unit(), own)

    def _nodes(
        self,
        written: Content,
        staying: list[Any],
        scope: Any,
        leads: _Leads,
        host: _Host,
    ) -> Step[list[bytes]]:
        """The markup before, between and after the children that are `staying`."""
        source = host.original and host.original.expanded
        is_foreign = written.source is not source or written.newline != host.newline
        gaps: list[bytes] = []
        # The markup since the last child that stays: up to its last tag, and after that.
        done: list[bytes] = []
        text: bytes = b""
        node: Node
        for at in range(len(written.nodes)):
            node = written.nodes[at]
            value, markup, lead = node.value, node.space, b""
            if isinstance(value, str):
                markup = concatenated(markup, markup_of(node, written))
            if is_foreign:
                markup = host.fitted(markup, written.source)
            stays = staying[at] is not None
            if leads is not _NO_LEADS and (node.needs_line or not stays):
                lead = _lead_of(written, at, markup, leads)
                if (node.needs_line or value is None) and not indentation.lead(markup):
                    markup += lead
            text = concatenated(text, markup)
            if isinstance(value, str):
                continue
            if value is None or stays:
                gaps.append(b"".join([*done, text]) if done else text)
                done.clear()
            elif isinstance(value, BaseElement):
                done += [text, (yield from self._markup(value, scope, lead, host))]
            elif value._place and value._place[0] is source:
                done += [text, value._markup]
            else:
                done += [text, LINE_END.sub(host.newline, value._markup)]
            text = b""
        return gaps


def _staying(written: Content, parent: BaseElement, original: Original) -> list[Any]:
    """For each node: its old self if it is a child that keeps its place in the text, or None."""
    found: list[Any] = []
    last, is_rising = 0, True
    node: Node
    for node in written.nodes:
        value, old = node.value, None
        if isinstance(value, BaseElement) and original.is_child(value, parent):
            old = original.old_self(value)
        if old is None or not keeps_tags(value, old):
            found.append(None)
        else:
            found.append(old)
            is_rising, last = is_rising and old._number > last, old._number
    if is_rising:
        return found
    numbers = [(at, old._number) for at, old in enumerate(found) if old is not None]
    kept = dict(longest_rising(numbers))
    return [old if at in kept else None for at, old in enumerate(found)]


def _lead_of(written: Content, at: int, space: bytes, leads: _Leads) -> bytes:
    """The lead of a node's line, or nothing if there is text beside it."""
    nodes = written.nodes
    for node in nodes[max(at - 1, 0) : at + 2]:
        if isinstance(node.value, str) and node.value:
            return b""
    if nodes[at].value is None:  # the end tag gets a line if the first children do
        return leads.end_tag if [a for a in nodes if a.needs_line] else b""
    return indentation.lead(space) or leads.child


def _text_edits(
    live: BaseElement, old: BaseElement, original: Original
) -> list[Edit] | None:
    """A short way for the commonest edit: a new text where the old has no spelling to keep."""
    if live._extra is not None or live._content or not live._info.has_plain_text:
        return None
    now, then = content(live), content(old)
    if not (
        len(now) == len(then) == 1 and type(now[0]) is str and type(then[0]) is str
    ):
        return None
    start, newline = original.tag_end(old), original.newline(old)
    was = spelt(then[0], newline)
    if not original.text.startswith(was + b"</", start):
        return None
    new = spelt(now[0], newline)
    return [Edit(start, start + len(was), new)] if new != was else []


def _is_harmless_text(live: BaseElement) -> bool:
    info = live._info
    if not info.text_field or live._extra is not None:
        return False
    return info.text.fits("".join(map(str, content(live))))


def _has_fixed_lines(root: BaseElement) -> bool:
    """Whether indenting an element anew would change its text, or space that is preserved."""
    for element in elements(root):
        if indentation.xml_space(element) == "preserve":
            return True
        if any(isinstance(node, str) and "\n" in node for node in content(element)):
            return True
    return False
