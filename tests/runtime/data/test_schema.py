"""`json_schema`, judged by the jsonschema package."""

import json
from copy import deepcopy
from functools import cache
from random import Random

import pytest
from jsonschema import Draft202012Validator
from lxml import etree
from pydantic import TypeAdapter

from dtdbind.binding.project import Job
from strategies import RandomDtd, spoil
from support import SEEDS, generate, quietly, shared


@cache
def validator(package, cls):
    schema = json.loads(json.dumps(package.json_schema(cls)))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_comments_are_descriptions(lib):
    schema = lib.json_schema(lib.Shelf)
    assert "A shelf of books." in schema["description"]
    assert schema["properties"]["owner"]["description"] == "Who it belongs to."
    assert schema["properties"]["side"] == {
        "type": "string",
        "enum": ["left", "right"],
        "default": "left",
    }


def test_only_what_a_class_can_hold_is_defined(lib):
    assert set(lib.json_schema(lib.Book)["$defs"]) == {"Pages", "Element-extra"}


@pytest.mark.parametrize(
    "change",
    [
        {"owner": 1},
        {"side": "top"},
        {"boks": []},
        {"books": [{}]},
        {"books": [{"id": True}]},
        {"books": [{"id": 1, "stars": 6}]},
        {"items": [{}]},
        {"items": ["text"]},
        {"items": [{"xml_name": "title"}]},
        {"items": [{"xml_name": "box", "children": [{"xml_name": "book"}]}]},
        {"note": {"children": [{"xml_name": "b", "lang": 1}]}},
        {"extra": {"more": 1}},
    ],
)
def test_the_schema_refuses_what_from_dict_does(lib, change):
    good, judge = {"owner": "o", "title": {}}, validator(lib, lib.Shelf)
    assert judge.is_valid(good)
    assert not judge.is_valid(good | change)
    with pytest.raises(lib.XmlError):
        lib.Shelf.from_dict(good | change)


def is_taken(cls, data):
    try:
        cls.from_dict(data)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize(
    ("change", "is_good"),
    [
        ({"stars": None, "pages": None}, True),
        ({"read": None}, False),
        ({"stars": 1.0}, True),
        ({"stars": 1.5}, False),
        ({"stars": 6.0}, False),
        ({"price": "-1.50e3"}, True),
        ({"price": "abc"}, False),
        ({"at": "2024-02-29 18:30"}, True),
        ({"at": "2023-02-29T18:30:00"}, False),
        ({"due": {"date": "2024-03-09"}}, True),
        ({"due": {"date": "soon"}}, False),
        ({"id": "\0"}, False),
        ({"extra": {"unreadable": {"stars": "x"}}}, True),
        ({"extra": {"unreadable": {"stars": None}}}, True),
        ({"extra": {"unreadable": {"id": "x"}}}, False),
        ({"extra": {"attributes": {"stars": "1"}}}, False),
    ],
)
def test_both_give_the_same_verdict(lib, change, is_good):
    data = {"id": 1} | change
    verdicts = is_taken(lib.Book, data), validator(lib, lib.Book).is_valid(data)
    assert verdicts == (is_good, is_good)


def test_only_the_unreadable_field_may_be_missing(lib):
    for unreadable in {}, {"stars": "x"}:
        data = {"extra": {"unreadable": unreadable}}
        assert not is_taken(lib.Book, data)
        assert not validator(lib, lib.Book).is_valid(data)


def test_a_token_has_no_space(lib):
    data = {"owner": "o", "title": {}, "words": ["a b"]}
    assert not validator(lib, lib.Shelf).is_valid(data)
    assert not Draft202012Validator(TypeAdapter(lib.Shelf).json_schema()).is_valid(data)


def test_a_whole_float_is_read_as_an_integer(lib):
    assert repr(lib.Book.from_dict({"id": 7.0}).id) == "7"


SHELF = """<shelf owner="o" side="right" words="x y" k="v"><book id="1" stars="2" price="1.5"
weight="2" read="true" at="18:30:00" due="2024-03-09" sizes="1 2"><pages>3</pages></book>
<title>a<new/>b</title><note>x<b lang="en">y</b></note><book stars="x"><pages/></book>
<gap/><box>t<gap/><new k="v"/></box></shelf>"""
VALUES = [
    None,
    True,
    0,
    1.0,
    1.5,
    -1,
    6,
    1e30,
    "",
    "a",
    "a b",
    "1",
    "1.5",
    "\1",
    "left",
]
VALUES += [
    "2024-03-09",
    "18:30",
    "gap",
    "b",
    "new",
    "books",
    "extra",
    [],
    {},
    ["a"],
    [1],
]
VALUES += [
    [{}],
    {"text": "a"},
    {"str": "a"},
    {"date": "a"},
    {"xml_name": "b"},
    {"id": None},
]
KEYS = ["xml_name", "extra", "unreadable", "attributes", "order", "namespaces", "text"]
KEYS += ["id", "stars", "pages", "books", "title", "note", "owner", "children", "k"]


def containers(data, key=None):
    """Every object and list. The elements in `extra.children` are not described in a schema."""
    yield data
    for inner, value in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(value, dict | list) and (key, inner) != ("extra", "children"):
            yield from containers(value, inner)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_agree_on_data_that_is_changed_at_random(lib, seed):
    random, seen = Random(seed), set()
    shelf = quietly(lib.Shelf.from_xml, SHELF)
    for _ in range(100):
        element = random.choice([*shelf.iter()])
        data = element.to_dict()
        for _ in range(random.choice([1, 1, 2])):
            place = random.choice([*containers(data)])
            keys = [*place] if isinstance(place, dict) else range(len(place))
            if keys and random.random() < 0.2:
                del place[random.choice(keys)]
            elif isinstance(place, dict) and (not keys or random.random() < 0.3):
                place[random.choice(KEYS)] = deepcopy(random.choice(VALUES))
            elif keys:
                place[random.choice(keys)] = deepcopy(random.choice(VALUES))
        seen.add(verdict := is_taken(type(element), data))
        assert validator(lib, type(element)).is_valid(data) == verdict, data
    assert seen == {True, False}


SPELLINGS = {
    "Decimal": ["1.50", "-.5e+10", " 12. "],
    "date": ["2024-02-29", "1900-02-28", "20001231", "2024-W10-6", "2024W106"],
    "time": ["18:30", "8:30:59.25Z", "23:00:00,5 +01:00", "00:00-0130"],
    "datetime": [
        "2024-02-29T18:30:00.5+01:00",
        "20240430t183000z",
        "2024-W10-6 18",
        "2024-01-31 18:30:00.123 Z",
    ],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_both_agree_on_strings_that_are_changed_at_random(bind, name):
    package = bind("<!ELEMENT a (#PCDATA)>", f'[types]\na = "{name}"')
    random, judge, seen = Random(name), validator(package, package.A), set()
    for _ in range(100 * len(SEEDS)):
        text = [*random.choice(SPELLINGS[name])]
        for _ in range(random.randrange(3)):
            at = random.randrange(len(text))
            new = random.choice([*"00112234569-+:.,TWZe \n٣", ""])
            text[at : at + random.choice([0, 1, 1, 1])] = [new]
        data = {"text": "".join(text)}
        if "W53" not in data["text"]:  # no pattern knows which years have that week
            seen.add(verdict := is_taken(package.A, data))
            assert judge.is_valid(data) == verdict, data
    assert seen == {True, False}


def test_nested_choices_are_judged_without_trying_every_branch(lib):
    deep = lib.B.from_xml("<b><sup>" * 20 + "x" + "</sup></b>" * 20)
    assert validator(lib, lib.B).is_valid(deep.to_dict())


def test_names_in_any_script_can_be_referred_to(bind):
    package = bind("<!ELEMENT 本 (題)><!ELEMENT 題 (#PCDATA)>")
    judge = validator(package, package.本)
    assert judge.is_valid({"題": {"text": "a"}})
    assert not judge.is_valid({"題": {"text": 1}})


@pytest.mark.parametrize("seed", SEEDS)
def test_random_documents_come_back_and_fit_their_schema(seed, bind):
    random = Random(seed)
    dtd = RandomDtd(random)
    package = bind(str(dtd), roots=["a"])
    judge = Draft202012Validator(package.json_schema(package.A))
    for round in range(20):
        tree = dtd.element(random)
        for _ in range(round % 5):
            spoil(random, tree)
        root = quietly(package.loads, etree.tostring(tree)).root
        data = json.loads(json.dumps(root.to_dict()))
        judge.validate(data)
        copy = package.A.from_dict(data)
        assert (copy, copy.to_xml(), copy.to_dict()) == (root, root.to_xml(), data)


@pytest.mark.parametrize("path", shared("families/*/family.json"))
@pytest.mark.once
def test_real_documents_come_back_and_fit_their_schema(path, tmp_path):
    family = json.loads(path.read_text("utf-8"))
    job = Job(dtd=path.parent / family["dtd"], out=tmp_path / "p")
    package = generate(job)
    files = [next(path.parent.rglob(name)) for name in family["valid"]]
    for at, file in enumerate(sorted(files, key=lambda file: file.stat().st_size)):
        root = quietly(lambda f: package.load(f, root=package.Element), file).root
        data = json.loads(json.dumps(root.to_dict()))
        copy = type(root).from_dict(data)
        assert copy == root
        assert copy.to_xml() == root.to_xml()
        if at < 2:  # the jsonschema package is slow
            Draft202012Validator(package.json_schema(type(root))).validate(data)
    assert TypeAdapter(type(root)).json_schema()["$defs"]


def test_a_union_has_the_schema_of_a_choice(lib):
    either = validator(lib, lib.Title | lib.Gap)
    verdicts = [either.is_valid({"xml_name": name}) for name in ("title", "gap", "b")]
    assert verdicts == [True, True, False]
    with pytest.raises(TypeError, match="expected a class of element, found 'gap'"):
        lib.json_schema("gap")
