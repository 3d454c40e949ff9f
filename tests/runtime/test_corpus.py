"""The shipped bindings on real replays and maps."""

import re
import warnings
from datetime import datetime

import pytest
from lxml import etree

from dtdbind.binding.project import Job
from dtdbind_formats import hsreplay, triplea
from support import (
    DTDS,
    SHARED,
    generate,
    line_changes,
    lxml_tree,
    needs_shared,
    quietly,
    shared,
)

PACKAGES = {"hsreplay": hsreplay, "triplea": triplea}
DTD_FILES = {"hsreplay": "hsreplay.dtd", "triplea": "game.dtd"}
SPELLINGS = {
    "Action": "Block",
    "attatchment": "attachment",
    "attatchmentList": "attachmentList",
    "attatchTo": "attachTo",
}


def facts(tree, dtd, spellings):
    """Each element's depth, name, values with the DTD's defaults, and text."""
    defaults = {
        element.name: {
            a.name: a.default_value for a in element.attributes() if a.default == "none"
        }
        for element in etree.DTD(DTDS / dtd).elements()
    }
    defaults["player"] = defaults.get("player", {}) | {"isHidden": "false"}
    for element in tree.iter(etree.Element):
        name = spellings.get(element.tag, element.tag)
        values = defaults.get(name, {}) | {
            spellings.get(k, k): v for k, v in element.items()
        }
        if "ts" in values:
            values["ts"] = datetime.fromisoformat(values["ts"]).isoformat()
        text = "".join(element.xpath("text()"))
        yield len(list(element.iterancestors())), name, values, (
            text if text.strip() else ""
        )


@pytest.mark.parametrize("path", shared("corpus/*/*.xml"))
def test_a_real_file_opens_whole_is_valid_and_saves_exactly(path):
    with warnings.catch_warnings(action="error"):
        document = PACKAGES[path.parent.name].load(path)
    dtd = DTD_FILES[path.parent.name]
    source = list(facts(lxml_tree(path.read_bytes()), dtd, SPELLINGS))
    assert [element.xml_name for element in document.iter()] == [
        fact[1] for fact in source
    ]
    assert list(facts(lxml_tree(document.root.to_xml()), dtd, {})) == source
    assert document.validate() == []
    assert document.to_bytes() == path.read_bytes()


@needs_shared
@pytest.mark.parametrize("name", PACKAGES)
def test_bindings_from_the_bare_dtd_lose_nothing_either(name, tmp_path):
    package = generate(Job(dtd=DTDS / DTD_FILES[name], out=tmp_path / "bare"))
    for path in sorted((SHARED / "corpus" / name).iterdir()):
        document = quietly(package.load, path)
        source = list(facts(lxml_tree(path.read_bytes()), DTD_FILES[name], {}))
        assert [element.xml_name for element in document.iter()] == [
            fact[1] for fact in source
        ]
        assert (
            list(facts(lxml_tree(document.root.to_xml()), DTD_FILES[name], {}))
            == source
        )
        assert document.to_bytes() == path.read_bytes()


@pytest.mark.parametrize("path", shared("corpus/triplea/*.xml"))
def test_on_every_map_the_diff_is_the_edit(path, tmp_path):
    document, saved = triplea.load(path), tmp_path / "map.xml"
    cost = next(document.iter(triplea.Cost))
    cost.quantity += 1
    document.save(saved)
    first = saved.read_bytes()
    old, new = line_changes(path.read_bytes(), first)
    assert new[1:] == re.sub(
        r'(quantity\s*=\s*")\d+', rf"\g<1>{cost.quantity}", old[1:], count=1
    )

    document.root.map.territories.append(
        triplea.Territory(name="Atlantis 2", water=True)
    )
    document.save(saved)
    (added,) = line_changes(first, saved.read_bytes())
    assert added[1:].strip() == '<territory name="Atlantis 2" water="true"/>'

    if path.stem in ("iron_blitz", "pacific"):
        return  # the engine asks for their first player by name
    player = document.root.player_list.players[0]
    if any(left.is_composed for left in document.rename(player, "Atlanteans 2")):
        return  # names that are composed from it must be mended by hand
    document.save(saved)
    assert triplea.load(saved, strict=True).root == document.root
