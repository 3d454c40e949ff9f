"""Each run of stray text is reported at the line where it starts."""

import pytest

import support
from support import quietly

DTD = '<!ENTITY word "w"> <!ELEMENT doc (a*)> <!ELEMENT a EMPTY>'


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("strays"), DTD)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("\n<a/>x\n<a/>\n\n  y\n<a/>", [2, 5]),
        ("\n<a/>\n<a/> é and\nmore\n", [3]),
        ("\n<a/>&amp; x<a/>\n &word;\n", [2, 3]),
        ("\n<!-- a\nb -->x<a/>", [3]),
        ("\n<a/>\n<![CDATA[x]]>\n", [3]),
        ("\n<a>\n</a>\n<a>x</a>", [2, 4]),
        ("\n" * 20_000 + "  x" + "\n" * 20_000, [20_001]),
    ],
    ids=range(7),
)
def test_stray_text_is_reported_at_its_own_line(m, content, lines, newline, tmp_path):
    data = f'<!DOCTYPE doc SYSTEM "schema.dtd"><doc>{content}</doc>'.replace(
        "\n", newline
    )
    (path := tmp_path / "doc.xml").write_bytes(data.encode())
    for problems in (quietly(m.load, path).validate(), m.__dtdbind__.validate(path)):
        assert [problem.line for problem in problems] == lines
