"""All that a generated package may import from the runtime.

Raise VERSION when one of these names goes, or changes its meaning.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import COMPILED as COMPILED
from . import VERSION
from .base.errors import DriftWarning as DriftWarning
from .base.errors import Position as Position
from .base.errors import XmlError as XmlError
from .base.files import FilePath as FilePath
from .base.files import Input as Input
from .base.files import Output as Output
from .classes import Ordered as Ordered
from .classes import PackageBinding
from .classes import element as element
from .classes import field as field
from .classes import shared as shared
from .classes import slotted as slotted
from .classes import stored_in as stored_in
from .document import Document as Document
from .element import Element as Element
from .element import Extra as Extra
from .element import Undeclared as Undeclared
from .element import json_schema as json_schema
from .element import with_defaults as with_defaults
from .grammar.content_model import ANY as ANY
from .grammar.content_model import PCDATA as PCDATA
from .grammar.content_model import choice as choice
from .grammar.content_model import mixed as mixed
from .grammar.content_model import particle as particle
from .grammar.content_model import sequence as sequence
from .grammar.declarations import Attribute as Attribute
from .grammar.declarations import enumerated as enumerated
from .grammar.declarations import fixed as fixed
from .grammar.values import BOOL as BOOL
from .grammar.values import FLOAT as FLOAT
from .grammar.values import INT as INT
from .grammar.values import TEXT as TEXT
from .grammar.values import TOKEN as TOKEN
from .grammar.values import ValueType as ValueType
from .grammar.values import boolean as boolean
from .grammar.values import bounded as bounded
from .grammar.values import custom as custom
from .grammar.values import either as either
from .grammar.values import if_empty as if_empty
from .grammar.values import list_of as list_of
from .grammar.values import one_of as one_of
from .loading import load as load
from .loading import loads as loads
from .model.element_info import Rule as Rule
from .model.element_info import TagReader as TagReader
from .model.element_info import TagWriter as TagWriter
from .model.element_info import many as many
from .model.element_info import maybe as maybe
from .model.element_info import one as one
from .model.element_info import read_others as read_others
from .model.element_info import text as text
from .model.views import OneOf as OneOf
from .model.views import Single as Single
from .model.views import View as View

Binding = PackageBinding

# A plain load does not need the names below, so each is imported on first use.
if TYPE_CHECKING:
    from .base.problem import Problem as Problem
    from .data.example import example as example
    from .differences import Difference as Difference
    from .differences import differences as differences
    from .grammar.datetimes import DATE as DATE
    from .grammar.datetimes import DATETIME as DATETIME
    from .grammar.datetimes import TIME as TIME
    from .grammar.datetimes import WRAPPING_TIME as WRAPPING_TIME
    from .grammar.datetimes import formatted as formatted
    from .grammar.decimals import DECIMAL as DECIMAL
    from .grammar.references import Form as Form
    from .grammar.references import Reference as Reference
    from .grammar.references import VariableSyntax as VariableSyntax
    from .interface import Interface as Interface
    from .keys.mentions import Mention as Mention
    from .model.comments import XmlComment as XmlComment
    from .model.comments import XmlInstruction as XmlInstruction
    from .rewriting import rewrite as rewrite
    from .streams import Streamer as Streamer
    from .writer import Writer as Writer
else:
    _LATER = {
        ".base.problem": ["Problem"],
        ".data.example": ["example"],
        ".differences": ["Difference", "differences"],
        ".grammar.datetimes": [
            "DATE",
            "DATETIME",
            "TIME",
            "WRAPPING_TIME",
            "formatted",
        ],
        ".grammar.decimals": ["DECIMAL"],
        ".grammar.references": ["Form", "Reference", "VariableSyntax"],
        ".interface": ["Interface"],
        ".keys.mentions": ["Mention"],
        ".rewriting": ["rewrite"],
        ".model.comments": ["XmlComment", "XmlInstruction"],
        ".streams": ["Streamer"],
        ".writer": ["Writer"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _LATER.items():
            if name in names:
                value = getattr(import_module(module, __package__), name)
                return globals().setdefault(name, value)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def importer(package: dict[str, Any], binding: Binding) -> Callable[[str], object]:
    """The `__getattr__` for a package that has these globals. It also gives it a `__dir__`."""
    exports = sys.modules[__name__]

    def import_name(name: str) -> object:
        if name == "stream":
            value = exports.Streamer(binding)
        elif name == "writer":
            value = exports.Writer
        elif name == "__dtdbind__":
            value = exports.Interface(VERSION, binding)
        elif name in package["__all__"]:
            value = getattr(exports, name)
        else:
            raise AttributeError(
                f"module {package['__name__']!r} has no attribute {name!r}"
            )
        return package.setdefault(name, value)

    package["__dir__"] = lambda: sorted({*package, *package["__all__"]})
    return import_name
