"""The setting `plain-text`: a child that holds only text is its value."""

import copy
import dataclasses
import pickle
from datetime import date

import jsonschema
import pytest

import support
from dtdbind.errors import DtdbindError
from support import mypy, pyright, quietly, write

DTD = """
<!ELEMENT address (city, zip?, tag*, day*, (iban | card)?, label?, note?, (a | b)*)>
<!ELEMENT city (#PCDATA)><!ELEMENT zip (#PCDATA)><!ELEMENT tag (#PCDATA)>
<!ELEMENT day (#PCDATA)><!ELEMENT iban (#PCDATA)><!ELEMENT card (#PCDATA)>
<!ELEMENT a (#PCDATA)><!ELEMENT b (#PCDATA)>
<!ELEMENT label (#PCDATA)><!ATTLIST label lang CDATA #IMPLIED>
<!ELEMENT note (#PCDATA | city)*>
"""
TYPES = '[types]\nzip = "int"\nday = "date"'
XML = """<address>
  <city>Le&#101;ds <!-- north --> West</city>
  <zip>007</zip>
  <tag><![CDATA[b]]></tag>
  <!-- the first -->
  <tag >a</tag>
</address>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plain")


@pytest.fixture(scope="module")
def shop(folder):
    return support.bind(folder, DTD, f"plain-text = true\n{TYPES}")


def test_reading_constructing_and_showing(shop):
    address = shop.loads(XML).root
    assert (address.city, address.zip, address.iban) == ("Leeds  West", 7, None)
    assert address.tags == ["b", "a"] and address.tags[::-1] == ["a", "b"]
    assert address == shop.Address(city="Leeds  West", zip=7, tags=iter("ba"))
    assert repr(address) == "Address(city='Leeds  West', zip=7, tags=['b', 'a'])"
    match address:
        case shop.Address(zip=7, tags=[first, *_]):
            assert first == "b"
        case _:
            pytest.fail("no match")


def test_what_stays_an_element(shop):
    address = shop.Address.from_xml(
        "<address><city/><card>4</card><label>l</label><note><city>c</city></note><a>x</a></address>"
    )
    assert (address.city, address.card) == ("", "4")
    assert address.iban_or_card == shop.Card("4")
    assert (address.label, address.as_) == (shop.Label("l"), [shop.A("x")])
    assert address.note.children == [shop.City("c")]


def test_the_element_stays_in_the_tree(shop):
    doc = shop.loads(XML)
    zip_element = doc.find(shop.Zip)
    doc.root.zip = 8
    assert (zip_element.text, doc.position(zip_element).line) == (8, 3)
    zip_element.text = 9
    assert doc.root.zip == 9
    doc.remove(zip_element)
    assert doc.root.zip is None


B, A = "  <tag><![CDATA[b]]></tag>\n", "  <!-- the first -->\n  <tag >a</tag>\n"
C = "  <tag>c</tag>\n"


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        ("a.zip = 7; a.city = a.city; a.tags = a.tags; a.tags = ['b', 'a']", "", ""),
        ("a.city = a.city.replace('West', 'East')", "West", "East"),
        ("a.zip = None", "  <zip>007</zip>\n", ""),
        ("a.card = '4'", A, A + "  <card>4</card>\n"),
        ("a.tags.append('c')", A, A + C),
        ("a.tags += ['c']", A, A + C),
        ("a.tags = ['c', 'b', 'a']", B, C + B),
        ("a.tags[1] = 'c'", ">a<", ">c<"),
        ("a.tags.remove('b')", B, ""),
        ("a.tags = sorted(a.tags)", B + A, A + B),
        ("a.tags.reverse()", B + A, A + B),
    ],
)
def test_a_save_changes_only_what_was_edited(shop, edit, old, new):
    doc = shop.loads(XML)
    exec(edit, {"a": doc.root})
    assert doc.to_bytes().decode() == XML.replace(old, new)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("a.city = shop.Tag('x')", "Address.city takes str, not Tag"),
        ("a.city = None", "Address.city takes str, not None"),
        ("a.zip = '7'", "Address.zip takes int, not str"),
        ("a.tags = 'new'", "Address.tags takes a list of str, not str"),
        ("a.tags = None", "Address.tags takes a list of str, not None"),
        ("a.tags.extend(['c', 1])", "Address.tags takes str, not int"),
    ],
)
def test_a_value_of_another_type_is_refused(shop, edit, message):
    doc = shop.loads(XML)
    with pytest.raises(TypeError, match=message):
        exec(edit, {"a": doc.root, "shop": shop})
    assert doc.to_bytes().decode() == XML


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, dataclasses.replace])
def test_a_copy_keeps_the_spelling_and_shares_no_value(shop, duplicate):
    doc = shop.loads(XML)
    original = doc.root
    doc.root = twin = duplicate(original)
    assert doc.to_bytes().decode() == XML
    twin.city, twin.tags[0] = "York", "c"
    assert original == shop.loads(XML).root != twin


def test_replace_and_pickle(shop):
    doc = shop.loads(XML)
    doc.root = dataclasses.replace(doc.root, zip=8, tags=["b", "a", "c"])
    assert doc.to_bytes().decode() == XML.replace("007", "8").replace(A, A + C)
    assert pickle.loads(pickle.dumps(doc.root)) == doc.root
    assert pickle.loads(pickle.dumps(doc.root.tags)) == ["b", "a", "c"]


def test_a_value_that_is_missing_or_ill_typed_raises_until_it_is_assigned(shop):
    xml = "<address><zip>x</zip><day>soon</day></address>"
    doc = quietly(shop.loads, xml)
    address = doc.root
    for read in (lambda: address.city, lambda: address.zip, lambda: address.days[0]):
        with pytest.raises(shop.XmlError, match=r"assign (\.city|its value)"):
            read()
    assert repr(address) == (
        "Address(city=<missing>, zip=<unreadable 'x'>, days=[<unreadable 'soon'>])"
    )
    assert shop.Address.from_dict(address.to_dict()).to_xml() == xml
    address.city, address.zip, address.days = "Leeds", 7, [date(2024, 3, 9)]
    assert doc.validate() == []


def test_dictionaries_have_the_value_and_may_have_the_element(shop, bind):
    xml = (
        '<address><city/><zip>7</zip><tag x="1">a</tag><day>2024-03-09</day></address>'
    )
    address = quietly(shop.Address.from_xml, xml)
    data = address.to_dict()
    odd = {"text": "a", "extra": {"attributes": {"x": "1"}}}
    assert data == {"city": "", "zip": 7, "tags": [odd], "days": ["2024-03-09"]}
    wrapped = quietly(bind(DTD, TYPES).Address.from_xml, xml)
    for each in (data, wrapped.to_dict()):
        assert shop.Address.from_dict(each) == address
        jsonschema.validate(each, shop.json_schema(shop.Address))
    assert address.to_dict(flat=True) == wrapped.to_dict(flat=True)
    with pytest.raises(shop.XmlError, match=r"Address\.zip: expected an integer"):
        shop.Address.from_dict({"city": "", "zip": "7"})


def test_a_list_of_elements_turns_it_on_for_those(bind):
    address = bind(DTD, 'plain-text = ["city"]').Address
    assert repr(address.from_xml("<address><city>c</city><zip>1</zip></address>")) == (
        "Address(city='c', zip=Zip(text='1'))"
    )
    with pytest.raises(DtdbindError, match='"label" matches no text-only element'):
        bind(DTD, 'plain-text = ["label"]')


def test_generate_mentions_it_for_a_new_package_to_which_it_would_apply(tmp_path):
    write(tmp_path, {"a.dtd": DTD, "b.dtd": "<!ELEMENT a (#PCDATA | a)*>"})

    def is_mentioned(dtd, out):
        return (
            "plain-text"
            in support.run("generate", dtd, "--out", out, cwd=tmp_path).stdout
        )

    assert [is_mentioned("a.dtd", "a"), is_mentioned("b.dtd", "b")] == [True, False]
    assert not is_mentioned("a.dtd", "b")


def test_type_checkers_see_the_values(shop, folder):
    use = """\
from collections.abc import MutableSequence
from typing import assert_type
import pkg

address = pkg.Address(city="Leeds", tags=["a"], card="4")
assert_type(address.zip, int | None)
assert_type(address.tags, MutableSequence[str])
assert_type(pkg.example(pkg.Address).city, str)
assert_type(pkg.differences(address, address)[0].path, str)
address.tags = sorted(address.tags)
address.city = pkg.City("York")
"""
    write(folder, {"use.py": use})
    assert [line[:10] for line in mypy("use.py", cwd=folder).splitlines()] == [
        "use.py:11:"
    ]
    assert [each[:2] for each in pyright("use.py", cwd=folder)] == [("use.py", 11)]
