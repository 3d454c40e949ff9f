"""An export outlives its format and its bindings.

format-1.tar.xz holds three exports as commit d66b220 wrote them, and in `archive`
their sources, which were then in /archive. format-2.tar.xz likewise holds one
export by commit 2be9589.
"""

import gzip
import itertools
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from dtdbind.errors import DtdbindError
from dtdbind.workers.parallel import Workers
from dtdbind_formats import hsreplay, triplea
from support import bind, peak_memory, run, write

pytest.importorskip("pyarrow")
import pyarrow.parquet as pq

from dtdbind.tools.export import export as export_files


@pytest.fixture(autouse=True)
def format_1(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(filter="data")


def export(package, files, out, **options):
    return export_files(
        package.__name__,
        [*map(Path, files)],
        Path(out),
        workers=Workers(1),
        report=pytest.fail,
        **options,
    )


def exported_and_unchanged(summary):
    return summary.exported, summary.unchanged


def tables(out):
    """Each dataset's columns and rows, with files by their names alone."""
    found = {}
    for folder in Path(out).glob("[!.]*"):
        schemas = [pq.read_schema(path) for path in folder.iterdir()]
        assert all(s.equals(schemas[0], check_metadata=True) for s in schemas)
        rows = [
            r | {"_file": Path(r["_file"]).name}
            for r in pq.read_table(folder).to_pylist()
        ]
        found[folder.name] = schemas[0], sorted(
            rows, key=lambda r: (r["_file"], r["_row"])
        )
    return found


@pytest.mark.parametrize("sources", ["gone", "moved"])
@pytest.mark.parametrize(
    ("package", "out", "pattern", "inherit"),
    [
        (hsreplay, "hsreplay", "*replay.xml", ["ts"]),
        (triplea, "triplea", "*map.xml", []),
    ],
    ids=["hsreplay", "triplea"],
)
def test_format_1_of_a_shipped_binding_becomes_what_a_new_export_is(
    package, out, pattern, inherit, sources
):
    files = sorted(Path("archive").glob(pattern))
    export(package, files, "fresh", inherit=inherit)
    named = files if sources == "moved" else []
    assert export(package, named, out, inherit=inherit).migrated
    assert tables(out) == tables("fresh")
    again = export(package, named, out, inherit=inherit)
    assert (again.migrated, again.exported) == (False, 0)


def test_the_command_fills_in_the_text_of_mixed_content(tmp_path):
    bind(tmp_path, Path("note.dtd").read_text())
    write(tmp_path, {"new.xml": "<note><p>five</p></note>"})
    done = run("export", "--bindings=pkg", "new.xml", "--out=notes")
    assert (done.returncode, "notes: migrated" in done.stderr) == (0, True)
    assert [row["text"] for row in tables("notes")["p"][1]] == [
        "five",
        "One two three four",
        "",
    ]
    assert json.loads(Path("notes/.dtdbind/export.json").read_text())["format"] == 2


OLD = """<!ELEMENT r (Item | t)*> <!ELEMENT Item EMPTY> <!ELEMENT t (#PCDATA)>
<!ATTLIST Item n CDATA #IMPLIED at CDATA #IMPLIED ns NMTOKENS #IMPLIED
  on CDATA #IMPLIED cost CDATA #IMPLIED>"""
NEW = "<!ELEMENT item (#PCDATA)> <!ATTLIST item size CDATA '1'>" + OLD.replace(
    "(#PCDATA)", "(#PCDATA | item)*"
).replace("Item n ", "Item day CDATA #IMPLIED n ")
OLD_TYPES = """[types]
"Item@n" = "int"
"Item@at" = "datetime | time"
"Item@ns" = "int | str"
"Item@on" = "bool"
"Item@cost" = "Decimal"
"""
NEW_TYPES = (
    OLD_TYPES.replace('"int"', '"int | str"') + '"*@day" = "date"\n"*@size" = "int"'
)
DOCUMENT = """<!DOCTYPE r SYSTEM "r.dtd"><r>stray<Item n="1" day="2024-03-09" at="2024-03-09T01:00:00+05:30" odd=""/>
<Item n="many" ns="1 b" on="TRUE" at="12:00:00.0000001" cost="1.50"/><Item ns="" cost="x" n="&what;"/>
<t>a <item size="2">b</item><t>in</t> c<odd>d <item/></odd></t><t>plain</t><t/></r>"""


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    return [
        bind(tmp_path_factory.mktemp("bindings"), dtd, types, roots=["r"])
        for dtd, types in ((OLD, OLD_TYPES), (NEW, NEW_TYPES))
    ]


@pytest.fixture
def outdated(versions, tmp_path):
    """`out` has two batches by the old bindings. Gives the tables by the new ones."""
    write(
        tmp_path,
        {"a.xml": DOCUMENT, "b.xml": "<r><item>x</item></r><r>y</r>", "c.xml": "<r/>"},
    )
    export(versions[0], ["b.xml", "a.xml"], "out")
    export(versions[0], ["c.xml"], "out")
    export(versions[1], ["a.xml", "b.xml", "c.xml"], "fresh")
    return tables("fresh")


def test_what_the_bindings_gain_moves_into_its_place(versions, outdated):
    for name in ("a.xml", "b.xml", "c.xml"):
        os.remove(name)
    export(versions[1], [], "out")
    assert tables("out") == outdated
    items = outdated["Item~2"][1]
    assert [(row["n"], row["n_str"]) for row in items[:2]] == [
        (1, None),
        (None, "many"),
    ]
    assert (str(items[0]["day"]), items[0]["_extra"]) == ("2024-03-09", [("odd", "")])
    assert [row["size"] for row in outdated["item"][1]] == [2, 1, 1]


def test_a_source_that_is_still_there_is_read_again(versions, outdated):
    assert exported_and_unchanged(export(versions[1], ["a.xml"], "out")) == (1, 0)
    assert exported_and_unchanged(export(versions[1], ["a.xml", "b.xml"], "out")) == (
        1,
        1,
    )
    assert tables("out") == outdated


@pytest.mark.parametrize(
    ("dtd", "types", "cause"),
    [
        (
            OLD.replace("<!ELEMENT t (#PCDATA)>", ""),
            OLD_TYPES,
            "<t> is no longer declared",
        ),
        (OLD, OLD_TYPES.replace("int | str", "int"), "ns_str of <Item> would be lost"),
        (OLD, OLD_TYPES.replace("bool", "int"), "on of <Item> would become int64"),
    ],
)
def test_bindings_that_lose_something_are_refused(
    outdated, tmp_path, dtd, types, cause
):
    before = tables("out")
    with pytest.raises(DtdbindError, match=cause):
        export(bind(tmp_path, dtd, types), ["a.xml"], "out")
    assert tables("out") == before


@pytest.mark.parametrize("dataset", ["Item", "r"])
def test_an_export_with_deleted_rows_is_not_migrated(versions, outdated, dataset):
    shutil.rmtree(f"out/{dataset}")
    before = tables("out")
    with pytest.raises(DtdbindError, match=r"rows of .*\.xml were deleted; choose"):
        export(versions[1], ["a.xml"], "out")
    assert tables("out") == before


def test_format_2_recognises_its_sources_after_a_move(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-2.tar.xz")) as archive:
        archive.extractall("two", filter="data")
    package, sources = bind(tmp_path, Path("note.dtd").read_text()), Path("two/archive")
    before = tables("two/notes")
    assert export(package, [], "two/notes").missing == 3
    assert tables("two/notes") == before
    plain = sources / "plain.xml"
    (sources / "plain.xml.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    (sources / "packed.xml.gz").rename(sources / "renamed.xml.gz")
    summary = export(package, sources.glob("*.xml*"), "two/notes", includes=sources)
    assert summary.missing == 0
    texts = [row["text"] for row in tables("two/notes")["p"][1]]
    assert texts == ["included", "plain", "packed"]


@pytest.mark.parametrize("killed", [False, True], ids=["interrupted", "killed"])
def test_a_migration_may_stop_at_any_step(tmp_path, monkeypatch, killed):
    package = bind(tmp_path, Path("note.dtd").read_text())
    export(package, ["archive/note.xml"], "fresh")
    for step in itertools.count():
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("notes", "out")
        steps = itertools.count()

        def counting(change, step=step, steps=steps):
            def counted(*arguments, **options):
                change(*arguments, **options)
                if next(steps) == step:
                    if killed:  # nothing that follows may leave a trace
                        shutil.copytree("out", "frozen")
                    raise KeyboardInterrupt

            return counted

        with monkeypatch.context() as patch:
            for name in ("replace", "unlink", "fsync"):
                patch.setattr(os, name, counting(getattr(os, name)))
            try:
                export(package, [], "out")
                break
            except KeyboardInterrupt:
                pass
        if killed:
            shutil.rmtree("out")
            os.rename("frozen", "out")
        export(package, [], "out")
        assert tables("out") == tables("fresh")
    assert step > 20


def test_memory_does_not_grow_with_a_migrated_file(versions, tmp_path, monkeypatch):
    monkeypatch.setattr("dtdbind.tools.export.parts._BUFFER_BYTES", 2**16)
    peaks = []
    for count in (1, 2_000, 20_000):
        write(tmp_path, {"in.xml": f"<r>{'<t>some more text</t>' * count}</r>"})
        export(versions[0], ["in.xml"], out := str(count))
        peaks.append(peak_memory(export, versions[1], [], out))
        assert pq.read_table(f"{out}/t")["_position"].to_pylist() == [*range(count)]
    assert peaks[2] < 2 * peaks[1]
