"""Compiled and plain code give the same objects, positions, warnings and errors."""

import copy
import itertools
import json
from random import Random

import pytest

from compiled.both_runtimes import assert_same, bind_both, generate_both, outcome
from dtdbind.runtime.base.limits import MAX_DEPTH
from support import DTDS, SEEDS, SHARED, needs_shared, quietly, shared
from typed_strategies import TypedDtd

NESTING = '<!ELEMENT a (#PCDATA|a|b)*><!ELEMENT b EMPTY><!ATTLIST b k CDATA "v">'


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_on_random_dtds_and_documents(seed, tmp_path):
    random = Random(seed)
    dtd = TypedDtd(random)
    pair = bind_both(tmp_path, str(dtd), dtd.settings, roots=["a"])
    for _ in range(30):
        assert_same(*pair, dtd.document(random))


@pytest.fixture(scope="module")
def nesting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nesting")
    return bind_both(folder, NESTING, roots=["a"])


def test_on_input_cut_off_at_each_byte(nesting):
    data = '<!DOCTYPE a [<!ENTITY e "x">]><a>é&e;<b k="&lt;"/><![CDATA[c]]><!--d--></a>'
    for size in range(len(data.encode())):
        assert_same(*nesting, cut := data.encode()[:size])
        with pytest.raises(nesting[0].XmlError):
            nesting[0].loads(cut)


def test_on_a_problem_in_the_text_just_before_a_fault(nesting):
    assert_same(*nesting, b"<a><b>stray\xff</b></a>")


def test_on_where_a_long_stray_text_starts(tmp_path):
    for package in bind_both(tmp_path, "<!ELEMENT a (b*)><!ELEMENT b EMPTY>"):
        document = quietly(package.loads, f"<a>\n  {'x' * 20_000}\n</a>")
        assert [(p.line, p.column) for p in document.validate()] == [(2, 3)]


@pytest.mark.parametrize("depth", [MAX_DEPTH, MAX_DEPTH + 1])
def test_at_the_depth_limit(depth, nesting):
    assert_same(*nesting, data := b"<a>" * depth + b"</a>" * depth)
    result, _ = outcome(lambda: nesting[0].loads(data).root.xml_name)
    assert ("nest deeper" in str(result)) == (depth > MAX_DEPTH)


def test_past_the_limit_on_entities(nesting):
    data = f'<!DOCTYPE a [<!ENTITY e "{"x" * 9999}">]><a>{"&e;" * 999}</a>'.encode()
    assert_same(*nesting, data)
    with pytest.raises(nesting[0].XmlError, match="entities"):
        nesting[0].loads(data)


def test_on_more_elements_and_values_than_are_cached(nesting):
    data = "".join(f'<b k="{number}"/>' for number in range(70_000))
    compiled, plain = (package.loads(f"<a>{data}</a>") for package in nesting)
    assert compiled.root.to_xml() == plain.root.to_xml() == f"<a>{data}</a>"
    assert len({d.position([*d.iter()][-1]) for d in (compiled, plain)}) == 1


def test_on_values_that_are_equal_but_are_spelt_differently(tmp_path):
    dtd = "<!ELEMENT a (b*)><!ELEMENT b EMPTY><!ATTLIST b k CDATA #IMPLIED>"
    settings = 'types."b@k" = "int | bool | Decimal"'
    xml = '<a><b k="1"/><b k="true"/><b k="1.0"/><b k="false"/><b k="0"/></a>'
    for package in bind_both(tmp_path, dtd, settings):
        assert package.loads(xml).root.to_xml() == xml


class Anything:
    def __getattr__(self, name):
        return None


@pytest.mark.parametrize("odd", [None, 1, b"x", [], Anything()], ids=type)
def test_a_child_that_is_no_node_raises_in_both(odd, nesting):
    for package in nesting:
        document = package.loads("<a><b/></a>")
        children = getattr(document.root, document.root._info.fields[-1])
        list.append(children, odd)  # the list's own `append` would refuse it
        root = document.root
        for action in (root.to_xml, root.to_dict, root.to_text, document.to_bytes):
            with pytest.raises((package.XmlError, TypeError, AttributeError)):
                action()


def test_on_lists_of_words(tmp_path):
    dtd = '<!ELEMENT a EMPTY><!ATTLIST a k NMTOKENS "v" m NMTOKENS #IMPLIED>'
    for package in bind_both(tmp_path, dtd):
        document = package.loads("<a m='x'/>")
        assert document.root.to_xml() == '<a m="x"/>'
        assert document.to_bytes() == b"<a m='x'/>"
        document.root.k[0], document.root.m[0] = "x", "v"
        assert document.root.to_xml() == '<a k="x" m="v"/>'
        document.root.k, document.root.m = ["v"], ["<", "v"]
        assert document.to_bytes() == b"<a m='&lt; v'/>"


def smallest(folder, count):
    return sorted(folder.iterdir(), key=lambda path: path.stat().st_size)[:count]


@needs_shared
@pytest.mark.parametrize(("stem", "name"), [("hsreplay",) * 2, ("game", "triplea")])
def test_on_real_replays_and_maps(stem, name, tmp_path):
    pair = generate_both(
        tmp_path,
        dtd=DTDS / f"{stem}.dtd",
        extension=DTDS / f"{stem}-extension.dtd",
        settings=DTDS / f"{stem}.toml",
    )
    for path in smallest(SHARED / "corpus" / name, len(SEEDS) // 4):
        assert_same(*pair, path.read_bytes())


@pytest.mark.parametrize("path", shared("families/[dpx][blm]*/family.json"))
def test_on_real_documents_of_other_formats(path, tmp_path):
    about = json.loads(path.read_bytes())
    dtd = path.parent / about["dtd"]
    pair = generate_both(tmp_path, dtd=dtd, roots=(about["root"],))
    for document in smallest(path.parent / "docs", len(SEEDS) // 4):
        assert_same(*pair, document.read_bytes())


FIELDS = """
<!ELEMENT a (one, maybe?, many*, mixed)> <!ELEMENT mixed (#PCDATA | one)*>
<!ELEMENT one (#PCDATA)> <!ELEMENT maybe (#PCDATA)> <!ELEMENT many EMPTY>
<!ATTLIST a required CDATA #REQUIRED implied CDATA #IMPLIED usual CDATA "1"
  n CDATA #IMPLIED flag (true | false) "false" way (up | down) #IMPLIED words NMTOKENS #IMPLIED>
"""
FILLED = """<a required="True" implied="1" n="1" flag="true" way="up" words="1">
<one>1</one><maybe>1</maybe><many/><mixed>t<one/></mixed></a>"""
DELETED = object()


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    settings = 'types = { "a@n" = "int", maybe = "int" }'
    return bind_both(tmp_path_factory.mktemp("fields"), FIELDS, settings, roots=["a"])


def results_of_misuse(package, value):
    """What comes of each action, after each field in turn is given the value or deleted."""
    actions = {
        "xml": lambda document: document.root.to_xml(),
        "bytes": lambda document: document.to_bytes(),
        "problems": lambda document: list(map(str, document.validate())),
        "dictionary": lambda document: repr(document.root.to_dict()),
        "text": lambda document: document.root.to_text(),
        "names": lambda document: [each.xml_name for each in document.iter()],
        "equal": lambda document: document == package.loads(FILLED),
        "copy": lambda document: repr(copy.deepcopy(document.root)),
    }
    package.loads(FILLED).root.to_xml()  # so that the caches hold the right values
    for cls in (package.A, package.One, package.Maybe, package.Mixed):
        for field, action in itertools.product(cls._info.fields, actions):
            document = package.loads(FILLED)
            element = document.find(cls)
            try:
                if value is DELETED:
                    delattr(element, field)
                else:
                    setattr(element, field, copy.copy(value))
                result = actions[action](document)
            except package.XmlError as error:
                result = str(error)
            except (TypeError, AttributeError) as error:
                result = type(error)
            yield cls.xml_name, field, action, result


@pytest.mark.parametrize(
    "value",
    [DELETED, True, 1, 1.0, None, "1", "", b"1", [True], [1], ("1",), [], {}],
    ids=lambda value: "deleted" if value is DELETED else repr(value),
)
def test_after_a_field_is_deleted_or_given_a_value_of_the_wrong_type(value, fields):
    compiled, plain = (results_of_misuse(package, value) for package in fields)
    assert [
        pair for pair in zip(compiled, plain, strict=True) if pair[0] != pair[1]
    ] == []
