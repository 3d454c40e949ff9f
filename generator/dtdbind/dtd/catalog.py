"""Finding a DTD's modules on disk, by path or through OASIS XML Catalogs 1.1.

Section numbers refer to that standard. libxml2's own catalog support cannot be used:
it reads one list of catalogs for the whole process, from an environment variable,
and each binding in a project may have a different catalog.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin

from lxml import etree

from ..errors import DtdbindError
from ..runtime.xml.locations import local_path
from .source_text import file_name

SYSTEM_CATALOG = "file:///etc/xml/catalog"

_NAMESPACE = "{urn:oasis:names:tc:entity:xmlns:xml:catalog}"
_BASE = "{http://www.w3.org/XML/1998/namespace}base"

# For each kind of identifier, the catalog entries that can match it, in their order of
# precedence (sections 7.1.2 and 7.2.2): the tag, the attribute to compare, and the test.
_RULES = {
    "system": (
        ("system", "systemId", str.__eq__),
        ("rewriteSystem", "systemIdStartString", str.startswith),
        ("systemSuffix", "systemIdSuffix", str.endswith),
        ("delegateSystem", "systemIdStartString", str.startswith),
    ),
    "public": (
        ("public", "publicId", str.__eq__),
        ("delegatePublic", "publicIdStartString", str.startswith),
    ),
    "uri": (
        ("uri", "name", str.__eq__),
        ("rewriteURI", "uriStartString", str.startswith),
        ("uriSuffix", "uriSuffix", str.endswith),
        ("delegateURI", "uriStartString", str.startswith),
    ),
}
_KIND_AND_ATTRIBUTE_BY_TAG = {
    tag: (kind, key) for kind in _RULES for tag, key, _ in _RULES[kind]
}

_URN = "urn:publicid:"
_URN_ESCAPES = {"+": " ", ":": "//", ";": "::"} | {
    f"%{ord(c):X}": c for c in "+:/;'?#%"
}


class _Entry(NamedTuple):
    tag: str
    pattern: str
    target: str
    prefers_public: bool


class Resolver:
    """Looks in the catalog given, beside the referring file, then in the machine's catalogs."""

    def __init__(self, catalog: Path | None) -> None:
        self._given = [catalog.absolute().as_uri()] if catalog else []
        self._read = cache(_read_catalog)
        if catalog:
            self._read(catalog)  # unlike the others, this one must be readable

    def candidates(self, system: str, public: str, folder: Path) -> Iterator[Path]:
        """The paths to try for a module's identifiers, best first. They may not exist."""
        if path := self._look_up(self._given, system, public):
            yield path
        if path := _local_path(system, folder):
            yield path
        listed = os.environ.get("XML_CATALOG_FILES", "").split()
        if path := self._look_up([*listed, SYSTEM_CATALOG], system, public):
            yield path

    def _look_up(
        self, catalogs: Sequence[str], system: str, public: str
    ) -> Path | None:
        public = _public_id(public)
        if system.lower().startswith(_URN):  # section 7.1.1
            system, public = "", public or _public_id(system)
        system = _uri(system)
        # As in libxml2, `uri` entries are tried last, with the system identifier.
        for wanted in ({"system": system, "public": public}, {"uri": system}):
            if found := self._resolve(catalogs, wanted):
                return _catalog_path(found)
        return None

    def _resolve(self, catalogs: Sequence[str], wanted: dict[str, str]) -> str | None:
        pending, seen = list(catalogs), set()
        while pending:
            path = _catalog_path(pending.pop(0))
            if path is None or (query := (os.path.realpath(path), *wanted)) in seen:
                continue
            seen.add(query)
            try:
                entries = self._read(path)
            except DtdbindError:  # section 8
                continue
            kind, found = _matches(entries, wanted)
            if not found:
                pending[:0] = [e.target for e in entries if e.tag == "nextCatalog"]
            elif found[0].tag.startswith("delegate"):
                # Only the delegated catalogs are searched from here on.
                pending, wanted = [e.target for e in found], {kind: wanted[kind]}
            elif found[0].tag.startswith("rewrite"):
                return found[0].target + wanted[kind].removeprefix(found[0].pattern)
            else:
                return found[0].target
        return None


def _matches(
    entries: Sequence[_Entry], wanted: dict[str, str]
) -> tuple[str, list[_Entry]]:
    """The first kind of identifier that entries match, and those entries, longest first."""
    for kind, identifier in wanted.items():
        also_has_system_id = kind == "public" and wanted.get("system")
        for tag, _, fits in _RULES[kind] if identifier else ():
            if found := [
                entry
                for entry in entries
                if entry.tag == tag
                and fits(identifier, entry.pattern)
                and (entry.prefers_public or not also_has_system_id)
            ]:
                return kind, sorted(found, key=lambda entry: -len(entry.pattern))
    return "", []


def _read_catalog(path: Path) -> list[_Entry]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
        if root.tag != f"{_NAMESPACE}catalog":
            message = (
                f'not a catalog; its root must be <catalog xmlns="{_NAMESPACE[1:-1]}">'
            )
            raise DtdbindError(message, path, root.sourceline or 0)
        return list(_entries_in([root], path.absolute().as_uri(), "public"))
    except OSError as error:
        raise DtdbindError(f"cannot read the catalog: {error.strerror}", path) from None
    except etree.XMLSyntaxError as error:
        message = f"the catalog is not well-formed XML: {error.msg}"
        raise DtdbindError(message, path, error.lineno or 0) from None
    except ValueError as error:
        raise DtdbindError(f"the catalog has a malformed URI: {error}", path) from None


def _entries_in(
    nodes: Iterable[etree._Element], base: str, prefer: str
) -> Iterator[_Entry]:
    for node in nodes:
        tag = str(node.tag).removeprefix(_NAMESPACE)
        here = urljoin(base, _uri(node.get(_BASE, "")))
        if tag in ("catalog", "group"):
            inner = node.iterchildren(f"{_NAMESPACE}*")
            yield from _entries_in(inner, here, node.get("prefer", prefer))
            continue
        kind, key = _KIND_AND_ATTRIBUTE_BY_TAG.get(tag, ("", "catalog"))
        pattern = (_public_id if kind == "public" else _uri)(node.get(key, ""))
        target = node.get("uri") or node.get("catalog") or node.get("rewritePrefix", "")
        if pattern:
            yield _Entry(tag, pattern, urljoin(here, _uri(target)), prefer != "system")


def _uri(text: str) -> str:
    """Normalise a system identifier or URI (section 6.3)."""
    return quote(text, safe="!#$%&'()*+,/:;=?@[]")


def _public_id(text: str) -> str:
    """Normalise a public identifier, which may be written as a URN (sections 6.2 and 6.4)."""
    if text.lower().startswith(_URN):
        text = re.sub(
            "[+:;]|%..",
            lambda found: _URN_ESCAPES.get(found[0].upper(), found[0]),
            text[len(_URN) :],
        )
    return " ".join(text.split())


def _catalog_path(uri: str) -> Path | None:
    """The file that a catalog names, or that is one. On Windows it may have a UNC path.

    A DTD or a document may not name such a path itself: that would contact a server.
    """
    share = re.match("(?:file:(?://)?)?//(?!localhost/)([^/:]+/.+)", uri)
    if share and sys.platform == "win32":
        return Path(f"//{unquote(share[1])}")
    return _local_path(uri, Path())


def _local_path(reference: str, folder: Path) -> Path | None:
    """The file that a URI reference names, or None if it is not on this machine."""
    if (path := local_path(reference)) is None:
        return None
    as_written = folder / file_name(reference)  # a name may really hold "%20"
    return as_written if os.path.exists(as_written) else folder / file_name(path)
