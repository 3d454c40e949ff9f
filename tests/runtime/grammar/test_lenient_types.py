"""The type settings `wrap-hours` and `if-empty`."""

from datetime import UTC, time

import pytest

from dtdbind.errors import DtdbindError
from support import bind

DTD = """<!ELEMENT trip (#PCDATA)>
<!ATTLIST trip at CDATA #IMPLIED seats CDATA #REQUIRED by CDATA #IMPLIED
  name CDATA #IMPLIED stops NMTOKENS #IMPLIED>"""
SETTINGS = """[types]
"trip" = { type = "int", if-empty = "7" }
"trip@at" = { type = "time", wrap-hours = true }
"trip@stops" = { type = "time", wrap-hours = true }
"trip@seats" = { type = "int", min = 1, if-empty = "4" }
"trip@by" = { values = ["bus", "rail"], if-empty = "bus" }
"trip@name" = { type = "str", if-empty = "unnamed" }
"""


@pytest.fixture(scope="module")
def trips(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("trips"), DTD, SETTINGS)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("23:59", time(23, 59)),
        ("9:05", time(9, 5)),
        ("24:00:00", time(0)),
        (" 25:30:01.5Z", time(1, 30, 1, 500000, UTC)),
        ("99:00", time(3)),
    ],
)
def test_an_hour_past_23_is_the_time_of_day(trips, text, value):
    assert trips.loads(f'<trip seats="1" at="{text}"/>', strict=True).root.at == value


@pytest.mark.parametrize("text", ["24", "100:00", "24:60", "2_:00", "٢٥:00", "-25:00"])
def test_what_is_no_time_is_still_a_problem(trips, text):
    with pytest.raises(trips.XmlError, match="expected a time"):
        trips.loads(f'<trip seats="1" at="{text}"/>', strict=True)


def test_an_empty_value_reads_as_its_substitute_and_is_saved_as_it_was(trips):
    text = b'<trip seats="" by="" name="" at="24:10" stops="23:00 24:00"/>'
    document = trips.loads(text, strict=True)
    trip = document.root
    assert (trip.seats, trip.by, trip.name, trip.text) == (4, "bus", "unnamed", 7)
    assert trips.Trip.from_dict(trip.to_dict()) == trip
    trip.by = "rail"
    assert document.to_bytes() == text.replace(b'by=""', b'by="rail"')


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('type = "int", if-empty = "none"', 'expected an integer, found "none"'),
        ('type = "int", wrap-hours = true', "is for the type time"),
        ('type = "time", format = "%H%M", wrap-hours = true', "with no `format`"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(tmp_path, setting, message):
    with pytest.raises(DtdbindError, match=message):
        bind(tmp_path, DTD, f'[types]\n"trip@at" = {{ {setting} }}')


def test_text_with_listed_values_may_have_lines_of_its_own(tmp_path):
    dtd = "<!ELEMENT size (#PCDATA)> <!ATTLIST size unit (cm | mm) #IMPLIED>"
    sizes = bind(tmp_path, dtd, '[types]\nsize = { values = ["very small", "large"] }')
    document = sizes.loads(text := "<size>\r\n\tvery\n  small\n</size>", strict=True)
    assert (document.root.text, document.to_bytes()) == ("very small", text.encode())
    # In an attribute that the DTD enumerates, XML allows only spaces.
    with pytest.raises(sizes.XmlError, match="unit: expected"):
        sizes.loads('<size unit="&#10;cm">large</size>', strict=True)
