"""Random DTDs and documents, with lxml as the judge."""

import copy
import io
import pickle
import re
from random import Random

import pytest
from lxml import etree

from dtdbind_formats import triplea
from strategies import TEXTS, RandomDtd, on_one_path, spoil
from support import SAMPLES, SEEDS, quietly


def lxml_verdict(dtd, data):
    """None where libxml2 declines to judge, as it does for an ambiguous content model."""
    judge = etree.DTD(io.StringIO(str(dtd)))
    with_defaults = etree.XMLParser(attribute_defaults=True, collect_ids=False)
    valid = judge.validate(
        etree.fromstring(f"<!DOCTYPE a [{dtd}]>".encode() + data, with_defaults)
    )
    return (
        None
        if any("determinist" in error.message for error in judge.error_log)
        else valid
    )


def outline(tree):
    return [
        (element.tag, "".join(element.xpath("text()")).split())
        for element in tree.iter(etree.Element)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_our_verdict_is_lxmls_and_what_we_write_reads_back_equal(seed, bind):
    random = Random(seed)
    dtd = RandomDtd(random)
    package = bind(str(dtd), roots=["a"])
    for round in range(30):
        tree = dtd.element(random)
        for _ in range(round % 3):
            spoil(random, tree)
        data = etree.tostring(tree)
        document = quietly(package.loads, data)
        problems = document.validate()
        if round % 3 == 0:
            assert problems == [], (str(dtd), data)
        assert lxml_verdict(dtd, data) in (None, not problems), (
            str(dtd),
            data,
        )
        assert [element.xml_name for element in document.iter()] == [
            e.tag for e in tree.iter()
        ]
        assert outline(etree.fromstring(document.root.to_xml())) == outline(tree)
        assert quietly(package.loads, document.root.to_xml()).root == document.root
        twin = pickle.loads(pickle.dumps(document.root))
        assert twin.to_xml() == document.root.to_xml()
        assert (
            quietly(package.loads, package.Document(twin).to_bytes()).root
            == document.root
        )
        assert document.to_bytes() == data


def lists_in(element):
    return [
        getattr(element, c.field) for c in element._info.children if c.holds == "many"
    ]


def edit(random, element, document, donor):
    """Make one random edit to an element, which may take a child from the donor."""
    kind, lists = element._info, lists_in(element)
    siblings = random.choice(lists) if lists else []
    members = [node for node in siblings if not isinstance(node, str)]
    place = random.randint(0, len(siblings))
    free = [
        a
        for a in kind.attributes.values()
        if a.type == "CDATA" and not (a.typed or a.fixed)
    ]
    match random.randrange(8):
        case 0 if free:
            attribute = random.choice(free)
            optional = not attribute.required and attribute.default is None
            setattr(element, attribute.field, random.choice(TEXTS + [None] * optional))
        case 1 if members:
            document.remove(random.choice(members))
        case 2:
            random.shuffle(siblings)
        case 3 if members:
            siblings.insert(place, pickle.loads(pickle.dumps(random.choice(members))))
        case 4 if members:
            siblings.insert(place, copy.deepcopy(random.choice(members)))
        case 5 if members:
            source = random.choice([document, donor])
            around = [
                element,
                *next(above for e, above in document.walk() if e is element),
            ]
            moved = random.choice(list(source.iter(type(members[0]))) or [element])
            parent = None if any(moved is e for e in around) else source.parent(moved)
            if parent and any(
                node is moved for nodes in lists_in(parent) for node in nodes
            ):
                source.remove(moved)
                siblings.insert(place, moved)
        case 6 if kind.text_field:
            old = getattr(element, kind.text_field)
            cut = random.randint(0, len(old))
            setattr(
                element,
                kind.text_field,
                old[:cut] + random.choice(TEXTS) + old[cut + 2 :],
            )
        case 7 if kind.has_text and lists:
            siblings.insert(place, random.choice(TEXTS))


def with_comments(random, tree):
    """Put in comments, each naming the element that it is in."""
    for number, element in enumerate(list(tree.iter(etree.Element))):
        if len(element) or element.text:
            element.insert(
                random.randint(0, len(element)), etree.Comment(f"in:{number}")
            )
    return tree


def check_edits(random, package, data):
    for count in (1, 2, 3):  # while most of the document is still unbuilt
        document, donor = package.loads(data), package.loads(data)
        for _ in range(count):
            element = random.choice(on_one_path(random, document.root))
            edit(random, element, document, donor)
        saved = document.to_bytes()
        assert quietly(package.loads, saved).root == document.root, (data, saved)
        assert document.to_bytes() == saved
    document, donor = package.loads(data), package.loads(
        data.replace(b"in:", b"donor:")
    )
    numbered = list(document.iter())
    for _ in range(12):
        edit(random, random.choice(list(document.iter())), document, donor)
        saved = document.to_bytes()
        assert quietly(package.loads, saved).root == document.root, (data, saved)
        present = set(map(id, document.iter()))
        for number in re.findall(rb"<!--in:(\d+)-->", data):
            if id(numbered[int(number)]) in present:
                assert b"<!--in:%b-->" % number in saved, (data, saved)


@pytest.mark.parametrize("seed", SEEDS)
def test_edits_to_any_document_read_back_equal_and_keep_comments(seed, bind):
    random = Random(seed)
    dtd = RandomDtd(random)
    package = bind(str(dtd), roots=["a"])
    for _ in range(8):
        tree = dtd.element(random)
        indented = package.Document(package.loads(etree.tostring(tree)).root)
        indented.root = pickle.loads(pickle.dumps(indented.root))
        tree = random.choice([tree, etree.fromstring(indented.to_bytes())])
        encoding = random.choice(["utf-8", "iso-8859-1", "ascii"])
        data = etree.tostring(
            with_comments(random, tree), encoding=encoding, xml_declaration=True
        )
        check_edits(
            random, package, data.replace(b"\n", random.choice([b"\n", b"\r\n"]))
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_edits_to_a_map_read_back_equal_and_keep_comments(seed):
    random = Random(seed)
    tree = etree.parse(
        SAMPLES / "map.xml", etree.XMLParser(strip_cdata=False)
    ).getroot()
    for _ in range(4):
        check_edits(
            random, triplea, etree.tostring(with_comments(random, copy.deepcopy(tree)))
        )
