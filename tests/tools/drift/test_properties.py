"""Whatever comes in is valid under what drift writes, and so is all that was valid before."""

import io
import itertools
import json
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from dtdbind.binding.binder import bind
from dtdbind.binding.rules import apply_settings
from dtdbind.binding.settings import read_settings
from dtdbind.runtime.check.validator import validate
from dtdbind.runtime.grammar.content_model import Automaton, choice, particle, sequence
from dtdbind.runtime.xml.events import Events
from dtdbind.tools.drift import results_of
from dtdbind.tools.drift.extension import schema_with
from dtdbind.tools.drift.survey import DtdFiles, Survey, survey_file
from support import shared, write

OCCURS = st.sampled_from(["", "", "?", "*", "+"])


def models(names):
    return st.recursive(
        st.builds(lambda n, o: particle(n + o), st.sampled_from(names), OCCURS),
        lambda inner: st.builds(
            lambda group, parts, occurs: group(*parts, occurs=occurs),
            st.sampled_from([sequence, sequence, choice]),
            st.lists(inner, min_size=2, max_size=4),
            OCCURS,
        ),
        max_leaves=7,
    )


def learn(dtd_files, files):
    """The results for these files, and the schema under the new extension."""
    survey, grammar = Survey(), dtd_files.schema.grammar()
    for file in files:
        survey.merge(survey_file(grammar, file))
    results = results_of(dtd_files, survey, extend=True)
    return results, schema_with(dtd_files, results.extension)


def problems(schema, data):
    """All but a missing DOCTYPE, which no extension can mend."""
    found = validate(Events.open(schema.grammar(), io.BytesIO(data)))
    return [problem for problem in found if problem.cause != "unread DTD"]


def lxml_dtd(schema):
    return etree.DTD(io.StringIO("".join(e.source() for e in schema.elements.values())))


@settings(max_examples=250)
@given(models("abcd"), st.lists(st.text("abcdxy", max_size=6), min_size=1, max_size=4))
def test_a_widened_model_is_deterministic_and_allows_old_and_new(model, words):
    dtd = f"<!ELEMENT r {model}>" + "".join(f"<!ELEMENT {n} EMPTY>" for n in "abcd")
    files = {
        f"{at}.xml": "<r>{}</r>".format("".join(f"<{name}/>" for name in word))
        for at, word in enumerate(words)
    }
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), {"s.dtd": dtd, **files})
        _, schema = learn(DtdFiles(Path(folder, "s.dtd")), Path(folder).glob("*.xml"))
    old, new = Automaton(model), Automaton(schema.elements["r"].content)
    assert all(map(new.accepts, words))
    for length in range(5):
        for word in itertools.product("abcd", repeat=length):
            assert new.accepts(word) or not old.accepts(word)
    if not all(map(old.accepts, words)):
        assert new.ambiguous_name() is None
        judge = lxml_dtd(schema)
        assert all(judge.validate(etree.fromstring(text)) for text in files.values())
    mentioned = [part.name for part in model.particles() if part.name]
    for name in {*"".join(words)} - {*mentioned}:
        assert str(schema.elements["r"].content).count(name) == 1


CONTENT = st.one_of(
    st.sampled_from(["EMPTY", "ANY", "(#PCDATA)", "(#PCDATA | a)*"]),
    models("abcx").map(str),
)
DECLARED = st.sampled_from(
    [
        *(
            f"{kind} {default}"
            for kind in ("CDATA", "NMTOKEN", "NMTOKENS", "(1 | u)", "(true | 1)")
            for default in ("#REQUIRED", "#IMPLIED", '"1"', '#FIXED "1"')
        ),
        *("IDREF #REQUIRED", "IDREFS #IMPLIED", 'IDREF "u"', "ENTITY #IMPLIED"),
    ]
)
VALUES = st.sampled_from(
    [
        *("1", "2", "u", "v", "u v", " u ", "", "007", "true", "TRUE", "a--b", "é"),
        *("2024-01-31", "12:00:00", "&#10;-->", "&nbsp;", "&odd;", "%p;", "'"),
    ]
)
ATTRIBUTES = st.dictionaries(st.sampled_from(["p", "q", "id", "n--"]), VALUES)
FILLER = st.sampled_from([" ", "7", "&copy;", "<![CDATA[ ]]>", "<!-- &c; -->", "<?p?>"])


def tag(name, attributes, content):
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{written}>{''.join(content)}</{name}>"


def elements(content):
    return st.builds(tag, st.sampled_from("aabbcxy"), ATTRIBUTES, content)


DOCUMENTS = st.recursive(
    elements(st.lists(FILLER, max_size=1)),
    lambda inner: elements(
        st.lists(st.one_of(inner, inner, inner, FILLER), max_size=4)
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(
    st.tuples(*[st.tuples(CONTENT, DECLARED, DECLARED)] * 3),
    st.lists(DOCUMENTS, min_size=1, max_size=3),
    DOCUMENTS,
)
def test_any_documents_are_valid_under_the_extension(declarations, documents, later):
    dtd = "<!ATTLIST x q IDREF #REQUIRED>" + "".join(
        f"<!ELEMENT {name} {content}><!ATTLIST {name} id ID #IMPLIED p {p} q {q}>"
        for name, (content, p, q) in zip("abc", declarations, strict=True)
    )
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        files = {f"{at}.xml": text for at, text in enumerate(documents)}
        write(folder, {"s.dtd": dtd, "later": later, **files})
        paths = [folder / name for name in files]
        results, schema = learn(DtdFiles(folder / "s.dtd"), paths)
        assert learn(DtdFiles(folder / "s.dtd"), paths[::-1])[0] == results
        write(folder, {"e.dtd": results.extension, "s.toml": results.settings})
        rules = apply_settings(schema, read_settings(folder / "s.toml"))
        dtd_files = DtdFiles(folder / "s.dtd", folder / "e.dtd")
        _, second = learn(dtd_files, [folder / "later"])

    assert "ANY" not in results.extension
    assert not [fault for fault in schema.faults if fault.invalidates]
    for text in documents:
        assert not problems(schema, text.encode())
    for text in [*documents, later]:
        assert not problems(second, text.encode())
    for text in documents:
        if "&" not in text:
            for element in etree.fromstring(text).iter("*"):
                for name, value in element.attrib.items():
                    attribute, _ = rules[element.tag].attributes[name]
                    if attribute.typed and attribute.type == "CDATA":
                        assert (
                            attribute.value.format(attribute.value.parse(value))
                            == value
                        )


def perturbed(path, chance):
    tree = etree.parse(path, etree.XMLParser(no_network=True, resolve_entities=False))
    inner = list(tree.getroot().iterdescendants("*"))
    for element in chance.sample(inner, min(len(inner), 12)):
        parent = element.getparent()
        match chance.randrange(7):
            case 0:
                parent.remove(element)
            case 1:
                element.addnext(
                    etree.fromstring(f"<novel{chance.randrange(3)} n='1'/>")
                )
            case 2:
                parent.insert(0, element)
            case 3:
                element.attrib.clear()
            case 4:
                element.attrib.update(dict.fromkeys([*element.attrib, "added"], "a b!"))
            case 5:
                element.text = "stray"
            case 6:
                element.addnext(etree.Element(element.tag, element.attrib))
    return etree.tostring(tree, encoding="utf-8")


@pytest.mark.parametrize("family", shared("families/*/family.json"))
def test_damaged_documents_of_real_dtds_become_valid(family, tmp_path):
    chance = random.Random(1)
    smallest = sorted(family.parent.glob("docs/*.xml"), key=lambda p: p.stat().st_size)
    files = {path.name: perturbed(path, chance) for path in smallest[:3]}
    write(tmp_path, files)
    dtd_files = DtdFiles(family.parent / json.loads(family.read_text())["dtd"])
    results, schema = learn(dtd_files, [tmp_path / name for name in files])
    assert any(problems(dtd_files.schema, data) for data in files.values())
    assert not any(problems(schema, data) for data in files.values())
    assert {f.message for f in schema.faults} <= {
        f.message for f in dtd_files.schema.faults
    }
    write(tmp_path, {"s.toml": results.settings})
    assert (
        bind(schema, read_settings(tmp_path / "s.toml")).classes.keys()
        == schema.elements.keys()
    )
