"""Damaged documents, DTDs and settings end in a result or in our own error.

DTDBIND_ROUNDS sets how many seeds are tried.
"""

import ast
import contextlib
import io
import re
from random import Random

import black
import pytest

from dtdbind.binding.project import Job
from dtdbind.errors import DtdbindError
from dtdbind.generate import render
from dtdbind.pipeline import binding_of
from dtdbind_formats import hsreplay, triplea
from support import SAMPLES, SEEDS, write

SPLINTERS = [
    *(
        text.encode()
        for text in [
            "<",
            ">",
            "&",
            '"',
            "'",
            "%",
            ";",
            "(",
            ")",
            "|",
            ",",
            "*",
            "=",
            "/",
            "[",
            "]",
            ".",
            ":",
            "@",
            "-",
            "0",
            "é",
            "\r",
            "\x00",
            "&e;",
            "&#0;",
            "]]>",
            "<!--",
            "-->",
        ]
    ),
    *(
        b"<![CDATA[",
        b"<?pi?>",
        b"<x/>",
        b' xmlns:x="y"',
        b"\xff",
        b"#PCDATA",
        b"9" * 5000,
        b"\n",
    ),
]
SUBSET = (
    b'.dtd" [<!ENTITY e "<x>t</x>"><!ENTITY % p "<!ATTLIST unit name ID \'u\'>">%p;]>'
)
DTD = b"""<?xml version="1.0" encoding="utf-8"?>
<!ENTITY % n "CDATA"><!ENTITY % on "INCLUDE"><!ENTITY % both "b | c"><!ENTITY e "&#233;">
<!ENTITY % common "id ID #IMPLIED kind (x | y) 'x'">
<!NOTATION png SYSTEM "png"><!ENTITY pic SYSTEM "p.png" NDATA png>
<!-- An a.
 size: how large -->
<!ELEMENT a (b?, (%both;)*, m:d+)><!ATTLIST a %common; size %n; "1" xmlns:m CDATA #FIXED "u">
<![%on;[ <!ELEMENT b (#PCDATA | %both;)*> ]]><!ATTLIST b %common; to CDATA #IMPLIED>
<!ELEMENT c ANY><!ATTLIST c as NOTATION (png) #IMPLIED refs IDREFS #REQUIRED>
<!ELEMENT m:d (#PCDATA)>
"""
EXTENSION = b'<!ENTITY % both "%both; | z"><!ELEMENT z EMPTY><!ATTLIST z at %n; "2" k CDATA #IMPLIED>'
SETTINGS = b"""empty-is-absent = true
keys = ["z@k"]
open-attributes = ["a@x-*"]
[types]
"%n;" = "int | str"
"m:d" = { type = "decimal.Decimal", example = "1" }
[spellings]
old = "b"
[references]
"b@to" = { by = "kind", to = { x = "a", y = ["z"] }, except = "@.+@" }
[names]
"a@size" = "big"
"""


def mutated(random, data):
    pieces = re.findall(rb"\w+|\s+|.", data, re.DOTALL)
    for _ in range(random.choice([1, 1, 2, 4])):
        at, other = random.randrange(len(pieces)), random.randrange(len(pieces))
        pieces[at : at + random.choice([0, 1, 1, 2, 8])] = random.choice(
            [
                [],
                [random.choice(SPLINTERS)],
                [pieces[other]],
                pieces[other : other + 12],
            ]
        )
    return b"".join(pieces)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("package", "sample"), [(triplea, "map.xml"), (hsreplay, "replay.xml")]
)
def test_a_damaged_document_opens_whole_or_is_refused(package, sample, seed):
    random = Random(seed)
    clean = (SAMPLES / sample).read_bytes().replace(b'.dtd">', SUBSET)
    for _ in range(100):
        data = mutated(random, clean)
        try:
            document = package.loads(data)
        except package.XmlError:
            with pytest.raises(package.XmlError):
                list(package.stream(io.BytesIO(data), package.Element))
            continue
        assert document.to_bytes() == data
        assert list(package.stream(io.BytesIO(data), package.Element)) == [
            document.root
        ]
        assert all(problem.line for problem in document.validate())
        assert package.loads(document.root.to_xml()).root == document.root, data
        document.remove(random.choice(list(document.iter())[1:]))
        assert len(list(package.loads(document.to_bytes()).iter())) == len(
            list(document.iter())
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_dtds_and_settings_give_valid_python_or_are_refused(seed, tmp_path):
    random = Random(seed)
    clean = {"a.dtd": DTD, "x.dtd": EXTENSION, "s.toml": SETTINGS}
    paths = dict(
        zip(
            ("dtd", "extension", "settings"), map(tmp_path.joinpath, clean), strict=True
        )
    )
    job = Job(**paths, out=tmp_path / "pkg")
    write(tmp_path, clean)
    assert len(binding_of(job).classes) == 5
    for name in random.choices([*clean, "a.dtd"], k=30):
        write(tmp_path, clean | {name: mutated(random, clean[name])})
        with contextlib.suppress(DtdbindError):
            files = render.render(binding_of(job), job, {})
            model = files[job.out / "model.py"]
            assert black.format_str(model, mode=black.Mode()) == model
            for path, text in files.items():
                assert path.parent != job.out or path.suffix != ".py" or ast.parse(text)
