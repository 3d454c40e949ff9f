"""Beside undeclared content, nothing moves that was not moved."""

import copy
import dataclasses
import pickle

import pytest

import support

pytestmark = pytest.mark.filterwarnings("ignore")

DTD = """
<!ELEMENT doc (head?, p*, t*, (a | b)*)>
<!ELEMENT head EMPTY> <!ELEMENT a EMPTY>
<!ELEMENT p (#PCDATA | b)*> <!ATTLIST p n CDATA #IMPLIED>
<!ELEMENT b (#PCDATA)> <!ELEMENT t (#PCDATA)>
"""
PRESS = "<p>Do <i>not</i> press <b>red</b></p>"


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("order"), DTD)


def edited(m, text, code):
    """A document's text after `code` has worked on `e`, its root."""
    document = m.loads(text, root=m.Element)
    exec(code, {"e": document.root, "doc": document, "m": m})
    saved = document.to_bytes().decode()
    for same in (
        document.root,
        copy.copy(document.root),
        pickle.loads(pickle.dumps(document.root)),
    ):
        assert same.to_xml() == saved
    return saved


@pytest.mark.parametrize(
    "change",
    [
        "e.children[1] = ' push '; e.children.append('.')",
        "e.children.append('.'); e.children[1] = ' push '",
        "e.children += ['.']; e.children[1] = ' push '",
        "e.children[1:] = [' push ', e.children[2], '.']",
        "e.children = ['Do ', ' push ', e.children[2], '.']",
        "e.children.insert(2, 'push '); e.children[1] = ' '; e.children.extend('.')",
        "e.children.insert(2, ' push '); del e.children[1]; e.children.append('.')",
    ],
)
def test_a_run_that_is_edited_stays_where_it_was(m, change):
    assert edited(m, PRESS, change) == "<p>Do <i>not</i> push <b>red</b>.</p>"


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        ("a<i/>a<i/>a", "del e.children[1]", "a<i/><i/>a"),
        ("a<i/>a<i/>a", "del e.children[0]; e.children = [*e.children]", "<i/>a<i/>a"),
        ("a<i/>b", "e.children = ['b', 'b']", "b<i/>b"),
        ("a<i/>", "e.children.append('z')", "a<i/>z"),
        ("<i/>z", "e.children.insert(0, 'a')", "a<i/>z"),
        ("<i/>", "e.children.insert(0, 'a'); e.children.append('z')", "a<i/>z"),
        ("a<i/>b<j/>c", "del e.extra.children[0]; e.children[1] = 'B'", "aB<j/>c"),
        (
            "a<b/>c<i/>d",
            "doc.remove(e.children[1]); e.children.append('!')",
            "ac<i/>d!",
        ),
        ("a<i/>b", "e.children = [t.upper() for t in e.children]", "A<i/>B"),
    ],
)
def test_mixed_content_keeps_its_order(m, text, change, expected):
    assert edited(m, f"<p>{text}</p>", change) == f"<p>{expected}</p>"


def test_a_replaced_element_keeps_the_order_of_its_edited_content(m):
    p = m.P.from_xml("<p>a<i/>a<j/>a</p>")
    del p.children[0]
    assert dataclasses.replace(p, n="1").to_xml() == '<p n="1"><i/>a<j/>a</p>'


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        ("Do <i>not</i> press", "e.text = 'Do  push'", "Do <i>not</i> push"),
        (
            "Do <i>not</i> press",
            "e.text = 'Pray do  press.'",
            "Pray do <i>not</i> press.",
        ),
        ("H<sub>2</sub>O", "e.text += ' is wet'", "H<sub>2</sub>O is wet"),
        ("H<sub>2</sub>O", "e.text = 'Heavy ' + e.text", "Heavy H<sub>2</sub>O"),
        ("H<sub>2</sub>O", "e.text = e.text.lower()", "h<sub>2</sub>o"),
        ("x<sup>2</sup>", "e.text += ' + 1'", "x<sup>2</sup> + 1"),
        ("<sup>14</sup>C", "e.text = 'Of ' + e.text", "Of <sup>14</sup>C"),
        ("one <i/>two <j/>six", "e.text = e.text.upper()", "ONE <i/>TWO <j/>SIX"),
        ("one <i/>two <j/>six", "e.text = '1 two 6'", "1 <i/>two <j/>6"),
        (" one <i/>two ", "e.text = e.text.strip()", "one <i/>two"),
        ("one <i/>two", "e.text = ''", "<i/>"),
        pytest.param(
            "".join(f"{n} of <i/>" for n in range(999)),
            "e.text = e.text.replace('of', 'out of all')",
            "".join(f"{n} out of all <i/>" for n in range(999)),
            id="long",
        ),
    ],
)
def test_text_stays_on_its_side_of_an_undeclared_child(m, text, change, expected):
    assert edited(m, f"<t>{text}</t>", change) == f"<t>{expected}</t>"


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        (
            "<p/><x/><p/>",
            "e.ps[1] = m.P(n='1'); e.ps.append(m.P())",
            '<p/><x/><p n="1"/><p/>',
        ),
        ("<p/><x/><p/>", "e.ps.append(m.P(n='1')); del e.ps[1]", '<p/><x/><p n="1"/>'),
        ("<p/><x/><p/>", "del e.ps[0]", "<x/><p/>"),
        ("<p/><x/><p/>", "e.ps = e.ps[1:]", "<x/><p/>"),
        ("<x/><p/><y/>", "e.head = m.Head()", "<head/><x/><p/><y/>"),
        ("<x/><head/><y/>", "e.head = m.Head()", "<x/><head/><y/>"),
        ("<p/><x/><p/>", "e.ts.append(m.T()); e.ps.pop()", "<p/><x/><t/>"),
        ("<t/><p/>", "e.ps.append(m.P(n='1'))", '<t/><p/><p n="1"/>'),
        ("<a/><x/><b/>", "e.bs.append(m.B('1')); del e.bs[0]", "<a/><x/><b>1</b>"),
        ("<a/>one<b/>two<a/>", "e.bs = [m.B('1')]", "<a/>one<b>1</b>two<a/>"),
    ],
)
def test_element_content_keeps_its_order(m, text, change, expected):
    assert edited(m, f"<doc>{text}</doc>", change) == f"<doc>{expected}</doc>"
