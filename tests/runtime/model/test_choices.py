"""A choice of single children, such as `(iban | card)`."""

import dataclasses
import inspect
import re

import pytest

import support
from support import is_formatted, mypy, pyright, quietly, ruff, write

DTD = """
<!ELEMENT pay (note?, (iban | card), (tip | fee)*)>
<!ATTLIST pay amount CDATA #REQUIRED date CDATA #IMPLIED>
<!ELEMENT ship ((self | overload)?, required)>
<!ELEMENT iban (#PCDATA)><!ELEMENT card (#PCDATA)><!ELEMENT note (#PCDATA)>
<!ELEMENT tip EMPTY><!ELEMENT fee EMPTY>
<!ELEMENT self EMPTY><!ELEMENT overload EMPTY><!ELEMENT required EMPTY>
"""
XML = """<pay amount="1">
  <note>n</note>
  <!-- how -->
  <iban>GB00</iban>
  <tip/>
</pay>"""
BOTH = '<pay amount="1"><iban>a</iban><card>b</card></pay>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("choices")


@pytest.fixture(scope="module")
def shop(folder):
    return support.bind(folder, DTD, 'types."pay@date" = "date"')


def test_assigning_it_replaces_the_other_branch_in_its_place(shop):
    doc = shop.loads(XML)
    pay = doc.root
    assert pay.iban_or_card is pay.iban
    pay.iban_or_card = card = shop.Card("4")
    assert (pay.iban, pay.card, pay.iban_or_card) == (None, card, card)
    expected = XML.replace("<iban>GB00</iban>", "<card>4</card>")
    assert doc.to_bytes().decode() == expected


def test_a_wrong_value_changes_nothing(shop):
    doc = shop.loads(XML)
    for wrong in (shop.Note("n"), "GB00", None):
        with pytest.raises(TypeError, match=r"Pay\.iban_or_card takes Iban or Card"):
            doc.root.iban_or_card = wrong
    assert doc.to_bytes().decode() == XML


def test_an_optional_one_may_be_none(shop):
    ship = shop.Ship(self=shop.Self(), required=shop.Required())
    ship.self_or_overload = None
    assert (ship.self_or_overload, ship.to_xml()) == (None, "<ship><required/></ship>")


def test_a_constructor_takes_one_branch(shop):
    iban, card = shop.Iban("a"), shop.Card("b")
    pay = shop.Pay(amount="1", iban_or_card=iban)
    assert pay == shop.Pay(amount="1", iban=iban, card=None)
    assert dataclasses.replace(pay, iban_or_card=card).to_dict() == {
        "amount": "1",
        "card": {"text": "b"},
    }
    for build in (
        lambda: shop.Pay(amount="1", iban=iban, card=card),
        lambda: shop.Pay(amount="1", iban=iban, iban_or_card=card),
        lambda: dataclasses.replace(pay, card=card),
    ):
        with pytest.raises(shop.XmlError, match="only one of iban and "):
            build()


def test_a_file_or_a_dictionary_with_both_still_opens(shop):
    pay = quietly(shop.Pay.from_xml, BOTH)
    assert shop.Pay.from_dict(pay.to_dict()).to_xml() == BOTH
    assert dataclasses.replace(pay, amount="1").to_xml() == BOTH
    with pytest.raises(shop.XmlError, match="has <iban> and <card>"):
        pay.iban_or_card  # noqa: B018
    pay.iban_or_card = pay.card
    assert pay.to_xml() == '<pay amount="1"><card>b</card></pay>'
    with pytest.raises(shop.XmlError, match="lacks its required <iban> or <card>"):
        shop.Pay(amount="1").iban_or_card  # noqa: B018


def test_which_models_have_one_and_what_it_is_called(bind):
    long = "some-long-name | another-long-name"
    models = {
        "(a | (b | c))": {"a_or_b_or_c": "A | B | C"},
        "(a? | b)": {"a_or_b": "A | B | None"},
        "(((a | b), c) | d)": {"a_or_b": "A | B | None"},
        "((a | b), (%way;))": {"a_or_b": "A | B", "way": "Way"},
        f"({long})": {"child": "SomeLongName | AnotherLongName"},
        f"(a, ({long}))": {"item_after_a": "SomeLongName | AnotherLongName"},
        "((a | b), a-or-b)": {"a_or_b_content": "A | B"},
        "(d | a)": {"pinned": "D | A"},
        "(a | b+)": {},
        "(a | (b, c))": {},
        "((a | b) | (a, b))": {},
    }
    names = ["a", "b", "c", "d", "a-or-b", *long.split(" | ")]
    dtd = '<!ENTITY % way "c | d">' + "".join(f"<!ELEMENT {n} EMPTY>" for n in names)
    dtd += "".join(f"<!ELEMENT m{at} {model}>" for at, model in enumerate(models))
    package = bind(dtd, 'names."m7/(a)" = "pinned"')
    source = inspect.getsource(package.model)
    for at, expected in enumerate(models.values()):
        body = re.search(rf"(?s)class M{at}\(.*?(\n@|\Z)", source)[0]
        assert dict(re.findall(r"(\w+): OneOf\[(.*?)\]", body)) == expected


USE = """\
import dataclasses, datetime, typing
from pkg import Card, Iban, Pay, Required, Self, Ship, Overload, Tip

iban, card = Iban("a"), Card("b")
pay = Pay(amount="1", iban=iban, date=datetime.date.today(), tips=[Tip()])
pay = Pay(amount="1", iban_or_card=pay.iban_or_card, items=iter([Tip()]))
pay = dataclasses.replace(pay, iban_or_card=card)
ship = Ship(required=Required())
ship = Ship(required=Required(), self=ship.self)
match pay.iban_or_card:
    case Iban() | Card():
        pass
    case other:
        typing.assert_never(other)
Pay(amount="1")  # wrong
Pay(amount="1", iban=iban, card=card)  # wrong
Pay(iban=iban)  # wrong
Pay(amount=1, card=card)  # wrong
Ship(required=Required(), self=Self(), overload=Overload())  # wrong
pay.iban_or_card = None  # wrong
"""


def test_type_checkers_refuse_two_branches_or_none(shop, folder):
    write(folder, {"use.py": USE})
    lines = enumerate(USE.splitlines(), 1)
    wrong = {("use.py", at) for at, line in lines if line.endswith("# wrong")}
    errors = re.findall(r"(?m)^(.*?):(\d+): error", mypy("use.py", cwd=folder))
    assert {(file, int(line)) for file, line in errors} == wrong
    assert {each[:2] for each in pyright("use.py", "pkg", cwd=folder)} == wrong
    assert ruff("pkg", cwd=folder) == "" and is_formatted(folder / "pkg")
