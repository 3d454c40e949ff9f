"""Finding a DTD's modules on disk, by path or through an OASIS XML catalog.

libxml2 reads its catalogs once for each process, from an environment variable,
so it cannot serve bindings that have different ones.
"""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

from lxml import etree

from ..binding.toml import file_name
from ..errors import DtdbindError

_NAMESPACE = "{urn:oasis:names:tc:entity:xmlns:xml:catalog}"

# In the order of precedence: entry, attribute that it matches on, and how.
_SYSTEM_ENTRIES = (
    ("system", "systemId", str.__eq__),
    ("rewriteSystem", "systemIdStartString", str.startswith),
    ("systemSuffix", "systemIdSuffix", str.endswith),
    ("delegateSystem", "systemIdStartString", str.startswith),
    ("uri", "name", str.__eq__),
    ("rewriteURI", "uriStartString", str.startswith),
)
_PUBLIC_ENTRIES = (
    ("public", "publicId", str.__eq__),
    ("delegatePublic", "publicIdStartString", str.startswith),
)


def local_path(reference: str, folder: Path) -> Path | None:
    """The file that a URI reference names, or None if it is not on this machine."""
    if reference.startswith("file:") and (url := urlsplit(reference)).netloc in (
        "",
        "localhost",
    ):
        reference = url.path.removeprefix("/") if os.name == "nt" else url.path
    if "://" in reference or reference.startswith(("urn:", "//")):
        return None
    path = folder / file_name(reference)
    return (
        path
        if os.path.exists(path)
        else folder / os.fsdecode(unquote_to_bytes(reference))
    )


class Catalog:
    def __init__(self, path: Path) -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            self._root = etree.fromstring(
                path.read_bytes(), parser, base_url=path.absolute().as_uri()
            )
        except OSError as error:
            raise DtdbindError(
                f"cannot read the catalog: {error.strerror}", path
            ) from None
        except etree.XMLSyntaxError as error:
            message = f"the catalog is not well-formed XML: {error.msg}"
            raise DtdbindError(message, path, error.lineno or 0) from None
        self._others: dict[Path, Catalog] = {}
        self._path = path.resolve()

    def find(
        self, system: str, public: str | None, seen: frozenset[Path] = frozenset()
    ) -> Path | None:
        seen |= {self._path}
        for identifier, rules in ((system, _SYSTEM_ENTRIES), (public, _PUBLIC_ENTRIES)):
            for tag, key, matches in rules if identifier else ():
                entries = [
                    (pattern, entry)
                    for entry in self._root.iter(_NAMESPACE + tag)
                    if (pattern := " ".join(entry.get(key, "").split()))
                    and matches(identifier or "", pattern)
                ]
                for pattern, entry in sorted(entries, key=lambda pair: -len(pair[0])):
                    if tag.startswith("delegate"):
                        found = self._ask(entry, system, public, seen)
                    elif tag.startswith("rewrite"):
                        found = _target(
                            entry,
                            entry.get("rewritePrefix", "") + system[len(pattern) :],
                        )
                    else:
                        found = _target(entry, entry.get("uri", ""))
                    if found:
                        return found
        following = self._root.iter(_NAMESPACE + "nextCatalog")
        return next(
            filter(None, (self._ask(e, system, public, seen) for e in following)), None
        )

    def _ask(
        self,
        entry: etree._Element,
        system: str,
        public: str | None,
        seen: frozenset[Path],
    ) -> Path | None:
        path = _target(entry, entry.get("catalog", ""))
        if path is None or not path.is_file() or path.resolve() in seen:
            return None
        if path not in self._others:
            self._others[path] = Catalog(path)
        return self._others[path].find(system, public, seen)


def _target(entry: etree._Element, reference: str) -> Path | None:
    return local_path(urljoin(entry.base or "", reference), Path())
