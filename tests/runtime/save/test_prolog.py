"""The DOCTYPE, comments and processing instructions before the root."""

import copy
import io
import pickle

import pytest
from lxml import etree

import support

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
DOCTYPE = "<!DOCTYPE doc PUBLIC '-//A//EN' 'a.dtd' [<!-- inner --><?inner?><!ENTITY e 'x'>]>\n"
TEXT = f'{DECLARATION}<!-- one -->\n<?style href="a"?>\n{DOCTYPE}<!--two-->\n<doc><p>&e;</p></doc>\n<!--after-->'


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    dtd = "<!ELEMENT doc (p*)> <!ELEMENT p (#PCDATA)>"
    return support.bind(tmp_path_factory.mktemp("prolog"), dtd)


def prolog(document):
    return (
        document.public_id,
        document.system_id,
        document.comments,
        document.instructions,
    )


def lxml_prolog(data):
    root = etree.fromstring(data)
    info, before = (
        root.getroottree().docinfo,
        [*root.itersiblings(preceding=True)][::-1],
    )
    return (
        info.public_id,
        info.system_url,
        [node.text for node in before if node.tag is etree.Comment],
        [(node.target, node.text or "") for node in before if node.tag is etree.PI],
    )


SOURCES = [
    TEXT,
    TEXT.replace("\n", "\r\n"),
    "\ufeff<doc/>",
    "<!DOCTYPE doc><doc/>",
    "<!DOCTYPE doc[<!ENTITY e '<!--no-->'>]><?a?><!--a\r\nb--><?xml-model  x ?><doc/>",
    "<?a \xa0b?><!----><!----><!DOCTYPE doc\nSYSTEM\n'a.dtd' ><doc/>",
]


@pytest.mark.parametrize("text", SOURCES)
def test_the_prolog_is_lxmls_and_reading_it_changes_nothing(m, text):
    document = m.loads(data := text.encode())
    assert prolog(document) == lxml_prolog(data)
    assert document.to_bytes() == data


@pytest.mark.parametrize("text", [*SOURCES, None])
@pytest.mark.parametrize(
    "change",
    [
        "d.system_id = 'b \"c\".dtd'",
        "d.public_id, d.system_id = '-//B//EN', 'b.dtd'",
        "d.public_id = None",
        "d.public_id = d.system_id = None",
        "d.comments = []; d.instructions = []",
        "d.comments.insert(0, 'new'); d.comments += ['a\\nb', 'c']",
        "d.comments.reverse(); d.instructions[:0] = [('a', ''), ('b', 'c')]",
        "d.comments = ['é']; d.instructions = [('x', 'y')]; d.root = m.P()",
    ],
)
def test_lxml_reads_the_prolog_that_was_set(m, text, change):
    document = m.loads(text.encode()) if text else m.Document(m.Doc())
    exec(change, {"d": document, "m": m})
    for same in (
        document,
        copy.deepcopy(document),
        pickle.loads(pickle.dumps(document)),
    ):
        same.save(file := io.BytesIO())
        assert lxml_prolog(file.getvalue()) == prolog(document)


def test_only_what_was_changed_differs(m):
    document = m.loads(TEXT)
    document.system_id, document.comments[1] = "b.dtd", "2"
    del document.instructions[0]
    assert document.to_bytes().decode() == (
        TEXT.replace("'-//A//EN' 'a.dtd'", '"-//A//EN" "b.dtd"')
        .replace("two", "2")
        .replace('<?style href="a"?>\n', "")
    )


def test_all_around_the_root_survives_a_new_one(m):
    document = m.loads(TEXT)
    document.root = document.root.ps[0]
    assert document.to_bytes().decode() == TEXT.replace(
        "DOCTYPE doc", "DOCTYPE p"
    ).replace("<doc><p>&e;</p></doc>", "<p>&e;</p>")
    document.root = m.Doc()
    assert document.to_bytes().decode() == TEXT.replace(
        "<doc><p>&e;</p></doc>", "<doc/>"
    )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("comments", ["a--b"], "a comment cannot hold"),
        ("comments", ["\0"], "cannot hold the character"),
        ("comments", ["é"], "ascii lacks"),
        ("system_id", "é.dtd", "ascii lacks"),
        ("instructions", [("a", "?>")], "a processing instruction cannot"),
        ("instructions", [("XML", "")], "a processing instruction cannot"),
        ("instructions", [("a b", "")], "not a legal XML name"),
        ("system_id", "'\"", "cannot be a system_id"),
        ("public_id", "a", "needs a system_id"),
    ],
)
def test_what_would_not_read_back_is_refused(m, name, value, message):
    document = m.loads(b'<?xml version="1.0" encoding="ascii"?><doc/>')
    setattr(document, name, value)
    with pytest.raises(m.XmlError, match=message):
        document.to_bytes()
