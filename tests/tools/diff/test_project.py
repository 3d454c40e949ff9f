"""A git project through its releases, with the commands that know pyproject.toml."""

import json
import os
import subprocess

import pytest

from support import GIT_USER, run, write

PROJECT = """[tool.dtdbind.bindings.orders]
dtd = "dtds/orders.dtd"
settings = "orders.toml"
out = "src/acme/orders"
"""
DTD = """<!ENTITY % lines SYSTEM "../../common/lines.mod">%lines;
<!ELEMENT order (line*, note?)>
<!ELEMENT note (#PCDATA)>
"""
LINES = "<!ELEMENT line EMPTY><!ATTLIST line count CDATA #REQUIRED>"
SETTINGS = 'types = { "line@count" = { type = "int", min = 1 } }\n'


def git(folder, *arguments):
    subprocess.run(
        ["git", *arguments], cwd=folder, env=os.environ | GIT_USER, check=True
    )


def commit(folder):
    git(folder, "add", "--all", ":/")
    git(folder, "commit", "--quiet", "--message=Release")


@pytest.fixture
def project(tmp_path):
    """A project in a subfolder of its repository, with a module outside it."""
    files = {
        "pyproject.toml": PROJECT,
        "dtds/orders.dtd": DTD,
        "orders.toml": SETTINGS,
        "src/acme/__init__.py": "",
        "stored/a.xml": '<order><line count="2"/></order>',
        "stored/b.xml": '<order><line count="7"/></order>',
        "../common/lines.mod": LINES,
        "../.gitignore": "__pycache__",
    }
    write(tmp_path / "shop", files)
    assert run("generate", cwd=tmp_path / "shop").returncode == 0
    git(tmp_path, "init", "--quiet", "--initial-branch=main")
    commit(tmp_path)
    return tmp_path / "shop"


def test_two_releases(project):
    done = run("diff", cwd=project)
    assert (done.returncode, done.stdout) == (0, "orders:\nNo changes.\n")
    git(project, "tag", "v1")

    write(project, {"../common/lines.mod": LINES + "<!ATTLIST line id ID #IMPLIED>"})
    done = run("diff", cwd=project / "dtds")
    assert done.returncode == 0 and "attribute id of <line>: added" in done.stdout
    assert "Line.id: added" in run("generate", cwd=project).stdout
    commit(project)

    write(project, {"orders.toml": SETTINGS.replace("1", "5")})
    before = {p: p.read_bytes() for p in project.parent.rglob("*") if p.is_file()}
    done = run("diff", cwd=project)
    assert done.returncode == 1 and "Old documents may stop being valid" in done.stdout
    report = json.loads(
        run("diff", "--against=v1", "--format=json", cwd=project).stdout
    )
    (binding,) = report["bindings"]
    assert (report["breaking"], binding["name"]) == (True, "orders")
    assert [change["kind"] for change in binding["changes"]] == ["setting", "attribute"]
    assert run("diff", "--format=markdown", cwd=project).stdout.startswith(
        "## `orders`"
    )
    assert before == {
        p: p.read_bytes() for p in project.parent.rglob("*") if p.is_file()
    }

    run("generate", cwd=project)
    done = run("validate", "--bindings=orders", "stored", "--jobs=2", cwd=project)
    assert done.stderr == "2 files: 1 problem, 1 invalid\n" and "a.xml:1" in done.stdout


def test_each_command_takes_the_name_or_the_module_of_a_binding(project):
    elsewhere = project / "elsewhere"
    write(elsewhere, {"acme/__init__.py": "raise ImportError('an installed copy')"})
    options = {
        "cwd": project / "stored",
        "env": os.environ | {"PYTHONPATH": str(elsewhere)},
    }
    for name, command in [
        ("acme.orders", ["validate"]),
        ("orders", ["convert", "--to=json"]),
        ("orders", ["export", "--out=tables"]),
    ]:
        done = run(*command, "--bindings", name, "a.xml", **options)
        assert done.returncode == 0, done.stderr


def test_branches_that_change_different_elements_merge(project):
    git(project, "branch", "other")
    for branch, file, text in [
        ("other", "dtds/orders.dtd", DTD + "<!ATTLIST note by CDATA #REQUIRED>"),
        ("main", "../common/lines.mod", LINES + "<!ATTLIST line id CDATA #REQUIRED>"),
    ]:
        git(project, "switch", "--quiet", branch)
        write(project, {file: text})
        run("generate", cwd=project)
        commit(project)
    git(project, "merge", "--quiet", "--no-edit", "other")
    assert run("generate", "--check", cwd=project).returncode == 0


def test_a_binding_may_come_or_go(project):
    write(project, {"pyproject.toml": PROJECT.replace("s.orders]", "s.sales]")})
    done = run("diff", cwd=project)
    assert done.returncode == 1
    assert "code, compatible: sales: package added" in done.stdout
    assert "code, breaks: orders: package removed" in done.stdout


def test_a_module_may_be_in_a_submodule(project):
    common = project.parent / "common"
    git(project, "rm", "--quiet", "--cached", "../common/lines.mod")
    git(common, "init", "--quiet")
    commit(common)
    commit(project)
    write(common, {"lines.mod": LINES.replace("EMPTY", "ANY")})
    assert "<line>: EMPTY -> ANY" in run("diff", cwd=project).stdout


def test_what_cannot_be_compared_is_refused(project):
    git(project, "rm", "--quiet", "--cached", "orders.toml")
    git(project, "commit", "--quiet", "--message=Forget the settings")
    for arguments, message in [
        ([], "HEAD:shop/orders.toml: cannot read the file"),
        (["--against=v9"], "v9"),
        (["--settings=orders.toml"], "need OLD and NEW"),
        (["dtds/orders.dtd"], "either OLD and NEW"),
    ]:
        done = run("diff", *arguments, cwd=project)
        assert done.returncode == 2 and message in done.stderr
