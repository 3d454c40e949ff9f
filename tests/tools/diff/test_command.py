"""`dtdbind diff` as its users meet it."""

import json
import re

import pytest

from support import DTDS, mypy, run, write

OLD = """\
<!ELEMENT shelf (book | magazine)*>
<!ELEMENT book (#PCDATA)>
<!ATTLIST book lang (en | fr) "en">
<!ELEMENT magazine (#PCDATA)>
"""


@pytest.fixture
def diff(tmp_path):
    def done(new, *options, old=OLD):
        write(tmp_path, {"old.dtd": old, "new.dtd": new})
        return run("diff", "old.dtd", "new.dtd", *options, cwd=tmp_path)

    return done


def test_from_an_edited_dtd_to_the_line_that_needs_fixing(tmp_path, diff):
    use = """\
from typing import assert_never

import shelves


def price(item: shelves.Book | shelves.Magazine) -> int:
    match item:
        case shelves.Book():
            return 10
        case shelves.Magazine():
            return 3
        case _:
            assert_never(item)


print([price(item) for item in shelves.load("shelf.xml").root.children])
"""
    generate = ("generate", "new.dtd", "--out", "shelves")
    write(tmp_path, {"new.dtd": OLD, "use.py": use})
    assert run(*generate, cwd=tmp_path).returncode == 0
    assert mypy("use.py", cwd=tmp_path) == ""

    explained = diff(
        OLD.replace("magazine)*", "magazine | map)*") + "<!ELEMENT map EMPTY>"
    )
    assert run(*generate, "--check", cwd=tmp_path).returncode == 1
    assert explained.returncode == 1
    assert "Shelf.children: gains Map, so an exhaustive match" in explained.stdout
    assert "Old documents stay valid. Code may need changes." in explained.stdout

    assert run(*generate, cwd=tmp_path).returncode == 0
    (error,) = mypy("use.py", cwd=tmp_path).splitlines()
    assert error.startswith("use.py:16: error:") and "Map" in error


def test_the_same_dtd_has_no_changes():
    given = (
        "--settings",
        DTDS / "game.toml",
        "--extension",
        DTDS / "game-extension.dtd",
    )
    done = run("diff", DTDS / "game.dtd", DTDS / "game.dtd", *given)
    assert (done.returncode, done.stdout, done.stderr) == (0, "No changes.\n", "")


def test_like_changes_are_shown_once_and_optional_attributes_break_nothing(diff):
    lists = [
        f'<!ATTLIST {name} used (true | false) "false">'
        for name in ("book", "magazine")
    ]
    done = diff(OLD + "".join(lists))
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        'attribute used of <book>, <magazine>: added as (true | false) "false"',
        '  documents, compatible: old documents stay valid, and it reads as "false"',
        "  code, compatible: Book.used, Magazine.used: added, as bool",
        "",
        "2 changes, 0 breaking. Old documents stay valid. Code needs no change.",
    ]


def test_json_has_each_effect_with_its_example(diff):
    done = diff(OLD.replace("en | fr", "en"), "--format", "json")
    report = json.loads(done.stdout)
    (change,) = report.pop("changes")
    assert done.returncode == 1
    assert report == {
        "breaking": True,
        "documents": "breaks",
        "code": "breaks",
        "warnings": [],
    }
    assert change.pop("effects")[0] == {
        "scope": "documents",
        "verdict": "breaks",
        "message": 'it can no longer be "fr"',
        "name": None,
        "example": '<shelf><book lang="fr"/></shelf>',
    }
    assert change == {
        "kind": "attribute",
        "name": "book",
        "attribute": "lang",
        "summary": '(en | fr) "en" -> (en) "en"',
        "old": '(en | fr) "en"',
        "new": '(en) "en"',
        "breaking": True,
    }


def test_a_dtds_text_stays_text_in_markdown(diff):
    old = OLD + '<!ATTLIST book a_b_ CDATA #FIXED "`` *x* &lt;b> [y](z)&#10;# h">'
    new = OLD + '<!ATTLIST book a_b_ CDATA #FIXED "y"><!ENTITY e "x">'
    lines = diff(new, "--format", "markdown", old=old).stdout.splitlines()
    headings = [line for line in lines if line.startswith("#")]
    assert headings == ["### Breaking", "### Compatible"]
    for line in lines:
        prose = re.sub(r"\\.|(`+).*?(?<!`)\1(?!`)", "", line).replace("**", "")
        assert not re.search(r"[`*_<>\[\]&]", prose), line


def test_markdown_fits_in_a_comment_on_a_pull_request(diff):
    added = "".join(f"<!ATTLIST book a{n} CDATA #IMPLIED>" for n in range(600))
    text = diff(OLD + added, "--format", "markdown").stdout
    shown, left = text.count("- `attribute"), re.search(r"And (\d+) more", text)
    assert len(text) < 65_536
    assert shown + int(left[1]) == 600


def test_an_extension_can_be_compared_with_its_earlier_self(tmp_path, diff):
    write(tmp_path, {"was.dtd": "<!ATTLIST book isbn CDATA #IMPLIED>", "is.dtd": ""})
    done = diff(OLD, "--old-extension", "was.dtd", "--extension", "is.dtd")
    assert done.stdout.startswith("attribute isbn of <book>: removed\n")


def test_the_catalog_serves_both_sides(tmp_path, diff):
    catalog = (
        '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">'
        '<public publicId="-//Shelf//EN" uri="lib/shelf.mod"/></catalog>'
    )
    write(tmp_path, {"catalog.xml": catalog, "lib/shelf.mod": OLD})
    dtd = '<!ENTITY % shelf PUBLIC "-//Shelf//EN" "absent.mod">%shelf;'
    assert diff(dtd, "--catalog", "catalog.xml", old=dtd).stdout == "No changes.\n"


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        ("\n<!ELEMENT shelf (book", [], "new.dtd:2"),
        ("", [], "new.dtd: the DTD declares no element"),
        (OLD, ["--root", "shelv"], 'did you mean "shelf"?'),
        (OLD, ["--settings", "absent.toml"], "absent.toml: cannot read the file"),
    ],
)
def test_bad_input_is_status_2(diff, new, options, message):
    done = diff(new, *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
