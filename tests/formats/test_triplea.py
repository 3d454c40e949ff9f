"""Maps, against what the engine's parser refuses and accepts."""

import json
import re
from collections import Counter

import pytest

from dtdbind_formats import triplea
from dtdbind_formats.triplea import Player, Territory, Unit, Variable
from support import lxml_tree, mypy, quietly, shared, write

MAP = """<game><info name="Test"/>
<variableList>
<variable name="n"><element name="1"/><element name="2"/></variable>
<variable name="gaps"><element name="tank"/><element/></variable>
<variable name="sides"><element name="Reds"/><element name="Blues"/></variable>
<variable name="light"><element name="tank"/></variable>
<variable name="RedsUnits"><element name="$light$"/><element name="fort_2"/></variable>
<variable name="BluesUnits"/>
<variable name="units"><element name="tank"/><element name="fort_1"/><element name="fort_2"/>
</variable>
<variable name="lands"><element name="Home"/><element name="Reds"/></variable>
</variableList>
<map><territory name="Home" water="false"/><territory name="Reds"/></map>
<resourceList><resource name="PUs" isDisplayedFor="Reds:Blues"/></resourceList>
<playerList><player name="Reds"/><player name="Blues"/>
<alliance player="Reds" alliance="Axis"/><alliance player="Blues" alliance="Axis"/></playerList>
<unitList><unit name="tank"/><unit name="fort_1"/><unit name="fort_2"/></unitList>
<gamePlay><delegate name="move" javaClass="MoveDelegate"/><sequence>
<step name="RedsMove" delegate="move" maxRunCount="1"/></sequence></gamePlay>
<production><productionRule name="buy"><cost resource="PUs" quantity="3"/>
<result resourceOrUnit="tank" quantity="1"/></productionRule>
<productionFrontier name="shop"/></production>
<attachmentList><attachment name="unitAttachment" attachTo="@units@" foreach="$units$"
 javaClass="UnitAttachment"/>{}</attachmentList>
<propertyList><property name="Reds bid" value="0" min="0" max="9"/>
<property name="Axis Total Victory VCs" value="3"/><property name="x"><number max="9"/></property></propertyList>
</game>"""


def option(name, value, count=""):
    return f'<option name="{name}" value="{value}" count="{count}"/>'


def attachment(*options, name="a", to="Blues", kind="player", foreach="", cls="Rules"):
    return (
        f'<attachment name="{name}" attachTo="{to}" type="{kind}" foreach="{foreach}"'
        f' javaClass="{cls}Attachment">{"".join(options)}</attachment>'
    )


def unit(*options, to="tank", foreach="", **values):
    options += tuple(option(name, value) for name, value in values.items())
    return attachment(
        *options,
        name="unitAttachment",
        to=to,
        kind="unitType",
        foreach=foreach,
        cls="Unit",
    )


def trigger(*options, name="t", foreach="", **values):
    options += tuple(option(name, value) for name, value in values.items())
    return attachment(*options, name=name, foreach=foreach, cls="Trigger")


def canal(to, name="canalAttachment", **values):
    values = {"canalName": "Kiel", "landTerritories": "Home"} | values
    options = (option(name, value) for name, value in values.items() if value)
    return attachment(*options, name=name, to=to, kind="territory", cls="Canal")


def load(*attachments):
    return triplea.loads(MAP.format("".join(attachments)))


def messages(doc):
    return [problem.message for problem in doc.validate()]


SUPPORT = attachment(
    name="supportAttachmentS", to="tank", kind="unitType", cls="UnitSupport"
)
FORTS = unit(attack="@n@", to="fort_@n@", foreach="$n$")

# With U for a unit, P for a player and T for a territory, as the setters read them.
OPTIONS = [
    ("Unit", "givesMovement", "1:{U}:fort_1", ""),
    ("Unit", "givesMovement", "{U}", "-1"),
    ("Unit", "UnitPlacementOnlyAllowedIn", "Home:{T}", ""),
    ("Unit", "requiresUnits", "fort_1:{U}", ""),
    ("Unit", "receivesAbilityWhenWith", "canBlitz:{U}", ""),
    ("TechAbility", "unitAbilitiesGained", "{U}:canBlitz", ""),
    ("Rules", "unitPresence", "ANY:{U}", "2"),
    ("Player", "movementLimit", "allied:{U}", "5"),
    ("Unit", "whenCapturedChangesInto", "any:{P}:true:fort_1:1:{U}:2", ""),
    ("Unit", "destroyedWhenCapturedBy", "FROM:{P}", ""),
    ("Rules", "players", "Neutral", "{P}"),
    ("Rules", "directPresenceTerritories", "{T}", "each"),
    ("Rules", "alliedOwnershipTerritories", "1:Home:{T}", ""),
    ("Trigger", "placement", "2:{T}:{U}", ""),
    ("Trigger", "removeUnits", "all:{U}", "9"),
    ("Trigger", "changeOwnership", "{T}:any:{P}:true", ""),
    ("Rules", "battle", "{P}:any:any:currentRound:{T}", ""),
    ("Rules", "relationship", "{P}:Blues:anyWar:2", ""),
    ("Trigger", "relationshipChange", "Blues:{P}:any:default_war_relation", ""),
]


@pytest.mark.parametrize(("cls", "name", "value", "count"), OPTIONS)
def test_names_in_options_are_checked_and_renamed(cls, name, value, count):
    owner = {"to": "rocket", "kind": "technology"} if cls == "TechAbility" else {}
    text = attachment(option(name, value, count), cls=cls, **owner)
    old, new = {"U": "tank", "P": "Reds", "T": "Reds"}, {"U": "u", "P": "p", "T": "t"}
    doc = load(text.format(**old))
    assert messages(doc) == []
    for cls, letter in (Unit, "U"), (Player, "P"), (Territory, "T"):
        doc.rename(doc.get(cls, old[letter]), new[letter])
    assert text.format(**new) in doc.to_bytes().decode()
    assert len(messages(load(text.format(**new)))) == text.count("{")


def test_what_the_engine_looks_up_only_in_play_is_renamed_but_not_checked():
    doc = load(
        trigger(
            option("unitProperty", "givesMovement", "-reset-1:tank:gone"),
            option("when", "after:gone"),
        )
    )
    assert messages(doc) == []
    doc.rename_all([(doc.get(Unit, "tank"), "u"), (doc.get(Player, "Reds"), "p")])
    assert doc.root.attachments()[-1].options[0].count == "-reset-1:u:gone"
    assert doc.get(triplea.Property, "p bid").max == 9
    assert doc.get(triplea.Resource, "PUs").is_displayed_for == "p:Blues"


@pytest.mark.parametrize(
    "accepted",
    [
        attachment(),
        attachment(to="Neutral"),
        SUPPORT + trigger(support="supportAttachmentS"),
        attachment(to="Jet Power", kind="technology"),
        trigger(tech="jetPower", giveUnitControl="false", takeUnitControl="x"),
        canal("Home", excludedUnits="NONE") + canal("Reds"),
        attachment(option("enemyExclusionTerritories", "controlledNoWater", "1")),
        unit(attack="2147483647", defense="-2147483648", isMarine="TRUE"),
        unit(Movement="1", isparatroop="true", isFactory="true", maxDamage="9"),
        unit(isAir="true", isSea="false", transportCost="-1", transportCapacity="1"),
        unit(isAir="true", isSea="true") + unit(),  # the second replaces the first
        unit(artillery="true") + trigger(support="-supportAttachmentArtyOldtank"),
        attachment(option("turns", "1:3-5:8-+"), option("conditionType", "xor")),
        attachment(option("conditions", "a")),
        trigger(notification="$5 or $6 @ noon", chance="0:120", conditionType="1-2"),
        trigger(name="u") + trigger(activateTrigger="u:1:true:true:false:false"),
        unit(requiresUnits="@gaps@", foreach="$gaps$"),
        trigger(unitType="$RedsUnits$:$light$"),
        attachment(name="c_@n@", foreach="$n$")
        + attachment(option("conditions", "c_2:")),
    ],
)
def test_what_the_engine_accepts_is_no_problem(accepted):
    assert messages(load(accepted)) == []


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (unit(attack=" 3"), "an integer of 32 bits"),
        (unit(attack="2147483648"), "an integer of 32 bits"),
        (unit(attack="@sides@", foreach="$sides$"), 'found "Reds"'),
        (unit(isAir=""), "true or false"),
        (unit(givesMovement="tank"), "a number and units"),
        (unit(atack="1"), 'no option "atack"; did you mean "attack"?'),
        (unit(production="1"), "it belongs in a TerritoryAttachment"),
        (unit().replace('"UnitAtt', '"UnitAt'), 'did you mean "UnitAttachment"?'),
        (unit(maxAAattacks="-2"), "at least -1"),
        (unit(consumesUnits="0:tank"), "at least 1 first"),
        (unit(consumesUnits="1:tank:tank"), "a number and one unit"),
        (unit(movementLimit="1:owned:tank"), "owned, allied or total"),
        (unit(whenCombatDamaged="2:1:unitsMayNotLandOnCarrier"), "least:most"),
        (unit(isAir="true", isInfantry="true"), "cannot have isLandTransportable"),
        (unit(isSea="true", carrierCost="0"), "a sea unit, which cannot have"),
        (unit(canBombard="true"), "a land unit, which cannot have"),
        (unit(isSea="true", isCombatTransport="true"), "needs transportCapacity"),
        (unit(constructionType="fort"), "needs isConstruction"),
        (unit(isFactory="true", maxDamage="0"), "needs maxDamage of at least 1"),
        (unit(isFactory="true", constructionsPerTerrPerTypePerTurn="2"), "above its"),
        (unit(isSub="true", canNotTarget="tank"), "not allowed after isSub"),
        (attachment(option("chance", "1:6")), 'no option "chance"'),
        (attachment(option("conditionType", "2-2")), "a range like 2-4"),
        (
            attachment(option("productionPerXTerritories", "2")),
            'no unit is named "infantry"',
        ),
        (attachment(option("techs", "warBonds", "1")), "lacks the technology"),
        (trigger(chance="7:6"), "hits:sides"),
        (trigger(purchase="tank"), "a number and units"),
        (trigger(relationshipChange="Reds:Blues:null_relation"), "old relationship"),
        (trigger(unitAttachmentName="x:UnitAttachment"), "unitAttachment...:Unit"),
        (trigger(conditions="a") + attachment(), "come earlier"),
        (attachment(to="Neutral") + trigger(conditions="a"), "of a player"),
        (trigger(name="u") + trigger(conditions="u"), "must be a RulesAttachment"),
        (trigger(activateTrigger="t:1:true:true:true:true"), "come earlier"),
        (trigger(support="supportAttachmentArtyOldtank"), "UnitSupportAttachment"),
        (SUPPORT + unit(artillerySupportable="true"), "needs a bonusType"),
        (attachment(cls="UserAction"), "lacks the option text"),
        (attachment(cls="TechAbility"), 'needs type="technology"'),
        (canal("Home"), "exactly two territories"),
        (canal("Home") + canal("Reds", landTerritories=""), "lacks the option land"),
        (canal("Home") + canal("Reds", name="kiel"), 'start with "canalAttachment"'),
        (attachment(foreach="$n$^$sides$^$light$"), "only one ^"),
        (attachment(foreach="$light$:$gaps$"), "differ in length"),
        (attachment(option("players", "Reds: Blues")), 'no player is named " Blues"'),
        (attachment(option("conditions", "c")), 'no attachment is named "c"'),
        (trigger(unitType="$lite$"), 'no variable is named "lite"'),
        (trigger(unitType="$BluesUnits$"), 'no unit is named ""'),
        (attachment(to="@sides@", foreach="$side$"), 'named "side"; did you mean'),
        (attachment(to="@sides@"), 'no player is named "@sides@"'),
        (attachment(foreach="sides"), "expected $name$"),
        (attachment(foreach="$n$:$light$"), "differ in length"),
        (attachment(to="@lands@", foreach="$lands$"), 'no player is named "Home"'),
    ],
)
def test_an_attachment_that_the_engine_refuses_is_a_problem(refused, message):
    (found,) = messages(load(refused))
    assert message in found


END_FRONTIER = "</productionFrontier>"
TECHNOLOGY = """<technology><technologies><techname name="rocket"/></technologies>
<playerTech player="Reds"><category name="c"><tech name="Rockets Advance"/>
<tech name="jetPower"/></category></playerTech></technology>"""
DEBT = """<initialize><resourceInitialize>
<resourceGiven player="Reds" resource="PUs" quantity="-1"/></resourceInitialize></initialize>"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('water="false"', 'water=""'),
        ('water="false"', 'water=" true"'),
        ('maxRunCount="1"', 'maxRunCount=""'),
        ('quantity="3"', 'quantity="3 "'),
        ('quantity="3"', 'quantity="2147483648"'),
        ('"MoveDelegate"', '"MoveDelegat"'),
        ('<unit name="tank"/>', '<unit name="tank"/><unit name="new"/>'),
        ("</map>", '<territory name=""/></map>'),
        ("</map>", '<connection t1="Home" t2="Home"/></map>'),
        ('value="0" min', 'editable="true" value="10" min'),
        ('name="x">', 'name="x" editable="true" value="10">'),
        ('"shop"/>', '"shop">' + '<frontierRules name="buy"/>' * 2 + END_FRONTIER),
        ("<attachmentList>", TECHNOLOGY + "<attachmentList>"),
        ("<propertyList>", DEBT + "<propertyList>"),
    ],
)
def test_a_value_that_the_engine_refuses_is_a_problem_but_the_map_opens(right, wrong):
    text = MAP.format("").replace(right, wrong)
    doc = quietly(triplea.loads, text)
    assert len(doc.validate()) == 1
    assert doc.to_bytes().decode() == text


def damaged(text):
    """The text with each attribute in turn left out, and then with a value of no type."""
    for found in re.finditer(r' (\w+)="[^"]*"', text):
        for new in "", f' {found[1]}="?"':
            yield text[: found.start()] + new + text[found.end() :]


def test_no_rule_stops_at_a_value_that_it_cannot_read():
    attachments = (
        unit(artillery="true", hitPoints="2"),
        canal("Home"),
        attachment(option("costPU", "1"), option("conditions", "a"), cls="UserAction"),
    )
    placed = """<unitInitialize><unitPlacement unitType="tank" territory="Home"
        quantity="1" hitsTaken="1"/></unitInitialize><resourceInitialize>"""
    text = MAP.format("".join(attachments))
    for old, new in [
        ("</map>", '<connection t1="Home" t2="Reds"/></map>'),
        ('"shop"/>', '"shop"><frontierRules name="buy"/>' + END_FRONTIER),
        ("<attachmentList>", TECHNOLOGY + "<attachmentList>"),
        (
            "<propertyList>",
            DEBT.replace("<resourceInitialize>", placed) + "<propertyList>",
        ),
        ("<property ", '<property editable="true" '),
    ]:
        text = text.replace(old, new)
    for each in damaged(text):
        game = quietly(triplea.loads, each).root
        for rule in game._info.binding.rules:
            assert all(isinstance(message, str) for _, message in rule.check(game))


def test_an_option_with_no_value_is_skipped_and_later_mistakes_are_refused(tmp_path):
    old = unit('<option name="attack" false="1"/>', defense="2")
    doc = quietly(triplea.loads, MAP.format(old + unit(to="fort_1")))
    game, tank = doc.root, doc.get(Unit, "tank")
    assert (game.option(tank, "attack"), game.option(tank, "defense")) == (None, "2")
    game.attachment_list.attachments[-1].options.append(
        triplea.Option(name="atack", value="2")
    )
    game.unit_list.units.append(Unit(name="bare"))
    with pytest.raises(triplea.XmlError, match=r'(?s)2 problems.*"bare".*"atack"'):
        doc.save(tmp_path / "out.xml")


def test_a_map_needs_an_attachment_list():
    doc = load()
    doc.root.unit_list = doc.root.production = None
    doc.remove(doc.root.attachment_list)
    assert "expected <production>, <technology> or <attachmentList>" in messages(doc)[0]


@pytest.mark.parametrize("path", shared("engine/verdicts.jsonl"))
def test_validate_agrees_with_the_engine(path):
    base = path.with_name("base.xml").read_text()
    for verdict in map(json.loads, path.read_text().splitlines()):
        doc = quietly(triplea.loads, base.replace(verdict["old"], verdict["new"], 1))
        assert (not doc.validate()) == verdict["loads"], verdict["name"]


def test_an_empty_or_padded_value_is_still_read():
    text = MAP.format("").replace('"3"', '" 3"').replace('water="false"', 'water=""')
    doc = triplea.loads(text)
    assert next(doc.iter(triplea.Cost)).quantity == 3
    assert doc.get(Territory, "Home").water is False


def test_a_new_game_has_an_attachment_list():
    old = load().root
    new = triplea.Game(
        info=old.info, map=old.map, player_list=old.player_list, game_play=old.game_play
    )
    assert new.to_xml().endswith("<attachmentList/></game>")


def test_variables_in_step_are_paired_and_those_across_are_combined():
    placed = option("placement", "@lands@:fort_@n@")
    for foreach, values in [
        ("$lands$:$n$", ["Home:fort_1", "Reds:fort_2"]),
        ("$lands$^$n$", ["Home:fort_1", "Home:fort_2", "Reds:fort_1", "Reds:fort_2"]),
    ]:
        doc = load(attachment(placed, name="a@lands@@n@", foreach=foreach))
        assert doc.root.options(doc.get(Player, "Blues"), "placement") == values
    doc = load(attachment(option("conditions", "c@lands@@n@"), foreach="$lands$:$n$"))
    assert [m.split('"')[1] for m in messages(doc)] == ["cHome1", "cReds2"]


def test_an_option_is_one_typed_expression(tmp_path):
    options = option("IsAir", "TRUE"), option("unitPresence", "$RedsUnits$", "2")
    doc = load(FORTS, attachment(*options, to="tank", kind="unitType"))
    game, tank = doc.root, doc.get(Unit, "tank")
    assert game.option(doc.get(Unit, "fort_2"), "attack", int) == 2
    assert game.option(tank, "attack", int) is None
    assert game.option(tank, "isAir", bool) is True
    assert game.option(tank, "isAir", attachment="other") is None
    assert game.option(tank, "unitPresence") == "2:tank:fort_2"
    with pytest.raises(ValueError, match="isAir of tank is 'TRUE', which is no int"):
        game.option(tank, "isAir", int)
    program = (
        "from typing import assert_type\nfrom dtdbind_formats.triplea import Game, Unit\n"
        "def f(game: Game, unit: Unit) -> None:\n"
        "    assert_type(game.option(unit, 'attack', int), int | None)\n"
        "    assert_type(game.option(unit, 'isAir', bool), bool | None)\n"
        "    assert_type(game.option(unit, 'typeAA'), str | None)\n"
    )
    write(tmp_path, {"user.py": program})
    assert mypy("user.py", cwd=tmp_path) == ""


def test_a_member_is_renamed_as_the_kind_that_it_is_used_as():
    doc = load(
        attachment(option("players", "$sides$"), option("territories", "$lands$"))
    )
    assert doc.rename(doc.get(Territory, "Reds"), "Top") == []
    variables = doc.root.variables()
    assert (variables["sides"], variables["lands"]) == (
        ["Reds", "Blues"],
        ["Home", "Top"],
    )


def test_a_member_is_found_through_nested_and_composed_variables():
    doc = load(trigger(unitType="$@sides@Units$", foreach="$sides$"))
    doc.rename(doc.get(Unit, "tank"), "armour")
    assert doc.root.variables()["RedsUnits"] == ["armour", "fort_2"]


def test_a_composed_name_is_returned_and_refused_on_saving(tmp_path):
    doc = load(FORTS)
    (left,) = doc.rename(doc.get(Unit, "fort_1"), "castle")
    assert (left.field, left.text, left.is_composed) == ("attach_to", "fort_@n@", True)
    with pytest.raises(triplea.XmlError, match="no one word"):
        left.replace("castle")
    with pytest.raises(triplea.XmlError, match='no unit is named "fort_1"'):
        doc.save(tmp_path / "out.xml")


def test_what_is_composed_from_a_renamed_member_follows_it_or_is_returned():
    when = option("when", "after:@sides@Move")
    doc = load(
        attachment(name="is@sides@", to="@sides@", foreach="$sides$"),
        trigger(when, foreach="$sides$"),
        attachment(option("conditions", "isReds:isBlues")),
    )
    left = doc.rename(doc.get(Player, "Reds"), "Greens")
    assert [m.key for m in left if m.is_composed] == ["GreensMove"]
    assert doc.root.option(doc.get(Player, "Blues"), "conditions") == "isGreens:isBlues"
    assert messages(doc) == []


def test_a_variable_is_renamed_wherever_it_is_named():
    doc = load(FORTS, attachment(option("unitType", "$light$")))
    doc.rename_all([(doc.get(Variable, "n"), "m"), (doc.get(Variable, "light"), "l")])
    text = MAP.format(FORTS + attachment(option("unitType", "$light$")))
    for old, new in ("n", "m"), ("light", "l"):
        for mark in '"$@':
            text = text.replace(mark + old + mark, mark + new + mark)
    assert doc.to_bytes().decode() == text


def test_variables_that_expand_without_end_are_one_problem():
    twice = '<variable name="v{1}"><element name="$v{0}$"/><element name="$v{0}$"/></variable>'
    many = "".join(twice.format(n, n + 1) for n in range(60))
    doc = triplea.loads(
        MAP.format("").replace("</variableList>", many + "</variableList>")
    )
    assert ["expand to more than" in message for message in messages(doc)] == [True]
    with pytest.raises(ValueError, match="variables have over"):
        doc.root.variables()


def items(tree):
    """Each item of each value, with its element's and attribute's or option's name."""
    for node in tree.iter("*"):
        for name, value in node.items():
            if node.tag == "option" and name != "name":
                name = node.get("name")
            for item in value.removeprefix("-reset-").split(":"):
                yield item, node.tag, name


ASKED_FOR = {
    "iron_blitz": "Americans British Germans Japanese Russians",
    "pacific": "infantry Japanese",
}


@pytest.mark.parametrize("path", shared("corpus/triplea/*"))
def test_renaming_the_most_used_names_of_a_real_map_leaves_none_stale(path):
    doc = triplea.load(path)
    assert messages(doc) == []
    counts = Counter(item for item, _, _ in items(lxml_tree(path.read_bytes())))
    owners = Counter(e.name for e in doc.iter() if e._info.key == "name")
    owners.update(ASKED_FOR.get(path.stem, "").split())
    chosen = [
        max(alone, key=lambda element: counts[element.name])
        for cls in (Unit, Player, Territory)
        if (alone := [e for e in doc.iter(cls) if owners[e.name] == 1])
    ]
    olds = [element.name for element in chosen]
    left = doc.rename_all((e, f"New {n}") for n, e in enumerate(chosen))
    assert messages(doc) == [] and not any(mention.is_reference for mention in left)
    stale = {(t, n) for item, t, n in items(lxml_tree(doc.to_bytes())) if item in olds}
    labels = {"alliance", "constructionType", "bonusType", "typeAA", "name", "display"}
    assert {(tag, name) for tag, name in stale if name not in labels} == set()
    doc.rename_all(zip(chosen, olds, strict=True))
    # The unit that a number alone implies stays written out.
    assert doc.to_bytes().replace(b':infantry"', b'"') == path.read_bytes().replace(
        b':infantry"', b'"'
    )


def test_a_territorys_neighbours_owner_and_units():
    game = load().root
    home, other = game.map.territories
    assert (game.neighbours(home), game.owner(home), game.units_in(home)) == (
        [],
        None,
        [],
    )
    game.map.connections += [triplea.Connection(t1="Reds", t2="Home")] * 2
    owners = [
        triplea.TerritoryOwner(territory="Home", owner=n) for n in ("Reds", "Blues")
    ]
    placed = triplea.UnitPlacement(unit_type="tank", territory="Home", quantity=2)
    game.initialize = triplea.Initialize(
        owner_initialize=triplea.OwnerInitialize(territory_owners=owners),
        unit_initialize=triplea.UnitInitialize(unit_placements=[placed]),
    )
    assert (game.neighbours(home), game.neighbours(other)) == ([other], [home])
    assert (game.owner(home).name, game.owner(other)) == ("Blues", None)
    assert (game.units_in(home), game.units_in(other)) == ([placed], [])


@pytest.mark.parametrize(
    ("cls", "owner", "name", "value"),
    [
        (Unit, "tank", "attack", 3),
        (Unit, "tank", "canBlitz", True),
        (Unit, "tank", "givesMovement", "2:tank:fort_1"),
        (Territory, "Home", "production", 2),
        (Player, "Reds", "vps", 1),
        (Player, "Reds", "unlimitedProduction", False),
    ],
)
def test_option_gives_what_was_set(cls, owner, name, value):
    doc = load(unit(option("givesMovement", "tank", "1"), attack="1"))
    game, owner = doc.root, doc.get(cls, owner)
    for _ in range(2):
        game.set_option(owner, name, value)
    assert game.option(owner, name, type(value)) == value
    assert (len(game.options(owner, name)), messages(doc)) == (1, [])
    game.set_option(owner, name, None)
    assert game.option(owner, name) is None


@pytest.mark.parametrize(
    ("cls", "owner", "name", "message"),
    [
        (Territory, "Home", "productoin", 'did you mean "production"'),
        (Unit, "fort_1", "attack", "comes from a foreach"),
        (Player, "Blues", "uses", "is in 2 attachments"),
        (Player, "Reds", "when", "belongs in a TriggerAttachment"),
    ],
)
def test_set_option_does_not_guess(cls, owner, name, message):
    doc = load(trigger(uses="1"), trigger(uses="1", name="u"))
    before = doc.to_bytes()
    with pytest.raises(ValueError, match=message):
        doc.root.set_option(doc.get(cls, owner), name, 2)
    assert doc.to_bytes() == before


def test_an_alliance_is_renamed_in_its_members_and_properties():
    doc = load()
    assert doc.rename(doc.get(triplea.Alliance, "Axis"), "Pact") == []
    assert doc.to_bytes().decode() == MAP.format("").replace("Axis", "Pact")


@pytest.mark.parametrize(
    ("cls", "old", "refused", "allowed"),
    [
        (triplea.Resource, "PUs", "gold", "PUs"),
        (triplea.Attachment, "unitAttachment", "unitAttachment2", "unitAttachment"),
        (triplea.Attachment, "triggerAttachmentA", "a", "triggerAttachmentB"),
        (triplea.Step, "RedsMove", "RedsCombatMove", "GreensMove"),
    ],
)
def test_a_rename_keeps_what_the_engine_looks_for(cls, old, refused, allowed):
    doc = load(trigger(name="triggerAttachmentA"))
    with pytest.raises(triplea.XmlError, match="choose a name that keeps it"):
        doc.rename(doc.get(cls, old), refused)
    doc.rename(doc.get(cls, old), allowed)
    assert messages(doc) == []


def variant(*replacements, on="", editable="false", delegate="MoveDelegate"):
    """The map with other names, a property that is true, and another class for its step."""
    text = MAP.format("").replace("MoveDelegate", delegate)
    for old, new in replacements:
        text = text.replace(old, new)
    value = "false" if editable == "true" else "true"
    added = "".join(
        f'<property name="{name}" value="{value}" editable="{editable}"/>'
        for name in on.split(",")
    )
    return triplea.loads(text.replace("<propertyList>", "<propertyList>" + added))


NO_PU = "NoPUPurchaseDelegate"


@pytest.mark.parametrize(
    ("cls", "stand_in", "name", "on", "delegate"),
    [
        (Player, "Blues", "Japanese", "Pacific Theater", ""),
        (Player, "Blues", "Japanese", "SBR Victory Points", ""),
        (Unit, "tank", "battleship", "Two hit battleship", ""),
        (Unit, "tank", "infantry", "Production Per Valued Territory Restricted", NO_PU),
        (Territory, "Home", "Burma", "Pacific Theater", NO_PU),
        (triplea.ProductionFrontier, "shop", "production", "Use Shipyards", ""),
        (
            triplea.ProductionRule,
            "buy",
            "buyDestroyer",
            "Use Destroyers and Artillery",
            "",
        ),
    ],
)
def test_a_name_that_a_property_makes_the_engine_ask_for_is_refused_only_then(
    cls, stand_in, name, on, delegate
):
    delegate = delegate or "MoveDelegate"
    for editable in "false", "true":
        doc = variant((stand_in, name), on=on, editable=editable, delegate=delegate)
        before = doc.to_bytes()
        with pytest.raises(triplea.XmlError, match=f'cannot rename: .*"{name}"'):
            doc.rename(doc.get(cls, name), "other")
        assert doc.to_bytes() == before
    doc = variant((stand_in, name), on="Low Luck", delegate=delegate)
    doc.rename(doc.get(cls, name), "other")
    assert doc.get(cls, "other")


def test_no_unit_gains_a_hit_point_by_being_renamed_to_battleship():
    doc = variant(on="Two hit battleship")
    with pytest.raises(triplea.XmlError, match="sets the hit points"):
        doc.rename(doc.get(Unit, "tank"), "battleship")


@pytest.mark.parametrize(
    ("cls", "name"), [(Player, "Germans"), (triplea.Alliance, "Axis")]
)
def test_the_classic_game_needs_its_five_players_and_their_alliances(cls, name):
    more = "".join(
        f'<player name="{n}"/>' for n in ("Americans", "British", "Japanese")
    )
    names = (
        ("Reds", "Germans"),
        ("Blues", "Russians"),
        ("<playerList>", "<playerList>" + more),
    )
    doc = variant(*names, on="Low Luck", delegate="EndRoundDelegate")
    with pytest.raises(triplea.XmlError, match="to see who has won"):
        doc.rename(doc.get(cls, name), "other")
    doc = variant(*names, on="WW2V3", delegate="EndRoundDelegate")
    doc.rename(doc.get(cls, name), "other")
    assert doc.get(cls, "other")


@pytest.mark.parametrize("name", ["techTokens", "VPs"])
def test_a_resource_that_the_engine_knows_keeps_its_name(name):
    doc = variant(("PUs", name), on="Low Luck")
    with pytest.raises(triplea.XmlError, match="choose a name that keeps it"):
        doc.rename(doc.get(triplea.Resource, name), "gold")


def test_only_a_property_that_a_condition_tests_can_be_renamed():
    doc = load(attachment(option("gameProperty", "x")))
    with pytest.raises(triplea.XmlError, match="no condition tests it"):
        doc.rename(doc.get(triplea.Property, "Reds bid"), "y")
    doc.rename(doc.get(triplea.Property, "x"), "y")
    assert doc.root.option(doc.get(Player, "Blues"), "gameProperty") == "y"


@pytest.mark.parametrize(
    "ending", [" bid", " Income Percentage", " PU Income Bonus", "PU Income Bonus"]
)
def test_the_properties_of_a_player_follow_its_name(ending):
    doc = variant(on="Blues" + ending)
    doc.rename(doc.get(Player, "Blues"), "Greens")
    assert doc.root.property_list.properties[0].name == "Greens" + ending


def test_the_frontiers_that_technologies_lead_to_follow_their_frontier():
    endings = ["IndustrialTechnologyShipyards", "Shipyards", "IndustrialTechnology", ""]
    frontiers = "".join(f'<productionFrontier name="shop{e}"/>' for e in endings)
    text = MAP.format(trigger(frontier="shopShipyards"))
    text = text.replace('<productionFrontier name="shop"/>', frontiers)
    doc = triplea.loads(text)
    with pytest.raises(triplea.XmlError, match='"shopShipyards" from "shop"'):
        doc.rename(doc.get(triplea.ProductionFrontier, "shopShipyards"), "docks")
    assert doc.rename(doc.get(triplea.ProductionFrontier, "shop"), "mall") == []
    assert doc.to_bytes().decode() == text.replace("shop", "mall")


def test_the_support_that_artillery_implies_follows_its_unit():
    doc = load(unit(artillery="true"), trigger(support="-supportAttachmentArtyOldtank"))
    doc.rename(doc.get(Unit, "tank"), "gun")
    support = doc.root.option(doc.get(Player, "Blues"), "support")
    assert (support, messages(doc)) == ("-supportAttachmentArtyOldgun", [])


def test_the_infantry_that_a_number_alone_means_is_written_out_or_removed():
    text = MAP.format(attachment(option("productionPerXTerritories", "2")))
    doc, other = (triplea.loads(text.replace("tank", "infantry")) for _ in range(2))
    blues, name = doc.get(Player, "Blues"), "productionPerXTerritories"
    assert any(use.field == "value" for use in doc.uses(doc.get(Unit, "infantry")))
    doc.rename(doc.get(Unit, "fort_1"), "fort_3")
    assert doc.root.option(blues, name) == "2"
    doc.rename(doc.get(Unit, "infantry"), "rifles")
    assert doc.root.option(blues, name) == "2:rifles"
    other.remove(other.get(Unit, "infantry"), cascade=True)
    assert other.root.option(blues, name) is None


def test_a_cascade_takes_a_unit_out_of_plain_lists_variables_and_production():
    lists = option("unitType", "tank:fort_1"), option("players", "Reds")
    support = SUPPORT.replace("tank", "fort_2").replace("></", f">{''.join(lists)}</")
    doc = load(unit(attack="1"), unit(givesMovement="1:tank", to="fort_1"), support)
    left = doc.remove(doc.get(Unit, "tank"), cascade=True)
    assert not any(mention.is_reference for mention in left) and messages(doc) == []
    assert [o.value for o in doc.iter(triplea.Option)] == ["fort_1", "Reds"]
    assert doc.root.production.production_rules == []
    assert doc.root.variables()["units"] == ["fort_1", "fort_2"]


@pytest.mark.parametrize(
    ("cls", "name", "kept"),
    [
        (Territory, "Home", attachment(option("directOwnershipTerritories", "Home"))),
        (
            Territory,
            "Home",
            attachment(option("alliedOwnershipTerritories", "Home:Reds", "2")),
        ),
        (Territory, "Home", attachment(option("enemyPresenceTerritories", "$lands$"))),
        (Player, "Reds", trigger(players="Reds", resource="PUs", resourceCount="-5")),
        (Player, "Reds", attachment(to="Reds") + trigger(conditions="a")),
        (Unit, "tank", trigger(purchase="tank:fort_1")),
        (Unit, "tank", trigger(productionRule="shop:buy")),
        (Unit, "tank", trigger(placement="Home:@units@", foreach="$units$")),
        (Unit, "tank", unit(requiresUnits="tank:fort_2", to="fort_1")),
        (Unit, "tank", unit(targetsAA="tank", to="fort_1")),
        (
            triplea.Resource,
            "PUs",
            attachment(
                option("text", "t"), option("costResources", "1:PUs"), cls="UserAction"
            ),
        ),
    ],
)
def test_a_cascade_returns_what_would_change_the_game(cls, name, kept, tmp_path):
    doc = load(kept)
    assert messages(doc) == []
    last = doc.root.attachment_list.attachments[-1]
    before = last.to_xml(), doc.root.variables()["lands"]
    left = doc.remove(doc.get(cls, name), cascade=True)
    assert (last.to_xml(), doc.root.variables()["lands"]) == before
    assert any(mention.is_reference for mention in left)
    with pytest.raises(triplea.XmlError, match="not saved"):
        doc.save(tmp_path / "out.xml")


@pytest.mark.parametrize(
    ("cls", "name", "kept"),
    [
        (triplea.Step, "RedsMove", option("when", "after:RedsMove")),
        (Unit, "tank", option("unitProperty", "givesMovement", "-reset-1:tank:fort_1")),
    ],
)
def test_a_kept_reference_that_validate_accepts_blocks_a_save_until_it_is_mended(
    cls, name, kept, tmp_path
):
    text = MAP.format(trigger(kept)).replace(
        "<step ", '<step name="x" delegate="move"/><step '
    )
    doc, path = triplea.loads(text), tmp_path / "out.xml"
    left = doc.remove(doc.get(cls, name), cascade=True)
    assert messages(doc) == []
    with pytest.raises(
        triplea.XmlError, match=f'(?s)1 problem.*"{name}" is referred to'
    ):
        doc.save(path)
    (reference,) = (mention for mention in left if mention.is_reference)
    doc.remove(reference.element)
    doc.save(path)
    assert triplea.load(path).root == doc.root


def conditions_and_triggers(doc):
    """The options of each condition, trigger and action."""
    classes = ("RulesAttachment", "TriggerAttachment", "ActionAttachment")
    return {
        (each.attach_to, each.name): [
            (o.name, o.count, o.value)
            for o in each.options
            if o.name != "productionPerXTerritories"
        ]
        for each in doc.root.attachment_list.attachments
        if each.java_class.endswith(classes)
    }


SMALL_MAPS = ["WW2v3-1941", "iron_blitz", "fixture_pact_of_steel_2_test"]


@pytest.mark.parametrize(
    "path", [p for n in SMALL_MAPS for p in shared(f"corpus/triplea/{n}.xml")]
)
def test_no_cascade_changes_a_condition_or_trigger_of_a_real_map(path):
    """One document loses each in turn, since a load for each would be slow."""
    doc = triplea.load(path)
    expected = conditions_and_triggers(doc)
    assert expected
    for gone in [*doc.iter(Territory), *doc.iter(Unit), *doc.iter(Player)]:
        doc.remove(gone, cascade=True)
        if isinstance(gone, Player):
            expected = {k: v for k, v in expected.items() if k[0] != gone.name}
        assert conditions_and_triggers(doc) == expected, gone.name


@pytest.mark.parametrize("cls", [Unit, Player, Territory])
@pytest.mark.parametrize("path", shared("corpus/triplea/WW2v3-1941.xml"))
def test_a_cascade_leaves_a_real_map_valid(path, cls):
    doc = triplea.load(path)
    gone = next(doc.iter(cls))
    doc.remove(gone, cascade=True)
    assert messages(doc) == []
    assert gone.name not in {item for item, _, _ in items(lxml_tree(doc.to_bytes()))}


def test_changing_a_quantity_is_saved_without_validating(monkeypatch, tmp_path):
    doc = load(FORTS)
    next(doc.iter(triplea.Cost)).quantity += 1
    with monkeypatch.context() as patch:
        patch.delattr("dtdbind.runtime.save.plan.validate")
        patch.delattr(
            "dtdbind_formats.triplea.user_code._Loaded"
        )  # used by the large rules
        doc.save(tmp_path / "out.xml")
    next(doc.iter(triplea.Cost)).quantity = 2**31
    with pytest.raises(triplea.XmlError, match="to 2147483647"):
        doc.save(tmp_path / "out.xml")
