"""Answers to the first questions about a game. `dtdbind generate` copies them into the package."""

from collections import defaultdict
from typing import NamedTuple

from dtdbind_formats import hsreplay

# Tags, and values of theirs, as the game numbers them.
_PLAYSTATE, _WON, _LOST = 17, 4, 5
_STEP, _MAIN_BEGIN = 19, 5
_STEPS_THAT_START_A_TURN = (5, 6, 7, 8, 9, 17)
_TURN = 20
_FIRST_PLAYER = 24
_HERO_ENTITY = 27
_ZONE, _DECK, _HAND = 49, 2, 3
_CONTROLLER = 50
_STATE, _COMPLETE = 204, 3
_ZONE_POSITION = 263
_MULLIGAN_STATE, _DEALING, _DONE = 305, 2, 4
_NUM_OPTIONS_PLAYED_THIS_TURN = 358
_BACON_DUMMY_PLAYER = 1349
_PLAYER_LEADERBOARD_PLACE = 1373
_LETTUCE_CONTROLLER = 1653

# Types of Block.
_PLAY, _GAME_RESET = 7, 11


class Play(NamedTuple):
    """A card, hero power or ability that was used.

    `card_id` is what it was at that moment, or `None` if the replay never shows it.
    `undone` says that a game reset later went back to before it.
    """

    turn: int
    player: hsreplay.Player | None
    card_id: str | None
    from_hand: bool
    block: hsreplay.Block
    undone: bool = False


class Draw(NamedTuple):
    """A card that went from a deck to a hand, after the mulligan.

    `card_id` and `undone` are as for a `Play`.
    """

    turn: int
    player: hsreplay.Player | None
    card_id: str | None
    entity: int
    undone: bool = False


class Mulligan(NamedTuple):
    """The card IDs of an opening hand, without The Coin.

    Each card `offered` was `kept` or `returned`, and others were `received` for
    those returned. `None` stands for a card that the replay never shows.
    """

    offered: list[str | None]
    kept: list[str | None]
    returned: list[str | None]
    received: list[str | None]


class Game(hsreplay.Game):
    @property
    def is_finished(self) -> bool:
        """Whether the replay goes on to the game's end."""
        return _History(self).game_tag(_STATE) == _COMPLETE

    @property
    def winner(self) -> hsreplay.Player | None:
        """The player who won.

        `None` after a tie, in an unfinished game, and in Battlegrounds unless the
        person came first.
        """
        history = _History(self)
        won = [
            p for p in history.contestants() if history.tag(p.id, _PLAYSTATE) == _WON
        ]
        # In Mercenaries, a stand-in with no account may win beside a person.
        return max(reversed(won), key=lambda p: bool(p.account_lo), default=None)

    @property
    def placement(self) -> int | None:
        """The person's final place in Battlegrounds, from 1.

        `None` in other games, and if the replay ends while the person still plays.
        """
        history = _History(self)
        is_finished = history.game_tag(_STATE) == _COMPLETE
        for player in history.contestants():
            if is_finished or history.tag(player.id, _PLAYSTATE) in (_WON, _LOST):
                hero = history.tag(player.id, _HERO_ENTITY)
                if place := history.tag(hero, _PLAYER_LEADERBOARD_PLACE):
                    return place
        return None

    @property
    def recorder(self) -> hsreplay.Player | None:
        """The player from whose side the game was recorded, if the replay tells."""
        history = _History(self)
        for candidates in (
            [p for p in self.players if p.is_main_player],
            [p for p in self.players if p.player_id in history.shown_hands],
            [p for p in self.players if p.player_id == history.offered_options],
            [p for p in history.contestants() if p.account_lo],
            history.contestants(),
        ):
            if len(candidates) == 1:
                return candidates[0]
        return None

    @property
    def turns(self) -> int:
        """How many turns were begun, counting those of both sides."""
        return _History(self).game_tag(_TURN)

    def final_tags(self) -> dict[int, dict[int, int]]:
        """By each entity's ID, the last value of each of its tags."""
        return dict(_History(self).tags)

    def tags_at(self, turn: int) -> dict[int, dict[int, int]]:
        """By each entity's ID, the value of each of its tags at the end of a turn."""
        return dict(_History(self, last_turn=turn).tags)

    def card_ids(self) -> dict[int, str]:
        """By each entity's ID, the last card that the replay shows it to be."""
        cards = _History(self).cards
        return {entity: card.id for entity, card in cards.items() if card.id}

    def card_id(self, entity: int | str | None) -> str | None:
        """The last card that the replay shows an entity to be. For many, use `card_ids`."""
        return self.card_ids().get(entity) if isinstance(entity, int) else None

    def hero(self, player: hsreplay.Player) -> str | None:
        """The card ID of the hero that a player had when the first turn began."""
        hero = _History(self).starting_heroes.get(player.id)
        return hero.id if hero else None

    def mulligan(self, player: hsreplay.Player) -> hsreplay.Mulligan | None:
        """A player's opening hand. `None` if the replay has no finished mulligan of cards."""
        history = _History(self)
        after = history.hands_after_mulligan.get(player.id)
        before = history.hands_before_mulligan.get(player.id)
        if before is None or after is None or history.is_battlegrounds():
            return None
        return hsreplay.Mulligan(
            offered=[card.id for card in before.values()],
            kept=[card.id for entity, card in before.items() if entity in after],
            returned=[
                card.id for entity, card in before.items() if entity not in after
            ],
            received=[
                card.id for entity, card in after.items() if entity not in before
            ],
        )

    def plays(self) -> list[hsreplay.Play]:
        """Each `PLAY` block in order, with who played what."""
        return [
            hsreplay.Play(e.turn, e.player, e.card.id, from_hand, block, e.undone)
            for e, from_hand, block in _History(self).plays
        ]

    def cards_played(self, player: hsreplay.Player) -> list[str | None]:
        """The IDs of the cards that a player played from their hand, in order.

        `None` stands for one that the replay never shows. Undone plays are left out.
        """
        return [
            play.card_id
            for play in self.plays()
            if play.from_hand and play.player is player and not play.undone
        ]

    def draws(self) -> list[hsreplay.Draw]:
        """Each card drawn after the mulligan, in order, with who drew it."""
        return [
            hsreplay.Draw(e.turn, e.player, e.card.id, e.entity, e.undone)
            for e in _History(self).draws
        ]

    def cards_drawn(self, player: hsreplay.Player) -> list[str | None]:
        """The IDs of the cards that a player drew after the mulligan, in order.

        `None` stands for one that the replay never shows. Undone draws are left out.
        """
        return [d.card_id for d in self.draws() if d.player is player and not d.undone]


class _Card:
    """What an entity is, until it changes into another card.

    A hidden card's `id` is filled in when it is shown, which may be turns after a
    play or draw has recorded this object.
    """

    __slots__ = ("id",)

    def __init__(self, card_id: str | None = None) -> None:
        self.id = card_id


class _History:
    """Goes once through a game's packets, keeping each entity's state and what happened."""

    def __init__(self, game: hsreplay.Game, last_turn: int | None = None) -> None:
        self.players = {player.player_id: player for player in game.players}
        self.tags: dict[int, dict[int, int]] = defaultdict(dict)
        self.cards: dict[int, _Card] = defaultdict(_Card)
        self.plays: list[tuple[_Event, bool, hsreplay.Block]] = []
        self.draws: list[_Event] = []
        # These three go by the player's entity ID.
        self.starting_heroes: dict[int, _Card] = {}
        self.hands_before_mulligan: dict[int, dict[int, _Card]] = {}
        self.hands_after_mulligan: dict[int, dict[int, _Card]] = {}
        # Only the recording player sees their whole hand, and is offered options.
        # These two hold player IDs.
        self.shown_hands: list[int] = []
        self.offered_options = 0

        self._game_id = next((each.id for each in game.game_entities), 1)
        self._ids_by_name = {player.name: player.id for player in game.players}
        self._ids_by_name["GameEntity"] = self._game_id
        self._last_created_in_hand = 0
        self._has_begun = False
        for packet in game.iter(
            hsreplay.TagChange,
            hsreplay.Block,
            hsreplay.FullEntity,
            hsreplay.ShowEntity,
            hsreplay.ChangeEntity,
            hsreplay.Options,
            hsreplay.Player,
            hsreplay.GameEntity,
        ):
            if last_turn is not None and self._turn_set_by(packet) > last_turn:
                break
            self._apply(packet)
        if not self._has_begun:
            self._begin_first_turn()

    def tag(self, entity: int, tag: int) -> int:
        """A tag's value. The game leaves out those that are 0."""
        return self.tags[entity].get(tag, 0) if entity in self.tags else 0

    def game_tag(self, tag: int) -> int:
        return self.tag(self._game_id, tag)

    def contestants(self) -> list[hsreplay.Player]:
        """The players, without the one that stands for the rest of a Battlegrounds lobby."""
        players = self.players.values()
        return [p for p in players if not self.tag(p.id, _BACON_DUMMY_PLAYER)]

    def is_battlegrounds(self) -> bool:
        return len(self.contestants()) < len(self.players)

    def actions_taken(self, tags: dict[int, dict[int, int]]) -> int:
        """A count that rises with each action in a turn, so it tells how far back a reset goes."""
        return sum(
            tags.get(player.id, {}).get(_NUM_OPTIONS_PLAYED_THIS_TURN, 0)
            for player in self.players.values()
        )

    def _id_of(self, entity: int | str) -> int:
        """0 for a name that no player has."""
        return entity if isinstance(entity, int) else self._ids_by_name.get(entity, 0)

    def _turn_set_by(self, packet: hsreplay.Element) -> int:
        if isinstance(packet, hsreplay.TagChange) and packet.tag == _TURN:
            return packet.value if self._id_of(packet.entity) == self._game_id else 0
        if isinstance(packet, hsreplay.GameEntity):
            return next((each.value for each in packet.tags if each.tag == _TURN), 0)
        return 0

    def _apply(self, packet: hsreplay.Element) -> None:
        if isinstance(packet, hsreplay.TagChange):
            if entity := self._id_of(packet.entity):
                if packet.tag in (_ZONE, _STEP, _MULLIGAN_STATE):
                    self._before_change(entity, packet.tag, packet.value)
                self.tags[entity][packet.tag] = packet.value
        elif isinstance(packet, hsreplay.Block):
            self._start_block(packet)
        elif isinstance(packet, hsreplay.FullEntity):
            self.tags[packet.id] = _tags_of(packet)
            self._show(packet.id, packet.card_id)
            if self.tag(packet.id, _ZONE) == _HAND:
                self._last_created_in_hand = packet.id
        elif isinstance(packet, (hsreplay.ShowEntity, hsreplay.ChangeEntity)):
            self._show_or_change(packet)
        elif isinstance(packet, hsreplay.Options):
            self.offered_options = self.offered_options or self._chooser_of(packet)
        elif isinstance(packet, (hsreplay.GameEntity, hsreplay.Player)):
            self.tags[packet.id] = _tags_of(packet)

    def _show(self, entity: int, card_id: str | None) -> None:
        if card_id and self.cards[entity].id is None:
            self.cards[entity].id = card_id
        elif card_id:
            self.cards[entity] = _Card(card_id)

    def _show_or_change(
        self, packet: hsreplay.ShowEntity | hsreplay.ChangeEntity
    ) -> None:
        if not (entity := self._id_of(packet.entity)):
            return
        if isinstance(packet, hsreplay.ChangeEntity):
            self.cards[entity] = _Card()
        self._show(entity, packet.card_id)
        tags = _tags_of(packet)
        self._before_change(entity, _ZONE, tags.get(_ZONE, 0))
        # A change of card lists neither zone nor controller, so the old tags stay.
        self.tags[entity] |= tags

    def _before_change(self, entity: int, tag: int, value: int) -> None:
        """Record what it means that a tag is about to take a value."""
        if tag == _ZONE:
            is_draw = value == _HAND and self.tag(entity, _ZONE) == _DECK
            if is_draw and self.game_tag(_STEP) >= _MAIN_BEGIN:
                self.draws.append(_Event(self, entity))
        elif tag == _STEP:
            if value >= _MAIN_BEGIN and not self._has_begun:
                self._begin_first_turn()
        elif value == _DEALING:
            self.hands_before_mulligan[entity] = self._opening_hand(entity)
        elif value == _DONE:
            self.hands_after_mulligan[entity] = self._opening_hand(entity)

    def _opening_hand(self, player_entity: int) -> dict[int, _Card]:
        """The cards in a player's hand by entity ID, from left to right, but The Coin."""
        owners = [p.player_id for p in self.players.values() if p.id == player_entity]
        hand = [
            entity
            for entity, tags in self.tags.items()
            if tags.get(_ZONE) == _HAND and tags.get(_CONTROLLER) in owners
        ]
        hand.sort(key=lambda entity: self.tag(entity, _ZONE_POSITION))
        # The opponent's Coin is hidden. It is the last card made in the second player's hand.
        coin = (
            0 if self.tag(player_entity, _FIRST_PLAYER) else self._last_created_in_hand
        )
        return {entity: self.cards[entity] for entity in hand if entity != coin}

    def _begin_first_turn(self) -> None:
        self._has_begun = True
        for player in self.players.values():
            self.starting_heroes[player.id] = self.cards[
                self.tag(player.id, _HERO_ENTITY)
            ]
            hand = self._opening_hand(player.id).values()
            if hand and all(card.id for card in hand):
                self.shown_hands.append(player.player_id)

    def _chooser_of(self, options: hsreplay.Options) -> int:
        """The player ID of the one who may take these options, or 0."""
        for option in options.options:
            # An option that has an error may be one of the opponent's cards.
            if option.entity and option.error in (None, -1, "NONE"):
                entity = self._id_of(option.entity)
                in_mercenaries = self.tag(entity, _LETTUCE_CONTROLLER)
                return in_mercenaries or self.tag(entity, _CONTROLLER)
        return 0

    def _start_block(self, block: hsreplay.Block) -> None:
        if block.type == _GAME_RESET:
            self._reset(block)
        elif block.type == _PLAY:
            entity = self._id_of(block.entity)
            # A card may have changed while it was hidden in the hand. The block shows it.
            shown = [
                each for each in block.show_entities if each.entity == block.entity
            ]
            if shown:
                self._show(entity, shown[0].card_id)
            from_hand = self.tag(entity, _ZONE) == _HAND
            self.plays.append((_Event(self, entity), from_hand, block))

    def _reset(self, block: hsreplay.Block) -> None:
        """Go back to earlier in the turn. The block lists each entity as it was then."""
        restored = {each.id: _tags_of(each) for each in block.iter(hsreplay.FullEntity)}
        actions_kept = self.actions_taken(restored)
        for event in (*self.draws, *(play for play, _, _ in self.plays)):
            if (
                event.turn == self.game_tag(_TURN)
                and event.step not in _STEPS_THAT_START_A_TURN
                and event.actions_before >= actions_kept
            ):
                event.undone = True
        # The entities made since then are gone, and the game will use their IDs again.
        newest = max(restored, default=None)
        for entity in [e for e in self.tags if newest is not None and e > newest]:
            del self.tags[entity]
            self.cards.pop(entity, None)


class _Event:
    """A play or a draw, with what is needed to tell whether a game reset undoes it."""

    def __init__(self, history: _History, entity: int) -> None:
        self.entity = entity
        self.card = history.cards[entity]
        self.player = history.players.get(history.tag(entity, _CONTROLLER))
        self.turn = history.game_tag(_TURN)
        self.step = history.game_tag(_STEP)
        self.actions_before = history.actions_taken(history.tags)
        self.undone = False


def _tags_of(
    packet: (
        hsreplay.GameEntity
        | hsreplay.Player
        | hsreplay.FullEntity
        | hsreplay.ShowEntity
        | hsreplay.ChangeEntity
    ),
) -> dict[int, int]:
    return {each.tag: each.value for each in packet.tags}
