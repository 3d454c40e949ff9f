"""Whatever is made, parsed, copied or moved, lxml reads it in the namespace that it had."""

import copy
import io
import pickle
import re

import pytest
from lxml import etree

import support

pytestmark = pytest.mark.filterwarnings("ignore")

XLINK = "http://www.w3.org/1999/xlink"
ELEMENTS = """
<!ELEMENT doc (p*)> <!ATTLIST doc xmlns:m CDATA #FIXED "urn:m">
<!ELEMENT p (#PCDATA | p | m:x | svg)*>
<!ATTLIST p xlink:href CDATA #IMPLIED m:k CDATA #IMPLIED>
<!ELEMENT m:x (p*)> <!ELEMENT svg (g*)> <!ELEMENT g EMPTY>
"""
DOC = '<!ATTLIST doc xmlns CDATA #FIXED "urn:d">'
SVG = '<!ATTLIST svg xmlns CDATA #FIXED "urn:s">'
DEFAULTS = {"none": "", "one": DOC, "two": DOC + SVG, "inner": SVG}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return {
        name: support.bind(
            tmp_path_factory.mktemp(name), ELEMENTS + lists, roots=["doc"]
        )
        for name, lists in DEFAULTS.items()
    }


@pytest.fixture
def m(packages):
    return packages["none"]


def names(data):
    """The expanded name of each element and attribute, in order."""
    data = data if isinstance(data, str | bytes) else data.to_bytes()
    return [
        n for e in etree.fromstring(data).iter() for n in (e.tag, *sorted(e.attrib))
    ]


def test_a_parsed_element_gets_the_declarations_that_it_left_to_the_dtd(packages):
    m = packages["one"]
    document = m.loads('<d:doc xmlns:d="urn:d"/>')
    document.root.ps.append(m.P.from_xml('<p xlink:href="u"><m:x/></p>'))
    document.save(io.BytesIO())
    assert names(document) == ["{urn:d}doc", "{urn:d}p", f"{{{XLINK}}}href", "{urn:m}x"]


@pytest.mark.parametrize(
    ("defaults", "p", "svg"),
    [
        ("none", "", ""),
        ("one", "{urn:d}", "{urn:d}"),
        ("two", "{urn:d}", "{urn:s}"),
        ("inner", "", "{urn:s}"),
    ],
)
@pytest.mark.parametrize("is_parsed", [False, True])
def test_a_new_element_is_in_its_own_namespace_under_any_others(
    packages, defaults, p, svg, is_parsed
):
    m = packages[defaults]
    document = m.loads(
        f'<doc xmlns="{p[1:-1]}"><o xmlns="urn:o" xmlns:m="urn:o" xmlns:xlink="urn:o"/></doc>'
    )
    new = m.P([m.MX(), m.Svg(gs=[m.G()])], xlink_href="u")
    if is_parsed:
        new = m.P.from_xml('<p xlink:href="u"><m:x/><svg><g/></svg></p>')
    document.root.extra.children[0].extra.children.append(new)
    expected = [f"{p}p", f"{{{XLINK}}}href", "{urn:m}x", f"{svg}svg", f"{svg}g"]
    assert names(document)[2:] == expected


def test_a_new_attribute_is_in_its_own_namespace_under_a_rebound_prefix(m):
    document = m.loads('<doc><p xmlns:m="urn:o" m:own="1"><p/><m:own/></p></doc>')
    for p in document.iter(m.P):
        p.m_k = "1"
    assert names(document)[1:] == [
        "p",
        "{urn:m}k",
        "{urn:o}own",
        "p",
        "{urn:m}k",
        "{urn:o}own",
    ]


TRAVELS = {
    "moved": lambda element: element,
    "copied": copy.deepcopy,
    "pickled": lambda element: pickle.loads(pickle.dumps(element)),
}


@pytest.mark.parametrize("travel", TRAVELS)
@pytest.mark.parametrize(
    ("defaults", "around", "text"),
    [
        ("none", 'xmlns:m="&ns;"', "<p><m:x/></p>"),
        ("none", 'xmlns:n="&ns;"', '<p n:k="1"><n:x/></p>'),
        ("none", 'xmlns:o="urn:o?a&amp;b"', '<p o:k="1"><o:x/></p>'),
        (
            "none",
            'xmlns:m="urn:o" xmlns:n="urn:m"',
            '<p m:k="1" n:k="2"><n:x m:k="1"/></p>',
        ),
        ("none", 'xmlns:n="urn:m"', '<p><n:x xmlns:m="urn:o"><m:own/></n:x></p>'),
        ("none", "", '<p><x xmlns="urn:m"><p xmlns=""/></x></p>'),
        (
            "one",
            'xmlns="urn:d" xmlns:d="urn:d"',
            '<d:p xmlns="urn:o" d:own="1"><own/></d:p>',
        ),
        ("one", 'xmlns="urn:d"', '<p><own xmlns=""><own xmlns:d="urn:d"/></own></p>'),
        (
            "two",
            'xmlns="urn:d" xmlns:s="urn:s"',
            "<p><s:svg><s:g/><s:own/><own/></s:svg></p>",
        ),
        ("two", 'xmlns="urn:d"', '<p><svg xmlns="urn:s"><g xmlns="urn:d"/></svg></p>'),
        ("inner", "", '<p><own/><svg xmlns="urn:s"><own/><p/></svg></p>'),
    ],
)
def test_an_element_keeps_its_namespaces_elsewhere(
    packages, defaults, around, text, travel
):
    m = packages[defaults]
    source = f'<!DOCTYPE doc [<!ENTITY ns "urn:m">]><doc {around}>{text}</doc>'
    element = TRAVELS[travel](m.loads(source).root.ps[0])
    target = m.loads('<doc><o xmlns="urn:t" xmlns:m="urn:t" xmlns:o="urn:t"/></doc>')
    target.root.extra.children[0].extra.children.append(element)
    assert names(target)[2:] == names(source)[1:]
    assert names(m.Document(element)) == names(source)[1:]


@pytest.mark.parametrize(
    ("defaults", "text"),
    [
        ("one", '<d:doc xmlns:d="urn:d"><d:p/></d:doc>'),
        ("one", "<doc><p/></doc>"),
        ("two", '<doc xmlns="urn:d"><p><svg><g/></svg></p></doc>'),
        (
            "two",
            '<doc xmlns="urn:d" xmlns:s="urn:s"><p><s:svg><s:g/></s:svg></p></doc>',
        ),
        ("inner", '<doc><p><svg xmlns="urn:s"><g/></svg></p></doc>'),
        ("none", '<doc><p><x xmlns="urn:m"><p xmlns=""/></x></p></doc>'),
    ],
)
def test_any_prefix_will_do_for_the_right_namespace(packages, defaults, text):
    assert packages[defaults].loads(text).validate() == []


@pytest.mark.parametrize(
    ("defaults", "text", "name"),
    [
        ("none", '<doc><p xmlns:m="urn:o"><m:x/></p></doc>', "<m:x>"),
        ("none", '<doc><p xmlns:m="urn:o" m:k="1"/></doc>', "<p> m:k"),
        ("none", '<doc><p xmlns="urn:o"><p/></p></doc>', "<p>"),
        ("none", '<doc><p><x xmlns="urn:m"><n:p xmlns:n="urn:o"/></x></p></doc>', None),
        ("one", '<doc xmlns="urn:d"><p xmlns=""/></doc>', "<p>"),
        ("one", '<d:doc xmlns:d="urn:d"><p/></d:doc>', "<p>"),
        ("two", '<doc xmlns="urn:d"><p xmlns="urn:s"/></doc>', "<p>"),
        ("two", '<doc xmlns="urn:d" xmlns:s="urn:s"><s:p/></doc>', "<p>"),
        (
            "two",
            '<doc xmlns="urn:d"><p><svg xmlns="urn:s"><g xmlns="urn:d"/></svg></p></doc>',
            "<g>",
        ),
        ("inner", '<doc><p xmlns="urn:s"/></doc>', "<p>"),
    ],
)
def test_a_name_in_the_wrong_namespace_is_one_problem(packages, defaults, text, name):
    messages = [
        problem.message for problem in packages[defaults].loads(text).validate()
    ]
    wrong = [
        text.partition(" is in ")[0] for text in messages if "the DTD has it in" in text
    ]
    assert messages and wrong == [name] * bool(name)


def test_an_inner_namespace_that_a_file_leaves_to_the_dtd_is_not_redeclared(packages):
    m = packages["two"]
    document = m.loads('<doc xmlns="urn:d"><p><svg><g/></svg></p></doc>')
    next(document.iter(m.Svg)).gs.append(m.G())
    assert b"<p><svg><g/><g/></svg></p>" in document.to_bytes()
    assert names(m.Document(document.root))[2:] == ["{urn:s}svg", *["{urn:s}g"] * 2]


def test_names_keep_their_namespace_when_its_declaration_is_taken_away(m):
    source = '<doc xmlns:o="urn:o" o:k="1"><p o:k="1"><o:x/></p><o:x/></doc>'
    document = m.loads(source)
    document.root.extra.attributes.clear()
    assert names(document) == ["doc", *names(source)[2:]]


def test_a_save_refuses_an_element_that_was_put_in_the_wrong_namespace(packages):
    m = packages["one"]
    document = m.loads('<doc xmlns="urn:d"/>')
    document.root.ps.append(m.P.from_xml('<p xmlns=""/>'))
    with pytest.raises(m.XmlError, match="<p> is in no namespace"):
        document.save(io.BytesIO())


def test_where_the_dtd_names_no_default_namespace_the_roots_is_taken(m):
    document = m.loads('<doc xmlns="urn:own"><p/></doc>')
    document.root.ps += [m.P(), m.P.from_xml("<p/>")]
    document.save(io.BytesIO())
    assert names(document) == ["{urn:own}doc", *["{urn:own}p"] * 3]


def test_a_document_that_leaves_its_namespace_to_the_dtd_goes_on_doing_so(packages):
    m = packages["one"]
    document = m.loads("<doc><p/></doc>")
    document.root.ps += [m.P(), m.P.from_xml("<p/>")]
    assert document.to_bytes() == b"<doc><p/><p/><p/></doc>"


@pytest.fixture(scope="module")
def either(tmp_path_factory):
    """<a> may be in two namespaces, and <p> in any."""
    dtd = """<!ELEMENT doc (a | p | svg)*> <!ATTLIST doc xmlns CDATA "urn:d">
    <!ELEMENT svg (a*)> <!ATTLIST svg xmlns CDATA #FIXED "urn:s">
    <!ELEMENT a (a*)> <!ELEMENT p (#PCDATA)>"""
    return support.bind(tmp_path_factory.mktemp("either"), dtd, roots=["doc"])


@pytest.mark.parametrize(
    ("text", "uri"),
    [
        ('<k:doc xmlns:k="urn:d"><k:a/></k:doc>', "urn:d"),
        ('<doc xmlns="urn:d" xmlns:s="urn:s"><s:svg><s:a/></s:svg></doc>', "urn:s"),
        ('<k:doc xmlns:k="urn:d"><svg xmlns="urn:s"><a/></svg></k:doc>', "urn:s"),
        ('<doc xmlns="urn:d" xmlns:s="urn:s"><s:svg/><a/></doc>', "urn:d"),
    ],
)
def test_a_new_element_whose_uri_the_dtd_leaves_open_takes_its_parents(
    either, text, uri
):
    def new():
        return either.A(as_=[either.A()])

    document = either.loads(text)
    document.insert_after(old := document.find(either.A), new())
    old.as_.append(new())
    assert names(document)[-5:] == [f"{{{uri}}}a"] * 5
    out = io.BytesIO()
    either.rewrite(io.BytesIO(text.encode()), out, either.A, lambda old: new())
    assert names(out.getvalue())[-2:] == [f"{{{uri}}}a"] * 2


def test_a_document_that_drops_its_dtd_declares_what_it_left_to_it(packages):
    body = '<doc>\n <p xlink:href="u"><m:x/><svg><g/></svg></p>\n</doc>'
    document = packages["two"].loads(f'<!DOCTYPE doc SYSTEM "d.dtd">\n{body}')
    document.system_id = None
    document.save(io.BytesIO())
    assert names(document) == [
        *("{urn:d}doc", "{urn:d}p", f"{{{XLINK}}}href"),
        *("{urn:m}x", "{urn:s}svg", "{urn:s}g"),
    ]
    assert re.sub(' xmlns[:a-z]*="[^"]*"', "", document.to_bytes().decode()).endswith(
        body
    )
