"""Tests of parsing localized dates, and the time zones in timestamp.txt."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from autograder.course.directory import Course
from autograder.course.timestamps import convert_to_utc, parse_submission_time, parse_time

TIMES = st.datetimes(datetime(2001, 1, 1), datetime(2036, 1, 1)).map(
    lambda time: time.replace(second=0, microsecond=0, fold=0)
)
TIMEZONES = [
    "America/Los_Angeles",
    "Europe/Dublin",
    "Asia/Shanghai",
    "America/Chicago",
    "Pacific/Guam",
]
TIMEZONES += [
    "America/Sao_Paulo",
    "Asia/Kathmandu",
    "Australia/Sydney",
    "Europe/Paris",
    "Asia/Kolkata",
]


@pytest.fixture(scope="module")
def course_factory(tmp_path_factory):
    coursedir = CourseDirectory(root=str(tmp_path_factory.mktemp("zones")))
    return lambda **timezones: Course(
        Config({section: {"timezone": timezone} for section, timezone in timezones.items()}),
        coursedir,
    )


@given(TIMES, st.sampled_from(TIMEZONES), st.sampled_from(["Grading", "Exchange"]))
def test_exchange_timestamp_round_trips(course_factory, utc_time, timezone, setting):
    local_time = utc_time.replace(tzinfo=UTC).astimezone(ZoneInfo(timezone))
    timestamp = f"{local_time:%Y-%m-%d %H:%M:%S.%f %Z}".encode()
    assert parse_submission_time(timestamp, course_factory(**{setting: timezone})) == utc_time


@pytest.mark.parametrize(
    ("timestamp", "utc_time"),
    [
        ("2015-02-02 14:58:23.948203 America/Los_Angeles", "2015-02-02 22:58:23.948203"),
        ("2025-07-02 14:58 America/Argentina/Buenos_Aires\r\n", "2025-07-02 17:58"),
        ("2025-07-02 14:58 Etc/GMT+5", "2025-07-02 19:58"),
        ("2025-07-02 2:58 PM PST", "2025-07-02 22:58"),
        ("2025-11-02 01:30 PDT", "2025-11-02 08:30"),
        ("2025-11-02 01:30 PST", "2025-11-02 09:30"),
        ("2025-07-02 14:58 -0800", "2025-07-02 22:58"),
        ("2025-07-02 14:58 UTC+2", "2025-07-02 12:58"),
        ("\ufeff2025-07-02T14:58Z", "2025-07-02 14:58"),
        ("Wed Jul  2 14:58:00 PDT 2025", "2025-07-02 21:58"),
        ("2025-07-02 14:58", "2025-07-02 14:58"),
        ("2025-07-02", "2025-07-02"),
    ],
)
def test_common_timestamp_formats_are_parsed(course_factory, timestamp, utc_time):
    course = course_factory(Grading="America/Los_Angeles")
    assert parse_submission_time(timestamp.encode(), course) == datetime.fromisoformat(utc_time)


def test_timezone_abbreviation_prefers_exchange_zone_and_rejects_ambiguity(course_factory):
    timestamp = b"2025-01-02 12:00 CST"
    two_zone_course = course_factory(Grading="America/Chicago", Exchange="Asia/Shanghai")
    assert parse_submission_time(timestamp, two_zone_course) == datetime(2025, 1, 2, 4)
    for course in (course_factory(), course_factory(Grading="Europe/Paris")):
        with pytest.raises(ValueError, match="CST, which names no one time zone"):
            parse_submission_time(timestamp, course)


@pytest.mark.parametrize(
    "text",
    [
        "segunda, 5 out 2026, 17:59",
        "lundi 5 octobre 2026, 17:59",
        "Montag, 5. Okt. 2026, 17:59",
        "lunes, 5 de octubre de 2026, 5:59 p. m.",
        "maanantai 5. lokakuuta 2026, 17.59",
        "ponedjeljak, 5. listopada 2026., 17:59",  # In Polish that would be November.
        "понедельник, 5 октября 2026, 17:59",
        "2026年10月5日 星期一 下午5:59",
        "2026년 10월 5일, 월요일, 오후 5:59",
        "Oct 5, 2026 5:59\u202fPM",
        "2026/10/05 17:59",
    ],
)
def test_localized_dates_are_parsed(text):
    assert parse_time(text) == datetime(2026, 10, 5, 17, 59)


def test_weekday_is_not_parsed_as_month_and_ambiguous_order_is_rejected():
    assert parse_time("mar, 6 oct 2026, 17:59") == datetime(2026, 10, 6, 17, 59)
    with pytest.raises(ValueError, match="more than one day"):
        parse_time("lundi 05/10/2026 à 17:59")


@given(TIMES, st.sampled_from(["%Y-%m-%d %H:%M", "%A, %d %B %Y, %I:%M %p", "%b %d, %Y %H:%M"]))
def test_unambiguous_dates_round_trip(time, time_format):
    assert parse_time(time.strftime(time_format)) == time


@settings(max_examples=50)
@given(st.text("0123456789 :/-.+TZ", max_size=20))
def test_arbitrary_text_parses_or_raises_a_readable_error(text):
    try:
        assert convert_to_utc(parse_time(f"2025{text}", allow_date_only=True), UTC).year >= 1969
    except ValueError as error:
        assert str(error).startswith(("is not", "has", "could"))
