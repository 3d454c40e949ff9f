"""`dtdbind convert`, run as a user would."""

import gzip
import json
import os
import subprocess
import sys

import pytest

import support
from dtdbind.tools.convert.json_file import BadFileError, JsonFile
from support import lxml_tree, write

DTD = """
<!ELEMENT log (head?, (entry | mark)*)>
<!ATTLIST log by CDATA #IMPLIED>
<!ELEMENT head (#PCDATA)>
<!ELEMENT entry (#PCDATA | b)*>
<!ATTLIST entry n CDATA #REQUIRED level CDATA "info">
<!ELEMENT mark EMPTY>
<!ELEMENT b (#PCDATA | b)*>
"""
A = '<log by="me"><entry n="1" level="info">é<b>x</b></entry><mark/><entry n="2"/></log>'
ENTRIES = [
    {"n": 1, "level": "info", "children": ["é", {"xml_name": "b", "children": ["x"]}]},
    {"n": 2},
]
LOG = {
    "by": "me",
    "items": [
        {"xml_name": "entry"} | ENTRIES[0],
        {"xml_name": "mark"},
        {"xml_name": "entry"} | ENTRIES[1],
    ],
}
CUT = "<log>" + '<entry n="9"/>' * 10_000 + "<entry"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bindings")
    support.bind(folder, DTD, '[types]\n"entry@n" = "int"')
    return os.environ | {"PYTHONPATH": str(folder)}


@pytest.fixture
def convert(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"a.xml": A})

    def run(arguments, *more, status=0):
        command = ["convert", "--bindings", "pkg", *arguments.split(), *more]
        done = support.run(*command, env=environment)
        assert done.returncode == status, done.stderr
        return done

    return run


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def facts(xml):
    return [
        (e.tag, dict(e.attrib), (e.text or "").strip()) for e in lxml_tree(xml).iter()
    ]


def test_a_document_goes_to_json_and_back(convert, tmp_path):
    convert("--to json a.xml --out a.json")
    assert json.loads((tmp_path / "a.json").read_bytes()) == LOG
    assert facts(convert("--to xml a.json").stdout.encode()) == facts(A)


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_records_go_back_into_their_root(convert, tmp_path, form):
    convert(f"--to {form} --each entry --each Mark a.xml --out r.gz")
    text = gzip.decompress((tmp_path / "r.gz").read_bytes()).decode()
    assert (json.loads if form == "json" else lines)(text) == LOG["items"]
    back = convert("--to xml --each entry --each mark r.gz --root", '<log by="me"/>')
    assert facts(back.stdout.encode()) == facts(A)


def test_records_of_one_kind_have_no_tag(convert, tmp_path):
    done = convert("--to jsonl --each entry a.xml")
    assert (lines(done.stdout), done.stderr) == (ENTRIES, "")
    write(tmp_path, {"r.jsonl": done.stdout})
    assert "pass --each" in convert("--to xml r.jsonl", status=1).stderr
    back = convert("--to xml --each entry r.jsonl").stdout.encode()
    assert [fact[0] for fact in facts(back)] == ["log", "entry", "b", "entry"]


def test_no_record_is_an_empty_array(convert):
    done = convert("--to json --each head a.xml")
    assert (done.stdout, done.stderr) == ("[]\n", "converted 0 records from 1 file\n")


def test_documents_end_to_end_stay_apart(convert, tmp_path):
    write(tmp_path, {"two.xml": A + "<mark/>"})
    convert("--to json two.xml --out two.json")
    documents = [LOG, {"xml_name": "mark"}]
    assert json.loads((tmp_path / "two.json").read_bytes()) == documents
    convert("--to xml two.json --out back.xml")
    assert lines(convert("--to jsonl back.xml").stdout) == documents


def test_what_does_not_fit_the_dtd_is_carried_both_ways(convert, tmp_path):
    xml = '<log k="v"><entry n="x">a\u2028b<i/></entry><head>late</head></log>'
    write(tmp_path, {"odd.xml": xml})
    done = convert("--to jsonl odd.xml --out odd.jsonl")
    assert "warning: odd.xml: 1 unexpected element" in done.stderr
    assert len(lines((tmp_path / "odd.jsonl").read_text("utf-8"))) == 1
    assert facts(convert("--to xml odd.jsonl").stdout.encode()) == facts(xml)


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_a_bad_file_leaves_nothing_among_the_others(convert, tmp_path, form):
    write(tmp_path, {"cut.xml": CUT, "b.xml": A})
    done = convert(f"--to {form} --each entry cut.xml a.xml no.xml b.xml", status=1)
    assert (json.loads if form == "json" else lines)(done.stdout) == ENTRIES * 2
    cut, missing, summary = done.stderr.splitlines()
    assert cut.startswith("cut.xml:1:")
    assert missing.startswith("no.xml: cannot read")
    assert summary == "converted 4 records from 2 files, 2 failed"


def test_bad_json_is_reported_with_its_line_and_path(convert, tmp_path):
    files = {"1.jsonl": '{"n":1}\n\n{"n":"2"}', "2.jsonl": '{"n":3}', "3.json": "[{"}
    write(tmp_path / "in", files)
    done = convert("--to xml --each entry in", status=1)
    assert facts(done.stdout.encode())[1:] == [("entry", {"n": "3"}, "")]
    assert '1.jsonl:3: Entry.n: expected an integer, found "2"' in done.stderr
    assert "3.json:1: not JSON" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    ["--to jsonl --each entry cut.xml", "--to xml --each entry cut.jsonl", "--to xml a.xml", "--to xml empty"],
)  # fmt: skip
def test_a_failure_leaves_the_old_output(convert, tmp_path, arguments):
    files = {"cut.xml": CUT, "cut.jsonl": '{"n":1}\n' * 10_000 + "{", "empty": ""}
    write(tmp_path, files | {"out.txt": "old"})
    convert(f"{arguments} --out out.txt", status=1)
    assert (tmp_path / "out.txt").read_text() == "old"
    assert len(os.listdir()) == 5


def test_a_folder_is_mirrored(convert, tmp_path):
    write(tmp_path / "in", {"a.1.log": A, "sub/b.log.gz": gzip.compress(A.encode())})
    convert("--to json in --suffix .log --out out")
    for name in "a.1.json", "sub/b.json":
        assert json.loads((tmp_path / "out" / name).read_bytes()) == LOG
    convert("--to xml out --out back/")
    assert facts((tmp_path / "back/sub/b.xml").read_bytes()) == facts(A)


def test_included_files_are_read_on_request(convert, tmp_path):
    main = '<!DOCTYPE log [<!ENTITY e SYSTEM "e.ent">]><log>&e;</log>'
    write(tmp_path, {"main.xml": main, "e.ent": '<entry n="2"/>'})
    done = convert("--to jsonl --each entry main.xml --includes .")
    assert lines(done.stdout) == [{"n": 2}]


def test_the_deepest_document_converts(convert, tmp_path):
    xml = "<b>" * 1000 + "x" + "</b>" * 1000
    write(tmp_path, {"deep.xml": xml})
    convert("--to json deep.xml --out deep.json")
    assert xml in convert("--to xml deep.json").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--to json --each entri a.xml", 'did you mean "entry"?'),
        ("--to json a.xml --out ./a.xml", "this is a file to convert"),
        ("--to json a.xml x/a.xml --out out/", "would both be written here"),
        ("--to json a.xml --out a.xml/a.json", "a.xml"),
        ("--to json a.xml --root log", "--root goes with"),
        ("--to xml --each b a.json", "can go in <entry> or <b>; pass --root"),
        ("--to xml --each log a.json", "leave out --each"),
        ("--to xml --each entry --root b a.json", "nothing in <b> holds a list"),
        ("--to xml --each entry --root <b/> a.json", "<b> holds no list of <entry>"),
        ("--to xml --each entry --root <log a.json", "--root: "),
    ],
)
def test_a_job_that_cannot_be_done_says_why(convert, arguments, message):
    assert message in convert(arguments, status=2).stderr


def test_a_root_that_lacks_something_is_pointed_out(convert, tmp_path):
    write(tmp_path, {"b.jsonl": "{}"})
    done = convert("--to xml --each b --root entry b.jsonl")
    assert "<entry> is written without a valid n" in done.stderr
    assert "to load this one, pass root=Entry" in done.stderr


MEMORY = """<!ELEMENT memory (header, body, index?)><!ELEMENT header (title, note*)>
<!ELEMENT title (#PCDATA)><!ELEMENT note (#PCDATA)><!ELEMENT index EMPTY>
<!ELEMENT body (unit+, end)><!ELEMENT unit (#PCDATA)><!ELEMENT end EMPTY>"""
GIVEN = "<memory><header><title>T</title></header><body><end/></body><index/></memory>"


def units_to_xml(folder, *options):
    write(folder, {"u.jsonl": '{"text":"a"}\n{"text":"b"}'})
    command = [
        "convert",
        "--bindings",
        "pkg",
        "--to",
        "xml",
        "--each",
        "unit",
        "u.jsonl",
    ]
    return support.run(*command, *options, cwd=folder)


@pytest.mark.parametrize("root", [[], ["--root", "memory"], ["--root", GIVEN]])
def test_records_go_below_their_wrapper(tmp_path, root):
    package = support.bind(tmp_path, MEMORY)
    done = units_to_xml(tmp_path, *root)
    assert (done.returncode, done.stderr) == (0, "")
    memory = package.loads(done.stdout, strict=True).root
    assert [unit.text for unit in memory.body.units] == ["a", "b"]
    assert memory.header.title.text == ("T" if GIVEN in root else "")


def test_a_child_that_cannot_repeat_is_no_record(tmp_path):
    support.bind(tmp_path, MEMORY.replace("(unit+, end)", "(end, unit, end)"))
    done = units_to_xml(tmp_path)
    assert done.returncode == 2 and "holds a list of <unit>" in done.stderr


def test_the_values_around_a_wrapper_are_asked_for(tmp_path):
    support.bind(tmp_path, MEMORY + "<!ATTLIST header by CDATA #REQUIRED>")
    done = units_to_xml(tmp_path)
    outline = '<memory><header by="..."><title/></header><body><end/></body></memory>'
    assert (done.returncode, done.stdout) == (2, "")
    assert f"--root '{outline}'" in done.stderr


def test_two_possible_wrappers_are_refused(tmp_path):
    support.bind(tmp_path, MEMORY)
    done = units_to_xml(tmp_path, "--root", "<memory><body/><body/></memory>")
    assert done.returncode == 2 and "<body> and <body> could each take" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress(environment, tmp_path):
    write(tmp_path, {"a.xml": A})
    screen, terminal = os.openpty()
    command = "-m dtdbind convert --bindings pkg --to jsonl --each entry a.xml --out o"
    subprocess.run(
        [sys.executable, *command.split()],
        cwd=tmp_path,
        env=environment,
        stderr=terminal,
        check=True,
    )
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert "Converting" in shown and "100%" in shown


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin")
def test_a_pipe_is_converted_alone_and_never_dropped(environment, tmp_path):
    write(tmp_path, {"a.jsonl": '{"n":1}'})
    command = ["convert", "--bindings", "pkg", "--to", "xml", "--each", "entry"]
    options = {"cwd": tmp_path, "env": environment, "input": '{"n":2}'}
    assert '<entry n="2"/>' in support.run(*command, "/dev/stdin", **options).stdout
    done = support.run(*command, "a.jsonl", "/dev/stdin", **options)
    assert done.returncode == 2 and "convert it alone" in done.stderr


PEAK = """
import atexit, sys, tracemalloc, pkg, dtdbind.cli, dtdbind.tools.convert
dtdbind.runtime.base.threads.usable_cores = lambda: 1
tracemalloc.start()
atexit.register(lambda: print(tracemalloc.get_traced_memory()[1]))
dtdbind.cli.main()
"""


def test_records_take_the_same_memory_at_ten_times_the_size(environment, tmp_path):
    def peak(arguments):
        command = [sys.executable, "-c", PEAK, "convert", "--bindings", "pkg"]
        command += ["--each", "entry", *arguments.split()]
        return int(subprocess.check_output(command, cwd=tmp_path, env=environment))

    peaks = []
    for count in 400, 4000:
        entries = "".join(f'<entry n="1">{n:<999}</entry>' for n in range(count))
        write(tmp_path, {"a.xml": f"<log>{entries}</log>"})
        jobs = ["--to json a.xml --out a.json", "--to xml a.json --out b.xml"]
        peaks.append([peak(job) for job in jobs])
    assert all(large < small + 300_000 for small, large in zip(*peaks, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [None, 1])
def test_json_is_read_however_it_was_saved(tmp_path, encoding, indent):
    items = [{"a": ["é" * size, True, -1.5e9]} for size in (1, 70_000, 3, 400_000, 5)]
    texts = [json.dumps(item, indent=indent, ensure_ascii=False) for item in items]
    for text in "\r\n".join(texts), f" [ {' , '.join(texts)} ] []":
        (path := tmp_path / "a").write_bytes(text.encode(encoding))
        assert list(JsonFile(path)) == items


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"{}\n" * 50_000 + b'{\n"a":?}\n{}', ":50002: not JSON"),
        (b"[{}\n{}]", ':2: not JSON: expected "," or "]"'),
        (b"[{},]", ":1: not JSON"),
        (b"[{}", ":1: not JSON"),
        (b'{"a":"\xe9"}', "not UTF-8"),
        (b'{"a":' + b"1" * 5000 + b"}", "too many digits"),
    ],
    ids=range(6),
)
def test_broken_json_is_refused(tmp_path, data, message):
    (path := tmp_path / "a").write_bytes(data)
    with pytest.raises(BadFileError, match=message):
        list(JsonFile(path))
