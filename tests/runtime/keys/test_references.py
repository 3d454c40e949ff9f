"""Keys, look-ups and renaming."""

import pytest

from dtdbind_formats import triplea
from dtdbind_formats.triplea import Player, Territory
from support import SAMPLES

IDS = """
<!ELEMENT doc (sec | fig | ref)*>
<!ELEMENT sec (#PCDATA)> <!ATTLIST sec id ID #REQUIRED>
<!ELEMENT fig EMPTY> <!ATTLIST fig id ID #IMPLIED>
<!ELEMENT ref EMPTY> <!ATTLIST ref to IDREFS #REQUIRED main IDREF "a" label CDATA #IMPLIED>
"""


@pytest.fixture
def doc():
    return triplea.load(SAMPLES / "map.xml")


def test_get_sees_every_kind_of_edit(doc):
    north = doc.get(Territory, "Northland")
    north.name = "Top"
    isle = Territory(name="Isle")
    doc.root.map.territories.insert(0, isle)
    assert (doc.get(Territory, "Top"), doc.get(Territory, "Isle")) == (north, isle)
    doc.root.map.items.pop(0)
    for gone in ("Northland", "Isle"):
        with pytest.raises(KeyError):
            doc.get(Territory, gone)
    doc.root.info.extra.children.append(isle)
    assert doc.get(Territory, "Isle") is isle
    doc.root.map = triplea.Map(items=[twin := Territory(name="Top")])
    assert doc.get(Territory, "Top") is twin


def test_a_miss_suggests_a_near_key(doc):
    with pytest.raises(
        triplea.XmlError, match=r'no player is named "Red"; did you mean "Reds"\?'
    ):
        doc.get(Player, "Red")
    with pytest.raises(triplea.XmlError, match="Cost has no key"):
        doc.get(triplea.Cost, "x")


def test_each_class_has_its_own_keys(doc):
    doc.rename(doc.get(Territory, "Southland"), "Reds")
    doc.rename(doc.get(Player, "Reds"), "Greens")
    assert [(o.territory, o.owner) for o in doc.iter(triplea.TerritoryOwner)] == [
        ("Northland", "Greens"),
        ("Reds", "Blues"),
    ]
    assert doc.validate() == []


def test_rename_returns_the_places_that_it_cannot_vouch_for(doc):
    doc.root.info.name = "Redsand: Reds:Blues"
    next(doc.iter(triplea.Value)).text = "Play as the Reds."
    doc.root.unit_list.units.append(triplea.Unit(name="Redskin"))
    left = doc.rename(doc.get(Player, "Reds"), "Greens")
    assert [(place.line, place.path, place.attribute) for place in left] == [
        (4, "/game/info", "name"),
        (60, "/game/propertyList/property/value", None),
    ]


def test_attach_to_follows_its_type(doc):
    attachment = next(doc.iter(triplea.Attachment))
    doc.rename(doc.get(Territory, "Northland"), "Top")
    assert attachment.attach_to == "Top"
    attachment.type = "player"
    assert ['no player is named "Top"' in p.message for p in doc.validate()] == [True]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        (Player, "Reds", "Blues"),
        (triplea.Unit, "infantry", "PUs"),
        (Player, "Reds", ""),
    ],
)
def test_a_clash_is_refused_and_changes_nothing(doc, kind, old, new):
    with pytest.raises(triplea.XmlError, match="cannot rename"):
        doc.rename(doc.get(kind, old), new)
    assert doc.to_bytes() == (SAMPLES / "map.xml").read_bytes()


def test_ids_work_from_the_dtd_alone(bind):
    package = bind(IDS)
    document = package.loads(
        '<doc><sec id="a"/><fig id="b"/><ref to="b a" label="a"/></doc>'
    )
    section = document.get(package.Sec, "a")
    assert document.get(package.Element, "b") is document.root.figs[0]
    for illegal in ("b", "two words", "1st"):
        with pytest.raises(package.XmlError, match="cannot rename"):
            document.rename(section, illegal)
    assert [place.attribute for place in document.rename(section, "z")] == ["label"]
    assert (
        document.to_bytes()
        == b'<doc><sec id="z"/><fig id="b"/><ref to="b z" label="a" main="z"/></doc>'
    )


def test_a_typed_key_is_found_by_its_value(bind):
    dtd = "<!ELEMENT d (n*)><!ELEMENT n EMPTY><!ATTLIST n k CDATA #REQUIRED up CDATA #IMPLIED>"
    package = bind(
        dtd,
        'keys = ["n@k"]\n[types]\n"n@k" = "int"\n"n@up" = "int"\n[references]\n"n@up" = "n"',
    )
    document = package.loads('<d><n k="07"/><n k="8" up="7"/></d>', strict=True)
    document.rename(document.get(package.N, 7), 9)
    assert [(n.k, n.up) for n in document.root.ns] == [(9, None), (8, 9)]
