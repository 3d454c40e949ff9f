"""Users' code under `mypy --strict`: each marked line must be an error, and no other."""

import re

from support import ROOT, mypy, write

CODE = """
from collections.abc import Iterator, MutableSequence
from datetime import datetime, time
from pathlib import Path
from typing import assert_never, assert_type

from dtdbind_formats import hsreplay, triplea
from dtdbind_formats.triplea import Connection, Grid, Map, Territory

replay = hsreplay.load(Path("game.xml"))
assert_type(replay, hsreplay.Document[hsreplay.HSReplay])
for change, ancestors in replay.walk(hsreplay.TagChange):
    assert_type(change.tag + change.value, int)
    assert_type(change.entity, int | str)
    assert_type(change.ts, datetime | time | None)
    assert_type(ancestors, tuple[hsreplay.Element, ...])
assert_type(hsreplay.stream(open("game.xml", "rb"), hsreplay.Block), Iterator[hsreplay.Block])

doc = triplea.loads(b"")
lands = [Territory(name="a", water=True)]
doc.root.map = Map(items=lands)
assert_type(doc.root.map.items, list[Grid | Territory])
assert_type(doc.root.map.territories, MutableSequence[Territory])
assert_type(Territory.from_xml(""), Territory)
assert_type(lands[0].extra.attributes, dict[str, str])
doc.root.map.territories = (land for land in lands if land.water)
doc.get(triplea.ProductionRule, "buy").costs[0].quantity += 1


def whole(item: Grid | Territory) -> str:
    match item:
        case Grid(type=kind):
            return kind
        case Territory(name=name):
            return name


def partial(block: hsreplay.Block) -> None:
    for packet in block.children:
        match packet:
            case hsreplay.Block() | hsreplay.TagChange():
                pass
            case _:
                assert_never(packet)  # arg-type


lands[0].watr  # attr-defined
lands[0].watr = True  # attr-defined
lands[0].water = "true"  # assignment
Territory(water=True)  # call-arg
Territory("a")  # call-arg
Map(items=[Connection(t1="a", t2="b")])  # list-item
doc.root.map.territories.append(Connection(t1="a", t2="b"))  # arg-type
triplea.Attachment(name="a", attach_to="b", java_class="c", type="teritory")  # arg-type
doc.root.production.production_rules  # union-attr
replay.root.games[0].players[0].name.upper()  # union-attr
doc.iter(int)  # type-var
"""


def test_mypy_accepts_right_code_and_rejects_each_mistake(tmp_path, monkeypatch):
    write(tmp_path, {"user.py": CODE})
    monkeypatch.setenv("MYPYPATH", str(ROOT / "generated"))
    report = mypy("user.py", cwd=tmp_path)
    found = dict(
        re.findall(r"^user.py:(\d+): error: .*\[(.+)\]$", report, re.MULTILINE)
    )
    lines = enumerate(CODE.split("\n"), 1)
    expected = {
        str(at): line.partition("  # ")[2] for at, line in lines if "  # " in line
    }
    assert found.keys() == expected.keys(), report
    # mypy's versions differ on the code for a positional argument.
    assert {
        at: code.replace("misc", "call-arg") for at, code in found.items()
    } == expected
