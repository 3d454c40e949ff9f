"""An element with an unreadable field, and copies of elements."""

import copy
import dataclasses
import pickle

import pytest

import support

pytestmark = pytest.mark.filterwarnings("ignore")

DTD = """
<!ELEMENT box (size, item*)>
<!ATTLIST box a (x | y) #REQUIRED b (x | y) #REQUIRED tags NMTOKENS #IMPLIED>
<!ELEMENT size (#PCDATA)> <!ELEMENT item EMPTY>
"""
BAD = '<box a="?" b="!" own="1"><size>1</size><odd/><item/></box>'
COPIES = [copy.copy, copy.deepcopy, lambda element: pickle.loads(pickle.dumps(element))]


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("invalid"), DTD)


def test_replace_mends_unreadable_fields_and_keeps_the_rest(m):
    box = m.Box.from_xml(BAD)
    mended = dataclasses.replace(box, a="x", b="y")
    assert type(mended) is m.Box
    assert mended.to_xml() == BAD.replace("?", "x").replace("!", "y")
    assert box.to_xml() == BAD


def test_replace_supplies_a_missing_child_or_attribute(m):
    box = dataclasses.replace(m.Box.from_xml('<box a="x"/>'), b="y", size=m.Size("1"))
    assert box == m.Box(a="x", b="y", size=m.Size("1"))


def test_replace_names_an_unreadable_field_that_it_was_not_given(m):
    with pytest.raises(m.XmlError, match=r"assign \.b"):
        dataclasses.replace(m.Box.from_xml(BAD), a="x")


def test_one_field_stays_unreadable_when_another_is_assigned(m):
    box = m.Box.from_xml(BAD)
    box.a = "x"
    with pytest.raises(m.XmlError, match=r'found "!".*assign \.b'):
        _ = box.b
    box.b = "y"
    assert (type(box), box.a, box.b) == (m.Box, "x", "y")


@pytest.mark.parametrize("twin_of", COPIES)
def test_a_copy_has_its_own_invalid_values(m, twin_of):
    box = m.Box.from_xml(BAD)
    twin = twin_of(box)
    assert (twin, twin.to_xml()) == (box, BAD)
    twin.a = twin.b = "x"
    assert twin != box
    with pytest.raises(m.XmlError, match=r"assign \.a"):
        _ = box.a


def test_a_deep_copy_shares_no_list_of_values(m):
    document = m.loads('<box a="x" b="x" tags="p q"><size/></box>')
    copy.deepcopy(document.root).tags.append("r")
    copy.deepcopy(document).root.tags.append("r")
    assert document.root.tags == ["p", "q"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_deep_copy_of_a_parent_and_its_child_keeps_them_together(m, step):
    box = m.Box(a="x", b="x", size=m.Size())
    twin, size = copy.deepcopy([box, box.size][::step])[::step]
    assert twin.size is size is not box.size
