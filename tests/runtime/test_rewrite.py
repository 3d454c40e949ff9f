"""`rewrite` writes the bytes that a load, the same edits and a save would."""

import copy
import dataclasses
import gzip
import io
import random

import pytest

from books import book, chapter
from dtdbind.runtime.xml import feed
from dtdbind_formats import hsreplay
from support import SAMPLES, SEEDS, mypy, peak_memory, pyright, write

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HEAD = '<?xml version="1.0"?>\n<!DOCTYPE book SYSTEM "book.dtd">\n'


def rewritten(package, data, kind, function, **options):
    out = io.BytesIO()
    data = data if isinstance(data, bytes) else data.encode()
    package.rewrite(io.BytesIO(data), out, kind, function, **options)
    return out.getvalue()


def without(title):
    return lambda each: None if each.title.text == title else each


def random_book(chance, encoding):
    words = ["é", " ", "\n", "a > b", "]]", "&amp;", "&#233;", "&mdash;", "&own;", "w"]
    words += ["<!-- <a '> -->", "<?pi <b> ?>", "<![CDATA[ <c> ]] ]>é\n <d> ]]>"]
    marked = ["<em>e</em>", "<em\n/>", "&bold;", "<x:y xmlns:x='urn:x'/>", "&odd;"]
    marked = chance.sample(marked, chance.randrange(4))
    gaps = chance.choice([[""], ["\n  "], ["\n  ", "\n\n  ", " ", " <!-- c -->\n  "]])

    def text(more=()):
        choices = chance.choices([*words, *more], k=chance.choice([0, 1, 3, 12]))
        return "".join(choices).replace("]]a", "] a")

    def item():
        return chance.choice(
            [
                f"<para role='> &own;\"'>{text(marked)}</para >",
                f"<listing>{text()}</listing>",
                f"<section><title/><para align = 'left'>{text(marked)}</para></section>",
                "<para/>",
                "<para align='up'/><!-- note -->",
            ]
        )

    def some(make, indent=""):
        count = chance.randrange(6)
        return "".join(chance.choice(gaps) + indent + make() for _ in range(count))

    def one_chapter():
        inside = some(item, "  " * (gaps != [""]))
        return f"<chapter><title>{text()}</title>{inside}{gaps[0]}</chapter>"

    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE book SYSTEM "book.dtd" ['
        '<!ENTITY own "1>"><!ENTITY bold "<em>b</em>">]>\n'
        f"<book>{gaps[0]}<title>B</title>{some(one_chapter)}\n</book>"
    ) + chance.choice(["", "\n", "\n<!-- end -->\n\n"])


def editor(m, seed):
    """A function that makes the same edits each time that it is given the same records."""
    chance = random.Random(seed)

    def edit(record):
        action = chance.randrange(9)
        if action < 2:
            return None
        if action == 2:
            record.role = "a€<"
        elif action == 3 and isinstance(record, m.Chapter):
            record.items.reverse()
            record.title.text += "€"
        elif action == 4:
            for each in record.iter(m.Listing):
                each.text += "&"
        elif action == 5:
            return copy.deepcopy(record)
        elif action == 6:
            new = {"title": m.Title("n")} if isinstance(record, m.Chapter) else {}
            return type(record)(role="new", **new)
        elif action == 7:
            list(record.iter())
        return record

    return edit


@pytest.mark.parametrize("seed", SEEDS)
def test_the_bytes_are_those_of_a_load_and_a_save(manual, seed, monkeypatch):
    chance = random.Random(seed)
    for _ in range(8):
        monkeypatch.setattr(feed, "PIECE_BYTES", chance.choice([32, 100, 400, 2**16]))
        codec = chance.choice(["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
        text = random_book(chance, codec.removesuffix("-sig"))
        data = text.replace("\n", chance.choice(["\n", "\r\n"])).encode(codec)
        # A new chapter in the middle of a line is indented by a save, and not here.
        kind = chance.choice(
            [manual.Para, *[manual.Chapter] * ("> <chapter" not in text)]
        )
        assert rewritten(manual, data, kind, lambda each: each) == data

        edits = chance.random()
        document, edit = manual.loads(data), editor(manual, edits)
        for record in list(document.iter(kind)):
            if (new := edit(record)) is None:
                document.remove(record)
            elif new is not record:
                document.replace(record, new)
        assert (
            rewritten(manual, data, kind, editor(manual, edits)) == document.to_bytes()
        )


def test_a_dropped_record_takes_its_line_but_no_space_from_running_text(manual):
    text = book(chapter("1") + "  " + chapter("2", "<para>a <em/> ]]<em/>> b</para>"))
    assert rewritten(manual, text, manual.Chapter, without("1")).decode() == book(
        chapter("2", "<para>a <em/> ]]<em/>> b</para>")
    )
    assert b"<para>a  ]]&gt; b<" in rewritten(manual, text, manual.Em, lambda em: None)


@pytest.mark.parametrize("size", [32, 2**16])
def test_the_nearest_xml_space_decides_about_a_dropped_line(manual, size, monkeypatch):
    monkeypatch.setattr(feed, "PIECE_BYTES", size)

    def text(outer, inner):
        section = f"<section xml:space='default'><title/>{inner * 3}\n</section>"
        return book(chapter("1", outer * 3 + section, "xml:space='preserve'"))

    source = text("\n <para>a</para>", "\n <para>b</para>")
    result = rewritten(manual, source, manual.Para, lambda para: None)
    assert result.decode() == text("\n ", "")


def test_a_child_from_another_record_is_not_taken_for_the_one_it_replaces(manual):
    titles = []

    def shift(record):
        titles.append(record.title)
        return dataclasses.replace(record, title=titles[0])

    text = book(chapter("<!--c-->&#49;") + chapter("2"))
    expected = book(chapter("<!--c-->&#49;") * 2)
    assert rewritten(manual, text, manual.Chapter, shift).decode() == expected


LINKED = book(
    chapter("1", "<para align='up'/>", "id='a'")
    + chapter("2", "<para><ref to='a'/><ref to='gone'/></para><odd/>", "id='b'")
)


def setting(name, value):
    def edit(record):
        setattr(record, name, value)
        return record

    return edit


def test_only_problems_that_the_edits_bring_are_refused(manual, tmp_path):
    m, path = manual, tmp_path / "a.xml"
    path.write_text(LINKED)
    for kind, function, message in [
        (m.Chapter, without("1"), ':6:25: <ref> to: no element has the ID "a"'),
        (m.Chapter, setting("id", "a"), ':6:1: <chapter> id: the ID "a" is already'),
        (m.Title, lambda title: None, "expected <title> before <chapter>"),
        (m.Chapter, lambda chapter: m.Para(), "<para> is not allowed in <book>"),
    ]:
        with pytest.raises(m.XmlError, match="the edits bring") as caught:
            m.rewrite(path, path, kind, function)
        assert message.rpartition(": ")[2] in str(caught.value)
        assert ([*tmp_path.iterdir()], path.read_text()) == ([path], LINKED)
        assert rewritten(m, LINKED, kind, function, check=False) != LINKED.encode()

    def add_para(record):
        record.paras.append(m.Para("new"))
        return record

    m.rewrite(path, path, m.Chapter, add_para)
    m.rewrite(path, path, m.Chapter, without("2"))
    assert [each.to_text() for each in m.stream(path, m.Para)] == ["", "new"]


def test_a_problem_of_one_record_does_not_excuse_the_same_in_another(manual):
    def move(record):
        record.extra.attributes["odd"] = "1"
        return record if record.title.text == "2" else None

    text = book(chapter("1", "", "odd='1'") + chapter("2"))
    with pytest.raises(manual.XmlError, match=":6:1: <chapter> has no attribute odd"):
        rewritten(manual, text, manual.Chapter, move)


def test_an_old_problem_of_the_parent_may_show_later(manual, monkeypatch):
    monkeypatch.setattr(feed, "PIECE_BYTES", 32)
    text = f"<book>{chapter('1') * 9}{chapter('2')}</book>"
    assert rewritten(manual, text, manual.Chapter, without("1")).count(b"<title>") == 1


@pytest.fixture
def ranges(bind, tmp_path):
    code = """
from collections.abc import Iterator
import pkg
from dtdbind import rule

@rule
def is_in_order(span: pkg.Range) -> Iterator[str]:
    if span.low > span.high:
        yield "ends before it starts"

@rule
def goes_on(span: pkg.Range, document: pkg.Document[pkg.All]) -> Iterator[str]:
    if span.high == "4" and all(other.low != "4" for other in document.root.ranges):
        yield "leads nowhere"
"""
    write(tmp_path, {"mine.py": code})
    return bind(
        "<!ELEMENT all (range*)><!ELEMENT range EMPTY>"
        "<!ATTLIST range low CDATA #REQUIRED high CDATA #REQUIRED>",
        'code = "mine.py"',
    )


def test_a_broken_rule_of_the_binding_is_refused(ranges):
    m, text = ranges, "<all><range low='9' high='1'/>\n<range low='1' high='5'/></all>"
    assert b"low='2'" in rewritten(m, text, m.Range, setting("low", "2"))
    with pytest.raises(m.XmlError, match=":2:1: <range> ends before it starts"):
        rewritten(m, text, m.Range, setting("low", "7"))


@pytest.mark.parametrize("size", [32, 2**16])
def test_rules_see_the_whole_document_as_in_a_save(ranges, size, monkeypatch):
    def drop(low):
        return lambda each: None if each.low == low else each

    monkeypatch.setattr(feed, "PIECE_BYTES", size)
    tags = [
        f"<range low='{low}' high='{high}'/>\n"
        for low, high in ("01", "91", "24", "45")
    ]
    text = "<all/>\n" + f"<all>\n{''.join(tags)}</all>"
    assert rewritten(ranges, text, ranges.Range, drop("0")).count(b"<range") == 3
    with pytest.raises(
        ranges.XmlError, match=r"1 problem.*\n.*:5:1: <range> leads nowhere"
    ):
        rewritten(ranges, text, ranges.Range, drop("4"))
    assert b"low='4'" not in rewritten(
        ranges, text, ranges.Range, drop("4"), check=False
    )
    with pytest.raises(ranges.XmlError, match=":2:1: <range> ends before it starts"):
        wrong = ranges.Range(low="9", high="1")
        rewritten(
            ranges,
            text,
            ranges.All,
            lambda e: (e.ranges and e.ranges.append(wrong)) or e,
        )


def test_another_programs_change_is_not_overwritten(manual, tmp_path):
    path, ours, theirs = tmp_path / "a.xml", book(chapter("1")), book(chapter("2"))
    path.write_text(ours)
    with pytest.raises(manual.XmlError, match="has changed since it was read"):
        manual.rewrite(
            path, path, manual.Chapter, lambda e: path.write_text(theirs) and e
        )
    assert (path.read_text(), [*tmp_path.iterdir()]) == (theirs, [path])


@pytest.mark.parametrize("size", [32, 2**16])
def test_a_dropped_root_takes_its_document_out_of_a_bulk_file(
    manual, size, monkeypatch
):
    monkeypatch.setattr(feed, "PIECE_BYTES", size)
    a, b = (f"{HEAD}<book><title>{n}</title></book>\n<!-- {n} -->\n" for n in "ab")
    data = a + b + a + b + a
    assert rewritten(manual, data, manual.Book, without("a")).decode() == b + b
    assert rewritten(manual, data, manual.Title, setting("text", "a")).decode() == (
        data.replace(">b<", ">a<")
    )
    with pytest.raises(manual.XmlError, match="every root was dropped"):
        rewritten(manual, a, manual.Book, without("a"))


def test_new_elements_take_the_prefixes_of_the_file(bind, monkeypatch):
    monkeypatch.setattr(feed, "PIECE_BYTES", 32)
    m = bind(
        '<!ELEMENT all (r*)><!ATTLIST all xmlns CDATA #FIXED "urn:a">'
        "<!ELEMENT r (v*)><!ELEMENT v EMPTY>"
    )
    text = "<p:all xmlns:p='urn:a'>" + "<p:r><p:v/></p:r>" * 9 + "</p:all>"
    expected = text.replace("<p:v/>", "<p:v/>" * 2).encode()
    assert rewritten(m, text, m.R, lambda r: m.R(vs=[m.V(), *r.vs])) == expected
    assert rewritten(m, text, m.R, lambda r: r.vs.append(m.V()) or r) == expected


def test_a_record_in_an_entity_is_copied_but_cannot_be_changed(manual):
    text = book(chapter("1") + "&two;", f'<!ENTITY two "{chapter("2")}">')
    assert rewritten(manual, text, manual.Chapter, without("1")).count(b"<title>") == 2
    for function in (without("2"), setting("role", "r")):
        with pytest.raises(
            manual.XmlError, match=":10:1: a record that an entity holds"
        ):
            rewritten(manual, text, manual.Chapter, function)


def test_bytes_that_could_not_be_kept_are_refused(manual):
    head = b'<?xml version="1.0" encoding="cp932"?><book><title>'
    usual, other = (head + c + b"</title></book>" for c in (b"\x81\xe0", b"\x87\x90"))
    assert rewritten(manual, usual, manual.Title, lambda each: each) == usual
    with pytest.raises(manual.XmlError, match="two spellings"):
        rewritten(manual, other, manual.Title, lambda each: each)


@pytest.mark.parametrize(
    ("text", "function", "error", "message"),
    [
        (LINKED[:-9], lambda each: None, ValueError, "a.xml:"),
        (LINKED + "<", lambda each: each, ValueError, "a.xml:"),
        ("<para/>", lambda each: each, ValueError, "pass root=Para"),
        (LINKED, lambda each: True, TypeError, "an element or None, not bool"),
        (LINKED, lambda each: 1 / 0, ZeroDivisionError, "division"),
        (LINKED, lambda each: each.paras[0].align, ValueError, "a.xml:4:19: <para>"),
    ],
)
def test_a_failure_leaves_the_target_alone(manual, tmp_path, text, function, error, message):  # fmt: skip
    write(tmp_path, {"a.xml": text, "b.xml": "old"})
    with pytest.raises(error, match=message):
        manual.rewrite(tmp_path / "a.xml", tmp_path / "b.xml", manual.Chapter, function)
    assert (len([*tmp_path.iterdir()]), (tmp_path / "b.xml").read_text()) == (2, "old")


def test_a_compressed_file_is_rewritten_in_place(tmp_path):
    data, path = (SAMPLES / "replay.xml").read_bytes(), tmp_path / "a.xml.gz"
    path.write_bytes(gzip.compress(data))
    hsreplay.rewrite(path, path, hsreplay.Player, setting("name", "Anon"))
    document = hsreplay.loads(data)
    for player in document.iter(hsreplay.Player):
        player.name = "Anon"
    assert gzip.decompress(path.read_bytes()) == document.to_bytes() != data


@pytest.mark.parametrize("title", ["1", "none"])
@pytest.mark.once
def test_memory_does_not_grow_with_the_file(manual, tmp_path, title):
    def peak(count):
        path = tmp_path / "a.xml"
        path.write_text(book(chapter("1", f"<para x=''>{'w' * 400}</para>") * count))
        return peak_memory(manual.rewrite, path, path, manual.Chapter, without(title))

    peak(1)
    assert peak(4000) < 1.5 * peak(500)


def test_the_function_is_typed_by_the_class(tmp_path):
    code = """
from dtdbind_formats import triplea as t

def flooded(land: t.Territory) -> t.Territory:
    return land

t.rewrite("a", "b", t.Territory, lambda land: land if land.water else None)
t.rewrite("a", "b", t.Territory, flooded, check=False)
t.rewrite("a", "b", t.Player, flooded)
"""
    write(tmp_path, {"use.py": code})
    assert [line[:9] for line in mypy("use.py", cwd=tmp_path).splitlines()] == [
        "use.py:9:"
    ]
    assert {line for _, line, _ in pyright("use.py", cwd=tmp_path)} == {9}
