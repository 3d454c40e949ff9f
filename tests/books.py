"""A small format for the tests of documents of several files, and lxml's reading of them."""

from lxml import etree

XI = 'xmlns:xi="http://www.w3.org/2001/XInclude"'

DTD = """
<!ENTITY mdash "&#8212;">
<!ELEMENT book (title, chapter*, index?)>
<!ELEMENT chapter (title, (para | listing | section)*)>
<!ELEMENT section (title, (para | listing | section)*)>
<!ELEMENT title (#PCDATA)>
<!ELEMENT listing (#PCDATA)>
<!ELEMENT para (#PCDATA | em | ref)*>
<!ELEMENT em (#PCDATA | em)*>
<!ELEMENT ref EMPTY>
<!ELEMENT index EMPTY>
<!ATTLIST book lang CDATA "en">
<!ATTLIST chapter id ID #IMPLIED role CDATA #IMPLIED xml:base CDATA #IMPLIED>
<!ATTLIST section id ID #IMPLIED role CDATA #IMPLIED xml:base CDATA #IMPLIED>
<!ATTLIST para id ID #IMPLIED role CDATA #IMPLIED align (left | right) "left">
<!ATTLIST em id ID #IMPLIED>
<!ATTLIST listing id ID #IMPLIED>
<!ATTLIST ref to IDREF #REQUIRED>
"""


def book(body, subset=""):
    doctype = f"<!DOCTYPE book [{subset}]>\n" if subset else ""
    return f"{doctype}<book {XI}>\n  <title>B</title>\n  {body}\n</book>\n"


def chapter(title, body="", attributes=""):
    tag = f"chapter {attributes}".strip()
    return f"<{tag}>\n  <title>{title}</title>{body}\n</chapter>\n"


def include(href, attributes=""):
    return f'<xi:include href="{href}" {attributes}/>'


def shape(node):
    """An lxml element as plain data, without layout, comments, defaults or `xml:base`."""
    content = [node.text or ""]
    for child in node:
        if isinstance(child.tag, str):
            content += [shape(child), ""]
        content[-1] += child.tail or ""
    if node.tag in ("book", "chapter", "section"):
        content = [n for n in content if not isinstance(n, str) or n.strip()]
    values = {k: v for k, v in node.attrib.items() if not k.endswith("}base")}
    return node.tag, values, content


def _shape_of(text):
    return shape(etree.fromstring(text, etree.XMLParser(collect_ids=False)))


def as_lxml_reads(path):
    parser = etree.XMLParser(resolve_entities=True, load_dtd=True, no_network=True)
    tree = etree.parse(str(path), parser)
    tree.xinclude()
    # lxml crashes on the text that an empty file leaves in this tree.
    return _shape_of(etree.tostring(tree.getroot()))


def as_we_hold(document):
    return _shape_of(document.root.to_xml())


def snapshot(folder):
    """Each file's bytes, and what shows whether it has been written."""
    return {
        str(path.relative_to(folder)): (
            path.read_bytes(),
            stat.st_mtime_ns,
            stat.st_ino,
        )
        for path in folder.rglob("*")
        if path.is_file() and (stat := path.stat())
    }


def touched(folder, before):
    now = snapshot(folder)
    return {name for name in now.keys() | before if now.get(name) != before.get(name)}
