"""At each stated limit everything works, and past it the refusal takes little memory."""

import copy
import gzip
import io
import pickle
import subprocess
import sys

import pytest

from dtdbind.runtime.base.limits import MAX_DEPTH, MAX_LOAD_BYTES
from dtdbind_formats import hsreplay
from support import run, write

resource = pytest.importorskip("resource", reason="needs a memory cap")


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20, 400 * 2**20))


def nested(depth, tag='Block entity="1" type="1"'):
    name, count = tag.split()[0], depth - 2
    return f'<HSReplay version="1"><Game>{f"<{tag}>" * count}{f"</{name}>" * count}</Game></HSReplay>'


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("tag", "problems"), [('Block entity="1" type="1"', 0), ("odd", MAX_DEPTH - 2)]
)
def test_everything_works_at_the_depth_limit(tag, problems, tmp_path):
    document = hsreplay.loads(nested(MAX_DEPTH, tag))
    root, (*_, last) = document.root, document.iter()
    assert len([*document.walk()][-1][1]) == MAX_DEPTH - 1
    assert repr(root).count("(") == repr(root).count(")") and len(repr(root)) < 1000
    assert copy.deepcopy(root) == pickle.loads(pickle.dumps(document)).root == root
    assert hsreplay.loads(root.to_xml()).root == root
    assert (
        hsreplay.loads(
            hsreplay.Document(pickle.loads(pickle.dumps(root))).to_bytes()
        ).root
        == root
    )
    assert len(document.validate()) == problems
    document.remove(last)
    document.save(tmp_path / "deep.xml")
    assert hsreplay.load(tmp_path / "deep.xml").root == root


def test_one_level_more_is_refused():
    for read in (hsreplay.load, lambda file: list(hsreplay.stream(file, hsreplay.Tag))):
        with pytest.raises(
            hsreplay.XmlError, match="nest deeper than the limit of 1000"
        ):
            read(io.BytesIO(nested(MAX_DEPTH + 1).encode()))


def test_an_element_inside_itself_is_an_error_not_a_hang():
    block = hsreplay.Block(entity=1, type=1)
    block.children.append(block)
    assert "children=[...]" in repr(block)
    for action in (
        block.to_xml,
        hsreplay.Document(block).to_bytes,
        lambda: pickle.dumps(block),
    ):
        with pytest.raises(hsreplay.XmlError, match="contain itself"):
            action()


def laughs(sign="&", order=1):
    mark = "% " if sign == "%" else ""
    levels = [f'<!ENTITY {mark}e{n} "{f"{sign}e{n - 1};" * 10}">' for n in range(1, 12)]
    return "".join([f'<!ENTITY {mark}e0 "ha">', *levels][::order])


def replay(subset, body):
    return f'<!DOCTYPE r [{subset}]><HSReplay version="1">{body}</HSReplay>'


BOMBS = {
    "nested": replay(laughs(), "&e11;"),
    "declared backwards": replay(laughs(order=-1), "&e11;"),
    "in a default": replay(laughs() + '<!ATTLIST Game id CDATA "&e11;">', "<Game/>"),
    "repeated": replay(f'<!ENTITY e "{"<Game/>" * 10_000}">', "&e;" * 50_000),
    "repeated default": replay(
        f'<!ATTLIST Game x CDATA "{"x" * 100_000}">', "<Game/>" * 50_000
    ),
    "defaults in an entity": replay(
        f"""<!ATTLIST Game x CDATA "{"ab " * 5000}"><!ENTITY e "{"<Game/>" * 5000}">""",
        "&e;",
    ),
    "defaults in an entity of entities": replay(
        f"""<!ENTITY v "{"ab " * 5000}"><!ENTITY e "{"&g;" * 5000}">"""
        """<!ENTITY g "&#60;Game/>"><!ATTLIST Game x CDATA "&v;">""",
        "&e;",
    ),
    "long chain": replay(
        "".join(f'<!ENTITY e{n} "&e{n + 1};">' for n in range(50_000)), "&e0;"
    ),
    "deep": nested(500_000, "a"),
}
LOAD = "import sys; from dtdbind_formats import hsreplay as h\ntry: h.load(sys.argv[1])\nexcept h.XmlError as e: print(e)"


def refusal(path):
    command = [sys.executable, "-c", LOAD, path]
    return subprocess.run(
        command, preexec_fn=capped, capture_output=True, text=True
    ).stdout


@pytest.mark.parametrize("name", BOMBS)
def test_a_document_past_a_limit_is_refused(name, tmp_path):
    write(tmp_path, {"bomb.xml": BOMBS[name]})
    assert "limit" in refusal(tmp_path / "bomb.xml")
    done = run(
        "validate",
        "bomb.xml",
        "--bindings",
        "dtdbind_formats.hsreplay",
        cwd=tmp_path,
        preexec_fn=capped,
    )
    assert (done.returncode, "limit" in done.stdout) == (1, True)


def test_a_string_past_the_size_limit_is_refused(monkeypatch):
    document, cls = hsreplay.loads(nested(3)), hsreplay.Game
    monkeypatch.setattr("dtdbind.runtime.base.files.MAX_LOAD_BYTES", 5)
    for read in hsreplay.loads, cls.from_xml, lambda text: document.parse(cls, text):
        with pytest.raises(hsreplay.XmlError, match="over the size limit"):
            read("<Game/>")


def test_a_file_that_unpacks_past_the_size_limit_is_refused(tmp_path):
    write(
        tmp_path,
        {"big.xml.gz": gzip.compress(b" " * 2**22) * (MAX_LOAD_BYTES // 2**22 + 1)},
    )
    assert "over the size limit of 512 MiB; use stream()" in refusal(
        tmp_path / "big.xml.gz"
    )


@pytest.mark.parametrize(
    "dtd",
    [
        laughs(),
        laughs("%"),
        laughs("&#37;").replace("ENTITY e", "ENTITY % e").replace("ha", "<!---->")
        + "%e11;",
        f"<!ELEMENT a {'(' * 100_000}a{')' * 100_000}>",
    ],
    ids=["general", "parameter", "deferred", "groups"],
)
def test_a_dtd_past_a_limit_is_refused(dtd, tmp_path):
    write(tmp_path, {"bomb.dtd": dtd})
    done = run("generate", "bomb.dtd", "--out", "pkg", cwd=tmp_path, preexec_fn=capped)
    assert (done.returncode, "limit" in done.stderr) == (2, True)


def test_entities_within_the_limit_expand():
    text = replay(f'<!ENTITY g "{"<Game/>" * 100}">', "&g;" * 100)
    assert len(hsreplay.loads(text).root.games) == 10_000


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tag", ['Block entity="1" type="1"', "odd"])
def test_one_level_more_is_never_written(tag):
    document = hsreplay.loads(nested(MAX_DEPTH, tag))
    (*_, last), game = document.iter(), document.root.games[0]
    last.extra.children.append(new := hsreplay.Block(entity=1, type=1))
    writers = [
        document.to_bytes,
        document.root.to_xml,
        hsreplay.Document(document.root).to_bytes,
    ]
    for _ in range(2):  # with a new leaf, and then with a new level above old text
        for write_out in writers:
            with pytest.raises(hsreplay.XmlError, match="the limit of 1000"):
                write_out()
        last.extra.children.clear()
        new.extra.children, game.children, game.extra.children = (
            [*game.iter_nodes()],
            [new],
            [],
        )
