"""If any place keeps a valid parent valid, an append takes it, beside its own kind if it can.

The judge is a regular expression made from the content model, not the automaton.
"""

import re
from random import Random

import pytest

import support
from dtdbind.binding.project import Job
from dtdbind.generate import render
from dtdbind.runtime.model.views import Single, View
from real_dtds import real_dtds

LEAVES = "".join(f"<!ELEMENT {name} EMPTY>" for name in "abcde")


def pattern(model):
    if model.name:
        return f"(?:{re.escape(model.name)} ){model.occurs}"
    separator = "" if model.kind == "sequence" else "|"
    return f"(?:{separator.join(map(pattern, model.parts))}){model.occurs}"


def sample(model, random):
    """A list of children that the model allows."""
    times = {"": [1], "?": [0, 1], "*": [0, 0, 1, 2], "+": [1, 1, 2]}[model.occurs]
    names = []
    for _ in range(random.choice(times)):
        if model.name:
            names.append(model.name)
        else:
            is_sequence = model.kind == "sequence"
            for part in model.parts if is_sequence else [random.choice(model.parts)]:
                names += sample(part, random)
    return names


def views_of(cls):
    members = {name: getattr(cls, name) for name in dir(cls) if name[0] != "_"}
    return {n: m for n, m in members.items() if isinstance(m, View | Single)}


def check_appends(cls, random, appends):
    """Gives how many of the appends had a valid place."""
    info, views, checked = cls._info, views_of(cls), 0
    allows = re.compile(pattern(info.content)).fullmatch
    names = sample(info.content, random)
    if not set(names) <= set(info.grammar.elements):
        return 0
    xml = f"<{info.name}>{''.join(f'<{name}/>' for name in names)}</{info.name}>"
    parent = support.quietly(cls.from_xml, xml)
    loaded = {info.field_index(name) for name in names}  # the fields that are not empty
    for field, view in random.choices([*views.items()], k=appends):
        child_class = view._find_class()
        name, before = child_class.xml_name, [*parent.iter_nodes()]
        names = [node.xml_name for node in before]
        valid = [
            at
            for at in range(len(names) + 1)
            if allows("".join(f"{n} " for n in (*names[:at], name, *names[at:])))
        ]
        if not valid:
            continue
        child = support.quietly(child_class.from_xml, f"<{name}/>")
        if isinstance(view, Single):
            setattr(parent, field, child)
        else:
            getattr(parent, field).append(child)
        after = [*map(id, parent.iter_nodes())]
        place = after.index(id(child))
        assert after[:place] + after[place + 1 :] == [*map(id, before)]
        assert place in valid, (info.name, names, name)
        beside = max((at + 1 for at, n in enumerate(names) if n == name), default=None)
        is_built_by_appends = info.field_index(name) not in loaded
        assert place == beside or beside not in valid or is_built_by_appends
        checked += 1
    return checked


@pytest.fixture(autouse=True)
def unformatted(monkeypatch):
    """black takes most of the time of generating, and changes no behaviour."""
    monkeypatch.setattr(render, "formatted", lambda sources: sources)


def check_package(package, rounds, appends):
    infos = package.__dtdbind__.binding.infos.values()
    random, classes = Random(0), [info.cls for info in infos if views_of(info.cls)]
    counts = [check_appends(cls, random, appends) for cls in classes * rounds]
    assert sum(counts) > 0


@pytest.mark.parametrize("dtd", real_dtds())
@pytest.mark.once
def test_in_real_dtds(dtd, tmp_path):
    package = support.generate(Job(dtd=dtd, out=tmp_path / "pkg"))
    if any(views_of(i.cls) for i in package.__dtdbind__.binding.infos.values()):
        check_package(package, max(len(support.SEEDS) // 5, 1), appends=6)


def random_model(random, depth):
    occurs = random.choice(["", "", "?", "*", "+"])
    if not depth or random.random() < 0.3:
        return random.choice("abcde") + occurs
    parts = [random_model(random, depth - 1) for _ in range(random.randint(2, 3))]
    return f"({random.choice(',,|').join(parts)}){occurs if depth < 2 else ''}"


def test_in_random_content_models(tmp_path):
    random = Random(1)
    models = [f"({random_model(random, 3)})" for _ in range(8 * len(support.SEEDS))]
    dtd = "".join(f"<!ELEMENT r{at} {model}>" for at, model in enumerate(models))
    check_package(support.bind(tmp_path, dtd + LEAVES), rounds=5, appends=6)


@pytest.mark.parametrize(
    ("model", "before", "new", "after"),
    [
        ("(a+, b, (c+, d*)?, (a*, c+)?, c+, d*, e?)", "abcde", "a", "aAbcde"),
        ("(a | b)*", "ab", "a", "aAb"),
        ("(a, b?)+", "aab", "b", "aBab"),
        ("(a, b)*", "ab", "a", "abA"),
        # Only a child that is far back tells which part of the model the list is in.
        (
            "((a, c*, (d, c*)?) | (b, c*, (e, c*)*, d*))",
            "b" + "c" * 50,
            "e",
            "b" + "c" * 50 + "E",
        ),
        ("((a, (c, d?)*) | (b, d*, c*))", "b" + "c" * 50, "d", "bD" + "c" * 50),
        # The other fields count too.
        ("((a, (c, d?)*) | (b, d*, c*))", "ac", "d", "acD"),
        ("((c*, d*, a) | (d*, c*, b))", "cb", "d", "Dcb"),
    ],
)
def test_where_a_new_child_goes(model, before, new, after, tmp_path):
    m = support.bind(tmp_path, f"<!ELEMENT r {model}>{LEAVES}")
    parent = m.R.from_xml(f"<r>{''.join(f'<{name}/>' for name in before)}</r>")
    child = getattr(m, new.upper())()
    getattr(parent, "as_" if new == "a" else f"{new}s").append(child)
    spelt = [
        n.xml_name.upper() if n is child else n.xml_name for n in parent.iter_nodes()
    ]
    assert "".join(spelt) == after


def test_an_assigned_view_keeps_its_order(tmp_path):
    dtd = f"<!ELEMENT r (a, b?)+><!ATTLIST b n CDATA #IMPLIED>{LEAVES}"
    m = support.bind(tmp_path, dtd)
    parent = m.R(as_=[m.A(), m.A()], bs=[m.B(n="1"), m.B(n="2")])
    assert parent.to_xml() == '<r><a/><b n="1"/><a/><b n="2"/></r>'
