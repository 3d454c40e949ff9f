"""Helper threads scan a large file ahead of its reader, and change nothing but the speed."""

import gzip
import io
import multiprocessing
import os
import random
import subprocess
import sys
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import pytest

from books import book, chapter
from dtdbind.runtime.base import threads
from dtdbind.runtime.base.compiled import OBSTACLE
from dtdbind.runtime.xml import feed
from support import SEEDS

compiled_only = pytest.mark.skipif(bool(OBSTACLE), reason="plain Python has no threads")
COUNT = 3000
LARGE = book("".join(chapter(n, f"<para>{'w' * 500}</para>") for n in range(COUNT)))


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 3)


@pytest.fixture
def large(tmp_path):
    (path := tmp_path / "large.xml").write_text(LARGE)
    return path


def helpers():
    return [each for each in threading.enumerate() if each.name.startswith("dtdbind")]


def most_helpers(records):
    return max(len(helpers()) for _ in records)


def uneven_book(chance):
    """Its pieces end at any depth, in comments and in CDATA sections."""
    words = ["w" * 40, "é\r\n", "&mdash;", "&odd;", "<em>e</em>", "<x xmlns='urn:x'/>"]
    words += [f"<!--{'<para> ' * 30}-->", f"<![CDATA[{'<chapter> ' * 30}]]>"]
    words = chance.sample(words, chance.randrange(1, 5))

    def item(depth):
        if depth < 3 and chance.random() < 0.2:
            return f"<section><title/>{item(depth + 1)}{item(depth + 1)}</section>"
        return f"<para>{''.join(chance.choices(words, k=chance.randrange(3)))}</para>"

    chapters = (chapter(n, item(0) + item(0)) for n in range(60))
    return '<?xml version="1.0"?><!DOCTYPE book SYSTEM "b.dtd">' + book(
        "".join(chapters)
    )


def outcome(function, *arguments):
    """All that a caller can see: what was appended to a list, the error and the warnings."""
    seen = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            function(seen, *arguments)
        except ValueError as error:
            seen.append(str(error))
    return seen, [str(each.message) for each in caught]


@pytest.mark.parametrize("seed", SEEDS)
def test_results_and_errors_are_those_of_one_thread(
    manual, seed, tmp_path, monkeypatch
):
    chance = random.Random(seed)
    monkeypatch.setattr(feed, "PIECE_BYTES", chance.choice([50, 100, 300]))
    monkeypatch.setattr(feed, "_LONG_FILE_BYTES", 0)
    data = (uneven_book(chance) + uneven_book(chance)).encode()
    at = data.index(b"<para", chance.randrange(len(data) - 200))
    fault = chance.choice([b"", b"", b"</odd>", b"<", b"<odd/>", b"<x>" * 1000])
    packed = gzip.compress(data[:at] + fault + data[at:])
    path = tmp_path / "a.xml.gz"
    path.write_bytes(packed[: chance.choice([None, None, -100])])

    def stream(seen, strict):
        seen.extend(manual.stream(path, manual.Para, strict=strict))

    def rewrite(seen):
        def keep_half(each):
            seen.append(each.to_text())
            return each if len(seen) % 2 else None

        out = io.BytesIO()
        manual.rewrite(path, out, manual.Chapter, keep_half)
        seen.append(out.getvalue())

    def validate(seen):
        seen += map(str, manual.__dtdbind__.validate(path))

    def outcomes(can_use_threads):
        monkeypatch.setattr(feed, "can_use_threads", lambda: can_use_threads)
        jobs = [(stream, False), (stream, True), (rewrite,), (validate,)]
        return [outcome(*job) for job in jobs]

    assert outcomes(True) == outcomes(False)
    assert not helpers()


@compiled_only
@pytest.mark.parametrize("ending", ["end", "fault", "interrupt", "drop", "rewrite"])
def test_no_thread_outlives_its_stream(manual, large, ending):
    if ending == "fault":
        large.write_text(LARGE.replace("</book>", "</odd>"))
    records = manual.stream(large, manual.Chapter)
    assert most_helpers(islice(records, COUNT // 2))
    if ending == "end":
        assert [each.title.text for each in records][-1] == str(COUNT - 1)
    elif ending == "fault":
        with pytest.raises(manual.XmlError):
            list(records)
    elif ending == "interrupt":
        with pytest.raises(KeyboardInterrupt):
            records.throw(KeyboardInterrupt)
    del records
    if ending == "rewrite":
        with pytest.raises(ZeroDivisionError) as caught:
            manual.rewrite(
                large, io.BytesIO(), manual.Chapter, lambda e: 1 / 0 if helpers() else e
            )
        assert caught.traceback  # which keeps the frames alive
    assert not helpers()


@compiled_only
def test_memory_stays_constant(manual):
    file = io.BytesIO(book(chapter("1", f"<para>{'w' * 9000}</para>") * 3000).encode())
    tracemalloc.start()
    try:
        assert most_helpers(manual.stream(file, manual.Chapter))
        assert tracemalloc.get_traced_memory()[1] < 7_000_000
    finally:
        tracemalloc.stop()


def test_no_thread_starts_where_it_cannot_help(manual, large, monkeypatch):
    small = io.BytesIO(book(chapter("1", f"<para>{'w' * 500}</para>") * 300).encode())
    assert most_helpers(manual.stream(small, manual.Chapter)) == 0
    with monkeypatch.context() as patch:
        patch.setattr(multiprocessing.current_process(), "daemon", True)
        assert most_helpers(manual.stream(large, manual.Chapter)) == 0
    monkeypatch.setattr(threads, "usable_cores", lambda: 3 if OBSTACLE else 1)
    assert most_helpers(manual.stream(large, manual.Chapter)) == 0


@compiled_only
def test_files_of_a_middling_size_get_threads_from_the_second_on(manual, monkeypatch):
    monkeypatch.setattr(feed, "_long_files", count())
    data = book(chapter("1", f"<para>{'w' * 500}</para>") * 700).encode()
    streams = [manual.stream(io.BytesIO(data), manual.Chapter) for _ in range(3)]
    assert [most_helpers(each) > 0 for each in streams] == [False, True, True]


@compiled_only
@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
def test_a_child_that_is_forked_in_the_middle_can_load_and_go_on(manual):
    def read_on():
        assert len(manual.loads(LARGE).root.chapters) == COUNT
        assert sum(1 for _ in records) == COUNT - 1000

    records = manual.stream(io.BytesIO(LARGE.encode()), manual.Chapter)
    assert most_helpers(islice(records, 1000))
    child = multiprocessing.get_context("fork").Process(target=read_on, daemon=True)
    child.start()
    read_on()
    child.join(30)
    assert child.exitcode == 0


def test_a_stream_works_after_the_main_thread_has_ended(manual, large):
    code = """
import pkg, sys, threading

def read():
    threading.main_thread().join()
    print(sum(1 for _ in pkg.stream(sys.argv[1], pkg.Chapter)))

threading.Thread(target=read).start()
"""
    command, folder = [sys.executable, "-c", code, large], Path(
        manual.__path__[0]
    ).parent
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{COUNT}\n", "")


def test_one_threads_failure_does_not_stop_anothers_parse(manual):
    def count(text):
        try:
            return len(manual.loads(text).root.chapters)
        except manual.XmlError as error:
            return error.message

    texts = [LARGE, book("<x>" * 200_000)] * 2
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(count, texts)] == [COUNT, count(texts[1])] * 2


@pytest.mark.parametrize("buffering", [-1, 0])
def test_from_a_pipe_a_complete_record_comes_at_once(manual, buffering):
    sent = ["<book><title>a</title>", f"<chapter role='{'r' * 300}'", "><title>b</ti"]
    sent += ["tle>", "</chapter></book>\n", "<book><title>c</title>"]
    reading, writing = os.pipe()
    with (
        open(reading, "rb", buffering) as file,
        ThreadPoolExecutor(1) as pool,
        open(writing, "wb", 0) as writer,
    ):
        titles = manual.stream(file, manual.Title)
        for parts, expected in (sent[:2], "a"), (sent[2:4], "b"), (sent[4:], "c"):
            title = pool.submit(next, titles)
            for part in parts:
                writer.write(part.encode())
            assert title.result(timeout=20).text == expected
