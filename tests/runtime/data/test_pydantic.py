"""Elements in pydantic's models and FastAPI's endpoints."""

import subprocess
import sys
from typing import Any

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from jsonschema import Draft202012Validator
from pydantic import TypeAdapter, ValidationError, create_model

from dtdbind_formats import hsreplay, triplea
from support import SAMPLES, quietly

XML = '<shelf owner="o" n="1"><title>T</title><note>a<sup>2<b/></sup></note><book id="1" price="1.50" at="18:30:00"/></shelf>'

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_a_field_takes_an_instance_a_dict_or_json(lib):
    model, shelf = create_model("Room", shelf=(lib.Shelf, ...)), lib.Shelf.from_xml(XML)
    room = model(shelf=shelf)
    assert room.shelf is shelf
    assert room.model_dump() == {"shelf": shelf.to_dict()}
    assert model.model_validate(room.model_dump()) == room
    assert model.model_validate_json(room.model_dump_json()) == room
    assert room.model_copy(deep=True) == room


def test_a_union_keeps_each_class(lib):
    adapter = TypeAdapter(list[lib.B | lib.Sup | lib.Book | int | None])
    nodes = [lib.Sup("2"), lib.B("x"), lib.Book(id=1), 3, None]
    nodes.append(quietly(lib.Book.from_xml, "<book/>"))
    assert adapter.validate_json(adapter.dump_json(nodes)) == nodes


def test_a_base_keeps_each_class(standalone):
    lib = standalone
    for base in lib.Marked, lib.Element:
        adapter, nodes = TypeAdapter(list[base]), [lib.Sup("2"), lib.B("x")]
        assert adapter.validate_json(adapter.dump_json(nodes)) == nodes
        judge = Draft202012Validator(adapter.json_schema())
        assert judge.is_valid(adapter.dump_python(nodes))
        assert not judge.is_valid([{}])


def test_a_field_of_no_type_names_its_element(lib):
    note = lib.Note(["a", lib.Sup("2")])
    dumped = TypeAdapter(dict[str, Any]).dump_python({"n": note}, mode="json")
    assert dumped == {"n": {"xml_name": "note"} | note.to_dict()}


def test_a_class_that_holds_itself_has_one_definition(lib):
    model = create_model(
        "Twice", a=(lib.B, ...), b=(lib.B | None, None), c=(list[lib.Sup], ...)
    )
    assert model.model_json_schema()["properties"]["a"] == {"$ref": "#/$defs/B"}
    data = {"children": [{"xml_name": "b", "children": ["x"]}]}
    assert model(a=data, b=data, c=[]).b == lib.B([lib.B("x")])
    for cls in lib.B, type("Own", (lib.B,), {"__slots__": ()}):
        adapter = TypeAdapter(cls)
        assert type(adapter.validate_python(data)) is cls
        judge = Draft202012Validator(adapter.json_schema())
        assert judge.is_valid(data)
        assert not judge.is_valid({"children": [{"xml_name": "b", "lang": 1}]})


def test_another_element_is_not_taken(lib):
    with pytest.raises(ValidationError):
        TypeAdapter(lib.B).validate_python(lib.Sup())


def test_the_schema_of_what_is_sent_allows_for_invalid_values(lib):
    adapter, book = TypeAdapter(lib.Book), quietly(lib.Book.from_xml, "<book/>")
    assert adapter.json_schema()["required"] == ["id"]
    sent = Draft202012Validator(adapter.json_schema(mode="serialization"))
    assert sent.is_valid(adapter.dump_python(book))
    assert not sent.is_valid({})


def test_classes_of_one_name_in_two_packages_stay_apart():
    model = create_model("Both", a=(hsreplay.Player, ...), b=(triplea.Player, ...))
    a = next(hsreplay.load(SAMPLES / "replay.xml").iter(hsreplay.Player))
    b = next(triplea.load(SAMPLES / "map.xml").iter(triplea.Player))
    data = model(a=a, b=b).model_dump()
    judge = Draft202012Validator(model.model_json_schema())
    assert judge.is_valid(data)
    assert not judge.is_valid({"a": data["b"], "b": data["a"]})


@pytest.fixture
def client(lib):
    app = FastAPI()

    @app.post("/shelves")
    def echo(shelf: lib.Shelf) -> lib.Shelf:
        assert type(shelf) is lib.Shelf
        return shelf

    @app.post("/books")
    def books(shelf: lib.Shelf) -> list[lib.Book]:
        return shelf.books

    @app.get("/untyped")
    def untyped():
        return lib.Shelf.from_xml(XML).to_dict()

    return TestClient(app)


def test_an_endpoint_takes_and_gives_elements(lib, client):
    data = lib.Shelf.from_xml(XML).to_dict()
    assert client.post("/shelves", json=data).json() == data
    assert client.post("/books", json=data).json() == data["books"]
    assert client.get("/untyped").json() == data


def test_a_bad_body_is_answered_with_the_place(client):
    data = {"owner": "o", "title": {}, "books": [{"id": 1, "stars": "{x}"}]}
    response = client.post("/shelves", json=data)
    (error,) = response.json()["detail"]
    assert (response.status_code, error["loc"]) == (422, ["body", "books", 0, "stars"])
    assert error["msg"] == 'expected an integer from 0 to 5, found "{x}"'


def test_openapi_describes_recursive_classes(lib, client):
    api = client.get("/openapi.json").json()
    post = api["paths"]["/shelves"]["post"]
    data = lib.Shelf.from_xml(XML).to_dict()
    bad = data | {"note": {"children": [{"xml_name": "b", "children": [1]}]}}
    for part in post["requestBody"], post["responses"]["200"]:
        schema = part["content"]["application/json"]["schema"]
        judge = Draft202012Validator(schema | {"components": api["components"]})
        assert judge.is_valid(data)
        assert not judge.is_valid(bad)
    schemas = api["components"]["schemas"]
    mappings = [s["discriminator"]["mapping"] for s in schemas.values() if "oneOf" in s]
    targets = {ref.rpartition("/")[2] for each in mappings for ref in each.values()}
    assert targets and targets <= set(schemas)


def test_names_of_one_length_in_another_script_stay_apart(bind):
    package = bind(
        "<!ELEMENT заказ (товар+, (адрес | склад)*)><!ELEMENT товар EMPTY>"
        "<!ATTLIST товар код CDATA #REQUIRED><!ELEMENT адрес (#PCDATA)><!ELEMENT склад EMPTY>"
    )
    model = create_model("Both", a=(package.Заказ, ...), b=(package.Адрес, ...))
    schema = model.model_json_schema()
    keys = {
        each["title"]: {*each["properties"]} - {"xml_name", "extra"}
        for each in schema["$defs"].values()
        if "title" in each
    }
    assert keys == {
        "Заказ": {"товар", "items"},
        "Товар": {"код"},
        "Адрес": {"text"},
        "Склад": set(),
    }
    judge = Draft202012Validator(schema)
    assert judge.is_valid({"a": {"товар": [{"код": "1"}]}, "b": {"text": "x"}})
    assert not judge.is_valid({"a": {"товар": [{"text": "x"}]}, "b": {}})


def test_no_two_components_share_a_title(lib, client):
    @client.app.post("/players")
    def players(
        a: hsreplay.Player, b: triplea.Player
    ) -> hsreplay.Player | triplea.Player:
        return a

    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    titles = [each["title"] for each in schemas.values() if "title" in each]
    assert len(titles) == len({*titles})
    assert (schemas["Shelf-Input"]["title"], schemas["Shelf-Output"]["title"]) == (
        "Shelf",
        "ShelfOutput",
    )


def test_importing_a_package_imports_none_of_this():
    code = (
        "import sys, dtdbind_formats.triplea as t; print(*sys.modules);"
        "t.Info.from_dict(t.Info(name='a', version='1').to_dict()); t.json_schema(t.Info);"
        "assert 'pydantic_core' not in sys.modules"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"json", "pydantic", "dtdbind.runtime.data"} & {*modules}
