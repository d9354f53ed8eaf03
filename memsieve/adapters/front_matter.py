"""The YAML at the top of a markdown note, read as people write it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from memsieve.errors import InputError
from memsieve.schema import MAX_NESTING

MAX_FRONT_MATTER = 20_000
"""In characters. Every section of the file carries it, and is screened with it."""
_MOST_REPEATS = 100

_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_BADLY_FENCED = re.compile(r"\s*-{3,}[ \t]*\n(\w[\w -]{0,80}:.*(?:\n(?!-{3}).+)*+)")
_KEY = re.compile(r"^[ \t]*[\"']?\w[\w -]{0,80}[\"']?[:：]|\A\{", re.M)
_NULL = re.compile(r"^([\w-]+:)[ \t]+(?:null|Null|NULL|~)[ \t]*$", re.M)
_COMMENT = re.compile(r"(?<!\S)#(.+)")
# Cursor and coding agents write these unquoted, though `*.ts` and `a: b` are not YAML.
_FREE_TEXT = re.compile(
    r"^((?:description|globs|name|title):[ \t]+)([^\s\"'\[|>].*)$(?!\n[ \t]+\S)", re.M
)
_NEXT_ENTRY = re.compile(r"\n(?![\s\]}#]|- |$)")
_PAIR = re.compile(r"[\s-]*[\"']?(\w[\w -]{0,80}?)[\"']?[ \t]*[:：](?!//)\s*(.*)")
_ANCHOR, _ALIAS = (re.compile(rf"[:\[,-]\s?{mark}([\w-]+)") for mark in ("&", r"\*"))

_Pair = tuple[str, Any]


class _NotYaml(Exception):
    pass


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The front matter, and the text with blank lines in its place.

    Values stay as they were typed, so the id `007` is not the number 7.
    """
    fenced = _FENCED.match(text)
    found = fenced or _BADLY_FENCED.match(text)
    if not found or not _KEY.search(block := found[1]):
        return {}, text
    if len(block) > MAX_FRONT_MATTER:
        raise InputError(f"its front matter has more than {MAX_FRONT_MATTER:,} characters")
    try:
        values = _mapping(block)
    except _NotYaml:
        if not (values := _salvaged(block)):
            return {}, text
        values["---"] = block  # So that all of it is screened, whatever was made of it.
        fenced = None if _is_prose(block) else fenced
    metadata = {key: None if value == "" else value for key, value in values.items()}
    if comments := _COMMENT.findall(block):  # An agent that opens the file reads them too.
        metadata["#"] = comments
    if not fenced:  # It may be no front matter at all, so it stays in the text as well.
        return metadata, text
    return metadata, "\n" * fenced[0].count("\n") + text[fenced.end() :]


def _is_prose(block: str) -> bool:
    lines = [line for line in block.split("\n") if line[:1] not in " \t-"]
    return sum(bool(_PAIR.match(line)) for line in lines) * 2 <= len(lines)


def _salvaged(block: str) -> dict[str, Any]:
    """Entry by entry, so that one that is not YAML costs no other its label."""
    if set(_ANCHOR.findall(block)) & set(_ALIAS.findall(block)):
        raise InputError("its front matter has a YAML alias; write the value out")
    own: list[_Pair] = []
    strays: list[_Pair] = []
    for entry in _NEXT_ENTRY.split(block):
        try:
            own += _mapping(entry.expandtabs(2)).items()
        except _NotYaml:
            first, *rest = re.split(r"[\n{},]" if "{" in entry else "\n", entry)
            inner = list(_pairs(rest))
            items = [it.strip()[2:] for it in rest if it.strip().startswith("- ")]
            own += [(key, value or items or _keyed(inner)) for key, value in _pairs([first])]
            strays += inner  # An indent may be a slip.
    return _keyed(strays + own)


def _pairs(lines: Sequence[str]) -> Iterator[_Pair]:
    for pair in filter(None, map(_PAIR.match, lines)):
        yield pair[1], _value(pair[2].rstrip())


def _value(written: str) -> Any:
    """As YAML has it, if no more than a closing quote or bracket is missing."""
    for closing in ("", '"', "'", "]"):
        with suppress(_NotYaml):
            return _mapping(f"value: {written}{closing}")["value"]
    return written


def _keyed(pairs: Sequence[_Pair]) -> dict[str, Any]:
    """A repeated key's earlier values go under `key'`, `key''` and so on, and count as labels."""
    values: dict[str, Any] = {}
    for key, value in reversed(pairs):
        spellings = (key + "'" * count for count in range(_MOST_REPEATS))
        if (free := next((it for it in spellings if it not in values), None)) is None:
            raise InputError(f"its front matter repeats a key more than {_MOST_REPEATS} times")
        values[free] = value
    return dict(reversed(values.items()))


def _mapping(source: str) -> dict[str, Any]:
    import yaml

    quoted = _FREE_TEXT.sub(
        lambda line: line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False), source
    )
    try:
        events = yaml.parse(_NULL.sub(r"\1", quoted), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        documents = _collected(events, 0)
    except yaml.YAMLError, UnicodeError:
        raise _NotYaml from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise _NotYaml
    return documents[0]


def _collected(events: Iterator[Any], depth: int) -> list[Any]:
    """The values up to a collection's end. PyYAML's loaders drop a repeated key's values."""
    import yaml

    if depth > MAX_NESTING:
        raise InputError(f"its front matter is nested more than {MAX_NESTING} deep")
    values: list[Any] = []
    for event in events:
        match event:
            case yaml.ScalarEvent():
                values.append(event.value)
            case yaml.SequenceStartEvent():
                values.append(_collected(events, depth + 1))
            case yaml.MappingStartEvent():
                inner = _collected(events, depth + 1)
                if not all(isinstance(key, str) for key in inner[::2]):
                    raise _NotYaml  # As in a template's `{{date}}`.
                values.append(_keyed(list(zip(inner[::2], inner[1::2], strict=True))))
            case yaml.CollectionEndEvent():
                break
            case yaml.AliasEvent():  # A few of them can stand for gigabytes.
                raise _NotYaml
    return values
