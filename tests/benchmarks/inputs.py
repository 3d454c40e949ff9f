"""The files that are measured, and the packages that read them.

Whatever has to be made is made on first use, and kept in a folder for later runs.
"""

import copy
import gzip
import hashlib
import html.entities
import importlib.util
import itertools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from lxml import etree

DTDS = Path(__file__).parents[2] / "dtds"
MB = 10**6


class Files(NamedTuple):
    """Files of one format, with the name of the package that reads them."""

    label: str
    package: str
    dtd: Path
    paths: list[Path]


def digest(*values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def generator_version():
    """A value that changes whenever the installed dtdbind's source does."""
    folders = [
        Path(importlib.util.find_spec(name).submodule_search_locations[0])
        for name in ("dtdbind", "dtdbind_templates")
    ]
    paths = sorted(path for folder in folders for path in folder.rglob("*.*"))
    return digest([(p, p.stat().st_mtime) for p in paths if p.suffix != ".pyc"])


def refresh(folder, version, fill):
    """Have `fill(folder)` fill an empty folder, unless it did so for this version."""
    stamp = folder.with_name(f"{folder.name}.stamp")
    if not (folder.exists() and stamp.exists() and stamp.read_text() == version):
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fill(folder)
        stamp.write_text(version)


def repeated(files, size=3 * MB):
    """The same files again and again, so that a pass is long enough to time."""
    total = sum(path.stat().st_size for path in files.paths)
    return files._replace(paths=files.paths * -(-size // total))


def programmes(paths):
    """Real XMLTV programmes without end, numbered so that no cache knows them all."""
    parser = etree.XMLParser(remove_comments=True)
    texts = [
        etree.tostring(element, with_tail=False)
        for path in paths
        for element in etree.parse(path, parser).iter("programme")
    ]
    for number, text in enumerate(itertools.cycle(texts)):
        text = text.replace(b' start="', b' start="%07d' % number)
        for end in (b"</title>", b"</sub-title>", b"</desc>"):
            text = text.replace(end, b" %d%b" % (number, end))
        yield b"  %b\n" % text


def with_drift(programme):
    """A programme that lacks a required attribute and has an undeclared element."""
    programme = re.sub(rb' channel="[^"]*"', b"", programme)
    return programme.replace(b"</programme>", b"<slot>late</slot></programme>")


def listing(records, size):
    """An XMLTV document of about `size` bytes."""
    text = bytearray(b'<?xml version="1.0"?>\n<!DOCTYPE tv SYSTEM "xmltv.dtd">\n<tv>\n')
    while len(text) < size:
        text += next(records)
    return text + b"</tv>\n"


def grown(path, parent_name, size):
    """A document in which one element's children repeat, up to about `size` bytes."""
    tree = etree.parse(path)
    parent = tree.find(parent_name)
    total = path.stat().st_size
    for number, child in enumerate(itertools.cycle(list(parent))):
        if total >= size:
            break
        parent.append(duplicate := copy.deepcopy(child))
        for element in duplicate.xpath("descendant-or-self::*[@id]"):
            element.set("id", f"{element.get('id')}-{number}")
        total += len(etree.tostring(duplicate, encoding="utf-8"))
    return etree.tostring(tree, encoding="utf-8")


def without_html_entities(text):
    """With `&#160;` for `&nbsp;`, which lxml reads only if each parse loads the DTD."""
    codes = html.entities.name2codepoint
    return re.sub(
        rb"&(?!(?:amp|lt|gt|quot|apos);)(\w+);",
        lambda match: b"&#%d;" % codes[match[1].decode()],
        text,
    )


class Inputs:
    """Each public method gives a set of `Files`."""

    def __init__(self, shared, folder):
        self.shared, self.folder = shared, folder
        # Each environment has its own packages, so two commits can share the folder.
        self.packages = folder / f"packages-{digest(sys.prefix)}"
        self.generator_version = generator_version()

    def _package(self, name, dtd, root, settings=""):
        """Generate a package, and return its name."""

        def generate(out):
            command = ["-m", "dtdbind", "generate", dtd, "--root", root, "--out", out]
            (settings_file := out.with_suffix(".toml")).write_text(settings)
            command += ["--settings", settings_file]
            subprocess.run(
                [sys.executable, *command], check=True, stdout=subprocess.DEVNULL
            )

        refresh(self.packages / f"bound_{name}", self.generator_version, generate)
        return f"bound_{name}"

    def _family(self, label):
        folder = self.shared / "families" / label.lower()
        about = json.loads((folder / "family.json").read_bytes())
        dtd = folder / about["dtd"]
        package = self._package(folder.name, dtd, about["root"])
        return Files(label, package, dtd, sorted((folder / "docs").iterdir()))

    def _made(self, files, label, texts, suffix=".xml"):
        """Files of the same format as `files`, whose content `texts()` gives."""

        def write(folder):
            for number, text in enumerate(texts()):
                (folder / f"{number:04}{suffix}").write_bytes(text)

        folder = self.folder / "files" / re.sub(r"\W+", "-", label)
        refresh(folder, digest(Path(__file__).read_bytes()), write)
        return files._replace(label=label, paths=sorted(folder.iterdir()))

    def _corpus(self, label, name, dtd):
        paths = sorted((self.shared / "corpus" / name).iterdir())
        return Files(label, f"dtdbind_formats.{name}", DTDS / dtd, paths)

    def replays(self):
        return self._corpus("replays", "hsreplay", "hsreplay.dtd")

    def maps(self):
        return self._corpus("maps", "triplea", "game.dtd")

    def replays_by_published_dtd(self):
        """Without our extension of the DTD, no real replay is valid."""
        files = self.replays()
        return files._replace(package=self._package("replay", files.dtd, "HSReplay"))

    def maps_by_published_dtd(self):
        """Without our extension and settings, we check just what lxml checks."""
        files = self.maps()
        return files._replace(package=self._package("map", files.dtd, "game"))

    def articles(self):
        return repeated(self._family("JATS"))

    def scores(self):
        return repeated(self._family("MusicXML"), 2 * MB)

    def pages(self):
        real = self._family("XHTML")

        def texts():
            return (without_html_entities(path.read_bytes()) for path in real.paths)

        return repeated(self._made(real, "XHTML", texts))

    def article(self, megabytes):
        real = self._family("JATS")
        path = real.paths[0].with_name("elife00007.xml")
        label = f"JATS {megabytes} MB"
        return self._made(real, label, lambda: [grown(path, "body", megabytes * MB)])

    def score(self, megabytes):
        real = self._family("MusicXML")
        path = real.paths[0].with_name("32a-Notations.xml")
        label = f"MusicXML {megabytes} MB"
        return self._made(real, label, lambda: [grown(path, "part", megabytes * MB)])

    def score_with_plain_text(self, megabytes):
        files = self.score(megabytes)
        package = self._package(
            "plain", files.dtd, "score-partwise", "plain-text = true"
        )
        return files._replace(label=f"{files.label}, plain", package=package)

    def listing(self, megabytes):
        real = self._family("XMLTV")
        return self._made(
            real,
            f"XMLTV {megabytes} MB",
            lambda: [listing(programmes(real.paths), megabytes * MB)],
        )

    def compressed_listing(self, megabytes):
        plain = self.listing(megabytes)
        return self._made(
            plain,
            f"{plain.label} as .gz",
            lambda: [gzip.compress(plain.paths[0].read_bytes())],
            ".xml.gz",
        )

    def drifting_listing(self, megabytes):
        real = self._family("XMLTV")
        return self._made(
            real,
            f"drifting XMLTV {megabytes} MB",
            lambda: [listing(map(with_drift, programmes(real.paths)), megabytes * MB)],
        )

    def small_listings(self, count):
        real = self._family("XMLTV")

        def texts():
            records = programmes(real.paths)
            return (listing(records, 2000) for _ in range(2000))

        files = self._made(real, "XMLTV 2 kB", texts)
        return files._replace(paths=files.paths[:count])

    def small_scores(self, count):
        real = self._family("MusicXML")
        small = [path for path in real.paths if path.stat().st_size < 6000]
        return real._replace(label="MusicXML 5 kB", paths=(small * count)[:count])

    def small_article(self):
        real = self._family("JATS")
        smallest = min(real.paths, key=lambda path: path.stat().st_size)
        return real._replace(label="JATS 17 kB", paths=[smallest])
