"""Dates as stores spell them."""

import functools
from datetime import UTC, date, datetime, time

from pydantic_core import SchemaValidator, core_schema

_read_timestamp = SchemaValidator(core_schema.datetime_schema()).validate_python
_LONGEST = 64


def read_time(value: object, *, end_of_day: bool = False) -> datetime:
    """A date alone is its first moment, or its last. Raises ValueError, saying why."""
    if type(value) is not str:
        if isinstance(value, datetime):
            return value
        if isinstance(value, bool) or not isinstance(value, str | int | float | date):
            raise ValueError("is not a date")
    written = str(value)
    if len(written) > 10 or (len(written) > 8 and written.isdigit()):
        # ISO 8601 with a time, or seconds or milliseconds since 1970.
        try:
            moment: datetime = _read_timestamp(written)
        except ValueError:
            pass
        else:
            return moment
    return _read_spelt_out(written, time.max if end_of_day else time.min)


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
    except ValueError, ArithmeticError:
        raise ValueError("is not a date") from None
    if one != other:
        raise ValueError("is ambiguous or incomplete; write it as YYYY-MM-DD")
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    """Keeps the machine's own zone out of it: a bare abbreviation counts as no zone."""
    return seconds


def aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
