"""`differences(a, b)`, and the pytest plug-in that shows them."""

import copy
import os
import random
import subprocess
import sys
import tomllib

import pytest

import support
from support import quietly

DTD = """
<!ELEMENT order (line*, note?)>
<!ATTLIST order days CDATA "30">
<!ELEMENT line (name, price?)><!ATTLIST line id ID #IMPLIED>
<!ELEMENT name (#PCDATA)><!ELEMENT price (#PCDATA)>
<!ELEMENT note (#PCDATA | name | note)*>
"""
TYPES = 'types.price = "Decimal"'


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("differences"), DTD, TYPES)


def lines(*texts):
    pairs = (text.partition(":")[::2] for text in texts)
    return "".join(
        f"<line><name>{name}</name>{price and f'<price>{price}</price>'}</line>"
        for name, price in pairs
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (lines("a:1.0", "b"), lines("a:1.00", "b"), []),
        (lines("a", "b"), lines("a", "c"), ["line[2]/name b c"]),
        (lines("a", "b"), lines("x", "a", "b"), ["line None x"]),
        (lines("a", "b", "c"), lines("a", "c"), ["line[2] b None"]),
        (lines("a:1"), lines("x:5", "a:2"), ["line None x 5", "line[2]/price 1 2"]),
        (lines("a:1"), lines("a:x"), ["line/price 1 <unreadable 'x'>"]),
        (
            lines("a:1") + "<note>n<name>x</name>m</note>",
            '<line id="i" by="me"><name>a</name></line><note>n<name>x</name>o</note><odd>z</odd>',
            [
                "line/@id None i",
                "line/@by None me",
                "line/price 1 None",
                "note/text()[2] m o",
                "odd None z",
            ],
        ),
    ],
)
def test_each_change_is_one_difference(shop, old, new, expected):
    def shown(value):
        return value.to_text() if isinstance(value, shop.Element) else str(value)

    documents = [quietly(shop.loads, f"<order>{xml}</order>") for xml in (old, new)]
    found = shop.differences(*documents)
    assert [f"{d.path} {shown(d.old)} {shown(d.new)}" for d in found] == [
        f"/order/{line}" for line in expected
    ]


def test_elements_of_two_classes_differ_as_a_whole(shop):
    old, new = shop.Name("a"), shop.Note("a")
    assert shop.differences(old, new) == [shop.Difference("/note", old, new)]
    with pytest.raises(TypeError, match="elements or documents, not str"):
        shop.differences(old, "a")


def test_the_depth_limit_is_that_of_xml(shop):
    old, new = ("<note>" * 1000 + text + "</note>" * 1000 for text in "ab")
    found = shop.differences(shop.Note.from_xml(old), shop.Note.from_xml(new))
    assert found == [("/note" * 1000 + "/text()", "a", "b")]


@pytest.mark.parametrize("seed", support.SEEDS)
def test_scattered_edits_of_a_long_list(shop, seed):
    old = shop.Order.from_xml(
        f"<order>{lines(*(f'n{n}:1' for n in range(300)))}</order>"
    )
    new, chance = copy.deepcopy(old), random.Random(seed)
    places = sorted(chance.sample(range(0, 300, 3), 20), reverse=True)
    for at in places:
        if (edit := chance.randrange(3)) == 0:
            del new.lines[at]
        elif edit == 1:
            new.lines.insert(at, shop.Line(name=shop.Name("new")))
        else:
            new.lines[at].price.text += 1
    assert len(shop.differences(old, new)) == len(places)


TEST = """
import sys

def test_other_values():
    assert [name for name in sys.modules if name.startswith("dtdbind.")] == ["dtdbind.pytest_plugin"]

def test_orders():
    from pkg import Line, Name, Order
    old, new = (Order(lines=[Line(name=Name(f"{x}{n}")) for n in range(7)]) for x in "ab")
    assert old == new
"""


@pytest.mark.parametrize("shared_runtime", [True, False])
def test_pytest_shows_the_first_few(bind, tmp_path, shared_runtime):
    bind(DTD, shared_runtime=shared_runtime)
    support.write(tmp_path, {"test_it.py": TEST})
    project = tomllib.loads((support.ROOT / "pyproject.toml").read_text("utf-8"))
    (plugin,) = project["project"]["entry-points"]["pytest11"].values()
    output = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", plugin, "test_it.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    ).stdout
    assert "1 failed, 1 passed" in output
    assert "/order/line[5]/name: 'a4' != 'b4'" in output and "and 2 more" in output
