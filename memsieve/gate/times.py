"""Dates as stores spell them."""

import functools
from datetime import UTC, date, datetime, time

from pydantic import TypeAdapter

_TIMESTAMP = TypeAdapter(datetime)
_LONGEST = 64


def read_time(value: object, *, end_of_day: bool = False) -> datetime:
    """A date alone is its first moment, or its last. Raises ValueError, saying why."""
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        value = value.isoformat()
    if type(value) is bool or not isinstance(value, str | int | float):
        raise ValueError("is not a date")
    try:
        # ISO 8601 with a time, or seconds or milliseconds since 1970.
        if not isinstance(value, str) or len(value) > 10 or (len(value) > 8 and value.isdigit()):
            return _TIMESTAMP.validate_python(value)
    except ValueError:
        pass
    return _read_spelt_out(str(value), time.max if end_of_day else time.min)


@functools.lru_cache(maxsize=4096)
def _read_spelt_out(value: str, default_time: time) -> datetime:
    from dateutil import parser

    if len(value) > _LONGEST:
        raise ValueError("is not a date")
    # Two different defaults and both day orders: a date that is whole and clear comes out the same.
    first, second = (datetime.combine(day, default_time) for day in (date.min, date(2000, 2, 2)))
    day_first = not value.strip()[:4].isdigit()
    try:
        one = parser.parse(value, default=first, tzinfos=_offset)
        other = parser.parse(value, default=second, dayfirst=day_first, tzinfos=_offset)
        one.utcoffset()
    except (ValueError, ArithmeticError):
        raise ValueError("is not a date") from None
    if one != other:
        raise ValueError("is ambiguous or incomplete; write it as YYYY-MM-DD")
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    """Keeps the machine's own zone out of it: a bare abbreviation counts as no zone."""
    return seconds


def aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
