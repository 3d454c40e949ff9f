"""How the compiled modules get into a wheel or a clone, and when plain Python runs instead."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from dtdbind.runtime.base.compiled import SOURCE_LIST, SWITCH
from support import ROOT, SAMPLES, bind, run, write

SUFFIX = EXTENSION_SUFFIXES[0]
ON = os.environ | {SWITCH: "0"}
COMMAND = f"""
import dtdbind.cli, dtdbind_templates as t, dtdbind_formats.triplea as f
print(dtdbind.__file__, t.__file__, f.__file__, sep="\\n")
assert f.load({str(SAMPLES / "map.xml")!r}).root.to_xml()
dtdbind.cli.main()
"""
# Prints what the package says of itself, and whether it truly uses any compiled module.
PROBE = f"""
import sys, pkg
document = pkg.loads("<a>x</a>")
document.root.text = "y"
assert document.to_bytes() == b"<a>y</a>" and document.validate() == []
assert document.root.to_dict() == {{"text": "y"}}
ours = [m.__file__ for name, m in sys.modules.items() if "runtime." in name]
print(pkg.COMPILED, any(file.endswith({SUFFIX!r}) for file in ours))
"""
DTD = "<!ELEMENT a (#PCDATA)>"
COMPILED, PLAIN = "True True\n", "False False\n"


def python(*arguments, cwd, env=ON):
    """What a run prints, and after that its warnings."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def version_in(site):
    *modules, version = python("-c", COMMAND, "--version", cwd=site).splitlines()
    assert [module.startswith(str(site)) for module in modules] == [True] * 3
    return version


def unpacked_wheel(project, folder, env=ON):
    """Its name, where it is unpacked, and what the build said."""
    build = ("-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    said = python(*build, cwd=project, env=env)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := folder / "site")
    write(site, {"a.dtd": DTD})
    python("-c", COMMAND, "generate", "a.dtd", "--out", "pkg", cwd=site)
    return wheel.name, site, said


@pytest.fixture
def clone(tmp_path):
    """The runtime's folder in a copy of this clone. A package beside the copy imports it."""
    bind(tmp_path, DTD)
    shutil.copytree(ROOT / "generator" / "dtdbind", tmp_path / "dtdbind")
    assert python("-c", PROBE, cwd=tmp_path) == COMPILED
    return tmp_path / "dtdbind" / "runtime"


def test_this_clone_is_compiled():
    assert run("--version", env=ON).stdout.endswith("(compiled core)\n")


def test_the_switch_turns_every_compiled_module_off(tmp_path):
    off = ON | {SWITCH: "1"}
    assert run("--version", env=off).stdout.endswith(f"Python: {SWITCH} is set)\n")
    bind(tmp_path, DTD)
    assert python("-c", PROBE, cwd=tmp_path, env=off) == PLAIN
    assert python("-c", PROBE, cwd=tmp_path, env=ON | {SWITCH: ""}) == COMPILED


def test_a_python_without_the_gil_runs_plain_and_says_why(tmp_path):
    code = "import sys; sys.version += ' free-threading build'; import dtdbind.cli as c; c.main()"
    assert "plain Python: the compiled modules rely on the GIL" in python(
        "-c", code, "--version", cwd=tmp_path
    )


def test_a_copy_of_the_runtime_is_plain_and_needs_nothing_installed(tmp_path):
    bind(tmp_path, DTD, shared_runtime=False)
    assert python("-c", PROBE, cwd=tmp_path) == PLAIN
    assert python("-S", "-E", "-c", PROBE, cwd=tmp_path) == PLAIN


@pytest.mark.parametrize("name", ["read/builder.py", "xml/tape.pyx", "model/slots.pxd"])
def test_after_an_edit_a_clone_warns_and_runs_plain(name, clone, tmp_path):
    later = (clone / Path(SOURCE_LIST).name).stat().st_mtime + 1
    os.utime(clone / name, (later, later))
    said = python("-c", PROBE, cwd=tmp_path)
    assert said.startswith(PLAIN) and "RuntimeWarning" in said
    assert f"{name} has changed since it was compiled; run `make core`" in said


def test_if_the_first_module_does_not_load_then_none_is_used(clone, tmp_path):
    (clone / "xml" / f"tape{SUFFIX}").write_bytes(b"")
    assert python("-c", PROBE, cwd=tmp_path) == PLAIN
    version = python("-m", "dtdbind", "--version", cwd=tmp_path)
    assert "plain Python: the compiled modules do not load" in version


def test_a_later_module_that_is_broken_is_named_and_the_switch_helps(clone, tmp_path):
    (clone / "read" / f"builder{SUFFIX}").write_bytes(b"")
    with pytest.raises(AssertionError, match=f"ImportError: .*builder{SUFFIX}"):
        python("-c", PROBE, cwd=tmp_path)
    assert python("-c", PROBE, cwd=tmp_path, env=ON | {SWITCH: "1"}) == PLAIN


def test_a_build_that_was_cut_short_is_not_used(clone, tmp_path):
    (clone / "xml" / f"tape{SUFFIX}").unlink()
    assert python("-c", PROBE, cwd=tmp_path) == PLAIN


def test_a_wheel_has_every_compiled_module_and_its_packages_use_them(tmp_path):
    name, site, _ = unpacked_wheel(ROOT, tmp_path)
    assert f"-cp3{sys.version_info.minor}-" in name
    assert (site / "dtdbind_formats" / "py.typed").exists()
    assert version_in(site).endswith("(compiled core)")
    binaries = sorted(site.rglob(f"*{EXTENSION_SUFFIXES[-1]}"))
    assert binaries == sorted(path.with_suffix(SUFFIX) for path in site.rglob("*.pxd"))
    assert not [p.name for p in binaries if os.fsencode(ROOT) in p.read_bytes()]
    # expat is Python's own, so no other is linked.
    assert not [p.name for p in binaries if re.search(rb"\0XML_Parse", p.read_bytes())]
    # An installer gives files their times in any order.
    for path in binaries:
        os.utime(path, (0, 0))
    assert python("-c", PROBE, cwd=site) == COMPILED


@pytest.mark.skipif(not sysconfig.get_config_var("CC"), reason="needs CC to be obeyed")
def test_without_a_compiler_the_sdist_gives_a_plain_wheel_that_works(tmp_path):
    python("-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        names = archive.getnames()
        assert not [name for name in names if name.endswith((".so", ".stamp", ".c"))]
        archive.extractall(tmp_path, filter="data")
    (project,) = tmp_path.glob("dtdbind-*/")
    (project / ".gitignore").unlink()
    stale = [f"tape{SUFFIX}", "tape.cpython-39-other.so", "b.stamp"]
    write(project / "generator/dtdbind/runtime/xml", dict.fromkeys(stale, "stale"))
    binaries = shutil.ignore_patterns("*.so", "*.o")  # the C saves running Cython again
    shutil.copytree(ROOT / ".build", project / ".build", ignore=binaries)

    name, site, said = unpacked_wheel(project, tmp_path, ON | {"CC": "no-such-cc"})
    assert name.endswith("-py3-none-any.whl") and "was not built" in said
    assert not [*site.rglob("*.so"), *site.rglob("*.stamp")]
    assert "plain Python: nothing is compiled" in version_in(site)
    assert python("-c", PROBE, cwd=site) == PLAIN
