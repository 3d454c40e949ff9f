"""Saving a document of several files."""

import copy
import io
import os
import pickle

import pytest

from books import (
    XI,
    as_lxml_reads,
    as_we_hold,
    book,
    chapter,
    include,
    snapshot,
    touched,
)
from support import line_changes, write

FILES = {
    "main.xml": book(
        f"&one;\n  {include('sub/two.xml')}",
        '<!ENTITY % names SYSTEM "names.ent">%names;<!ENTITY one SYSTEM "one.xml">',
    ),
    "names.ent": '<!ENTITY name "Main"><!ENTITY paras SYSTEM "paras.xml"><!ATTLIST para role CDATA "usual">',
    "one.xml": chapter("1", "\n  <para>&name;</para>\n  &paras;"),
    "paras.xml": "<para>a</para>\n<para>b</para>\n<para>c</para>\n",
    "sub/two.xml": '<!DOCTYPE chapter [<!ENTITY name "Two">]>\r\n'
    + chapter(
        "&name;", "\n  <listing>" + include("a.txt", 'parse="text"') + "</listing>", XI
    ).replace("\n", "\r\n"),
    "sub/a.txt": "a < b\n",
}


class Desk:
    def __init__(self, manual, folder, files):
        write(folder, files)
        self.folder, self.main = folder, folder / "main.xml"
        self.document = manual.load(self.main, includes=folder)
        self.chapters = self.document.root.chapters

    def save(self, name="main.xml", **options):
        """Gives the files that were written."""
        before = snapshot(self.folder)
        self.document.save(self.folder / name, **options)
        return touched(self.folder, before)

    def refusal(self, name="main.xml"):
        before = snapshot(self.folder)
        with pytest.raises(ValueError) as caught:
            self.save(name)
        assert not touched(self.folder, before)
        return str(caught.value)

    def text(self, name):
        return (self.folder / name).read_bytes().decode()

    def changes(self, name):
        return line_changes(FILES[name].encode(), self.text(name).encode())


@pytest.fixture
def open_book(manual, tmp_path):
    return lambda files: Desk(manual, tmp_path / "book", files)


@pytest.fixture
def desk(open_book):
    return open_book(FILES)


def test_reordering_chapters_reorders_their_references(desk):
    desk.chapters.reverse()
    desk.chapters[1].title.text = "One"
    assert desk.save() == {"main.xml", "one.xml"}
    assert f"{include('sub/two.xml')}\n  &one;\n" in desk.text("main.xml")


def test_removing_a_chapter_leaves_its_file(desk):
    del desk.chapters[1]
    assert desk.save() == {"main.xml"}
    assert desk.changes("main.xml") == [f"-  {include('sub/two.xml')}\n"]


@pytest.mark.parametrize(
    "order", [(0, 2, 1, 3), (0, 3, 1, 2), (0, 2, 3, 1), (0, 3, 2, 1)]
)
def test_elements_reordered_within_a_file_stay_in_it(desk, order):
    items = desk.chapters[0].items
    items[:] = [items[index] for index in order]
    assert desk.save() == {"paras.xml"}
    assert desk.text("paras.xml").split() == [
        f"<para>{' abc'[n]}</para>" for n in order[1:]
    ]


def test_what_moves_to_another_file_means_the_same_and_takes_its_line_ends(desk):
    para = desk.chapters[0].items.pop(0)
    para.children.append("\nmore")
    desk.chapters[1].items.append(para)
    assert desk.save() == {"one.xml", "sub/two.xml"}
    assert desk.changes("sub/two.xml") == ["+  <para>Main\r\n", "+more</para>\r\n"]


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("edited", [0, 1])
def test_a_copy_never_takes_the_file_of_its_original(desk, place, edited):
    pair = desk.chapters[0], copy.deepcopy(desk.chapters[0])
    desk.chapters.insert(place, pair[1])
    pair[edited].title.text = "Edited"
    assert desk.save() == {"main.xml"} | (set() if edited else {"one.xml"})
    assert ("Edited" in desk.text("main.xml")) == bool(edited)


@pytest.mark.parametrize("new", ["a < b\n&c\n", "first\na < b\n", "]]>", ""])
def test_included_text_is_saved_as_text(desk, new):
    desk.chapters[1].listings[0].text = new
    assert desk.save() == {"sub/a.txt"}
    assert desk.text("sub/a.txt") == new


def test_an_invalid_edit_writes_no_file(desk, manual):
    desk.chapters[1].title.text = "Fine"
    desk.chapters[0].paras[2].children.append(manual.Ref(to="nothing"))
    assert "paras.xml:2:8: <ref> to: no element has the ID" in desk.refusal()


def test_a_read_only_chapter_writes_no_file(desk, monkeypatch):
    for each in desk.chapters:
        each.title.text = "New"
    monkeypatch.setattr(os, "access", lambda path, mode: "two" not in str(path))
    assert "two.xml: cannot write the file: it is read-only" in desk.refusal()


def test_a_chapter_changed_on_disk_counts_only_if_we_changed_it_too(desk):
    write(desk.folder, {"one.xml": chapter("Theirs")})
    desk.chapters[1].title.text = "Ours"
    assert desk.save() == {"sub/two.xml"}
    desk.chapters[0].title.text = desk.document.root.title.text = "Ours"
    assert "one.xml: not saved: the file has changed" in desk.refusal()
    assert desk.save(overwrite=True) == {"main.xml", "one.xml"}


def test_under_another_name_only_edited_parts_are_written_out(desk, manual):
    desk.chapters[0].title.text = "Edited"
    assert desk.save("copy.xml") == {"copy.xml"}
    assert "&paras;" in desk.text("copy.xml") and include("sub/two.xml") in desk.text(
        "copy.xml"
    )
    assert manual.load(desk.folder / "copy.xml", includes=desk.folder) == desk.document
    desk.document.save(file := io.BytesIO())
    assert (
        file.getvalue().decode()
        == desk.document.to_bytes().decode()
        == desk.text("copy.xml")
    )


def test_a_reference_stays_only_while_its_file_holds_what_we_do(desk):
    desk.chapters[0].title.text = "Edited"
    desk.save()
    assert desk.document.to_bytes().decode() == FILES["main.xml"]
    desk.chapters[0].title.text = "1"
    assert b"<title>1</title>" in desk.document.to_bytes()


def test_a_copy_in_another_folder_needs_no_other_file(desk, manual):
    assert desk.save("../far.xml") == set()
    assert manual.load(desk.folder / "../far.xml", strict=True) == desk.document


def test_a_book_is_not_saved_over_its_own_chapter(desk):
    assert "the document includes this file" in desk.refusal("one.xml")


def test_a_file_included_twice_takes_only_an_edit_that_both_share(open_book):
    desk = open_book(
        {"main.xml": book(include("one.xml") * 2), "one.xml": chapter("1")}
    )
    desk.chapters[1].title.text = "2"
    assert "one.xml: this file is included in two places" in desk.refusal()
    assert desk.save("copy.xml") == {"copy.xml"}
    assert as_lxml_reads(desk.folder / "copy.xml") == as_we_hold(desk.document)
    desk.chapters[0].title.text = "2"
    assert desk.save() == {"one.xml"}


def test_two_pointers_into_one_file_are_both_saved(open_book):
    library = book(
        chapter("1", "", 'id="a"') + "<!-- kept -->" + chapter("2", "", 'id="b"')
    )
    main = book(include("all.xml", 'xpointer="b"') + include("all.xml", 'xpointer="a"'))
    desk = open_book({"main.xml": main, "all.xml": library})
    for each in desk.chapters:
        each.title.text += "0"
    assert desk.save() == {"all.xml"}
    assert desk.text("all.xml") == library.replace("1<", "10<").replace("2<", "20<")


@pytest.mark.parametrize("new", ["b", None])
def test_a_pointer_follows_its_id(open_book, manual, new):
    files = {
        "main.xml": book(include("all.xml", "xpointer='element(a)'")),
        "all.xml": book(chapter("1", "", 'role="a" id="a"')),
    }
    desk = open_book(files)
    desk.chapters[0].id = new
    assert desk.save() == ({"main.xml", "all.xml"} if new else {"main.xml"})
    assert manual.load(desk.main, includes=desk.folder) == desk.document
    assert desk.save("copy.xml") == {"copy.xml"}
    assert desk.text("copy.xml") == desk.text("main.xml")


def test_a_pickled_book_still_knows_a_copy_from_its_original(desk):
    desk.chapters.insert(0, copy.deepcopy(desk.chapters[0]))
    desk.document = pickle.loads(pickle.dumps(desk.document))
    desk.document.root.chapters[0].title.text = "Copy"
    assert desk.save() == {"main.xml"}


def test_a_book_that_includes_part_of_itself_keeps_its_edits(open_book):
    main = book(
        chapter("1", '<para xml:id="a">x</para>' + include("main.xml", 'xpointer="a"'))
    )
    desk = open_book({"main.xml": main})
    desk.document.root.title.text = "New"
    assert (desk.save(), desk.save()) == ({"main.xml"}, set())
    assert desk.text("main.xml") == main.replace(">B<", ">New<")


@pytest.mark.parametrize("attributes", [XI, f'{XI} xml:base="sub/"'])
def test_a_moved_include_still_means_its_file(open_book, attributes):
    main = book(chapter("1", include("p.xml"), attributes) + chapter("2")).replace(
        f"book {XI}", "book"
    )
    desk = open_book(
        {"main.xml": main, "p.xml": "<para>top</para>", "sub/p.xml": "<para>sub</para>"}
    )
    desk.chapters[1].items.append(desk.chapters[0].items.pop())
    assert desk.save() == {"main.xml"}
    assert as_lxml_reads(desk.main) == as_we_hold(desk.document)
    assert ("p.xml" in desk.text("main.xml")) == (attributes == XI)


def test_a_new_root_keeps_the_references(desk, manual):
    desk.document.root = manual.Book(title=manual.Title("New"), chapters=desk.chapters)
    assert desk.save() == {"main.xml"}
    assert "<chapter" not in desk.text("main.xml")
    assert manual.load(desk.main, includes=desk.folder) == desk.document


@pytest.mark.filterwarnings("ignore")
def test_an_undeclared_entity_cannot_move_to_a_file_without_a_dtd(open_book):
    main = '<!DOCTYPE book SYSTEM "book.dtd">' + book(
        chapter("1", "<para>&odd;</para>") + include("two.xml")
    )
    desk = open_book({"main.xml": main, "two.xml": chapter("2")})
    desk.chapters[1].items.append(desk.chapters[0].items.pop())
    assert "two.xml: the entity &odd; is not declared" in desk.refusal()


def test_text_put_in_an_empty_fallback_is_not_lost(open_book):
    nothing = '<xi:include href="no.txt" parse="text"><xi:fallback/></xi:include>'
    desk = open_book(
        {"main.xml": book(chapter("1", f"<listing>a{nothing}b</listing>"))}
    )
    for text in ("axb", "xy", "ay", "xb"):
        desk.chapters[0].listings[0].text = text
        desk.save()
        assert as_lxml_reads(desk.main) == as_we_hold(desk.document)


def test_a_chapter_keeps_the_bytes_that_its_encoding_could_spell_otherwise(open_book):
    data = (
        '<?xml version="1.0" encoding="Shift_JIS"?>'
        + chapter("1", "<para>C:\\~</para>")
    ).encode("shift_jis")
    desk = open_book({"main.xml": book(include("one.xml")), "one.xml": data})
    desk.chapters[0].title.text = "€"
    desk.save()
    assert (desk.folder / "one.xml").read_bytes() == data.replace(b">1<", b">&#8364;<")
