"""From a survey to the texts of the extension and the settings."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from .evidence import Survey
from .extension import banner, extension_text
from .outputs import seal_for
from .proposals import is_declared, proposals, settings_text
from .revision import revise
from .sources import Sources


class Results(NamedTuple):
    """`withheld` counts the types left out for want of an extension.

    `roots` is what `generate` must be told, if the files start with an element
    that it would not take for a root.
    """

    extension: str
    settings: str
    withheld: int
    roots: list[str]


def results_of(sources: Sources, survey: Survey, *, extend: bool) -> Results:
    """Without `extend` there is no extension, and the settings suit the DTD as given."""
    schema, extension = sources.schema, ""
    revision = revise(schema, survey)
    found = list(proposals(schema.elements, revision.elements, survey))
    if extend:
        body = extension_text(sources, revision, survey.files)
        extension = f"{banner(seal_for(body))}\n{body}"
        schema = replace(schema, elements=revision.elements)
    body = settings_text(
        [p for p in found if is_declared(p, schema.elements)], survey.files
    )
    roots = survey.roots & schema.elements.keys()
    return Results(
        extension,
        settings=f"# {seal_for(body)}.\n{body}",
        withheld=sum(not (p.doubt or is_declared(p, schema.elements)) for p in found),
        roots=[] if roots.issubset(schema.default_roots()) else sorted(roots),
    )
