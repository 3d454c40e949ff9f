"""Running mypy and the generated tests on a binding."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ..binding.project import Job
from ..errors import DtdbindError
from ..pipeline import plan
from ..runtime.base.compiled import OBSTACLE, SWITCH
from . import disk


def _run_module(
    module: str, arguments: list[str], import_path: list[str], **variables: str
) -> bool:
    """Run `python -m module` with these environment variables. Returns whether it passed."""
    paths = {
        name: os.pathsep.join(filter(None, [*import_path, os.environ.get(name)]))
        for name in ("MYPYPATH", "PYTHONPATH")
    }
    command = [sys.executable, "-m", module, *arguments]
    environment = os.environ | paths | variables
    return subprocess.run(command, env=environment, check=False).returncode == 0


def _tests_of(job: Job, scratch: Path) -> Path:
    """A binding's test module. If it keeps none, one is generated in `scratch`."""
    if not (job.out / "__init__.py").is_file():
        raise DtdbindError(
            "nothing is generated here yet; run `dtdbind generate`", job.out
        )
    if job.tests is None:
        job = replace(job, tests=scratch)
        disk.apply([c for c in plan(job).changes if c.path.parent == scratch])
    if not (module := job.test_module()).is_file():
        raise DtdbindError("this is not generated yet; run `dtdbind generate`", module)
    return module


def verify(jobs: Sequence[Job]) -> bool:
    """Type-check each package and its tests, and run those. Returns whether all passed."""
    if absent := [tool for tool in ("mypy", "pytest") if find_spec(tool) is None]:
        raise DtdbindError(
            f'verify needs {" and ".join(absent)}; run: pip install "dtdbind[verify]"'
        )
    with tempfile.TemporaryDirectory() as scratch:
        modules = [str(_tests_of(job, Path(scratch))) for job in jobs]
        import_path = list(dict.fromkeys(str(job.import_name()[0]) for job in jobs))
        options = ["--strict", *(str(job.out) for job in jobs), *modules]
        mypy_passed = _run_module("mypy", options, import_path)
        options = ["-q", "-p", "no:cacheprovider", "--import-mode=importlib", *modules]
        # The compiled runtime bypasses the generated readers and writers, so test both ways.
        passed = _run_module("pytest", options, import_path, **{SWITCH: "1"})
        can_run_compiled = any(job.shared_runtime for job in jobs)
        if passed and can_run_compiled and OBSTACLE is None:
            passed = _run_module("pytest", options, import_path)
        return passed and mypy_passed
