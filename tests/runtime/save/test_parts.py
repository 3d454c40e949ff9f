"""Saving a document of several files."""

import copy
import io
import itertools
import os
import pickle
from html import escape
from unittest.mock import Mock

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
        self.manual = manual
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

    def reloaded(self, name="main.xml"):
        return self.manual.load(self.folder / name, includes=self.folder)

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
    "order", [(0, 2, 1, 3), (0, 3, 1, 2), (0, 2, 3, 1), (0, 1, 2), (1, 0, 2, 3)]
)
def test_the_outermost_elements_of_a_file_stay_as_they_are(desk, order):
    items = desk.chapters[0].items
    items[:] = [items[index] for index in order]
    assert "paras.xml: not saved: the edits add, remove or move" in desk.refusal()
    assert desk.save("copy.xml") == {"copy.xml"}
    assert desk.reloaded("copy.xml") == desk.document


def test_a_new_element_does_not_take_the_place_of_one_in_a_file(desk, manual):
    desk.chapters[0].items[2] = manual.Para(children=["new"])
    assert "paras.xml: not saved" in desk.refusal()


@pytest.mark.parametrize("place", [1, 4])
def test_an_element_beside_those_of_a_file_goes_beside_its_reference(
    desk, manual, place
):
    desk.chapters[0].items.insert(place, manual.Para(children=["new"], role="usual"))
    desk.chapters[0].items[3].children = ["edited"]
    assert desk.save() == {"one.xml", "paras.xml"}
    assert [line.strip("+ \n") for line in desk.changes("one.xml")] == [
        "<para>new</para>"
    ]
    assert desk.reloaded() == desk.document


@pytest.mark.parametrize("order", itertools.permutations(range(4)), ids=str)
def test_moving_chapters_never_changes_their_files(open_book, order):
    main = book(
        "&ab;" + include("c.xml") + chapter("d"), '<!ENTITY ab SYSTEM "ab.xml">'
    )
    files = {
        "main.xml": main,
        "ab.xml": chapter("a") + chapter("b"),
        "c.xml": chapter("c"),
    }
    desk = open_book(files)
    desk.chapters[:] = [desk.chapters[index] for index in order]
    try:
        assert desk.save() <= {"main.xml"}
    except ValueError:
        assert order.index(1) != order.index(0) + 1
        assert "ab.xml: not saved" in desk.refusal()
    else:
        assert desk.reloaded() == desk.document
        assert include("c.xml") in desk.text("main.xml")


def test_an_element_moved_out_of_running_text_leaves_its_file(open_book):
    main = book(chapter("1", "<para>a&e;b</para><para/>"), '<!ENTITY e SYSTEM "e.xml">')
    desk = open_book({"main.xml": main, "e.xml": "<em>x</em>\n"})
    first, second = desk.chapters[0].paras
    second.children.append(first.children.pop(1))
    assert desk.save() == {"main.xml"}
    assert desk.reloaded() == desk.document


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


VERSIONS = {
    "xinclude": include("VERSION", 'parse="text"'),
    "entity": "&version;",
    "fallback": '<xi:include href="no" parse="text"><xi:fallback>1.0</xi:fallback></xi:include>',
}


@pytest.fixture(params=VERSIONS)
def versioned(open_book, request):
    title = f"Version {VERSIONS[request.param]} notes"
    main = book(chapter(title), '<!ENTITY version SYSTEM "VERSION">')
    return open_book({"main.xml": main, "VERSION": "1.0"}), VERSIONS[request.param]


@pytest.mark.parametrize(
    "new", ["Release {} guide", "{}", "Version {}b notes", "Version v{} notes", "<{}&"]
)
def test_an_edit_beside_included_text_keeps_the_reference(versioned, new):
    desk, reference = versioned
    desk.chapters[0].title.text = new.format("1.0")
    assert desk.save() == {"main.xml"}
    assert f"<title>{escape(new).format(reference)}</title>" in desk.text("main.xml")


@pytest.mark.parametrize(
    "new", ["Handbook", "Version 2.0 notes", "Version 1.5.0 notes", ""]
)
def test_an_edit_inside_included_text_is_refused(versioned, new):
    desk, reference = versioned
    desk.chapters[0].title.text = new
    name = "main.xml" if "fallback" in reference else "VERSION"
    assert f"{name}: not saved: an edit lies in" in desk.refusal()
    assert desk.save("copy.xml") == {"copy.xml"}
    assert desk.reloaded("copy.xml") == desk.document


def test_a_new_element_replaces_one_that_holds_included_text(versioned, manual):
    desk, _ = versioned
    desk.chapters[0].title = manual.Title("Handbook")
    assert desk.save() == {"main.xml"}


def test_lines_added_around_a_listing_stay_out_of_its_file(desk):
    desk.chapters[1].listings[0].text = "first\na < b\nlast\n"
    assert desk.save() == {"sub/two.xml"}
    assert desk.reloaded() == desk.document


def test_an_entity_with_running_text_is_read_only(open_book, manual):
    main = book(chapter("1", "<para>&e;</para>"), '<!ENTITY e SYSTEM "e.xml">')
    desk = open_book({"main.xml": main, "e.xml": "a<em>b</em>c"})
    (para,) = desk.chapters[0].paras
    para.children[:] = [manual.Em(), "(a", para.children[1], "c)", manual.Em()]
    assert desk.save() == {"main.xml"}
    assert "<para><em/>(&e;)<em/></para>" in desk.text("main.xml")
    para.children[2].children = ["new"]
    assert "e.xml: not saved: an edit lies in text" in desk.refusal()


def failing_rename(monkeypatch, failures, error):
    """Make the renames with these numbers fail."""
    replace, calls = os.replace, itertools.count(1)

    def fail(source, target):
        if next(calls) in failures:
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail)


def move_a_paragraph(desk):
    desk.document.root.title.text = "New"
    desk.chapters[1].items.append(desk.chapters[0].items.pop(0))


@pytest.mark.parametrize(
    "error", [PermissionError(1, "no"), KeyboardInterrupt()], ids=repr
)
@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("failure", [1, 2, 3])
def test_a_failed_rename_puts_every_file_back(
    desk, monkeypatch, failure, has_links, error
):
    move_a_paragraph(desk)
    failing_rename(monkeypatch, {failure}, error)
    if not has_links:
        monkeypatch.setattr(os, "link", Mock(side_effect=OSError))
    with pytest.raises((OSError, KeyboardInterrupt)):
        desk.save()
    assert {name: desk.text(name) for name in snapshot(desk.folder)} == FILES
    assert desk.save() == {"main.xml", "one.xml", "sub/two.xml"}
    assert desk.reloaded() == desk.document


def test_a_file_that_cannot_be_put_back_keeps_its_backup(desk, monkeypatch):
    move_a_paragraph(desk)
    failing_rename(monkeypatch, {2, 3}, PermissionError(1, "no"))
    with pytest.raises(OSError) as caught:
        desk.save()
    (backup,) = desk.folder.rglob("*.bak")
    assert backup.read_bytes().decode() == FILES["sub/two.xml"]
    assert str(backup) in caught.value.__notes__[0]


def test_a_kill_at_any_rename_would_lose_nothing(desk, monkeypatch):
    move_a_paragraph(desk)
    replace, states = os.replace, []

    def look_and_replace(source, target):
        states.append({name: desk.text(name) for name in snapshot(desk.folder)})
        replace(source, target)

    monkeypatch.setattr(os, "replace", look_and_replace)
    desk.save()
    assert len(states) == 3
    for state in states:
        assert set(FILES.values()) <= set(state.values())
        assert "<para>&name;" in state["one.xml"] or "Main" in state["sub/two.xml"]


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


def test_an_unedited_copy_of_a_saved_chapter_puts_its_file_back(desk):
    earlier = copy.deepcopy(desk.chapters[0])
    desk.chapters[0].title.text = "Edited"
    desk.save()
    desk.chapters[0] = earlier
    desk.save()
    assert desk.reloaded() == desk.document


def test_a_copy_in_another_folder_needs_no_other_file(desk, manual):
    assert desk.save("../far.xml") == set()
    assert manual.load(desk.folder / "../far.xml", strict=True) == desk.document


def test_a_book_is_not_saved_over_its_own_chapter(desk):
    assert "the document includes this file" in desk.refusal("one.xml")


@pytest.mark.parametrize(
    "second",
    [
        include("one.xml"),
        include("link.xml"),
        "&one;",
        include("one.xml", 'xpointer="element(/1)"'),
    ],
)
def test_a_file_that_is_used_twice_is_read_only(open_book, tmp_path, second):
    (tmp_path / "book").mkdir()
    (tmp_path / "book/link.xml").symlink_to("one.xml")
    main = book(include("one.xml") + second, '<!ENTITY one SYSTEM "one.xml">')
    desk = open_book({"main.xml": main, "one.xml": chapter("1")})
    desk.chapters[0].title.text = "2"
    assert f"more than once; load {desk.folder / 'one.xml'} itself" in desk.refusal()
    assert desk.save("copy.xml") == {"copy.xml"}
    assert as_lxml_reads(desk.folder / "copy.xml") == as_we_hold(desk.document)


def test_the_target_of_a_pointer_may_move_but_is_read_only(open_book):
    library = book(chapter("1", "", 'id="a"') + chapter("2", "", 'id="b"'))
    main = book(include("all.xml", 'xpointer="b"') + chapter("3"))
    desk = open_book({"main.xml": main, "all.xml": library})
    desk.chapters.reverse()
    assert desk.save() == {"main.xml"}
    assert 'xpointer="b"' in desk.text("main.xml")
    desk.document.rename(desk.chapters[1], "a")
    assert (
        f"a pointer includes; load {desk.folder / 'all.xml'} itself" in desk.refusal()
    )


def test_a_fallback_is_read_only(open_book, manual):
    fallback = f"<xi:fallback>{chapter('1')}{chapter('2')}</xi:fallback>"
    reference = f'<xi:include href="no.xml">{fallback}</xi:include>'
    desk = open_book({"main.xml": book(reference)})
    desk.chapters.append(manual.Chapter(title=manual.Title("3")))
    assert desk.save() == {"main.xml"}
    assert reference in desk.text("main.xml")
    desk.chapters[0].title.text = "New"
    assert "main.xml without includes=" in desk.refusal()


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
    desk.chapters[0].paras[0].children = ["y"]
    assert "change what a pointer in the document selects" in desk.refusal()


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
