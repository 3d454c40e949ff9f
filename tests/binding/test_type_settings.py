"""Formats, lists of values and ranges in the settings."""

import subprocess
import sys
from datetime import date, datetime, timedelta, timezone

import pytest

from dtdbind.errors import DtdbindError
from support import is_formatted, mypy, quietly, run, write

DTD = """
<!ELEMENT tv (show*)>
<!ELEMENT show (rating?, aired?)>
<!ATTLIST show start CDATA #REQUIRED stars CDATA "3" aspect CDATA "4:3 wide"
    days NMTOKENS "mon" until CDATA "31.12.1999" kind (a | b) #IMPLIED>
<!ELEMENT rating (#PCDATA)>
<!ELEMENT aired (#PCDATA)>
"""
SETTINGS = """
[types]
"show@start" = { type = "datetime | date", format = ["%Y%m%d%H%M%S %z", "%Y%m%d"] }
"show@until" = { type = "date", format = "%d.%m.%Y" }
"show@stars" = { type = "int", min = 1, max = 5 }
"show@aspect" = { values = ["4:3 wide", '16:9 "<'] }
"show@days" = { values = ["mon", "tue"] }
rating = { values = ["PG", "R"] }
aired = { type = "int", min = 1900 }
"""
SHOW = (
    '<tv><show start="20240309183000 +0100" stars="05" days="tue mon">'
    "<rating>R</rating><aired>1999</aired></show></tv>"
)


@pytest.fixture
def tv(bind):
    return bind(DTD, SETTINGS)


def test_narrowed_values_are_read_and_written_back_in_their_form(tv):
    doc = tv.loads(SHOW, strict=True)
    (show,) = doc.root.shows
    cet = timezone(timedelta(hours=1))
    assert show.start == datetime(2024, 3, 9, 18, 30, tzinfo=cet)
    assert (show.stars, show.days, show.rating.text) == (5, ["tue", "mon"], "R")
    assert show.until == date(1999, 12, 31)
    show.start += timedelta(hours=2)
    assert doc.to_bytes().decode() == SHOW.replace("183000", "203000")
    new = tv.Show(start=date(2024, 3, 9), until=date(2025, 1, 2))
    assert new.to_xml() == '<show start="20240309" until="02.01.2025"/>'


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"05"', '"6"', 'expected an integer from 1 to 5, found "6"'),
        ('"05"', '"0"', "from 1 to 5"),
        ('"05"', '"x"', 'expected an integer, found "x"'),
        ("1999", "1899", "an integer of at least 1900"),
        (">R<", ">X<", 'expected "PG" or "R", found "X"'),
        ("tue", "wed", 'each item "mon" or "tue"'),
        ("183000", "1830", 'a timestamp like "20241231235900 +0100"'),
    ],
)
def test_a_value_outside_the_setting_is_a_problem(tv, right, wrong, message):
    (problem,) = quietly(tv.loads, SHOW.replace(right, wrong)).validate()
    assert message in problem.message


@pytest.mark.parametrize(
    ("field", "value"),
    [("stars", 6), ("aspect", "1:1"), ("start", datetime(2024, 3, 9, 18, 30))],
)
def test_a_save_refuses_a_value_outside_the_setting(tv, field, value, tmp_path):
    doc = tv.loads(SHOW)
    setattr(doc.root.shows[0], field, value)
    with pytest.raises(tv.XmlError, match=f"{field}: expected"):
        doc.save(tmp_path / "out.xml")


def test_the_package_is_typed_tidy_and_passes_its_own_tests(tv, tmp_path):
    user = "import pkg\npkg.Rating(text='R')\npkg.Rating(text='X')\n"
    write(tmp_path, {"user.py": user})
    (error,) = mypy("user.py", "pkg", cwd=tmp_path).splitlines()
    assert error.startswith("user.py:3:") and "Literal['PG', 'R']" in error
    assert is_formatted(tmp_path / "pkg")
    command = [sys.executable, "-m", "pytest", "-q", "tests"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout


def test_an_export_has_typed_columns(tv, tmp_path):
    pq = pytest.importorskip("pyarrow.parquet")
    write(tmp_path, {"in.xml": SHOW})
    done = run("export", "--bindings", "pkg", "in.xml", "--out", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (row,) = pq.read_table(tmp_path / "out" / "show").to_pylist()
    assert (row["start"], row["start_offset"]) == (datetime(2024, 3, 9, 17, 30), 3600)
    assert (row["stars"], row["days"]) == (5, ["tue", "mon"])
    assert row["until"] == date(1999, 12, 31)


@pytest.mark.parametrize(
    ("attribute", "setting", "message"),
    [
        ("start", 'type = "date", format = "%Y%m%d%H"', "gives a datetime"),
        ("start", 'type = "date", format = "%Q"', "%Q is unknown"),
        ("start", 'type = "date", format = "%d.%m"', "lacks the year"),
        ("start", 'type = "date", format = "%Y %z"', "lacks the hour"),
        ("start", 'type = "date", format = "%Y%-m%d"', "touches another number"),
        ("start", 'type = "date", format = "%Y %y"', "one part twice"),
        ("start", 'type = "time", format = "%I:%M"', "%I and %p go together"),
        ("start", 'type = "time", format = "noon"', "lacks the hour"),
        ("start", 'type = "float", min = 1', "for the type int"),
        ("start", 'type = "int", min = 1.5', "must be integers"),
        ("start", 'type = "int", min = 2, max = 1', "greater than"),
        ("start", "min = 2", "needs a `type`"),
        ("start", "values = []", "at least one"),
        ("start", 'values = ["\\u0001"]', "`values`"),
        ("start", 'type = "int", values = ["1"]', "remove `type`"),
        ("stars", 'type = "int", max = 2', "the default of <show> stars"),
        ("stars", 'values = ["1"]', "list it under `values`"),
        ("kind", 'values = ["a"]', "the DTD lists the values"),
        ("days", 'values = ["mon", "a b"]', "cannot hold a space"),
    ],
)
def test_a_wrong_setting_is_an_error_at_its_line(bind, attribute, setting, message):
    with pytest.raises(DtdbindError, match=f"settings.toml:2: .*{message}"):
        bind(DTD, f'[types]\n"show@{attribute}" = {{ {setting} }}')


@pytest.mark.parametrize(
    ("words", "meanings", "written"),
    [
        ("true false yes no", [True, False, True, False], "true"),
        ("1 Y N Off", [True, True, False, False], "Y"),
        ("yes false", [True, False], "yes"),
        ("on", [True], "on"),
    ],
)
def test_bool_serves_any_enumeration_of_boolean_words(bind, words, meanings, written):
    dtd = f"<!ELEMENT a EMPTY><!ATTLIST a ok ({words.replace(' ', '|')}) #IMPLIED>"
    package = bind(dtd, '[types]\n"a@ok" = "bool"')
    for word, meaning in zip(words.split(), meanings, strict=True):
        doc = package.loads(xml := f'<a ok="{word}"/>', strict=True)
        assert doc.root.ok is meaning and doc.to_bytes() == xml.encode()
    assert package.A(ok=True).to_xml() == f'<a ok="{written}"/>'


def test_a_class_may_have_a_name_that_the_runtime_has(bind):
    dtd = "<!ELEMENT a EMPTY><!ATTLIST a x CDATA #IMPLIED y CDATA #IMPLIED>"
    package = bind(dtd, '[types]\n"a@x" = "ast.Attribute"')
    assert package.loads('<a y="1"/>').root.y == "1"


def test_a_wrong_value_is_reported_in_its_own_entry(bind):
    entries = '"show@start" = { type = "date" }\n"show@stars" = { type = 3 }'
    with pytest.raises(DtdbindError, match=r'toml:3: "type" must be a string'):
        bind(DTD, f"[types]\n{entries}")
