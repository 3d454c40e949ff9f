"""Dates and times are read as ISO 8601 or their format says, or not at all."""

from datetime import UTC, date, datetime, time, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtdbind.runtime.grammar.datetimes import DATE, DATETIME, TIME, formatted

CET = timezone(timedelta(hours=1))
ZONES = st.integers(-1439, 1439).map(lambda m: timezone(timedelta(minutes=m)))


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (DATE, " 2024-03-09\n", date(2024, 3, 9)),
        (DATE, "20240309", date(2024, 3, 9)),
        (DATE, "2024-W10-6", date(2024, 3, 9)),
        (TIME, "9:05", time(9, 5)),
        (TIME, "12:30:00,5z", time(12, 30, 0, 500000, UTC)),
        (TIME, "12:30:00.1234567+01", time(12, 30, 0, 123456, CET)),
        (DATETIME, "2024-03-09t18", datetime(2024, 3, 9, 18)),
        (DATETIME, "20240309T1830+0100", datetime(2024, 3, 9, 18, 30, tzinfo=CET)),
        (
            DATETIME,
            "2024-03-09 18:30:05 +01:00",
            datetime(2024, 3, 9, 18, 30, 5, 0, CET),
        ),
    ],
)
def test_iso_8601_is_read(kind, text, value):
    assert kind.parse(text).isoformat() == value.isoformat()


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *((DATE, t) for t in ("20240309xx", "2024030912", "2024-W10", "2024-02-30")),
        *((TIME, t) for t in ("12:30.5", "12", "24:00", "12:30:00:5", "12:30:00x+01")),
        *((TIME, f"12:30+{z}") for z in ("01:75", "0175", "01:00:75", "01.5", "24:00")),
        *((DATETIME, f"2024-03-09T{t}") for t in ("18.5", "1830.5", "18300012", "")),
        *(
            (DATETIME, t)
            for t in ("2024-03-09", "2024-W10T18:30", "2024-03-09x18:30 Z")
        ),
    ],
)
def test_what_python_would_guess_at_is_refused(kind, text):
    assert not kind.fits(text)


@given(st.datetimes(timezones=st.none() | ZONES))
def test_any_moment_reads_back(moment):
    for kind, value in (
        (DATETIME, moment),
        (DATE, moment.date()),
        (TIME, moment.timetz()),
    ):
        assert kind.parse(kind.format(value)).isoformat() == value.isoformat()


@pytest.mark.parametrize(
    "form",
    ["%Y%m%d%H%M%S%f %z", "%a, %d %b %Y %I:%M:%S.%f %p %z", "%A%B%d%Y%%%H%M%S%z%f"],
)
@given(st.datetimes(min_value=datetime(1000, 1, 1), timezones=ZONES))
def test_a_format_writes_as_strftime_does_and_reads_back(form, moment):
    kind = formatted(DATETIME, form)
    assert kind.attribute(moment) == moment.strftime(form)
    assert kind.parse(moment.strftime(form)).isoformat() == moment.isoformat()


@pytest.mark.parametrize(
    ("kind", "form", "text", "value"),
    [
        (DATE, "%-d.%-m.%y", "9.3.69", date(1969, 3, 9)),
        (DATE, "%d.%m.%y", "09.03.68", date(2068, 3, 9)),
        (DATE, "%Y-%m", "0987-03", date(987, 3, 1)),
        (TIME, "%-I:%M %p", "12:05 AM", time(0, 5)),
        (TIME, "%-H:%M:%S,%3f%:z", "9:05:00,250+01:00", time(9, 5, 0, 250000, CET)),
    ],
)
def test_a_format_is_written_as_it_is_read(kind, form, text, value):
    assert formatted(kind, form).parse(text) == value
    assert formatted(kind, form).format(value) == text


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("%Y%m%d%H%M%S", "202403091830"),
        ("%Y%m%d%H%M %z", "202403091830 +0175"),
        ("%a %Y%m%d%H", "Mon 2024030918"),
        ("%Y%m%d %I%p", "20240309 13PM"),
        ("%Y.%m.%d %H", "2024x03x09 18"),
    ],
)
def test_a_format_does_not_guess(form, text):
    assert not formatted(DATETIME, form).fits(text)


def test_a_value_is_written_in_the_first_format_that_loses_nothing():
    kind = formatted(DATETIME, "%Y%m%d%H%M", "%Y%m%d%H%M %z", "%Y%m%d%H%M%S")
    moment = datetime(2024, 3, 9, 18, 30)
    assert kind.format(moment) == "202403091830"
    assert kind.format(moment.replace(tzinfo=CET)) == "202403091830 +0100"
    assert kind.format(moment.replace(second=7)) == "20240309183007"
    assert not kind.fits(kind.format(moment.replace(microsecond=7)))
