"""A package, dictionaries and an export from before fields were renamed.

former-names.tar.xz holds book.dtd and two documents, with what commit 2be9589 made
of them: the package `book`, dictionaries.json and the folder `export`.
"""

import ast
import json
import tarfile
from pathlib import Path

import pytest

import support
from support import run, write

PINS = """[names]
"book/(p)" = "items"
"book/(note)" = "items_2"
"*@title" = "title"
"*@rows" = "rows"
"sec@form" = "form"
"sec/form" = "forms"
"sec/title" = "titles"
"""


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(Path(__file__).with_name("former-names.tar.xz")) as archive:
        archive.extractall(filter="data")


@pytest.fixture
def book(tmp_path, stored):
    return support.bind(tmp_path, Path("book.dtd").read_text())


def renames(*options):
    lines = run("generate", "book.dtd", "--out=book", *options).stdout.splitlines()
    return sorted(line.partition("breaks: ")[2] for line in lines if "renamed" in line)


def test_generate_lists_each_rename(tmp_path):
    write(tmp_path, {"book.toml": PINS})
    renames("--settings=book.toml")
    assert renames() == [
        "Book.items: renamed to block_items",
        "Book.items_2: renamed to back_items",
        "Book.title: renamed to title_attribute",
        "Book.title_element: renamed to title",
        "Sec.form: renamed to form_attribute",
        "Sec.forms: renamed to form",
        "Sec.titles: renamed to title",
        "Table.rows: renamed to rows_attribute",
        "Table.rows_element: renamed to rows",
        "Table.title: renamed to title_attribute",
        "Table.title_element: renamed to title",
    ]


def test_no_rename_is_left_out_of_a_long_summary(tmp_path):
    def dtd(model):
        parents = "".join(f"<!ELEMENT e{number} {model}>" for number in range(60))
        write(tmp_path, {"book.dtd": f"{parents}<!ELEMENT head EMPTY>"})

    dtd("(head)")
    renames()
    dtd("(head+)")
    assert len(renames()) == 60


def test_every_former_name_can_be_pinned(tmp_path):
    pinned = support.bind(tmp_path, Path("book.dtd").read_text(), PINS)
    classes = ast.parse(Path("book/model.py").read_text()).body
    members = [
        (cls.name, member.target.id)
        for cls in classes
        if isinstance(cls, ast.ClassDef) and cls.name in ("Book", "Sec", "Table")
        for member in cls.body
        if isinstance(member, ast.AnnAssign)
    ]
    assert ("Book", "items_2") in members
    lost = [m for m in members if not hasattr(getattr(pinned, m[0]), m[1])]
    assert lost == []


@pytest.mark.parametrize("name", ["valid", "drifted"])
def test_a_dictionary_with_former_keys_gives_an_equal_element(book, name):
    data = json.loads(Path("dictionaries.json").read_text())[name]
    loaded = support.quietly(book.load, f"documents/{name}.xml").root
    made = book.Book.from_dict(data)
    assert (made, made.to_xml()) == (loaded, loaded.to_xml())
    assert book.Book.from_dict(made.to_dict()) == loaded


def test_a_current_dictionary_is_not_taken_for_a_former_one(book):
    table = book.Table.from_dict({"title": None, "rows": [{}]})
    assert table.to_xml() == "<table><row/></table>"
    with pytest.raises(book.XmlError, match=r"Table\.title: expected an object"):
        book.Table.from_dict({"title": "a", "title_attribute": "b"})


def test_a_field_that_was_called_find_keeps_its_stored_values(bind):
    rules = bind(
        "<!ELEMENT rules (a, b, c, d)><!ELEMENT find (#PCDATA)>"
        "<!ELEMENT a EMPTY><!ATTLIST a find CDATA #REQUIRED><!ELEMENT b (find)>"
        "<!ELEMENT c (find)><!ATTLIST c find CDATA #REQUIRED>"
        "<!ELEMENT d EMPTY><!ATTLIST d seek CDATA #REQUIRED>",
        '[names]\n"d@seek" = "find"\n',
    )
    stored = {  # as commit 2be9589 wrote it
        "a": {"find": "1"},
        "b": {"find": {"text": "2"}},
        "c": {"find": "3", "find_element": {"text": "4"}},
        "d": {"find": "5"},
    }
    made = rules.Rules.from_dict(stored)
    assert made.to_xml() == (
        '<rules><a find="1"/><b><find>2</find></b>'
        '<c find="3"><find>4</find></c><d seek="5"/></rules>'
    )
    assert (made.a.find_, made.d.find_) == ("1", "5")
    assert made.find(rules.Find) is made.b.find_
    assert rules.Rules.from_dict(made.to_dict()) == made


def test_an_export_migrates_to_the_new_column_names(book, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")

    def rows(out):
        found = {}
        for folder in Path(out).glob("[!.]*"):
            table = parquet.read_table(folder).to_pylist()
            named = [row | {"_file": Path(row["_file"]).name} for row in table]
            found[folder.name] = sorted(named, key=lambda r: (r["_file"], r["_row"]))
        return found

    write(tmp_path, {"new.xml": "<book><title>New</title></book>"})
    run("export", "--bindings=pkg", "documents", "new.xml", "--out=fresh")
    done = run("export", "--bindings=pkg", "new.xml", "--out=export")
    assert (done.returncode, "migrated" in done.stderr) == (0, True)
    assert rows("export") == rows("fresh")
    books = [(row["title_attribute"], row["version"]) for row in rows("export")["book"]]
    assert books == [("Attribute", "3"), (None, "2"), ("Attribute", "2")]


@pytest.mark.parametrize("child", ["items?", "item*"])
def test_a_former_list_is_told_from_a_child_that_took_its_name(bind, child):
    names = ["a", "b", child[:-1]]
    package = bind(
        f"<!ELEMENT r ((a | b)*, {child})>"
        + "".join(f"<!ELEMENT {name} EMPTY>" for name in names)
    )
    stored = {"items": [{"xml_name": "b"}, {"xml_name": "a"}]}
    assert package.R.from_dict(stored).to_xml() == "<r><b/><a/></r>"
