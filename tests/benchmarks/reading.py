"""Jobs that read. Each is written as a user of dtdbind would, and as fast as lxml allows.

No lxml parser here loads the DTD that a DOCTYPE names, or uses the network.
"""

import copy
import dataclasses
import gzip
import json
import multiprocessing
import subprocess
import sys
import threading
from functools import cache
from operator import attrgetter

from lxml import etree

FASTEST = {"remove_blank_text": True, "remove_comments": True, "remove_pis": True}


class Parsers(threading.local):
    """Threads that shared a parser would take turns."""

    def __init__(self):
        self.own = etree.XMLParser(**FASTEST)


PARSERS = Parsers()


def parse(path):
    return etree.parse(path, PARSERS.own)


def iterparse(path, tag):
    """Each element of a name, in constant memory."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        for _, element in etree.iterparse(file, tag=tag, **FASTEST):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]


# A few fields of each record. With lxml, an index is quicker than `iterchildren`, and
# that is quicker than `find` or XPath.


def programme_row(programme):
    category = programme.categories[0].text if programme.categories else None
    return programme.start, programme.stop, programme.titles[0].text, category


def lxml_programme_row(programme):
    category = next(programme.iterchildren("category"), None)
    if category is not None:
        category = category.text
    return programme.get("start"), programme.get("stop"), programme[0].text, category


def note_row(note):
    pitch = note.pitch
    return pitch and (pitch.step.text, pitch.octave.text, note.duration.text)


def plain_note_row(note):
    pitch = note.pitch
    return pitch and (pitch.step, pitch.octave, note.duration)


def lxml_note_row(note):
    for pitch in note.iterchildren("pitch"):
        return pitch[0].text, pitch[-1].text, pitch.getnext().text
    return None


def change_row(change):
    return change.tag, change.value


def lxml_change_row(change):
    return int(change.get("tag")), int(change.get("value"))


def lxml_change_texts(change):
    """For a package with no settings, in which the values are text too."""
    return change.get("tag"), change.get("value")


def rows_by_stream(class_name, row, package, path):
    return [row(each) for each in package.stream(path, getattr(package, class_name))]


def lxml_rows_by_stream(tag, row, path):
    return [row(each) for each in iterparse(path, tag)]


def rows_by_load(class_name, row, package, path):
    return [row(each) for each in package.load(path).iter(getattr(package, class_name))]


def lxml_rows_by_load(tag, row, path):
    return [row(each) for each in parse(path).iter(tag)]


# All links, and all text.


def article_links(jats, path):
    return [link.xlink_href for link in jats.load(path).iter(jats.ExtLink)]


def lxml_article_links(path):
    href = "{http://www.w3.org/1999/xlink}href"
    return [link.get(href) for link in parse(path).iter("ext-link")]


def page_links(xhtml, path):
    return [a.href for a in xhtml.load(path).iter(xhtml.A)]


def lxml_page_links(path):
    return [a.get("href") for a in parse(path).iter("{*}a")]


def text(package, path):
    return package.load(path).root.to_text()


def lxml_text(path):
    return etree.tostring(parse(path), method="text", encoding="unicode")


def without_white_space(text):
    return "".join(text.split())


# Validation.


def is_valid(package, path):
    return not package.load(path).validate()


def is_valid_by_stream(package, path):
    return not package.__dtdbind__.validate(path)


@cache
def load_dtd(path):
    """By way of a document, since `etree.DTD` has no option against the network."""
    parser = etree.XMLParser(load_dtd=True, no_network=True, resolve_entities=False)
    root = etree.fromstring(f'<!DOCTYPE x SYSTEM "{path.as_uri()}"><x/>', parser)
    return root.getroottree().docinfo.externalDTD


def lxml_is_valid(dtd, path):
    return load_dtd(dtd).validate(parse(path))


# One value from a small file.


def first_title(xmltv, path):
    return xmltv.load(path).root.programmes[0].titles[0].text


def lxml_first_title(path):
    return parse(path).getroot()[0][0].text


def first_part_name(musicxml, path):
    return next(musicxml.load(path).iter(musicxml.PartName)).text


def lxml_first_part_name(path):
    return next(parse(path).iter("part-name")).text


# A new process.


def _python(code, path):
    command = [sys.executable, "-c", code, path]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def new_process(package, path):
    name = package.__name__
    code = f"import sys, {name}; print({name}.load(sys.argv[1]).root.xml_name)"
    return _python(code, path)


def lxml_new_process(path):
    code = "import sys, lxml.etree; print(lxml.etree.parse(sys.argv[1]).getroot().tag)"
    return _python(code, path)


# Every element.


class FieldGetters(dict):
    """For each class, a function that reads all of its fields."""

    def __missing__(self, cls):
        names = [field.name for field in dataclasses.fields(cls)]
        self[cls] = attrgetter(*names or ["xml_name"])
        return self[cls]


GETTERS = FieldGetters()


def visit(document):
    """Read every field of every element, and return the number of elements."""
    count = 0
    for element in document.iter():
        GETTERS[type(element)](element)
        count += 1
    return count


def lxml_visit(tree):
    count = 0
    for element in tree.iter():
        element.values(), element.text
        count += 1
    return count


@cache
def value_getter(cls, attributes):
    """A function that reads the text and these attributes, which lxml has named."""
    info = cls._info
    by_local_name = {a.name.rpartition(":")[2]: a for a in info.attributes.values()}
    declared = (by_local_name.get(name.rpartition("}")[2]) for name in attributes)
    names = [attribute.field for attribute in declared if attribute]
    if info.has_text:
        names.append(info.text_field or info.children[0].field)
    return attrgetter(*names or ["xml_name"])


@cache
def value_getters(package, path):
    """One for each element. The untimed first pass makes them."""
    pairs = zip(package.load(path).iter(), parse(path).iter(), strict=True)
    return [value_getter(type(ours), tuple(theirs.keys())) for ours, theirs in pairs]


def read_values(package, path):
    """Read what lxml does: the attributes that each tag has, and the text."""
    count = 0
    elements = package.load(path).iter()
    for element, getter in zip(elements, value_getters(package, path), strict=True):
        getter(element)
        count += 1
    return count


def lxml_read_values(path):
    return lxml_visit(parse(path))


def lxml_read_values_mixed(path):
    """In mixed content, some of the text is in tails."""
    count = 0
    for element in parse(path).iter():
        element.values(), element.text, element.tail
        count += 1
    return count


# Comparing and copying.


def is_equal(package, path):
    return package.load(path) == package.load(path)


def lxml_is_equal(path):
    first, second = (etree.tostring(parse(path), method="c14n") for _ in range(2))
    return first == second


@cache
def visited(package, path):
    """The untimed first pass loads and reads the document, and edits it."""
    visit(document := package.load(path))
    document.root.extra.attributes["edited"] = "yes"
    return document


def copied(package, path):
    return copy.deepcopy(visited(package, path))


parsed_once = cache(parse)


def lxml_copied(path):
    return copy.deepcopy(parsed_once(path))


def count_elements(document):
    return sum(1 for _ in document.iter())


# Worker processes, against one process.


def json_line(record):
    return json.dumps(record.to_dict())


def in_pool(xmltv, path):
    with multiprocessing.get_context("fork").Pool() as pool:
        records = xmltv.stream(path, xmltv.Programme)
        return list(pool.imap(json_line, records, chunksize=200))


def in_one_process(xmltv, path):
    return list(map(json_line, xmltv.stream(path, xmltv.Programme)))
