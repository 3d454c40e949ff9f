"""Random edits of running text, compared byte for byte with the same edits in lxml.

lxml is told to keep entity references, so its tree has all the markup that must survive.
"""

import copy
from random import Random

import pytest
from lxml import etree

import support

pytestmark = pytest.mark.filterwarnings("ignore")

DTD = "".join(f"<!ELEMENT {name} (#PCDATA | b | i)*>" for name in "pbi")
HEAD = '<!DOCTYPE p [<!ENTITY e "x"><!ENTITY nil "">]>'
LEAVES = ["x", "x ", "&e;", "&nil;", "&amp;", "<!--c-->", "<!--d-->", "<?p q?>"]


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("running"), DTD, roots=["p"])


def content(random, depth):
    def node():
        if depth > 2 or random.random() < 0.6:
            return random.choice(LEAVES)
        name = random.choice("bbiiu")  # <u> is not declared
        return f"<{name}>{content(random, depth + 1)}</{name}>"

    return "".join(node() for _ in range(random.randrange(4, 9) - depth))


def spelling(markup):
    """lxml writes every element that is empty as one tag."""
    for name in "pbiu":
        markup = markup.replace(f"<{name}/>", f"<{name}></{name}>")
    return markup


class Twins:
    def __init__(self, m, text):
        self.m, self.doc = m, m.loads(text)
        self.tree = etree.fromstring(text, etree.XMLParser(resolve_entities=False))

    def pairs(self, element=None, twin=None):
        """Each element, comment and instruction inside the root, with lxml's."""
        if element is None:
            element, twin = self.doc.root, self.tree
        ours = [node for node in self.doc.nodes(element) if not isinstance(node, str)]
        theirs = [node for node in twin if node.tag is not etree.Entity]
        for node, its in zip(ours, theirs, strict=True):
            yield node, its
            if isinstance(node, self.m.Element):
                yield from self.pairs(node, its)

    def mark(self, twin, where):
        """Put a `gone` element beside a node or around it, to be stripped after the edit."""
        gone = etree.Element("gone")
        twin.addprevious(gone)
        if where == "around":
            gone.tail, twin.tail = twin.tail, None
            gone.append(twin)
        elif where == "after":
            gone.tail, twin.tail = twin.tail, None
            gone.addprevious(twin)
        return gone

    def edit(self, random):
        m, doc, pairs = self.m, self.doc, list(self.pairs())
        if not pairs:
            return
        (node, twin), (other, its) = random.choice(pairs), random.choice(pairs)
        is_element, choice = isinstance(node, m.Element), random.randrange(9)
        if choice < 4:
            where = random.choice(["before", "after", "around"])
            edit = {"before": doc.insert_before, "after": doc.insert_after}
            edit, gone = edit.get(where, doc.replace), self.mark(twin, where)
            gone[:] = []
            if choice == 0:
                edit(node, "x", m.XmlComment("n"), m.B("y"))
                gone.append(etree.fromstring("<gone>x<!--n--><b>y</b></gone>"))
            elif choice == 1:
                edit(node, doc.parse(m.I, "<i>&e;<!--f--></i>"))
                gone.append(etree.fromstring("<i><!--f--></i>"))
                gone[0].insert(0, etree.Entity("e"))
            elif choice == 2 and its not in (twin, *gone.iterancestors(), *twin.iter()):
                edit(node, other)
                self.mark(its, "around")
                gone.append(its)
            else:
                edit(node)
        elif choice == 4:
            doc.remove(node)
            self.mark(twin, "around")[:] = []
        elif choice == 5 and is_element:
            doc.unwrap(node)
            twin.tag = "gone"
        elif choice == 6 and is_element:
            doc.wrap(node, m.I())
            self.mark(twin, "around").tag = "i"
        elif choice == 7 and is_element:
            doc.retag(node, m.B)
            twin.tag = "b"
        elif random.random() < 0.3:
            self.doc = copy.deepcopy(doc)
        etree.strip_tags(self.tree, "gone")


@pytest.mark.parametrize("seed", support.SEEDS)
def test_the_saved_text_is_lxmls(m, seed):
    random = Random(seed)
    twins = Twins(m, f"{HEAD}<p>{content(random, 0)}<b>{content(random, 1)}</b></p>")
    for _ in range(25):
        twins.edit(random)
        saved = twins.doc.to_bytes().decode().removeprefix(HEAD)
        assert spelling(saved) == spelling(etree.tostring(twins.tree, encoding=str))
