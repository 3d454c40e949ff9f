"""Methods and helpers from a binding's code file."""

import pickle
import subprocess
import sys
from datetime import date

import pytest

import support
from dtdbind.errors import DtdbindError
from support import is_formatted, mypy, pyright, ruff, run, write

DTD = """
<!ENTITY % common "id CDATA #IMPLIED lang CDATA #IMPLIED">
<!ELEMENT shop (note?, (item | sequence | exception)*)>
<!ELEMENT note (#PCDATA)>
<!ATTLIST note %common;>
<!ELEMENT item EMPTY>
<!ATTLIST item %common; price CDATA "1" date CDATA #IMPLIED list NMTOKENS #IMPLIED
               property CDATA #IMPLIED type CDATA #IMPLIED>
<!ELEMENT sequence EMPTY>
<!ELEMENT exception EMPTY>
"""
SETTINGS = """code = "mine.py"
types = { "item@price" = "int", "item@date" = "date" }
names = { "shop/item" = "stock" }
"""
SHOP = '<shop><note>é</note><item id="a" price="3" date="2024-03-09"/><item/></shop>'
CODE = '''"""This docstring stays behind."""

from __future__ import annotations

import datetime
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, cast

import pkg
from pkg import Item as Ware

TAX = 2
_S = TypeVar("_S", bound="pkg.Shop")


def _noted(method: Callable[[_S], int]) -> Callable[[_S], int]:
    return functools.wraps(method)(lambda shop: method(shop) + 100)


KINDS = (pkg.Note, Ware)
BANNER = """
from here import nothing
    pkg.Item é
"""


class Bill(NamedTuple):
    """What `wares` cost | in all."""

    total: int
    wares: Sequence["pkg.Item"]


class Shop(pkg.Shop):
    # The till rounds nothing.
    def bill(self, tax: int = TAX) -> pkg.Bill:
        """Add up the prices."""
        return pkg.Bill(_total(self) + tax, list(self.stock))

    def faults(self) -> list[pkg.Exception]:
        return list(self.exceptions)

    @_noted
    def padded(self) -> int:
        return self.bill().total

    @classmethod
    def of(cls, *prices: int) -> pkg.Shop:
        return pkg.Shop(items=[Ware(price=price) for price in prices])

    def __str__(self) -> str:
        return f"é {len(list(self.iter(pkg.Item)))} of {Shop.xml_name}{BANNER}"


class ItemMethods(Ware):
    @property
    def days(self) -> list[datetime.date]:
        """The date, if any."""
        return [self.date] if self.date else []

    @days.setter
    def days(self, days: list[datetime.date]) -> None:
        self.date = days[0]

    def kind(self) -> type[pkg.Element]:
        try:
            raise pkg.XmlError("no")
        except Exception:
            return cast("type[pkg.Element]", KINDS[1])

    def int(self) -> bool:
        return bool(self.price)


class Common(pkg.Common):
    def label(self) -> str:
        return self.id or "?"


def _total(pkg: pkg.Shop) -> int:
    total = 0
    for element in pkg.stock:
        total += element.price
    return total


# The end.
'''
USER = """
from datetime import date
from typing import assert_type

import pkg

shop = pkg.loads("").root
assert_type(shop.bill(), pkg.Bill)
assert_type(shop.bill().wares[0].days, list[date])
assert_type(shop.stock[0].price, int)
shop.bill("3")
"""


def bind(folder, code):
    write(folder, {"mine.py": code})
    return support.bind(folder, DTD, SETTINGS, roots=["shop"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("code")


@pytest.fixture(scope="module")
def pkg(folder):
    return bind(folder, CODE)


def test_loaded_and_new_elements_have_the_methods(pkg):
    shop = pkg.loads(SHOP).root
    assert shop.bill() == pkg.Bill(6, list(shop.stock))
    assert pickle.loads(pickle.dumps(shop.bill())) == shop.bill()
    assert pkg.Shop.of(5, 6).padded() == 113
    assert [item.days for item in shop.stock] == [[date(2024, 3, 9)], []]
    shop.stock[1].days = [date(2025, 1, 1)]
    assert shop.stock[1].to_xml() == '<item date="2025-01-01"/>'
    assert not hasattr(shop, "__dict__")


def test_an_attribute_set_passes_its_methods_on(pkg):
    shop = pkg.loads(SHOP).root
    assert (shop.note.label(), shop.stock[0].label()) == ("?", "a")


def test_names_and_strings_keep_their_meaning(pkg):
    assert pkg.Item().kind() is pkg.Item
    assert (
        str(pkg.Shop.of(1)) == "é 1 of shop\nfrom here import nothing\n    pkg.Item é\n"
    )


def test_the_copy_keeps_comments_and_passes_black_and_ruff(pkg, folder):
    model = (folder / "pkg" / "model.py").read_text("utf-8")
    assert "    # The till rounds nothing.\n    def bill" in model
    helpers = (folder / "pkg" / "user_code.py").read_text("utf-8")
    assert helpers.endswith("# The end.\n")
    for helper in ("KINDS =", "class Bill", "def _total"):
        assert helper in helpers and helper not in model
    assert is_formatted(folder / "pkg")
    assert ruff("--ignore=UP037", "pkg", cwd=folder) == ""


def test_the_file_its_copy_and_their_users_are_type_checked(pkg, folder):
    write(folder, {"user.py": USER})
    (line,) = mypy("mine.py", "user.py", "pkg", cwd=folder).splitlines()
    assert line.startswith("user.py:11: error:")
    found = pyright("mine.py", "user.py", "pkg", cwd=folder)
    assert [each[:2] for each in found] == [("user.py", 11)], found


def test_the_reference_lists_members_and_result_types(pkg, folder):
    lines = (folder / "pkg" / "REFERENCE.md").read_text("utf-8").splitlines()
    assert "| `bill(tax: int=TAX)` | `Bill` | Add up the prices. |" in lines
    assert [line for line in lines if "`days" in line] == [
        "| `days` | `list[datetime.date]` | The date, if any. |"
    ]
    assert lines[lines.index("### Bill") + 2] == r"What `wares` cost \| in all."
    assert "| `total` | `int` |  |" in lines


def test_the_file_is_never_run_and_serves_a_package_of_any_name(tmp_path):
    code = "from a.b import Shop\nclass M(Shop):\n\tdef one(self): return 1\nopen('ran', 'w')\n"
    data = b"\xef\xbb\xbf" + code.replace("\n", "\r\n").encode()
    write(tmp_path, {"s.dtd": DTD, "s.toml": SETTINGS, "mine.py": data})
    command = ["generate", "s.dtd", "--settings", "s.toml", "--out", "other"]
    assert run(*command, cwd=tmp_path).returncode == 0
    assert not (tmp_path / "ran").exists()
    assert run(*command, "--check", cwd=tmp_path).returncode == 0
    write(tmp_path, {"mine.py": code.replace("return 1", "return 2")})
    assert "+        return 2" in run(*command, "--check", cwd=tmp_path).stdout
    (tmp_path / "mine.py").unlink()
    assert "mine.py: cannot read the file" in run(*command, cwd=tmp_path).stderr
    alone = [sys.executable, "-c", "import other; print(other.Shop().one())"]
    assert subprocess.check_output(alone, cwd=tmp_path).split() == [b"1"]


def test_rules_and_classes_may_stand_above_what_a_default_needs(tmp_path):
    code = """import enum
import pkg
from dtdbind import rule
@rule
def cheap(item: pkg.Item) -> list[str]:
    return ["is dear"] * (item.price > 2)
class Unit(enum.Enum):
    EURO = "€"
class M(pkg.Item):
    def tag(self, unit: pkg.Unit = pkg.Unit.EURO) -> str:
        return f"{self.price} {unit.value}"
"""
    pkg = bind(tmp_path, code)
    assert pkg.Item(price=3).tag(pkg.Unit.EURO) == "3 €"
    assert [each.message for each in pkg.loads(SHOP).validate()] == ["<item> is dear"]
    assert ruff("pkg", cwd=tmp_path) == ""


def test_a_field_of_the_files_own_class_keeps_its_name(tmp_path):
    code = """import time, typing, pkg
class Sale(typing.NamedTuple):
    time: float
class M(pkg.Item):
    def sell(self): return pkg.Sale(time=time.time())
"""
    assert bind(tmp_path, code).Item().sell().time > 0


def method(name, cls="Item", above=""):
    return f"class M(pkg.{cls}):\n    {above}\n    def {name}(self): ...\n"


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        (method("price"), 4, "M.price clashes with Item.price, the field for the attribute price"),
        (method("note", "Shop"), 4, "M.note clashes with Shop.note, the field for <note>"),
        (method("stock", "Shop"), 4, "M.stock clashes with Shop.stock, the view of <item>"),
        (method("text", "Common"), 4, "M.text clashes with Note.text, the field for the text"),
        (method("to_xml"), 4, "M.to_xml clashes with Element.to_xml"),
        (method("_extra"), 4, "M._extra clashes with Element._extra"),
        (method("__getattr__"), 4, "clashes with Element.__getattr__"),
        (method("a") + method("a"), 7, "M gives Item a `a` too"),
        (method("a", "Itme"), 2, 'no class or type `Itme`; did you mean "Item"?'),
        (method("a", "Element"), 2, "Element is not one element's class"),
        (method("a", "Item, pkg.Note"), 2, "no other base"),
        (method("a", above="size: int = 0"), 3, "only gain methods and properties"),
        ("import functools\n" + method("a", above="@functools.cached_property"), 4, "use @property"),
        ("class M(pkg.Item):\n  def a(self):\n    super().iter()", 4, "cannot use super()"),
        ("class M(pkg.Item):\n  def a(self, kind=pkg.Note): ...", 3, "use Note inside a function"),
        ("price = 1\nclass M(pkg.Item):\n  def a(self, b=price): ...", 4, "the field `price` hides"),
        ("n = 0\nclass M(pkg.Item):\n  def a(self):\n    global n", 5, "share a `global`"),
        ("def f():\n  global n\n  n = 1\nclass M(pkg.Item):\n  def a(self): n", 3, "share a `global`"),
        ("class Note: ...", 2, "has its own `Note`"),
        ("def element(): ...", 2, "has its own `element`"),
        ("def f():\n  import pkg", 3, "at the top level"),
        ("def f():\n  return pkg.load('a')", 3, "no class or type `load`"),
        ("print(pkg)", 2, "`pkg` can only be used for a name in it"),
        ("from pkg import *", 2, "list the names"),
        ("from . import sibling", 2, "import by the full name"),
        ("\ndef f(:", 3, "not valid Python"),
        ("return 1", 2, "not valid Python: 'return' outside function"),
    ],
)  # fmt: skip
def test_a_fault_is_reported_at_its_line(tmp_path, code, line, message):
    with pytest.raises(DtdbindError) as caught:
        bind(tmp_path, "import pkg\n" + code)
    assert message in caught.value.message
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "mine.py"), line)
    assert not (tmp_path / "pkg").exists()
