"""Queries on a map, and the checks that the TripleA engine makes when it loads one.

The file has four parts: tables of what the engine accepts, the methods of `Game`, the rules,
and the names that the engine looks up. Where names stand in an option's value is in
game.toml, which also checks them.

A rule goes on after an element with a missing or ill-typed value: see `_readable`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise, product
from math import prod
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, overload

from dtdbind import rule
from dtdbind_formats import triplea

_T = TypeVar("_T", int, float, bool, str)
_E = TypeVar("_E", bound=triplea.Element)

_Owner = (
    triplea.Player
    | triplea.RelationshipType
    | triplea.Resource
    | triplea.Techname
    | triplea.Territory
    | triplea.TerritoryEffect
    | triplea.Unit
)

_Problems = Iterator[tuple[triplea.Element, str]]
_Renames = list[tuple[triplea.Element, str]]

# When the engine looks for some names, and those names by the name of their element.
_Fixed = tuple[str, dict[str, str]]

# The `type` of the attachments for each kind of element.
_TYPES = {
    "player": "player",
    "relationshipType": "relationship",
    "resource": "resource",
    "techname": "technology",
    "territory": "territory",
    "territoryEffect": "territoryEffect",
    "unit": "unitType",
}

# An integer as Java reads it.
_N = r"[+-]?\d+"


class _Form(NamedTuple):
    """What an option's value must be like.

    Each group of `pattern` is an integer from `low` to `high`, and at least `gap`
    above the one before it.
    """

    expected: str
    pattern: str
    low: int = -(2**31)
    high: int = 2**31 - 1
    gap: int = 0

    def fits(self, text: str) -> bool:
        if (found := re.fullmatch(self.pattern, text, re.DOTALL)) is None:
            return False
        numbers = [float(group) for group in found.groups() if group]
        return all(self.low <= number <= self.high for number in numbers) and all(
            b - a >= self.gap for a, b in pairwise(numbers)
        )


def _between(low: int, high: int) -> _Form:
    return _Form(f"an integer from {low} to {high}", f"({_N})", low, high)


def _at_least(low: int) -> _Form:
    return _Form(f"an integer of at least {low}", f"({_N})", low)


def _count(low: int) -> _Form:
    """For a number before names. Only its range is checked here."""
    return _Form(f"a number of at least {low} first", f"({_N}):.*|.*", low)


def _attachment_of(**prefixes: str) -> _Form:
    """For an attachment's name and then its class, with which the name must go."""
    pairs = [(prefix, f"{cls}Attachment") for cls, prefix in prefixes.items()]
    return _Form(
        " or ".join(f"{prefix}Attachment...:{cls}" for prefix, cls in pairs),
        "|".join(f"(?:{prefix})Attat?chment[^:]*:{cls}" for prefix, cls in pairs),
    )


# Free text, or names that game.toml checks.
_ANY = _Form("any text", ".*")
_BOOLEAN = _Form("true or false", "(?i:true|false)")
_INTEGER = _Form("an integer of 32 bits", f"({_N})")
_INTEGER_OR_BOOLEAN = _Form("an integer, true or false", f"({_N})|(?i:true|false)")

# The options of each class, by their form.
_UNIT = {
    _BOOLEAN: """
        artillery artillerySupportable canAirBattle canBeDamaged canBeMovedThroughByEnemies
        canBlitz canBombard canDieFromReachingMaxDamage canEscort canEvade canIntercept
        canMoveThroughEnemies canNotMoveDuringCombatMove canProduceUnits canRetreatOnStalemate
        canScramble chooseBestRoll damageableAA isAA isAAforBombingThisUnitOnly
        isAAforCombatOnly isAAforFlyOverOnly isAAmovement isAir isAirBase isAirTransport
        isAirTransportable isCombatTransport isConstruction isDestroyer isFactory isFirstStrike
        isInfrastructure isKamikaze isLandTransport isLandTransportable isRocket isSea
        isStrategicBomber isSub isSuicide isSuicideOnAttack isSuicideOnDefense isSuicideOnHit
        isTwoHit mayOverStackAA requiresAirbaseToIntercept requiresAirBaseToIntercept""",
    _INTEGER: """
        airAttack airDefense attack attackRolls blockade bombard bombingBonus
        bombingMaxDieSides canOnlyBePlacedInTerritoryValuedAtX canProduceXUnits carrierCapacity
        carrierCost constructionsPerTerrPerTypePerTurn defense defenseRolls
        maxConstructionsPerTypePerTerr maxDamage maxInterceptCount maxOperationalDamage
        maxScrambleCount maxScrambleDistance movement transportCapacity transportCost
        unitSupportCount whenCapturedSustainsDamage""",
    _ANY: """
        bombingTargets canBeCapturedOnEnteringBy canBeGivenByTerritoryTo canInvadeOnlyFrom
        canNotBeTargetedBy canNotTarget constructionType createsResourcesList
        destroyedWhenCapturedBy destroyedWhenCapturedFrom givesMovement receivesAbilityWhenWith
        repairsUnits requiresUnits requiresUnitsToMove targetsAA typeAA
        unitPlacementOnlyAllowedIn unitPlacementRestrictions whenCapturedChangesInto
        whenHitPointsDamagedChangesInto whenHitPointsRepairedChangesInto willNotFireIfPresent""",
    _INTEGER_OR_BOOLEAN: "isMarine",
    _at_least(-1): "maxAAattacks maxBuiltPerPlayer maxRoundsAA tuv",
    _at_least(0): "attackAA offensiveAttackAA",
    _at_least(1): "hitPoints",
    _between(-1, 200): "attackAAmaxDieSides offensiveAttackAAmaxDieSides",
    _count(0): "fuelCost fuelFlatCost",
    _count(1): "consumesUnits createsUnitsList",
    _Form(
        "a number, then owned, allied or total", f"({_N}):(?:owned|allied|total)", 0
    ): "attackingLimit movementLimit placementLimit",
    _Form(
        "none or canOnlyPlaceInOriginalTerritories",
        r"(?:(?:none|canOnlyPlaceInOriginalTerritories)(?::(?!$)|$))+",
    ): "special",
    _Form(
        "least:most:unitsMayNotLandOnCarrier, or the same for unitsMayNotLeaveAlliedCarrier",
        f"({_N}):({_N}):unitsMayNot(?:LandOn|LeaveAllied)Carrier(?::[^:]*)?",
        0,
    ): "whenCombatDamaged",
}
_SUPPORT = {
    _ANY: "players unitType",
    _BOOLEAN: "impArtTech",
    _INTEGER: "bonus number",
    _Form("a name, perhaps after a number", f"(?:({_N}):)?[^:]*"): "bonusType",
    _Form("allied, enemy or both", r"(?i:(?:allied|enemy)(?::(?!$)|$))+"): "faction",
    _Form("offence, defence or both", r"(?i:(?:offence|defence)(?::(?!$)|$))+"): "side",
    _Form(
        "some of roll, strength, AAroll and AAstrength",
        r"(?i:(?:AA)?(?:roll|strength)(?::(?!$)|$))+",
    ): "dice",
}
_TERRITORY = {
    _ANY: """
        capital captureUnitOnEnteringBy changeUnitOwners convoyAttached originalOwner
        territoryEffect whenCapturedByGoesTo""",
    _BOOLEAN: """
        airBase blockadeZone convoyRoute isImpassable kamikazeZone navalBase
        originalFactory""",
    _INTEGER: "production productionOnly unitProduction",
    _INTEGER_OR_BOOLEAN: "victoryCity",
    _Form(
        "at least 0 of a resource other than PUs, which are set by production",
        f"(?![^:]*:PUs(?::|$))(?:({_N}):.*|.*)",
        0,
    ): "resources",
}
_CANAL = {
    _ANY: "canalName excludedUnits landTerritories",
    _BOOLEAN: "canNotMoveThroughDuringCombatMove",
}
_TERRITORY_EFFECT = {_ANY: """
        combatDefenseEffect combatOffenseEffect movementCostModifier noBlitz
        unitsNotAllowed"""}
_RELATIONSHIP_TYPE = {
    _ANY: """
        canLandAirUnitsOnOwnedLand canMoveAirUnitsOverOwnedLand canMoveLandUnitsOverOwnedLand
        canTakeOverOwnedTerritory""",
    _Form("war, allied or neutral", "(?i:war|allied|neutral)"): "archeType",
    _Form("true, false or default", "true|false|default"): """
        alliancesCanChainTogether canMoveIntoDuringCombatMove canMoveThroughCanals
        givesBackOriginalTerritories isDefaultWarPosition rocketsCanFlyOver""",
    _Form(
        "default, a number, number:flat, or number:percentage up to 100",
        f"default|{_N}(?::flat)?|({_N}):percentage",
        high=100,
    ): "upkeepCost",
}
_PLAYER = {
    _ANY: """
        captureUnitOnEnteringBy giveUnitControl helpPayTechCost shareTechnology
        suicideAttackTargets""",
    _BOOLEAN: "destroysPUs giveUnitControlInAllTerritories immuneToBlockade",
    _INTEGER: "captureVps retainCapitalNumber retainCapitalProduceNumber vps",
    _count(0): "suicideAttackResources",
    _Form(
        "a number, then owned, allied or total, then units",
        f"({_N}):(?:owned|allied|total):.*",
        0,
    ): "attackingLimit movementLimit placementLimit",
}

# The standard technologies. A map may use either name.
_TECHNOLOGIES = {
    "aARadar": "AA Radar",
    "destroyerBombard": "Destroyer Bombard",
    "heavyBomber": "Heavy Bomber",
    "improvedArtillerySupport": "Improved Artillery Support",
    "increasedFactoryProduction": "Increased Factory Production",
    "industrialTechnology": "Industrial Technology",
    "jetPower": "Jet Power",
    "longRangeAir": "Long Range Aircraft",
    "mechanizedInfantry": "Mechanized Infantry",
    "paratroopers": "Paratroopers",
    "rocket": "Rockets Advance",
    "shipyards": "Shipyards",
    "superSub": "Super subs",
    "warBonds": "War Bonds",
}

# Those of a map with no <technology>: by the first of these properties that is true.
_DEFAULT_TECHNOLOGIES = {
    "WW2V2": "destroyerBombard heavyBomber jetPower longRangeAir rocket superSub",
    "WW2V3": """
        aARadar heavyBomber improvedArtillerySupport increasedFactoryProduction jetPower
        longRangeAir mechanizedInfantry paratroopers rocket shipyards superSub warBonds""",
    "": "heavyBomber industrialTechnology jetPower longRangeAir rocket superSub",
}
_TECH = {_BOOLEAN: " ".join(_TECHNOLOGIES), _INTEGER: "techCost"}
_TECH_ABILITY = {
    _ANY: """
        airAttackBonus airborneBases airborneCapacity airborneTargettedByAA airborneTypes
        airDefenseBonus attackBonus attackRollsBonus defenseBonus defenseRollsBonus
        movementBonus productionBonus radarBonus rocketDiceNumber tuvBonus
        unitAbilitiesGained""",
    _BOOLEAN: "airborneForces",
    _between(-1, 100): "repairDiscount",
    _between(-1, 200): "rocketNumberPerTerritory warBondDiceSides",
    _between(-1, 10_000): "minimumTerritoryValueForProductionBonus",
    _between(0, 100): "airborneDistance rocketDistance warBondDiceNumber",
    _Form("a number and one unit, like 1:tank", f"({_N}):[^:]*"): "bombingBonus",
}
_CONDITIONS = {
    _ANY: "conditions",
    _BOOLEAN: "invert",
    _INTEGER: "chanceDecrementOnSuccess chanceIncrementOnFailure",
    _Form(
        "AND, OR, a number or a range like 2-4",
        r"(?i:and|or|xor)|\d+|(\d+)-(\d+)",
        gap=1,
    ): "conditionType",
}
_CHANCE = {
    _Form(
        "hits:sides, like 1:6, with no more than 120 sides",
        f"({_N}):({_N})(?::.*)?",
        0,
        120,
    ): "chance"
}
_RULES = {
    _ANY: """
        alliedExclusionTerritories alliedOwnershipTerritories alliedPresenceTerritories
        atWarPlayers battle directExclusionTerritories directOwnershipTerritories
        directPresenceTerritories enemyExclusionTerritories enemyPresenceTerritories
        enemySurfaceExclusionTerritories gameProperty movementRestrictionTerritories players
        relationship techs unitPresence""",
    _BOOLEAN: """
        dominatingFirstRoundAttack isAI negateDominatingFirstRoundAttack placementAnySeaZone
        placementAnyTerritory placementCapturedTerritory placementInCapitalRestricted switch
        unlimitedProduction""",
    _INTEGER: "maxPlacePerTerritory objectiveValue placementPerTerritory uses",
    _Form("allowed or disallowed", "(?:dis)?allowed"): "movementRestrictionType",
    _Form(
        "a number of at least 1, perhaps with one unit", f"({_N})(?::[^:]*)?", 1
    ): "productionPerXTerritories",
    _Form(
        "rounds and ranges, like 1:3-5:8-+",
        rf"(?:(?:{_N}|\+?\d+-(?:\+?\d+|\+))(?::(?!$)|$))+",
    ): "rounds",
    _Form(
        "a number, then currentRound or allRounds",
        f"({_N}):(?:currentRound|allRounds)",
        -1,
    ): "destroyedTUV",
}
_TRIGGER = {
    _ANY: """
        activateTrigger availableTech changeOwnership frontier notification placement
        playerProperty players productionRule purchase relationshipTypeProperty
        relationshipTypes removeUnits resource support tech territories territoryEffectProperty
        territoryEffects territoryProperty trigger unitProperty unitType victory when""",
    _BOOLEAN: "usedThisRound",
    _INTEGER: "resourceCount uses",
    _Form(
        "player:player:old relationship:new relationship", "[^:]*(?::[^:]*){3}"
    ): "relationshipChange",
    _attachment_of(Unit="unit", UnitSupport="support"): "unitAttachmentName",
    _attachment_of(Territory="territory", Canal="canal"): "territoryAttachmentName",
    _attachment_of(TerritoryEffect="territoryEffect"): "territoryEffectAttachmentName",
    _attachment_of(
        RelationshipType="relationshipType"
    ): "relationshipTypeAttachmentName",
    _attachment_of(
        Player="player",
        Rules="rules|objective|condition",
        Trigger="trigger",
        Tech="tech",
        PoliticalAction="politicalAction",
        UserAction="userAction",
    ): "playerAttachmentName",
}
_ACTION = {
    _ANY: "actionAccept costResources text",
    _INTEGER: "attemptsLeftThisTurn attemptsPerTurn costPU",
}
_POLITICAL_ACTION = {
    _Form("player:player:relationship", "[^:]*:[^:]*:[^:]*"): "relationshipChange"
}


class _Class(NamedTuple):
    """A `javaClass` of attachments. The engine looks for one such under `usual_name`."""

    type: triplea.AttachmentType
    options: list[dict[_Form, str]]
    usual_name: str = ""
    required: tuple[str, ...] = ()


_CLASSES = {
    "CanalAttachment": _Class(
        "territory", [_CANAL], required=("canalName", "landTerritories")
    ),
    "PlayerAttachment": _Class("player", [_PLAYER], "playerAttachment"),
    "PoliticalActionAttachment": _Class(
        "player",
        [_CONDITIONS, _CHANCE, _ACTION, _POLITICAL_ACTION],
        required=("text", "relationshipChange"),
    ),
    "RelationshipTypeAttachment": _Class(
        "relationship", [_RELATIONSHIP_TYPE], "relationshipTypeAttachment"
    ),
    "RulesAttachment": _Class("player", [_CONDITIONS, _RULES], "rulesAttachment"),
    "TechAbilityAttachment": _Class(
        "technology", [_TECH_ABILITY], "techAbilityAttachment"
    ),
    "TechAttachment": _Class("player", [_TECH], "techAttachment"),
    "TerritoryAttachment": _Class("territory", [_TERRITORY], "territoryAttachment"),
    "TerritoryEffectAttachment": _Class(
        "territoryEffect", [_TERRITORY_EFFECT], "territoryEffectAttachment"
    ),
    "TestAttachment": _Class("resource", [{_ANY: "value"}]),  # in the engine's tests
    "TriggerAttachment": _Class("player", [_CONDITIONS, _CHANCE, _TRIGGER]),
    "UnitAttachment": _Class("unitType", [_UNIT], "unitAttachment"),
    "UnitSupportAttachment": _Class("unitType", [_SUPPORT]),
    "UserActionAttachment": _Class(
        "player",
        [_CONDITIONS, _CHANCE, _ACTION, {_ANY: "activateTrigger"}],
        required=("text",),
    ),
}

# Names of options that the engine still reads, in any letter case.
_OLD_OPTIONS = {
    "isimpassible": "isImpassable",
    "isinfantry": "isLandTransportable",
    "ismechanized": "isLandTransportable",
    "isparatroop": "isAirTransportable",
    "occupiedterrof": "originalOwner",
    "turns": "rounds",
}

# The class that each of these options must name an earlier attachment of.
_DEFINED_BEFORE = {
    "activateTrigger": "TriggerAttachment",
    "conditions": "RulesAttachment",
    "support": "UnitSupportAttachment",
    "trigger": "RulesAttachment",
}

# The engine adds an attachment with this name and the unit's, for each unit with `artillery`.
_ARTILLERY_SUPPORT = "supportAttachmentArtyOld"

# What a unit has where its attachment is silent. Its other numbers are 0, and its flags false.
_UNIT_DEFAULTS = {
    "bombard": -1,
    "carrierCapacity": -1,
    "carrierCost": -1,
    "constructionsPerTerrPerTypePerTurn": -1,
    "hitPoints": 1,
    "maxConstructionsPerTypePerTerr": -1,
    "maxDamage": 2,
    "transportCapacity": -1,
    "transportCost": -1,
}

# Options that set others: to these values if true, and back to their defaults if false.
_UNIT_SHORTHANDS = {
    "isFactory": {
        "canBeDamaged": 1,
        "constructionType": 1,
        "constructionsPerTerrPerTypePerTurn": 1,
        "isConstruction": 1,
        "maxConstructionsPerTypePerTerr": 1,
    },
    "isTwoHit": {"hitPoints": 2},
}

# The options that each kind of unit must leave at their defaults.
_NOT_FOR = {
    "an air unit": """
        canBlitz canBombard carrierCapacity isAirTransportable isCombatTransport
        isLandTransport isLandTransportable isMarine isSea transportCost""",
    "a sea unit": """
        canBlitz carrierCost isAirTransport isAirTransportable isKamikaze isLandTransport
        isLandTransportable isMarine isStrategicBomber transportCost""",
    "a land unit": """
        bombard canBombard carrierCapacity isAirTransport isCombatTransport isKamikaze""",
}

# A unit with the first option needs the second to be at least this much; 1 is true.
_UNIT_NEEDS = [
    ("canBeDamaged", "maxDamage", 1),
    ("canDieFromReachingMaxDamage", "canBeDamaged", 1),
    ("constructionType", "isConstruction", 1),
    ("constructionsPerTerrPerTypePerTurn", "isConstruction", 1),
    ("isCombatTransport", "transportCapacity", 1),
    ("isConstruction", "constructionType", 1),
    ("isConstruction", "constructionsPerTerrPerTypePerTurn", 0),
    ("isConstruction", "maxConstructionsPerTypePerTerr", 0),
    ("maxConstructionsPerTypePerTerr", "isConstruction", 1),
]

# The package may be left out of a delegate's `javaClass`.
_DELEGATE_PACKAGE = "games.strategy.triplea.delegate."
_DELEGATES = """
    BattleDelegate BidPlaceDelegate BidPurchaseDelegate EndRoundDelegate EndTurnDelegate
    InitializationDelegate MoveDelegate NoAirCheckPlaceDelegate NoPUEndTurnDelegate
    NoPUPurchaseDelegate PlaceDelegate PoliticsDelegate PurchaseDelegate RandomStartDelegate
    SpecialMoveDelegate TechActivationDelegate TechnologyDelegate TestDelegate
    UserActionDelegate games.strategy.twoIfBySea.delegate.EndTurnDelegate
    games.strategy.twoIfBySea.delegate.InitDelegate
    games.strategy.twoIfBySea.delegate.PlaceDelegate"""

# A technology moves a player to the frontier that has the old one's name and this ending.
_FRONTIER_ENDINGS = ("IndustrialTechnology", "Shipyards")

# With just these players, the engine ends the game when the right capitals have fallen.
_CLASSIC_PLAYERS = {"Americans", "British", "Germans", "Japanese", "Russians"}

# A few nested variables can ask for billions of members, or of turns of a `foreach`.
_MOST_MEMBERS = 1_000_000
_MOST_CHARACTERS = 200_000_000
_TURN = 100  # one turn counts for this many characters


class Game(triplea.Game):
    def neighbours(self, territory: triplea.Territory) -> list[triplea.Territory]:
        """The territories that have a connection with this one, in the map's order."""
        name, connections = territory.name, self.map.connections
        names = {c.t2 for c in connections if c.t1 == name}
        names |= {c.t1 for c in connections if c.t2 == name}
        return [each for each in self.map.territories if each.name in names]

    def owner(self, territory: triplea.Territory) -> triplea.Player | None:
        """The player who holds a territory at the start, or None if it is neutral."""
        listed = self.initialize.owner_initialize if self.initialize else None
        entries = listed.territory_owners if listed else []
        names = [each.owner for each in entries if each.territory == territory.name]
        return next((p for p in self.player_list.players if p.name in names[-1:]), None)

    def units_in(self, territory: triplea.Territory) -> list[triplea.UnitPlacement]:
        """The units that start in a territory: each type, with its quantity and owner."""
        return [each for each in _placements(self) if each.territory == territory.name]

    def variables(self) -> dict[str, list[str]]:
        """The members of each variable, with those of the variables that it includes."""
        found: dict[str, list[str]] = {}
        count = 0
        variables = self.variable_list.variables if self.variable_list else []
        for variable in _readable(variables, "name"):
            members: list[str] = []
            for member in (each.name for each in variable.elements):
                members += (nested := found.get(_variable_in(member), [member]))
                if (count := count + len(nested)) > _MOST_MEMBERS:
                    raise ValueError(f"variables have over {_MOST_MEMBERS:,} members")
            found[variable.name] = members
        return found

    def attachments(self, owner: _Owner | None = None) -> list[triplea.Attachment]:
        """The attachments of a unit, a player or the like, or all, with variables filled in.

        One that uses a variable is given as copies, and any other as itself.
        """
        variables = _Variables(self.variables())
        return [variables.copy(each) for each in _attached(self, owner, variables)]

    @overload
    def option(
        self, owner: _Owner, name: str, *, attachment: str | None = None
    ) -> str | None: ...

    @overload
    def option(
        self, owner: _Owner, name: str, kind: type[_T], *, attachment: str | None = None
    ) -> _T | None: ...

    def option(
        self,
        owner: _Owner,
        name: str,
        kind: type[Any] = str,
        *,
        attachment: str | None = None,
    ) -> Any:
        """An option's last value as `kind`, or None: `game.option(tank, "attack", int)`."""
        if not (texts := self.options(owner, name, attachment=attachment)):
            return None
        try:
            if kind is bool:
                return {"true": True, "false": False}[texts[-1].lower()]
            return kind(texts[-1])
        except (KeyError, ValueError):
            message = (
                f"{name} of {owner.name} is {texts[-1]!r}, which is no {kind.__name__}"
            )
            raise ValueError(message) from None

    def options(
        self, owner: _Owner, name: str, *, attachment: str | None = None
    ) -> list[str]:
        """Each value of an option, after its count if any, in one attachment or in all."""
        return [
            _text(option)
            for each in self.attachments(owner)
            if attachment in (None, each.name, _modern(each.name))
            for option in _named(each, name)
        ]

    def set_option(
        self,
        owner: _Owner,
        name: str,
        value: int | float | str | None,
        *,
        attachment: str | None = None,
    ) -> None:
        """Make `option` give this value: change the last one, or add one. None removes all.

        Where the owner has no attachment for the option, the usual one is added.
        """
        target = _attachment_for(self, owner, name, attachment, value is not None)
        if target is None:
            return
        options = _named(target, name)
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if value is None:
            gone = set(map(id, options))
            target.options[:] = [o for o in target.options if id(o) not in gone]
        elif not options:
            target.options.append(triplea.Option(name=name, value=text))
        else:
            # If the file has the first fields in `count`, they stay there.
            last, fields = options[-1], text.split(":")
            split = min(last.count.count(":") + bool(last.count), len(fields) - 1)
            split = split if fields[0] else 0
            last.count, last.value = ":".join(fields[:split]), ":".join(fields[split:])

    def _before_rename(self, pairs: _Renames) -> _Renames:
        """Rename frontiers in their pairs, and refuse a name that this map's rules depend on."""
        pairs = _with_paired_frontiers(self, pairs)
        fixed = [*_fixed_names(self)]
        for element, old, new in _changed_names(pairs):
            if cause := _why_looked_up(self, fixed, element, old, new):
                raise ValueError(
                    f'the <{element.xml_name}> "{old}" cannot become "{new}": {cause};'
                    " if you mean it, replace its `uses` and assign the name"
                )
        return pairs


def _readable(elements: Sequence[_E], *fields: str) -> Sequence[_E]:
    """The elements in which none of these fields is missing or ill-typed.

    The validator reports the others.
    """
    read = attrgetter(*fields)
    readable: list[_E] = []
    for element in elements:
        try:
            read(element)
        except ValueError:
            continue
        readable.append(element)
    return readable


def _attachments(game: triplea.Game, *fields: str) -> Sequence[triplea.Attachment]:
    """The attachments in which these fields, or else all, can be read."""
    if not _readable([game], "attachment_list"):
        return []
    fields = fields or ("name", "attach_to", "java_class", "type")
    return _readable(game.attachment_list.attachments, *fields)


def _options(attachment: triplea.Attachment) -> Sequence[triplea.Option]:
    """The engine skips an option that has no name or no value."""
    return _readable(attachment.options, "name", "value")


def _attachment_for(
    game: triplea.Game, owner: _Owner, option: str, name: str | None, adds: bool
) -> triplea.Attachment | None:
    """The attachment in which to set an option. With `adds`, it is made if need be."""
    attached = [
        each
        for each in _attached(game, owner, _Variables(game.variables()))
        if name is None or _modern(name) == each.name
    ]
    found = [each for each in attached if _named(each.source, option)]
    if not found and not adds:
        return None
    if not found and name is not None and attached:
        forms = _forms(attached[0].source.java_class)
        if forms and _option_name(option) not in forms:
            raise ValueError(f'{name} has no option "{option}"{_hint(option, forms)}')
        found = attached
    if not found:
        java_class, cls = _usual_class(owner, option)
        if name is not None and _modern(name) != cls.usual_name:
            raise ValueError(f'{owner.name} has no attachment "{name}"; add it first')
        if not (found := [each for each in attached if each.name == cls.usual_name]):
            new = triplea.Attachment(
                name=cls.usual_name,
                attach_to=owner.name,
                java_class=f"games.strategy.triplea.attachments.{java_class}",
                type=cls.type,
            )
            game.attachment_list.attachments.append(new)
            return new
    if len(found) > 1:
        raise ValueError(
            f"{option} of {owner.name} is in {len(found)} attachments;"
            f' choose one, as in attachment="{found[-1].name}"'
        )
    if found[0].turn:
        raise ValueError(
            f"{found[0].name} of {owner.name} comes from a foreach, which others share;"
            " edit that attachment, or its variables"
        )
    return found[0].source


def _usual_class(owner: _Owner, option: str) -> tuple[str, _Class]:
    """The class with this option, among those that an owner has only one attachment of."""
    own = {n: c for n, c in _CLASSES.items() if c.type == _TYPES[owner.xml_name]}
    classes = [name for name in own if _option_name(option) in _forms(name)]
    for name in classes:
        if own[name].usual_name:
            return name, own[name]
    if classes:
        raise ValueError(f"{option} belongs in a {classes[0]}; name one in attachment=")
    hint = _hint(option, [each for name in own for each in _forms(name)])
    raise ValueError(f'a {owner.xml_name} has no option "{option}"{hint}')


class _Attached(NamedTuple):
    """What the engine makes of an attachment, in one turn of its `foreach` if it has one."""

    source: triplea.Attachment
    name: str
    attach_to: str
    turn: dict[str, str]


class _Variables:
    """Fills variables in. A turn of a `foreach` maps each `@name@` to a member."""

    def __init__(self, members: dict[str, list[str]]) -> None:
        self._members = members
        self._characters_left = _MOST_CHARACTERS

    def _groups(self, foreach: str) -> list[dict[str, list[str]]]:
        """For each group of variables that advance in step, the members by `@name@`.

        Raises a LookupError for a `foreach` that cannot run.
        """
        groups: list[dict[str, list[str]]] = []
        for group in foreach.split("^") if foreach.strip() else ():
            names = [_variable_in(term) for term in group.split(":")]
            groups.append({f"@{name}@": self._members[name] for name in names})
            if len(set(map(len, groups[-1].values()))) > 1:
                raise LookupError(foreach)
        return groups

    def _turns(self, groups: list[dict[str, list[str]]]) -> Iterator[dict[str, str]]:
        rows = [
            [
                [*zip(group, row, strict=True)]
                for row in zip(*group.values(), strict=True)
            ]
            for group in groups
        ]
        self._spend(prod(map(len, rows)) * _TURN)
        return (dict(chain(*turn)) for turn in product(*rows))

    def _spend(self, characters: int) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            raise ValueError("the variables expand too far; nest or combine fewer")

    def texts(self, text: str, foreach: str | None, skips: bool = True) -> list[str]:
        """What a text becomes in a `foreach`. This is quicker than going through its turns.

        With `skips`, as for an option, a turn is left out if the text uses an empty member.
        """
        texts: list[str] = [text]
        for group in self._groups(foreach) if foreach and "@" in text else ():
            if not (used := {mark: group[mark] for mark in group if mark in text}):
                continue
            rows = [r for r in zip(*used.values(), strict=True) if all(r) or not skips]
            self._spend(len(texts) * len(rows) * _TURN)
            before, texts = texts, []
            for row in rows:
                made = before
                for mark, member in zip(used, row, strict=True):
                    made = [each.replace(mark, member) for each in made]
                texts += made
        return [self._listed(each) if "$" in each else each for each in texts]

    def attached(self, source: triplea.Attachment) -> list[_Attached]:
        name, attach_to = _modern(source.name), source.attach_to
        if not source.foreach:
            return [_Attached(source, name, attach_to, {})]
        return [
            _Attached(source, _in_turn(name, turn), _in_turn(attach_to, turn), turn)
            for turn in self._turns(self._groups(source.foreach))
        ]

    def filled(self, text: str, turn: dict[str, str]) -> str | None:
        """An option's text, or None if the engine skips it for using an empty member."""
        for mark, member in turn.items():
            if mark in text:
                if not member:
                    return None
                text = text.replace(mark, member)
        return self._listed(text) if "$" in text else text

    def _listed(self, text: str) -> str:
        """Put all its members in the place of each `$name$`."""
        for name, members in self._members.items():
            if count := text.count(f"${name}$"):
                self._spend(count * len(joined := ":".join(members)))
                text = text.replace(f"${name}$", joined)
        return text

    def values(self, attached: _Attached) -> Iterator[tuple[triplea.Option, str, str]]:
        """Each option with its name and value as the engine reads them."""
        for option in _options(attached.source):
            if (text := self.filled(_text(option), attached.turn)) is not None:
                yield option, _option_name(option.name), text

    def copy(self, attached: _Attached) -> triplea.Attachment:
        """An attachment with no variables left in it: itself, if it had none."""
        source, _, attach_to, turn = attached
        options = [
            replace(option, value=value, count=count)
            for option in _options(source)
            if (value := self.filled(option.value, turn)) is not None
            and (count := self.filled(option.count, turn)) is not None
        ]
        if not turn and options == _options(source):
            return source
        name = _in_turn(source.name, turn)
        return replace(
            source, name=name, attach_to=attach_to, foreach=None, options=options
        )


def _attached(
    game: triplea.Game, owner: _Owner | None, variables: _Variables
) -> list[_Attached]:
    """An owner's attachments, or all. A later one replaces an earlier one of its name."""
    found = {}
    for source in _attachments(game):
        if owner is not None and (
            source.type != _TYPES[owner.xml_name]
            or not (source.foreach or source.attach_to == owner.name)
        ):
            continue
        try:
            made = variables.attached(source)
        except LookupError:
            message = f"foreach={source.foreach!r} needs variables that exist and are equally long"
            raise ValueError(message) from None
        for each in made:
            if owner is None or each.attach_to == owner.name:
                found[source.type, each.attach_to, each.name] = each
    return [*found.values()]


def _variable_in(text: str) -> str:
    return text[1:-1] if text.startswith("$") and text.endswith("$") else ""


def _in_turn(text: str, turn: dict[str, str]) -> str:
    for mark, member in turn.items():
        text = text.replace(mark, member)
    return text


def _modern(attachment_name: str) -> str:
    return attachment_name.replace("ttatchment", "ttachment")


def _text(option: triplea.Option) -> str:
    return f"{option.count}:{option.value}" if option.count else option.value


@lru_cache(maxsize=1024)
def _option_name(written: str) -> str:
    return _OLD_OPTIONS.get(written.lower()) or written[:1].lower() + written[1:]


def _named(attachment: triplea.Attachment, name: str) -> list[triplea.Option]:
    name = _option_name(name)
    return [each for each in _options(attachment) if _option_name(each.name) == name]


@lru_cache(maxsize=1024)
def _forms(java_class: str) -> dict[str, _Form]:
    """The options of a class, whose package the engine ignores. Empty for an unknown one."""
    cls = _CLASSES.get(java_class.rpartition(".")[2])
    return {
        name: form
        for table in (cls.options if cls else ())
        for form, names in table.items()
        for name in names.split()
    }


def _placements(game: triplea.Game) -> Sequence[triplea.UnitPlacement]:
    listed = game.initialize.unit_initialize if game.initialize else None
    return listed.unit_placements if listed else []


def _units(game: triplea.Game) -> Sequence[triplea.Unit]:
    return _readable(game.unit_list.units, "name") if game.unit_list else []


def _resources(game: triplea.Game) -> Sequence[triplea.Resource]:
    return _readable(game.resource_list.resources, "name") if game.resource_list else []


def _players(game: triplea.Game) -> Sequence[triplea.Player]:
    has_list = _readable([game], "player_list")
    return _readable(game.player_list.players, "name") if has_list else []


def _properties(game: triplea.Game, *fields: str) -> Sequence[triplea.Property]:
    listed = game.property_list.properties if game.property_list else []
    return _readable(listed, "value", "value_element", *fields)


def _hint(word: str, known: Collection[str]) -> str:
    from difflib import get_close_matches  # slow to import, and only mistakes need it

    by_folded = {each.lower(): each for each in known}
    near = get_close_matches(word[:200].lower(), by_folded, n=1, cutoff=0.7)
    return f'; did you mean "{by_folded[near[0]]}"?' if near else ""


class _Loaded:
    """A map's attachments, for the rules.

    One with a `foreach` that cannot run is left out, since the validator reports it.
    """

    def __init__(self, game: triplea.Game) -> None:
        self.attachments = _attachments(game)
        self.is_complete = True
        try:
            self.variables = _Variables(game.variables())
        except ValueError:
            self.variables = _Variables({})

    def each(self, source: triplea.Attachment) -> list[_Attached]:
        try:
            return self.variables.attached(source)
        except LookupError:
            self.is_complete = False
            return []

    def of_class(self, *names: str) -> Iterator[_Attached]:
        """The attachments of some classes, without those that a later one replaces."""
        sources = [each for each in self.attachments if each.java_class.endswith(names)]
        made = (each for source in sources for each in self.each(source))
        return iter({(each.attach_to, each.name): each for each in made}.values())

    def texts(
        self, source: triplea.Attachment, text: str, skips: bool = True
    ) -> list[str]:
        if "@" not in text and "$" not in text:
            return [text]
        try:
            return self.variables.texts(text, source.foreach, skips)
        except LookupError:
            return []

    def options(self, *names: str) -> list[tuple[triplea.Attachment, triplea.Option]]:
        """The options with these names in the attachments of players."""
        written = _spellings(names)
        return [
            (source, option)
            for source in self.attachments
            if source.type == "player"
            for option in _options(source)
            if option.name in written
        ]


def _spellings(names: Iterable[str]) -> set[str]:
    return {each for name in names for each in (name, name[0].upper() + name[1:])}


def _is_true(game: triplea.Game, name: str) -> bool:
    values = [_value_of(p) for p in _properties(game, "name") if p.name == name]
    return bool(values) and values[-1].lower() == "true"


def _value_of(property_: triplea.Property) -> str:
    return property_.value_element.text if property_.value_element else property_.value


@rule(reads=triplea.Attachment | triplea.Option)
def options_suit_their_class(game: triplea.Game) -> _Problems:
    """Each attachment's class exists and has its options, and their values have the right form."""
    loaded = _Loaded(game)
    own_technologies = {each.name: _BOOLEAN for each in _technames(game)}
    # For each class: its options' forms, and the options that have passed.
    seen: dict[str, tuple[dict[str, _Form], set[tuple[str, str, str]]]] = {}
    for attachment in _attachments(game, "java_class"):
        if (java_class := attachment.java_class) not in seen:
            if not (forms := _forms(java_class)):
                hint = _hint(java_class.rpartition(".")[2], _CLASSES)
                yield attachment, f'javaClass: no attachment class is named "{java_class}"{hint}'
                continue
            if java_class.endswith("TechAttachment"):
                forms = own_technologies | forms
            seen[java_class] = forms, set()
        if attachment.foreach and attachment.foreach.count("^") > 1:
            yield attachment, "foreach: the engine allows only one ^"
        forms, passed = seen[java_class]
        for option in _options(attachment):
            if forms.get(option.name) is _ANY:
                continue
            if (case := (option.name, option.value, option.count)) in passed:
                continue
            if fault := _option_fault(loaded, attachment, option, forms):
                yield option, fault
            elif "@" not in _text(option):
                passed.add(case)


def _option_fault(
    loaded: _Loaded,
    attachment: triplea.Attachment,
    option: triplea.Option,
    forms: dict[str, _Form],
) -> str | None:
    name = _option_name(option.name)
    if name.lower() == "takeunitcontrol" or (
        name.lower() == "giveunitcontrol" and option.value in ("true", "false")
    ):
        return None  # the engine skips these, whatever the class
    if (form := forms.get(name) or forms.get(option.name)) is None:
        others = [cls for cls in _CLASSES if name in _forms(cls)]
        hint = f"; it belongs in a {others[0]}" if others else _hint(name, forms)
        cls = attachment.java_class.rpartition(".")[2]
        return f'name: {cls} has no option "{option.name}"{hint}'
    for text in loaded.texts(attachment, _text(option)):
        if not form.fits(text):
            return f'{option.name}: expected {form.expected}, found "{text[:80]}"'
    return None


@rule(reads=triplea.Attachment | triplea.Option)
def conditions_come_before_their_use(game: triplea.Game) -> _Problems:
    """A condition, trigger or support comes before its use, and has the right class."""
    loaded = _Loaded(game)
    if not (missed := [*_not_defined_yet(loaded)]):
        return
    # The validator reports a name that nothing has.
    known = {
        n for a in loaded.attachments for n in loaded.texts(a, _modern(a.name), False)
    }
    units = {unit.name for unit in _units(game)}
    for option, name, cls in missed:
        if name in known or name.removeprefix(_ARTILLERY_SUPPORT) in units:
            holder = "unit" if cls == "UnitSupportAttachment" else "player"
            yield option, (
                f'{option.name}: "{name}" must be a {cls} of a {holder},'
                " and come earlier in the file"
            )


def _not_defined_yet(loaded: _Loaded) -> Iterator[tuple[triplea.Option, str, str]]:
    """Each option with a name that the engine would not find, and the class that it seeks."""
    defined: dict[str, set[str]] = defaultdict(set)  # by class
    supports, watched = defined["UnitSupportAttachment"], _spellings(_DEFINED_BEFORE)
    passed: set[object] = set()
    for source in loaded.attachments:
        if source.type == "unitType":
            supports.update(_supports_from(loaded, source))
        if source.type != "player":
            continue
        own = defined[source.java_class.rpartition(".")[2]]
        if source.foreach:
            own.update(loaded.texts(source, _modern(source.name), False))
        elif source.attach_to != "Neutral":
            own.add(_modern(source.name))
        for option in _options(source):
            if option.name not in watched:
                continue
            if (case := (option.name, text := _text(option), source.foreach)) in passed:
                continue
            name, texts = _option_name(option.name), loaded.texts(source, text)
            if name == "activateTrigger":
                used = {each.partition(":")[0] for each in texts}
            else:
                used = set(":".join(texts).split(":"))
            if name == "support":
                used = {each.removeprefix("-") for each in used}
            cls = _DEFINED_BEFORE[name]
            missed = used - defined[cls]
            if name == "activateTrigger" and source.name in used:
                missed.add(source.name)  # a trigger may not activate itself
            if missed:
                yield from ((option, each, cls) for each in sorted(missed))
            else:
                passed.add(case)


def _supports_from(loaded: _Loaded, source: triplea.Attachment) -> list[str]:
    """The names under which a trigger can find supports that a unit's attachment makes."""
    if source.name.startswith(("supportAttachment", "supportAttatchment")):
        return loaded.texts(source, _modern(source.name), False)
    if any(
        o.name in ("artillery", "Artillery") and o.value.lower() != "false"
        for o in _options(source)
    ):
        return loaded.texts(source, _ARTILLERY_SUPPORT + source.attach_to)
    return []


def _technames(game: triplea.Game) -> Sequence[triplea.Techname]:
    listed = game.technology.technologies if game.technology else None
    return _readable(listed.technames, "name") if listed else []


def _absent_technologies(game: triplea.Game) -> set[str]:
    """The names of the standard technologies that this map does not have."""
    if game.technology is None:
        edition = next(e for e in _DEFAULT_TECHNOLOGIES if not e or _is_true(game, e))
        technames: Sequence[triplea.Techname] = [
            triplea.Techname(name=n) for n in _DEFAULT_TECHNOLOGIES[edition].split()
        ]
    else:
        technames = _technames(game)
    absent = {*_TECHNOLOGIES, *_TECHNOLOGIES.values()}
    for each in technames:
        absent -= {each.name, each.tech.strip() or _TECHNOLOGIES.get(each.name, "")}
    return absent


def _not_in_map(technology: str) -> str:
    return f'this map lacks the technology "{technology}"; list it in <technologies>'


@rule(reads=triplea.Attachment | triplea.Option | triplea.Property | triplea.Techname)
def built_in_names_exist(game: triplea.Game) -> _Problems:
    """A standard technology is used only if the map has it, and `costPU` only with `PUs`."""
    loaded, absent = _Loaded(game), _absent_technologies(game)
    resources = _resources(game)
    for source, option in loaded.options("availableTech", "costPU", "tech", "techs"):
        if (name := _option_name(option.name)) == "costPU":
            if all(each.name != "PUs" for each in resources):
                yield option, 'costPU: needs a resource named "PUs"; use costResources'
            continue
        for text in loaded.texts(source, _text(option)):
            for item in text.split(":")[name == "availableTech" :]:
                if item.removeprefix("-") in absent:
                    yield option, f"{name}: {_not_in_map(item)}"
    for techname in _technames(game):
        if (tech := techname.tech).strip() and tech not in _TECHNOLOGIES:
            hint = _hint(tech, _TECHNOLOGIES)
            yield techname, f'tech: no standard technology is named "{tech}"{hint}'
    for player in game.technology.player_techs if game.technology else ():
        techs = [each for group in player.categories for each in group.techs]
        for listed in _readable(techs, "name"):
            if listed.name in absent:
                yield listed, f"name: {_not_in_map(listed.name)}"
    standard = {each.name: each.tech for each in _technames(game) if each.tech.strip()}
    for source, _, name, _ in loaded.of_class("TechAbilityAttachment"):
        if source.type != "technology":
            yield source, 'type: a TechAbilityAttachment needs type="technology"'
        elif name in absent:
            yield source, f"attachTo: {_not_in_map(name)}"
        elif name in standard:
            yield source, (
                f'attachTo: "{name}" has the abilities of {standard[name]};'
                " remove its `tech`, or this attachment"
            )


@rule(reads=triplea.Attachment | triplea.Option)
def canals_and_actions_are_complete(game: triplea.Game) -> _Problems:
    """Canals and actions have the options that they require, and a canal has two ends."""
    loaded = _Loaded(game)
    ends: dict[str, dict[str, triplea.Attachment]] = defaultdict(dict)
    reported: set[int] = set()
    for each in loaded.of_class(*(n for n, cls in _CLASSES.items() if cls.required)):
        source = each.source
        if (cls := _CLASSES.get(source.java_class.rpartition(".")[2])) is None:
            continue
        values = {name: text for _, name, text in loaded.variables.values(each)}
        faults = [
            f"lacks the option {n}"
            for n in cls.required
            if not values.get(n, "").strip()
        ]
        if "canalName" in cls.required:
            if not each.name.startswith("canalAttachment"):
                faults.append('name: that of a canal must start with "canalAttachment"')
            if name := values.get("canalName"):
                ends[name][each.attach_to] = source
        if faults and id(source) not in reported:
            reported.add(id(source))
            yield from ((source, fault) for fault in faults)
    for name, territories in ends.items():
        if len(territories) != 2:
            yield [*territories.values()][-1], (
                f'the canal "{name}" needs an attachment on exactly two territories,'
                f" and has one on {', '.join(territories)}"
            )


class _UnitValues(dict[str, int]):
    """A unit's numbers and flags. `constructionType` is 1 if the unit has one."""

    def __init__(self, loaded: _Loaded, attached: _Attached) -> None:
        self.clashes: list[triplea.Option] = []
        for option, name, text in loaded.variables.values(attached):
            if name == "constructionType":
                self[name] = text not in ("", "none")
            elif name == "canNotTarget" and (self["isSub"] or self["isSuicide"]):
                self.clashes.append(option)
            elif (number := _number(text)) is not None:
                self[name] = number
                for other, value in _UNIT_SHORTHANDS.get(name, {}).items():
                    self[other] = value if number else self.__missing__(other)

    def __missing__(self, name: str) -> int:
        return _UNIT_DEFAULTS.get(name, 0)

    def has(self, name: str) -> bool:
        return name in self and self[name] != self.__missing__(name)


@lru_cache(maxsize=1024)
def _number(text: str) -> int | None:
    return (
        int(float(text))
        if _INTEGER.fits(text)
        else {"true": 1, "false": 0}.get(text.lower())
    )


@rule(reads=triplea.Attachment | triplea.Option | triplea.Property)
def units_are_consistent(game: triplea.Game) -> _Problems:
    """Each unit has a `unitAttachment`, whose options do not contradict each other."""
    loaded, described = _Loaded(game), set[str]()
    is_restricted = _is_true(game, "Transport Casualties Restricted")
    for each in loaded.of_class("UnitAttachment"):
        if each.name == "unitAttachment" and each.source.type == "unitType":
            described.add(each.attach_to)
        values = _UnitValues(loaded, each)
        for option in values.clashes:
            yield option, "canNotTarget: not allowed after isSub or isSuicide"
        for fault in _unit_faults(values, is_restricted):
            yield each.source, f'"{each.attach_to}" {fault}'
    # An attachment that cannot be read, or has an unknown class, is reported once, as that.
    readable = set(map(id, loaded.attachments))
    described |= {
        a.attach_to for a in _attachments(game, "attach_to") if id(a) not in readable
    }
    unknown = {
        c for c in {each.java_class for each in loaded.attachments} if not _forms(c)
    }
    described |= (
        {each.attach_to for each in loaded.of_class(*unknown)} if unknown else set()
    )
    for unit in _units(game):
        if unit.name not in described and loaded.is_complete:
            yield unit, (
                f'"{unit.name}" needs an attachment named "unitAttachment",'
                " of the class UnitAttachment"
            )


def _unit_faults(unit: _UnitValues, restricts_transports: bool) -> Iterator[str]:
    air, sea, land = _NOT_FOR
    kind = air if unit["isAir"] else sea if unit["isSea"] else land
    for name in _NOT_FOR[kind].split():
        if unit.has(name):
            yield f"is {kind}, which cannot have {name}"
    for name, needed, least in _UNIT_NEEDS:
        if (
            name in unit
            and unit[name] > unit.__missing__(name)
            and unit[needed] < least
        ):
            is_number = needed in _UNIT_DEFAULTS
            yield f"has {name}, so it needs {needed}" + f" of at least {least}" * is_number
    per_turn = "constructionsPerTerrPerTypePerTurn"
    most = "maxConstructionsPerTypePerTerr"
    if unit.has(most) and unit[per_turn] > unit[most]:
        yield f"has a {per_turn} above its {most}"
    if (
        restricts_transports
        and unit["isSea"]
        and unit.has("transportCapacity")
        and max(unit["attack"], unit["defense"]) > 0
        and not unit["isCombatTransport"]
    ):
        yield 'fights, so with "Transport Casualties Restricted" it needs isCombatTransport'


def _hit_points(game: triplea.Game) -> dict[str, int]:
    loaded = _Loaded(game)
    return {
        each.attach_to: _UnitValues(loaded, each)["hitPoints"]
        for each in loaded.of_class("UnitAttachment")
        if each.name == "unitAttachment"
    }


@rule(reads=triplea.Attachment | triplea.Option | triplea.UnitPlacement)
def placed_units_are_alive(game: triplea.Game) -> _Problems:
    """A unit starts with fewer hits than it has hit points."""
    placements = _readable(_placements(game), "unit_type", "hits_taken")
    if not (damaged := [each for each in placements if each.hits_taken]):
        return
    hit_points = _hit_points(game)
    for placement in damaged:
        if (placement.hits_taken or 0) >= (
            most := hit_points.get(placement.unit_type, 1)
        ):
            yield placement, f"hitsTaken: expected less than the unit's hitPoints, {most}"


@rule(reads=triplea.Property | triplea.Number | triplea.Value)
def properties_are_in_range(game: triplea.Game) -> _Problems:
    """A number that players can edit, such as a bid, lies between its `min` and `max`."""
    for each in _properties(game, "editable", "number"):
        if each.editable and not (text := _value_of(each)).startswith("+"):
            bounded: list[triplea.Property | triplea.Number] = [
                each,
                each.number or each,
            ]
            limits = _readable(bounded, "min", "max")
            low = next((e.min for e in limits if e.min is not None), _INTEGER.low)
            high = next((e.max for e in limits if e.max is not None), _INTEGER.high)
            if _INTEGER.fits(text) and not low <= float(text) <= high:
                yield each, f"value: expected from min {low} to max {high}, found {text}"


@rule(reads=triplea.Territory | triplea.Player | triplea.Unit | triplea.Resource)
def names_are_not_empty(game: triplea.Game) -> _Problems:
    """Each territory, player, unit and resource has a name."""
    named: list[_Owner] = [*_players(game), *_units(game), *_resources(game)]
    if _readable([game], "map"):
        named += _readable(game.map.territories, "name")
    yield from ((each, "name: may not be empty") for each in named if not each.name)


@rule(reads=triplea.Attachment | triplea.Option)
def supports_before_artillery_have_a_type(game: triplea.Game) -> _Problems:
    """The engine reads each earlier support's `bonusType` when it meets an artillery option."""
    untyped: list[triplea.Attachment] = []
    for each in _attachments(game):
        if each.type != "unitType":
            continue
        if each.name.startswith("supportAttachment") and not _named(each, "bonusType"):
            untyped.append(each)
        elif untyped and any(
            option.value.lower() != "false"
            for name in ("artillery", "artillerySupportable", "unitSupportCount")
            for option in _named(each, name)
        ):
            while untyped:
                yield untyped.pop(), "needs a bonusType, since a later unit uses artillery"


@rule(reads=triplea.Delegate)
def delegates_exist(game: triplea.Game) -> _Problems:
    """Each delegate's `javaClass` is one of the engine's."""
    known = _DELEGATES.split()
    for delegate in _readable(game.game_play.delegates, "java_class"):
        name = delegate.java_class
        if name.removeprefix(_DELEGATE_PACKAGE) not in known:
            hint = _hint(name.rpartition(".")[2], known)
            yield delegate, f'javaClass: no delegate class is named "{name}"{hint}'


@rule(reads=triplea.Connection)
def connections_have_two_ends(game: triplea.Game) -> _Problems:
    """No territory is connected to itself."""
    for each in _readable(game.map.connections, "t1", "t2"):
        if each.t1 == each.t2:
            yield each, f'"{each.t1}" cannot be connected to itself'


@rule(reads=triplea.FrontierRules | triplea.RepairRules)
def frontiers_list_a_rule_once(game: triplea.Game) -> _Problems:
    """No frontier has the same rule twice."""
    if (production := game.production) is None:
        return
    lists: list[Sequence[triplea.FrontierRules | triplea.RepairRules]] = [
        *(each.frontier_rules for each in production.production_frontiers),
        *(each.repair_rules for each in production.repair_frontiers),
    ]
    for rules in lists:
        seen: set[str] = set()
        for each in _readable(rules, "name"):
            if each.name in seen:
                yield each, f'name: "{each.name}" is in this frontier already'
            seen.add(each.name)


@rule(reads=triplea.ResourceGiven)
def nobody_starts_in_debt(game: triplea.Game) -> _Problems:
    """A player starts with no less than 0 of a resource."""
    listed = game.initialize.resource_initialize if game.initialize else None
    for each in _readable(listed.resource_givens if listed else [], "quantity"):
        if each.quantity < 0:
            yield each, f"quantity: expected at least 0, found {each.quantity}"


def _changed_names(pairs: _Renames) -> Iterator[tuple[triplea.Element, str, str]]:
    """Each element that gets another name, with the old name and the new one."""
    for element, new in pairs:
        field = "alliance" if isinstance(element, triplea.Alliance) else "name"
        if (old := getattr(element, field, new)) != new:
            yield element, old, new


def _with_paired_frontiers(game: triplea.Game, pairs: _Renames) -> _Renames:
    """Add the frontiers to which a technology leads from a renamed one."""
    listed = game.production.production_frontiers if game.production else []
    frontiers = {each.name: each for each in _readable(listed, "name")}
    new_names = {
        old: new
        for element, old, new in _changed_names(pairs)
        if isinstance(element, triplea.ProductionFrontier)
    }
    added: _Renames = []
    for name in sorted(frontiers, key=len):  # each after the one that leads to it
        for ending in _FRONTIER_ENDINGS:
            if (base := name.removesuffix(ending)) == name or base not in frontiers:
                continue
            needed = new_names.get(base, base) + ending
            if name not in new_names and needed != name:
                new_names[name] = needed
                added.append((frontiers[name], needed))
            elif new_names.get(name, name) != needed:
                raise ValueError(
                    f'the engine finds the frontier "{name}" from "{base}";'
                    " rename that one, and this one follows"
                )
    return pairs + added


def _why_looked_up(
    game: triplea.Game,
    fixed: list[_Fixed],
    element: triplea.Element,
    old: str,
    new: str,
) -> str | None:
    """Why the engine would play this map differently after a rename, if it would."""
    for cause, names in fixed:
        if old in names.get(element.xml_name, "").split():
            return f"the engine asks for it by name {cause}"
    if isinstance(element, triplea.Unit) and "battleship" in (old, new):
        has_two = _hit_points(game).get(old, 1) > 1
        if _may_be(game, "Two hit battleship", not has_two):
            return (
                '"Two hit battleship" sets the hit points of a unit named "battleship"'
            )
    if isinstance(element, triplea.Property):
        loaded = _Loaded(game)
        options = loaded.options("gameProperty")
        if not any(old in loaded.texts(a, _text(option)) for a, option in options):
            return (
                "no condition tests it, so it can only be one that the engine asks for"
            )
    return None


def _fixed_names(game: triplea.Game) -> Iterator[_Fixed]:
    """The names that the engine looks for because of this map's properties and steps."""
    if _may_be(game, "Use Shipyards", True):
        yield 'with "Use Shipyards"', {
            "productionFrontier": "production productionShipyards"
        }
    has_v2, has_v3 = (not _may_be(game, name, False) for name in ("WW2V2", "WW2V3"))
    if _may_be(game, "Use Destroyers and Artillery", True) and not has_v2:
        yield 'with "Use Destroyers and Artillery"', {
            "productionFrontier": "production productionIndustrialTechnology",
            "productionRule": """
                buyArtillery buyArtilleryIndustrialTechnology
                buyDestroyer buyDestroyerIndustrialTechnology""",
        }
    if _may_be(game, "SBR Victory Points", True):
        yield 'with "SBR Victory Points"', {"player": "Japanese"}
    if is_pacific := _may_be(game, "Pacific Theater", True):
        yield 'with "Pacific Theater"', {"player": "Japanese"}
    if _runs(game, "NoPUPurchaseDelegate"):
        if is_pacific:
            yield "for the Burma Road", {"territory": "Burma India Szechwan Yunnan"}
        if _may_be(game, "Production Per Valued Territory Restricted", True):
            yield 'with "Production Per Valued Territory Restricted"', {
                "unit": "infantry"
            }
    if _runs(game, "twoIfBySea.delegate.EndTurnDelegate"):
        yield "at the end of a turn", {"player": "British Japanese"}
    is_classic = {each.name for each in _players(game)} == _CLASSIC_PLAYERS
    if is_classic and not (has_v2 or has_v3) and _runs(game, "EndRoundDelegate"):
        yield "to see who has won", {
            "alliance": "Allies Axis",
            "player": " ".join(_CLASSIC_PLAYERS),
        }


def _may_be(game: triplea.Game, name: str, value: bool) -> bool:
    """Whether a property has this value, or the players can choose it."""
    properties = _properties(game, "name", "editable")
    is_editable = any(each.editable for each in properties if each.name == name)
    return is_editable or _is_true(game, name) == value


def _runs(game: triplea.Game, java_class: str) -> bool:
    """Whether a step has a delegate of this class."""
    if not _readable([game], "game_play.sequence"):
        return False
    delegates = _readable(game.game_play.delegates, "name", "java_class")
    names = {each.name for each in delegates if each.java_class.endswith(java_class)}
    steps = _readable(game.game_play.sequence.steps, "delegate")
    return any(step.delegate in names for step in steps)
