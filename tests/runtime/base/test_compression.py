"""Compressed and damaged files: nothing readable is lost, and damage is never silent."""

import bz2
import gzip
import io
import lzma
import os
import sys
import threading
import zlib

import pytest

from dtdbind.runtime.base import files

MODULES = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
DECOMPRESSORS = {
    ".gz": lambda: zlib.decompressobj(31),
    ".bz2": bz2.BZ2Decompressor,
    ".xz": lzma.LZMADecompressor,
}
each_suffix = pytest.mark.parametrize("suffix", MODULES)


def document(texts, encoding="UTF-8"):
    paras = "".join(f"<para>{text}</para>\n" for text in texts)
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n'
        f"<book><title>T</title><chapter><title>C</title>\n{paras}</chapter></book>\n"
    ).encode(encoding)


def members(suffix):
    return [MODULES[suffix].compress(document([number])) for number in range(3)]


def texts_before_error(manual, source, message):
    texts = []
    with pytest.raises(manual.XmlError, match=message):
        for para in manual.stream(source, manual.Para):
            texts.append(para.to_text())
    return texts


@each_suffix
@pytest.mark.parametrize("padding", [0, 4, 20_000])
def test_every_member_is_read_whatever_the_padding(manual, tmp_path, suffix, padding):
    path = tmp_path / f"a.xml{suffix}"
    path.write_bytes(b"".join(each + bytes(padding) for each in members(suffix)))
    assert [p.to_text() for p in manual.stream(path, manual.Para)] == ["0", "1", "2"]


@each_suffix
@pytest.mark.parametrize("offset", [0, 1, 40])
def test_a_damaged_second_member_is_an_error(manual, tmp_path, suffix, offset):
    first, second, third = map(bytearray, members(suffix))
    second[offset] ^= 16
    (path := tmp_path / f"a.xml{suffix}").write_bytes(first + second + third)
    assert texts_before_error(manual, path, "data is damaged")[0] == "0"
    with pytest.raises(manual.XmlError, match="data is damaged"):
        manual.load(path)


@pytest.mark.parametrize("suffix", [".bz2", ".xz"])
def test_a_file_object_that_stops_early_is_an_error(manual, suffix):
    first, second, third = members(suffix)
    whole = MODULES[suffix].open(io.BytesIO(first + second + third))
    assert len(list(manual.stream(whole, manual.Para))) == 3
    for between in bytes(4), b"garbage":
        file = MODULES[suffix].open(io.BytesIO(first + between + second))
        assert texts_before_error(manual, file, "pass the file's path") == ["0"]


@each_suffix
@pytest.mark.parametrize("count", [2000, 20_000])
@pytest.mark.parametrize("cut", [3, 200])
@pytest.mark.parametrize("by_path", [True, False])
@pytest.mark.once
def test_the_elements_before_a_cut_are_given(
    manual, tmp_path, suffix, count, cut, by_path
):
    data = MODULES[suffix].compress(document(range(count)), *[1] * (suffix == ".bz2"))
    (path := tmp_path / f"a.xml{suffix}").write_bytes(data[:-cut])
    decompressor = DECOMPRESSORS[suffix]()
    readable = decompressor.decompress(data[:-cut])
    while more := decompressor.decompress(b""):
        readable += more
    source = path if by_path else MODULES[suffix].open(io.BytesIO(data[:-cut]))
    texts = texts_before_error(manual, source, "damaged or cut short")
    assert texts == [str(n) for n in range(readable.count(b"</para>"))]


def test_damage_is_named_rather_than_the_garbage_that_it_makes(manual, tmp_path):
    stored = gzip.compress(document("ab"), compresslevel=0)
    for old, new in (b"<para>b", b"<<ara>b"), (b"<?xml v", b"<?xml ?"):
        (path := tmp_path / "a.xml.gz").write_bytes(stored.replace(old, new))
        texts_before_error(manual, path, "gzip data is damaged")


@pytest.mark.parametrize("count", [2000, 20_000])
@pytest.mark.parametrize(
    "encoding, bad",
    [
        ("Shift_JIS", b"\x87\x40"),
        ("ISO-2022-JP", b"\xff"),
        ("UTF-16LE", b"\x00\xdc"),
        ("UTF-8", b"\xff"),
    ],
)
@pytest.mark.once
def test_the_elements_before_a_bad_byte_are_given(
    manual, tmp_path, count, encoding, bad
):
    texts = [f"日本{n}" for n in range(count)]
    data = document([*texts, "BAD"], encoding).replace("BAD".encode(encoding), bad)
    (path := tmp_path / "a.xml").write_bytes(data)
    assert texts_before_error(manual, path, f"a.xml:{count + 3}:") == texts


@each_suffix
def test_a_python_without_the_module_says_so(manual, tmp_path, monkeypatch, suffix):
    name = MODULES[suffix].__name__
    (path := tmp_path / f"a.xml{suffix}").write_bytes(members(suffix)[0])
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(manual.XmlError, match=f"built without the {name} module"):
        manual.load(path)
    with pytest.raises(manual.XmlError, match=f"built without the {name} module"):
        manual.loads(document("a")).save(tmp_path / f"b.xml{suffix}")
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs Linux's /proc")
@pytest.mark.parametrize("suffix", ["", *MODULES])
@pytest.mark.parametrize(
    "start",
    [
        b"<book><para></x>",
        b"<wrong>",
        b"<!DOCTYPE ?><book>",
        b'<?xml version="1.0" encoding="none"?><book>',
        b'<?xml version="1.0" encoding="Shift_JIS"?><book>\x87\x40',
    ],
)
def test_a_failed_stream_closes_its_file(manual, tmp_path, suffix, start):
    data = start + b"<para>hello</para>" * 30_000
    path = tmp_path / f"a.xml{suffix}"
    path.write_bytes(MODULES[suffix].compress(data) if suffix else data)
    with pytest.raises(manual.XmlError) as still_held:
        list(manual.stream(path, manual.Para))
    open_files = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]
    assert still_held.value.file == str(path)
    assert str(path.resolve()) not in map(os.path.realpath, open_files)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    data = document(range(20_000))
    threading.Thread(target=pipe.write_bytes, args=[data]).start()
    assert files.read_all(pipe) == data
