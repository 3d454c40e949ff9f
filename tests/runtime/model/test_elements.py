"""How loaded objects behave, in healthy files and in files that drift."""

import copy
import dataclasses
import gzip
import io
import pickle
from datetime import time

import pytest

import support
from dtdbind_formats import hsreplay, triplea
from support import SAMPLES, peak_memory, quietly

SHOP = """
<!ELEMENT shop (name, open?, (shelf | bin)*, till*)>
<!ELEMENT name (#PCDATA)>
<!ELEMENT open (#PCDATA)>
<!ELEMENT shelf (item*)>
<!ELEMENT bin EMPTY>
<!ELEMENT till EMPTY>
<!ELEMENT item EMPTY>
<!ATTLIST item count CDATA #REQUIRED size (s | l) "s">
"""


@pytest.fixture(scope="module")
def s(tmp_path_factory):
    return support.bind(
        tmp_path_factory.mktemp("shop"),
        SHOP,
        '[types]\n"item@count" = "int"\nopen = "time"',
    )


def test_the_shipped_bindings_have_the_real_types():
    replay = hsreplay.loads(
        '<HSReplay version="1.0"><Game ts="16:58:47.091296"><Action entity="UNKNOWN HUMAN PLAYER" type="5"/>'
        '<Options id="1"><Option index="0" type="2"><Target index="0"/></Option></Options></Game></HSReplay>',
        strict=True,
    )
    game = replay.root.games[0]
    assert game.ts == time(16, 58, 47, 91296)
    assert (game.blocks[0].entity, game.blocks[0].index) == ("UNKNOWN HUMAN PLAYER", -1)
    assert next(replay.iter(hsreplay.Target)).entity is None
    text = '<ATTATCHMENT name="a" attatchTo="b" javaClass="c" type=""><Option name="" value=""/></ATTATCHMENT>'
    attachment = triplea.Attachment.from_xml(text)
    assert (attachment.attach_to, attachment.type, attachment.options[0].value) == (
        "b",
        "unitType",
        "",
    )
    step = triplea.Step.from_xml(
        '<step name="a" delegate="b" player="" maxRunCount=""/>'
    )
    assert (step.player, step.max_run_count) == (None, None)


def test_walk_gives_ancestors_root_first():
    replay = hsreplay.load(SAMPLES / "replay.xml")
    chains = [
        [a.xml_name for a in above] for _, above in replay.walk(hsreplay.TagChange)
    ]
    assert chains[2] == ["HSReplay", "Game", "Block", "SubSpell"]


def test_elements_are_slotted_values():
    land = triplea.Territory(name="a")
    assert repr(land) == "Territory(name='a', water=False)"
    assert (
        land == triplea.Territory(name="a") != triplea.Territory(name="a", water=True)
    )
    assert land != triplea.Unit(name="a")
    with pytest.raises(AttributeError):
        land.watr = True
    with pytest.raises(TypeError):
        triplea.Territory("a")


def test_a_view_edits_its_ordered_list(s):
    shop = s.Shop(
        name=s.Name(),
        items=iter([first := s.Shelf(), bin := s.Bin(), last := s.Shelf()]),
    )
    shop.shelfs.append(new := s.Shelf(items=[s.Item(count=1)]))
    assert (len(shop.shelfs), shop.shelfs[-1], shop.bins) == (3, new, [bin])
    shop.shelfs = [last, new]
    assert [id(item) for item in shop.items] == [id(bin), id(last), id(new)]
    shop.shelfs.insert(0, first)
    shop.shelfs[1:] = []
    shop.bins += [s.Bin()]
    assert shop.to_xml() == "<shop><name/><bin/><bin/><shelf/></shop>"
    with pytest.raises(IndexError):
        shop.shelfs[1]


def test_a_view_appends_where_the_content_model_allows(bind):
    empty = "".join(f"<!ELEMENT {name} EMPTY>" for name in ("nav", "p", "sec"))
    package = bind(f"<!ELEMENT ch (nav*, p*, sec*, nav*)>{empty}")
    chapter = package.Ch(children=[package.Sec(), package.Nav()])
    chapter.ps.append(package.P())
    assert chapter.to_xml() == "<ch><p/><sec/><nav/></ch>"


def test_children_may_be_removed_while_iterating():
    document = triplea.load(SAMPLES / "map.xml")
    for territory in document.iter(triplea.Territory):
        document.remove(territory)
    assert document.root.map.items == []


DRIFTED = (
    '<shop x="1"><till/><name>a<b/>c</name>stray\xa0<new k="v"> <item count="2"/></new>'
    '<name>d</name><item count="3"/><bin>in</bin></shop>'
)


def test_what_the_schema_does_not_expect_is_kept_in_place(s):
    with pytest.warns(
        s.DriftWarning, match=r"6 unexpected .*validate\(\) lists them"
    ) as caught:
        document = s.loads(DRIFTED)
    assert [warning.filename for warning in caught] == [__file__]
    shop = document.root
    assert (shop.name.text, len(shop.tills), shop.extra.attributes) == (
        "ac",
        1,
        {"x": "1"},
    )
    assert [getattr(node, "xml_name", node) for node in shop.extra.children] == [
        "stray\xa0",
        "new",
        "name",
        "item",
    ]
    assert [item.count for item in document.iter(s.Item)] == [2, 3]
    assert [
        item.count
        for item in quietly(list, s.stream(io.BytesIO(DRIFTED.encode()), s.Item))
    ] == [2, 3]
    for twin in (
        shop,
        copy.copy(shop),
        copy.deepcopy(shop),
        pickle.loads(pickle.dumps(shop)),
    ):
        assert (twin, twin.to_xml()) == (shop, DRIFTED)
    assert dataclasses.replace(shop).extra == shop.extra
    assert shop != quietly(s.loads, DRIFTED.replace('k="v"', 'k="w"')).root


def test_extra_can_be_edited_and_stays_text(s):
    document = quietly(s.loads, "<shop>\n <name/>\n <old/>\n <till/>\n</shop>")
    document.root.extra.children[0].xml_name = "older"
    document.root.tills[0].extra.attributes["note"] = '"/><evil'
    expected = (
        '<shop>\n <name/>\n <older/>\n <till note="&quot;/&gt;&lt;evil"/>\n</shop>'
    )
    assert document.to_bytes().decode() == expected
    document.root.extra.attributes['a="b" c'] = ""
    with pytest.raises(s.XmlError, match="not a legal XML name"):
        document.to_bytes()


@pytest.mark.parametrize(
    ("body", "field", "cause", "repair"),
    [
        ('<item count="3.5"/>', "count", 'count: expected an integer, found "3.5"', 3),
        ('<item count="1_0"/>', "count", "expected an integer", 3),
        ('<item count="٣"/>', "count", "expected an integer", 3),
        ("<item/>", "count", "lacks the required attribute count", 3),
        ('<item count="1" size="m"/>', "size", 'expected "s" or "l"', "l"),
        ("<open>12</open>", "text", "expected a time", time(12)),
        ("<open/>", "text", "expected a time", time(12)),
        ("<shop><till/></shop>", "name", "lacks the required child <name>", None),
    ],
)
def test_a_bad_or_missing_value_raises_when_read_until_assigned(
    s, body, field, cause, repair, tmp_path
):
    path = tmp_path / "shop.xml"
    path.write_text(f"<shop><name/>\n\n  {body}</shop>", "utf-8")
    document = quietly(s.load, path)
    element = list(document.iter())[2]
    for twin in (
        copy.copy(element),
        copy.deepcopy(element),
        pickle.loads(pickle.dumps(element)),
        element,
    ):
        assert (twin, twin.to_xml()) == (element, body)
        assert f"{field}=<" in repr(twin)
        with pytest.raises(s.XmlError, match=f"shop.xml:3:3: .*{cause}"):
            getattr(twin, field)
        assert document.to_bytes() == path.read_bytes()
        setattr(twin, field, repair or s.Name())
        assert getattr(twin, field) == (repair or s.Name())
        assert not hasattr(type(twin), "__getattr__")


def test_a_stream_gives_outermost_elements_whole(tmp_path):
    inner = (
        '<Block entity="2" type="1"><TagChange entity="1" tag="2" value="3"/></Block>'
    )
    blocks = "".join(
        f'<Block entity="{n}" type="1">\n{inner}</Block>' for n in range(3000)
    )
    path = tmp_path / "replay.xml.gz"
    path.write_bytes(
        gzip.compress(
            f'<HSReplay version="1"><Game>{blocks}</Game></HSReplay>'.encode()
        )
    )
    loaded = hsreplay.load(path)
    assert list(hsreplay.stream(path, hsreplay.Block)) == loaded.root.games[0].children
    assert list(hsreplay.stream(path, hsreplay.TagChange)) == list(
        loaded.iter(hsreplay.TagChange)
    )
    assert list(hsreplay.stream(path, hsreplay.HSReplay)) == [loaded.root]


@pytest.mark.once
def test_a_stream_needs_no_more_memory_for_a_longer_file():
    def peak(count):
        players = "".join(
            f'<Player id="1" playerID="1" name="{n}"><Tag tag="1" value="2"/></Player>'
            for n in range(count)
        )
        file = io.BytesIO(
            f'<HSReplay version="1"><Game>{players}</Game></HSReplay>'.encode()
        )

        def read():
            assert sum(1 for _ in hsreplay.stream(file, hsreplay.Player)) == count

        return peak_memory(read)

    assert peak(80_000) < 1.2 * peak(20_000)


def test_a_stream_gives_what_came_before_a_fault():
    text = (SAMPLES / "replay.xml").read_bytes().replace(b"<FullEntity", b"<<")
    players = hsreplay.stream(io.BytesIO(text), hsreplay.Player)
    assert [next(players).name, next(players).name] == ["Player1", "Player2"]
    with pytest.raises(hsreplay.XmlError, match=":18:"):
        next(players)


def test_a_deep_copy_shares_nothing_and_keeps_what_is_there_twice(bind):
    m = bind(
        "<!ELEMENT r (a*, b?)><!ELEMENT a (a*)><!ELEMENT b (#PCDATA)>"
        "<!ATTLIST a refs NMTOKENS #IMPLIED>"
    )
    text = b"<r>\n <a refs='x  y'><a/></a><!--c-->\n <a/>\n <b>t</b>\n</r>"
    document = m.loads(text, root=m.R)
    first = document.root.as_[0]
    document.root.as_[1].as_.append(first.as_[0])
    edited = document.to_bytes()
    twin = copy.deepcopy(document)
    assert twin.to_bytes() == edited
    ours, theirs = twin.root.as_
    assert ours.as_[0] is theirs.as_[0] is not first.as_[0]
    assert twin.parent(ours) is twin.root
    ours.refs.append("z")
    twin.root.b.text = "u"
    assert (first.refs, document.to_bytes()) == (["x", "y"], edited)
