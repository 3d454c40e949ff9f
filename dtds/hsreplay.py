"""Answers to the first questions about a game. `dtdbind generate` copies them into the package."""

from collections import defaultdict
from copy import deepcopy
from typing import NamedTuple

from dtdbind_formats import hsreplay

# Tags, and values of theirs, as the game numbers them.
_PLAYSTATE, _WON, _LOST, _TIED = 17, 4, 5, 6
_STEP, _MAIN_BEGIN, _MAIN_START_TRIGGERS = 19, 5, 17
_FINAL_STEPS = (14, 15)
_TURN = 20
_FIRST_PLAYER = 24
_HERO_ENTITY = 27
_ZONE, _DECK, _HAND = 49, 2, 3
_CONTROLLER = 50
_STATE, _COMPLETE = 204, 3
_ZONE_POSITION = 263
_MULLIGAN_STATE, _DEALING, _DONE = 305, 2, 4
_BACON_DUMMY_PLAYER = 1349
_PLAYER_LEADERBOARD_PLACE = 1373
_LETTUCE_CONTROLLER = 1653

# Types of Block.
_PLAY, _GAME_RESET = 7, 11

# The type of the Choices that offer an opening hand.
_MULLIGAN = 1


class Play(NamedTuple):
    """A card, hero power or ability that was used.

    `card_id` is what it was at that moment, or `None` if the replay never shows it.
    `from_hand` is false for a card that was traded back into the deck.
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
        return _History(self).is_finished()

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
        for player in history.contestants() if history.is_finished() else ():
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
    """Goes once through a game's packets, keeping each entity's state and what happened.

    It stops after `last_turn`, unless a game reset may come back to that turn.
    """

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
        self._offered: dict[int, list[int]] = {}
        self._moved_in_mulligan: dict[int, set[int]] = {}
        self._moments: list[_Moment] = []
        packets = list(
            game.iter(
                hsreplay.TagChange,
                hsreplay.Block,
                hsreplay.FullEntity,
                hsreplay.ShowEntity,
                hsreplay.ChangeEntity,
                hsreplay.Options,
                hsreplay.Choices,
                hsreplay.Player,
                hsreplay.GameEntity,
            )
        )
        self._has_reset = any(
            isinstance(packet, hsreplay.Block) and packet.type == _GAME_RESET
            for packet in packets
        )
        after_last_turn = self.tags
        for packet in packets:
            if last_turn is not None and self._turn_set_by(packet) > last_turn:
                if not self._has_reset:
                    break
                if self.game_tag(_TURN) <= last_turn:
                    after_last_turn = deepcopy(self.tags)
            self._apply(packet)
        if last_turn is not None and self.game_tag(_TURN) > last_turn:
            self.tags = after_last_turn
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

    def is_finished(self) -> bool:
        """Firestone often stops at the final step, before the game's state is complete."""
        states = {self.tag(player.id, _PLAYSTATE) for player in self.contestants()}
        return (
            self.game_tag(_STATE) == _COMPLETE
            or self.game_tag(_STEP) in _FINAL_STEPS
            or not states.isdisjoint((_WON, _LOST, _TIED))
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
                if self._has_reset and entity == self._game_id and _starts_turn(packet):
                    self._note_moment()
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
        elif isinstance(packet, hsreplay.Choices):
            self._offer(packet)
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
            for moved in self._moved_in_mulligan.values() if value else ():
                moved.add(entity)
        elif tag == _STEP:
            if value >= _MAIN_BEGIN and not self._has_begun:
                self._begin_first_turn()
        elif value == _DEALING:
            hand = self._offered.get(entity) or self._opening_hand(entity)
            self.hands_before_mulligan[entity] = {e: self.cards[e] for e in hand}
            self._moved_in_mulligan[entity] = set()
        elif value == _DONE and entity in self._moved_in_mulligan:
            # Only changes of zone count, since Firestone's opening tags may be wrong.
            moved = self._moved_in_mulligan.pop(entity)
            hand = [e for e in self.hands_before_mulligan[entity] if e not in moved]
            hand += [e for e in self._hand(entity) if e in moved]
            self.hands_after_mulligan[entity] = {e: self.cards[e] for e in hand}

    def _offer(self, choices: hsreplay.Choices) -> None:
        """Note the cards that a mulligan offers, without The Coin."""
        if choices.type != _MULLIGAN:
            return
        # Firestone has the player in `playerID`.
        player = self._id_of(choices.player_id or choices.entity or 0)
        cards = [self._id_of(each.entity) for each in choices.choices]
        # The Coin is made after the decks, and listed after the second player's four cards.
        is_second = not self.tag(player, _FIRST_PLAYER)
        has_coin = is_second and len(cards) > 4 and cards[-1] == max(cards)
        self._offered.setdefault(player, cards[:-1] if has_coin else cards)

    def _hand(self, player_entity: int) -> list[int]:
        """The entities in a player's hand, from left to right."""
        owners = [p.player_id for p in self.players.values() if p.id == player_entity]
        hand = [
            entity
            for entity, tags in self.tags.items()
            if tags.get(_ZONE) == _HAND and tags.get(_CONTROLLER) in owners
        ]
        return sorted(hand, key=lambda entity: self.tag(entity, _ZONE_POSITION))

    def _opening_hand(self, player_entity: int) -> list[int]:
        """The hand without The Coin, as the tags have it."""
        # The opponent's Coin is hidden. It is the last card made in the second player's hand.
        coin = (
            0 if self.tag(player_entity, _FIRST_PLAYER) else self._last_created_in_hand
        )
        return [entity for entity in self._hand(player_entity) if entity != coin]

    def _begin_first_turn(self) -> None:
        self._has_begun = True
        for player in self.players.values():
            self.starting_heroes[player.id] = self.cards[
                self.tag(player.id, _HERO_ENTITY)
            ]
            hand = self._opening_hand(player.id)
            if hand and all(self.cards[entity].id for entity in hand):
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
            if self._has_reset:
                self._note_moment()
            entity = self._id_of(block.entity)
            # A card may have changed while it was hidden in the hand. The block shows it.
            shown = [
                each for each in block.show_entities if each.entity == block.entity
            ]
            if shown:
                self._show(entity, shown[0].card_id)
            from_hand = self.tag(entity, _ZONE) == _HAND and not _is_trade(block)
            self.plays.append((_Event(self, entity), from_hand, block))

    def _note_moment(self) -> None:
        unlisted = [self._game_id, *(player.id for player in self.players.values())]
        moment = _Moment(
            zones=_zones(self.tags),
            tags={entity: dict(self.tags[entity]) for entity in unlisted},
            cards=dict(self.cards),
            play_count=len(self.plays),
            draw_count=len(self.draws),
        )
        self._moments.append(moment)

    def _reset(self, block: hsreplay.Block) -> None:
        """Go back to an earlier moment, which may be turns ago.

        The block lists each card as it was then, but not the game or the players. So the
        moment is the last one at which the cards' zones were most like those in the block.
        """
        restored = {each.id: _tags_of(each) for each in block.iter(hsreplay.FullEntity)}
        if not (restored and self._moments):
            return
        zones = _zones(restored)
        moment = min(reversed(self._moments), key=lambda m: len(m.zones ^ zones))
        while self._moments[-1] is not moment:
            self._moments.pop()
        for play, _, _ in self.plays[moment.play_count :]:
            play.undone = True
        for draw in self.draws[moment.draw_count :]:
            draw.undone = True
        self.tags |= deepcopy(moment.tags)
        self.cards |= moment.cards
        # The entities made since then are gone, and the game will use their IDs again.
        newest = max(restored)
        for entity in [entity for entity in self.tags if entity > newest]:
            del self.tags[entity]
            self.cards.pop(entity, None)


class _Moment(NamedTuple):
    """What a game reset may go back to: the start of a turn, or the moment before a play."""

    zones: set[tuple[int, int]]
    tags: dict[int, dict[int, int]]  # of the game and the players
    cards: dict[int, _Card]
    play_count: int
    draw_count: int


class _Event:
    """A play or a draw."""

    def __init__(self, history: _History, entity: int) -> None:
        self.entity = entity
        self.card = history.cards[entity]
        self.player = history.players.get(history.tag(entity, _CONTROLLER))
        self.turn = history.game_tag(_TURN)
        self.undone = False


def _starts_turn(change: hsreplay.TagChange) -> bool:
    """The first turn has its number from before the mulligan, so a step counts too."""
    is_first_step = change.tag == _STEP and change.value == _MAIN_START_TRIGGERS
    return is_first_step or change.tag == _TURN


def _is_trade(block: hsreplay.Block) -> bool:
    """Whether a `PLAY` block sends its card straight back into the deck."""
    own = (each for each in block.tag_changes if each.entity == block.entity)
    return next((each.value for each in own if each.tag == _ZONE), 0) == _DECK


def _zones(tags: dict[int, dict[int, int]]) -> set[tuple[int, int]]:
    return {(entity, own[_ZONE]) for entity, own in tags.items() if _ZONE in own}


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
