"""Work spread over local processes."""

import os
import pickle
import signal
import subprocess
import sys
import textwrap
import time
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from dtdbind.errors import DtdbindError
from dtdbind.workers import local, remote
from dtdbind.workers.documents import in_batches
from dtdbind.workers.parallel import Workers


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 2, 5000])
def test_results_come_in_the_order_of_the_items(jobs, count):
    assert list(Workers(jobs).map(str, range(count))) == list(map(str, range(count)))


def test_an_error_comes_after_the_results_before_it():
    results = []
    with pytest.raises(ValueError, match="'x'"):
        for result in Workers(2).map(int, ["1"] * 700 + ["x"] + ["2"] * 700):
            results.append(result)
    assert results == [1] * 700


def test_a_dead_process_is_explained():
    with pytest.raises(DtdbindError, match="a worker died"):
        list(Workers(2).map(os._exit, [1, 1]))


def test_small_files_travel_together_and_large_ones_alone(tmp_path):
    small = [tmp_path / f"{number}.xml" for number in range(3000)]
    large = [tmp_path / "a.xml", tmp_path / "b.xml.gz"]
    for file, size in zip(large, (10**6, 10**5), strict=True):
        file.write_bytes(b" " * size)
    batches = in_batches([*large, *small], 8, max_files=500)
    assert batches[:2] == [large[:1], large[1:]]
    assert [len(batch) for batch in batches[2:]] == [500] * 6
    assert [*chain(*Workers(2).map_batches(list, small, ""))] == small


def begin(path):
    path.touch()
    time.sleep(0.3 if path.name == "0" else 0)
    return len(os.listdir(path.parent))


def test_one_slow_item_does_not_let_results_pile_up(tmp_path):
    begun = Workers(2).map(begin, [Path(tmp_path, str(n)) for n in range(1000)])
    assert next(begun) <= 2 * local.ITEMS_AHEAD
    begun.close()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_processes_end_in_mid_task_with_their_parent(tmp_path, number):
    script = tmp_path / "forever.py"
    script.write_text(textwrap.dedent("""
        import os, signal
        from dtdbind.workers.parallel import Workers

        def forever(item):
            os.write(1, b"%d\\n" % os.getpid())
            signal.pause()

        if __name__ == "__main__":
            signal.signal(signal.SIGINT, signal.default_int_handler)
            list(Workers(2).map(forever, range(9)))
        """))
    with subprocess.Popen(
        [sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.send_signal(number)
        try:
            # The pipe ends only when every process that holds it has.
            assert parent.communicate(timeout=60)[0] == b""
        except subprocess.TimeoutExpired:
            for process in (*workers, parent):
                process.kill()
            raise


def test_more_jobs_than_the_limit_on_open_files_allows():
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        assert list(Workers(100).map(abs, range(100))) == list(range(100))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_windows_gets_no_more_processes_than_it_can_wait_for(monkeypatch):
    monkeypatch.setattr(local, "sys", SimpleNamespace(platform="win32"))
    assert local._max_processes() == 61


def test_a_dask_child_does_not_wait_on_its_standard_input():
    work = pickle.dumps(os.fstat)
    arguments = "run", version("dtdbind"), os.getcwd(), work, pickle.dumps(0)
    status = pickle.loads(remote.run_task(*arguments))
    assert os.path.samestat(status, os.stat(os.devnull))
