"""Classes other than the generated ones: a user's subclass, or another package's class."""

import copy
import io
import pickle

import pytest

from dtdbind_formats import hsreplay, triplea
from support import SAMPLES, quietly


class Slotted(triplea.Territory):
    __slots__ = ("note", "unset")


class WithPrivateSlot(Slotted):
    __slots__ = ("__secret",)


class Open(triplea.Territory):
    pass


COPIERS = [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]


@pytest.mark.parametrize("twin_of", COPIERS, ids=["copy", "deepcopy", "pickle"])
@pytest.mark.parametrize(
    ("cls", "member"),
    [(Slotted, "note"), (WithPrivateSlot, "_WithPrivateSlot__secret"), (Open, "note")],
)
def test_a_copy_keeps_the_members_that_a_subclass_adds(cls, member, twin_of):
    territory = cls(name="Alps")
    setattr(territory, member, ["kept"])
    twin = twin_of(territory)
    assert (type(twin), twin.name, getattr(twin, member)) == (cls, "Alps", ["kept"])
    assert (getattr(twin, member) is getattr(territory, member)) == (
        twin_of is copy.copy
    )
    assert not hasattr(twin, "unset")


@pytest.mark.parametrize("twin_of", COPIERS[1:], ids=["deepcopy", "pickle"])
def test_a_member_that_points_back_into_the_tree_points_into_the_copy(twin_of):
    territory = Slotted(name="Alps")
    territory.note = whole = triplea.Map(territories=[territory])
    twin = twin_of(whole)
    assert twin.territories[0].note is twin is not whole


@pytest.mark.filterwarnings("ignore")
def test_the_class_of_an_element_with_a_bad_value_finds_valid_ones_too():
    data = (SAMPLES / "map.xml").read_bytes()
    count = data.count(b"<territory ")
    data = data.replace(b"<territory name=", b"<territory nome=", 1)
    document = quietly(triplea.loads, data)
    cls = type(document.root.map.territories[0])
    assert len(list(triplea.stream(io.BytesIO(data), cls))) == count > 1
    assert len(list(document.iter(cls))) == count


@pytest.mark.parametrize(
    "cls", [Slotted, hsreplay.Player, hsreplay.UnknownElement, str]
)
def test_a_stream_refuses_a_class_that_no_element_of_a_file_has(cls):
    with pytest.raises(TypeError, match="pass one of this package's own classes"):
        next(triplea.stream(SAMPLES / "map.xml", triplea.Unit, cls))


def test_a_search_finds_a_subclass_and_another_packages_element_where_they_are_put():
    document = triplea.load(SAMPLES / "map.xml")
    document.root.map.territories.append(mine := Slotted(name="Alps"))
    replay = hsreplay.load(SAMPLES / "replay.xml").root
    document.root.extra.children.append(replay)
    assert [*document.iter(Slotted)] == [mine]
    assert [each.name for each in document.iter(hsreplay.Player)] == [
        "Player1",
        "Player2",
    ]


def test_the_text_of_another_packages_element_follows_its_own_dtd(manual):
    game = triplea.load(SAMPLES / "map.xml").root
    before = game.to_text()
    text = "<chapter><title>a</title><listing>x</listing><para>b</para></chapter>"
    game.extra.children.append(manual.Chapter.from_xml(text))
    assert game.to_text(skip=manual.Listing) == f"{before} a b".strip()


def test_a_loaded_element_can_be_given_a_subclass_before_its_children_are_read():
    class Mine(triplea.Map):
        __slots__ = ()

    data = (SAMPLES / "map.xml").read_bytes()
    document = triplea.loads(data)
    document.root.map.__class__ = Mine
    assert document.root.map.territories == triplea.loads(data).root.map.territories
    assert [*document.iter(Mine)] == [document.root.map]
    assert document.to_bytes() == data


def test_xml_is_not_read_as_a_subclass():
    text = '<territory name="Alps"/>'
    document = triplea.load(SAMPLES / "map.xml")
    with pytest.raises(TypeError, match="never as its subclass Open; name Territory"):
        Open.from_xml(text)
    with pytest.raises(TypeError, match="never as its subclass Open; name Territory"):
        document.parse(Open, text)


@pytest.mark.parametrize("root", [Open, hsreplay.Game])
def test_a_root_that_no_file_can_have_is_refused(root):
    with pytest.raises(TypeError, match="root must be a class of this package"):
        triplea.loads('<territory name="Alps"/>', root=root)


def test_a_subclass_may_have_other_bases_that_watch_for_subclasses():
    class Labelled:
        def __init_subclass__(cls, label):
            cls.label = label

    class Isle(triplea.Territory, Labelled, label="isle"):
        pass

    assert Isle(name="Man").label == "isle"
