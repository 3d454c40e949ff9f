"""`Document.conform`, and `extra.unreadable` for what it leaves."""

import copy
import io
import pickle
from random import Random

import pytest

import support
from support import SEEDS, quietly

DTD = """
<!ELEMENT order (buyer, line+, note?, pairs?, parts?)>
<!ATTLIST order state (open | sent) "open" day CDATA #IMPLIED xml:lang CDATA #IMPLIED>
<!ELEMENT buyer (#PCDATA)> <!ELEMENT note (#PCDATA | buyer)*>
<!ELEMENT line EMPTY> <!ATTLIST line ware CDATA #REQUIRED>
<!ELEMENT pairs (key, value)+> <!ELEMENT key (#PCDATA)> <!ELEMENT value (#PCDATA)>
<!ELEMENT parts (key, value*)+>
"""
SETTINGS = """ignore-element-case = true
spellings = { customer = "buyer", item = "line", sku = "ware", date = "day", lang = "xml:lang" }
"""
VALID = '<buyer/><line ware="a"/>'


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("shop"), DTD, SETTINGS, roots=["order"])


def conformed(package, xml):
    document = quietly(package.loads, xml)
    problems = document.conform()
    document.save(file := io.BytesIO())  # it must have brought no problem
    data = file.getvalue()
    assert document.root == quietly(package.loads, data).root
    assert (document.conform(), document.to_bytes()) == (problems, data)
    return data.decode(), len(problems)


def test_only_the_names_change(shop):
    xml = """<!DOCTYPE order [<!ENTITY co "&#38;amp; Co">]>\r
<ORDER  date = 'date' lang="en">\r
\t<customer >customer &co;</customer\r\n><!-- <item> -->
  <item sku="sku" /><line ware="b"/><note>a <Customer/> b</note>
</ORDER>"""
    expected = xml
    for old, new in [
        ("ORDER", "order"),
        (" date =", " day ="),
        ("lang", "xml:lang"),
        ("<customer", "<buyer"),
        ("</customer", "</buyer"),
        ("Customer", "buyer"),
        ("<item sku", "<line ware"),
    ]:
        expected = expected.replace(old, new)
    assert conformed(shop, xml) == (expected, 0)


def test_a_second_spelling_and_undeclared_content_stay(shop):
    xml = '<order><buyer/><odd sku="1"><item sku="2"/></odd><item sku="3" ware="4"/></order>'
    expected = xml.replace('item sku="2', 'line ware="2').replace("item", "line")
    assert conformed(shop, xml)[0] == expected


def test_names_go_with_other_edits_and_with_copies(shop):
    xml = '<order date="1"><customer/><item sku="a"/><item sku="b"/></order>'
    document = shop.loads(xml)
    before = copy.deepcopy(document)
    document.conform()
    order = document.root
    order.day, order.buyer.text, order.lines[0].ware = None, "Ann", "c"
    order.lines.reverse()
    shop.with_defaults(order)
    expected = b'<order state="open"><buyer>Ann</buyer><line ware="b"/><line ware="c"/></order>'
    for each in (
        document,
        copy.deepcopy(document),
        pickle.loads(pickle.dumps(document)),
    ):
        assert each.to_bytes() == expected
    assert before.to_bytes() == xml.encode()


def test_the_doctype_follows_the_root(shop):
    xml = f'<!DOCTYPE ORDER SYSTEM "o.dtd"><ORDER>{VALID}</ORDER>'
    assert conformed(shop, xml) == (xml.replace("ORDER", "order"), 0)


def test_a_default_that_the_doctype_gave_the_old_name_is_written(shop):
    xml = '<!DOCTYPE order [<!ATTLIST item ware CDATA "a">]><order><buyer/><item/></order>'
    assert conformed(shop, xml) == (xml.replace("<item/>", '<line ware="a"/>'), 0)


def test_an_old_fault_that_shows_only_in_the_new_order_does_not_stop_a_save(shop):
    expected = "<order><buyer/><note/></order>"
    assert conformed(shop, "<order><note/><buyer/></order>") == (expected, 1)


@pytest.mark.parametrize("edits_first", [True, False])
def test_a_problem_from_an_edit_still_stops_a_save(shop, edits_first):
    document = quietly(shop.loads, f"<order>{VALID}<odd/></order>")
    if edits_first:
        document.root.lines.clear()
    document.conform()
    document.root.lines.clear()
    with pytest.raises(shop.XmlError, match="not saved"):
        document.save(io.BytesIO())


def test_a_prefix_stays(bind):
    dtd = """<!ELEMENT a (b)> <!ATTLIST a xmlns CDATA #FIXED "urn:a"> <!ELEMENT b EMPTY>"""
    package = bind(dtd, 'spellings.old = "b"')
    xml = '<p:a xmlns:p="urn:a"><p:old/></p:a>'
    assert conformed(package, xml) == (xml.replace("old", "b"), 0)


def test_misplaced_children_move_with_their_comments(shop):
    xml = """<order>
  <!-- Read this first. -->
  <note>n</note> <!-- urgent -->
  <line ware="a"/>
  <odd/>

  <item ware='b'/> <!-- two -->
  <!-- Who pays. -->
  <customer>Ann</customer>
</order>"""
    expected = """<order>
  <!-- Who pays. -->
  <buyer>Ann</buyer>
  <line ware="a"/>
  <odd/>

  <line ware='b'/> <!-- two -->
  <!-- Read this first. -->
  <note>n</note> <!-- urgent -->
</order>"""
    assert conformed(shop, xml) == (expected, 1)


@pytest.mark.parametrize(
    ("given", "expected", "problems"),
    [
        ('<note/><line ware="a"/>', '<line ware="a"/><note/>', 1),
        ('<buyer>1</buyer><line ware="a"/><buyer>2</buyer>', '<buyer>1</buyer><buyer>2</buyer><line ware="a"/>', 1),
        (VALID + "<pairs><value>1</value><key>a</key><value>2</value><key>b</key></pairs>", VALID + "<pairs><key>a</key><value>1</value><key>b</key><value>2</value></pairs>", 0),
        (VALID + "<parts><value/><key/><value/><key/></parts>", None, 1),
    ],
    ids=["missing", "one too many", "one valid order", "several valid orders"],
)  # fmt: skip
def test_nothing_is_invented_dropped_or_guessed(shop, given, expected, problems):
    found = conformed(shop, f"<order>{given}</order>")
    assert found == (f"<order>{expected or given}</order>", problems)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_shuffle_is_undone(shop, seed):
    random = Random(seed)
    wares = iter("abc")
    names = random.sample(["buyer", "line", "line", "line", "note"], 5)
    blocks = [
        f'\n  <!--{at}-->\n  <{name}{f" ware={next(wares)!r}" if name == "line" else ""}/> <!--/{at}-->'
        for at, name in enumerate(names)
    ]
    in_order = [block for _, block in sorted(zip(names, blocks, strict=True))]
    given, expected = (
        f"<order>{''.join(each)}\n</order>" for each in (blocks, in_order)
    )
    assert conformed(shop, given) == (expected, 0)


def test_a_child_may_stand_in_a_list_twice(shop):
    document = quietly(shop.loads, '<order><line ware="a"/><note/><buyer/></order>')
    document.root.lines *= 2
    assert document.conform() == []
    assert document.to_bytes().count(b"<line") == 2


def test_included_files_are_conformed_too(shop, tmp_path):
    main = '<!DOCTYPE order [<!ENTITY e SYSTEM "e.xml">]><order>&e;<buyer/></order>'
    support.write(tmp_path, {"main.xml": main, "e.xml": '<item sku="a"/>'})
    document = shop.load(tmp_path / "main.xml", includes=tmp_path)
    assert document.conform() == []
    document.save(tmp_path / "main.xml")
    assert (tmp_path / "main.xml").read_text().endswith("<order><buyer/>&e;</order>")
    assert (tmp_path / "e.xml").read_text() == '<line ware="a"/>'


def test_unreadable_has_the_fields_that_raise(shop):
    xml = '<!DOCTYPE order SYSTEM "o.dtd"><order state="new"><line/><note>&x; <buyer>B</buyer></note></order>'
    order = quietly(shop.loads, xml).root
    assert order.extra.unreadable == {"state": "new", "buyer": None}
    for element in (order, order.lines[0], order.note):
        assert element.extra.unreadable == element.to_dict()["extra"]["unreadable"]
    with pytest.raises(TypeError):
        order.extra.unreadable["state"] = "open"
    order.state, order.buyer = "open", shop.Buyer()
    assert order.extra.unreadable == order.buyer.extra.unreadable == {}


def test_unreadable_has_a_plain_child_that_raises(bind):
    dtd = "<!ELEMENT a (zip, n)> <!ELEMENT zip (#PCDATA)> <!ELEMENT n (#PCDATA)>"
    package = bind(dtd, 'plain-text = true\ntypes = { zip = "int", n = "int" }')
    root = quietly(package.loads, "<a><zip>k</zip><n>1</n></a>").root
    assert root.extra.unreadable == {"zip": "k"}
    root.zip = 7
    assert root.extra.unreadable == {}
