"""OASIS XML Catalogs 1.1, sections 4.1.1, 6, 7.1 and 8."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from dtdbind.dtd import catalog
from dtdbind.dtd.reader import read_schema
from dtdbind.errors import DtdbindError
from dtdbind.runtime.xml import locations
from support import write

URL = "http://x.invalid/d/m.mod"
SYSTEM, BOTH = f'SYSTEM "{URL}"', f'PUBLIC "-//P//EN" "{URL}"'
RIGHT, WRONG = "my dtds/m.mod", "m.mod"


def listing(entries):
    return f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{entries}</catalog>'


def system(target):
    return f'<system systemId="{URL}" uri="{target}"/>'


def public(target):
    return f'<public publicId="-//P//EN" uri="{target}"/>'


def delegate(start, name):
    return f'<delegateSystem systemIdStartString="{start}" catalog="{name}"/>'


def found(folder, identifier, entries=None):
    """The element that the module declares: "right" or "wrong"."""
    files = {
        "n.dtd": f"<!ENTITY % m {identifier}>%m;",
        "c.xml": listing(entries),
        RIGHT: "<!ELEMENT right EMPTY>",
        WRONG: "<!ELEMENT wrong EMPTY>",
        "right.xml": listing(system(RIGHT) + public(RIGHT)),
        "wrong.xml": listing(system(WRONG) + public(WRONG)),
        "public.xml": listing(f'<group prefer="system">{public(RIGHT)}</group>'),
        "onward.xml": listing(
            '<nextCatalog catalog="c.xml"/><nextCatalog catalog="right.xml"/>'
        ),
        "broken.xml": "<",
    }
    write(folder, files)
    given = None if entries is None else folder / "c.xml"
    return " ".join(read_schema(folder / "n.dtd", catalog=given).elements)


CASES = {
    "the first entry": (SYSTEM, system(RIGHT) + system(WRONG)),
    "system before public": (BOTH, public(WRONG) + system(RIGHT)),
    "public before uri": (BOTH, f'<uri name="{URL}" uri="{WRONG}"/>{public(RIGHT)}'),
    "uri at last": (SYSTEM, f'<uriSuffix uriSuffix="m.mod" uri="{RIGHT}"/>'),
    "the longest rewrite": (
        SYSTEM,
        f'<systemSuffix systemIdSuffix="/d/m.mod" uri="{WRONG}"/>'
        '<rewriteSystem systemIdStartString="http://x" rewritePrefix="./"/>'
        '<rewriteSystem systemIdStartString="http://x.invalid/d/" rewritePrefix="my dtds/"/>',
    ),
    "prefer": (
        f'PUBLIC "-//P//EN" "{RIGHT}"',
        f'<group prefer="system">{public(WRONG)}</group>',
    ),
    "xml:base": (SYSTEM, f'<group xml:base="my dtds/x/">{system("../m.mod")}</group>'),
    "spaces in a public identifier": (
        f'PUBLIC " a\n b " "{URL}"',
        f'<public publicId="a  b" uri="{RIGHT}"/>',
    ),
    "escapes in a system identifier": (
        'SYSTEM "urn:é b"',
        f'<system systemId="urn:%C3%A9%20b" uri="{RIGHT}"/>',
    ),
    "a URN as system identifier": (
        'SYSTEM "urn:publicid:-:P:EN"',
        f'<group prefer="system">{public(RIGHT)}</group>',
    ),
    "a URN as public identifier": (
        f'PUBLIC "urn:publicid:a+b;c%2B%3A" "{URL}"',
        f'<public publicId="a b::c+:" uri="{RIGHT}"/>',
    ),
    "the longest delegate": (
        SYSTEM,
        delegate("http:", "wrong.xml") + delegate("http://x", "right.xml"),
    ),
    "a delegate gets one identifier": (
        BOTH,
        '<delegatePublic publicIdStartString="-//P" catalog="public.xml"/>',
    ),
    "own entries before the next catalog": (
        BOTH,
        f'<nextCatalog catalog="wrong.xml"/>{public(RIGHT)}',
    ),
    "next catalogs, depth first, past faults and cycles": (
        SYSTEM,
        "".join(
            f'<nextCatalog catalog="{name}.xml"/>'
            for name in ("gone", "broken", "onward", "wrong")
        ),
    ),
    "foreign elements": (
        SYSTEM,
        f'<o:old xmlns:o="urn:o">{system(WRONG)}</o:old>{system(RIGHT)}',
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_entry_that_the_standard_picks_is_used(case, tmp_path):
    assert found(tmp_path, *CASES[case]) == "right"


@pytest.mark.parametrize(
    "entries",
    [
        delegate("http:", "public.xml")
        + public(WRONG)
        + '<nextCatalog catalog="wrong.xml"/>',
        system("http://x.invalid/other.mod"),
    ],
)
def test_a_delegation_is_final_and_a_url_is_not_a_file(entries, tmp_path):
    with pytest.raises(DtdbindError, match="nothing is fetched"):
        found(tmp_path, BOTH, entries)


def test_the_catalogs_of_the_machine_come_last(tmp_path, monkeypatch):
    monkeypatch.delenv("XML_CATALOG_FILES", raising=False)
    monkeypatch.setattr(catalog, "SYSTEM_CATALOG", (tmp_path / "wrong.xml").as_uri())
    assert found(tmp_path, BOTH) == "wrong"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XML_CATALOG_FILES", "gone.xml right.xml")
    assert found(tmp_path, BOTH) == "right"
    assert found(tmp_path, BOTH, public(WRONG)) == "wrong"
    assert found(tmp_path, f'PUBLIC "-//P//EN" "{WRONG}"') == "wrong"


@pytest.mark.parametrize("start", ["file://", "file:////", "//"])
def test_on_windows_only_a_catalog_may_name_a_unc_path(monkeypatch, start):
    uri = f"{start}server/my%20share/c.xml"
    monkeypatch.setattr(catalog, "sys", SimpleNamespace(platform="win32"))
    assert catalog._catalog_path(uri) == Path("//server/my share/c.xml")
    assert catalog._local_path(uri, Path()) is None


@pytest.mark.parametrize(
    "start", ["\\\\", "/\\", "%2F%2F", "%5c%5c", "file:///%5C", "\\??\\UNC\\"]
)
def test_no_spelling_of_a_share_is_a_local_path(start):
    assert locations.local_path(f"{start}host.invalid/share/a.dtd") is None
    assert catalog._local_path(f"{start}host.invalid/share/a.dtd", Path()) is None
