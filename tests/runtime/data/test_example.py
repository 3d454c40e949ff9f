"""`example(Kind)`: the smallest valid element."""

import io
from datetime import date
from decimal import Decimal
from http import HTTPMethod
from ipaddress import IPv4Address

import pytest
from lxml import etree


def names(element):
    return [each.xml_name for each in element.iter()]


def is_valid(package, element, dtd):
    by_lxml = etree.DTD(io.StringIO(dtd)).validate(etree.fromstring(element.to_xml()))
    return by_lxml and package.Document(element).validate() == []


def test_it_has_the_fewest_elements_not_the_fewest_children(bind):
    dtd = """<!ELEMENT a ((deep | (x, x)), y?, (x | a)+)><!ELEMENT deep (y, y)>
    <!ELEMENT x EMPTY><!ELEMENT y (#PCDATA | a)*>"""
    package = bind(dtd)
    element = package.example(package.A)
    assert names(element) == ["a", "x", "x", "x"] and is_valid(package, element, dtd)


def test_values_have_their_types(bind):
    required = ["price", "day", "stars", "host", "method", "note", "on"]
    package = bind(
        "<!ELEMENT a (#PCDATA)><!ATTLIST a size (s | m) #REQUIRED tags NMTOKENS #REQUIRED"
        + "".join(f" {name} CDATA #REQUIRED" for name in required)
        + ' ok (yes | no) #REQUIRED more CDATA #IMPLIED days CDATA "30">',
        """[types]
        a = { type = "int", min = 1900 }
        "a@price" = "Decimal"
        "a@day" = "date"
        "a@on" = { type = "date", format = "%d.%m.%Y" }
        "a@ok" = "bool"
        "a@stars" = { type = "int", max = -3 }
        "a@host" = { type = "ipaddress.IPv4Address", example = "192.0.2.1" }
        "a@method" = "http.HTTPMethod"
        """,
    )
    a = package.example(package.A)
    assert (a.text, a.size, a.tags, a.stars, a.ok) == (1900, "s", ["tags"], -3, True)
    assert (a.host, a.method) == (IPv4Address("192.0.2.1"), HTTPMethod.CONNECT)
    assert (type(a.price), type(a.day), type(a.on)) == (Decimal, date, date)
    assert a.more is None and "days" not in a.to_xml()
    assert package.Document(a).validate() == []


def test_each_call_gives_an_equal_element_of_its_own(bind):
    package = bind("<!ELEMENT a (b+)><!ELEMENT b EMPTY>")
    first, second = package.example(package.A), package.example(package.A)
    assert first == second and first.bs[0] is not second.bs[0]


@pytest.mark.parametrize("default", ["#REQUIRED", '"x"', '#FIXED "x"'])
def test_ids_are_distinct_and_a_reference_gets_its_target(bind, default):
    dtd = f"""<!ELEMENT a (b?, use)><!ELEMENT b EMPTY><!ATTLIST b id ID #IMPLIED>
    <!ELEMENT use EMPTY><!ATTLIST use of IDREF {default}>
    <!ELEMENT pair (c, c)><!ELEMENT c EMPTY><!ATTLIST c id ID #REQUIRED>"""
    package = bind(dtd)
    a, pair = package.example(package.A), package.example(package.Pair)
    assert a.use.of == a.b.id and is_valid(package, a, dtd)
    assert pair.cs[0].id != pair.cs[1].id and is_valid(package, pair, dtd)


def test_a_reference_in_the_settings_gets_its_target(bind):
    package = bind(
        """<!ELEMENT shop (customer*, order+)>
        <!ELEMENT customer EMPTY><!ATTLIST customer number CDATA #REQUIRED>
        <!ELEMENT order EMPTY><!ATTLIST order by CDATA #REQUIRED>""",
        'keys = ["customer@number"]\ntypes."customer@number" = "int"\nreferences."order@by" = "customer"',
    )
    shop = package.example(package.Shop)
    assert (shop.customers[0].number, shop.orders[0].by) == (1, "1")
    assert package.Document(shop).validate() == []


def test_what_has_no_example_is_avoided_or_refused(bind):
    doubling = "".join(f"<!ELEMENT d{n} (d{n + 1}, d{n + 1})>" for n in range(40))
    package = bind(
        f"""<!ELEMENT a (loop | host | d0 | (d40, d40))><!ELEMENT loop (loop)>
        <!ELEMENT host (#PCDATA)>{doubling}<!ELEMENT d40 EMPTY>""",
        'types.host = "ipaddress.IPv4Address"',
    )
    assert names(package.example(package.A)) == ["a", "d40", "d40"]
    for kind in (package.Loop, package.Host, package.D0):
        with pytest.raises(package.XmlError, match=f"no example of <{kind.xml_name}>"):
            package.example(kind)
    with pytest.raises(TypeError, match="the class of one element"):
        package.example(package.Element)
