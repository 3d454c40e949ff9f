"""Bad files get a clear error, and ordinary variants read like the clean file."""

import bz2
import codecs
import gc
import gzip
import io
import lzma
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dtdbind.binding.project import Inputs
from dtdbind.errors import DtdbindError
from dtdbind.pipeline import binding_of
from dtdbind_formats import hsreplay, triplea
from support import DTDS, SAMPLES, run, write

TEXT = (SAMPLES / "map.xml").read_text("utf-8").replace("Two Shores", "Deux Rivières")
MAP = TEXT.encode()
NO_DTD = MAP.replace(b' SYSTEM "game.dtd"', b"")


def labelled(label):
    return TEXT.replace("UTF-8", label)


def with_doctype(subset, old=b"", new=b""):
    return MAP.replace(b'"game.dtd"', b'"game.dtd" [%b]' % subset).replace(old, new)


BAD = {
    "empty.xml": (b"", "empty.xml:1:1: the file is empty"),
    "short.xml": (MAP[:900], "as if cut short"),
    "other.xml": (b"<HSReplay/>", "<HSReplay>"),
    "json.xml": (b'{"game": 1}', "looks like JSON"),
    "short.xml.gz": (gzip.compress(MAP)[:200], "gzip data is damaged or cut short"),
    "plain.xml.gz": (MAP, "gzip data is damaged"),
    "packed.xml": (gzip.compress(MAP), "ends in .gz"),
    "label.xml": (labelled("klingon").encode(), 'unknown encoding "klingon"'),
    "codec.xml": (labelled("hex").encode(), 'unknown encoding "hex"'),
    "not16.xml": (labelled("UTF-16").encode(), 'labelled "UTF-16" but is not'),
    "ascii.xml": (
        labelled("ascii").encode(),
        "ascii.xml:4: these bytes are not valid ascii",
    ),
    "latin.xml": (
        TEXT.encode("latin-1"),
        "latin.xml:4:26: the byte 0xE8 is not valid UTF-8; save",
    ),
    "late.xml": (
        b"\n\n" + MAP,
        "late.xml:3:1: the XML declaration must be at the very start",
    ),
    "title.xml": (b"My map\n" + MAP, "must be at the very start"),
    "amp.xml": (
        MAP.replace(b"Deux", b"A & B"),
        'a bare "&" is not allowed; write &amp;',
    ),
    "amp2.xml": (MAP.replace(b"<value>", b"<value>R&D is"), 'a bare "&"'),
    "text.xml": (
        NO_DTD.replace(b"<value>", b"<value>&nbsp;"),
        "text.xml:60:20: unknown entity &nbsp;",
    ),
    "value.xml": (NO_DTD.replace(b"Deux", b"&amp;&nbsp;"), "unknown entity &nbsp;"),
    "inner.xml": (
        with_doctype(b'<!ENTITY e "&#38;gone;">', b"Deux", b"&e;").replace(
            b'SYSTEM "game.dtd"', b""
        ),
        "&e; refers to an unknown",
    ),
    "file.xml": (
        with_doctype(b'<!ENTITY s SYSTEM "secret">', b"<value>", b"<value>&s;"),
        "entity &s; (secret) is refused: no other file is read unless you name its folder with includes=",
    ),
    "file2.xml": (
        with_doctype(b'<!ENTITY s SYSTEM "secret">', b"Deux", b"&s;"),
        "entity &s; is refused",
    ),
    "subset.xml": (
        with_doctype(b"<!ATTLIST a b CDATA #IMPLIED <!ELEMENT a EMPTY>"),
        "in the DOCTYPE: not well-formed",
    ),
    "doctype.xml": (MAP.replace(b'SYSTEM "', b'SISTEM "'), "in the DOCTYPE"),
    "long.xml": (
        NO_DTD.replace(b"Deux", b"x" * 70_000 + b"&nope;"),
        "unknown entity &nope;",
    ),
    "zip.xml": (b"PK\x03\x04" + MAP, "zip archive, not XML; unpack it"),
    "bz2.xml": (bz2.compress(MAP), "ends in .bz2, or bz2.open(file)"),
    "short.xml.xz": (lzma.compress(MAP)[:200], "lzma data is damaged or cut short"),
    "plain.xml.bz2": (MAP, "bz2 data is damaged"),
    "two.xml": (MAP + b"<game/>", "one root"),
}


@pytest.mark.parametrize("name", BAD)
def test_the_api_names_the_cause(name, tmp_path):
    data, message = BAD[name]
    write(tmp_path, {name: data, "secret": "<!-- hidden -->"})
    for read in (triplea.load, lambda path: list(triplea.stream(path, triplea.Cost))):
        with pytest.raises(triplea.XmlError) as caught:
            read(tmp_path / name)
        assert message in str(caught.value)
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "command",
    [
        ["validate", "--bindings", "dtdbind_formats.triplea"],
        ["drift", "--dtd", DTDS / "game.dtd"],
        ["export", "--bindings", "dtdbind_formats.triplea", "--out", "out"],
    ],
    ids=lambda command: command[0],
)
def test_the_commands_name_the_cause_and_go_on(command, tmp_path):
    write(tmp_path / "in", {name: data for name, (data, _) in BAD.items()})
    done = run(*command, "in", cwd=tmp_path)
    assert done.returncode == 1
    # To drift, these are departures, of which it shows one example each.
    departures = (
        ("other.xml", "text.xml", "value.xml", "inner.xml", "long.xml")
        if command[0] == "drift"
        else ()
    )
    for name, (_, message) in BAD.items():
        lines = [
            line
            for line in (done.stdout + done.stderr).splitlines()
            if f"{os.sep}{name}:" in line
        ]
        assert name in departures or any(message in line for line in lines), name


def test_a_wrong_kind_of_source_is_explained(tmp_path):
    for source, kind, message in [
        (
            tmp_path / "gone.xml",
            FileNotFoundError,
            "gone.xml: cannot read the file: No such file",
        ),
        (tmp_path, IsADirectoryError, "Is a directory; name a file"),
        (io.StringIO(TEXT), ValueError, 'mode "rb"'),
        (TEXT, ValueError, r"use loads\(\)"),
        ("<game/>", ValueError, r"use loads\(\)"),
        (MAP, ValueError, r"use loads\(\)"),
    ]:
        with pytest.raises(triplea.XmlError, match=message) as caught:
            triplea.load(source)
        assert isinstance(caught.value, kind)


def test_loading_opens_no_other_file_and_no_socket(tmp_path):
    write(tmp_path, {"game.dtd": "broken", "map.xml": MAP})
    code = (
        "import sys; from dtdbind_formats import hsreplay, triplea;"
        "sys.addaudithook(lambda e, a: e.startswith(('open', 'socket', 'urllib')) and print(a[0]));"
        f"triplea.load('map.xml'); hsreplay.load({str(SAMPLES / 'replay.xml')!r})"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    opened = [name for name in done.stdout.splitlines() if ".py" not in Path(name).name]
    assert opened == ["map.xml", str(SAMPLES / "replay.xml")]


def test_a_read_only_target_is_left_alone(tmp_path, monkeypatch):
    write(tmp_path, {"map.xml": "old"})
    (tmp_path / "map.xml").chmod(0o444)
    if os.access(tmp_path / "map.xml", os.W_OK):  # root may write anything
        monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(PermissionError, match="read-only"):
        triplea.loads(MAP).save(tmp_path / "map.xml")
    assert (tmp_path / "map.xml").read_text() == "old"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_a_full_disk_is_an_error():
    with pytest.raises(
        triplea.XmlError, match="No space left on device; free some space"
    ):
        triplea.loads(MAP).save("/dev/full")
    with open("/dev/full", "w") as full:
        command = [
            sys.executable,
            "-m",
            "dtdbind",
            "validate",
            "--dtd",
            DTDS / "game.dtd",
            SAMPLES / "map.xml",
        ]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "dtdbind: No space left on device\n")


@pytest.mark.parametrize("how", ["closed pipe", "Ctrl-C"])
def test_a_command_stops_quietly(how, tmp_path):
    write(
        tmp_path, {f"{n}.xml": "<game>" + "<x/>" * 2000 + "</game>" for n in range(40)}
    )
    command = [
        sys.executable,
        "-m",
        "dtdbind",
        "validate",
        "--dtd",
        DTDS / "game.dtd",
        tmp_path,
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        if how == "Ctrl-C":
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert process.stderr.read().strip() == (
            b"interrupted" if how == "Ctrl-C" else b""
        )
    assert process.returncode == (130 if how == "Ctrl-C" else 1)


VARIANTS = {
    "BOM": codecs.BOM_UTF8 + MAP,
    "BOM over another label": codecs.BOM_UTF8 + labelled("ISO-8859-1").encode(),
    "CRLF": MAP.replace(b"\n", b"\r\n"),
    "blank lines": MAP.replace(b">\n", b">\n\n \n"),
    "no declaration": MAP.partition(b"\n")[2],
    "UTF-16 labelled UTF-8": TEXT.encode("utf-16"),
    "signed numbers": MAP.replace(b'"3"', b'"+03"'),
    "TRUE": MAP.replace(b"true", b"TRUE"),
    "letter case": MAP.replace(b"playerList", b"PLAYERLIST"),
} | {
    label: labelled(label).encode(label)
    for label in (
        "utf8",
        "UTF-16",
        "UTF-16BE",
        "UTF-32",
        "windows-1252",
        "cp500",
        "gb18030",
        "macintosh",
    )
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_like_the_clean_file_and_saves_as_it_was(name):
    data, clean = VARIANTS[name], triplea.loads(MAP).root
    document = triplea.loads(data, strict=True)
    assert (document.root, document.to_bytes()) == (clean, data)
    assert list(triplea.stream(io.BytesIO(data), triplea.Game)) == [clean]
    document.root.info.version = "2.0"
    assert sum(a != b for a, b in zip(document.to_bytes(), data, strict=True)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-09T17:30:00Z",
        "2024-03-09 17:30:00+00:00",
        " 2024-03-09t18:30:00.0000000+0100",
    ],
)
def test_a_timestamp_may_be_spelt_in_several_ways(text):
    assert hsreplay.Game.from_xml(f'<Game ts="{text}"/>').ts.timestamp() == 1710005400


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
    ],
    ids=["BOM", "CRLF and blank lines"],
)
def test_a_dtd_and_settings_may_be_saved_in_other_ways(save, tmp_path):
    dtd = '<?xml version="1.0"?>\n<!-- Café. -->\n<!ELEMENT é EMPTY>\n<!ATTLIST é n CDATA "1">'
    settings = '[types]\n"é@n" = "int"\n'
    write(tmp_path, {"à b.dtd": save(dtd), "s.toml": save(settings)})
    (cls,) = binding_of(
        Inputs(dtd=tmp_path / "à b.dtd", settings=tmp_path / "s.toml")
    ).classes.values()
    assert (cls.name, cls.doc, cls.attributes[0].type) == ("É", "Café.", "int")


def test_a_dtd_may_be_in_utf16_but_toml_forbids_it(tmp_path):
    write(
        tmp_path,
        {"a.dtd": "<!ELEMENT é EMPTY>".encode("utf-16"), "s.toml": "".encode("utf-16")},
    )
    assert list(binding_of(Inputs(dtd=tmp_path / "a.dtd")).classes) == ["é"]
    with pytest.raises(DtdbindError, match="TOML must be in UTF-8; save the file"):
        binding_of(Inputs(dtd=tmp_path / "a.dtd", settings=tmp_path / "s.toml"))


def test_the_c_locale_and_odd_paths_are_no_obstacle(tmp_path):
    files = {
        "ça va/m é.mod": "<!ELEMENT é EMPTY>",
        "ça va/a.dtd": '<!ENTITY % m SYSTEM "m é.mod">%m;',
    }
    write(tmp_path, files | {"ça va/a b.xml": '<!DOCTYPE é SYSTEM "a.dtd"><é ü=""/>'})
    environment = os.environ | {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    done = run("validate", "ça va", cwd=tmp_path, env=environment)
    assert (done.returncode, "has no attribute" in done.stdout) == (1, True)
    assert (
        run(
            "generate", "ça va/a.dtd", "--out", "ça va/p", cwd=tmp_path, env=environment
        ).returncode
        == 0
    )


def test_threads_can_load_at_once():
    def round_trip(number):
        data = MAP.replace(b'"3"', b'"%d"' % number).replace(b"Reds", b"R%d" % number)
        document = triplea.loads(data, strict=True)
        return next(document.iter(triplea.Cost)).quantity, document.to_bytes() == data

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(round_trip, range(200))) == [
                (n, True) for n in range(200)
            ]
    finally:
        sys.setswitchinterval(interval)
    assert gc.isenabled()


@pytest.mark.parametrize("name", ["absent.xml", "file/a.xml", ".", "x" * 300])
def test_a_file_error_is_what_open_would_raise_even_after_a_pickle(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(OSError) as usual:
        (path := tmp_path / name).read_bytes()
    with pytest.raises(triplea.XmlError) as caught:
        triplea.load(path)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert isinstance(error, usual.type)
        assert str(error).startswith(f"{path}: cannot read the file")
        for field in "errno", "strerror", "filename":
            assert getattr(error, field) == getattr(usual.value, field)


@pytest.mark.parametrize("paras", [1, 9000])
def test_a_mismatched_tag_names_the_open_element_and_its_line(manual, tmp_path, paras):
    many = "<para>x</para>\n" * paras
    text = f"<book>\n<chapter>\n{many}<section>\n{many}</chapter></book>"
    (path := tmp_path / "a.xml").write_text(text)
    expected = f"expected </section>, to close the <section> on line {paras + 3}$"
    for read in (
        lambda: manual.load(path),
        lambda: manual.load(path, includes=tmp_path),
        lambda: list(manual.stream(path, manual.Para)),
    ):
        with pytest.raises(manual.XmlError, match=expected):
            read()
