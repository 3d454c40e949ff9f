"""Turns a survey into the texts of the extension and the settings."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from .dtd_files import DtdFiles
from .extension import banner, extension_text
from .outputs import fingerprint_comment
from .proposals import is_declared, proposals, settings_text
from .revision import revise
from .statistics import Survey


class Results(NamedTuple):
    """`types_left_out` counts the types that cannot be set without an extension.

    `roots` is for `generate --root`. It is empty unless a file starts with an element
    that `generate` would not choose as a root.
    """

    extension: str
    settings: str
    types_left_out: int
    roots: list[str]


def results_of(dtd_files: DtdFiles, survey: Survey, *, extend: bool) -> Results:
    """Without `extend` there is no extension, and the settings suit the DTD as given."""
    schema, extension = dtd_files.schema, ""
    revision = revise(schema, survey)
    found = list(proposals(schema.elements, revision.elements, survey))
    if extend:
        body = extension_text(dtd_files, revision, survey.files)
        extension = f"{banner(fingerprint_comment(body))}\n{body}"
        schema = replace(schema, elements=revision.elements)
    body = settings_text(
        [p for p in found if is_declared(p, schema.elements)], survey.files
    )
    roots = survey.roots & schema.elements.keys()
    return Results(
        extension,
        settings=f"# {fingerprint_comment(body)}.\n{body}",
        types_left_out=sum(
            not (p.drawback or is_declared(p, schema.elements)) for p in found
        ),
        roots=[] if roots.issubset(schema.default_roots()) else sorted(roots),
    )
