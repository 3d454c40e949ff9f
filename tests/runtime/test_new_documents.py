"""What a new element or document writes: passed defaults, #FIXED values, encoding and DOCTYPE."""

import copy
import dataclasses
import io

import pytest
from lxml import etree

import support
from dtdbind.binding.project import Job
from dtdbind.errors import DtdbindError

DTD = """
<!ELEMENT order (note*)>
<!ATTLIST order version CDATA #FIXED "1" days CDATA "30" rush (true | false) "false"
  xmlns:m CDATA #FIXED "urn:m">
<!ELEMENT note (#PCDATA | é | m:x)*><!ATTLIST note form CDATA #FIXED "plain">
<!ELEMENT é EMPTY><!ELEMENT m:x EMPTY>
"""
PUBLIC = "-//Shop//DTD Order 3//EN"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    return support.bind(folder, DTD, f'public-id = "{PUBLIC}"')


@pytest.fixture(params=["Document", "writer"])
def written(request, shop):
    """A function from a root, its new children and some options to a new file's bytes."""

    def write(root, *children, **options):
        if request.param == "Document":
            root.notes += children
            return shop.Document(root, **options).to_bytes()
        with shop.writer(file := io.BytesIO(), root, **options) as out:
            for child in children:
                out.write(child)
        return file.getvalue()

    return write


def attributes(element):
    return dict(etree.fromstring(element.to_xml()).attrib)


def test_an_argument_is_written_even_at_its_default(shop, written):
    order = shop.Order(days="30")
    assert attributes(order) == order.to_dict() == {"days": "30"}
    assert attributes(copy.deepcopy(order)) == {"days": "30"}
    assert etree.fromstring(written(order)).get("days") == "30"
    assert attributes(shop.Order()) == {}


def test_replace_passes_only_what_it_is_given(shop):
    order = shop.Order(days="30")
    assert attributes(dataclasses.replace(order, notes=[])) == {"days": "30"}
    assert attributes(dataclasses.replace(shop.Order(), rush=False)) == {
        "rush": "false"
    }
    doc = shop.loads("<order  rush='false'/>")
    doc.root = dataclasses.replace(doc.root, days="30")
    assert doc.to_bytes() == b"<order  rush='false' days='30'/>"


def test_the_root_writes_its_fixed_attributes(shop, written):
    order = shop.Order()
    data = written(order, shop.Note("n"))
    assert b' version="1"' in data and b"<note>n</note>" in data
    assert attributes(order) == {}


def test_a_root_declares_only_the_prefixes_that_are_used(shop):
    for note, expected in [(shop.Note(), {}), (shop.Note([shop.MX()]), {"m": "urn:m"})]:
        data = shop.Document(shop.Order(notes=[note])).to_bytes()
        assert etree.fromstring(data).nsmap == expected


def test_a_loaded_element_does_so_only_as_the_root_of_a_new_document(shop):
    doc = shop.loads(xml := b"<order><!-- kept --><note/></order>")
    new = shop.Document(doc.root).to_bytes()
    assert new.endswith(b'<order version="1"><!-- kept --><note/></order>\n')
    assert doc.to_bytes() == xml


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("latin-1", "ISO-8859-1"),
        ("UTF-16", "UTF-16"),
        ("utf_16_be", "UTF-16BE"),
        ("cp1252", "windows-1252"),
        ("utf8", "UTF-8"),
        ("GB18030", "GB18030"),
    ],
)
def test_an_encoding(shop, written, encoding, label):
    notes = [shop.Note(["é € 語", shop.É()]), shop.Note("x" * 100_000), shop.Note("é")]
    data = written(shop.Order(), *notes, encoding=encoding)
    assert data.decode(encoding).startswith(f'<?xml version="1.0" encoding="{label}"')
    assert [note.text for note in etree.fromstring(data)] == [
        n.to_text() for n in notes
    ]
    assert shop.loads(data, strict=True).root.notes == notes


@pytest.mark.parametrize("encoding", ["no-such", "hex", "latin 1", "utf-8-sig", "idna"])
def test_an_encoding_that_no_parser_could_read_is_refused(shop, written, encoding):
    with pytest.raises(shop.XmlError, match="cannot be a document's encoding"):
        written(shop.Order(), encoding=encoding)


def test_a_name_or_a_comment_that_the_encoding_lacks_is_refused(shop, written):
    with pytest.raises(shop.XmlError, match="a name has a character that ascii lacks"):
        written(shop.Order(), shop.Note([shop.É()]), encoding="US-ASCII")
    doc = shop.Document(shop.Order(), encoding="US-ASCII")
    doc.comments.append("é")
    with pytest.raises(shop.XmlError, match="ascii lacks 'é'"):
        doc.to_bytes()


@pytest.mark.parametrize(
    ("options", "identifiers"),
    [
        ({}, (PUBLIC, "schema.dtd")),
        ({"system_id": "o.dtd"}, (PUBLIC, "o.dtd")),
        ({"public_id": None}, (None, "schema.dtd")),
        ({"system_id": None}, (None, None)),
    ],
)
def test_the_public_identifier(shop, written, options, identifiers):
    found = etree.parse(io.BytesIO(written(shop.Order(), **options))).docinfo
    assert (found.public_id, found.system_url) == identifiers


def test_it_may_come_from_the_document_that_gave_the_package(tmp_path):
    doctype = f'<!DOCTYPE a PUBLIC "{PUBLIC}" "a.dtd">'
    files = {"a.dtd": "<!ELEMENT a EMPTY>", "a.xml": f"{doctype}<a/>", "a.json": "{}"}
    support.write(tmp_path, files)
    support.generate(Job(dtd=tmp_path / "a.xml", out=tmp_path / "pkg"))
    command = ["convert", "--bindings", "pkg", "--to", "xml", "a.json"]
    assert doctype in support.run(*command, cwd=tmp_path).stdout


def test_a_bad_public_identifier_stops_generate(bind):
    with pytest.raises(DtdbindError, match=r"settings\.toml:1: .* cannot be a public"):
        bind(DTD, 'public-id = "é"')
