"""From edited elements to the least change of the text that they were read from.

Edits to fields leave no record, so each *live* element is compared with its *old* self
in an `Original`. The methods that need a nested element's markup are generators: they
yield the generator that makes it, and `_run` sends back the result, so that deep
documents need no deep stack.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from ..grammar.rules import is_harmless
from ..model.element_info import Binding, Node
from ..model.extra import joined
from ..model.ranks import longest_rising
from ..model.slots import BaseElement
from ..model.tree import check_depth, content, iterate
from ..write.emitter import Emitter, keeps_space
from ..write.tags import Tags
from ..xml.doctype import EffectiveDoctype
from ..xml.expanded_source import MARK_TARGET, ExpandedSource
from ..xml.lines import LINE_END
from ..xml.namespaces import Scope, outermost
from . import differ, lines
from .attributes import StartTag, changed_attributes
from .content import ContentMarkup, is_laid_out, markup_of, read_pieces
from .edits import Edit, applied, localised, unmarked
from .namespace_fixup import declarations_for
from .original import Original
from .renaming import keeps_tags, name_edits, written_name
from .text import Text, spelt

T = TypeVar("T")
Step: TypeAlias = Generator[Any, Any, T]
Pairs: TypeAlias = list[tuple[BaseElement, BaseElement]]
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


class _ReusingTags(Tags):
    """Has the emitter leave to the splicer each element whose spelling is known."""

    def __init__(self, doctype: EffectiveDoctype) -> None:
        super().__init__(True, doctype.defaults, reuses_text=True)
        self._originals: dict[ExpandedSource, Original] = {}

    def original(self, binding: Binding, expanded: ExpandedSource) -> Original:
        if expanded not in self._originals:
            self._originals[expanded] = Original(binding, expanded)
        return self._originals[expanded]

    def old_self(self, element: BaseElement) -> tuple[BaseElement, Original]:
        assert element._origin.expanded is not None
        original = self.original(element._info.binding, element._origin.expanded)
        return original.old_self(element), original

    def has_old_tags(self, element: BaseElement) -> bool:
        is_loaded = element._origin.expanded is not None
        return is_loaded and keeps_tags(element, self.old_self(element)[0])

    def can_reuse_text(self, element: BaseElement) -> bool:
        return markup_of(element) is not None or self.has_old_tags(element)


class Splicer:
    """One save of a document that was read from `expanded`, or of a new one in `doctype`."""

    def __init__(
        self,
        binding: Binding,
        expanded: ExpandedSource | None,
        doctype: EffectiveDoctype,
    ) -> None:
        self._tags = _ReusingTags(doctype)
        self._doctype = doctype
        self._scope = outermost(binding.grammar)
        self.original = self._tags.original(binding, expanded) if expanded else None
        self.harmless = True
        """Whether the edits met so far are certain to have brought no problem."""
        self.changed: list[BaseElement] = []
        """The elements with new values or content."""
        self._root: BaseElement | None = None
        self._indent: bytes | None = None

    def edits(self, root: BaseElement) -> list[Edit]:
        """The edits to the original's text that make it read as `root`."""
        assert self.original is not None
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
        if original.holds(live) and live._at == old._at and keeps_tags(live, old):
            return _run(self._changes(live, old, original))
        if old._at == 1:
            return [Edit(*original.span(old), self.markup(live))]
        self.harmless = False
        host = _Host(original, self._doctype, original.expanded.source.newline)
        lead = original.lead(old) if has_line else b""
        step = self._markup(live, original.scope_around(old), lead, host)
        return [Edit(original.start(old), original.end_tag(old)[1], _run(step))]

    def markup(self, root: BaseElement) -> bytes:
        """All the markup of a root that is not the original's."""
        self.harmless, self._root = False, root
        newline = self.original.expanded.source.newline if self.original else b"\n"
        host = _Host(self.original, self._doctype, newline)
        return _run(self._markup(root, self._scope, newline, host))

    def _unit(self) -> bytes:
        """One level of indentation. New elements need it, so the tree's depth is checked here."""
        if self._indent is None:
            assert self._root is not None
            check_depth(self._root)
            original = self.original
            leads = (
                map(original.lead, original.children(original.root)) if original else ()
            )
            lead = next(filter(None, leads), None)
            self._indent = _DEFAULT_INDENT if lead is None else lines.indentation(lead)
        return self._indent

    def _markup(
        self, node: Node, scope: Scope, lead: bytes, host: _Host
    ) -> Step[bytes]:
        """A node's markup for a new place, where `lead` begins the line or is empty."""
        out = Emitter(self._tags, self._unit().decode(), host.newline.decode())
        out.tree(node, scope, lead.decode())
        pieces = []
        for part in out.parts:
            if isinstance(part, str):
                pieces.append(part.encode())
            else:
                element, inner, inner_lead = part
                write = self._moved if self._tags.has_old_tags(element) else self._new
                pieces.append((yield write(element, inner, inner_lead.encode(), host)))
        return b"".join(pieces)

    def _new(
        self, live: BaseElement, scope: Scope, lead: bytes, host: _Host
    ) -> Step[bytes]:
        """The markup of an element that has new tags around content of known spelling."""
        tag, end_tag, scope = self._tags.start(live, scope)
        markup = cast("ContentMarkup", markup_of(live)).updated(live)
        if live._info.has_text or keeps_space(tag, content(live)):
            lead = b""
        leads, indexes = (lead and lead + self._unit(), lead), range(len(markup.pieces))
        inside = yield from self._pieces(
            live, markup, indexes, scope.within({}), leads, host
        )
        if not inside:
            return f"{tag}/>".encode()
        return b"%b>%b%b" % (tag.encode(), inside, end_tag.encode())

    def _moved(
        self, live: BaseElement, scope: Scope, lead: bytes, host: _Host
    ) -> Step[bytes]:
        """The old markup of an element, with its edits, made fit for a new place."""
        old, original = self._tags.old_self(live)
        is_same_source = original is host.original
        start, end = original.start(old), original.end_tag(old)[1]
        edits = yield from self._changes(live, old, original)
        markup = applied(original.text, edits, start, end)
        if not (is_same_source and original.is_document(old)):
            name_end = 1 + len(written_name(live, old, original))
            declarations = declarations_for(
                markup, old, original, scope, is_same_source
            )
            markup = markup[:name_end] + declarations + markup[name_end:]
        if is_same_source:
            # In running text, the white space around it in its file would become text.
            first, last = original.span(old, in_text=not lead)
            markup = original.text[first:start] + markup + original.text[end:last]
        else:
            markup = original.with_references(markup, (start, end))
            markup = host.fitted(markup, original.whole)
        was = lead and lines.lead(original.text, start)
        if (
            lines.indentation(was) != lines.indentation(lead)
            and MARK_TARGET.encode() not in markup
            and not _has_lines_of_text(live)
        ):
            markup = lines.reindented(markup, was, lead)
        return markup

    def _has_other_defaults(self, original: Original) -> bool:
        """Whether a tag from this source may rely on defaults that do not apply here."""
        ours, theirs = self._doctype, original.whole.doctype
        return theirs.defaults != ours.defaults or (
            original is not self.original
            and (
                theirs.prolog.attribute_lists != ours.prolog.attribute_lists
                or bool(original.grammar.foreign_namespaces)
            )
        )

    def _changes(
        self, root: BaseElement, old_root: BaseElement, original: Original
    ) -> Step[list[Edit]]:
        """The edits within an element that keeps its old text."""
        edits: list[Edit] = []
        other_defaults = self._has_other_defaults(original)
        # Around each element: its scope, where edits to declarations have changed it.
        scopes: dict[int, Scope] = {}
        pairs, at = [(root, old_root)], 0
        while True:
            if not (other_defaults or scopes):
                at = differ.first_change(pairs, at)
            if at == len(pairs):
                return edits
            live, old = pairs[at]
            at += 1
            scope = scopes.get(old._at) if scopes else None
            if other_defaults or scope or not differ.has_same_tag(live, old):
                tag_edits, scope = self._tag_edits(live, old, original, scope)
                edits += tag_edits
            needs_a_look = other_defaults or scope or markup_of(live)
            children = None if needs_a_look else differ.children_to_compare(live, old)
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
                scopes.update((child._at, scope) for _, child in children)
            pairs += children

    def _tag_edits(
        self,
        live: BaseElement,
        old: BaseElement,
        original: Original,
        scope: Scope | None,
    ) -> tuple[list[Edit], Scope | None]:
        """The edits to an element's tags, and the scope inside them if that has changed."""
        changes = changed_attributes(live, old)
        is_renamed = live.xml_name != old.xml_name
        other_defaults = is_renamed or self._has_other_defaults(original)
        if not (changes or other_defaults or scope):
            return [], None
        self.changed.append(live)
        self.harmless &= not is_renamed and all(
            is_harmless(old._info, name, text) and ":" not in name
            for name, text in changes.items()
        )
        tag = StartTag(live, old, original, self._tags, scope, other_defaults)
        edits, scope = tag.edits(changes)
        return edits + (name_edits(live, old, original) if is_renamed else []), scope

    def _content(
        self,
        live: BaseElement,
        old: BaseElement,
        original: Original,
        scope: Scope | None,
    ) -> Step[tuple[list[Edit], Pairs]]:
        """The edits between an element's tags, and the children that stay where they were."""
        info, in_text = live._info, old._info.has_text
        stored, pairs, head, tail = markup_of(live), [], 0, 0
        then = joined(content(old))
        if not stored:
            now = joined(content(live))
            head, tail = _unchanged_ends(now, then, original)
            ends = [*range(head), *range(-tail, 0)]
            pairs = [(now[at], then[at]) for at in ends if not isinstance(now[at], str)]
            if head == len(now) == len(then):
                return [], pairs

        start, end = original.tag_end(old), original.end_tag(old)[0]
        if head:
            start = original.span(then[head - 1], in_text)[1]
        if tail:
            end = original.span(then[-tail], in_text)[0]
        children = [n for n in then[head : len(then) - tail] if not isinstance(n, str)]
        host = _Host(original, original.whole.doctype, original.file_of(old).newline)
        if stored:
            markup = stored.updated(live)
        else:
            pieces = read_pieces(original, old, children, (start, end))
            markup = ContentMarkup(pieces, original.expanded, host.newline)
            markup.update(info, now[head : len(now) - tail])

        indexes = {child._at: index for index, child in enumerate(children)}
        staying = longest_rising(
            [
                (at, index)
                for at, piece in enumerate(markup.pieces)
                if original.holds(piece) and (index := indexes.get(piece._at, -1)) >= 0
                if keeps_tags(piece, children[index])
            ]
        )
        leads = self._leads(live, old, original)
        edits, first = [], 0
        for at, index in [*staying, (len(markup.pieces), -1)]:
            stop, after = (
                (end, end) if index < 0 else original.span(children[index], in_text)
            )
            if at - first == 1:
                text = _text_markup(markup, first, leads, host)
            else:
                scope = scope or original.scope_around(old).within(
                    original.declarations(old)
                )
                text = yield from self._pieces(
                    live, markup, range(first, at), scope, leads, host
                )
            if text != original.text[start:stop]:
                edits.append(Edit(start, stop, text))
            if index >= 0:
                pairs.append((markup.pieces[at], children[index]))
            start, first = after, at + 1
        if edits and original.is_empty_tag(old):
            start = end - 2 - (original.text[end - 3] == ord(" "))
            name = written_name(live, old, original)
            edits = [Edit(start, end, b">%b</%b>" % (edits[0].text, name))]
        return edits, pairs

    def _leads(
        self, live: BaseElement, old: BaseElement, original: Original
    ) -> tuple[bytes, bytes]:
        """The usual lead of an element's children, and that of its end tag. Both may be empty."""
        if not is_laid_out(live._info, ()):
            return b"", b""
        own = original.lead(old) or original.file_of(old).newline * (old._at == 1)
        if children := original.children(old):
            usual = next(filter(None, map(original.lead, children)), b"")
        else:
            usual = own and own + self._unit()
        return usual, usual and own

    def _pieces(
        self,
        parent: BaseElement,
        markup: ContentMarkup,
        indexes: range,
        scope: Scope,
        leads: tuple[bytes, bytes],
        host: _Host,
    ) -> Step[bytes]:
        """The markup of some of an element's content."""
        pieces = markup.pieces
        parts: list[bytes] = []
        source = host.original and host.original.expanded
        for at in indexes:
            if isinstance(piece := pieces[at], BaseElement):
                has_line = is_laid_out(parent._info, pieces[at - 1 : at + 2])
                lead = (lines.lead(parts[-1]) or leads[0]) if has_line else b""
                text = yield self._markup(piece, scope, lead, host)
            elif not isinstance(piece, Text):
                text = piece._markup
                if not (piece._place and piece._place[0] is source):
                    text = LINE_END.sub(host.newline, text)
            else:
                text = _text_markup(markup, at, leads, host)
            parts.append(text)
        return b"".join(parts)


def _text_markup(
    markup: ContentMarkup, at: int, leads: tuple[bytes, bytes], host: _Host
) -> bytes:
    """One Text of some content, as it is written into the host."""
    text = cast("Text", markup.pieces[at]).markup
    if markup.source is not (host.original and host.original.expanded):
        text = host.fitted(text, markup.source)
    return text.replace(lines.CHILD_LEAD, leads[0]).replace(
        lines.END_TAG_LEAD, leads[1]
    )


def _text_edits(
    live: BaseElement, old: BaseElement, original: Original
) -> list[Edit] | None:
    """A short way for the commonest edit: a new text where the old has no spelling to keep."""
    if live._extra is not None or not live._info.has_plain_text:
        return None
    now, then = content(live), content(old)
    if not (
        len(now) == len(then) == 1 and type(now[0]) is str and type(then[0]) is str
    ):
        return None
    start, newline = original.tag_end(old), original.file_of(old).newline
    was = spelt(then[0], newline).markup
    if not original.text.startswith(was + b"</", start):
        return None
    new = spelt(now[0], newline).markup
    return [Edit(start, start + len(was), new)] if new != was else []


def _unchanged_ends(
    now: Sequence[Node], then: Sequence[Node], original: Original
) -> tuple[int, int]:
    """How many nodes at the start and at the end of some content need no look.

    Unless nothing has changed, the rest starts and ends at a child or at the parent's tags,
    and includes an unchanged child on each side, to show how lines begin.
    """

    def is_same(new: Node, old: Node) -> bool:
        if isinstance(old, str):
            return new == old
        return (
            original.holds(new) and new._at == old._at and new.xml_name == old.xml_name
        )

    def common(new: Sequence[Node], old: Sequence[Node]) -> int:
        return sum(takewhile(bool, map(is_same, new, old)))

    if (head := common(now, then)) == len(now) == len(then):
        return head, 0
    tail = common(now[head:][::-1], then[head:][::-1])
    head, tail = max(head - 2, 0), max(tail - 2, 0)
    if head and isinstance(then[head - 1], str):
        head -= 1
    if tail and isinstance(then[-tail], str):
        tail -= 1
    return head, tail


def _is_harmless_text(live: BaseElement) -> bool:
    info = live._info
    if not info.text_field or live._extra is not None:
        return False
    return info.text.fits("".join(map(str, content(live))))


def _has_lines_of_text(root: BaseElement) -> bool:
    return any("\n" in text for text in iterate(root, str))
