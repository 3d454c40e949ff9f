"""The HSReplay binding, against annotated replays and against what python-hsreplay writes."""

from collections import Counter
from datetime import time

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
    assert game.is_finished == bool(winners)
    if "battlegrounds" in path.name:
        winners = []  # the person comes first in none of them
    # Of two that win, the second is the person.
    assert (game.winner and game.winner.id) == (int(winners[-1]) if winners else None)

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


def numbers(tree, path):
    return [int(text) for text in tree.xpath(path)]


@pytest.mark.parametrize("path", shared("corpus/hsreplay/*.xml"))
def test_heroes_hands_and_draws_agree_with_other_evidence_in_the_file(path):
    (game,) = quietly(hsreplay.load, path).root.games
    tree = lxml_tree(path.read_bytes())
    changed = numbers(tree, "//ChangeEntity/@entity")
    shown = {
        int(e.get("id") or e.get("entity")): e.get("cardID")
        for e in tree.iter("FullEntity", "ShowEntity", "ChangeEntity")
        if e.get("cardID")
    }
    assert game.card_ids() == shown
    for block in tree.xpath('//Block[@type="7"][@EntityCardID]')[:3]:
        if int(block.get("entity")) not in changed:
            assert game.card_id(int(block.get("entity"))) == block.get("EntityCardID")

    # Only the recording player's own answers and deck are in a replay.
    sent = tree.xpath("//SendChoices[Choice][1]")
    choosers = sent and tree.xpath(f'//Choices[@id="{sent[0].get("id")}"]/@entity')
    for entity in (*choosers, *tree.xpath("//Player[Deck]/@id")):
        assert game.recorder.id == int(entity)
    assert game.recorder.account_lo

    draws = game.draws()
    for player in game.players:
        own = f'[@entity="{player.id}"]'
        offered = numbers(tree, f'//Choices[@type="1"]{own}/Choice/@entity')[:4]
        first = f'//Choices[@type="1"]{own}/@id'
        chosen = f"(//ChosenEntities | //SendChoices)[@id={first}]/Choice/@entity"
        kept = [entity for entity in offered if entity in numbers(tree, chosen)]
        heroes = numbers(tree, f'//Player[@id="{player.id}"]/Tag[@tag="27"]/@value')
        mulligan = game.mulligan(player)
        if "battlegrounds" in path.name:
            assert mulligan is None
            if kept:
                assert game.hero(player) == shown[kept[0]]
            continue
        assert game.hero(player) == (shown[heroes[0]] if heroes else None)
        if not offered:
            assert mulligan is None
            continue
        assert len(mulligan.offered) == len(offered)
        assert (
            len(mulligan.received) == len(mulligan.returned) == len(offered) - len(kept)
        )
        if not {*changed} & {*offered}:
            assert mulligan.offered == [shown.get(entity) for entity in offered]
            assert mulligan.kept == [shown.get(entity) for entity in kept]

        # The game counts each player's draws in a turn.
        counted, turn = Counter(), 0
        for each in tree.iter("TagChange"):
            facts = each.get("entity"), each.get("tag"), each.get("value")
            if facts[1] == "19" and facts[2] == "6":  # the step that starts a turn
                turn += 1
            elif turn and facts[:2] == (str(player.id), "399") and facts[2] != "0":
                counted[turn] += 1
        drawn = Counter(draw.turn for draw in draws if draw.player is player)
        assert drawn == counted


@pytest.mark.parametrize("path", shared("corpus/hsreplay/*.xml"))
def test_the_placement_is_the_chosen_heros_last_place_on_the_leaderboard(path):
    tree = lxml_tree(path.read_bytes())
    hero = "(//ChosenEntities)[1]/Choice/@entity"
    places = numbers(tree, f'//TagChange[@tag="1373"][@entity={hero}]/@value')
    assert bool(places) == ("battlegrounds" in path.name)
    (game,) = quietly(hsreplay.load, path).root.games
    assert game.placement == (places[-1] if places else None)


def battlegrounds(place, ending):
    return hsreplay.Game.from_xml(f"""<Game><GameEntity id="13"/>
        <Player id="14" playerID="5" accountLo="7"><Tag tag="27" value="30"/></Player>
        <Player id="15" playerID="13"><Tag tag="1349" value="1"/><Tag tag="27" value="31"/></Player>
        <FullEntity id="30"><Tag tag="1373" value="{place}"/></FullEntity>
        <FullEntity id="31"><Tag tag="1373" value="2"/></FullEntity>{ending}</Game>""")


def test_the_lobbys_stand_in_never_wins():
    lost = battlegrounds(4, change(14, 17, 5) + change(15, 17, 4))
    assert (lost.winner, lost.placement) == (None, 4)
    won = battlegrounds(1, change(14, 17, 4) + change(15, 17, 5))
    assert (won.winner, won.placement) == (won.players[0], 1)
    assert battlegrounds(4, "").placement is None
    lost.players[0].account_lo = 0
    assert lost.recorder is lost.players[0]
    assert game_of(change(2, 17, 4) + change(1, 204, 3)).placement is None


def test_tags_are_given_as_a_turn_left_them():
    turns = [change(1, 20, n) + change(2, 20, 9) + change(4, 44, n) for n in (1, 2, 3)]
    game = game_of("".join(turns))
    assert [game.tags_at(n)[4].get(44) for n in range(5)] == [None, 1, 2, 3, 3]
    assert game.tags_at(2)[1] == {20: 2}


def full_entity(entity, tags, card=""):
    listed = "".join(f'<Tag tag="{t}" value="{v}"/>' for t, v in tags.items())
    return f'<FullEntity id="{entity}" cardID="{card}">{listed}</FullEntity>'


HAND, DECK, BOARD = ({49: zone, 50: 1} for zone in (3, 2, 1))


def play(entity, effect=""):
    return f'<Block entity="{entity}" type="7">{change(entity, 49, 1)}{effect}</Block>'


@pytest.mark.parametrize(
    ("restored", "plays", "drawn"),
    [
        # To before the last play, to the start of turn 3, and to the start of the game.
        ([BOARD, BOARD, HAND, HAND], [(1, "A"), (3, "B"), (3, "C")], ["first"]),
        ([BOARD, HAND, HAND, DECK], [(1, "A"), (3, "C")], []),
        ([HAND, HAND, HAND, DECK], [(1, "C")], []),
    ],
)
def test_a_reset_undoes_what_came_after_the_state_that_it_restores(
    restored, plays, drawn
):
    game = game_of(
        "".join(full_entity(5 + n, HAND, card) for n, card in enumerate("ABC"))
        + full_entity(8, DECK, "first")
        + full_entity(9, DECK, "extra")
        + change(1, 20, 1)
        + change(1, 19, 10)
        + play(5)
        + change(1, 20, 2)
        + change(1, 20, 3)
        + change(8, 49, 3)
        + play(6)
        + play(7, change(9, 49, 3) + full_entity(10, BOARD, "token"))
        + '<Block entity="7" type="11"><ResetGame/>'
        + "".join(full_entity(5 + n, tags) for n, tags in enumerate([*restored, DECK]))
        + "</Block>"
        + play(7, change(7, 44, 2))
    )
    assert [(p.turn, p.card_id) for p in game.plays() if not p.undone] == plays
    assert game.cards_played(game.players[0]) == [card for _, card in plays]
    assert game.cards_drawn(game.players[0]) == drawn
    assert game.turns == plays[-1][0] and game.tags_at(game.turns)[7][44] == 2
    assert 10 not in game.final_tags() and game.card_id(10) is None


@pytest.mark.parametrize("path", shared("faults/rules/reset-to-first-turn/real.xml.xz"))
def test_a_real_game_restarts_and_later_goes_back_to_the_start_of_a_turn(path):
    (game,) = quietly(hsreplay.load, path).root.games
    plays, draws = game.plays(), game.draws()
    assert [n for n, each in enumerate(plays) if each.undone] == [*range(26), 40, 41]
    assert [n for n, each in enumerate(draws) if each.undone] == [*range(20), 33]
    for events in plays, draws:
        turns = [each.turn for each in events if not each.undone]
        assert turns == sorted(turns) and turns[0] == 1
    # Entity 61 was played in turn 2 before the restart. After it, it is still in the deck.
    assert game.tags_at(2)[61][49] == 2


@pytest.mark.parametrize("path", shared("corpus/hsreplay/*.xml"))
def test_as_many_cards_are_played_as_the_game_counts(path):
    (game,) = quietly(hsreplay.load, path).root.games
    tree = lxml_tree(path.read_bytes())
    for player in game.players:
        # This counter rises by one with each card, and is set to 0 in each turn.
        rises = f'//TagChange[@entity="{player.id}"][@tag="269"][@value!="0"]'
        assert len(game.cards_played(player)) == len(tree.xpath(rises))


def test_a_traded_card_is_not_played_but_one_that_returns_to_the_deck_is():
    traded = game_of(PLAY.format(change(4, 49, 2)))
    assert [each.from_hand for each in traded.plays()] == [False]
    returned = game_of(PLAY.format(change(4, 49, 1) + change(4, 49, 2)))
    assert returned.cards_played(returned.players[1]) == [None]


@pytest.mark.parametrize(
    "ending", [change(1, 19, 15), change(1, 19, 14), change(2, 17, 4), change(2, 17, 6)]
)
def test_a_game_is_finished_though_its_state_is_not_complete(ending):
    assert game_of(change(1, 204, 2) + ending).is_finished


@pytest.mark.parametrize("chooser", ['id="1" entity="2"', 'entity="1" playerID="2"'])
def test_the_mulligan_goes_by_the_choices_where_the_opening_tags_are_wrong(chooser):
    listed = "".join(f'<Choice index="0" entity="{n}"/>' for n in (6, 5, 7, 8, 12))
    game = game_of(
        full_entity(5, BOARD, "5")
        + "".join(full_entity(n, HAND, str(n)) for n in range(6, 12))
        + full_entity(12, BOARD, "coin")
        + f'<Choices {chooser} type="1" min="0" max="5">{listed}</Choices>'
        + change(2, 305, 2)
        + change(11, 49, 3)
        + change(7, 49, 2)
        + change(2, 305, 4)
    )
    assert game.mulligan(game.players[0]) == hsreplay.Mulligan(
        ["6", "5", "7", "8"], kept=["6", "5", "8"], returned=["7"], received=["11"]
    )


# Every attribute and element of Firestone's serialiser, in its versions from 2018 on.
FIRESTONE = b"""<?xml version="1.0" encoding="utf-8"?>
<HSReplay xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:xsd="http://www.w3.org/2001/XMLSchema">
<Game ts="23:59:50.000000" buildNumber="7" type="0" gameType="7" formatType="2" scenarioID="2" gameSeed="-5">
<GameEntity ts="24:00:00.000000" id="1"/>
<Player ts="24:00:00.000000" id="2" accountHi="" accountLo="" playerID="1" isMainPlayer="false"/>
<Player id="3" accountHi="" accountLo="" playerID="2" name="B" isMainPlayer="true">
  <Tag tag="50" value="2"/><InitialName>B</InitialName></Player>
<FullEntity ts="23:59:51.000000" id="4"><Tag tag="49" value="3"/><Entity>4</Entity></FullEntity>
<Choices entity="1" max="3" min="0" playerID="2" source="1" taskList="-1" type="1">
  <Choice ts="24:00:00.000000" entity="4" index="0"/></Choices>
<SendChoices entity="1" type="1"/>
<ChosenEntities entity="1" playerID="2" count="0"/>
<Options id="1"><Option index="0" type="2" entity="0" error="-1"/></Options>
<SendOption option="0" position="0" suboption="1" target="0"/>
<Block ts="25:00:05.250000" entity="1" index="0" type="5" subOption="-1" triggerKeyword="0">
  <TagChange ts="47:59:59.000000" entity="1" tag="20" value="1" defChange=""/>
  <MetaData data="0" entity="0" info="1" meta="0"><Info ts="24:00:00.000000" index="0" id="4" entity="4"/></MetaData>
  <ShuffleDeck entity="0" playerId="2"/>
</Block></Game></HSReplay>"""


def test_all_that_firestone_writes_is_valid_and_readable():
    document = hsreplay.loads(FIRESTONE, strict=True)
    (game,) = document.root.games
    (block,) = game.blocks
    assert (document.root.version, game.choices[0].id) == (None, None)
    assert (block.ts, block.tag_changes[0].ts) == (
        time(1, 0, 5, 250000),
        time(23, 59, 59),
    )
    assert (game.game_type, game.players[0].account_lo) == (7, 0)
    assert (block.shuffle_decks[0].player_id, game.send_options[0].sub_option) == (2, 1)
    assert game.recorder is game.players[1]
    assert hsreplay.HSReplay.from_dict(document.root.to_dict()) == document.root


def test_an_edit_keeps_firestones_spellings_beside_it():
    document = hsreplay.loads(FIRESTONE)
    (game,) = document.root.games
    game.blocks[0].index = 9
    game.players[0].player_id = 8
    assert document.to_bytes() == FIRESTONE.replace(
        b'entity="1" index="0"', b'entity="1" index="9"'
    ).replace(b'playerID="1"', b'playerID="8"')


def test_an_annotation_is_no_problem_on_any_element():
    document = hsreplay.loads(
        """<HSReplay><Game><Block type="5" TriggerKeywordGameTagName="SECRET">
        <HideEntity entity="4" zone="2" EntityCardID="A" ZoneName="DECK"/>
        </Block></Game></HSReplay>""",
        strict=True,
    )
    block = document.root.games[0].blocks[0]
    assert block.extra.attributes == {"TriggerKeywordGameTagName": "SECRET"}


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
