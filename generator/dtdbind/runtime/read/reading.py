"""Running the builder over a whole document, or over a stream."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..base.collector import collector_paused
from ..base.compiled import compiled
from ..base.errors import XmlError
from ..model.element_info import BaseElement, Binding
from ..xml.events import Events, relay
from ..xml.expanded_source import ExpandedSource
from ..xml.listener import Listener
from .builder import Builder
from .recovery import Recovery

_Builder = compiled(Builder)


@collector_paused
def read(
    binding: Binding, expanded: ExpandedSource, roots: Sequence[str] = ()
) -> tuple[BaseElement, Recovery]:
    """The tree of a document. With `roots`, its root must be one of them."""
    events = Events(binding.grammar, expanded)
    recovery = Recovery(binding, events, roots, keeps_text=True)
    builder = _Builder(recovery, object, expanded.strings.setdefault)
    events.run(builder)
    return builder.take()[0], recovery


def read_each(
    recovery: Recovery, classes: tuple[type, ...], judge: Listener | None
) -> Iterator[Any]:
    """Each outermost instance of the classes, once it is complete. `judge` hears all first."""
    strings: dict[str, str] = {}
    builder = _Builder(recovery, classes, strings.setdefault)
    try:
        for _ in recovery.events.steps(
            builder if judge is None else relay(judge, builder)
        ):
            yield from builder.take()
            strings.clear()
    except XmlError:
        yield from builder.take()
        raise
