"""Random edits to our documents and to lxml's trees, compared after each save.

lxml reads a saved file as most programs do: with the DTD's entities, but without
its defaults, so every namespace must be declared in the file.
"""

import copy
import io
import itertools
import pickle
import re
from contextlib import suppress
from random import Random

import pytest
from lxml import etree

import support
from dtdbind.runtime.model.tree import joined
from support import SEEDS

pytestmark = pytest.mark.filterwarnings("ignore")

XLINK = "http://www.w3.org/1999/xlink"
ENTITIES = """
<!ENTITY nbsp "&#160;"> <!ENTITY nil ""> <!ENTITY tm "(&nbsp;&#38;#60;tm)">
<!ENTITY sig "<b>sig<!--in sig-->&nbsp;</b>">
"""
ELEMENTS = """
<!ELEMENT doc (t?, (sec | p)*, end?)>
<!ATTLIST doc xmlns:m CDATA #FIXED "urn:m" xmlns:xlink CDATA #IMPLIED>
<!ELEMENT sec (t?, p*, sec*, svg*)>
<!ELEMENT p (#PCDATA | b | t | m:math | svg)*>
<!ATTLIST p state CDATA "draft" lang CDATA #IMPLIED xlink:href CDATA #IMPLIED>
<!ELEMENT b (#PCDATA | b | end)*> <!ATTLIST b lang CDATA #IMPLIED>
<!ELEMENT t (#PCDATA)> <!ELEMENT end EMPTY>
<!ELEMENT m:math (m:mi*)> <!ELEMENT m:mi (#PCDATA)>
<!ELEMENT svg (g*)> <!ELEMENT g (g*)> <!ATTLIST g xlink:href CDATA #IMPLIED>
"""
CHILDREN = {
    "doc": ["t", "sec", "p", "sec", "p", "end"],
    "sec": ["t", "p", "p", "sec", "svg"],
    "p": ["b", "t", "m:math", "b", "svg"],
    "b": ["b", "end"],
    "m:math": ["m:mi", "m:mi"],
    "svg": ["g", "g"],
    "g": ["g"],
    "odd": ["b", "p", "odd", "m:math"],
}
ATTRIBUTES = {"p": ["state", "lang", "xlink:href"], "b": ["lang"], "g": ["xlink:href"]}
DEFAULT_NAMESPACES = [("", ""), ("urn:d", "urn:d"), ("urn:d", "urn:s"), ("", "urn:s")]
"""Of <doc> and of <svg>."""
NO_TEXT = {"doc", "sec", "math", "svg", "g", "end"}
ENCODINGS = ["utf-8", "utf-8", "utf-16", "iso-8859-1", "ascii", "euc-kr", "shift_jis"]
TEXTS = [
    "a",
    " ",
    "\n",
    "\r",
    "\t",
    "]",
    "]]",
    ">",
    "<&",
    "'\"",
    "é",
    "또똠",
    "\\~",
    "😀",
]
MARKUP = [
    "a",
    " b ",
    "\n",
    "\r",
    "]",
    "]]",
    "&gt;",
    "x>",
    "&#13;",
    "é",
    "<![CDATA[<]]]>",
]
COMMENTS = "comments"  # the attribute in which lxml's element lists the comments in it


@pytest.fixture(scope="module")
def bindings(tmp_path_factory):
    return [
        bound(tmp_path_factory.mktemp("edits"), *each) for each in DEFAULT_NAMESPACES
    ]


def bound(folder, outer, inner):
    dtd = ENTITIES + ELEMENTS
    dtd += f'<!ATTLIST doc xmlns CDATA #FIXED "{outer}">' * bool(outer)
    dtd += f'<!ATTLIST svg xmlns CDATA #FIXED "{inner}">' * (inner != outer)
    return support.bind(folder, dtd, roots=["doc"]), outer, inner


class EntitiesOnly(etree.Resolver):
    def resolve(self, url, public_id, context):
        return self.resolve_string(ENTITIES, context)


def lxml_reads(data):
    parser = etree.XMLParser(
        attribute_defaults=True, resolve_entities=True, no_network=True, recover=True
    )
    parser.resolvers.add(EntitiesOnly())
    expanded = etree.fromstring(data, parser)
    assert [e for e in parser.error_log if e.domain_name != "NAMESPACE"] == []
    # libxml2 gives the elements of an entity their namespaces only when it reads them again.
    root = etree.fromstring(etree.tostring(expanded))
    for element in root.iter(etree.Element):
        comments = [comment.text for comment in element.iterchildren(etree.Comment)]
        element.set(COMMENTS, "|".join(text for text in comments if text != "loose"))
    etree.strip_tags(root, etree.Comment, etree.PI)
    return root


def clone(element):
    """lxml's own copy goes by prefix, and so can change the namespace of what was moved."""
    twin = etree.Element(element.tag, element.attrib)
    twin.text, twin.tail, twin[:] = element.text, element.tail, [*map(clone, element)]
    return twin


def outline(element):
    name = etree.QName(element).localname
    attributes = ({"state": "draft"} if name == "p" else {}) | dict(element.attrib)
    attributes.pop(COMMENTS, None)
    texts = [element.text or "", *(child.tail or "" for child in element)]
    if name in NO_TEXT:
        texts = ["".join(text.split()) for text in texts]
    return element.tag, attributes, texts


class Author:
    """Writes documents as people might, under any prefixes."""

    def __init__(self, random, outer, inner):
        self.random, self.outer, self.inner = random, outer, inner
        self.numbers = itertools.count()

    def namespace(self, name):
        usual = self.inner if name in ("svg", "g") else self.outer
        return {"m": "urn:m", "xlink": XLINK}.get(name.rpartition(":")[0], usual)

    def expanded(self, name, is_element=True):
        uri = self.namespace(name) if is_element or ":" in name else ""
        return etree.QName(uri or None, name.rpartition(":")[2]).text

    def document(self):
        random, subset = self.random, []
        has_dtd = random.random() < 0.6
        self.words = ["&nbsp;", "&nil;", "&tm;"] * has_dtd
        self.parts = ["&sig;"] * has_dtd
        for name, text, uses in [
            ("me", random.choice(["Ann", "'Bo'&#38;#38;", "a&#10;]]"]), self.words),
            ("nil", random.choice(["", "none"]), self.words),
            ("nbsp", "_", self.words),
            ("ns", "urn:m", []),
            ("one", " <!--loose--><b lang='&#38;#9;'>1<!--in one--></b>", self.parts),
            ("two", "x<b>1</b><!--in two--><?pi?><odd>2</odd>y", self.parts),
            ("aside", "<!--in aside-->z", self.parts),
        ]:
            if random.random() < 0.3:
                subset.append(f'<!ENTITY {name} "{text}">')
                uses.append(f"&{name};")
        self.spellings = {"urn:m": "&ns;"} if "ENTITY ns" in "".join(subset) else {}
        if random.random() < 0.3:
            subset.append(f'<!ATTLIST p state CDATA "{random.choice("xy")}">')
        if random.random() < 0.1:
            subset.append('<!ATTLIST sec xmlns:y CDATA "urn:y">')
        if random.random() < 0.2:
            subset.append("<!ENTITY own \"<y:odd xmlns:y='urn:y'>&#38;#13;</y:odd>\">")
            self.parts.append("&own;")
        head = ' SYSTEM "schema.dtd"' * has_dtd + f" [{''.join(subset)}]" * bool(subset)
        encoding = random.choice(ENCODINGS)
        self.newline = random.choice(["\n", "\n", "\r\n", "\r"])
        self.is_indented = random.random() < 0.6
        text = f'<?xml version="1.0" encoding="{encoding}"?>{self.newline}'
        text += head and f"<!DOCTYPE doc{head}>{self.newline}"
        text += self.element("doc", {"": ""}, 0)
        return text.encode(encoding, "xmlcharrefreplace")

    def fragment(self, name):
        self.words, self.parts, self.spellings = [], [], {}
        # With no default namespace at all, it would take the DTD's.
        own = {"": self.outer} if ":" in name else {}
        return self.element(name, {"": ""}, 2, own)

    def text(self):
        pieces = self.random.choices(MARKUP + self.words, k=self.random.randrange(4))
        return "".join(pieces)

    def element(self, name, scope, depth, own=()):
        random, own = self.random, dict(own)
        if random.random() < 0.2:
            own |= random.choice(
                [
                    {"m": "urn:m", "xlink": XLINK},
                    {"m": "urn:other"},
                    {"x": random.choice(["urn:x", "urn:y", "urn:m", XLINK])},
                    {"": "urn:other"} if depth else {},
                ]
            )

        def spelt(uri, local, usual, is_element):
            bound = scope | own
            known = [p for p in bound if bound[p] == uri and (p or is_element)]
            if known and random.random() < 0.9:
                prefix = random.choice(known)
            else:
                prefix = random.choice([usual, usual, f"n{next(self.numbers)}"])
                own[prefix := prefix if uri else ""] = uri
            return f"{prefix}:{local}" if prefix else local

        prefix, _, local = name.rpartition(":")
        if name == "odd":
            written = random.choice([f"{p}:odd" if p else "odd" for p in scope | own])
        else:
            written = spelt(self.namespace(name), local, prefix, True)
        names = [n for n in ATTRIBUTES.get(name, ()) if random.random() < 0.4]
        names = [spelt(XLINK, "href", "xlink", False) if ":" in n else n for n in names]
        if random.random() < 0.15:
            names += random.sample([f"{p}:k" if p else "k" for p in scope | own], 1)
        values = ["draft", "a\tb", "&#10;", "/>", " xmlns=", *self.words]
        tag = written + "".join(
            [
                f" {n}={q}{random.choice(values)}{q}"
                for n in names
                for q in [random.choice("'\"")]
            ]
            + [
                f' xmlns{prefix and ":"}{prefix}="{self.spellings.get(uri, uri)}"'
                for prefix, uri in own.items()
            ]
        )
        content = self.content(name, scope | own, depth)
        gap = random.choice(["", "", "", " ", self.newline])
        if content or random.random() < 0.3:
            return f"<{tag}{gap}>{content}</{written}{gap}>"
        return f"<{tag}{gap}/>"

    def content(self, name, scope, depth):
        random = self.random
        names = [n for n in CHILDREN.get(name, ()) if random.random() < 0.9 - depth / 4]
        while depth < 4 and random.random() < 0.25:
            names.insert(
                random.randint(0, len(names)), random.choice(["odd", "odd", "t"])
            )
        nodes = [self.element(child, scope, depth + 1) for child in names]
        has_text = name.rpartition(":")[2] not in NO_TEXT
        for chance, node in [
            (0.3, f"<!--{next(self.numbers)} <b>&nil;-->"),
            (0.2 if has_text else 0.05, random.choice(self.parts or [""])),
            (0.05, "stray"),
            (0.05, "<?pi <m:x>&no;</p>?>"),
        ]:
            if random.random() < chance:
                nodes.insert(random.randint(0, len(nodes)), node)
        if has_text:
            return self.text() + "".join(node + self.text() for node in nodes)
        lead = (self.newline + "  " * depth) * self.is_indented
        return "".join(lead + "  " * bool(lead) + node for node in nodes) + lead * bool(
            nodes
        )


def identities(nodes):
    return [node if isinstance(node, str) else id(node) for node in nodes]


def lists_in(element):
    """Each list, with the names that it is meant for."""
    name = element.xml_name
    lists = [(element.extra.children, ["odd", "b", "p", "m:math", "svg"])]
    for field, holds, names in element._info.children:
        if holds == "many":
            lists += [(getattr(element, field), names or CHILDREN[name])] * 3
    return lists


class Refused(Exception):
    """An edit could not be made."""


class Editor:
    """Two documents. Each element of ours has a twin in lxml's trees."""

    def __init__(self, random, package, outer, inner):
        self.random, self.package = random, package
        self.author = Author(random, outer, inner)
        self.twins = {}
        self.sources = [self.author.document(), self.author.document()]
        self.documents = [package.loads(data) for data in self.sources]
        for document, data in zip(self.documents, self.sources, strict=True):
            self.pair(document.root, lxml_reads(data))
            assert document.to_bytes() == data

    def pair(self, element, twin):
        for ours, theirs in zip(element.iter(), twin.iter(), strict=True):
            self.twins[id(ours)] = ours, theirs
        return element

    def twin(self, element):
        return self.twins[id(element)][1]

    def fill(self, parent, nodes):
        """Give an element's twin this content."""
        twin, last = self.twin(parent), None
        twin.text, twin[:] = "", []
        for node in nodes:
            if not isinstance(node, str):
                twin.append(last := self.twin(node))
                last.tail = ""
            elif last is None:
                twin.text += node
            else:
                last.tail += node

    def pick(self, wanted=lambda element: True):
        found = [e for d in self.documents for e in d.iter() if wanted(e)]
        return self.random.choice(found) if found else None

    def text(self):
        return "".join(self.random.choices(TEXTS, k=self.random.randint(1, 3)))

    def made(self, name):
        package = self.package
        if name == "odd":
            element = package.UnknownElement("x:odd")
            element.extra.attributes["xmlns:x"] = "urn:made"
            return self.pair(element, etree.Element("{urn:made}odd"))
        element = package.__dtdbind__.binding.infos[name].cls()
        self.pair(element, etree.Element(self.author.expanded(name)))
        if name in ATTRIBUTES:
            self.set_attribute(element)
        if name in CHILDREN and self.random.random() < 0.5:
            siblings, names = lists_in(element)[-1]
            siblings.append(child := self.made(self.random.choice(names)))
            self.fill(element, [child])
        return element

    def copied(self, element, keeps_comments):
        twin = clone(self.twin(element))
        if keeps_comments:
            return self.pair(copy.deepcopy(element), twin)
        etree.strip_attributes(twin, COMMENTS)
        return self.pair(pickle.loads(pickle.dumps(element)), twin)

    def obtain(self, names, parent=None):
        """An element for a parent: new, parsed, copied, pickled or taken from its place."""
        random, name = self.random, self.random.choice(names)
        way = random.randrange(-1, 6)
        found = self.pick(
            lambda e: (
                e.xml_name.endswith("odd") if name == "odd" else e.xml_name == name
            )
        )
        if way == 0 and name != "odd":
            text = self.author.fragment(name)
            cls = self.package.__dtdbind__.binding.infos[name].cls
            return self.pair(cls.from_xml(text), lxml_reads(text))
        if way < 0 and name != "odd":
            data = random.choice(self.sources)
            cls = self.package.__dtdbind__.binding.infos[name].cls
            for element in self.package.stream(io.BytesIO(data), cls):
                twins = lxml_reads(data).iter()
                loaded = zip(self.package.loads(data).iter(), twins, strict=True)
                twin = clone(next(its for each, its in loaded if isinstance(each, cls)))
                etree.strip_attributes(twin, COMMENTS)
                return self.pair(element, twin)
        if way == 1 or found is None:
            return self.made(name)
        if (
            way > 3
            and all(e is not parent for e in found.iter())
            and self.remove(found)
        ):
            return found
        return self.copied(found, way != 2)

    def remove(self, element=None):
        element = element or self.pick()
        document = next(d for d in self.documents if id(element) in map(id, d.iter()))
        if (parent := document.parent(element)) is not None:
            nodes = [node for node in parent.iter_nodes() if node is not element]
            document.remove(element)
            self.fill(parent, nodes)
        return parent is not None

    def insert(self):
        parent = self.pick()
        siblings, names = self.random.choice(lists_in(parent))
        if (
            siblings is getattr(parent, "children", None)
            and parent._info.has_text
            and self.random.random() < 0.5
        ):
            node = f"{self.text()}{next(self.author.numbers)}{self.text()}"
        else:
            node = self.obtain(names, parent)
        before = list(parent.iter_nodes())
        siblings.insert(self.random.randint(0, len(siblings)), node)
        # Beside what is in another field, either side is right.
        after = identities(parent.iter_nodes())
        before.insert(after.index(*identities([node])), node)
        self.fill(parent, before)

    def replace(self):
        """Change or drop one node of a list, in any of the ways that a list allows."""
        parent = self.pick()
        siblings, names = self.random.choice(lists_in(parent))
        new = self.obtain(names, parent)
        nodes = list(parent.iter_nodes())
        if not siblings:
            return
        old = siblings[at := self.random.randrange(len(siblings))]
        if identities(nodes).count(*identities([old])) != 1:
            return
        if isinstance(old, str):
            cut = self.random.randrange(len(old))
            new = old[:cut] + self.text() + old[cut + 1 :]
        place = identities(nodes).index(*identities([old]))
        nodes[place] = new
        match self.random.randrange(5):
            case 0:
                siblings[at] = new
            case 1:
                siblings[at : at + 1] = [new]
            case 2:
                siblings[:] = [*siblings[:at], new, *siblings[at + 1 :]]
            case 3 if siblings is getattr(parent, "children", None):
                parent.children = [*siblings[:at], new, *siblings[at + 1 :]]
            case _:
                del siblings[at], nodes[place]
        self.fill(parent, nodes)

    def shuffle(self):
        parent = self.pick()
        siblings, nodes = self.random.choice(lists_in(parent))[0], list(
            parent.iter_nodes()
        )
        members = [node for node in siblings if not isinstance(node, str)]
        places = [at for at, n in enumerate(siblings) if not isinstance(n, str)]
        shuffled = self.random.sample(members, len(members))
        for at, node in zip(places, shuffled, strict=True):
            siblings[at] = node
        becomes = dict(zip(map(id, members), shuffled, strict=True))
        self.fill(parent, [becomes.get(id(node), node) for node in nodes])

    def set_child(self):
        if parent := self.pick(lambda e: e.xml_name in ("doc", "sec")):
            new = self.obtain(["t"], parent)
            nodes, old, parent.t = list(parent.iter_nodes()), parent.t, new
            at = identities(parent.iter_nodes()).index(id(new))
            assert old is None or nodes.pop(at) is old
            self.fill(parent, [*nodes[:at], new, *nodes[at:]])

    def wrap(self):
        if parent := self.pick(lambda e: e.xml_name in ("p", "b") and e.children):
            nodes, at = list(parent.iter_nodes()), self.random.randrange(
                len(parent.children)
            )
            old = parent.children[at]
            fits = getattr(old, "xml_name", "b") in ("b", "end")
            if fits and identities(nodes).count(*identities([old])) == 1:
                parent.children[at] = new = self.made("b")
                new.children = [old]
                nodes[identities(nodes).index(*identities([old]))] = new
                self.fill(parent, nodes)
                self.fill(new, [old])

    def set_text(self):
        if element := self.pick(lambda e: e._info.text_field and not e.extra.children):
            cut = self.random.randint(0, len(element.text))
            element.text = element.text[:cut] + self.text() + element.text[cut + 2 :]
            self.fill(element, [element.text])

    def set_attribute(self, element=None):
        if element := element or self.pick(lambda e: e.xml_name in ATTRIBUTES):
            name = self.random.choice(ATTRIBUTES[element.xml_name])
            value = self.random.choice(
                [self.text(), "draft" if name == "state" else None]
            )
            setattr(element, name.replace(":", "_"), value)
            attributes, key = self.twin(element).attrib, self.author.expanded(
                name, False
            )
            attributes.pop(key, None)
            attributes.update({} if value is None else {key: value})

    def renew(self):
        """Another root, another Document, or a copy of one."""
        at = self.random.randrange(2)
        document = self.documents[at]
        twin, root = self.twin(document.root), document.root
        match self.random.randrange(5):
            case 0:
                document.root = self.obtain(["doc", "sec", "p"])
            case 1:
                system_id = self.random.choice([None, "schema.dtd"])
                self.documents[at] = self.package.Document(root, system_id=system_id)
            case 2:
                document.system_id = self.random.choice([None, "schema.dtd"])
            case 3:
                self.documents[at] = copy.deepcopy(document)
                self.pair(self.documents[at].root, twin)
            case 4:
                self.documents[at] = pickle.loads(pickle.dumps(document))
                self.pair(self.documents[at].root, twin)

    def target(self):
        """An element other than a root, with its document, its parent and its index there."""
        if element := self.pick(lambda e: all(e is not d.root for d in self.documents)):
            document = next(
                d for d in self.documents if id(element) in map(id, d.iter())
            )
            parent = document.parent(element)
            at = identities(parent.iter_nodes()).index(id(element))
            nodes = [None, *parent.iter_nodes(), None]
            beside = [document.previous(element), document.next(element)]
            assert identities(beside) == identities(nodes[at : at + 3 : 2])
            return element, document, parent, at
        raise Refused

    def attempt(self, edit, *arguments):
        """Make an edit, or see that its refusal has changed nothing."""
        before = [document.to_bytes() for document in self.documents]
        try:
            return edit(*arguments)
        except self.package.XmlError as error:
            reasons = "cannot (hold|do without|go inside|stand in)|has no attribute"
            assert re.search(reasons, str(error))
            assert [document.to_bytes() for document in self.documents] == before
            raise Refused from None

    def add_comments(self, element, texts):
        twin = self.twin(element)
        twin.set(COMMENTS, "|".join([twin.get(COMMENTS, ""), *texts]))

    def splice(self):
        new = self.obtain(["b", "p", "t", "sec", "odd", "g"])
        element, document, parent, at = self.target()
        comment = f"new{next(self.author.numbers)}"
        given = [new, self.package.XmlComment(comment), self.text() + "x"]
        given = self.random.sample(given, self.random.randint(0, 3))
        edit, start, stop = self.random.choice(
            [
                (document.replace, at, at + 1),
                (document.insert_before, at, at),
                (document.insert_after, at + 1, at + 1),
            ]
        )
        nodes = list(parent.iter_nodes())
        self.attempt(edit, element, *given)
        nodes[start:stop] = [
            n for n in given if not isinstance(n, self.package.XmlComment)
        ]
        self.fill(parent, nodes)
        self.add_comments(
            parent, [comment] * (self.package.XmlComment(comment) in given)
        )

    def move(self):
        """Move up to three elements, of which one may lie inside another, or around the target."""
        element, document, parent, _ = self.target()
        members = list(document.iter())
        moved = self.random.sample(
            members, min(self.random.randint(1, 3), len(members))
        )
        moved += [*moved[0].iter()][1:2] * (len(moved) == 1)
        homes = [(home, list(home.iter_nodes())) for home in members]
        is_after = self.random.random() < 0.5
        edit = document.insert_after if is_after else document.insert_before
        self.attempt(edit, element, *moved)
        for home, nodes in homes:
            left = [node for node in nodes if id(node) not in map(id, moved)]
            if home is parent:
                at = identities(left).index(id(element)) + is_after
                left[at:at] = moved
            if identities(left) != identities(nodes):
                self.fill(home, left)
        assert sorted(map(id, document.iter())) == sorted(map(id, members))

    def move_many_times(self):
        for _ in range(20):
            with suppress(Refused):
                self.random.choice([self.move, self.move, self.splice, self.insert])()

    def unwrap(self):
        element, document, parent, at = self.target()
        nodes, inner = list(parent.iter_nodes()), self.twin(element)
        if parent._info.has_text and not element._info.has_text:
            return  # its layout becomes text, of which the twins keep no account
        self.attempt(document.unwrap, element)
        nodes[at : at + 1] = element.iter_nodes()
        self.fill(parent, nodes)
        self.add_comments(parent, [inner.get(COMMENTS, "")])

    def enclose(self):
        element, document, parent, at = self.target()
        nodes = list(parent.iter_nodes())
        wrapper = self.made(self.random.choice(["b", "p", "sec", "odd"]))
        nodes[at] = self.attempt(document.wrap, element, wrapper)
        self.fill(parent, nodes)
        self.fill(wrapper, list(wrapper.iter_nodes()))
        assert document.parent(element) is wrapper

    def retag(self):
        element, document, parent, at = self.target()
        name = self.random.choice(["b", "p", "t"])
        if element.xml_name in ("b", "p", "t", "m:mi") and not any(
            "ATTLIST p" in data.decode("utf-16" if b"\0" in data else "latin-1")
            for data in self.sources
        ):
            twin, nodes = self.twin(element), list(parent.iter_nodes())
            if twin.tag == self.author.expanded(element.xml_name):
                cls = self.package.__dtdbind__.binding.infos[name].cls
                nodes[at] = new = self.attempt(document.retag, element, cls)
                self.twins[id(new)], twin.tag = (new, twin), self.author.expanded(name)
                self.fill(parent, nodes)

    def wrap_text(self):
        document = self.random.choice(self.documents)
        pattern = self.random.choice(["a", r"\]+", r"\w.", r"[\s\S]{3}", r"\s"])
        parents = [(e, joined(e.iter_nodes())) for e in document.iter()]
        wrappers = {*map(id, document.wrap_text(pattern, self.package.B))}
        for parent, nodes in parents:
            if parent.xml_name in ("p", "b"):
                own = (n for n in parent.iter_nodes() if id(n) in wrappers)
                expected = []
                for node in nodes:
                    parts = (
                        re.split(f"({pattern})", node)
                        if isinstance(node, str)
                        else [node]
                    )
                    for at, part in enumerate(parts):
                        if at % 2:
                            expected.append(
                                self.pair(
                                    next(own), etree.Element(self.author.expanded("b"))
                                )
                            )
                            self.fill(expected[-1], [part])
                        else:
                            expected.append(part)
                self.fill(parent, expected)
                inside = [
                    n.text
                    for w in parent.iter_nodes()
                    if id(w) in wrappers
                    for n in document.nodes(w)
                    if isinstance(n, self.package.XmlComment)
                ]
                twin = self.twin(parent)
                twin.set(
                    COMMENTS, "|".join({*twin.get(COMMENTS, "").split("|")} - {*inside})
                )

    def edit(self):
        edits = [
            self.remove,
            self.shuffle,
            self.set_child,
            self.wrap,
            self.set_text,
            self.set_attribute,
            self.renew,
            self.move_many_times,
        ]
        edits += [self.insert, self.replace, self.splice] * 3
        edits += [self.move, self.unwrap, self.enclose, self.retag] * 2
        with suppress(Refused):
            self.random.choice([*edits, self.wrap_text])()

    def check(self):
        for document in self.documents:
            document.save(file := io.BytesIO(), check=False)
            self.saved = file.getvalue()
            expected, found = self.twin(document.root), lxml_reads(self.saved)
            for want, got in zip(expected.iter(), found.iter(), strict=True):
                assert outline(got) == outline(want)
                comments = set(want.get(COMMENTS, "").split("|")) - {""}
                assert comments <= set(got.get(COMMENTS).split("|"))


@pytest.mark.parametrize("seed", SEEDS)
def test_lxml_reads_a_saved_document_as_its_own_edited_tree(seed, bindings):
    editor = Editor(Random(seed), *bindings[seed % len(bindings)])
    for _ in range(30):
        editor.edit()
        editor.check()
