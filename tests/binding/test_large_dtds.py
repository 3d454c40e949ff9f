"""The shapes of class that large DTDs call for, each on a small DTD."""

import dataclasses

import pytest

import support
from support import run, write


def empty(names):
    return "".join(f"<!ELEMENT {name} EMPTY>" for name in names.split())


ITEM = """<!ELEMENT item (code+, form, (series, code*)?)>
<!ELEMENT code (#PCDATA)> <!ELEMENT form (#PCDATA)> <!ELEMENT series (#PCDATA)>"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("single"), ITEM)


@pytest.mark.parametrize("codes", [1, 100])
def test_a_child_that_occurs_once_is_a_single_value_within_a_list(m, codes):
    start = "<item>" + "<code>1</code>" * codes
    document = m.loads(f"{start}<form>BC</form></item>")
    item = document.root
    assert (item.form.text, item.series) == ("BC", None)
    item.series, item.form = m.Series("S"), m.Form("BB")
    assert (
        document.to_bytes().decode()
        == f"{start}<form>BB</form><series>S</series></item>"
    )
    item.series = None
    assert document.to_bytes().decode() == f"{start}<form>BB</form></item>"


def test_a_single_child_is_an_argument_of_the_constructor(m):
    item = m.Item(series=m.Series("S"), form=m.Form("F"), codes=[m.Code("1")])
    assert (
        item.to_xml() == "<item><code>1</code><form>F</form><series>S</series></item>"
    )
    other = dataclasses.replace(item, form=m.Form("G"), series=None)
    assert other.to_xml() == "<item><code>1</code><form>G</form></item>"
    assert item.form.text == "F"


def test_a_missing_required_child_raises_until_it_is_assigned(m):
    item = m.loads("<item><code>1</code></item>").root
    with pytest.raises(m.XmlError, match=r"lacks its required <form>.*assign \.form"):
        item.form  # noqa: B018
    with pytest.raises(TypeError, match=r"Item\.form takes Form, not str"):
        item.form = "BC"
    item.form = m.Form("BC")
    assert m.Document(item).validate() == []


def test_single_children_fixed_values_and_unions_are_typed(tmp_path):
    dtd = """<!ENTITY % leaf "form | series"> <!ELEMENT r (%leaf; | item)*>
    <!ATTLIST r version CDATA #FIXED "2.1">"""
    support.bind(tmp_path, dtd + ITEM)
    program = """from typing import Literal, assert_type
import pkg
item = pkg.Item(form=pkg.Form("BC"), series=None)
assert_type(item.form, pkg.Form)
assert_type(item.series, pkg.Series | None)
assert_type(pkg.R().version, Literal["2.1"])
item.form = None
assert_type(next(item.iter(pkg.Leaf)), pkg.Form | pkg.Series)
assert_type(next(pkg.Document(item).walk(pkg.Leaf))[0], pkg.Form | pkg.Series)
assert_type(next(pkg.stream("r.xml", pkg.Leaf)), pkg.Form | pkg.Series)
"""
    write(tmp_path, {"use.py": program})
    assert [line[:9] for line in support.mypy("use.py", cwd=tmp_path).splitlines()] == [
        "use.py:7:"
    ]
    assert [found[:2] for found in support.pyright("use.py", cwd=tmp_path)] == [
        ("use.py", 7)
    ]


def test_a_union_selects_its_members(m, tmp_path):
    write(tmp_path, {"i.xml": "<item><code/><form/><series/></item>"})
    document, union = m.load(tmp_path / "i.xml"), m.Form | m.Series
    expected = [m.Form(), m.Series()]
    assert [*document.iter(union)] == [*m.stream(tmp_path / "i.xml", union)] == expected
    assert [element for element, _ in document.walk(union)] == expected


LISTS = """<!ENTITY % block "p | figure">
<!ELEMENT r ((first-author | first-editor | first-translator)*, title, (%block;)*, (a | b)*,
             (long-footnote | long-endnote | long-glossary)*)>
""" + empty(
    "p figure title a b first-author first-editor first-translator long-footnote long-endnote long-glossary"
)


def field_names(cls):
    return [field.name for field in dataclasses.fields(cls)]


def test_several_lists_are_named_after_entity_members_or_place(tmp_path):
    assert field_names(support.bind(tmp_path, LISTS).R) == [
        "leading_items",
        "title",
        "block_items",
        "a_or_b_items",
        "items_after_b",
    ]


def test_a_child_keeps_its_name_against_a_list(tmp_path):
    m = support.bind(
        tmp_path, "<!ELEMENT r (head, (item | label)*)>" + empty("head item label")
    )
    assert field_names(m.R) == ["head", "item_or_label_items"]
    assert m.R(head=m.Head(), items=[m.Item()], labels=[m.Label()]).items == [m.Item()]


def test_any_name_can_be_pinned(tmp_path):
    settings = """[names]
"r/(figure)" = "items_2"
"*/(a)" = "items_3"
"r@title" = "title"
Block = "Paragraphs"
"""
    m = support.bind(tmp_path, LISTS + "<!ATTLIST r title CDATA #IMPLIED>", settings)
    assert field_names(m.R)[:5] == [
        "title",
        "leading_items",
        "title_element",
        "items_2",
        "items_3",
    ]
    assert m.Paragraphs == m.P | m.Figure


def test_a_pin_that_matches_nothing_is_refused(tmp_path):
    write(tmp_path, {"r.dtd": LISTS, "r.toml": '[names]\nBlok = "B2"'})
    done = run("generate", "r.dtd", "--settings=r.toml", "--out=pkg", cwd=tmp_path)
    assert (
        'r.toml:2: "Blok" matches no element or type; did you mean "Block"?'
        in done.stderr
    )


def test_a_class_derives_only_from_the_entities_that_it_uses(tmp_path):
    dtd = """<!ENTITY % core "id ID #IMPLIED lang CDATA #IMPLIED">
    <!ENTITY % title-atts "%core; use CDATA #IMPLIED">
    <!ENTITY % sec-atts "%core; use CDATA #IMPLIED">
    <!ATTLIST title %title-atts;> <!ATTLIST subtitle %title-atts;> <!ATTLIST sec %sec-atts;>
    <!ATTLIST year id ID #IMPLIED lang CDATA #IMPLIED>"""
    m = support.bind(tmp_path, dtd + empty("title subtitle sec year"))
    assert [cls.__bases__ for cls in (m.Title, m.TitleAtts, m.Sec, m.Year)] == [
        (m.TitleAtts,),
        (m.Core,),
        (m.Core,),
        (m.Element,),
    ]


def test_attributes_that_many_classes_repeat_stand_once(tmp_path):
    names = [f"e{number}" for number in range(20)]
    dtd = "".join(
        f'<!ATTLIST {name} case CDATA #IMPLIED stamp CDATA #IMPLIED ref NMTOKEN #FIXED "{name}">'
        for name in names
    )
    m = support.bind(tmp_path, dtd + empty(" ".join(names)))
    assert (tmp_path / "pkg/model.py").read_text().count("stamp:") == 1
    assert field_names(m.E3) == ["case", "stamp", "ref"]
    assert repr(m.E3.from_xml('<e3 ref="e3" stamp="1"/>')) == "E3(stamp='1')"


def test_a_value_that_contradicts_fixed_is_unreadable_and_kept(tmp_path):
    m = support.bind(tmp_path, '<!ELEMENT r EMPTY><!ATTLIST r v CDATA #FIXED "1">')
    with pytest.warns(m.DriftWarning):
        document = m.loads('<r v="2"/>')
    with pytest.raises(m.XmlError, match='expected "1", found "2"'):
        document.root.v  # noqa: B018
    assert document.root.to_xml() == '<r v="2"/>'
    assert len(document.validate()) == 1
    assert m.R.from_dict(document.root.to_dict()) == document.root


def test_a_long_content_model_is_shortened_by_its_entities(tmp_path):
    names = [f"inline-{number}" for number in range(30)]
    dtd = f"""<!ENTITY % inline "{' | '.join(names)}">
    <!ENTITY % p-model "(#PCDATA | %inline; | note)*">
    <!ELEMENT p %p-model;> <!ELEMENT note (p, (%inline;)+)>"""
    m = support.bind(tmp_path, dtd + empty(" ".join(names)))
    assert m.P.__doc__ == "`<p>`: (#PCDATA | %inline; | note)*"
    assert m.Note.__doc__ == "`<note>`: (p, (%inline;)+)"
