"""Replacing a package on the disk."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dtdbind import pipeline
from dtdbind.binding.project import Job
from dtdbind.generate import disk
from support import run, write

STOPPED_RUN = """
import itertools, os, sys
from dtdbind.cli import main

number, moment, steps, real = int(sys.argv.pop()), sys.argv.pop(), itertools.count(), os.replace
def replace(draft, path):
    real(draft, path)
    if str(next(steps)) == moment:
        os.kill(os.getpid(), number)
os.replace = replace
main()
"""


def generate(folder, dtd, shared_runtime=False):
    job = Job(dtd=folder / dtd, out=folder / "pkg", shared_runtime=shared_runtime)
    disk.apply(pipeline.plan(job).changes)


def listing(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def python(*arguments, cwd):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True
    )


def stopped(folder, number, moment):
    arguments = "generate", "new.dtd", "--out", "pkg", "--no-shared-runtime"
    return python("-c", STOPPED_RUN, *arguments, moment, int(number), cwd=folder)


@pytest.fixture
def new_package(tmp_path):
    """What `pkg` must become. It starts as the package of another DTD."""
    write(tmp_path, {"old.dtd": "<!ELEMENT a EMPTY>", "new.dtd": "<!ELEMENT b (b?)>"})
    generate(tmp_path, "new.dtd")
    wanted = listing(tmp_path / "pkg")
    generate(tmp_path, "old.dtd")
    return wanted


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_waits_for_the_whole_package(tmp_path, new_package, name):
    number = signal.Signals[name]
    assert stopped(tmp_path, number, 2).returncode == -number
    assert listing(tmp_path / "pkg") == new_package


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("moment", [0, 20])
def test_a_killed_run_leaves_no_mixture_that_imports(tmp_path, new_package, moment):
    assert python("-c", "import pkg", cwd=tmp_path).returncode == 0
    assert stopped(tmp_path, signal.SIGKILL, moment).returncode == -signal.SIGKILL
    refusal = python("-c", "import pkg", cwd=tmp_path).stderr.splitlines()[-1]
    assert refusal == "ImportError: pkg is half written; run `dtdbind generate` again"
    again = "generate", "new.dtd", "--out", "pkg", "--no-shared-runtime"
    assert run(*again, cwd=tmp_path).returncode == 0
    assert listing(tmp_path / "pkg") == new_package


def test_ctrl_c_comes_after_the_last_step(tmp_path, new_package, monkeypatch):
    steps, real = itertools.count(), os.replace

    def replace(*paths):
        real(*paths)
        if next(steps) == 2:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(os, "replace", replace)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            generate(tmp_path, "new.dtd")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)
    assert listing(tmp_path / "pkg") == new_package


def test_modules_that_moved_leave_no_folder_or_bytecode(tmp_path, new_package):
    runtime = tmp_path / "pkg" / "_runtime"
    shutil.copytree(runtime / "base", runtime / "former" / "inner")
    python("-m", "compileall", "pkg", cwd=tmp_path)
    generate(tmp_path, "new.dtd")
    assert listing(tmp_path / "pkg") == new_package


def test_a_switch_to_the_shared_runtime_leaves_nothing_of_the_copy(
    tmp_path, new_package
):
    python("-m", "compileall", "pkg", cwd=tmp_path)
    generate(tmp_path, "new.dtd", shared_runtime=True)
    assert [path for path in (tmp_path / "pkg").iterdir() if path.is_dir()] == []
    assert python("-c", "import pkg; pkg.loads('<b/>')", cwd=tmp_path).returncode == 0


def test_a_package_can_be_written_from_another_thread(tmp_path):
    write(tmp_path, {"a.dtd": "<!ELEMENT a EMPTY>"})
    with ThreadPoolExecutor(1) as pool:
        pool.submit(generate, tmp_path, "a.dtd").result()
    assert "class A(" in (tmp_path / "pkg" / "model.py").read_text()
