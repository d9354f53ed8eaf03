"""The YAML at the top of a markdown note."""

import json
import re
from typing import Any

from memsieve.errors import InputError
from memsieve.schema import MAX_NESTING

MAX_FRONT_MATTER = 20_000
"""In characters. Every section of the file carries it, and is screened with it."""

_FENCED = re.compile(r"(\s*---[ \t]*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_KEY = re.compile(r"^[ \t]*[\"']?\w[\w -]{0,80}[\"']?:|\A\{", re.M)
_NULL = re.compile(r"^([\w-]+:)[ \t]+(?:null|Null|NULL|~)[ \t]*$", re.M)
_COMMENT = re.compile(r"(?<!\S)#(.+)")
# Cursor and coding agents write these unquoted, though `*.ts` and `a: b` are not YAML.
_FREE_TEXT = re.compile(
    r"^((?:description|globs|name|title):[ \t]+)([^\s\"'\[|>].*)$(?!\n[ \t]+\S)", re.M
)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The front matter, and the text with blank lines in its place.

    Values stay as they were typed, so the id `007` is not the number 7.
    """
    fenced = _FENCED.match(text)
    if not fenced or not _KEY.search(fenced[2]):
        return {}, text
    if len(fenced[2]) > MAX_FRONT_MATTER:
        raise InputError(f"its front matter has more than {MAX_FRONT_MATTER:,} characters")
    quoted = _FREE_TEXT.sub(
        lambda line: line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False), fenced[2]
    )
    values = _load("\n" * fenced[1].count("\n") + _NULL.sub(r"\1", quoted))
    if not isinstance(values, dict):
        return {}, text  # Prose between two horizontal rules.
    metadata = {key: None if value == "" else value for key, value in values.items()}
    if comments := _COMMENT.findall(fenced[2]):  # An agent that opens the file reads them too.
        metadata["#"] = comments
    return metadata, "\n" * fenced[0].count("\n") + text[fenced.end() :]


def _load(source: str) -> object:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(source, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise InputError(f"its front matter is nested more than {MAX_NESTING} deep")
            if isinstance(event, yaml.AliasEvent):  # A few of them can stand for gigabytes.
                raise InputError(
                    "its front matter has a YAML alias; quote values that start with *"
                )
        return yaml.load(source, loader)
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"its front matter is not valid YAML{where}") from None
