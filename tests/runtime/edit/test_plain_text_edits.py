"""Edits of a child that holds only text take short ways. They must end as the long ways do."""

import copy
import gc
import pickle
import weakref

import pytest

import support
from runtime.edit.test_edits import DTD, HEAD

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain_text_edits")
    return support.bind(folder, DTD, '[types]\nn = "int"', roots=["doc"])


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("a<i>&ware;&#33;</i>z", "doc.unwrap(i)", "a&ware;&#33;z"),
        ("a<i>x<!--c--></i>z", "doc.unwrap(i)", "ax<!--c-->z"),
        ("a<!--c--><i>x</i><?p?>z", "doc.unwrap(i)", "a<!--c-->x<?p?>z"),
        ("<i>x<br/></i>", "doc.unwrap(i)", "x<br/>"),
        ("a]<i>]</i>>z", "doc.unwrap(i)", "a]]&gt;z"),
        ("a<i role='>'>x</i ><br/>", "doc.unwrap(i)", "ax<br/>"),
        ("a<i/>z", "doc.unwrap(i)", "az"),
        ("a<i>&ware;</i >z", "doc.retag(i, B)", "a<b>&ware;</b >z"),
        ("a<i/>z", "doc.retag(i, B)", "a<b/>z"),
        ("a<i>x</i>z", "doc.retag(i, B).role = 'r'", 'a<b role="r">x</b>z'),
        ("a<i>x</i>z", "doc.retag(i, B).weight = '1'", 'a<b weight="1">x</b>z'),
        ("a<i>x</i>z", "doc.retag(i, B).children[0] += 'y'", "a<b>xy</b>z"),
        ("a<i>x</i>z", "doc.retag(i, B); i.children.clear()", "a<b>x</b>z"),
        ("a<i>x</i>z", "doc.insert_after(doc.retag(i, B), Br())", "a<b>x</b><br/>z"),
        ("a<i>x</i>z", "doc.unwrap(doc.retag(i, B))", "axz"),
        ("a<i>x</i>z", "doc.insert_after(doc.retag(i, B), i)", "a<b>x</b><i>x</i>z"),
        ("a<i>x</i>z", "doc.retag(i, MX)", 'a<m:x xmlns:m="urn:m">x</m:x>z'),
        ("a<i>x</i>z", "doc.retag(i, type('Mine', (B,), {}))", "a<b>x</b>z"),
        ("a<i>x</i><!--c-->z", "doc.replace(i, Br())", "a<br/><!--c-->z"),
    ],
)
def test_an_edit_is_the_same_whether_or_not_the_text_was_read(
    m, before, code, after, is_read
):
    doc = m.loads(f"{HEAD}<p>{before}</p>", root=m.P)
    i = doc.find(m.I)
    if is_read:
        list(i.children)
    exec(code, {name: getattr(m, name) for name in m.__all__} | {"doc": doc, "i": i})
    expected = f"{HEAD}<p>{after}</p>".encode()
    twins = [copy.deepcopy(doc)] + ([] if "Mine" in code else [pickled(doc)])
    assert [each.to_bytes() for each in (doc, *twins)].count(expected) == len(twins) + 1
    saved = m.loads(expected, root=m.P).root
    assert {each.root.to_xml() for each in (doc, *twins)} == {saved.to_xml()}


def test_retag_takes_a_class_and_not_an_instance(m):
    doc = m.loads("<p><i>x</i></p>", root=m.P)
    with pytest.raises(TypeError, match="expected the class of a declared element"):
        doc.retag(doc.find(m.I), m.B())


def pickled(doc):
    return pickle.loads(pickle.dumps(doc))


def test_a_retagged_element_has_its_parent_and_equals_a_loaded_one(m):
    doc = m.loads("<p>a<i>x</i>z</p>", root=m.P)
    old = doc.find(m.I)
    new = doc.retag(old, m.B)
    assert doc.root == m.loads("<p>a<b>x</b>z</p>", root=m.P).root
    assert (doc.parent(new), doc.next(new), doc.find(m.I)) == (doc.root, "z", None)
    with pytest.raises(m.XmlError, match="not in the document"):
        doc.parent(old)


@pytest.mark.parametrize(
    "code",
    [
        "doc.retag(inner, B).children.append(outer)",
        "doc.wrap(inner, B()).children.append(outer)",
        "new = I('x'); doc.insert_after(inner, new); new.children.append(outer)",
        "new = I(); doc.replace(inner, new); new.children.append(I([outer]))",
    ],
)
def test_a_cycle_through_an_element_that_an_edit_made_is_freed(m, code):
    doc = m.loads("<p><i>a<i>x</i>z</i></p>", root=m.P)
    outer, inner = doc.iter(m.I)
    exec(code, {"doc": doc, "outer": outer, "inner": inner, "B": m.B, "I": m.I})
    link = weakref.ref(outer)
    del doc, outer, inner
    gc.collect()
    assert link() is None


def test_an_append_to_a_tree_that_is_too_deep_happens_whole(m):
    docs = [m.loads("<box>" * 600 + "</box>" * 600, root=m.Box) for _ in range(3)]
    first, second, third = (list(doc.iter()) for doc in docs)
    first[-1].boxes.append(second[0])
    second[-1].boxes.append(third[-1])
    assert len(second[-1].boxes) == 1
    assert docs[1].parent(third[-1]) is second[-1]
