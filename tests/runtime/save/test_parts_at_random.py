"""A book is split into files at random, edited and saved, and lxml reads what we hold."""

import copy
import itertools
import pickle
import posixpath
import random
import re

import pytest

from books import XI, as_lxml_reads, as_we_hold, snapshot, touched
from support import SEEDS, write

WORDS = ["a", "b c", " é ", "x &amp; y", "\nline\n", "]]", "&gt;", "<![CDATA[<z>]]>"]
ENCODINGS = ["utf-8", "utf-8", "utf-8-sig", "iso-8859-1", "utf-16"]


class Author:
    """Writes a book. Each element has a number of its own, by which its file is known."""

    def __init__(self, chance):
        self.chance = chance
        self.files = {}
        self.homes = {}
        self.read_only = set()  # the numbers of elements
        self.read_only_files = set()
        self.numbers = itertools.count()
        self.document("main.xml", "book", 0)

    def save(self, name, text):
        encoding = self.chance.choice(ENCODINGS)
        if encoding != "utf-8":
            label = encoding.removesuffix("-sig")
            text = f'<?xml version="1.0" encoding="{label}"?>{text}'
        ending = self.chance.choice(["\n", "\n", "\r\n"])
        self.files[name] = text.replace("\n", ending).encode(encoding)

    def document(self, name, kind, depth):
        subset = [f'<!ENTITY word "{self.chance.choice(["one", "two"])}">']
        subset *= self.chance.random() < 0.7
        root = self.element(kind, (name, name, subset), depth)
        doctype = f"<!DOCTYPE {kind} [{''.join(subset)}]>\n" if subset else ""
        root = root.replace(kind, f"{kind} {XI}", 1)
        self.save(name, f"{doctype}<!-- {name} -->\n{root}\n")

    def text(self, place):
        words = WORDS + ["&word;"] * ("ENTITY word" in "".join(place[2]))
        return ".".join(self.chance.choices(words, k=self.chance.randrange(3)))

    def element(self, kind, place, depth):
        chance, number = self.chance, next(self.numbers)
        self.homes[f"n{number}"] = place[0]
        count, lead = chance.randrange(4) if depth < 4 else 0, "\n" + "  " * depth
        if kind == "listing" and chance.random() < 0.6 and place[0] == place[1]:
            self.files[name := f"t{number}.txt"] = "if a < b:\n  é & ]]>\n".encode()
            href = posixpath.relpath(name, posixpath.dirname(place[0]))
            self.read_only_files.add(name)
            inner = f'{self.text(place)}<xi:include href="{href}" parse="text" encoding="UTF-8"/>'
        elif kind == "listing":
            inner = self.text(place)
        elif kind in ("para", "em"):
            parts = [self.run(["em"], place, depth, "-") for _ in range(count)]
            inner = self.text(place) + "".join(p + self.text(place) for p in parts)
        else:
            kinds = ["chapter"] if kind == "book" else ["para", "listing", "section"]
            runs = [
                self.run(kinds, place, depth, lead + "  ")
                for _ in range(count + (not depth))
            ]
            inner = f"{lead}  ".join(["", f"<title>n{number}</title>", *runs]) + lead
        role = f' role="n{number}"' if kind == "para" else ""
        return f"<{kind}{role}>{inner}</{kind}>"

    def run(self, kinds, place, depth, lead):
        """Some siblings, written here or referred to."""
        chance, (file, document, subset) = self.chance, place
        how, kind, number = chance.random(), chance.choice(kinds), next(self.numbers)
        name = chance.choice(["", "", "sub/", "sub/deep/"]) + f"f{number}.xml"
        if how < 0.25:
            count = chance.choice([1, 1, 2, 3])
            parts = [
                self.element(kind, (name, document, subset), depth + 1)
                for _ in range(count)
            ]
            self.save(name, lead.join(parts) + chance.choice(["", "\n", "<!--end-->"]))
            href = posixpath.relpath(name, posixpath.dirname(document))
            subset.append(f'<!ENTITY e{number} SYSTEM "{href}">')
            return f"&e{number};"
        if how < 0.5 and file == document:  # libxml2 knows no base inside an entity
            self.document(name, kind, depth + 1)
            return f'<xi:include href="{posixpath.relpath(name, posixpath.dirname(file))}"/>'
        if how < 0.58 and file == document:
            own = [f'<!ATTLIST {kind} id ID #IMPLIED><!ENTITY word "three">']
            inner = self.element(kind, (name, name, own), depth + 1)
            inner = inner.replace(kind, f'{kind} id="i{number}"', 1)
            self.read_only |= set(re.findall(r"n\d+", inner))
            self.read_only_files.add(name)
            self.save(name, f"<!DOCTYPE x [{''.join(own)}]><x {XI}>\n{inner}<y/></x>")
            href = posixpath.relpath(name, posixpath.dirname(file))
            return f'<xi:include href="{href}" xpointer="i{number}"/>'
        if how > 0.9 and kind == "em":
            subset.append(f'<!ENTITY e{number} "a<em>b</em><!--c--><em/>">')
            return f"&e{number};"
        inner = self.element(kind, place, depth + 1)
        if how < 0.68 and file == document:
            self.read_only |= set(re.findall(r"n\d+", inner))
            return f'<xi:include href="none.xml"><xi:fallback>{inner}</xi:fallback></xi:include>'
        return inner


def edit(manual, document, chance):
    element = chance.choice(
        [
            *document.iter(
                manual.Book,
                manual.Chapter,
                manual.Section,
                manual.Para,
                manual.Em,
                manual.Listing,
            )
        ]
    )
    word = chance.choice(["new", " ", "é€", "]]>", "\n", "<&"])
    if isinstance(element, manual.Listing):
        old = element.text
        element.text = chance.choice(
            [word, old + word, word + old, old[1:], old[:-1], ""]
        )
        return
    if isinstance(element, manual.Book):
        nodes, kinds = element.chapters, (manual.Chapter,)
        new = manual.Chapter(title=manual.Title(word))
    elif isinstance(element, manual.Para | manual.Em):
        nodes, kinds = element.children, (manual.Em,)
        new = chance.choice([word, manual.Em(children=[word])])
    else:
        nodes, kinds = element.items, (manual.Para, manual.Section, manual.Listing)
        new = manual.Para(children=[word])
    action = chance.choice(["add", "drop", "shuffle", "copy", "move", "title"])
    others = [
        other
        for other in document.iter(*kinds)
        if all(e is not element for e in other.iter())
    ]
    if action == "drop" and nodes:
        del nodes[chance.randrange(len(nodes))]
    elif action == "shuffle":
        chance.shuffle(nodes)
    elif action == "title" and hasattr(element, "title"):
        element.title.text += word
    else:
        if action == "copy" and others:
            new = copy.deepcopy(chance.choice(others))
            for each in new.iter():
                if not isinstance(each, manual.Title):
                    each.id = None
        elif action == "move" and others:
            document.remove(new := chance.choice(others))
        nodes.insert(chance.randint(0, len(nodes)), new)


@pytest.mark.parametrize("seed", SEEDS)
def test_lxml_reads_what_we_hold_after_each_save(manual, seed, tmp_path):
    chance, folder = random.Random(seed), tmp_path / "book"
    write(folder, (author := Author(chance)).files)
    main, before = folder / "main.xml", snapshot(folder)
    document = manual.load(main, includes=folder, strict=True)
    assert as_we_hold(document) == as_lxml_reads(main)
    assert [*manual.stream(main, manual.Book, includes=folder)] == [document.root]
    document.save(main)
    assert not touched(folder, before)
    for _ in range(6):
        last_saved = pickle.dumps(document)
        for _ in range(chance.randint(1, 3)):
            edit(manual, document, chance)
        if chance.random() < 0.2:
            document = pickle.loads(pickle.dumps(document))
        target = chance.choice([main, main, folder / "copy.xml", tmp_path / "far.xml"])
        before = snapshot(folder)
        try:
            document.save(target)
        except manual.XmlError as error:
            assert target == main and re.search("an edit lies in|outermost", str(error))
            assert not touched(folder, before)
            document = pickle.loads(last_saved)
            continue
        assert not touched(folder, before) & author.read_only_files
        assert as_lxml_reads(target) == as_we_hold(document)
        assert manual.load(target, includes=target.parent, strict=True) == document
        assert target == main or touched(folder, before) <= {target.name}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_value_is_found_and_changed_in_its_own_file(manual, seed, tmp_path):
    author = Author(random.Random(seed))
    write(tmp_path, author.files)
    document = manual.load(tmp_path / "main.xml", includes=tmp_path)
    for title in [*document.iter(manual.Title)][-6:]:
        home, before = author.homes[number := title.text], snapshot(tmp_path)
        data = author.files[home]
        codec = (
            "utf-16" if b"\0" in data else "latin-1" if b"8859" in data else "utf-8-sig"
        )
        file, line, column = document.position(title)
        assert file == str(tmp_path / home)
        found = data.decode(codec).split("\n")[line - 1][column - 1 :]
        assert found.startswith(f"<title>{number}<")
        if number in author.read_only:
            continue
        title.text = number.upper()
        document.save(tmp_path / "main.xml")
        assert touched(tmp_path, before) == {home}
        assert (
            sum(
                a != b
                for a, b in zip((tmp_path / home).read_bytes(), data, strict=True)
            )
            == 1
        )
        title.text = number
        document.save(tmp_path / "main.xml")
        assert (tmp_path / home).read_bytes() == data
