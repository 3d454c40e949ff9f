"""What differs on Windows, as far as it can be tried on any system."""

import os

from support import bind, mypy, run, write


def test_a_package_with_its_own_runtime_passes_mypy_for_windows(tmp_path):
    write(tmp_path, {"a.dtd": "<!ELEMENT a EMPTY>"})
    run(
        "generate",
        "a.dtd",
        "--out=pkg",
        "--no-shared-runtime",
        cwd=tmp_path,
        check=True,
    )
    assert mypy("--platform=win32", "pkg", cwd=tmp_path) == ""


def test_the_tests_may_be_on_another_drive_than_the_package(tmp_path, monkeypatch):
    def across_drives(path, start=None):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", across_drives)
    bind(tmp_path, "<!ELEMENT a EMPTY>")
    (tests,) = (tmp_path / "tests").glob("*.py")
    assert f'"{tmp_path.as_posix()}"' in tests.read_text()
