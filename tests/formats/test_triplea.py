"""Maps, against what the engine's parser refuses and accepts."""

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
<variable name="lands"><element name="Home"/><element name="Reds"/></variable>
</variableList>
<map><territory name="Home" water="false"/><territory name="Reds"/></map>
<resourceList><resource name="PUs" isDisplayedFor="Reds:Blues"/></resourceList>
<playerList><player name="Reds"/><player name="Blues"/></playerList>
<unitList><unit name="tank"/><unit name="fort_1"/><unit name="fort_2"/></unitList>
<gamePlay><delegate name="move" javaClass="MoveDelegate"/><sequence>
<step name="RedsMove" delegate="move" maxRunCount="1"/></sequence></gamePlay>
<production><productionRule name="buy"><cost resource="PUs" quantity="3"/>
<result resourceOrUnit="tank" quantity="1"/></productionRule>
<productionFrontier name="shop"/></production>
<attachmentList>{}</attachmentList>
<propertyList><property name="Reds bid" value="0" min="0" max="9"/>
<property name="x"><number max="9"/></property></propertyList>
</game>"""


def option(name, value, count=""):
    return f'<option name="{name}" value="{value}" count="{count}"/>'


def attachment(*options, name="a", to="Blues", kind="player", foreach=""):
    return (
        f'<attachment name="{name}" attachTo="{to}" type="{kind}" foreach="{foreach}"'
        f' javaClass="RulesAttachment">{"".join(options)}</attachment>'
    )


def load(*attachments):
    return triplea.loads(MAP.format("".join(attachments)))


def messages(doc):
    return [problem.message for problem in doc.validate()]


FORTS = attachment(
    option("attack", "@n@"), to="fort_@n@", kind="unitType", foreach="$n$"
)

# With U for a unit, P for a player and T for a territory, as the setters read them.
OPTIONS = [
    ("givesMovement", "1:{U}:fort_1", ""),
    ("givesMovement", "{U}", "-1"),
    ("UnitPlacementOnlyAllowedIn", "Home:{T}", ""),
    ("requiresUnits", "fort_1:{U}", ""),
    ("receivesAbilityWhenWith", "canBlitz:{U}", ""),
    ("unitAbilitiesGained", "{U}:canBlitz", ""),
    ("unitPresence", "ANY:{U}", "2"),
    ("movementLimit", "allied:{U}", "5"),
    ("whenCapturedChangesInto", "any:{P}:true:fort_1:1:{U}:2", ""),
    ("destroyedWhenCapturedBy", "FROM:{P}", ""),
    ("players", "Neutral", "{P}"),
    ("directPresenceTerritories", "{T}", "each"),
    ("alliedOwnershipTerritories", "1:Home:{T}", ""),
    ("placement", "2:{T}:{U}", ""),
    ("removeUnits", "all:{U}", "9"),
    ("changeOwnership", "{T}:any:{P}:true", ""),
    ("battle", "{P}:any:any:currentRound:{T}", ""),
    ("relationship", "{P}:Blues:anyWar:2", ""),
    ("relationshipChange", "Blues:{P}:any:default_war_relation", ""),
]


@pytest.mark.parametrize(("name", "value", "count"), OPTIONS)
def test_names_in_options_are_checked_and_renamed(name, value, count):
    text = attachment(option(name, value, count))
    old, new = {"U": "tank", "P": "Reds", "T": "Reds"}, {"U": "u", "P": "p", "T": "t"}
    doc = load(text.format(**old))
    assert messages(doc) == []
    for cls, letter in (Unit, "U"), (Player, "P"), (Territory, "T"):
        doc.rename(doc.get(cls, old[letter]), new[letter])
    assert text.format(**new) in doc.to_bytes().decode()
    assert len(messages(load(text.format(**new)))) == text.count("{")


def test_what_the_engine_looks_up_only_in_play_is_renamed_but_not_checked():
    doc = load(
        attachment(
            option("unitProperty", "givesMovement", "-reset-1:tank:gone"),
            option("when", "after:gone"),
        )
    )
    assert messages(doc) == []
    doc.rename_all([(doc.get(Unit, "tank"), "u"), (doc.get(Player, "Reds"), "p")])
    assert doc.root.attachments()[0].options[0].count == "-reset-1:u:gone"
    assert doc.get(triplea.Property, "p bid").max == 9
    assert doc.get(triplea.Resource, "PUs").is_displayed_for == "p:Blues"


@pytest.mark.parametrize(
    "accepted",
    [
        attachment(),
        attachment(to="Neutral"),
        attachment(to="Jet Power", kind="technology"),
        attachment(option("tech", "jetPower"), option("giveUnitControl", "false")),
        attachment(option("excludedUnits", "NONE"), option("convoyAttached", "")),
        attachment(option("enemyExclusionTerritories", "controlledNoWater", "1")),
        attachment(option("attack", "2147483647"), option("bonus", "-2147483648")),
        attachment(option("notification", "$5 or $6 @ noon")),
        attachment(option("requiresUnits", "@gaps@"), foreach="$gaps$"),
        attachment(option("unitType", "$RedsUnits$:$light$")),
        attachment(name="c_@n@", foreach="$n$")
        + attachment(option("conditions", "c_2:")),
    ],
)
def test_what_the_engine_accepts_is_no_problem(accepted):
    assert messages(load(accepted)) == []


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (attachment(option("attack", " 3")), "an integer of 32 bits"),
        (attachment(option("attack", "2147483648")), "an integer of 32 bits"),
        (attachment(option("isAir", "")), "true or false"),
        (attachment(option("givesMovement", "tank")), "a number and units"),
        (attachment(option("players", "Reds: Blues")), 'no player is named " Blues"'),
        (attachment(option("conditions", "c")), 'no attachment is named "c"'),
        (attachment(option("unitType", "$lite$")), 'no variable is named "lite"'),
        (attachment(option("unitType", "$BluesUnits$")), 'no unit is named ""'),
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


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('water="false"', 'water=""'),
        ('water="false"', 'water=" true"'),
        ('maxRunCount="1"', 'maxRunCount=""'),
        ('quantity="3"', 'quantity="3 "'),
        ('quantity="3"', 'quantity="2147483648"'),
        ("<attachmentList></attachmentList>", ""),
    ],
)
def test_a_value_that_the_engine_refuses_is_a_problem_but_the_map_opens(right, wrong):
    text = MAP.format("").replace(right, wrong)
    doc = quietly(triplea.loads, text)
    assert len(doc.validate()) == 1
    assert doc.to_bytes().decode() == text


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
    doc = load(attachment(option("unitType", "$@sides@Units$"), foreach="$sides$"))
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
        attachment(when, name="is@sides@", to="@sides@", foreach="$sides$"),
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


@pytest.mark.parametrize("path", shared("corpus/triplea/*"))
def test_renaming_the_most_used_names_of_a_real_map_leaves_none_stale(path):
    doc = triplea.load(path)
    assert messages(doc) == []
    counts = Counter(item for item, _, _ in items(lxml_tree(path.read_bytes())))
    owners = Counter(e.name for e in doc.iter() if e._info.key)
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
    assert doc.to_bytes() == path.read_bytes()


def test_changing_a_quantity_is_saved_without_validating(monkeypatch, tmp_path):
    doc = load(FORTS)
    next(doc.iter(triplea.Cost)).quantity += 1
    with monkeypatch.context() as patch:
        patch.delattr("dtdbind.runtime.save.plan.problems_in")
        doc.save(tmp_path / "out.xml")
    next(doc.iter(triplea.Cost)).quantity = 2**31
    with pytest.raises(triplea.XmlError, match="to 2147483647"):
        doc.save(tmp_path / "out.xml")
