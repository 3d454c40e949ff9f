"""`writer` writes a root's children one at a time."""

import io

import pytest
from lxml import etree

from books import book, chapter
from support import lxml_tree, peak_memory


def written(package, root, children, **options):
    with package.writer(file := io.BytesIO(), root, **options) as out:
        for child in children:
            out.write(child)
    return file.getvalue()


def titled(kind, manual, **fields):
    return kind(title=manual.Title("t"), **fields)


@pytest.mark.parametrize("count", [0, 2])
def test_it_writes_what_a_document_would(manual, count):
    first, *rest = (
        titled(manual.Chapter, manual, id=f"c{n}") for n in range(count + 1)
    )
    root = titled(manual.Book, manual, chapters=[first], index=manual.Index())
    data = written(manual, root, rest)
    root.chapters += rest
    assert data == manual.Document(root).to_bytes()


@pytest.mark.parametrize(
    "model",
    ["(head, (a, b)*, foot)", "(head, (a | b)+, foot?)", "(head, (a+ | b), b?, foot)"],
)
def test_the_children_of_the_root_go_before_and_after(bind, model):
    names = ["head", "a", "b", "foot"]
    package = bind(
        f"<!ELEMENT r {model}>" + "".join(f"<!ELEMENT {n} EMPTY>" for n in names)
    )
    root = package.R.from_xml("<r><head/><foot/></r>")
    data = written(package, root, [package.A(), package.B()])
    assert [child.tag for child in lxml_tree(data)] == names


@pytest.mark.parametrize("check", [True, False])
def test_a_child_goes_where_it_needs_no_other_before_it(bind, check):
    package = bind(
        "<!ELEMENT r (a+, b, (c, a*)?)>"
        + "".join(f"<!ELEMENT {n} EMPTY>" for n in "abc")
    )
    root = package.R.from_xml("<r><b/></r>")
    data = written(package, root, [package.A(), package.A()], check=check)
    assert [child.tag for child in lxml_tree(data)] == ["a", "a", "b"]


WRAPPED = """<!ELEMENT r (head, part+, foot)><!ATTLIST r xmlns:p CDATA #IMPLIED>
<!ELEMENT head (#PCDATA | body)*><!ELEMENT foot EMPTY><!ATTLIST foot to IDREF #IMPLIED>
<!ELEMENT part (body)><!ATTLIST part xml:space (preserve) #IMPLIED>
<!ELEMENT body (first?, unit*, last?)><!ELEMENT first EMPTY><!ELEMENT last EMPTY>
<!ELEMENT unit (first?)><!ATTLIST unit id ID #IMPLIED p:n NMTOKEN #IMPLIED>"""
AROUND = """<r xmlns:p="urn:p"><head>a<body><last/></body>b</head>
<part><body><first/></body></part><part xml:space="preserve"><body><first/></body></part>
<part><body><first/><last/></body></part><foot to="u"/></r>"""


@pytest.mark.parametrize("index", range(4))
def test_children_go_into_an_inner_element(bind, index):
    package = bind(WRAPPED, roots=["r"])
    root = package.R.from_xml(AROUND)
    body = [*root.iter(package.Body)][index]
    units = [package.Unit(id="u", p_n="1"), package.Unit(first=package.First())]
    data = written(package, root, units, into=body)
    assert body.units == []
    body.units = units
    assert data == package.Document(package.R.from_dict(root.to_dict())).to_bytes()


def test_the_document_around_an_inner_element_is_checked(bind):
    package = bind(WRAPPED, roots=["r"])
    root = package.R.from_xml(AROUND)
    body = root.parts[0].body
    with package.writer(file := io.BytesIO(), root, into=body) as out:
        with pytest.raises(package.XmlError, match="not allowed in <body>"):
            out.write(package.Foot())
        out.write(package.Unit(id="u"))
    assert package.loads(file.getvalue()).validate() == []
    with pytest.raises(package.XmlError, match='"u"'):
        written(package, root, [], into=body)
    with pytest.raises(package.XmlError, match="must be an element inside this <r>"):
        package.writer(io.BytesIO(), root, into=package.Body(first=package.First()))


def test_a_mixed_root_gains_no_space(manual):
    data = written(
        manual, manual.Para(["a]"]), [manual.Em(["b"]), "]", "]", ">\r", "\n"]
    )
    assert data.endswith(b"\n<para>a]<em>b</em>]]&gt;&#13;\n</para>\n")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("system_id", ["book.dtd", None])
def test_a_refused_child_leaves_no_trace(manual, system_id):
    good = titled(manual.Chapter, manual, id="a")
    stray = manual.loads(
        '<!DOCTYPE book SYSTEM "b">' + book(chapter("&odd;"))
    ).root.chapters[0]
    bad = [
        (
            titled(
                manual.Chapter,
                manual,
                id="a",
                items=[manual.Para([manual.Ref(to="z")], align="up")],
            ),
            "align",
        ),
        (manual.Para(), "not allowed in <book>"),
        ("text", "only elements"),
        (titled(manual.Chapter, manual, role="\0"), "U\\+0000"),
        (stray, "&odd;"),
        (3, "int"),
    ]
    root = titled(manual.Book, manual, index=manual.Index())
    with manual.writer(file := io.BytesIO(), root, system_id=system_id) as out:
        for child, cause in bad:
            with pytest.raises((manual.XmlError, TypeError), match=cause):
                out.write(child)
        with pytest.raises(
            manual.XmlError, match="<title> is out of order or repeated"
        ):
            out.write(manual.Title())
        out.write(good)
        with pytest.raises(manual.XmlError, match='the ID "a" is already used'):
            out.write(good)
    assert file.getvalue() == written(manual, root, [good], system_id=system_id)


def test_a_refused_child_does_not_close_an_earlier_place(bind):
    package = bind(
        '<!ELEMENT r (a*, m, b*)><!ELEMENT a EMPTY><!ELEMENT m EMPTY><!ELEMENT b EMPTY><!ATTLIST b n NMTOKEN "1">'
    )
    with package.writer(file := io.BytesIO(), package.R(m=package.M())) as out:
        with pytest.raises(package.XmlError):
            out.write(package.B(n="?"))
        out.write(package.A())
    assert [child.tag for child in lxml_tree(file.getvalue())] == ["a", "m"]


def test_without_check_anything_well_formed_is_written(manual):
    data = written(
        manual, titled(manual.Book, manual), [manual.Para(align="up")], check=False
    )
    assert lxml_tree(data)[1].get("align") == "up"


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ValueError])
def test_a_path_appears_whole_or_not_at_all(manual, failure, tmp_path):
    (path := tmp_path / "out.xml").write_text("old")
    long = titled(
        manual.Chapter,
        manual,
        items=[manual.Para(["x" * 100_000, manual.Ref(to="never")])],
    )
    with (
        pytest.raises(failure),
        manual.writer(path, titled(manual.Book, manual)) as out,
    ):
        out.write(long)
        if failure is KeyboardInterrupt:
            raise failure
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        ("out.xml", "old")
    ]


def test_a_file_that_has_failed_is_not_finished(manual):
    class Failing(io.BytesIO):
        def write(self, data):
            self.write = super().write
            raise OSError("full")

    long = titled(manual.Chapter, manual, role="x" * 100_000)
    with pytest.raises(manual.XmlError, match="failed earlier"):  # noqa: SIM117
        with manual.writer(file := Failing(), titled(manual.Book, manual)) as out:
            with pytest.raises(OSError, match="full"):
                out.write(long)
    assert file.getvalue() == b""


def test_memory_does_not_grow_with_the_children(manual, tmp_path):
    def peak(count):
        def fill():
            with manual.writer(
                tmp_path / "out.xml", titled(manual.Book, manual)
            ) as out:
                for n in range(count):
                    out.write(
                        manual.loads(
                            book(chapter(n, "", f'role="{"x" * 500}"'))
                        ).root.chapters[0]
                    )

        return peak_memory(fill)

    peak(1)  # the first use imports modules
    assert peak(2000) < peak(200) + 300_000


NAMESPACED = """
<!ELEMENT r (m:item*)><!ELEMENT m:item ANY><!ELEMENT b EMPTY>
<!ATTLIST r xmlns CDATA #FIXED "urn:r" xmlns:m CDATA #FIXED "urn:m">
<!ATTLIST m:item kind CDATA "usual" m:n CDATA "1" xmlns:l CDATA #FIXED "urn:l" l:to CDATA #IMPLIED>
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("how", ["writer", "document"])
def test_a_filter_keeps_every_attribute_and_namespace(bind, how):
    package = bind(NAMESPACED)
    data = b"""<!DOCTYPE r [<!ATTLIST b own CDATA "o">]><r xmlns="urn:r" xmlns:x="urn:m" xmlns:l="urn:l" xmlns:o="urn:o">
    <x:item kind="usual" x:n="1" l:to="a" o:p=""><b/><o:c/></x:item><x:item/></r>"""
    items = [*package.stream(io.BytesIO(data), package.MItem)]
    if how == "writer":
        result = written(package, package.R(), items, check=False)
    else:
        result = package.Document(package.R(m_items=items)).to_bytes()
    before, after = (
        [(e.tag, dict(e.attrib)) for e in etree.fromstring(text).iter()]
        for text in (data, result)
    )
    before[2][1][
        "own"
    ] = "o"  # lxml supplies no default here, and the new file has no subset
    assert after == before
