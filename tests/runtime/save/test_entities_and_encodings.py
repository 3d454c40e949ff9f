"""Entities and characters mean the same wherever they are saved, to other parsers too."""

import pytest
from lxml import etree

import support

pytestmark = pytest.mark.filterwarnings("ignore")

DTD = """
<!ENTITY nbsp "&#160;"> <!ENTITY both "a&nbsp;&#38;lt;b">
<!ELEMENT doc (p*)>
<!ELEMENT p (#PCDATA | b)*> <!ATTLIST p n CDATA #IMPLIED>
<!ELEMENT b (#PCDATA)>
"""
SYSTEM = '<!DOCTYPE doc SYSTEM "schema.dtd">'


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("entities"), DTD)


def own(subset):
    return f"<!DOCTYPE doc [{subset}]>"


@pytest.mark.parametrize(
    ("origin", "text", "destination", "expected"),
    [
        (SYSTEM, '<p n="&nbsp;">&both;</p>', "", '<p n="\xa0">a\xa0&lt;b</p>'),
        (SYSTEM, "<p>&both;</p>", SYSTEM, "<p>&both;</p>"),
        (
            SYSTEM,
            "<p>&both;</p>",
            SYSTEM[:-1] + '[<!ENTITY nbsp "_">]>',
            "<p>a\xa0&lt;b</p>",
        ),
        (SYSTEM, "<p>&nbsp;</p>", own('<!ENTITY e "">'), "<p>\xa0</p>"),
        (
            SYSTEM,
            "<p>&nbsp;</p>",
            '<?xml version="1.0" standalone="yes"?>' + SYSTEM,
            "<p>\xa0</p>",
        ),
        (SYSTEM, "<p><!--&nbsp;--><![CDATA[&nbsp;]]></p>", "", None),
        (
            own('<!ENTITY e "">'),
            '<p n="&e;">&e;</p>',
            own('<!ENTITY e "x">'),
            '<p n=""></p>',
        ),
        (own('<!ENTITY e "">'), "<p>]]&e;></p>", "", "<p>]]&gt;</p>"),
        (own('<!ENTITY e "x">'), "<p>&e;</p>", own('<!ENTITY e "x">'), None),
        (own("<!ENTITY e '\"&#10;'>"), '<p n="&e;"/>', "", '<p n="&quot; "/>'),
        (own('<!ENTITY e "&#13;">'), "<p>&e;</p>", "", "<p>&#13;</p>"),
        (
            own('<!ENTITY e "<!--c--><b>x</b><?pi?>">'),
            "<p>&e;</p>",
            "",
            "<p><!--c--><b>x</b><?pi?></p>",
        ),
        (
            own('<!ENTITY e "<!--c-->">'),
            "<p>&e;</p>",
            own('<!ENTITY e "x">'),
            "<p><!--c--></p>",
        ),
        (
            own("<!ATTLIST p n NMTOKENS #IMPLIED>"),
            '<p n=" a  b "/>',
            "",
            '<p n="a b"/>',
        ),
    ],
)
def test_an_entity_is_written_out_where_it_would_mean_something_else(
    m, origin, text, destination, expected
):
    target = m.loads(f"{destination}<doc/>")
    target.root.ps.append(m.loads(f"{origin}<doc>{text}</doc>").root.ps[0])
    body = target.to_bytes().decode().removeprefix(destination)
    assert (
        body.replace("\n  ", "").replace("\n", "") == f"<doc>{expected or text}</doc>"
    )


def test_a_document_that_loses_its_dtd_has_its_entities_written_out(m):
    document = m.loads(f"{SYSTEM}\n<doc><p>&nbsp;</p></doc>")
    new = m.Document(document.root, system_id=None)
    document.system_id = None
    for each in (document, new):
        assert etree.fromstring(each.to_bytes())[0].text == "\xa0"


def test_an_entity_that_is_written_out_keeps_its_comments_and_references(m):
    head = own('<!ENTITY me "Ann"><!ENTITY e "<!--1--><p>&me;<!--2--></p><?pi?><p/>">')
    document = m.loads(f"{head}<doc>&e;</doc>")
    document.root.ps[1].n = "x"
    expected = '<doc><!--1--><p>&me;<!--2--></p><?pi?><p n="x"/></doc>'
    assert document.to_bytes().decode() == head + expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text", ["a\r<b/>\nb", "a\r<b/>\r\nb", "a\r<b/><b/>\nb", "]<b/>]<b/>>"]
)
def test_texts_do_not_fuse_when_the_element_between_them_goes(m, text, newline):
    source = f"<doc>{newline}<p>{text}</p>{newline}</doc>"
    document, tree = m.loads(source), etree.fromstring(source)
    for element in document.iter(m.B):
        document.remove(element)
    assert etree.fromstring(document.to_bytes())[0].text == "".join(tree[0].itertext())


@pytest.mark.parametrize(
    "encoding",
    [
        "euc-kr",
        "cp949",
        "shift_jis",
        "cp932",
        "euc-jp",
        "iso-2022-jp",
        "gb2312",
        "gbk",
        "gb18030",
        "big5",
        "windows-1252",
        "windows-1255",
        "windows-1258",
        "koi8-r",
        "macintosh",
        "tis-620",
        "iso-8859-7",
        "utf-16",
    ],
)
def test_lxml_reads_back_every_character_that_was_set(m, encoding):
    source = f'<?xml version="1.0" encoding="{encoding}"?><doc><p/><p><![CDATA[x]]></p></doc>'
    try:
        etree.fromstring(source.encode(encoding))
    except etree.XMLSyntaxError:
        pytest.skip("this libxml2 lacks the encoding")
    codes = [
        9,
        10,
        13,
        *range(0x20, 0x3400),
        *range(0x4E00, 0xD7A4, 41),
        *range(0xFE00, 0xFFFE),
    ]
    text = "".join(map(chr, codes)) + "a\u0301\u05d0\u05b7\ue000😀"
    document = m.loads(source.encode(encoding))
    for p in document.root.ps:
        p.n, p.children = text, [text]
    for p in etree.fromstring(document.to_bytes()):
        for found in (p.text, p.get("n")):
            assert [
                pair for pair in zip(text, found, strict=False) if pair[0] != pair[1]
            ][:9] == []
            assert len(found) == len(text)


@pytest.mark.parametrize("markup", ["<!--5 €-->", "<?price 5 €?>"])
def test_a_moved_comment_that_the_encoding_cannot_hold_is_refused(manual, markup):
    source = manual.loads(f"<book><title>€{markup}</title></book>")
    head = b'<?xml version="1.0" encoding="ISO-8859-1"?>'
    target = manual.loads(head + b"<book><title/></book>")
    target.root.title = source.root.title
    with pytest.raises(manual.XmlError, match=r"iso8859-1 lacks '€' in .<.*5 €"):
        target.to_bytes()


def test_a_moved_element_may_not_come_to_name_another_file(bind, tmp_path):
    m = bind("""<!NOTATION png SYSTEM "png"> <!ELEMENT doc (box*)> <!ELEMENT box (fig*)>
        <!ELEMENT fig EMPTY> <!ATTLIST fig img ENTITY #REQUIRED>""")

    def load(folder, file):
        subset = f'<!ENTITY a SYSTEM "{file}" NDATA png><!ENTITY b SYSTEM "{folder}" NDATA png>'
        (path := tmp_path / folder / "doc.xml").parent.mkdir(exist_ok=True)
        path.write_text(
            f'<!DOCTYPE doc [{subset}]><doc><box><fig img="a"/></box></doc>'
        )
        return m.load(path)

    for source in load("x", "valve.png"), load("y", "pump.png"):
        target = load("x", "pump.png")
        target.root.boxes.append(box := source.root.boxes[0])
        with pytest.raises(m.XmlError, match=r"<fig> img: a was .*png, but here it is"):
            target.to_bytes()
        box.figs[0].img = "b"
        assert target.validate() == []
    target.root.boxes.append(load("y", "../x/pump.png").root.boxes[0])
    assert target.to_bytes().count(b'img="a"') == 2


def test_a_carriage_return_in_an_entity_survives_a_move(manual):
    subset = """<!ENTITY e "<em&#13;id='i'>a&#13;b</em>">"""
    source = manual.loads(
        f"<!DOCTYPE para [{subset}]><para>&e;</para>", root=manual.Para
    )
    moved = manual.Document(source.root).to_bytes()
    assert manual.loads(moved, root=manual.Para).root.to_text() == "a\rb"
