"""The files that are measured, each set with its bindings."""

import importlib
import itertools
import json
from pathlib import Path
from typing import NamedTuple

from contenders import call
from lxml import etree

from dtdbind.dtd.reader import read_schema

DTDS = Path(__file__).parents[2] / "dtds"


class Format(NamedTuple):
    """`flat` is one DTD with all that the bindings declare. It refers to no other file."""

    name: str
    dtd: Path
    flat: Path
    package: str
    files: list[Path]
    edited: tuple[str, str, object] | None = None


def flattened(dtd, extension, path):
    elements = read_schema(dtd, extension=extension).elements.values()
    path.write_text("\n".join(element.source() for element in elements), "utf-8")
    return path


def shipped(name, stem, package, edited, shared, work):
    dtd = DTDS / f"{stem}.dtd"
    flat = flattened(dtd, DTDS / f"{stem}-extension.dtd", work / f"{stem}-flat.dtd")
    files = sorted((shared / "corpus" / package).iterdir())
    return Format(name, dtd, flat, f"dtdbind_formats.{package}", files, edited)


def family(name, shared, work):
    """A family's valid documents, under a package that is generated with no settings."""
    folder = shared / "families" / name.lower()
    about = json.loads((folder / "family.json").read_bytes())
    dtd, package = folder / about["dtd"], f"bound_{folder.name}"
    call(
        "dtdbind", "generate", dtd, "--root", about["root"], "--out", package, cwd=work
    )
    files = [folder / "docs" / file for file, valid in about["valid"].items() if valid]
    flat = flattened(dtd, None, work / f"{folder.name}-flat.dtd")
    return Format(name, dtd, flat, package, sorted(files))


def expanded(format, work):
    """With the DTD's entities written out, since no peer reads those."""
    load = importlib.import_module(format.package).load
    for path in format.files:
        (work / path.name).write_text(load(path).root.to_xml(), "utf-8")
    return format._replace(files=[work / path.name for path in format.files])


def programmes(xmltv):
    """The real programmes over and over. Numbers keep any cache from knowing them all."""
    parser = etree.XMLParser(no_network=True)
    real = [
        e for path in xmltv.files for e in etree.parse(path, parser).iter("programme")
    ]
    texts = [etree.tostring(element, with_tail=False) for element in real]
    for number, text in enumerate(itertools.cycle(texts)):
        text = text.replace(b' start="', b' start="%d' % number)
        for end in (b"</title>", b"</sub-title>", b"</desc>"):
            text = text.replace(end, b" %d%b" % (number, end))
        yield b"  %b\n" % text


def listing(records, size, path):
    """An XMLTV file of about this many bytes."""
    with path.open("wb") as file:
        file.write(b'<?xml version="1.0"?>\n<!DOCTYPE tv SYSTEM "xmltv.dtd">\n<tv>\n')
        while file.tell() < size:
            file.write(next(records))
        file.write(b"</tv>\n")
    return path


def listings(xmltv, name, count, size, work):
    records = programmes(xmltv)
    paths = (work / f"tv-{size}-{number}.xml" for number in range(count))
    return xmltv._replace(name=name, files=[listing(records, size, p) for p in paths])
