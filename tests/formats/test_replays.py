"""The HSReplay binding, against annotated replays and against what python-hsreplay writes."""

import pytest
from lxml import etree

from dtdbind_formats import hsreplay
from support import DTDS, ROOT, lxml_tree, mypy, quietly, shared

START = """<GameEntity id="1"/><Player id="2" playerID="1" name="Ann"/><Player id="3" playerID="2"/>
<FullEntity id="4"><Tag tag="49" value="3"/><Tag tag="50" value="2"/></FullEntity>"""


def game_of(packets):
    return hsreplay.Game.from_xml(f"<Game>{START}{packets}</Game>")


def change(entity, tag, value):
    return f'<TagChange entity="{entity}" tag="{tag}" value="{value}"/>'


@pytest.mark.parametrize("path", shared("corpus/hsreplay/*.xml"))
def test_the_answers_agree_with_the_file_and_its_annotations(path):
    (game,), tree = quietly(hsreplay.load, path).root.games, lxml_tree(
        path.read_bytes()
    )
    by_name = bool(tree.xpath("//TagChange[@PlayStateName]"))
    won = '@PlayStateName="WON"' if by_name else '@tag="17" and @value="4"'
    winners = tree.xpath(f"//TagChange[{won}]/@entity")
    # Of two that win, the second is the person.
    assert (game.winner and game.winner.id) == (int(winners[-1]) if winners else None)
    assert game.is_finished == bool(winners)

    own = "@entity=//GameEntity/@id"
    turns = tree.xpath(f'//GameEntity/Tag[@tag="20"]/@value | //TagChange[@tag="20"][{own}]/@value')  # fmt: skip
    assert game.turns == int(turns[-1] if turns else 0)

    ids = {player.get("name"): player.get("id") for player in tree.iter("Player")}
    last = {
        int(e.get("id")): {} for e in tree.iter("GameEntity", "Player", "FullEntity")
    }
    for tag in tree.iter("Tag", "TagChange"):
        owner = tag if tag.tag == "TagChange" else tag.getparent()
        entity = owner.get("id") or ids.get(owner.get("entity"), owner.get("entity"))
        last.setdefault(int(entity), {})[int(tag.get("tag"))] = int(tag.get("value"))
    assert game.final_tags() == last

    blocks = tree.xpath('(//Block | //Action)[@type="7"]')
    changed = set(tree.xpath("//ChangeEntity/@entity"))
    for play, block in zip(game.plays(), blocks, strict=True):
        assert play.player is not None
        # An annotation names the last card that the entity is shown to be.
        if "EntityCardID" in block.attrib and block.get("entity") not in changed:
            assert play.card_id == block.get("EntityCardID")
        # The game counts a card from the hand on its player, unless it is countered.
        if counted := block.xpath('TagChange[@tag="269"]/@entity'):
            assert (play.from_hand, play.player.id) == (True, int(counted[0]))


def test_a_tie_and_an_unfinished_game_have_no_winner():
    tie = game_of(change(2, 17, 6) + change(3, 17, 6) + change(1, 204, 3))
    assert (tie.winner, tie.is_finished) == (None, True)
    for game in (game_of(change(2, 17, 2)), hsreplay.Game()):
        assert (game.winner, game.is_finished, game.turns) == (None, False, 0)
        assert game.plays() == []


def test_a_change_may_name_its_player_or_nobody_known():
    game = game_of(change("Ann", 17, 4) + change("UNKNOWN HUMAN PLAYER", 17, 5))
    assert game.winner is game.players[0]
    assert game.final_tags() == {1: {}, 2: {17: 4}, 3: {}, 4: {49: 3, 50: 2}}


PLAY = '<Block entity="4" type="7">{}</Block>'
SHOW = '<ShowEntity entity="4" cardID="{}"/>'
BECOME = '<ChangeEntity entity="4" cardID="{}"/>'


@pytest.mark.parametrize(
    ("packets", "cards"),
    [
        (PLAY.format(""), [None]),
        (PLAY.format("") + SHOW.format("secret"), ["secret"]),
        (SHOW.format("old") + PLAY.format(SHOW.format("new")), ["new"]),
        (SHOW.format("old") + BECOME.format("new") + PLAY.format(""), ["new"]),
        (SHOW.format("old") + PLAY.format(BECOME.format("new")), ["old"]),
        (SHOW.format("stolen") + PLAY.format(change(4, 50, 1)), ["stolen"]),
        (change(4, 49, 1) + SHOW.format("power") + PLAY.format(""), []),
    ],
)
def test_a_card_counts_as_what_and_whose_it_was_when_played(packets, cards):
    game = game_of(packets)
    assert [game.cards_played(player) for player in game.players] == [[], cards]


def test_all_that_python_hsreplay_can_write_is_valid():
    """From hsreplay 1.16.2 (dumper.py, elements.py) and hslog 1.20.0 (parser.py)."""
    document = hsreplay.loads(
        """<HSReplay version="1.7"><Game reconnecting="True">
        <Player id="2" playerID="1" accountHi="0" accountLo="0"><Deck/></Player>
        <Choices id="1" type="1" min="0" max="0"/>
        <Block type="5" effectIndex="0">
          <TagChange tag="1" value="2" hasChangeDef="true"/>
          <MetaData meta="0" data="0" infoCount="1"><Info index="0"/></MetaData>
          <SendOption option="1" subOption="-1" target="0" position="0"/>
          <SubSpell spellPrefabGuid="A_(B):0" source="None" targetCount="0">
            <Options id="1"/>
            <Options id="2"><Option index="0" type="3" error="INVALID">
              <Target index="0" error="REQ_ENEMY_TARGET" errorParam="2"/>
              <SubOption index="1" error="-1"/>
            </Option></Options>
          </SubSpell>
        </Block></Game></HSReplay>""",
        strict=True,
    )
    option = next(document.iter(hsreplay.Option))
    errors = [each.error for each in (option, *option.targets, *option.sub_options)]
    assert errors == ["INVALID", "REQ_ENEMY_TARGET", -1]
    assert document.root.games[0].blocks[0].entity == 0


@pytest.mark.parametrize(
    ("element", "needed"),
    [
        (hsreplay.SendOption(option=1), "option subOption target position"),
        (hsreplay.Player(id=2, player_id=1), "id playerID accountHi accountLo"),
        (hsreplay.SubSpell(), "targetCount"),
        (hsreplay.VOSpell(), "additional_delay_ms"),
    ],
)
def test_each_number_that_python_hsreplay_converts_is_written(element, needed):
    assert set(etree.fromstring(element.to_xml()).attrib) == set(needed.split())


def test_an_entity_that_the_published_dtd_requires_is_written():
    block = hsreplay.Block(type=5, children=[hsreplay.TagChange(tag=1, value=2)])
    assert etree.DTD(DTDS / "hsreplay.dtd").validate(etree.fromstring(block.to_xml()))


def test_the_code_file_passes_mypy(tmp_path, monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(ROOT / "generated"))
    assert mypy(DTDS / "hsreplay.py", cwd=tmp_path) == ""
