"""Random books of XIncludes read as libxml2 reads them."""

import itertools
import posixpath
import random
import shutil
import subprocess

import pytest

from books import XI
from support import SEEDS, bind, lxml_tree, write

pytestmark = pytest.mark.skipif(not shutil.which("xmllint"), reason="needs xmllint")

FOLDERS = ["/", "/a/", "/a/b/", "/c/"]
XINCLUDE = XI.partition("=")[2]
DTD = """
<!ELEMENT s (#PCDATA | s)*>
<!ATTLIST s n CDATA #IMPLIED key CDATA #IMPLIED xml:id ID #IMPLIED xml:base CDATA #IMPLIED
            link:to CDATA #IMPLIED xmlns:link CDATA #FIXED "urn:link">
"""


class LastBase(str):
    """A folder that a base ending in "." or ".." has named. No other base may follow.

    libxml2 joins relative bases to each other first, and takes those dots for a file's name.
    """


class Author:
    """Every file has namesakes in the other folders, so that a wrong base reads wrong text."""

    def __init__(self, chance):
        self.chance = chance
        self.files, self.links = {}, {}
        self.numbers = itertools.count()
        self.files["main.xml"] = self.document("/", 0)[0]

    def document(self, folder, depth):
        """Its text, and the IDs in it."""
        ids = []
        root = self.element(folder, depth, ids, f' {XI} xmlns:l="urn:link"')
        return f"<!DOCTYPE s [<!ATTLIST s key ID #IMPLIED>]>\n{root}\n", ids

    def base(self, folder):
        """An xml:base or none, and the folder that is then in force."""
        if self.chance.random() < 0.6 or isinstance(folder, LastBase):
            return "", folder
        new = self.chance.choice(FOLDERS)
        path = posixpath.relpath(new, folder)
        endings = ["/", "/any.xml", "/."] + [""] * path.endswith("..")
        path += self.chance.choice(endings)
        return f' xml:base="{path}"', LastBase(new) if path.endswith(".") else new

    def element(self, folder, depth, ids, declarations=""):
        chance, number = self.chance, next(self.numbers)
        base, folder = self.base(folder)
        ids.append(f"i{number}")
        key = f'{chance.choice(["key", "xml:id"])}="i{number}"'
        link = f' l:to="{number}"' * (chance.random() < 0.3)
        count = chance.randint(depth == 0, 3) if depth < 4 else 0
        content = "".join(self.child(folder, depth + 1, ids) for _ in range(count))
        return f'<s n="{number}" {key}{declarations}{base}{link}>t{number}{content}</s>'

    def child(self, folder, depth, ids):
        chance = self.chance
        how, name = chance.random(), f"f{next(self.numbers)}.xml"
        if how < 0.3:
            return self.element(folder, depth, ids)
        base, folder = self.base(folder)
        home = chance.choice(FOLDERS)
        attributes = f'href="{posixpath.relpath(home + name, folder)}"{base}'
        if how < 0.45:
            base, folder = self.base(folder)
            content = "".join(
                self.child(folder, depth + 1, []) for _ in range(depth < 5)
            )
            fallback = f"<i:fallback xmlns:i={XINCLUDE}{base}>f{content}</i:fallback>"
            return f"<xi:include {attributes}>{fallback}</xi:include>"
        self.files |= {each[1:] + name: "<s>wrong</s>" for each in FOLDERS}
        if how < 0.55:
            encoding = chance.choice(["UTF-8", "ISO-8859-1"])
            self.files[home[1:] + name] = f"<é&{name}".encode(encoding)
            return f'<xi:include {attributes} parse="text" encoding="{encoding}"/>'
        text, inner_ids = self.document(home, depth)
        if chance.random() < 0.2:
            del self.files[home[1:] + name]
            self.links[home[1:] + name] = f"store/{name}"
        self.files[self.links.get(home[1:] + name, home[1:] + name)] = text
        key, step = chance.choice([*inner_ids, "none"]), chance.randint(1, 2)
        pointers = [
            key,
            f"element({key})",
            f"element({key}/{step})",
            f"element(/1/{step})",
        ]
        if how > 0.75:
            attributes += f' xpointer="{chance.choice(pointers)}"'
        return f"<xi:include {attributes}><xi:fallback>none</xi:fallback></xi:include>"


def content(element):
    """Without the xml:base that libxml2 adds."""
    attributes = {k: v for k, v in element.attrib.items() if not k.endswith("}base")}
    return attributes, element.text, [(content(child), child.tail) for child in element]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("sections"), DTD)


@pytest.mark.parametrize("seed", SEEDS)
def test_we_read_what_libxml2_reads(package, seed, tmp_path):
    author, folder = Author(random.Random(seed)), tmp_path / "book"
    write(folder, author.files)
    for name, target in author.links.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(folder / target)
    command = ["xmllint", "--nonet", "--xinclude", folder / "main.xml"]
    expected = content(lxml_tree(subprocess.run(command, capture_output=True).stdout))
    document = package.load(folder / "main.xml", includes=folder)
    assert content(lxml_tree(document.root.to_xml())) == expected
    assert document.to_bytes().decode() == author.files["main.xml"]
    document.save(tmp_path / "copy.xml")
    assert content(lxml_tree((tmp_path / "copy.xml").read_bytes())) == expected
