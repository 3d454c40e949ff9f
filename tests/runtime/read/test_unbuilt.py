"""Children are built when they are first read. Users cannot tell, but for the cost."""

import copy
import dataclasses
import gc
import io
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import support
from dtdbind.runtime.base.compiled import SWITCH
from dtdbind_formats import triplea
from support import SAMPLES, lines_run, peak_memory

DTD = """
<!ELEMENT shop (name, rack*)>
<!ELEMENT rack (name?, item*)> <!ATTLIST rack side (left | right) "left">
<!ELEMENT item (name, price)> <!ATTLIST item n CDATA #REQUIRED>
<!ELEMENT name (#PCDATA)> <!ELEMENT price (#PCDATA)>
"""
SETTINGS = 'types = { "item@n" = "int", price = "float" }'


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("unbuilt"), DTD, SETTINGS)


def item(n):
    return f"<item n='{n}'><name>i{n}</name><!--{n}--><price>1.50</price></item>"


def rack(numbers):
    return f"<rack><name>s</name>{''.join(map(item, numbers))}</rack>"


def shop(*racks):
    return f"<shop><name>S</name>{''.join(racks)}</shop>"


SMALL = shop(rack([1, 2]), rack([3]))


def first_rack(document):
    found = document.root.racks[0]
    assert found._unbuilt is not None  # or these tests would show nothing
    return found


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def test_every_way_to_an_element_gives_the_same_object(m):
    document = m.loads(SMALL)
    found = document.find(m.Item, lambda each: each.n == 3)
    items = document.root.racks[1].items
    assert isinstance(items, list) and items is document.root.racks[1].items
    assert items[0] is found is [*document.iter(m.Item)][-1]
    assert document.parent(found.price) is found


def test_only_what_leads_to_a_match_is_built(m):
    document = m.loads(shop("<rack><name>s</name></rack>", rack([1, 2])))
    assert [each.n for each in document.iter(m.Item)] == [1, 2]
    assert document.root.to_text() == "S s s i1 1.5 i2 1.5"
    document.root.name.text = "T"
    assert document.validate() == [] and b">T<" in document.to_bytes()
    first, second = document.root.racks
    assert all(each._unbuilt is not None for each in [first, *second.items])


def test_match_and_the_functions_of_dataclasses_see_the_children(m):
    match first_rack(m.loads(SMALL)):
        case m.Rack(items=[m.Item(n=1), m.Item(name=m.Name(text=text))]):
            assert text == "i2"
        case _:
            pytest.fail("no match")
    fields = dataclasses.asdict(first_rack(m.loads(SMALL)))
    assert [each["price"]["text"] for each in fields["items"]] == [1.5, 1.5]


def test_replace_and_a_shallow_copy_share_the_children(m):
    for twin_of in (copy.copy, dataclasses.replace):
        old = first_rack(m.loads(SMALL))
        new = twin_of(old)
        assert new.items[1] is old.items[1] and new.name is old.name


@pytest.mark.parametrize("twin_of", [copy.deepcopy, pickled])
def test_a_deep_copy_stays_unbuilt_and_shares_nothing(m, twin_of):
    old = first_rack(m.loads(SMALL))
    old.side = "right"
    new = twin_of(old)
    assert new._unbuilt is not None and old._unbuilt is not None
    old.items[0].name.text = "changed"
    assert (new.side, new.items[0].name.text) == ("right", "i1")
    assert twin_of(old).items[0].name.text == "changed"


@pytest.mark.parametrize("twin_of", [copy.deepcopy, pickled])
def test_a_copied_document_keeps_its_text_and_its_lines(m, twin_of):
    text = SMALL.replace("<item", "\n<item")
    twin = twin_of(m.loads(text))
    (last := twin.root.racks[1].items[0]).n = 4
    assert twin.to_bytes().decode() == text.replace("n='3'", "n='4'")
    assert twin.position(last.price)[1:] == (4, 36)


def test_documents_with_the_same_text_are_compared_without_being_built(m):
    first, second = m.loads(SMALL), m.loads("<!-- again -->" + SMALL)
    assert first == second and first.root._unbuilt is not None


@pytest.mark.parametrize(
    ("old", "new", "is_equal"),
    [
        ("<!--3-->", "", True),
        ("1.50", "1.5", True),
        ("n='3'", "n='03'", True),
        ("n='3'", "n='4'", False),
        ("i3", "i4", False),
        ("<rack>", "<rack side='right'>", False),
        ("</rack><rack>", "</rack><rack/><rack>", False),
    ],
)
def test_unbuilt_content_is_compared_by_its_values(m, old, new, is_equal):
    assert (m.loads(SMALL) == m.loads(SMALL.replace(old, new))) is is_equal


@pytest.mark.parametrize(
    "edit",
    [
        lambda document: None,
        lambda document: setattr(document.root.racks[1].items[0], "n", 9),
        lambda document: setattr(document.root.racks[1].items[0].price, "text", 9.0),
        lambda document: document.root.racks[0].items.reverse(),
        lambda document: document.root.racks[0].extra.attributes.update(x="y"),
        lambda document: document.comments.append("new"),
    ],
)
def test_a_document_that_was_all_read_is_copied_with_its_edits(m, edit):
    document = m.loads(SMALL)
    elements = [*document.iter()]
    edit(document)
    twin = copy.deepcopy(document)
    assert (twin, twin.to_bytes()) == (document, document.to_bytes())
    assert {*map(id, twin.iter())}.isdisjoint(map(id, elements))


@pytest.mark.parametrize("twin_of", [copy.copy, copy.deepcopy, pickled])
def test_the_parts_of_an_element_with_undeclared_content_can_be_copied(m, twin_of):
    text = SMALL.replace("<rack>", "<x/><rack>", 1)
    document = support.quietly(m.loads, text)
    root = document.root
    for part in (root.extra, root.extra.children, root.racks):
        twin = twin_of(part)
        assert twin == part
        getattr(twin, "children", twin).clear()
    assert document.to_bytes().decode() == text


@pytest.mark.parametrize("switch", ["0", "1"], ids=["compiled", "plain"])
def test_a_pickle_goes_to_another_process_and_back(switch):
    code = """if True:
        import pickle, sys
        document, element = pickle.load(sys.stdin.buffer)
        document.root.info.name = "Edited"
        pickle.dump((document, element, element.to_text(), document.to_bytes()), sys.stdout.buffer)
    """
    data = (SAMPLES / "map.xml").read_bytes()
    sent = pickle.dumps((triplea.loads(data), triplea.loads(data).root))
    env = os.environ | {SWITCH: switch}
    back = subprocess.check_output([sys.executable, "-c", code], input=sent, env=env)
    document, element, text, saved = pickle.loads(back)
    expected = triplea.loads(data)
    assert element._unbuilt is not None
    assert (element, text) == (expected.root, expected.root.to_text())
    expected.root.info.name = "Edited"
    assert saved == document.to_bytes() == expected.to_bytes() != data


def test_assigning_one_field_keeps_the_children_of_the_others(m):
    document = m.loads(SMALL)
    first_rack(document).name = None
    assert document.to_bytes().decode() == SMALL.replace("<name>s</name>", "", 1)


def test_an_edit_through_extra_or_with_defaults_is_saved(m):
    document = m.loads(SMALL)
    first_rack(document).extra.attributes["k"] = "v"
    m.with_defaults(document.root.racks[1])
    expected = SMALL.replace("<rack>", '<rack k="v">', 1)
    assert document.to_bytes().decode() == expected.replace(
        "<rack>", '<rack side="left">'
    )
    document = m.loads(SMALL)
    first_rack(document).extra.children.append(m.UnknownElement("x"))
    assert document.to_bytes().decode() == SMALL.replace("</rack>", "<x/></rack>", 1)


def test_a_subtree_that_moves_to_another_document_brings_its_own_text(m):
    """Both racks have the same number in their documents, and the same start tag."""
    document, other = m.loads(SMALL), m.loads(shop(rack([8, 9])))
    document.root.racks[0] = first_rack(other)
    del other
    assert document.to_bytes().decode() == shop(rack([8, 9]), rack([3]))
    assert [each.n for each in document.iter(m.Item)] == [8, 9, 3]


def test_a_typed_text_that_an_undeclared_child_cuts_keeps_its_spelling(m):
    text = shop(rack([1])).replace("1.50", "1e<x/>3</price><price>1e3<x/>")
    unbuilt, built = (support.quietly(m.loads, text) for _ in range(2))
    list(built.iter())
    assert unbuilt.root.to_text() == built.root.to_text() == "S s i1 1e3 1e3"


def test_threads_that_read_one_document_get_the_same_objects(m):
    documents = [m.loads(shop(*[rack(range(20))] * 5)) for _ in range(20)]
    together = threading.Barrier(4, timeout=60)

    def read(_):
        found = []
        for document in documents:
            together.wait()
            for each in document.root.racks:
                found += [each.items, *each.items, *(i.price for i in each.items)]
        return found

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            seen = list(pool.map(read, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert len({tuple(map(id, found)) for found in seen}) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [("n='3'", ""), ("n='3'", "n='x'"), ("<!--3-->", "<x/>"), ("i3", "&what;")],
)
def test_the_warning_comes_from_load_and_never_from_a_read(m, old, new):
    with pytest.warns(m.DriftWarning) as caught:
        document = m.loads('<!DOCTYPE shop SYSTEM "a.dtd">' + SMALL.replace(old, new))
    assert [each.filename for each in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        for each in (pickled(document), copy.deepcopy(document), document):
            assert len(each.validate()) == 1
            assert len(list(each.iter(m.Name))) == 6


def test_a_bad_value_deep_inside_keeps_its_line_through_a_pickle(m):
    text = SMALL.replace("<item n='3'", "\n<item n='x'")
    for twin_of in (copy.deepcopy, pickled):
        root = twin_of(support.quietly(m.loads, text).root)
        with pytest.raises(m.XmlError, match=":2:1: <item> n: expected an integer"):
            root.racks[1].items[0].n  # noqa: B018


def items_file(count, number=str):
    return io.BytesIO(shop(rack(map(number, range(count)))).encode())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("number", [str, "x{}".format], ids=["valid", "bad values"])
@pytest.mark.once
def test_a_kept_record_holds_little_more_than_itself(m, number):
    file = items_file(20_000, number)
    tracemalloc.start()
    try:
        records = enumerate(m.stream(file, m.Item))
        kept = [each for at, each in records if at % 1000 == 0]
        gc.collect()
        with_them = tracemalloc.get_traced_memory()[0]
        assert len(kept) == 20
        del kept, records
        gc.collect()
        assert with_them - tracemalloc.get_traced_memory()[0] < 20 * 8000
    finally:
        tracemalloc.stop()


@pytest.mark.once
def test_a_stream_holds_the_same_at_ten_times_the_size_when_few_records_are_kept(m):
    def peak(count):
        def read(file):
            kept = [each for each in m.stream(file, m.Item) if each.n % 1000 == 0]
            assert len(kept) == count // 1000

        return peak_memory(read, items_file(count, lambda n: n % 1000))

    assert peak(40_000) < 1.3 * peak(4000)


@pytest.mark.parametrize("is_edited", [False, True])
def test_saving_each_record_as_a_document_takes_steps_in_proportion(m, is_edited):
    def work(count):
        records = m.loads(items_file(count).read()).root.racks[0].items
        yield
        for each in records:
            each.n += is_edited
            assert b"<price>1.50</price>" in m.Document(each).to_bytes()

    assert lines_run(work(200)) < 5 * lines_run(work(50))


def test_saving_one_more_record_allocates_the_same_in_a_large_file(m):
    """Lines that are compiled cannot be counted, but a pass over the file would allocate."""

    def peak(count):
        records = m.loads(items_file(count).read()).root.racks[0].items
        m.Document(records[0]).to_bytes()
        return peak_memory(m.Document(records[-1]).to_bytes)

    assert peak(10_000) < 2 * peak(100)
