"""`to_dict` and `from_dict`: the form, the round trip, and bad data."""

import json
from collections import OrderedDict
from datetime import date
from decimal import Decimal

import jsonschema
import pytest

import support
from dtdbind_formats import hsreplay, triplea
from support import lxml_tree, quietly, shared


def back(element):
    copy = type(element).from_dict(json.loads(json.dumps(element.to_dict())))
    assert copy == element
    assert copy.to_dict() == element.to_dict()
    return copy


def canonical(xml):
    return [(e.tag, dict(e.attrib), e.text, e.tail) for e in lxml_tree(xml).iter()]


# The class, XML, and its dictionary.
FORMS = [
    ("Gap", "<gap/>", {}),
    ("Title", "<title/>", {}),
    ("Title", "<title> a </title>", {"text": " a "}),
    ("Pages", "<pages>0</pages>", {"text": 0}),
    (
        "Shelf",
        '<shelf owner=""><title>T</title><book id="1"/><gap/><box>x<gap/></box></shelf>',
        {
            "owner": "",
            "title": {"text": "T"},
            "books": [{"id": 1}],
            "items": [{"xml_name": "gap"}, {"xml_name": "box", "children": ["x", {"xml_name": "gap"}]}],
        },
    ),
    ("Note", "<note>a<sup>2</sup></note>", {"children": ["a", {"xml_name": "sup", "children": ["2"]}]}),
    (
        "Book",
        f'<book id="{2**80}" price="1.50" weight="0.5" read="true" host="10.0.0.1" sizes="1 2"/>',
        {"id": 2**80, "price": "1.50", "weight": 0.5, "read": True, "host": "10.0.0.1", "sizes": [1, 2]},
    ),
    ("Book", '<book id="x" at="18:30:00"/>', {"id": "x", "at": "18:30:00"}),
    ("Book", '<book id="1" at="2024-03-09T18:30:00+01:00"/>', {"id": 1, "at": "2024-03-09T18:30:00+01:00"}),
    ("Book", '<book id="1" due="09.03.2024"/>', {"id": 1, "due": "2024-03-09"}),
    ("Book", '<book id="1" due="soon"/>', {"id": 1, "due": "soon"}),
    ("Book", '<book id="1" due="2024-03-09"/>', {"id": 1, "due": {"str": "2024-03-09"}}),
    ("Book", '<book id="1" read="false"/>', {"id": 1, "read": False}),
    ("Book", '<book stars="9"/>', {"extra": {"unreadable": {"id": None, "stars": "9"}}}),
    ("Pages", "<pages/>", {"extra": {"unreadable": {"text": ""}}}),
    ("Shelf", '<shelf owner="o"/>', {"owner": "o", "extra": {"unreadable": {"title": None}}}),
    (
        "Gap",
        '<gap n="1">a<new k="v"><gap/></new></gap>',
        {"extra": {"attributes": {"n": "1"}, "children": [
            "a", {"xml_name": "new", "extra": {"attributes": {"k": "v"}, "children": [{"xml_name": "gap"}]}},
        ]}},
    ),
    (
        "Shelf",
        '<shelf owner="o"><book id="1"/><title/><new/><book id="2"/></shelf>',
        {"owner": "o", "title": {}, "books": [{"id": 1}, {"id": 2}], "extra": {
            "children": [{"xml_name": "new"}], "order": ["books", "title", "extra", "books"],
        }},
    ),
    (
        "Title",
        "<title>a<i/>b</title>",
        {"text": "ab", "extra": {"children": [{"xml_name": "i"}], "order": [{"text": "a"}, "extra", {"text": "b"}]}},
    ),
    (
        "Note",
        "<note>a<i/>b</note>",
        {"children": ["a", "b"], "extra": {"children": [{"xml_name": "i"}], "order": ["children", "extra", "children"]}},
    ),
    (
        "Gap",
        '<gap xmlns:p="urn:p"><p:a p:k="v"/></gap>',
        {"extra": {"attributes": {"xmlns:p": "urn:p"}, "children": [{"xml_name": "p:a", "extra": {"attributes": {"p:k": "v"}}}]}},
    ),
]  # fmt: skip


@pytest.mark.parametrize(("name", "xml", "data"), FORMS, ids=[f[1] for f in FORMS])
def test_the_form_holds_all_of_the_xml_and_nothing_else(lib, name, xml, data):
    element = quietly(getattr(lib, name).from_xml, xml)
    assert json.dumps(element.to_dict()) == json.dumps(data)
    written = lib.Document(back(element), system_id=None).to_bytes()
    flat = [
        (tag, values, text and text.strip()) for tag, values, text, _ in canonical(xml)
    ]
    assert [
        (t, v, (x or "").strip() or None) for t, v, x, _ in canonical(written)
    ] == flat
    assert back(element).to_xml() == element.to_xml()


@pytest.mark.parametrize(("name", "xml", "data"), FORMS, ids=[f[1] for f in FORMS])
def test_the_schema_allows_the_form(lib, name, xml, data):
    jsonschema.validate(data, lib.json_schema(getattr(lib, name)))


def test_an_entity_that_is_not_declared_survives(lib):
    xml = '<shelf owner="&a;"><title>x&b;</title><note>&c;<b>y</b></note><gap k="&d;">&e;</gap></shelf>'
    shelf = quietly(lib.loads, f'<!DOCTYPE shelf SYSTEM "s.dtd">{xml}').root
    assert shelf.title.to_dict() == {
        "extra": {"unreadable": {"text": "x\uffffb\uffff"}}
    }
    copy = back(shelf)
    assert copy.to_xml() == xml
    with pytest.raises(lib.XmlError, match=r"Shelf.note.children: the entity &c;"):
        _ = copy.note.children


def test_an_invalid_field_raises_until_it_is_assigned(lib):
    book = lib.Book.from_dict({"id": 1, "extra": {"unreadable": {"stars": "9"}}})
    with pytest.raises(
        lib.XmlError, match=r"Book.stars: expected an integer from 0 to 5"
    ):
        _ = book.stars
    assert type(book.from_dict({"id": 1})) is lib.Book
    book.stars = 5
    assert book.to_dict() == {"id": 1, "stars": 5}


def test_unreadable_text_that_fits_by_now_is_read(lib):
    data = {"id": 1, "extra": {"unreadable": {"stars": "4"}}}
    assert lib.Book.from_dict(data).stars == 4


def test_a_part_takes_along_the_namespaces_that_its_names_need(lib):
    xml = '<shelf owner="o" xmlns="urn:d" xmlns:m="urn:m" xmlns:u="urn:u"><title/><book id="1" m:k="v"><pages>1</pages></book></shelf>'
    shelf = lib.Shelf.from_xml(xml)
    assert "namespaces" not in json.dumps(shelf.to_dict())
    assert shelf.books[0].to_dict() == {
        "id": 1,
        "pages": {"text": 1},
        "extra": {
            "attributes": {"m:k": "v"},
            "namespaces": {"": "urn:d", "m": "urn:m"},
        },
    }
    for book in back(shelf.books[0]), back(shelf).books[0]:
        assert [fact[:2] for fact in canonical(book.to_xml())] == [
            ("{urn:d}book", {"id": "1", "{urn:m}k": "v"}),
            ("{urn:d}pages", {}),
        ]


def test_an_order_bears_with_edited_lists(lib):
    data = {"owner": "o", "title": {}, "extra": {"order": ["books", "books", "title"]}}
    for ids in ([], [1], [1, 2, 3]):
        shelf = lib.Shelf.from_dict(data | {"books": [{"id": id} for id in ids]})
        assert [getattr(node, "id", 0) for node in shelf.iter_nodes()] == [*ids, 0]


def test_neither_side_shares_a_list_with_the_other(lib):
    data = {"owner": "o", "title": {}}
    lib.Shelf.from_dict(data).words.append("c")
    shelf = lib.Shelf.from_dict(data)
    assert (shelf.words, shelf.to_dict()) == (["a", "b"], data)
    shelf.words.append("c")
    shelf.to_dict()["words"].clear()
    assert shelf.words == ["a", "b", "c"]


def test_what_cannot_be_mistaken_is_taken(lib):
    data = {"xml_name": "book", "id": "7", "weight": 2, "stars": None, "pages": None}
    book = lib.Book.from_dict(OrderedDict(data, price=Decimal(1), due=date(2024, 3, 9)))
    assert book == lib.Book(id="7", weight=2.0, price=Decimal(1), due=date(2024, 3, 9))
    assert type(book.weight) is float


def test_a_base_reads_whichever_element_is_named(lib, standalone):
    assert lib.Marked.from_dict({"xml_name": "sup"}) == lib.Sup()
    assert standalone.Element.from_dict({"xml_name": "gap"}) == standalone.Gap()
    assert back(lib.UnknownElement("new")).to_dict() == {"xml_name": "new"}


def test_a_shared_base_reads_a_name_that_only_one_package_declares(tmp_path):
    first = support.bind(
        tmp_path / "a", "<!ELEMENT in-both EMPTY><!ELEMENT in-first EMPTY>"
    )
    support.bind(tmp_path / "b", "<!ELEMENT in-both EMPTY>")
    assert first.Element.from_dict({"xml_name": "in-first"}) == first.InFirst()
    for name in "in-both", "in-neither":
        with pytest.raises(first.XmlError, match="several packages share Element"):
            first.Element.from_dict({"xml_name": name})


SHELF = {"owner": "o", "title": {}}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "Shelf: expected an object, found a list"),
        ({"title": {}}, 'Shelf: lacks the required key "owner"'),
        ({"owner": "o"}, 'Shelf: lacks the required key "title"'),
        (SHELF | {"boks": []}, 'Shelf: unknown key "boks"; did you mean "books"?'),
        (SHELF | {"xml_name": "gap"}, 'Shelf.xml_name: expected "shelf", found "gap"'),
        (SHELF | {"owner": 1}, "Shelf.owner: expected a string, found 1"),
        (SHELF | {"owner": None}, "Shelf.owner: expected a string, found null"),
        (SHELF | {"owner": "\0"}, "Shelf.owner: XML cannot hold the character U+0000"),
        (SHELF | {"side": "lft"}, 'expected "left" or "right", found "lft"; did you mean "left"?'),
        (SHELF | {"words": "a"}, 'Shelf.words: expected a list, found "a"'),
        (SHELF | {"words": ["a b"]}, "Shelf.words[0]: expected one word"),
        (SHELF | {"title": "T"}, 'Shelf.title: expected an object, found "T"'),
        (SHELF | {"books": {}}, "Shelf.books: expected a list, found an object"),
        (SHELF | {"books": ["x"]}, "Shelf.books[0]: expected an object"),
        (SHELF | {"books": [{"id": True}]}, "books[0].id: expected an integer or a string, found true"),
        (SHELF | {"books": [{"id": 1, "stars": "3"}]}, 'stars: expected an integer from 0 to 5, found "3"'),
        (SHELF | {"books": [{"id": 1, "stars": 6}]}, "stars: expected an integer from 0 to 5, found 6"),
        (SHELF | {"books": [{"id": 1.5}]}, "found 1.5"),
        (SHELF | {"books": [{"id": 1, "read": 1}]}, "read: expected true or false, found 1"),
        (SHELF | {"books": [{"id": 1, "price": 1.5}]}, "price: expected a number in a string"),
        (SHELF | {"books": [{"id": 1, "weight": float("nan")}]}, "weight: expected a number, found nan"),
        (SHELF | {"books": [{"id": 1, "at": "noon"}]}, "at: expected a timestamp like"),
        (SHELF | {"books": [{"id": 1, "host": "x"}]}, "host: expected a valid IPv4Address"),
        (SHELF | {"books": [{"id": 1, "pages": {}}]}, 'books[0].pages: lacks the required key "text"'),
        (SHELF | {"items": [{}]}, 'Shelf.items[0]: lacks the key "xml_name"; set it to "gap" or "box"'),
        (SHELF | {"items": [{"xml_name": "bx"}]}, 'found "bx"; did you mean "box"?'),
        (SHELF | {"items": [{"xml_name": []}]}, "items[0].xml_name: expected"),
        (SHELF | {"extra": []}, "Shelf.extra: expected an object"),
        (SHELF | {"extra": {"childs": []}}, 'did you mean "children"?'),
        (SHELF | {"extra": {"attributes": {"a b": ""}}}, 'attributes["a b"]: "a b" is not a legal XML name'),
        (SHELF | {"extra": {"attributes": {"side": ""}}}, 'declares it; use the key "side"'),
        (SHELF | {"extra": {"attributes": {"n": 1}}}, "attributes.n: expected a string"),
        (SHELF | {"extra": {"children": [{"xml_name": "<"}]}}, "is not a legal XML name"),
        (SHELF | {"extra": {"unreadable": {"owner": "x"}}}, '"owner" has a value too'),
        (SHELF | {"extra": {"unreadable": {"ownr": "x"}}}, 'did you mean "owner"?'),
        (SHELF | {"extra": {"unreadable": {"note": "x"}}}, "a child can only be missing"),
        (SHELF | {"extra": {"order": [["x"]]}}, "Shelf.extra.order[0]: expected"),
        (SHELF | {"extra": {"namespaces": {"p": 1}}}, "namespaces.p: expected a string"),
    ],
)  # fmt: skip
def test_bad_data_gets_its_path_and_what_was_expected(lib, data, message):
    with pytest.raises(lib.XmlError) as raised:
        lib.Shelf.from_dict(data)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "values", [{"stars": "3"}, {"weight": float("inf")}, {"price": 1.5}, {"sizes": 1}]
)
def test_a_value_of_the_wrong_type_is_not_passed_on(lib, values):
    with pytest.raises(lib.XmlError, match=f"<book> {next(iter(values))}: expected"):
        lib.Book(id=1, **values).to_dict()


def test_a_child_of_the_wrong_class_does_not_turn_into_the_right_one(lib):
    data = lib.Shelf(owner="o", title=lib.Title()).to_dict()
    data["title"] = {"xml_name": "gap"}
    with pytest.raises(lib.XmlError, match='expected "title", found "gap"'):
        lib.Shelf.from_dict(data)


@pytest.mark.parametrize("name", ["b", "new"])
def test_the_depth_limit_is_that_of_xml(lib, name):
    deep = quietly(lib.B.from_xml, f"<b>{f'<{name}>' * 999}x{f'</{name}>' * 999}</b>")
    data = deep.to_dict()
    assert lib.B.from_dict(data) == deep
    with pytest.raises(lib.XmlError, match="1000 levels"):
        lib.B([deep]).to_dict()
    with pytest.raises(lib.XmlError, match="1000 levels") as raised:
        lib.B.from_dict({"children": [data | {"xml_name": "b"}]})
    assert len(str(raised.value)) < 500


def test_a_ring_is_refused(lib):
    ring, data = lib.B(), {"xml_name": "b"}
    ring.children[:], data["children"] = [ring, ring], [data, data]
    for convert in (ring.to_dict, lambda: lib.B.from_dict(data)):
        with pytest.raises(lib.XmlError, match="contain itself"):
            convert()


@pytest.mark.parametrize("path", shared("corpus/*/*.xml"))
def test_a_real_file_comes_back(path):
    package = {"hsreplay": hsreplay, "triplea": triplea}[path.parent.name]
    root = package.load(path).root
    assert back(root).to_xml() == root.to_xml()


@pytest.mark.parametrize("field", ["side", "xmlns_m", "note", "books"])
def test_what_was_stored_as_missing_and_is_no_longer_required_is_absent(lib, field):
    stored = SHELF | {"extra": {"unreadable": {field: None}}}
    assert lib.Shelf.from_dict(stored) == lib.Shelf.from_dict(SHELF)
