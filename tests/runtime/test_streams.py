"""`stream` gives what `load` does, from files of any size and of several documents."""

import bz2
import gc
import gzip
import io
import lzma
import random
import zipfile

import pytest

from books import DTD, book, chapter
from dtdbind.runtime.xml import feed
from support import SEEDS, mypy, peak_memory, pyright, run, write

PACKERS = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
HEAD = '<?xml version="1.0"?>\n<!DOCTYPE book SYSTEM "book.dtd">\n'


class Trickle(io.BytesIO):
    def __init__(self, data, chance):
        super().__init__(data)
        self.chance = chance

    def read(self, size=-1):
        return super().read(min(size, self.chance.choice([1, 2, 3, 7, 40])))


def awkward_book(chance):
    words = [
        "é€𝄞",
        " ",
        "\r\n",
        "\r",
        "a > b",
        "]] ]",
        "&amp;",
        "&#233;",
        "&mdash;",
        "&own;",
        "&odd;",
        "'",
        '"',
    ]
    words += [
        "<!-- <a '> &odd; -->",
        "<?pi <b> ?>",
        "<![CDATA[ <c> &odd; ]] ]>é\r\n" * 2 + "]]>",
    ]

    def text():
        return "".join(chance.choices(words, k=chance.choice([0, 1, 3, 30])))

    def item():
        return chance.choice(
            [
                f"<para role='> &own;\"'>{text()}<em>{text()}</em></para>",
                f"<listing>{text()}</listing>",
                f"<x>{text()}</x>",
                " <!----> \n<?p?> a ",
            ]
        )

    subset = f'<!-- ]> \' --><!ENTITY own "{chance.randrange(9)}>]"><?p <!-- ?>'
    body = "".join(chapter("t", "\n".join(item() for _ in range(4))) for _ in range(3))
    return (
        HEAD.replace('dtd"', f'dtd" [{subset}]')
        + book(body)
        + chance.choice(["", "<!-- end -->\n"])
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS)
def test_it_does_not_matter_where_a_file_is_cut(manual, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(feed, "PIECE_BYTES", chance.choice([32, 64, 2**16]))
    codec = chance.choice(["utf-8", "utf-8-sig", "utf-16"])
    texts = [awkward_book(chance).encode(codec) for _ in range(3)]
    expected = [each for text in texts for each in manual.loads(text).root.chapters]
    assert [
        *manual.stream(Trickle(b"".join(texts), chance), manual.Chapter)
    ] == expected


def bulk(count, last=""):
    """Documents of eight lines each."""
    return "".join(
        HEAD + book(chapter(n, last * (n == count - 1), 'id="a"').strip())
        for n in range(count)
    ).replace("</title>\n</chapter>", "</title></chapter>")


def test_each_document_has_its_own_ids_and_the_lines_of_the_file(manual):
    text = bulk(3000, '<para align="up"/>')
    line = text[: text.index("<para")].count("\n") + 1
    found = []
    with pytest.raises(manual.XmlError, match=f":{line}:22: <para> align") as caught:
        found.extend(
            manual.stream(io.BytesIO(text.encode()), manual.Chapter, strict=True)
        )
    assert len(caught.value.problems) == 1
    assert [each.title.text for each in found] == [str(n) for n in range(2999)]


@pytest.mark.parametrize(
    "head", ["", '<?xml version="1.0"?>', "<!DOCTYPE book>", "\ufeff"]
)
def test_documents_on_one_line_are_read_and_load_says_how(manual, head):
    data = (f"{head}<book><title>é</title></book>" * 50).encode()
    assert len([*manual.stream(io.BytesIO(data), manual.Title)]) == 50
    with pytest.raises(manual.XmlError, match=r"stream\(\) reads"):
        manual.loads(data)


@pytest.mark.parametrize("between", ["", "\ufeff"])
def test_columns_count_from_the_line_and_not_from_the_document(manual, between):
    text = f'<book><title/></book>\n{between}<book><title/></book>{between}<book><title x=""/></book>'
    with pytest.raises(manual.XmlError, match=":2:28: <title> has no attribute x"):
        list(manual.stream(io.BytesIO(text.encode()), manual.Title, strict=True))


def test_a_document_after_a_huge_comment_is_not_lost(manual):
    text = bulk(1, f"<!--{'x' * 5_000_000}-->") + bulk(2000)
    assert len([*manual.stream(io.BytesIO(text.encode()), manual.Chapter)]) == 2001


def test_a_document_of_another_format_in_a_bulk_file_is_only_a_warning(manual):
    data = (bulk(1) + HEAD + "<sequence/>" + bulk(1)).encode()
    with pytest.warns(
        manual.DriftWarning,
        match="1 document with a root that is not declared; `dtdbind validate`",
    ):
        assert len([*manual.stream(io.BytesIO(data), manual.Chapter)]) == 2


def test_validate_judges_each_document_by_its_own_doctype(tmp_path):
    other = '<?xml version="1.0"?><!DOCTYPE n SYSTEM "n.dtd" [{}]><n>&e;</n>\n'
    text = bulk(2) + other.format('<!ENTITY e "">') + bulk(1) + other.format("")
    write(
        tmp_path,
        {
            "book.dtd": DTD + "<!ATTLIST book xmlns:xi CDATA #IMPLIED>",
            "n.dtd": "<!ELEMENT n (#PCDATA)>",
            "all.xml": text,
        },
    )
    (problem,) = run("validate", "all.xml", cwd=tmp_path).stdout.splitlines()
    assert problem.startswith(
        f"all.xml:{text.count(chr(10))}:52: <n> text: the entity &e;"
    )


def test_a_near_miss_of_the_root_is_named(manual):
    with pytest.raises(manual.XmlError, match='read <book>; did you mean "book"'):
        manual.loads("<books/>")


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("form", ["{}", "<![CDATA[{}]]>"])
def test_the_text_of_skipped_elements_is_not_held(manual, form, strict):
    file = io.BytesIO(
        bulk(1, f"<listing>{form.format('é words' * 1_000_000)}</listing>").encode()
    )

    def read():
        assert len([*manual.stream(file, manual.Title, strict=strict)]) == 2

    assert peak_memory(read) < 3_000_000


def test_an_ancestor_that_has_ended_holds_no_piece(manual, monkeypatch):
    """Each piece starts in one chapter and ends in the next."""
    monkeypatch.setattr(feed, "PIECE_BYTES", 4000)
    file = io.BytesIO(
        book(chapter("1", f"<para>{'w' * 900}</para>" * 5) * 300).encode()
    )
    file.seekable = lambda: False  # so that the cuts do not follow the chapters

    def read():
        assert sum(1 for _ in manual.stream(file, manual.Para)) == 1500

    assert peak_memory(read) < 700_000


def test_with_includes_elements_are_still_built_as_they_are_asked_for(manual, tmp_path):
    write(tmp_path, {"one.xml": chapter("1", "<para/>" * 100_000)})
    file = io.BytesIO(book('<xi:include href="one.xml"/>').encode())
    paras = manual.stream(file, manual.Para, includes=tmp_path)
    next(paras)
    assert sum(isinstance(each, manual.Para) for each in gc.get_objects()) < 30_000
    assert sum(1 for _ in paras) == 99_999


@pytest.mark.parametrize("ending", PACKERS)
def test_a_path_is_compressed_as_its_ending_says(manual, ending, tmp_path):
    packer, path, data = PACKERS[ending], tmp_path / f"a.xml{ending}", bulk(1).encode()
    path.write_bytes(packer.compress(data[:50]) + packer.compress(data[50:]))
    document = manual.load(path)
    document.root.title.text = "C"
    document.save(path)
    assert packer.decompress(path.read_bytes()) == data.replace(b">B<", b">C<")
    with manual.writer(path, manual.Book(title=manual.Title("D"))) as out:
        for each in manual.stream(path, manual.Chapter):
            out.write(each)
    assert (
        manual.loads(packer.decompress(path.read_bytes())).root.chapters
        == document.root.chapters
    )


@pytest.mark.parametrize("packer", PACKERS.values(), ids=PACKERS)
def test_the_advice_for_a_compressed_file_object_works(manual, packer):
    data = packer.compress(bulk(1).encode())
    with pytest.raises(manual.XmlError, match=rf"{packer.__name__}\.open\(file\)"):
        manual.load(io.BytesIO(data))
    assert manual.load(packer.open(io.BytesIO(data))) == manual.loads(bulk(1))
    with pytest.raises(manual.XmlError, match="damaged or cut short"):
        manual.load(packer.open(io.BytesIO(data[:-20])))


def test_the_advice_for_a_zip_works(manual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"a.xml": "another file of the member's name"})
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.xml", bulk(1))
    with pytest.raises(manual.XmlError, match=r"ZipFile\(path\)\.open\(member\)"):
        manual.load("a.zip")
    with zipfile.ZipFile("a.zip") as archive:
        manual.load(archive.open("a.xml")).save("a.xml")
    assert (tmp_path / "a.xml").read_text() == bulk(1)


def test_several_classes_are_typed_as_their_union(manual, tmp_path):
    code = """
import gzip, io, sys
from collections.abc import Iterator
from typing import assert_type
import pkg
from pkg import Book, Em, Para, Title

assert_type(pkg.stream("a", Para), Iterator[Para])
assert_type(pkg.stream(gzip.open("a"), Para, Title, Em, strict=True), Iterator[Para | Title | Em])
with pkg.writer(sys.stdout.buffer, Book(title=Title())) as out:
    for each in pkg.stream(io.BytesIO(), Para, Title, includes="."):
        out.write(assert_type(each, Para | Title))
pkg.load("a", includes=".").save(gzip.open("a", "wb"))
"""
    write(folder := tmp_path / "typed", {"use.py": code})
    (folder / "pkg").symlink_to(manual.__path__[0])
    assert (mypy("use.py", cwd=folder), pyright("use.py", cwd=folder)) == ("", [])


def test_a_strict_stream_names_the_wrong_root_before_a_later_problem(manual):
    file = io.BytesIO(b"<chapter><title/><odd/></chapter>")
    with pytest.raises(manual.XmlError, match="pass root=Chapter"):
        list(manual.stream(file, manual.Title, strict=True))


def test_what_is_neither_a_path_nor_a_file_is_refused(manual):
    chunks = (chunk for chunk in [b"<book/>"])
    for read in (
        lambda: manual.load(chunks),
        lambda: list(manual.stream(chunks, manual.Title)),
        lambda: manual.rewrite(chunks, io.BytesIO(), manual.Title, lambda each: each),
    ):
        with pytest.raises(TypeError, match=r"a path or a binary file.*not generator"):
            read()
