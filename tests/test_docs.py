"""Every page's examples run, in order, in a folder that has the samples and the DTDs.

A fenced block is taken by its label: `python` is run; `pycon` is a doctest;
`console` has `$ commands` and all that they print, where `...` stands for any
text; `xml file=NAME` (or any other language) is written to NAME. Others are prose.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import DTDS, GIT_USER, ROOT, SAMPLES, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = (
    doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
)


def run_console(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, expected = re.match(r"((?:.*\\\n)*.*)\n((?s:.*))", step).groups()
        done = subprocess.run(
            command,
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | GIT_USER | {"PATH": path},
        )
        same = doctest.OutputChecker().check_output(expected, done.stdout, FLAGS)
        assert same, f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "docs" / "samples")
    shutil.copytree(DTDS, tmp_path / "dtds")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, file, block in BLOCK.findall(page.read_text("utf-8")):
        sys.path_importer_cache.pop(str(tmp_path), None)
        if file:
            write(tmp_path, {file: block})
        elif language == "python":
            exec(block, names)
        elif language == "console":
            run_console(block)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert (
                not doctest.DocTestRunner(optionflags=FLAGS)
                .run(test, clear_globs=False)
                .failed
            )
            names = test.globs


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_architecture_names_modules_that_exist():
    folders = ROOT / "generator", ROOT / "generated"
    files = [path.as_posix() for folder in folders for path in folder.rglob("*.py*")]
    named = re.findall(r"`([\w/]+\.pyx?)`", prose(ROOT / "docs" / "architecture.md"))
    assert named
    assert [n for n in named if not any(f.endswith(f"/{n}") for f in files)] == []
