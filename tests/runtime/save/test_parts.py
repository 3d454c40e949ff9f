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


class OpenBook:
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

    def changes(self, name, old=None):
        return line_changes((old or FILES[name]).encode(), self.text(name).encode())


@pytest.fixture
def open_book(manual, tmp_path):
    return lambda files: OpenBook(manual, tmp_path / "book", files)


@pytest.fixture
def opened(open_book):
    return open_book(FILES)


def test_reordering_chapters_reorders_their_references(opened):
    opened.chapters.reverse()
    opened.chapters[1].title.text = "One"
    assert opened.save() == {"main.xml", "one.xml"}
    assert f"{include('sub/two.xml')}\n  &one;\n" in opened.text("main.xml")


def test_removing_a_chapter_leaves_its_file(opened):
    del opened.chapters[1]
    assert opened.save() == {"main.xml"}
    assert opened.changes("main.xml") == [f"-  {include('sub/two.xml')}\n"]


@pytest.mark.parametrize(
    "order", [(0, 2, 1, 3), (0, 3, 1, 2), (0, 2, 3, 1), (0, 1, 2), (1, 0, 2, 3)]
)
def test_the_outermost_elements_of_a_file_stay_as_they_are(opened, order):
    items = opened.chapters[0].items
    items[:] = [items[index] for index in order]
    assert "paras.xml: not saved: the edits add, remove or move" in opened.refusal()
    assert opened.save("copy.xml") == {"copy.xml"}
    assert opened.reloaded("copy.xml") == opened.document


def test_a_new_element_does_not_take_the_place_of_one_in_a_file(opened, manual):
    opened.chapters[0].items[2] = manual.Para(children=["new"])
    assert "paras.xml: not saved" in opened.refusal()


@pytest.mark.parametrize("place", [1, 4])
def test_an_element_beside_those_of_a_file_goes_beside_its_reference(
    opened, manual, place
):
    opened.chapters[0].items.insert(place, manual.Para(children=["new"], role="usual"))
    opened.chapters[0].items[3].children = ["edited"]
    assert opened.save() == {"one.xml", "paras.xml"}
    assert [line.strip("+ \n") for line in opened.changes("one.xml")] == [
        "<para>new</para>"
    ]
    assert opened.reloaded() == opened.document


@pytest.mark.parametrize("order", [*itertools.permutations(range(4))], ids=str)
def test_moving_chapters_never_changes_their_files(open_book, order):
    main = book(
        "&ab;" + include("c.xml") + chapter("d"), '<!ENTITY ab SYSTEM "ab.xml">'
    )
    files = {
        "main.xml": main,
        "ab.xml": chapter("a") + chapter("b"),
        "c.xml": chapter("c"),
    }
    opened = open_book(files)
    opened.chapters[:] = [opened.chapters[index] for index in order]
    try:
        assert opened.save() <= {"main.xml"}
    except ValueError:
        assert order.index(1) != order.index(0) + 1
        assert "ab.xml: not saved" in opened.refusal()
    else:
        assert opened.reloaded() == opened.document
        assert include("c.xml") in opened.text("main.xml")


def test_an_element_moved_out_of_running_text_leaves_its_file(open_book):
    main = book(chapter("1", "<para>a&e;b</para><para/>"), '<!ENTITY e SYSTEM "e.xml">')
    opened = open_book({"main.xml": main, "e.xml": "<em>x</em>\n"})
    first, second = opened.chapters[0].paras
    second.children.append(first.children.pop(1))
    assert opened.save() == {"main.xml"}
    assert opened.reloaded() == opened.document


def test_what_moves_to_another_file_means_the_same_and_takes_its_line_ends(opened):
    para = opened.chapters[0].items.pop(0)
    para.children.append("\nmore")
    opened.chapters[1].items.append(para)
    assert opened.save() == {"one.xml", "sub/two.xml"}
    assert opened.changes("sub/two.xml") == ["+  <para>Main\r\n", "+more</para>\r\n"]


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("edited", [0, 1])
def test_a_copy_never_takes_the_file_of_its_original(opened, place, edited):
    pair = opened.chapters[0], copy.deepcopy(opened.chapters[0])
    opened.chapters.insert(place, pair[1])
    pair[edited].title.text = "Edited"
    assert opened.save() == {"main.xml"} | (set() if edited else {"one.xml"})
    assert ("Edited" in opened.text("main.xml")) == bool(edited)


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
    opened, reference = versioned
    opened.chapters[0].title.text = new.format("1.0")
    assert opened.save() == {"main.xml"}
    assert f"<title>{escape(new).format(reference)}</title>" in opened.text("main.xml")


@pytest.mark.parametrize(
    "new", ["Handbook", "Version 2.0 notes", "Version 1.5.0 notes", ""]
)
def test_an_edit_inside_included_text_is_refused(versioned, new):
    opened, reference = versioned
    opened.chapters[0].title.text = new
    name = "main.xml" if "fallback" in reference else "VERSION"
    assert f"{name}: not saved: an edit lies in" in opened.refusal()
    assert opened.save("copy.xml") == {"copy.xml"}
    assert opened.reloaded("copy.xml") == opened.document


def test_a_new_element_replaces_one_that_holds_included_text(versioned, manual):
    opened, _ = versioned
    opened.chapters[0].title = manual.Title("Handbook")
    assert opened.save() == {"main.xml"}


def test_lines_added_around_a_listing_stay_out_of_its_file(opened):
    opened.chapters[1].listings[0].text = "first\na < b\nlast\n"
    assert opened.save() == {"sub/two.xml"}
    assert opened.reloaded() == opened.document


def test_an_entity_with_running_text_is_read_only(open_book, manual):
    main = book(chapter("1", "<para>&e;</para>"), '<!ENTITY e SYSTEM "e.xml">')
    opened = open_book({"main.xml": main, "e.xml": "a<em>b</em>c"})
    (para,) = opened.chapters[0].paras
    para.children[:] = [manual.Em(), "(a", para.children[1], "c)", manual.Em()]
    assert opened.save() == {"main.xml"}
    assert "<para><em/>(&e;)<em/></para>" in opened.text("main.xml")
    para.children[2].children = ["new"]
    assert "e.xml: not saved: an edit lies in text" in opened.refusal()


def failing_rename(monkeypatch, failures, error):
    """Make the renames with these numbers fail."""
    replace, calls = os.replace, itertools.count(1)

    def fail(source, target):
        if next(calls) in failures:
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail)


def move_a_paragraph(opened):
    opened.document.root.title.text = "New"
    opened.chapters[1].items.append(opened.chapters[0].items.pop(0))


@pytest.mark.parametrize(
    "error", [PermissionError(1, "no"), KeyboardInterrupt()], ids=repr
)
@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("failure", [1, 2, 3])
def test_a_failed_rename_puts_every_file_back(
    opened, monkeypatch, failure, has_links, error
):
    move_a_paragraph(opened)
    failing_rename(monkeypatch, {failure}, error)
    if not has_links:
        monkeypatch.setattr(os, "link", Mock(side_effect=OSError))
    with pytest.raises((OSError, KeyboardInterrupt)):
        opened.save()
    assert {name: opened.text(name) for name in snapshot(opened.folder)} == FILES
    assert opened.save() == {"main.xml", "one.xml", "sub/two.xml"}
    assert opened.reloaded() == opened.document


def test_a_file_that_cannot_be_put_back_keeps_its_backup(opened, monkeypatch):
    move_a_paragraph(opened)
    failing_rename(monkeypatch, {2, 3}, PermissionError(1, "no"))
    with pytest.raises(OSError) as caught:
        opened.save()
    (backup,) = opened.folder.rglob("*.bak")
    assert backup.read_bytes().decode() == FILES["sub/two.xml"]
    assert str(backup) in caught.value.__notes__[0]


def test_a_kill_at_any_rename_would_lose_nothing(opened, monkeypatch):
    move_a_paragraph(opened)
    replace, states = os.replace, []

    def look_and_replace(source, target):
        states.append({name: opened.text(name) for name in snapshot(opened.folder)})
        replace(source, target)

    monkeypatch.setattr(os, "replace", look_and_replace)
    opened.save()
    assert len(states) == 3
    for state in states:
        assert set(FILES.values()) <= set(state.values())
        assert "<para>&name;" in state["one.xml"] or "Main" in state["sub/two.xml"]


@pytest.mark.parametrize("padding", ["", "<!-- licence -->\n"])
def test_the_editing_methods_put_new_nodes_beside_a_reference(
    open_book, manual, padding
):
    main = book("&ab;", '<!ENTITY ab SYSTEM "ab.xml">')
    opened = open_book(
        {"main.xml": main, "ab.xml": (chapter("a") + chapter("b")).join([padding] * 2)}
    )
    document, (first, last) = opened.document, opened.chapters
    document.insert_before(
        first, manual.XmlComment("new"), manual.Chapter(title=manual.Title())
    )
    document.insert_after(last, manual.Index())
    assert opened.save() == {"main.xml"}
    assert opened.changes("main.xml", main) == [
        "+  <!--new-->\n",
        "+  <chapter>\n",
        "+    <title/>\n",
        "+  </chapter>\n",
        "+  <index/>\n",
    ]
    document.insert_after(first, manual.XmlComment("between"))
    assert "ab.xml: not saved" in opened.refusal()


def test_the_editing_methods_write_inside_a_chapter_to_its_file(opened, manual):
    para = opened.chapters[0].paras[1]
    opened.document.wrap_text("a", lambda text: manual.Em(children=[text]), within=para)
    opened.document.insert_after(opened.chapters[1].title, manual.XmlComment("new"))
    assert opened.save() == {"paras.xml", "sub/two.xml"}
    assert opened.reloaded() == opened.document


def test_an_invalid_edit_writes_no_file(opened, manual):
    opened.chapters[1].title.text = "Fine"
    opened.chapters[0].paras[2].children.append(manual.Ref(to="nothing"))
    assert "paras.xml:2:8: <ref> to: no element has the ID" in opened.refusal()


def test_a_read_only_chapter_writes_no_file(opened, monkeypatch):
    for each in opened.chapters:
        each.title.text = "New"
    monkeypatch.setattr(os, "access", lambda path, mode: "two" not in str(path))
    assert "two.xml: cannot write the file: it is read-only" in opened.refusal()


def test_a_chapter_changed_on_disk_counts_only_if_we_changed_it_too(opened):
    write(opened.folder, {"one.xml": chapter("Theirs")})
    opened.chapters[1].title.text = "Ours"
    assert opened.save() == {"sub/two.xml"}
    opened.chapters[0].title.text = opened.document.root.title.text = "Ours"
    assert "one.xml: not saved: the file has changed" in opened.refusal()
    assert opened.save(overwrite=True) == {"main.xml", "one.xml"}


def test_under_another_name_only_edited_parts_are_written_out(opened, manual):
    opened.chapters[0].title.text = "Edited"
    assert opened.save("copy.xml") == {"copy.xml"}
    assert "&paras;" in opened.text("copy.xml") and include(
        "sub/two.xml"
    ) in opened.text("copy.xml")
    assert (
        manual.load(opened.folder / "copy.xml", includes=opened.folder)
        == opened.document
    )
    opened.document.save(file := io.BytesIO())
    assert (
        file.getvalue().decode()
        == opened.document.to_bytes().decode()
        == opened.text("copy.xml")
    )


def test_a_reference_stays_only_while_its_file_holds_what_we_do(opened):
    opened.chapters[0].title.text = "Edited"
    opened.save()
    assert opened.document.to_bytes().decode() == FILES["main.xml"]
    opened.chapters[0].title.text = "1"
    assert b"<title>1</title>" in opened.document.to_bytes()


def test_an_unedited_copy_of_a_saved_chapter_puts_its_file_back(opened):
    earlier = copy.deepcopy(opened.chapters[0])
    opened.chapters[0].title.text = "Edited"
    opened.save()
    opened.chapters[0] = earlier
    opened.save()
    assert opened.reloaded() == opened.document


def test_a_copy_in_another_folder_needs_no_other_file(opened, manual):
    assert opened.save("../far.xml") == set()
    assert manual.load(opened.folder / "../far.xml", strict=True) == opened.document


def test_a_book_is_not_saved_over_its_own_chapter(opened):
    assert "the document includes this file" in opened.refusal("one.xml")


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
    opened = open_book({"main.xml": main, "one.xml": chapter("1")})
    opened.chapters[0].title.text = "2"
    assert (
        f"more than once; load {opened.folder / 'one.xml'} itself" in opened.refusal()
    )
    assert opened.save("copy.xml") == {"copy.xml"}
    assert as_lxml_reads(opened.folder / "copy.xml") == as_we_hold(opened.document)


def test_the_target_of_a_pointer_may_move_but_is_read_only(open_book):
    library = book(chapter("1", "", 'id="a"') + chapter("2", "", 'id="b"'))
    main = book(include("all.xml", 'xpointer="b"') + chapter("3"))
    opened = open_book({"main.xml": main, "all.xml": library})
    opened.chapters.reverse()
    assert opened.save() == {"main.xml"}
    assert 'xpointer="b"' in opened.text("main.xml")
    opened.document.rename(opened.chapters[1], "a")
    assert (
        f"a pointer includes; load {opened.folder / 'all.xml'} itself"
        in opened.refusal()
    )


def test_a_fallback_is_read_only(open_book, manual):
    fallback = f"<xi:fallback>{chapter('1')}{chapter('2')}</xi:fallback>"
    reference = f'<xi:include href="no.xml">{fallback}</xi:include>'
    opened = open_book({"main.xml": book(reference)})
    opened.chapters.append(manual.Chapter(title=manual.Title("3")))
    assert opened.save() == {"main.xml"}
    assert reference in opened.text("main.xml")
    opened.chapters[0].title.text = "New"
    assert "main.xml without includes=" in opened.refusal()


def test_a_pickled_book_still_knows_a_copy_from_its_original(opened):
    opened.chapters.insert(0, copy.deepcopy(opened.chapters[0]))
    opened.document = pickle.loads(pickle.dumps(opened.document))
    opened.document.root.chapters[0].title.text = "Copy"
    assert opened.save() == {"main.xml"}


def test_a_book_that_includes_part_of_itself_keeps_its_edits(open_book):
    main = book(
        chapter("1", '<para xml:id="a">x</para>' + include("main.xml", 'xpointer="a"'))
    )
    opened = open_book({"main.xml": main})
    opened.document.root.title.text = "New"
    assert (opened.save(), opened.save()) == ({"main.xml"}, set())
    assert opened.text("main.xml") == main.replace(">B<", ">New<")
    opened.chapters[0].paras[0].children = ["y"]
    assert "change what a pointer in the document selects" in opened.refusal()


@pytest.mark.parametrize("attributes", [XI, f'{XI} xml:base="sub/"'])
def test_a_moved_include_still_means_its_file(open_book, attributes):
    main = book(chapter("1", include("p.xml"), attributes) + chapter("2")).replace(
        f"book {XI}", "book"
    )
    opened = open_book(
        {"main.xml": main, "p.xml": "<para>top</para>", "sub/p.xml": "<para>sub</para>"}
    )
    opened.chapters[1].items.append(opened.chapters[0].items.pop())
    assert opened.save() == {"main.xml"}
    assert as_lxml_reads(opened.main) == as_we_hold(opened.document)
    assert ("p.xml" in opened.text("main.xml")) == (attributes == XI)


def test_a_new_root_keeps_the_references(opened, manual):
    opened.document.root = manual.Book(
        title=manual.Title("New"), chapters=opened.chapters
    )
    assert opened.save() == {"main.xml"}
    assert "<chapter" not in opened.text("main.xml")
    assert manual.load(opened.main, includes=opened.folder) == opened.document


@pytest.mark.filterwarnings("ignore")
def test_an_undeclared_entity_cannot_move_to_a_file_without_a_dtd(open_book):
    main = '<!DOCTYPE book SYSTEM "book.dtd">' + book(
        chapter("1", "<para>&odd;</para>") + include("two.xml")
    )
    opened = open_book({"main.xml": main, "two.xml": chapter("2")})
    opened.chapters[1].items.append(opened.chapters[0].items.pop())
    assert "two.xml: the entity &odd; is not declared" in opened.refusal()


def test_text_put_in_an_empty_fallback_is_not_lost(open_book):
    nothing = '<xi:include href="no.txt" parse="text"><xi:fallback/></xi:include>'
    opened = open_book(
        {"main.xml": book(chapter("1", f"<listing>a{nothing}b</listing>"))}
    )
    for text in ("axb", "xy", "ay", "xb"):
        opened.chapters[0].listings[0].text = text
        opened.save()
        assert as_lxml_reads(opened.main) == as_we_hold(opened.document)


def test_a_chapter_keeps_the_bytes_that_its_encoding_could_spell_otherwise(open_book):
    data = (
        '<?xml version="1.0" encoding="Shift_JIS"?>'
        + chapter("1", "<para>C:\\~</para>")
    ).encode("shift_jis")
    opened = open_book({"main.xml": book(include("one.xml")), "one.xml": data})
    opened.chapters[0].title.text = "€"
    opened.save()
    assert (opened.folder / "one.xml").read_bytes() == data.replace(
        b">1<", b">&#8364;<"
    )


@pytest.mark.parametrize("pointer", ["p", "element(/1/2)"])
def test_a_file_that_a_pointer_passes_through_is_read_only(manual, tmp_path, pointer):
    pointing = (
        f'<xi:include href="a.xml" xpointer="{pointer}"><xi:fallback/></xi:include>'
    )
    files = {
        "main.xml": book(include("a.xml") + chapter("2", pointing)),
        "a.xml": chapter("1", include("p.xml"), XI),
        "p.xml": '<para id="p">warning</para>',
    }
    opened = OpenBook(manual, tmp_path, files)
    opened.chapters[0].items.clear()
    assert "a file that a pointer passes through" in opened.refusal()


def test_an_edit_may_not_leave_a_pointer_with_only_its_fallback(manual, tmp_path):
    pointing = '<xi:include xpointer="p"><xi:fallback/></xi:include>'
    text = book(chapter("1", '<para id="p"/>') + chapter("2", pointing))
    opened = OpenBook(manual, tmp_path, {"main.xml": text})
    opened.chapters[0].items.clear()
    assert "what a pointer in the document selects" in opened.refusal()


@pytest.mark.parametrize("includes", [None, "."])
def test_a_carriage_return_survives_when_its_entity_is_written_out(manual, includes):
    value = "<para&#13;role='r'>a&#13;b<em><![CDATA[c&#13;d]]></em></para>"
    text = book(chapter("1", "&e;"), f'<!ENTITY e "{value}">')
    document = manual.loads(text, includes=includes)
    before = document.find(manual.Para).to_text()
    assert before.startswith("a\rb")
    document.find(manual.Para).role = "new"
    assert manual.loads(document.to_bytes()).find(manual.Para).to_text() == before


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_save_has_one_file_open_at_a_time(opened, monkeypatch):
    move_a_paragraph(opened)
    counts = []
    monkeypatch.setattr(
        os, "fsync", lambda _: counts.append(len(os.listdir("/dev/fd")))
    )
    opened.save()
    assert counts[0] >= counts[1] >= counts[2]
