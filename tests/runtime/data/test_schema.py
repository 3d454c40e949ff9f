"""`json_schema`, judged by the jsonschema package."""

import json
from random import Random

import pytest
from jsonschema import Draft202012Validator
from lxml import etree
from pydantic import TypeAdapter

from dtdbind.binding.project import Job
from strategies import RandomDtd, spoil
from support import SEEDS, generate, quietly, shared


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
