"""Making elements by hand."""

import copy
import dataclasses
import inspect
import itertools
import pickle
import re
import typing

import pytest
from lxml import etree

import support
from support import mypy, pyright, write

DTD = """
<!ENTITY % common "id CDATA #IMPLIED lang CDATA #IMPLIED">
<!ENTITY % letter "a | b | c">
<!ELEMENT title (#PCDATA)>
<!ATTLIST title %common; level CDATA #REQUIRED>
<!ELEMENT year (#PCDATA)>
<!ELEMENT para (#PCDATA | a)*>
<!ATTLIST para %common;>
<!ELEMENT bag (%letter;)*>
<!ELEMENT box (%letter; | year)*>
<!ELEMENT entry (year+, (a, b+, c+)*)>
<!ELEMENT pairs ((a, b)+, c)>
<!ELEMENT a (#PCDATA)>
<!ELEMENT b (#PCDATA)>
<!ELEMENT c (#PCDATA)>
"""
SETTINGS = 'types.year = "int"'
USER = """
import dataclasses
from collections.abc import MutableSequence
from typing import assert_type

from pkg import A, B, Bag, Entry, Para, Title, Year

assert_type(Title("Intro", level="1").text, str)
assert_type(Year(2024).text, int)
assert_type(Para(["x", A("y")], id="p").children, list[str | A])
print(Para("x"), A(), A(text="y"))
bag = Bag(as_=[A()], bs=(B(text) for text in "xy"))
assert_type(bag.bs, MutableSequence[B])
assert_type(dataclasses.replace(bag, bs=[B()]), Bag)
Entry(years=[Year(1)], bs=bag.bs)
match Year(1):
    case Year(number):
        assert_type(number, int)
Bag(bs=[A()])  # wrong
Bag([A()])  # wrong
Year("2024")  # wrong
Year()  # wrong
Title("Intro", "1")  # wrong
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("constructors")


@pytest.fixture(scope="module")
def pkg(folder):
    return support.bind(folder, DTD, SETTINGS)


def texts(element):
    return "".join(etree.fromstring(element.to_xml()).itertext())


def test_text_and_mixed_content_need_no_keyword(pkg):
    assert pkg.Title("Intro", level="1").to_xml() == '<title level="1">Intro</title>'
    assert pkg.Year(2024) == pkg.Year(text=2024)
    assert pkg.Para("one two").children == ["one two"]
    assert pkg.Para(["x", pkg.A("y")]).to_xml() == "<para>x<a>y</a></para>"
    match pkg.Title("Intro", level="1"):
        case pkg.Title(text, level=level):
            assert (text, level) == ("Intro", "1")
    with pytest.raises(TypeError, match=r"Title.*'level'"):
        pkg.Title("Intro")


def test_the_type_hints_of_a_class_are_its_public_members(pkg):
    hints = typing.get_type_hints(pkg.Year)
    assert hints == {"xml_name": typing.ClassVar[str], "text": int}


def test_views_fill_a_list_of_any_order_in_the_order_given(pkg):
    bag = pkg.Bag(cs=[pkg.C("1")], as_=(pkg.A(text) for text in "23"))
    assert bag.children == [pkg.C("1"), pkg.A("2"), pkg.A("3")]
    with pytest.raises(TypeError, match="'years'"):
        pkg.Bag(years=[])


@pytest.mark.parametrize("counts", [(1, 1, 1), (2, 2, 2), (2, 5, 3), (3, 3, 7)])
def test_views_given_in_any_order_make_valid_content(pkg, folder, counts):
    dtd = etree.DTD(str(folder / "schema.dtd"))
    kinds = zip(["as_", "bs", "cs"], [pkg.A, pkg.B, pkg.C], counts, strict=True)
    given = [
        (name, [kind(str(n)) for n in range(count)]) for name, kind, count in kinds
    ]
    for order in itertools.permutations(given):
        entry = pkg.Entry(**dict(order))
        entry.years.append(pkg.Year(1))
        assert dtd.validate(etree.fromstring(entry.to_xml())), entry.to_xml()
        assert [(name, list(getattr(entry, name))) for name, _ in given] == given


def test_long_views_are_paired_up(pkg):
    pairs = pkg.Pairs(
        bs=[pkg.B("b") for _ in range(3000)],
        as_=[pkg.A("a") for _ in range(3000)],
        c=pkg.C(),
    )
    assert texts(pairs) == "ab" * 3000


def test_views_that_no_order_suits_lose_nothing(pkg):
    entry = pkg.Entry(as_=[pkg.A("a")] * 90, bs=[pkg.B("b")] * 80, cs=[pkg.C("c")] * 99)
    assert sorted(texts(entry)) == sorted("a" * 90 + "b" * 80 + "c" * 99)


def test_replace_keeps_the_order_and_takes_a_view(pkg):
    bag = pkg.Bag.from_xml("<bag><b>1</b><a>2</a><b>3</b></bag>")
    assert texts(dataclasses.replace(bag)) == "123"
    assert texts(dataclasses.replace(bag, as_=[pkg.A("4")])) == "143"
    assert texts(dataclasses.replace(bag, children=[pkg.C("5")])) == "5"
    assert texts(bag) == "123"
    assert dataclasses.replace(pkg.Year(1), text=2) == pkg.Year(2)


def test_copies_are_equal(pkg):
    box = pkg.Box(years=[pkg.Year(1)], bs=[pkg.B("x")])
    assert (
        copy.copy(box) == copy.deepcopy(box) == pickle.loads(pickle.dumps(box)) == box
    )


def test_a_class_is_a_slotted_dataclass_before_and_after_its_first_use(bind):
    pkg = bind(DTD, SETTINGS)
    for _ in range(2):
        names = [field.name for field in dataclasses.fields(pkg.Title)]
        assert names == ["id", "lang", "level", "text"] == [*pkg.Title.__slots__]
        assert [field.name for field in dataclasses.fields(pkg.Bag)] == ["children"]
        assert "bs" in inspect.signature(pkg.Box).parameters
        assert not hasattr(pkg.Para(), "__dict__")


def test_the_constructor_can_first_be_bound_to_its_class(bind):
    """That is how `inspect.signature` gets it in later versions of Python."""
    cls = bind(DTD, SETTINGS).Box
    constructor = vars(cls)["__init__"].__get__(cls, type(cls))
    assert "bs" in inspect.signature(constructor).parameters


def test_a_subclass_can_add_to_the_constructor(bind):
    pkg = bind(DTD, SETTINGS)

    class Loud(pkg.A):
        def __init__(self, text):
            super().__init__(text.upper())

    @dataclasses.dataclass(kw_only=True)
    class Noted(pkg.B):
        note: str = ""

    assert [Loud(text).text for text in "xy"] == ["X", "Y"]
    assert (Noted("x", note="n").note, Noted().to_xml()) == ("n", "<b/>")


@pytest.mark.once
def test_type_checkers_know_the_arguments(pkg, folder):
    write(folder, {"user.py": USER})
    wrong = {at for at, line in enumerate(USER.split("\n"), 1) if "# wrong" in line}
    report = mypy("user.py", cwd=folder)
    assert set(map(int, re.findall(r":(\d+): error", report))) == wrong, report
    found = pyright("user.py", cwd=folder)
    assert {line for _, line, _ in found} == wrong, found


def test_the_arguments_that_were_passed_count_on_each_call(bind):
    pkg = bind('<!ELEMENT r EMPTY><!ATTLIST r a CDATA "1" tuple CDATA "2">')
    for _ in range(2):
        assert pkg.R(a="1", tuple="2").to_xml() == '<r a="1" tuple="2"/>'
        assert pkg.R(a="1").to_xml() == '<r a="1"/>'
        assert pkg.R().to_xml() == "<r/>"
        with pytest.raises(TypeError, match=r"'tupel'.*did you mean .tuple."):
            pkg.R(a="1", tupel="2")


def test_a_subclass_that_is_a_dataclass_keeps_its_extra_in_a_replace(pkg):
    @dataclasses.dataclass(kw_only=True)
    class Noted(pkg.B):
        note: str = ""

    noted = Noted("x", note="n", extra=pkg.Extra({"odd": "1"}))
    twin = dataclasses.replace(noted, text="y")
    assert (twin.note, twin.to_xml()) == ("n", '<b odd="1">y</b>')


def test_the_classes_of_a_large_dtd_have_no_metaclass_and_work_alike(bind):
    pkg = bind(DTD + "".join(f"<!ELEMENT e{n} EMPTY>" for n in range(100)), SETTINGS)
    assert "metaclass=slotted" in inspect.getsource(pkg.Title)
    assert type(pkg.Title) is type and not hasattr(pkg.Para(), "__dict__")
    assert pkg.Title("Intro", level="1").to_xml() == '<title level="1">Intro</title>'
    assert pkg.Bag(bs=[pkg.B("x")]).children == [pkg.B("x")]
