"""Jobs that find, edit and save, each with dtdbind and with lxml.

A job that saves returns the path that it wrote. Where it loads the whole file, lxml
keeps the white space, comments and CDATA sections, as we do.
"""

import re

from lxml import etree
from reading import iterparse, parse

TARGET = "saved.xml"
KEEPING_PARSER = etree.XMLParser(strip_cdata=False)


def canonical(path):
    return etree.tostring(etree.parse(path), method="c14n")


def canonical_without_layout(path):
    return etree.tostring(parse(path), method="c14n")


def edit_and_save(edit, package, path):
    document = package.load(path)
    edit(package, document)
    document.save(TARGET)
    return TARGET


def lxml_edit_and_save(edit, path):
    tree = etree.parse(path, KEEPING_PARSER)
    edit(tree)
    tree.write(TARGET, encoding="utf-8")
    return TARGET


# One value.


def set_title(xmltv, document):
    document.root.programmes[-1].titles[0].text = "News"


def lxml_set_title(tree):
    tree.getroot()[-1][0].text = "News"


def set_part_name(musicxml, document):
    next(document.iter(musicxml.PartName)).text = "Viola"


def lxml_set_part_name(tree):
    next(tree.iter("part-name")).text = "Viola"


def set_map_name(triplea, document):
    document.root.info.name = "Edited"


def lxml_set_map_name(tree):
    next(tree.iter("info")).set("name", "Edited")


# Half the records. A programme's `start` begins with its number, in seven digits.


def is_even(start):
    return start[6] in "02468"


def keep_half_by_rewrite(xmltv, path):
    xmltv.rewrite(
        path,
        TARGET,
        xmltv.Programme,
        lambda each: each if is_even(each.start) else None,
    )
    return TARGET


def keep_half_by_writer(xmltv, path):
    with xmltv.writer(TARGET, xmltv.Tv()) as out:
        for programme in xmltv.stream(path, xmltv.Programme):
            if is_even(programme.start):
                out.write(programme)
    return TARGET


def lxml_keep_half(path):
    with etree.xmlfile(TARGET, encoding="utf-8") as out, out.element("tv"):
        for programme in iterparse(path, "programme"):
            if is_even(programme.get("start")):
                out.write(programme)
    return TARGET


# Finding, in a JATS article.


def find(jats, path):
    document = jats.load(path)
    book = document.find(jats.ElementCitation, lambda c: c.publication_type == "book")
    return book.find(jats.Year).to_text()


def lxml_find(path):
    citations = parse(path).iter("element-citation")
    book = next(c for c in citations if c.get("publication-type") == "book")
    return next(book.iter("year")).text


def ancestor(jats, path):
    document = jats.load(path)
    sections = (document.ancestor(xref, jats.Sec) for xref in document.iter(jats.Xref))
    return [section.id for section in sections if section is not None]


def lxml_ancestor(path):
    xrefs = parse(path).iter("xref")
    sections = (next(xref.iterancestors("sec"), None) for xref in xrefs)
    return [section.get("id") for section in sections if section is not None]


def sibling(jats, path):
    document = jats.load(path)
    following = (document.next(title) for title in document.iter(jats.Title))
    return [each.xml_name for each in following if each is not None]


def lxml_sibling(path):
    following = (title.getnext() for title in parse(path).iter("title"))
    return [each.tag for each in following if each is not None]


# Changing the structure of a JATS article.


def unwrap(jats, document):
    for italic in list(document.iter(jats.Italic)):
        document.unwrap(italic)


def lxml_unwrap(tree):
    etree.strip_tags(tree, "italic")


def retag(jats, document):
    for italic in list(document.iter(jats.Italic)):
        document.retag(italic, jats.Bold)


def lxml_retag(tree):
    for italic in list(tree.iter("italic")):
        italic.tag = "bold"


def wrap(jats, document):
    for italic in list(document.iter(jats.Italic)):
        document.wrap(italic, jats.Bold())


def lxml_wrap(tree):
    for italic in list(tree.iter("italic")):
        bold = italic.makeelement("bold")
        bold.tail, italic.tail = italic.tail, None
        italic.addprevious(bold)
        bold.append(italic)


def replace(jats, document):
    for link in list(document.iter(jats.ExtLink)):
        document.replace(link, jats.Uri(link.xlink_href))


def lxml_replace(tree):
    for link in list(tree.iter("ext-link")):
        uri = link.makeelement("uri")
        uri.text, uri.tail = link.get("{http://www.w3.org/1999/xlink}href"), link.tail
        link.getparent().replace(link, uri)


def insert(jats, document):
    for italic in list(document.iter(jats.Italic)):
        document.insert_after(italic, jats.Sup("*"))


def lxml_insert(tree):
    for italic in list(tree.iter("italic")):
        sup = italic.makeelement("sup")
        sup.text, sup.tail, italic.tail = "*", italic.tail, None
        italic.addnext(sup)


TERM = re.compile(r"(herbivor\w+)")
TEXTS_WITH_TERM = etree.XPath("body//text()[contains(., 'herbivor')]")


def wrap_text(jats, document):
    document.wrap_text(TERM, jats.Sc, within=document.root.body)


def lxml_wrap_text(tree):
    for text in TEXTS_WITH_TERM(tree.getroot()):
        owner = text.getparent()
        before, *pieces = TERM.split(text)
        if text.is_tail:
            owner.tail = before
            parent = owner.getparent()
            start = parent.index(owner) + 1
        else:
            owner.text = before
            parent, start = owner, 0
        for index, at in enumerate(range(0, len(pieces), 2), start):
            wrapper = parent.makeelement("sc")
            wrapper.text, wrapper.tail = pieces[at : at + 2]
            parent.insert(index, wrapper)
