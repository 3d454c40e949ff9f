"""What a folder argument stands for."""

import pytest

from dtdbind.errors import DtdbindError
from dtdbind.workers.documents import find_documents
from support import run, write

NAMES = "a.xml b.XML.gz c.xml.bz2 d.xml.xz e.tmx f.TMX.xz g.ts h.xml.bak parts"


@pytest.mark.parametrize(
    ("suffixes", "found"), [([], "abcd"), ([".tmx"], "ef"), (["TS", "*.tmx"], "efg")]
)
def test_a_folder_stands_for_its_files_by_ending(tmp_path, suffixes, found):
    write(tmp_path, dict.fromkeys(NAMES.split(), ""))
    assert "".join(f.name[0] for f in find_documents([tmp_path], suffixes)) == found


def test_a_folder_without_xml_suggests_its_commonest_ending(tmp_path):
    write(tmp_path, dict.fromkeys(["a.txt", "b.ts", "c.ts.gz", "README"], ""))
    with pytest.raises(DtdbindError, match=r"no \.xml file; .* --suffix \.ts$"):
        find_documents([tmp_path])


@pytest.mark.parametrize("command", ["validate", "drift", "export"])
def test_the_commands_share_their_options(tmp_path, bind, command):
    bind("<!ELEMENT a EMPTY>")
    write(tmp_path, {"in/one.tmx": "<a/>"})
    options = ["--dtd=schema.dtd"]
    if command == "export":
        pytest.importorskip("pyarrow")
        options = ["--bindings=pkg", "--out=out"]
    arguments = command, *options, "in", "--suffix=.tmx"
    done = run(*arguments, cwd=tmp_path)
    assert (done.returncode, "1 file" in done.stderr) == (0, True)
    done = run(*arguments, "--jobs=2", "--scheduler=no address", cwd=tmp_path)
    assert (done.returncode, "leave out one of them" in done.stderr) == (2, True)
