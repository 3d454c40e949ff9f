"""Children are built when they are first read, and no result depends on when that is.

The same random steps are taken twice: on documents whose every element is built at
once, and on documents of which only what the steps touch is built.
"""

import copy
import dataclasses
import io
import pickle
from random import Random

import pytest

from runtime.save.test_random_edits import DEFAULT_NAMESPACES, Author, bound
from strategies import TEXTS, on_one_path
from support import SEEDS
from typed_strategies import TypedDtd

pytestmark = pytest.mark.filterwarnings("ignore")


def pickled(value):
    return pickle.loads(pickle.dumps(value))


class Steps:
    """Reads and edits two documents. Each step returns what a user would see of it."""

    def __init__(self, package, sources, seed, builds_all):
        self.package, self.sources, self.random = package, sources, Random(seed)
        self.builds_all = builds_all
        self.documents = [self.arrived(package.loads(data)) for data in sources]
        self.classes = [
            *(info.cls for info in package.__dtdbind__.binding.infos.values()),
            package.UnknownElement,
        ]

    def arrived(self, top):
        if self.builds_all:
            list(top.iter())
        return top

    def pick(self):
        document = self.random.choice(self.documents)
        return document, self.random.choice(on_one_path(self.random, document.root))

    def set_attribute(self):
        _, element = self.pick()
        free = [a for a in element._info.attributes.values() if a.type == "CDATA"]
        for attribute in [each for each in free if not (each.typed or each.fixed)][:1]:
            setattr(element, attribute.field, self.random.choice(TEXTS))

    def set_extra_attribute(self):
        self.pick()[1].extra.attributes["added"] = "1"

    def add_extra_child(self):
        self.pick()[1].extra.children.append(self.package.UnknownElement("added"))

    def force_defaults(self):
        self.package.with_defaults(self.pick()[1])

    def assign_a_field_unread(self):
        _, element = self.pick()
        if children := [c for c in element._info.children if c.holds != "one"]:
            child = self.random.choice(children)
            if child.holds != "text" or element._info.has_plain_text:
                empty = {"many": [], "maybe": None, "text": "new"}[child.holds]
                setattr(element, child.field, empty)

    def take_out(self):
        """An element that is in no document: one that was removed, or some kind of copy."""
        document, element = self.pick()
        way = self.random.randrange(5)
        if way == 0:
            return self.arrived(copy.deepcopy(element))
        if way == 1:
            return self.arrived(pickled(element))
        if way == 2:
            data = self.random.choice(self.sources)
            records = self.package.stream(io.BytesIO(data), type(element))
            return self.arrived(next(records, None) or pickled(element))
        document.remove(element)
        can_replace = way == 4 and dataclasses.is_dataclass(element)
        return dataclasses.replace(element) if can_replace else element

    def move(self):
        element, (_, parent) = self.take_out(), self.pick()
        info = parent._info
        place = info.field_index(element._info.name) if info.has_child_fields else None
        if place is not None and info.children[place].holds == "many":
            siblings = getattr(parent, info.children[place].field)
        else:
            siblings = parent.extra.children
        siblings.insert(self.random.randint(0, len(siblings)), element)

    def swap_with_the_other_document(self):
        lists = [
            [
                ((element.xml_name, child.field), getattr(element, child.field))
                for element in on_one_path(self.random, document.root)
                for child in element._info.children
                if child.holds == "many" and not element._extra
            ]
            for document in self.documents
        ]
        if alike := [(a, b) for x, a in lists[0] for y, b in lists[1] if x == y]:
            ours, theirs = self.random.choice(alike)
            ours[:1], theirs[:1] = theirs[:1], ours[:1]

    def copy_a_document(self):
        twin_of = self.random.choice([copy.deepcopy, pickled])
        self.documents[0] = self.arrived(twin_of(self.documents[0]))

    def read_text(self):
        return self.pick()[1].to_text(sep="|", skip=self.random.choice(self.classes))

    def search(self):
        document, element = self.pick()
        found = element.iter(*self.random.sample(self.classes, 2))
        return [(each.xml_name, document.position(each)) for each in found]

    def show(self):
        _, element = self.pick()
        show = self.random.choice(["to_xml", "to_dict", "__repr__"])
        return repr(getattr(element, show)())

    def compare(self):
        _, element = self.pick()
        return element == self.pick()[1], element == copy.deepcopy(element)

    def save_by_itself(self):
        return self.package.Document(self.pick()[1]).to_bytes()

    def saved(self):
        return [self.attempt(each.to_bytes) for each in self.documents], [
            list(map(str, each.validate())) for each in self.documents
        ]

    def attempt(self, step):
        try:
            return step()
        except self.package.XmlError as error:
            return str(error)

    def run(self):
        steps = [
            *(self.set_attribute, self.set_extra_attribute, self.add_extra_child),
            *(self.force_defaults, self.assign_a_field_unread, self.move, self.move),
            *(self.swap_with_the_other_document, self.copy_a_document, self.saved),
            *(self.read_text, self.search, self.show, self.compare),
            self.save_by_itself,
        ]
        for step in [*self.random.choices(steps, k=4), self.saved]:
            yield step.__name__, self.attempt(step)
        yield "all", [self.attempt(each.root.to_xml) for each in self.documents]


def assert_same_built_or_not(package, sources, seed):
    built, unbuilt = (Steps(package, sources, seed, each) for each in (True, False))
    assert [*unbuilt.run()] == [*built.run()], sources


@pytest.fixture(scope="module")
def bindings(tmp_path_factory):
    return [
        bound(tmp_path_factory.mktemp("unbuilt"), *each)
        for each in DEFAULT_NAMESPACES[::2]
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_with_namespaces_entities_and_comments(seed, bindings):
    random = Random(seed)
    for _ in range(12):
        package, outer, inner = random.choice(bindings)
        author = Author(random, outer, inner)
        sources = [author.document(), author.document()]
        assert_same_built_or_not(package, sources, random.random())


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_with_random_dtds_and_typed_values(seed, bind):
    random = Random(seed)
    dtd = TypedDtd(random)
    package = bind(str(dtd), dtd.settings, roots=["a"])
    sources = []
    while len(sources) < 30:
        try:
            package.loads(data := dtd.document(random))
        except package.XmlError:
            continue
        sources.append(data)
    for at in range(len(sources)):
        pair = [sources[at - 1], sources[at]]
        assert_same_built_or_not(package, pair, random.random())
