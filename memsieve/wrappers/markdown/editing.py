"""Changes to a note. They keep its encoding, its line ends and every other line."""

import functools
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memsieve.adapters.front_matter import split_front_matter
from memsieve.adapters.markdown import Section, split_markdown
from memsieve.adapters.markdown_files import MAX_FILE_BYTES, SKIPPED_FOLDERS, SUFFIXES, read_text
from memsieve.errors import InputError
from memsieve.schema import MAX_CHARACTERS, content_hash

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t].*|(?:.+\n)+? {0,3}(?:=+|-+) *$", re.M)
_NEXT_ITEM = "\n- next\n"
# An addition is planned twice: to be screened, and under the lock to be written.
_split_again = functools.lru_cache(maxsize=1)(split_markdown)


class Addition(NamedTuple):
    section: Section
    """The item, as a search will give it."""
    content: str
    """The whole note, with the item."""


def default_note(owner: Mapping[str, str]) -> str:
    if not owner:
        return "MEMORY.md"
    # The hash keeps apart ids that a file system would not, such as "Dana" and "dana".
    readable = re.sub(r"[^a-z0-9]+", "-", " ".join(owner.values()).lower())[:40].strip("-")
    return f"owners/{readable}-{content_hash(repr(sorted(owner.items())))[:12]}.md"


def note_path(root: Path, file: str | os.PathLike[str]) -> str:
    """`file` as a search names it. It must be a note that a search would read."""
    target = Path(os.path.normpath(root / file))
    if not target.is_relative_to(root) or target.resolve() != target:
        raise InputError("the file must be inside the folder, and not behind a symbolic link")
    path = target.relative_to(root)
    if not path.name.lower().endswith(SUFFIXES) or not SKIPPED_FOLDERS.isdisjoint(path.parts):
        raise InputError(f"the file must be a note that is searched: {', '.join(SUFFIXES)}")
    return path.as_posix()


def plan_addition(root: Path, path: str, text: str, owner: Mapping[str, str]) -> Addition:
    """Find a way to append `text` that reads back as exactly one item."""
    text = _checked(text)
    front = "".join(f"{json.dumps(key)}: {_quoted(owner[key])}\n" for key in sorted(owner))
    exists = (root / path).exists()
    before = read_text(root / path) if exists else front and f"---\n{front}---\n"
    line_end = found[0] if (found := _LINE_END.search(before)) else "\n"
    gap = "\n" if before and not before.endswith(("\n", "\r")) else ""
    indented = re.sub(r"\n(?=.)", "\n  ", text)
    for opening in ("", "\n", "\n## Memories\n\n"):
        for bullet in ("- ", "-\n  "):
            content = before + f"{gap}{opening}{bullet}{indented}\n".replace("\n", line_end)
            if len(content.encode()) > MAX_FILE_BYTES:
                raise InputError("the file is full; pass file= to add to another")
            item = _last_item(content, path, text)
            if item and item.metadata == _front_matter(before)[0]:
                if not owner.items() <= item.metadata.items():
                    raise InputError("the file's front matter does not name this owner")
                return Addition(item, content)
    raise InputError(
        "the text cannot be stored as one item: the file ends in an open code block or comment, "
        "or the text nests lists or quotes too deep"
    )


def _front_matter(content: str) -> tuple[dict[str, Any], str]:
    return split_front_matter(_LINE_END.sub("\n", content))


def _quoted(value: str) -> str:
    return re.sub(
        "[\x7f-\x9f\u2028\u2029]",
        lambda it: f"\\u{ord(it[0]):04x}",
        json.dumps(value, ensure_ascii=False),
    )


def _checked(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("the text to add must be a string that is not blank")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has more than {MAX_CHARACTERS:,} characters")
    if re.search("[\ud800-\udfff]", text):
        raise InputError("the text holds a lone surrogate, which no file can")
    return _LINE_END.sub("\n", text).strip()


def _last_item(content: str, path: str, text: str) -> Section | None:
    """The item, if it stands alone and would not swallow the next one."""
    alone = split_markdown("-\n  " + text.replace("\n", "\n  ") + _NEXT_ITEM, "MEMORY.md")
    last = _split_again(content, path)[-1:]
    return last[0] if len(alone) == 2 and last and last[0].text == text else None


def without(content: str, section: Section, following: Sequence[Section]) -> str:
    """The note without a section. Its heading stays if other sections stand under it."""
    lines = _LINE.findall(content)
    first = section.line - 1
    depth = len(section.headings)
    own = _LINE_END.sub("\n", "".join(lines[first : section.end_line]))
    needed = depth and following and following[0].headings[:depth] == section.headings
    heading = _HEADING.match(own)
    if needed and heading and split_markdown(own, section.path)[0].headings:
        first += heading[0].count("\n") + 1
    rest = "".join(lines[:first] + lines[section.end_line :])
    metadata, body = _front_matter(rest)
    if not body.strip():
        return ""  # Front matter describes the sections, and goes with the last of them.
    if section.metadata and metadata != section.metadata:
        raise InputError("this section holds the note's front matter; mend its --- lines first")
    return rest


def save(file: Path, content: str) -> None:
    """An addition is appended, any other change replaces the file, and an empty note is removed."""
    if not content:
        file.unlink()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    old = file.read_bytes() if file.exists() else b""
    new = content.encode(json.detect_encoding(old))
    if new.startswith(old):
        _write(file, new[len(old) :])
        return
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        draft = Path(scratch, "draft")
        _write(draft, new)
        shutil.copymode(file, draft)
        draft.replace(file)


def _write(file: Path, data: bytes) -> None:
    with file.open("ab") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def exclusively(root: Path) -> Iterator[None]:
    """Keeps other processes' edits out. Windows cannot lock a folder."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
