"""Answers to the first questions about a game. `dtdbind generate` copies them into the package."""

from collections import defaultdict
from typing import NamedTuple, Self

from dtdbind_formats import hsreplay

# Tags, and values of theirs, as the game numbers them.
_PLAYSTATE, _WON = 17, 4
_TURN = 20
_ZONE, _HAND = 49, 3
_CONTROLLER = 50
_STATE, _COMPLETE = 204, 3
_PLAY_BLOCK = 7


class Play(NamedTuple):
    """A card, hero power or ability that was used.

    `card_id` is what it was at that moment, or `None` if the replay never shows it.
    """

    turn: int
    player: hsreplay.Player | None
    card_id: str | None
    from_hand: bool
    block: hsreplay.Block


class Game(hsreplay.Game):
    @property
    def is_finished(self) -> bool:
        """Whether the replay goes on to the game's end."""
        return _Table(self).at_end().game_tag(_STATE) == _COMPLETE

    @property
    def winner(self) -> hsreplay.Player | None:
        """The player who won; `None` after a tie or in an unfinished game."""
        tags = self.final_tags()
        won = [p for p in self.players if tags[p.id].get(_PLAYSTATE) == _WON]
        # In Mercenaries, a stand-in with no account may win beside a person.
        return max(reversed(won), key=lambda p: bool(p.account_lo), default=None)

    @property
    def turns(self) -> int:
        """How many turns were begun, counting those of both sides."""
        return _Table(self).at_end().game_tag(_TURN)

    def final_tags(self) -> dict[int, dict[int, int]]:
        """By each entity's ID, the last value of each of its tags."""
        return dict(_Table(self).at_end().tags)

    def plays(self) -> list[hsreplay.Play]:
        """Each `PLAY` block in order, with who played what."""
        table = _Table(self)
        players = {player.player_id: player for player in self.players}
        plays: list[hsreplay.Play] = []
        unshown: dict[int, list[int]] = defaultdict(list)
        for packet in self.iter():
            table.apply(packet)
            if isinstance(packet, hsreplay.Block) and packet.type == _PLAY_BLOCK:
                entity = table.id_of(packet.entity)
                tags = table.tags.get(entity, {})
                card_id = _shown_in(packet) or table.cards.get(entity)
                if card_id is None:
                    unshown[entity].append(len(plays))
                player = players.get(tags.get(_CONTROLLER, 0))
                turn, from_hand = table.game_tag(_TURN), tags.get(_ZONE) == _HAND
                plays.append(hsreplay.Play(turn, player, card_id, from_hand, packet))
            elif isinstance(packet, hsreplay.ShowEntity) and packet.card_id:
                # A secret is shown turns after it is played.
                for at in unshown.pop(table.id_of(packet.entity), ()):
                    plays[at] = plays[at]._replace(card_id=packet.card_id)
        return plays

    def cards_played(self, player: hsreplay.Player) -> list[str | None]:
        """The IDs of the cards that a player played from their hand, in order.

        `None` stands for one that the replay never shows.
        """
        return [p.card_id for p in self.plays() if p.from_hand and p.player is player]


def _shown_in(block: hsreplay.Block) -> str | None:
    """What a block shows its own card to be. In a hidden hand, it may have changed."""
    shown = (each for each in block.show_entities if each.entity == block.entity)
    return next((each.card_id for each in shown), None)


class _Table:
    """The tags and card of each entity, after the packets applied so far."""

    def __init__(self, game: hsreplay.Game) -> None:
        self.tags: dict[int, dict[int, int]] = defaultdict(dict)
        self.cards: dict[int, str | None] = {}
        self._game = game
        self._ids = {player.name: player.id for player in game.players}
        self._ids["GameEntity"] = next((each.id for each in game.game_entities), 1)

    def id_of(self, entity: int | str) -> int:
        """0 for a name that no player has."""
        return entity if isinstance(entity, int) else self._ids.get(entity, 0)

    def game_tag(self, tag: int) -> int:
        return self.tags.get(self.id_of("GameEntity"), {}).get(tag, 0)

    def apply(self, packet: hsreplay.Element) -> None:
        match packet:
            case hsreplay.TagChange():
                if entity := self.id_of(packet.entity):
                    self.tags[entity][packet.tag] = packet.value
            case hsreplay.GameEntity() | hsreplay.Player() | hsreplay.FullEntity():
                self.tags[packet.id] = {each.tag: each.value for each in packet.tags}
                if isinstance(packet, hsreplay.FullEntity):
                    self.cards[packet.id] = packet.card_id or None
            # A change of card lists neither zone nor controller, so the old tags stay.
            case hsreplay.ShowEntity() | hsreplay.ChangeEntity():
                if entity := self.id_of(packet.entity):
                    self.tags[entity] |= {each.tag: each.value for each in packet.tags}
                    self.cards[entity] = packet.card_id or None

    def at_end(self) -> Self:
        for packet in self._game.iter():
            self.apply(packet)
        return self
