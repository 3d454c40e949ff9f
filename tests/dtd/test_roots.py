"""Where documents are taken to start."""

import pytest

from dtdbind.dtd.reader import read_schema
from support import run, write

NESTING = "forward (envelope); envelope (order | forward); order EMPTY; spare EMPTY"


def dtd(elements):
    return "".join(f"<!ELEMENT {element}>" for element in elements.split("; "))


@pytest.mark.parametrize(
    ("file", "elements", "roots"),
    [
        ("n.dtd", "a (a | b | ghost); b EMPTY", "a"),
        ("n.dtd", "spare EMPTY; small (b); a (b, c); b EMPTY; c ANY", "a small spare"),
        ("n.dtd", NESTING, "forward envelope spare"),
        ("Envelope.1.2.dtd", NESTING, "envelope forward spare"),
        ("n.dtd", "x (y); y (x?); a (b); b (a | x)", "a b x y"),
        ("n.dtd", "x (y); y (x?); a (b, c); b EMPTY; c EMPTY", "a"),
    ],
)
def test_what_reaches_most_is_the_first_root(file, elements, roots, tmp_path):
    write(tmp_path, {file: dtd(elements)})
    assert read_schema(tmp_path / file).default_roots() == roots.split()


def test_generate_names_the_roots_only_if_it_chose_them(tmp_path):
    write(tmp_path, {"envelope.dtd": dtd(NESTING)})
    command = ("generate", "envelope.dtd", "--out", "pkg")
    chosen = run(*command, cwd=tmp_path).stdout
    assert "documents start at <envelope>, <forward> or <spare>;" in chosen
    given = run(*command, "--root", "order", cwd=tmp_path).stdout
    assert "wrote" in given and "start at" not in given
