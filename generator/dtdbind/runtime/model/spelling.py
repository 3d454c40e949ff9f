"""How text is written, and changes to it that keep entity references and CDATA sections."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from ..base.syntax import CDATA, COMMENT, UNRESOLVED, escape_text
from ..xml.entities import as_written
from ..xml.markup import MARK, SEAM, closed_up
from .nodes import Content, Node
from .slots import BaseElement

_BETWEEN_ITEMS = "\0"  # XML cannot hold this character
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_REFERENCE = re.compile(r"&([^;]+);")
_LINE_END = re.compile(r"\r\n?")
_TOKEN = re.compile(
    rb"(%b)|(%b)|(&[^;]+;)|[^<&\r\n]+(?:\r\n?|\n)?|\r\n?|\n" % (COMMENT, CDATA),
    re.DOTALL,
)


def expanded(reference: str, entities: Mapping[str, str]) -> str:
    """The text that a reference to an entity or a character stands for."""
    name = reference[1:-1]
    if name.startswith("#"):
        return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))
    if name in _PREDEFINED:
        return _PREDEFINED[name]
    replacement = entities.get(name, UNRESOLVED + as_written(name) + UNRESOLVED)
    return _REFERENCE.sub(lambda found: expanded(found[0], entities), replacement)


def _tokens(markup: bytes, content: Content) -> Iterator[Node]:
    """Character data cut into references, CDATA sections, marks and lines of plain text."""
    entities = content.source.doctype.entities if content.source else {}
    for match in _TOKEN.finditer(markup):
        raw = _LINE_END.sub("\n", match[0].decode())
        mark, cdata, reference = match.groups()
        value = "" if mark else raw[9:-3] if cdata else raw
        yield Node(expanded(raw, entities) if reference else value, "", match[0])


def text_of(markup: bytes, content: Content) -> str:
    """The text that a parser reports for some character data."""
    return "".join([token.value for token in _tokens(markup, content)])


def tokenised(nodes: Iterable[Node], content: Content) -> list[Node]:
    """Copies of the nodes, with each text cut into its tokens. So is the space before them."""
    found: list[Node] = []
    for node in nodes:
        found += [Node("", "", token.markup) for token in _tokens(node.space, content)]
        if isinstance(node.value, str):
            found += _tokens(markup_of(node, content), content)
        else:
            found.append(Node(node.value, node.field))
    return found


def markup_of(text: Node, content: Content) -> bytes:
    return spelt(text.value, content.newline) if text.markup is None else text.markup


def concatenated(before: bytes, after: bytes) -> bytes:
    """Two pieces of markup as one, which reads as the first and then the second."""
    if not (before and after):
        return before or after
    if before[-1] in b"]\r":
        return closed_up(before + SEAM + after)
    return before + after


def spelt(text: str, newline: bytes, as_cdata: bool = False) -> bytes:
    """The markup of a new text. Raises for a character that XML forbids."""
    markup = escape_text(text)
    if as_cdata and text and UNRESOLVED not in text:
        markup = text.replace("]]>", "]]]]><![CDATA[>")
        markup = "<![CDATA[" + markup.replace("\r", "]]>&#13;<![CDATA[") + "]]>"
    return markup.encode().replace(b"\n", newline)


def _is_cdata(token: Node) -> bool:
    return (token.markup or b"").startswith(b"<![CDATA[")


def split(token: Node, offsets: Sequence[int], newline: bytes) -> list[Node]:
    """A token cut at offsets in its value. A reference that is cut has to be written out."""
    assert token.markup is not None
    spans = list(pairwise([0, *offsets, None]))
    if token.markup.startswith((b"<", b"&")):
        texts = [token.value[a:b] for a, b in spans]
        return [
            Node(text, "", spelt(text, newline, _is_cdata(token))) for text in texts
        ]
    raw = token.markup.decode()
    return [Node(token.value[a:b], "", raw[a:b].encode()) for a, b in spans]


def with_text_joined(nodes: list[Node], field: str, content: Content) -> list[Node]:
    """The nodes, with all the text between any two children as one item of a field."""
    result: list[Node] = []
    holder: Node | None = None  # the node that has that item
    last: Node | None = None  # the node before this one, if it is a text
    for node in nodes:
        if not isinstance(node.value, str):
            result.append(node)
            last = None
            if isinstance(node.value, BaseElement):
                holder = None
            continue
        if last is None:
            last = Node(node.value, "", node.markup)
            last.space = node.space
            result.append(last)
        else:
            after = concatenated(node.space, markup_of(node, content))
            last.markup = concatenated(markup_of(last, content), after)
            last.value += node.value
        if holder is None and last.value:
            holder, last.field = last, field
        if holder is not None:
            holder.item = last.value if holder is last else holder.item + node.value
    return result


def respelt(
    old: Sequence[Node], items: Sequence[object], field: str, content: Content
) -> list[Node]:
    """Nodes for some items, with the comments of `old` and what fits of its spelling."""
    texts = [item if isinstance(item, str) else "" for item in items]
    whole = _BETWEEN_ITEMS.join(texts)
    if whole.count(_BETWEEN_ITEMS) >= max(len(texts), 1):
        escape_text("".join(texts))  # raises
    tokens = _with_included_text_whole(tokenised(old, content), content)
    offsets = _kept(tokens, whole) | {len(tokens): len(whole)}
    _tighten_marks(offsets, tokens)

    runs: list[list[Node]] = [[]]  # the texts and comments that go with each item
    done, in_cdata = 0, False
    for index, token in enumerate([*tokens, Node("", "", b"")]):
        if (offset := offsets.get(index)) is None:
            in_cdata = in_cdata or _is_cdata(token)
            continue
        for number, text in enumerate(whole[done:offset].split(_BETWEEN_ITEMS)):
            if number:
                runs.append([])
            if text:
                runs[-1].append(Node(text, "", spelt(text, content.newline, in_cdata)))
        if token.markup != b"":
            runs[-1].append(token)
        done, in_cdata = offset + len(_value(token) or ""), False

    result: list[Node] = []
    for run, item in zip(runs, items or [None], strict=True):
        result += with_text_joined(run, field, content)
        if isinstance(item, BaseElement) or item == "":
            result.append(Node(item, field))
    return result


def _mark(token: Node) -> re.Match[bytes] | None:
    return MARK.match(token.markup or b"")


def _with_included_text_whole(tokens: list[Node], content: Content) -> list[Node]:
    """Text that is all of a part becomes one token, so that no line of it matches alone."""
    result: list[Node] = []
    start = None
    for token in tokens:
        mark = _mark(token)
        if mark and mark[1] and start is not None:
            result[start:] = with_text_joined(result[start:], "", content)
        result.append(token)
        if mark:
            start = None if mark[1] else len(result)
    return result


def _tighten_marks(offsets: dict[int, int], tokens: list[Node]) -> None:
    """Move the marks of each part up against its text, so that new text goes beside it."""
    marks = [(at, mark[1]) for at, token in enumerate(tokens) if (mark := _mark(token))]
    for at, closes in marks:
        if closes and at == 0:
            offsets[at] = 0
        elif closes and at - 1 in offsets:
            offsets[at] = offsets[at - 1] + len(_value(tokens[at - 1]) or "")
    for at, closes in reversed(marks):
        if not closes and at + 1 in offsets:
            offsets[at] = offsets[at + 1]


def _value(token: Node) -> str | None:
    """What a token adds to the text. None for an element, which never stays."""
    if isinstance(token.value, BaseElement):
        return None
    return token.value if isinstance(token.value, str) else ""


def _kept(tokens: list[Node], new: str) -> dict[int, int]:
    """The index of each token that can stay, with its offset in the new text.

    Tokens are matched from the start, then from the end, and then searched for in between.
    """
    kept: dict[int, int] = {}
    first, last, start, end = 0, len(tokens), 0, len(new)
    while first < last and (value := _value(tokens[first])) is not None:
        if not new.startswith(value, start):
            break
        kept[first], start, first = start, start + len(value), first + 1
    while first < last and (value := _value(tokens[last - 1])) is not None:
        if not new.endswith(value, start, end):
            break
        last, end = last - 1, end - len(value)
        kept[last] = end
    if first == last and start < end:
        for index in (first - 1, last):  # text added beside a section goes into it
            if 0 <= index < len(tokens) and _is_cdata(tokens[index]):
                del kept[index]
                return kept
    has_cdata = any(map(_is_cdata, tokens[first:last]))
    for index in range(first, last):
        value = _value(tokens[index])
        if value is None or (has_cdata and value.isspace()):
            continue
        limit = min(end, start + len(value) + 10_000)  # keeps the search linear
        if (offset := new.find(value, start, limit)) >= 0:
            kept[index], start = offset, offset + len(value)
    return kept
