"""A Zep context string, taken apart so that one bad fact does not cost the rest."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

_BULLET = re.compile(r"([ \t]*)(?:[-*•]|\d+[.)])[ \t]+")
_TAG = re.compile(r"\s*</?[A-Za-z_]+>\s*")
_FRAME = re.compile(r"\s*(?:#.*|FACTS and ENTITIES represent .*)?\s*")
_MOMENT = r"\d{4}-\d\d-\d\d(?:[ T][\d:.]{5,18}(?:Z|[+-]\d\d:?\d\d)?)?"
_RANGE = re.compile(
    rf" ?\((?:Date range: |Valid: )?(?:{_MOMENT}|date unknown|unknown) (?:-|to) "
    rf"(?:present|({_MOMENT}))\)$",
    re.I,
)


class Entry(NamedTuple):
    """A memory that comes as bare text, with no id."""

    text: str
    before: str = ""
    after: str = ""
    """The date range and the line's end."""
    owner: Mapping[str, str] = MappingProxyType({})
    created_at: object = None

    @property
    def written(self) -> str:
        return self.before + self.text + self.after

    @property
    def fields(self) -> dict[str, str]:
        dates = _RANGE.match(self.after.rstrip())
        return {"invalid_at": dates[1]} if dates and dates[1] else {}


def read_context(context: str) -> list[Entry | str]:
    """Entries, and the tags and headings between them. Together they are the whole string.

    An entry is a line, or a bullet with all that follows it up to the next bullet or tag.
    """
    groups: list[list[str]] = []
    indent = None
    for line in context.splitlines(keepends=True):
        bullet = _BULLET.match(line)
        if bullet and (indent is None or len(bullet[1]) <= indent):
            indent = len(bullet[1])
        elif indent is not None and not _ends_list(line, groups[-1][-1]):
            groups[-1].append(line)
            continue
        else:
            indent = None
        groups.append([line])
    parts = map("".join, groups)
    return [part if _is_frame(part) else read_entry(part) for part in parts]


def _ends_list(line: str, previous: str) -> bool:
    return bool(_TAG.fullmatch(line)) or (line.startswith("#") and not previous.strip())


def _is_frame(part: str) -> bool:
    return bool(_TAG.fullmatch(part) or _FRAME.fullmatch(part.strip()))


def read_entry(written: str) -> Entry:
    bullet = _BULLET.match(written)
    start = bullet.end() if bullet else len(written) - len(written.lstrip())
    end = max(start, len(written.rstrip()))
    if dates := _RANGE.search(written, start, end):
        end = dates.start()
    return Entry(written[start:end], written[:start], written[end:])
