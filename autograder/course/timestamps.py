"""Parse and format the dates that users and LMSs write. The gradebook stores naive UTC times."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser, tz

from autograder.course.directory import Course
from autograder.course.settings import CONFIG_FILENAME
from autograder.utils.errors import UserError
from autograder.utils.text import decode_bytes

TIMEZONE_HINT = f'Set c.Grading.timezone in {CONFIG_FILENAME}, to a zone such as "Europe/Paris"'
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d\s*[ap]m\b|\dT\d|\dh\d|\d[時时시]", re.IGNORECASE)
# Such as PST, ChST, Japan or America/Los_Angeles, after the time of day.
_ZONE_NAME = re.compile(r"(?<=[\dm]) (?![ap]m\b)([a-z]+(?:/[\w/+-]+)?)(?=( \d{4})?$)", re.I | re.A)


def get_course_timezone(course: Course) -> tzinfo | None:
    """Return the zone in `c.Grading.timezone`, or None. Raise UserError if it does not exist."""
    name = course.settings.timezone.strip()
    if name and not _find_zone(name):
        raise UserError(f"There is no time zone {name!r}. {TIMEZONE_HINT}.")
    return _find_zone(name)


def parse_submission_time(content: bytes, course: Course) -> datetime:
    """Parse the `content` of timestamp.txt to naive UTC. Raise ValueError if it is invalid.

    The exchange writes an abbreviation such as PST, which is resolved with the zone of the exchange
    or the course. A time without a zone is in UTC, as in nbgrader, whose parser reads -0800 as 800
    seconds.
    """
    text = decode_bytes(content).unicode_markup or ""
    exchange_sections = course.config.get("ExchangeSubmit", {}), course.config.get("Exchange", {})
    zones = [
        tz.gettz(section["timezone"]) for section in exchange_sections if section.get("timezone")
    ]
    zones.append(get_course_timezone(course))
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text := text.strip()):
        text += " 00:00"
    try:
        time = parse_time(text, zones=[zone for zone in zones if zone])
    except ValueError as error:
        raise ValueError(f"{text[:60]!r} {error}") from None
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def parse_time(text: str, allow_date_only: bool = False, zones: Sequence[tzinfo] = ()) -> datetime:
    """Parse `text`, or raise a ValueError whose message has `text` as its implied subject.

    With `allow_date_only`, a date without a time means its last second. An abbreviation such as PST
    is resolved with the first of `zones` that uses it.
    """
    if len(text) > 100 or not re.search(r"\d{4}", text):
        raise ValueError("is not a date with a four-digit year")
    text, zone_name = _normalize_time_text(text), ""
    if (match := _ZONE_NAME.search(text)) and _is_zone_name(match[1]):
        text, zone_name = _ZONE_NAME.sub("", text), match[1]
    if not _TIME_OF_DAY.search(text):
        if not allow_date_only:
            raise ValueError("has no time of day")
        text += " 23:59:59"
    time = _parse_english_time(text) or _parse_localized_time(text)
    if not time:
        raise ValueError("is not a date and time")
    if not 1970 <= time.year < 3000:
        raise ValueError(f"has year {time.year}; expected 1970 to 2999")
    if zone_name and not time.tzinfo:
        return time.replace(tzinfo=_resolve_zone(zone_name, time, zones))
    return time


def _normalize_time_text(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = re.sub(r"(?<=[\d ])([ap])\. ?m\b\.?", r"\1m", text, flags=re.IGNORECASE)
    text = re.sub(r"(?<= )(\d\d?)\.(\d\d)(?= ?([AaPp][Mm])?$)", r"\1:\2", text)
    # dateutil would read UTC+2 as two hours behind UTC, as POSIX does.
    return re.sub(r"(?<!/)(UTC|GMT)(?=[+-]\d)", "", text)


def _is_zone_name(word: str) -> bool:
    is_abbreviation = word[-2:].isupper() and not parser.parserinfo().month(word)
    return "/" in word or is_abbreviation or bool(_find_zone(word))


def _find_zone(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None


def _resolve_zone(name: str, time: datetime, zones: Sequence[tzinfo]) -> tzinfo:
    """Return the zone for `name`. Try January and July too, because users write PST in summer."""
    for zone in zones:
        for sample_time in (time, time.replace(month=1, day=15), time.replace(month=7, day=15)):
            local_time = sample_time.replace(tzinfo=zone)
            if local_time.tzname() == name and (offset := local_time.utcoffset()) is not None:
                return timezone(offset)
    if named_zone := _find_zone("UTC" if name == "Z" else name):
        return named_zone
    raise ValueError(f"has {name}, which names no one time zone")


def _parse_english_time(text: str) -> datetime | None:
    # Two defaults detect a missing field, and two `dayfirst` values an ambiguous date like 01/02.
    parse_options = (
        (datetime(2000, 1, 1), False),
        (datetime(2004, 3, 2), not re.match(r"\d{4}", text)),
    )
    try:
        first_time, second_time = (
            parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_require_offset)
            for default, dayfirst in parse_options
        )
        first_time.utcoffset()
    except LookupError as error:
        raise ValueError(f"has {error.args[0]}, which names no one time zone") from None
    except (ValueError, ArithmeticError):
        return None
    if first_time != second_time:
        raise ValueError("could be more than one day")
    return first_time


def _require_offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise LookupError(name)
    return seconds


def _parse_localized_time(text: str) -> datetime | None:
    """Parse a date in any language. Moodle and Brightspace use the downloading user's locale."""
    if text.isascii() and not re.search(r"[a-z]{3}", text, re.IGNORECASE):
        return None
    date_match = re.search(r"\b(\d\d?)[./-] ?(\d\d?)[./-] ?\d{4}", text)
    day_and_month = set(map(int, date_match.groups())) if date_match else set()
    if len(day_and_month) == 2 and max(day_and_month) <= 12:
        raise ValueError("could be more than one day")
    if not (time_match := re.search(r"(?<![\d+-])\d\d?:([0-5]\d)", text)):
        return _parse_with_dateparser(text)
    # Parsing takes milliseconds, and a class submits within a few hours, so cache by the hour.
    full_hour = _parse_with_dateparser(
        f"{text[: time_match.start(1)]}00{text[time_match.end(1) :]}"
    )
    return full_hour.replace(minute=int(time_match[1])) if full_hour else None


@lru_cache(maxsize=1000)
def _parse_with_dateparser(text: str) -> datetime | None:
    with suppress(ValueError, ArithmeticError):
        return _load_dateparser().get_date_data(text).date_obj
    return None


@cache
def _load_dateparser() -> Any:
    from dateparser.date import DateDataParser  # Slow to import, and not needed for English.

    return DateDataParser(settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})


def convert_to_utc(time: datetime, zone: tzinfo | None) -> datetime | None:
    """Convert `time` to naive UTC, or return None if neither it nor `zone` gives a zone.

    An ambiguous local time means its first occurrence.
    """
    zone = time.tzinfo or zone
    return time.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None) if zone else None


def format_time(utc_time: datetime, zone: tzinfo | None) -> str:
    """Format the naive UTC time `utc_time` in `zone`, or in UTC if that is None."""
    return f"{utc_time.replace(tzinfo=UTC).astimezone(zone or UTC):%a %d %b %Y, %H:%M %Z}"
