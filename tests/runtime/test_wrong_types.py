"""A value of the wrong type is refused by every way of writing, and never spelt by `repr`."""

import io
from decimal import Decimal
from fractions import Fraction

import pytest

from support import bind

DTD = """<!ELEMENT book (alias)> <!ELEMENT alias (#PCDATA)>
<!ATTLIST alias of CDATA #IMPLIED words NMTOKENS #IMPLIED kind (a | b) "a"
  count CDATA #IMPLIED price CDATA #IMPLIED weight CDATA #IMPLIED>"""
SETTINGS = """[types]
"alias@count" = "int"
"alias@price" = "Decimal"
"alias@weight" = "float"
"""
XML = b'<book><alias of="x">old</alias></book>'


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("book"), DTD, SETTINGS)


def ways_of_writing(m, spoil):
    def spoilt(alias):
        spoil(alias)
        return alias

    def write(check):
        with m.writer(io.BytesIO(), m.Book(alias=m.Alias()), check=check) as out:
            out.write(spoilt(m.Alias()))

    spoil((loaded := m.loads(XML)).root.alias)
    new = m.Document(m.Book(alias=spoilt(m.Alias())))
    for document in loaded, new:
        assert ["expected" in problem.message for problem in document.validate()] == [
            True
        ]
        yield document.to_bytes
        yield document.root.to_xml
        yield document.root.to_dict
        yield lambda document=document: document.save(io.BytesIO(), check=False)
    yield lambda: write(True)
    yield lambda: write(False)
    yield lambda: m.rewrite(io.BytesIO(XML), io.BytesIO(), m.Alias, spoilt, check=False)


@pytest.mark.parametrize("field", ["text", "of", "words", "kind", "count", "price"])
@pytest.mark.parametrize("value", ["an element", b"tea", [["a"], None], {"a": 1}])
def test_the_field_is_named(m, field, value):
    value = m.Alias("Tea") if value == "an element" else value
    for write in ways_of_writing(m, lambda alias: setattr(alias, field, value)):
        with pytest.raises(m.XmlError, match=f"<alias> {field}: expected"):
            write()


@pytest.mark.parametrize("value", [b"tea", None, 7])
def test_an_undeclared_attribute_is_a_string(m, value):
    for write in ways_of_writing(m, lambda a: a.extra.attributes.update(new=value)):
        with pytest.raises(m.XmlError, match=r"attributes\[.new.\]: expected text"):
            write()


def test_a_number_of_another_class_is_written_only_in_place_of_a_number(m):
    alias = m.Alias(count=Fraction(4), price=5, weight=Decimal("1.5"))
    assert alias.to_xml() == '<alias count="4" price="5" weight="1.5"/>'
    with pytest.raises(
        m.XmlError, match="<alias> text: expected text, found a Python int"
    ):
        m.Alias(7).to_xml()


@pytest.mark.parametrize("value", [1.5, float("nan"), float("inf")])
def test_a_float_is_no_integer_unless_it_is_whole(m, value):
    assert m.Alias(count=2.0).to_xml() == '<alias count="2"/>'
    for write in ways_of_writing(m, lambda alias: setattr(alias, "count", value)):
        with pytest.raises(m.XmlError, match="<alias> count: expected an integer"):
            write()


def test_a_child_that_is_its_text_is_refused_too(tmp_path):
    plain = bind(
        tmp_path, "<!ELEMENT a (city)><!ELEMENT city (#PCDATA)>", "plain-text = true"
    )
    root = plain.loads("<a><city>Leeds</city></a>").root
    with pytest.raises((plain.XmlError, TypeError), match="city"):
        root.city = b"York"
        root.to_xml()


def test_a_name_in_place_of_a_class_says_which_class_to_pass(m):
    document = m.loads(XML)
    for call in (
        document.iter,
        document.find,
        lambda name: list(document.walk(name)),
        lambda name: document.get(name, "x"),
        lambda name: document.ancestor(document.root, name),
        lambda name: document.retag(document.root.alias, name),
        lambda name: document.parse(name, "<alias/>"),
        lambda name: document.wrap_text("x", name),
        lambda name: document.wrap_text("x", m.Alias, skip=name),
        lambda name: document.root.to_text(skip=name),
        lambda name: list(m.stream(io.BytesIO(XML), name)),
        lambda name: m.rewrite(io.BytesIO(XML), io.BytesIO(), name, print),
    ):
        with pytest.raises(
            TypeError, match='pass the class Alias, not the name "alias"'
        ):
            call("alias")


@pytest.mark.parametrize("key", [None, b"tea", ["tea"]])
def test_a_new_key_is_not_spelt_by_repr(tmp_path, key):
    dtd = "<!ELEMENT a EMPTY><!ATTLIST a id ID #REQUIRED to IDREF #IMPLIED>"
    document = bind(tmp_path, dtd).loads(text := b'<a id="x" to="x"/>')
    with pytest.raises(TypeError, match="a key is a str or an int"):
        document.rename(document.root, key)
    with pytest.raises(TypeError, match="a key is a str or an int"):
        document.uses(document.root)[0].replace(key)
    assert document.to_bytes() == text
