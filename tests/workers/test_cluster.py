"""Work spread over a real Dask scheduler and workers, all on the loopback address."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib import import_module

import pytest

import support
from dtdbind.errors import DtdbindError
from dtdbind.workers.parallel import Workers
from support import run, write

distributed = pytest.importorskip("distributed")
cluster_pool = import_module("dtdbind.workers.cluster")

LOOPBACK = [
    "--host",
    "127.0.0.1",
    "--no-dashboard",
    "--dashboard-address",
    "127.0.0.1:0",
]

# A user's class, through which a document can hold up the process that reads it.
GATE = """
import os, pathlib, time

class Gate:
    def __init__(self, text):
        self.text = text
        if text == "wait" and not os.path.exists("waiting"):
            pathlib.Path("draft").write_text(str(os.getppid()))
            os.rename("draft", "waiting")
            time.sleep(600)

    def __str__(self):
        return self.text
"""


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Cluster:
    """Its processes work in a folder of their own, and its scheduler has no dtdbind."""

    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        write(folder, {"bare/dtdbind/__init__.py": "raise ImportError"})

    def start(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._spawn(
            "scheduler", "--port=0", f"--scheduler-file={file}", bare=True
        )
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def _spawn(self, program, *arguments, bare=False):
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", program, *arguments, *LOOPBACK],
            cwd=self.folder,
            env=os.environ | ({"PYTHONPATH": "bare"} if bare else {}),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.processes[process.pid] = process
        return process

    def grow_to(self, count, bare=False):
        alive = sum(process.poll() is None for process in self.processes.values())
        for _ in range(count + 1 - alive):
            options = "--no-nanny", "--nthreads=1", "--local-directory=."
            self._spawn("worker", self.address, *options, bare=bare)
        eventually(lambda: len(self.client.nthreads()) == count)

    def kill(self, pid):
        self.processes[pid].kill()
        self.processes[pid].wait()


@contextmanager
def started(folder):
    cluster = Cluster(folder)
    try:
        cluster.start()
        with cluster.client:
            yield cluster
    finally:
        for pid in cluster.processes:
            cluster.kill(pid)


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.grow_to(2)
    return shared_cluster


def test_results_and_errors_come_in_order(cluster):
    results = []
    with pytest.raises(ValueError, match="'x'"):
        texts = [*map(str, range(100)), "x", "1"]
        for result in Workers(scheduler=cluster.address).map(int, texts):
            results.append(result)
    assert results == list(range(100))


def test_paths_are_the_clients_and_each_run_reads_them_afresh(cluster, tmp_path):
    write(tmp_path, {"in/1.xml": "<a/>", "in/2.xml": "<a><a/></a>"})
    arguments = "validate", "--dtd=a.dtd", "in", "--scheduler", cluster.address
    write(tmp_path, {"a.dtd": "<!ELEMENT a EMPTY>"})
    done = run(*arguments, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout == run(*arguments[:3], cwd=tmp_path).stdout != ""
    write(tmp_path, {"a.dtd": "<!ELEMENT a (a?)>"})
    assert run(*arguments, cwd=tmp_path).returncode == 0


def test_workers_that_lack_the_bindings_stop_the_run(cluster, tmp_path):
    support.bind(tmp_path / "private", "<!ELEMENT a EMPTY>")
    write(tmp_path, {f"in/{n}.xml": "<a/>" for n in range(9)})
    done = run(
        *("validate", "--bindings=pkg", "in", "--scheduler", cluster.address),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "private")},
    )
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert "on the worker at tcp://127.0.0.1:" in line
    assert "cannot import the bindings pkg" in line


def test_work_that_always_kills_its_process_is_given_up(cluster):
    with pytest.raises(DtdbindError, match="perhaps out of memory"):
        list(Workers(scheduler=cluster.address).map(os._exit, [1]))


@pytest.fixture
def export_with_a_kill(tmp_path, monkeypatch):
    """Export 40 files. While a worker is in the 21st, kill `victim(the worker's pid)`."""
    pytest.importorskip("pyarrow")
    write(tmp_path, {"gate.py": GATE})
    monkeypatch.syspath_prepend(tmp_path)
    dtd = "<!ELEMENT a EMPTY><!ATTLIST a n CDATA #REQUIRED g CDATA #IMPLIED>"
    support.bind(tmp_path, dtd, '[types]\n"a@n" = "int"\n"a@g" = "gate.Gate"')
    padding = " " * 300_000  # enough for the files to make several tasks
    for n in range(40):
        gate = "wait" if n == 20 else ""
        write(tmp_path, {f"in/{n:02}.xml": f'<a n="{n}" g="{gate}"/>{padding}'})

    def export_with_a_kill(cluster, victim):
        arguments = "export", "--bindings=pkg", "in", "--out=out", "--scheduler"
        with subprocess.Popen(
            [sys.executable, "-m", "dtdbind", *arguments, cluster.address],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
        ) as export:
            try:
                eventually(lambda: (tmp_path / "waiting").exists() or export.poll())
                cluster.kill(victim(int((tmp_path / "waiting").read_text())))
                errors = export.communicate(timeout=120)[1]
            finally:
                export.kill()
        return export.returncode, errors

    return export_with_a_kill


def test_a_killed_workers_files_are_exported_once(
    cluster, export_with_a_kill, tmp_path
):
    outcome = export_with_a_kill(cluster, lambda worker: worker)
    assert outcome == (0, "out: exported 40 files in 40 rows\n")
    table = pytest.importorskip("pyarrow.parquet").read_table(tmp_path / "out" / "a")
    assert sorted(table["n"].to_pylist()) == list(range(40))


def test_a_lost_scheduler_is_explained(export_with_a_kill, tmp_path):
    with started(tmp_path / "cluster") as cluster:
        cluster.grow_to(1)
        cluster.client.close()
        status, errors = export_with_a_kill(cluster, lambda _: cluster.scheduler.pid)
    (line,) = errors.splitlines()
    assert status == 2
    assert line.startswith(f"lost the Dask cluster at {cluster.address}")


def test_a_cluster_that_cannot_do_the_work_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_pool, "_FIRST_WORKER_SECONDS", 0)
    with started(tmp_path) as cluster:
        workers = Workers(scheduler=cluster.address)
        with pytest.raises(DtdbindError, match="has no workers; start some"):
            list(workers.map(str, [1]))
        cluster.grow_to(1, bare=True)
        with pytest.raises(DtdbindError, match=r"has no dtdbind; .* on every worker"):
            list(workers.map(str, [1]))


def test_an_unreachable_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(cluster_pool, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(DtdbindError, match=f"cannot reach .* at {address}"):
            list(Workers(scheduler=address).map(str, [1]))


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1:port"])
def test_an_address_needs_a_host_and_a_port(address):
    with pytest.raises(DtdbindError, match="give a host and port"):
        list(Workers(scheduler=address).map(str, [1]))


def test_the_missing_extra_is_named(tmp_path):
    write(tmp_path, {"distributed.py": "raise ImportError", "a.xml": "<a/>"})
    done = run("validate", "a.xml", "--scheduler=unused", cwd=tmp_path)
    assert done.returncode == 2
    assert "pip install distributed" in done.stderr
