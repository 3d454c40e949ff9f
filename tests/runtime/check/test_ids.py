"""IDs and the references to them, which the validator mostly checks by a quick look-up."""

from io import StringIO

import pytest
from lxml import etree

import support
from support import quietly

DTD = """
<!ELEMENT doc (a*)>
<!ELEMENT a EMPTY>
<!ATTLIST a id ID #IMPLIED one IDREF #IMPLIED many IDREFS #IMPLIED>
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("ids"), DTD)


@pytest.mark.parametrize(
    "attribute",
    [
        *('many="x y"', 'many="y  x"', 'many="x z"', 'many="z y"', 'many=""'),
        *('one="y"', 'one="x y"', 'one="z"', 'one=""'),
        *('id="x"', 'id="y"', 'id="1"', 'id="a b"', 'id="é"', 'id="a-1.b"', 'id="a+"'),
    ],
)
def test_the_verdict_is_that_of_lxml(m, attribute):
    text = f'<doc><a id="x"/><a {attribute}/><a id="y"/></doc>'
    is_valid = etree.DTD(StringIO(DTD)).validate(etree.fromstring(text))
    assert (quietly(m.loads, text).validate() == []) == is_valid


def test_each_missing_id_in_a_list_is_reported_once(m):
    doc = m.loads('<doc>\n<a many="p x q p"/>\n<a id="x" many="q"/></doc>')
    assert [(p.line, p.path, p.message) for p in doc.validate()] == [
        (2, "/doc/a", '<a> many: no element has the ID "p"'),
        (2, "/doc/a", '<a> many: no element has the ID "q"'),
        (3, "/doc/a[2]", '<a> many: no element has the ID "q"'),
    ]
