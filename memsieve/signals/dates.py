"""Relative dates, read against the time at which a memory was written."""

import re
from datetime import timedelta

_LONGEST_TEXT = 300
_GRACE_DAYS = 7  # "long past": a plan stays useful for a while, to ask how it went
_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "month": 31, "year": 366}
_COUNTS = {
    **dict.fromkeys(("a", "an"), 1),
    **dict.fromkeys(("a couple of", "a few"), 4),
    **{
        word: count
        for count, word in enumerate(
            ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1
        )
    },
}
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_UNIT = "|".join(_DAYS_IN)

# Starts with literals and no boundary, which `re` searches for several times faster.
_HINT = re.compile(
    r"to(?:day|morrow|night)|this [mtwfsaeyc]|next [mtwfsy]"
    r"|in \w+ (?:\w+ ){0,2}(?:day|week|month|hour)"
)
# The rest are compiled on first use, which most texts never reach.
_RELATIVE = (
    r"\b(?:(?P<day>today|tonight|this (?:morning|afternoon|evening))"
    r"|(?P<tomorrow>tomorrow)"
    rf"|(?P<which>this|next|this coming) (?P<period>week|weekend|month|year|{_WEEKDAY})"
    rf"|in (?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>{_UNIT})s?)\b"
)
# The date is the start of something lasting, part of a habit, or part of a name or a quotation.
_LASTING = (
    r"\b(?:every|each|always|usually|never|since|from now on|as of|effective|onwards?|these days"
    r"|(?:starting|beginning|from) (?:from )?(?:today|tomorrow|next|this)"
    r"|still|no longer|anymore|birthday|anniversary|prefers?|likes|loves|favou?rite)\b"
)
# What has happened stays true.
_PAST = (
    r"\b(?:was|were|had|did|got|went|bought|sold|quit|met|won|lost|found|made|took|began|became"
    r"|broke|gave|left|ran|wrote|saw|paid|built|came|told|ate|read|learnt|[a-z]{2,}[^e\W]ed)\b"
)
_AHEAD = (
    r"\b(?:will|going|due|scheduled|booked|planned|expected|supposed|invited|closed|rescheduled"
    r"|postponed|needs? to|ha(?:s|ve) to|plans?|planning|remind\w*|appointment|\w+['’]ll"
    r"|(?:is|are|am|['’]m) \w+ing|(?:has|have) an?)\b"
)
# Tells a statement from an aside such as "wish me luck".
_STATES = rf"\b(?:i|my|we|our|user|is|are|has|was|[a-z]{{3,}}(?:s|ed))\b|{_RELATIVE}"
_SEPARATOR = r"[;!?\n]|(?<!\bdr)(?<!\bmr)(?<![ap]\.m)\.\s|,? (?:and|but) (?=(?:i|is|has|he|she)\b)"


def lapses_after(text: str) -> timedelta | None:
    """How long after its write time a text that is only about a relative date is long past.

    None for any other text, including a lasting fact that merely mentions such a date.
    """
    if len(text) > _LONGEST_TEXT:
        return None
    lower = text.lower()
    if (
        not (
            "day" in lower
            or "tomorrow" in lower
            or "tonight" in lower
            or "next " in lower
            or "this " in lower
            or "week" in lower
            or "month" in lower
            or "hour" in lower
        )
        or not _HINT.search(lower)
        or not re.search(_RELATIVE, lower)
    ):
        return None
    statements = [part for part in re.split(_SEPARATOR, lower) if re.search(_STATES, part)] or [
        lower
    ]
    horizons = [_days_ahead(part) for part in statements]
    if None in horizons or re.search(_LASTING, lower) or _in_a_name(text):
        return None
    return timedelta(days=max(filter(None, horizons)) + _GRACE_DAYS)


def _in_a_name(text: str) -> bool:
    """As in "USA Today", "The Day After Tomorrow" or anything in quotation marks."""
    return bool(re.search(r"""\w (?:Today|Tonight|Tomorrow|Next|This)\b|["“`]""", text))


def _days_ahead(statement: str) -> float | None:
    """The most days that can lie between writing a statement and the date that it is about."""
    dates = list(re.finditer(_RELATIVE, statement))
    if not dates or re.search(r"\b(?:the|of|for the) next\b|today['’]s (?:date|world)", statement):
        return None
    ahead = re.search(_AHEAD, statement)
    # "Today" and "this week" may be behind the writer, and "in two hours" may be how long it takes.
    certain = any(date["tomorrow"] or date["which"] == "next" for date in dates)
    if not certain and not ahead and re.search(_PAST, statement):
        return None
    if all(date["unit"] for date in dates) and not re.search(
        rf"{_AHEAD}|\b(?:is|are|leaves|flies|arrives|starts) ", statement
    ):
        return None
    return max(map(_days, dates))


def _days(date: re.Match[str]) -> float:
    if date["unit"]:
        count = _COUNTS.get(date["count"]) or int(date["count"])
        return count * _DAYS_IN[date["unit"]] + 1
    if date["period"]:
        return _DAYS_IN.get(date["period"], 7) * (2 if date["which"] == "next" else 1)
    return 3 if date["tomorrow"] else 1
