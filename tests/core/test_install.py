"""How the core is built into a wheel, and which packages it serves."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES

import pytest
from dtdbind.core import SWITCH

from core.twins import imported, is_compiled
from support import ROOT, SAMPLES, bind, run, write

ON = os.environ | {SWITCH: "0"}
SCRIPT = f"""
import dtdbind.cli, dtdbind_templates as t, dtdbind_formats.triplea as f
print(dtdbind.__file__, t.__file__, f.__file__, sep="\\n")
assert f.load({str(SAMPLES / "map.xml")!r}).root.to_xml()
dtdbind.cli.main()
"""
READ = "import a; print(type(a.loads('<a/>').root._shape).__module__)"


def python(*arguments, cwd, env=ON):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def version_in(site):
    *modules, version = python("-c", SCRIPT, "--version", cwd=site).splitlines()
    assert [module.startswith(str(site)) for module in modules] == [True] * 3
    return version


def unpacked_wheel(project, folder, env=ON):
    """Its name, where it is unpacked, and what the build said."""
    build = ("-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    said = python(*build, cwd=project, env=env)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := folder / "site")
    write(site, {"a.dtd": "<!ELEMENT a EMPTY>"})
    python("-c", SCRIPT, "generate", "a.dtd", "--out", "a", cwd=site)
    return wheel.name, site, said


def test_the_core_is_built():
    assert run("--version", env=ON).stdout.endswith("(compiled core)\n")


def test_the_switch_turns_it_off():
    version = run("--version", env=ON | {SWITCH: "1"}).stdout
    assert version.endswith(f"(plain Python: {SWITCH} is set)\n")


def test_a_wheel_has_the_core_and_uses_it_only_with_its_own_source(tmp_path):
    name, site, _ = unpacked_wheel(ROOT, tmp_path)
    assert f"-cp3{sys.version_info.minor}-" in name
    assert (site / "dtdbind_formats" / "py.typed").exists()
    assert version_in(site).endswith("(compiled core)")
    assert python("-c", READ, cwd=site) == "dtdbind.core.shapes\n"
    binaries = list(site.rglob(f"*{EXTENSION_SUFFIXES[-1]}"))
    assert {p.name.removesuffix(EXTENSION_SUFFIXES[0]) for p in binaries} == {
        path.stem for path in site.rglob("*.pxd")
    }
    assert not [p.name for p in binaries if b"/.build/" in p.read_bytes()]
    assert not [p.name for p in binaries if re.search(rb"\0XML_Parse", p.read_bytes())]

    binaries[0].write_bytes(b"")
    assert "plain Python: the core does not load" in version_in(site)
    with (site / "dtdbind/runtime/read/builder.pxd").open("a") as file:
        file.write("# edited\n")
    assert "plain Python: the core was built from other source" in version_in(site)
    assert python("-c", READ, cwd=site) == "a._runtime.model.shapes\n"


@pytest.mark.skipif(not sysconfig.get_config_var("CC"), reason="needs CC to be obeyed")
def test_without_a_compiler_the_sdist_gives_a_plain_wheel_that_works(tmp_path):
    python("-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        assert not [
            n for n in archive.getnames() if n.endswith((".so", ".stamp", ".c"))
        ]
        archive.extractall(tmp_path, filter="data")
    (project,) = tmp_path.glob("dtdbind-*/")
    (project / ".gitignore").unlink()
    stale = [
        f"builder{EXTENSION_SUFFIXES[0]}",
        "builder.cpython-39-other.so",
        "b.stamp",
    ]
    write(project / "generator/dtdbind/core", dict.fromkeys(stale, "stale"))
    binaries = shutil.ignore_patterns("*.so", "*.o")  # the C saves running Cython again
    shutil.copytree(ROOT / ".build", project / ".build", ignore=binaries)

    name, site, said = unpacked_wheel(project, tmp_path, ON | {"CC": "no-such-cc"})
    assert name.endswith("-py3-none-any.whl") and "core was not built" in said
    assert not [*site.rglob("*.so"), *site.rglob("*.stamp")]
    assert "plain Python: the core is not built" in version_in(site)
    assert python("-c", READ, cwd=site) == "a._runtime.model.shapes\n"


def test_two_packages_share_the_core_and_nothing_else(tmp_path):
    for name in "ab":
        bind(tmp_path / name, f"<!ELEMENT {name} EMPTY>")
    a, b = (imported(tmp_path / name / "pkg", "0") for name in "ab")
    assert is_compiled(a) and is_compiled(b)
    for ours, theirs, xml in ((a, b, "<a/>"), (b, a, "<b/>")):
        root = ours.loads(xml).root
        assert isinstance(root, ours.Element) and not isinstance(root, theirs.Element)
        with pytest.raises(theirs.XmlError, match="the root is") as caught:
            theirs.loads(xml)
        assert not isinstance(caught.value, ours.XmlError)


def test_a_package_runs_its_own_code_if_that_is_edited_or_dtdbind_is_absent(tmp_path):
    bind(tmp_path, "<!ELEMENT a (a?)>", roots=["a"])
    (tmp_path / "pkg").rename(folder := tmp_path / "a")
    assert python("-S", "-E", "-c", READ, cwd=tmp_path) == "a._runtime.model.shapes\n"

    limits = folder / "_runtime" / "base" / "limits.py"
    limits.write_text(limits.read_text().replace("DEPTH = 1000", "DEPTH = 2"))
    package = imported(folder, "0")
    with pytest.raises(package.XmlError, match="limit of 2"):
        package.loads("<a><a><a/></a></a>")
