"""Running an export: bad files, interruptions, and running it again."""

import bz2
import gzip
import itertools
import json
import lzma
import os
import pickle
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import support
from dtdbind.errors import DtdbindError
from dtdbind.workers.documents import find_documents
from dtdbind.workers.parallel import Workers
from support import SAMPLES, run, write

pq = pytest.importorskip("pyarrow.parquet")
exporting = import_module("dtdbind.tools.export")

DTD = "<!ELEMENT r (a*)> <!ELEMENT a EMPTY> <!ATTLIST a n CDATA #REQUIRED>"
TYPES = '[types]\n"a@n" = "int"'


def document(*numbers):
    return "<r>" + "".join(f'<a n="{n}"/>' for n in numbers) + "</r>"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bindings")
    return folder, support.bind(folder, DTD, TYPES)


@pytest.fixture
def export(home, tmp_path, monkeypatch):
    """Export in this process, from a working directory that has three files in `in`."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {f"in/{n}.xml": document(n) for n in (1, 2, 3)})

    def export(*paths, bindings=home[1], out="out", report=pytest.fail, **options):
        files = find_documents(map(Path, paths))
        return exporting.export(
            bindings.__name__,
            files,
            Path(out),
            workers=Workers(1),
            report=report,
            **options,
        )

    return export


@pytest.fixture
def command(home, export):
    shutil.copytree(home[0] / "pkg", "pkg")
    return lambda *arguments: run("export", "--bindings=pkg", "--out=out", *arguments)


def exported_and_unchanged(summary):
    return summary.exported, summary.unchanged


def numbers(out="out"):
    return sorted(pq.read_table(f"{out}/a")["n"].to_pylist())


def roots(out="out"):
    return sorted(Path(f).name for f in pq.read_table(f"{out}/r")["_file"].to_pylist())


def test_bad_files_are_reported_and_the_rest_go_on(command, tmp_path):
    bad = {
        "in/1-cut.xml": '<r><a n="8"/>\n<a n="9"/><a',
        "in/2-other.xml": "<other/>",
        "in/2-deep.xml": "<r>" * 1001 + "</r>" * 1001,
        "in/2-zip.xml.gz": gzip.compress(document(7).encode())[:-9],
    }
    write(tmp_path, bad | {"in/4.xml.gz": gzip.compress(document(4, "x").encode())})
    done = command("in", "absent.xml")
    assert done.returncode == 1
    *failures, warning, summary = done.stderr.splitlines()
    assert {line.split(":")[0] for line in failures} == {*bad, "absent.xml"}
    assert failures[0].startswith("in/1-cut.xml:2:")
    assert warning.startswith("warning: 1 value did not fit")
    assert summary == "out: exported 4 files in 9 rows, 5 failed"
    assert pq.read_table("out/a")["n"].to_pylist() == [1, 2, 3, 4, None]


def test_a_file_that_fails_late_leaves_no_row(export, tmp_path, monkeypatch):
    monkeypatch.setattr("dtdbind.tools.export.parts._BUFFER_BYTES", 2**16)
    write(tmp_path, {"in/2.xml": document(*range(30_000))[:-1]})
    failures = []
    assert export("in", report=failures.append).rows == 4
    assert (len(failures), numbers()) == (1, [1, 3])


def test_running_again_duplicates_no_row(export, tmp_path):
    export("in/1.xml", "in/2.xml")
    assert exported_and_unchanged(export("in/1.xml", "in/2.xml")) == (0, 2)
    os.symlink("in", "link")
    assert exported_and_unchanged(
        export("link", tmp_path / "in", "in/../in/1.xml")
    ) == (1, 2)
    assert numbers() == [1, 2, 3]


def test_a_changed_file_replaces_its_rows_alone(export, tmp_path):
    export("in")
    os.remove("in/1.xml")
    write(tmp_path, {"in/2.xml": document(20, 21)})
    assert exported_and_unchanged(export("in")) == (1, 1)
    assert (numbers(), roots()) == ([1, 3, 20, 21], ["1.xml", "2.xml", "3.xml"])
    write(tmp_path, {"in/2.xml": "<r>", "in/3.xml": document(30)})
    failures = []
    assert export("in", report=failures.append).failed == 1
    assert failures[0].endswith("(its earlier rows are kept)")
    assert numbers() == [1, 20, 21, 30]
    write(tmp_path, {"in/3.xml": document(3)})
    write(tmp_path, {"in/2.xml": document(2)})
    export("in")
    assert numbers() == [1, 2, 3]


def test_a_lost_dataset_is_written_again(export):
    export("in")
    shutil.rmtree("out/a")
    export("in/1.xml")
    export("in")
    assert (numbers(), roots()) == ([1, 2, 3], ["1.xml", "2.xml", "3.xml"])


def test_many_small_files_share_their_parts_whatever_the_jobs(command, tmp_path):
    write(tmp_path, {f"more/{n}.xml": document(n) for n in range(4, 2500)})
    assert command("more", "--jobs=2").returncode == 0
    assert 2 < len(os.listdir("out/a")) < 6
    assert (
        "3 files in 6 rows, 2,496 unchanged" in command("in", "more", "--jobs=3").stderr
    )
    assert numbers() == list(range(1, 2500))


def test_a_files_name_need_not_be_utf8(export):
    try:
        os.rename("in/1.xml", b"in/\xff.xml")
    except OSError:
        pytest.skip("this file system refuses such names")
    export("in")
    assert export("in").unchanged == 3
    assert export("in/2.xml", prune=True).missing == 0
    assert roots() == ["2.xml", "3.xml", "\\xff.xml"]


@pytest.mark.parametrize("killed", [False, True], ids=["interrupted", "killed"])
def test_a_run_may_stop_at_any_step(export, tmp_path, monkeypatch, killed):
    def run_until(step):
        """Whether the run was stopped, just after changing the disk for the step'th time."""
        steps = itertools.count()

        def counting(change):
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
                export("in")
            except KeyboardInterrupt:
                return True
        return False

    export("in", out="before")
    write(tmp_path, {"in/2.xml": document(20), "in/4.xml": document(4)})
    for start in (None, "before"):
        for step in itertools.count():
            shutil.rmtree("out", ignore_errors=True)
            if start:
                shutil.copytree(start, "out")
            if not run_until(step):
                break
            if killed:
                shutil.rmtree("out")
                os.rename("frozen", "out")
            for part in Path("out").rglob("*.parquet"):
                pq.read_table(part)
            if Path("out/r/schema.parquet").exists():
                assert len(roots()) == len(set(roots()))
            if start and not killed:
                assert numbers() in ([1, 2, 3], [1, 3, 4, 20])
            export("in")
            assert (numbers(), len(roots())) == ([1, 3, 4, 20], 4)
            assert not Path("out/.dtdbind/staging").exists()
        assert step > 8


def test_an_export_made_otherwise_is_refused(export, bind):
    export("in")
    with pytest.raises(DtdbindError, match="made with no --inherit; choose another"):
        export("in", inherit=["n"])
    with pytest.raises(DtdbindError, match="the column n of <a> would become string"):
        export("in", bindings=bind(DTD))
    manifest = Path("out/.dtdbind/export.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 3}))
    with pytest.raises(DtdbindError, match="in format 3, and this dtdbind writes 2"):
        export("in")
    manifest.write_text("[")
    with pytest.raises(DtdbindError, match=r"export\.json: .* damaged"):
        export("in")
    assert numbers() == [1, 2, 3]


def test_a_foreign_folder_or_a_file_is_left_alone(export):
    with pytest.raises(DtdbindError, match="in: this folder is not empty"):
        export("in", out="in")
    with pytest.raises(DtdbindError, match="this is a file"):
        export("in", out="in/1.xml")
    assert sorted(os.listdir("in")) == ["1.xml", "2.xml", "3.xml"]


def test_two_runs_cannot_write_at_once(export, command, monkeypatch):
    seen = []

    def meanwhile(items, total, label):
        seen.append(command("in"))
        return items

    monkeypatch.setattr(exporting, "progress", meanwhile)
    export("in")
    assert seen[0].returncode == 2
    assert "another export is writing here" in seen[0].stderr
    assert numbers() == [1, 2, 3]


def test_workers_with_other_bindings_or_storage_refuse(home, tmp_path):
    schema = exporting.export_schema_of(home[1].__name__, ())
    with pytest.raises(DtdbindError, match="differ from the command's"):
        pickle.loads(pickle.dumps(schema._replace(fingerprint="other")))
    with pytest.raises(DtdbindError, match="storage that the workers share"):
        exporting.export_batch(schema, tmp_path / "absent", None, [])


def test_the_missing_extra_is_named(tmp_path):
    write(tmp_path, {"pyarrow.py": "raise ImportError"})
    arguments = "--bindings=dtdbind_formats.hsreplay", SAMPLES / "replay.xml", "--out=o"
    done = run("export", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert "pip install pyarrow" in done.stderr


def test_an_export_made_with_the_roots_in_the_order_of_the_dtd_goes_on(
    export, tmp_path
):
    dtd = f"<!ELEMENT spare EMPTY>{DTD}"
    before = support.bind(tmp_path / "old", dtd, TYPES, roots=["spare", "r"])
    export("in/1.xml", bindings=before)
    export("in", bindings=support.bind(tmp_path / "new", dtd, TYPES))
    assert numbers() == [1, 2, 3]


def paths(out="out"):
    files = pq.read_table(f"{out}/a")["_file"].to_pylist()
    return sorted(Path(file).relative_to(Path.cwd()).as_posix() for file in files)


@pytest.mark.parametrize("how", ["renamed", "copied and deleted", "linked"])
def test_a_moved_folder_keeps_its_rows(export, how):
    export("in")
    if how == "copied and deleted":
        shutil.copytree("in", "new", copy_function=shutil.copyfile)
        shutil.rmtree("in")
    else:
        os.rename("in", "new")
    if how == "linked":
        os.symlink("new", "in")
    summary = export("new")
    assert (summary.exported, summary.unchanged, summary.moved) == (3, 0, 3)
    assert (numbers(), paths()) == ([1, 2, 3], ["new/1.xml", "new/2.xml", "new/3.xml"])
    assert exported_and_unchanged(export("new")) == (0, 3)


def test_a_deleted_folder_keeps_its_rows_until_they_are_pruned(command, tmp_path):
    write(tmp_path, {"all/jan/key.xml": document(0), "all/jan/data.xml": document(1)})
    command("all")
    shutil.rmtree("all/jan")
    write(tmp_path, {"all/feb/key.xml": document(0), "all/feb/data.xml": document(2)})
    assert command("all").stderr == (
        "out: exported 2 files in 4 rows (1 file had moved);"
        " 1 source no longer exists (rows kept; --prune drops them)\n"
    )
    assert (command().returncode, numbers()) == (2, [0, 1, 2])
    assert "1 source no longer exists (rows dropped)" in command("--prune").stderr
    assert paths() == ["all/feb/data.xml", "all/feb/key.xml"]
    assert "no longer" not in command("all").stderr


def test_pruning_spares_what_moved_or_is_only_out_of_reach(export, monkeypatch):
    export("in")
    os.rename("in/1.xml", "1.xml")
    os.remove("in/2.xml")
    stat = os.stat

    def guarded(path, **options):
        if str(path).endswith("3.xml"):
            raise PermissionError
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", guarded)
    assert export("1.xml", prune=True).missing == 1
    assert paths() == ["1.xml", "in/3.xml"]


def test_compressing_a_file_doubles_nothing(export):
    export("in")
    old = Path("in/1.xml")
    for name, compress in (
        ("1.xml.gz", gzip.compress),
        ("renamed.xml.xz", lzma.compress),
        ("renamed.xml", bytes),
    ):
        old.unlink()
        (old := Path("in", name)).write_bytes(compress(document(1).encode()))
        assert export("in").missing == 0
        assert paths() == sorted([f"in/{name}", "in/2.xml", "in/3.xml"])


def test_an_edited_file_is_known_through_a_link_at_its_old_path(export, tmp_path):
    export("in")
    os.rename("in", "new")
    os.symlink("new", "in")
    write(tmp_path, {"new/1.xml": document(9)})
    export("in")
    assert numbers() == [2, 3, 9]


def test_without_a_change_time_the_content_is_compared(export, tmp_path, monkeypatch):
    monkeypatch.setattr("dtdbind.tools.export.sources._HAS_CHANGE_TIME", False)
    for module in ("dtdbind.tools.export.sources", "dtdbind.tools.export.parts"):
        monkeypatch.setattr(f"{module}.stamp_of", lambda file: "17 1 1")
    export("in")
    write(tmp_path, {"in/1.xml": document(9)})
    assert exported_and_unchanged(export("in")) == (1, 2)
    assert numbers() == [2, 3, 9]


def test_more_datasets_than_open_files(bind, export, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("dtdbind.tools.export.parts._BUFFER_BYTES", 2**16)
    names = [f"e{number}" for number in range(300)]
    dtd = f"<!ELEMENT r ({'|'.join(names)})*>"
    package = bind(dtd + "".join(f"<!ELEMENT {name} (#PCDATA)>" for name in names))
    elements = "".join(f"<{name}>{'x' * 200}</{name}>" for name in names)
    write(tmp_path, {"wide.xml": f"<r>{elements * 5}</r>"})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        export("wide.xml", bindings=package)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert pq.read_table("out/e299")["text"].to_pylist() == ["x" * 200] * 5


def test_a_copy_is_a_new_file_and_so_is_a_namesake(export, tmp_path):
    export("in")
    shutil.copy2("in/1.xml", "in/copy.xml")
    os.remove("in/2.xml")
    write(tmp_path, {"later/2.xml": document(7)})
    os.rename("in/3.xml", "later/3.xml")
    export("in", "later")
    assert numbers() == [1, 1, 2, 3, 7]


def test_reading_a_copy_again_spares_the_rows_of_its_deleted_original(export):
    shutil.copy("in/1.xml", "in/copy.xml")
    export("in")
    os.remove("in/1.xml")
    os.utime("in/copy.xml", (1, 1))
    assert export("in").missing == 1
    assert numbers() == [1, 1, 2, 3]


def test_a_file_may_be_moved_over_another(export):
    export("in")
    os.rename("in/1.xml", "in/2.xml")
    export("in")
    assert (numbers(), paths()) == ([1, 3], ["in/2.xml", "in/3.xml"])


def test_compressed_files_in_a_folder_are_read(export, tmp_path):
    packed = {
        "in/4.xml.bz2": bz2.compress(document(4).encode()),
        "in/5.xml.xz": lzma.compress(document(5).encode()),
    }
    write(tmp_path, packed)
    export("in")
    assert numbers() == [1, 2, 3, 4, 5]


def test_a_bad_document_after_good_ones_fails_its_whole_file(export, tmp_path):
    write(tmp_path, {"in/2.xml": document(20) + document(21) + "<other/>"})
    assert export("in", report=print).failed == 1
    assert numbers() == [1, 3]


XI = 'xmlns:xi="http://www.w3.org/2001/XInclude"'
BOOK = {
    "book/main.xml": f'<!DOCTYPE r [<!ENTITY one SYSTEM "one.ent">]><r>&one;<xi:include {XI} href="two.part"/></r>',
    "book/one.ent": '<a n="1"/>',
    "book/two.part": '<a n="2"/>',
}


def test_a_change_to_an_included_file_is_a_change(command, tmp_path):
    write(tmp_path, BOOK)
    assert "exported 1 file in 3 rows" in command("book", "--includes=book").stderr
    assert "1 unchanged" in command("book", "--includes=book").stderr
    for name, number, expected in (
        ("one.ent", 10, [2, 10]),
        ("two.part", 20, [10, 20]),
    ):
        write(tmp_path, {f"book/{name}": f'<a n="{number}"/>'})
        command("book", "--includes=book")
        assert numbers() == expected
    assert (command("book", "--includes=typo").returncode, numbers()) == (2, [10, 20])
    os.rename("book", "moved")
    command("moved", "--includes=moved")
    assert paths() == ["moved/main.xml"] * 2


def test_a_file_that_includes_other_content_is_another_file(export, tmp_path):
    write(tmp_path, BOOK)
    export("book", includes=tmp_path)
    os.rename("book", "sequel")
    write(tmp_path, {"sequel/two.part": '<a n="3"/>'})
    assert export("sequel", includes=tmp_path).missing == 1
    assert numbers() == [1, 1, 2, 3]


def test_a_file_is_read_again_once_it_can_have_what_it_includes(export, tmp_path):
    fallback = '<xi:fallback><a n="0"/></xi:fallback>'
    write(
        tmp_path,
        {
            "main.xml": f'<r><xi:include {XI} href="late.xml">{fallback}</xi:include></r>'
        },
    )
    export("main.xml")
    assert pq.read_table("out/@undeclared").num_rows == 2
    export("main.xml", includes=tmp_path)
    assert (numbers(), pq.read_table("out/@undeclared").num_rows) == ([0], 0)
    write(tmp_path, {"late.xml": '<a n="9"/>'})
    export("main.xml", includes=tmp_path)
    assert numbers() == [9]
