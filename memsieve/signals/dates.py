"""Relative dates, read against the time at which a memory was written."""

from datetime import timedelta


def lapses_after(text: str) -> timedelta | None:
    """How long after its write time a text that is only about a relative date is long past."""
    return timedelta(days=8) if "tomorrow" in text.lower() else None
