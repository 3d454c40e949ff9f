"""Patterns for markup that expat has accepted, and which is therefore well-formed."""

from __future__ import annotations

import re

from ..base import syntax
from ..xml import expanded_source

TAG = re.compile(syntax.TAG)
TAG_NAME = re.compile(rb"<([^\s/>]+)")
ATTRIBUTE = re.compile(rb"""\s+([^\s=/>]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
"""With the space before it. The groups are its name, its quote and its value."""
MARK = re.compile(expanded_source.MARK)
"""What stands on each side of text that came from an entity or an included file."""
TOKEN = re.compile(
    rb"%b|%b|%b|[^<\n]+\n?|\n|<" % (syntax.COMMENT, syntax.CDATA, syntax.TAG), re.DOTALL
)
"""A comment, a processing instruction, a CDATA section, a tag or a line of text."""
