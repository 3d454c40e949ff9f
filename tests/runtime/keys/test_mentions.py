"""What `uses`, `rename` and `remove` find, and replacing it."""

import copy
import random

import pytest

from support import SEEDS, quietly, write

DTD = """
<!ELEMENT d (u | g | r | note | p)*>
<!ELEMENT g (u*)>
<!ELEMENT u EMPTY> <!ATTLIST u k CDATA #REQUIRED>
<!ELEMENT r EMPTY> <!ATTLIST r toUnits CDATA #IMPLIED longLabel CDATA #IMPLIED>
<!ELEMENT note (#PCDATA)>
<!ELEMENT p (#PCDATA | r)*>
"""
SETTINGS = 'keys = ["u@k"]\n[references]\n"r@toUnits" = { to = "u", separator = ":" }'
UNITS = '<g><u k="tank"/><u k="heavy-tank"/></g>'


@pytest.fixture
def load(bind):
    package = bind(DTD, SETTINGS)

    def load(content, prolog=""):
        doc = quietly(package.loads, f"{prolog}<d>{UNITS}{content}</d>")
        return doc, doc.get(package.U, "tank")

    return load


def rest(doc):
    return doc.to_bytes().decode().partition("</g>")[2].removesuffix("</d>")


def test_uses_lists_references_and_mentions_and_changes_nothing(load):
    content = '<r toUnits="tank:heavy-tank" longLabel="a tank"/><note>tank!</note>'
    doc, tank = load(content)
    assert [(u.path, u.attribute, u.field, u.is_reference) for u in doc.uses(tank)] == [
        ("/d/r", "toUnits", "to_units", True),
        ("/d/r", "longLabel", "long_label", False),
        ("/d/note", None, "text", False),
    ]
    assert rest(doc) == content


def test_other_keys_and_longer_words_are_no_mentions(load):
    doc, tank = load('<r toUnits="heavy-tank"/><note>heavy-tank tanks a_tank</note>')
    assert doc.rename(tank, "armour") == []


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    "content",
    [
        '<r longLabel="{0}:tanks:{0}" x-y="{0}"/>',
        "<note>{0}, heavy-tank and {0}</note>",
        "<note><![CDATA[<b>{0}</b> {0}]]></note>",
        "<p>a {0} <r/> {0} or {0}</p>",
    ],
)
def test_each_mention_replaces_just_its_word_in_any_order(load, content, order):
    doc, tank = load(content.format("tank"))
    for mention in order(doc.rename(tank, "big tank")):
        mention.replace("big tank")
    assert rest(doc) == content.format("big tank")


def test_one_of_several_mentions_can_be_replaced_alone(load):
    doc, tank = load("<note>tank tank tank</note>")
    doc.uses(tank)[1].replace("x")
    assert rest(doc) == "<note>tank x tank</note>"


def test_a_mention_that_is_gone_is_not_replaced(load):
    doc, tank = load("<note>tank tank</note>")
    first, second = doc.uses(tank)
    first.replace("tank")
    with pytest.raises(ValueError, match="has changed"):
        first.replace("x")
    second.element.text = "tank"
    with pytest.raises(ValueError, match="has changed"):
        second.replace("x")
    assert rest(doc) == "<note>tank</note>"


def test_remove_returns_what_is_left_of_every_key_that_went(load):
    doc, tank = load('<r toUnits="heavy-tank:tank"/><note>tank</note>')
    left = doc.remove(doc.parent(tank))
    assert [(m.key, m.is_reference) for m in left] == [
        ("heavy-tank", True),
        ("tank", True),
        ("tank", False),
    ]
    assert doc.remove(left[2].element) == []


def test_removing_a_twin_leaves_nothing(load):
    doc, tank = load('<u k="tank"/><r toUnits="tank"/>')
    assert not doc.remove(tank)


def test_remove_searches_only_when_its_result_is_read(load):
    doc, tank = load('<r toUnits="tank"/><r toUnits="tank"/>')
    left = doc.remove(tank)
    doc.root.children.pop()
    assert len(left) == 1


def test_many_keys_are_renamed_at_once_and_may_change_places(load):
    names = [f"u {n}" for n in range(30)]
    units = "".join(f'<u k="{name}"/>' for name in names)
    doc, _ = load(f'{units}<r toUnits="{":".join(names)}"/><note>u 1, u 12</note>')
    moved = names[1:] + names[:1]
    left = doc.rename_all(zip(doc.root.us, moved, strict=True))
    assert [u.k for u in doc.root.us] == doc.root.rs[0].to_units.split(":") == moved
    assert [mention.key for mention in left] == ["u 1", "u 12"]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [("x", "x", "named"), ("x", "", "empty"), ("heavy-tank", "heavy-tank", "named")],
)
def test_one_refusal_renames_none(load, first, second, message):
    doc, tank = load('<r toUnits="tank"/>')
    before = doc.to_bytes()
    with pytest.raises(ValueError, match=f"cannot rename: .*{message}"):
        doc.rename_all(zip(doc.parent(tank).us, (first, second), strict=True))
    assert doc.to_bytes() == before


def test_a_mention_in_a_comment_has_its_own_line_and_is_saved(load, tmp_path):
    content = "<!-- é\r\n a {0}, {0} --><p><!--{0}--><![CDATA[<!-- x -->]]></p>"
    prolog = "<!-- the {0} -->\r\n"
    doc, tank = load(content.format("tank"), prolog.format("tank"))
    left = doc.rename(tank, "Ärmel")
    assert [(m.line, m.column, m.path, m.field) for m in left] == [
        (1, 10, "/d", None),
        (3, 4, "/d", None),
        (3, 10, "/d", None),
        (3, 25, "/d/p", None),
    ]
    before = copy.deepcopy(doc)
    for mention in left:
        mention.replace("Ärmel")
    doc.save(tmp_path / "out.xml")
    expected = f"{prolog}<d>{UNITS.replace('tank', '{0}', 1)}{content}</d>"
    assert (tmp_path / "out.xml").read_bytes() == expected.format("Ärmel").encode()
    assert copy.deepcopy(doc).to_bytes() == doc.to_bytes() != before.to_bytes()
    assert len(doc.uses(tank)) == 4


def test_a_changed_comment_moves_and_goes_with_its_element(load):
    doc, tank = load("<p><!--tank--></p><p><!--tank-->a</p><note/>")
    first, second = doc.uses(tank)
    second.replace("longer")
    doc.remove(first.element)
    doc.root.children.append(doc.root.children.pop(1))
    assert rest(doc) == "<note/><p><!--longer-->a</p>"
    assert doc.uses(tank) == []


def test_a_comment_is_saved_if_it_is_all_that_its_parent_holds(load):
    doc, tank = load("<g><!--tank--></g>")
    doc.uses(tank)[0].replace("armour")
    assert rest(doc) == rest(copy.deepcopy(doc)) == "<g><!--armour--></g>"


def test_what_no_comment_can_hold_is_refused(load):
    doc, tank = load("<!--tank-->")
    (mention,) = doc.uses(tank)
    for wrong in ("a--b", "a-", "\0"):
        with pytest.raises(ValueError):
            mention.replace(wrong)
    assert rest(doc) == "<!--tank-->"


def test_a_comment_in_an_included_file_is_changed_there(bind, tmp_path):
    main = f'<!DOCTYPE d [<!ENTITY e SYSTEM "e.xml">]><d>{UNITS}&e;<!--tank--></d>'
    write(tmp_path, {"in/d.xml": main, "in/e.xml": "<note>\n<!-- tank --></note>"})
    package, folder = bind(DTD, SETTINGS), tmp_path / "in"
    doc = package.load(folder / "d.xml", includes=folder)
    _, inner = doc.uses(doc.get(package.U, "tank"))
    assert (inner.file.endswith("e.xml"), inner.line) == (True, 2)
    inner.replace("armour")
    doc.save(folder / "d.xml")
    assert (folder / "e.xml").read_text() == "<note>\n<!-- armour --></note>"
    assert (folder / "d.xml").read_text() == main


def test_a_comment_keeps_the_files_encoding(bind):
    package = bind(DTD, SETTINGS)
    text = f'<?xml version="1.0" encoding="ISO-8859-1"?><d>{UNITS}\x80<!--é {{}}--></d>'
    doc = quietly(package.loads, text.format("tank").encode("latin-1"))
    doc.uses(doc.get(package.U, "tank"))[0].replace("Ü")
    assert doc.to_bytes() == text.format("Ü").encode("latin-1")


@pytest.mark.parametrize("seed", SEEDS)
def test_changing_comments_and_other_edits_do_not_disturb_each_other(load, seed):
    content = "".join(
        f"\n  <!-- {{0}} {n} -->\n  <p>a<!--{{0}}\n-->b</p> <!--{{0}}-->"
        for n in range(6)
    )
    (doc, tank), (twin, _) = (load(content.format(w)) for w in ("tank", "armoured car"))
    for mention in doc.uses(tank):
        mention.replace("armoured car")
    for each in doc, twin:
        chance, children = random.Random(seed), each.root.children
        children.insert(chance.randrange(1, 6), children.pop(chance.randrange(1, 7)))
        del children[chance.randrange(1, 7)]
        children[chance.randrange(1, 6)].children.append("c")
    assert doc.to_bytes() == twin.to_bytes()


def test_mentions_follow_the_comments_that_edits_add_move_and_remove(bind):
    package = bind(DTD, SETTINGS)
    text = f"<d>{UNITS}<!--tank 1--><p><!--tank 2--></p></d><!--tank 3-->"
    doc = package.loads(text)
    doc.replace(doc.nodes(doc.root)[-2], package.XmlComment("tank 4"))
    doc.unwrap(doc.root.children[-1])
    mentions = doc.uses(doc.get(package.U, "tank"))
    assert sorted(each.text for each in mentions) == ["tank 2", "tank 3", "tank 4"]
    for mention in mentions:
        mention.replace("car")
    assert doc.to_bytes().endswith(b"<!--car 4--><!--car 2--></d><!--car 3-->")
