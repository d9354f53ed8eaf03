"""Markdown notes as memories: one for each heading, or for each item of a list of memories."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from memsieve.adapters.base import Adapter, Description
from memsieve.adapters.front_matter import split_front_matter
from memsieve.adapters.markdown_blocks import Block, blocks
from memsieve.adapters.markdown_files import Unreadable, list_folder, read_text
from memsieve.errors import InputError
from memsieve.schema import content_hash

__all__ = ["MARKDOWN", "Section", "Unreadable", "read_folder", "read_note", "split_markdown"]

_MEMORY_FILE = re.compile(r"(^|/)(memory|memories|agents|claude|gemini)\.md$|\.mdc$", re.I)
_MARKER = re.compile(r" *(?:[-+*]|\d+[.)])(?: {1,4}(?! )|[ \t]|$)")
_LONGEST_HEADING = 200
_MOST_CARRIED = 100_000_000


@dataclass(frozen=True, slots=True)
class Section:
    id: str
    """Opaque, and unchanged by edits elsewhere in the file."""
    path: str
    line: int
    end_line: int
    text: str
    """As written, comments and link titles included. An item loses its bullet."""
    headings: tuple[str, ...] = ()
    """Outermost first. For an item, a line that introduces its list comes last."""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The file's front matter."""
    score: float | None = field(default=None, compare=False)

    @property
    def ref(self) -> str:
        """Such as `ops/deploy.md#Rollback:L12-L18`."""
        heading = f"#{self.headings[-1]}" if self.headings else ""
        return f"{self.path}{heading}:L{self.line}-L{self.end_line}"


def split_markdown(text: str, path: str | os.PathLike[str]) -> list[Section]:
    """No line of the body is left out. A note past a limit raises `InputError`."""
    path = Path(path).as_posix()
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    metadata, body = split_front_matter(text)
    outline = list(blocks(body))
    lines = body.split("\n")
    sections: list[Section] = []
    seen: Counter[str] = Counter()
    for headings, start, end, is_item in _spans(outline, lines, path):
        filled = [at for at in range(start, end) if lines[at].strip()]
        if not filled:
            continue
        own = lines[filled[0] : filled[-1] + 1]
        content = _item_text(own) if is_item else "\n".join(own).rstrip()
        if content:
            name = f"item {content}" if is_item else f"section {headings[-1:]}"
            seen[name] += 1
            identity = _opaque(path, name, seen[name])
            first, last = filled[0] + 1, filled[-1] + 1
            sections.append(Section(identity, path, first, last, content, headings, metadata))
    if len(repr(metadata)) * len(sections) > _MOST_CARRIED:
        raise InputError(
            f"its {len(sections):,} sections would carry more than {_MOST_CARRIED:,} characters "
            "of front matter between them"
        )
    if metadata and not sections:
        whole = text.strip()
        return [Section(_opaque(path), path, 1, whole.count("\n") + 1, whole, (), metadata)]
    return sections


def _opaque(*parts: object) -> str:
    return f"md-{content_hash(repr(parts))[:20]}"


_Span = tuple[tuple[str, ...], int, int, bool]


def _spans(outline: Sequence[Block], lines: Sequence[str], path: str) -> Iterator[_Span]:
    """Line ranges that cover the file, each with its headings and whether it is an item."""
    chapters: list[list[Block]] = [[Block("h0", 0, 0)]]
    for block in outline:
        if block.kind[0] == "h":
            chapters.append([])
        chapters[-1].append(block)
    trail: list[Block] = []
    following = [chapter[0] for chapter in chapters[1:]] + [Block("h0", len(lines), 0)]
    for (heading, *body), after in zip(chapters, following, strict=True):
        trail = [above for above in trail if above.kind < heading.kind] + [heading]
        headings = tuple(above.title[:_LONGEST_HEADING] for above in trail if above.title)
        items = list(_items(body, lines, always=bool(_MEMORY_FILE.search(path))))
        start = heading.start
        prose_ends = items[0][0].start if items else after.start
        # A heading with no prose of its own lives on in the headings of what is below it.
        inherited = (items or after.kind > heading.kind) and len(heading.title) <= _LONGEST_HEADING
        if inherited and not any(map(str.strip, lines[heading.end : prose_ends])):
            start = prose_ends
        for item, lead in items:
            yield headings, start, item.start, False
            yield headings + lead, item.start, item.end, True
            start = item.end
        yield headings, start, after.start, False


def _items(
    body: Sequence[Block], lines: Sequence[str], *, always: bool
) -> Iterator[tuple[Block, tuple[str, ...]]]:
    """The items that stand alone. A list amid prose, or of numbered steps, stays in one piece."""
    listed = sum(
        sum(len(line) for line in lines[block.start : block.end]) * (1, -1)[block.kind != "bullet"]
        for block in body
    )
    lead: tuple[str, ...] = ()
    for block in body:
        if block.kind not in ("bullet", "number"):
            introduces = block.title.rstrip("*_").endswith(":")
            lead = (block.title[-_LONGEST_HEADING:],) if introduces else ()
        elif (always or listed > 0) if block.kind == "bullet" else (always and not lead):
            yield block, lead


def _item_text(lines: Sequence[str]) -> str:
    marker = _MARKER.match(lines[0])
    width = marker.end() if marker else 0
    first = lines[0][width:]
    indent = re.compile(rf"^ {{1,{width if first else len(lines[0].rstrip()) + 1}}}")
    return "\n".join([first, *(indent.sub("", line) for line in lines[1:])]).strip()


def read_note(root: Path, path: str) -> Sequence[Section] | Unreadable:
    try:
        return split_markdown(read_text(root / path), path)
    except InputError as error:
        return Unreadable(path, str(error))
    except OSError as error:
        return Unreadable(path, f"it cannot be opened: {error.strerror}")


def read_folder(root: Path) -> Iterator[Section | Unreadable]:
    """Every section under a folder, with paths relative to it. A bad file costs only itself."""
    waiting: list[str | Unreadable] = [""]
    while waiting:
        entry = waiting.pop()
        if isinstance(entry, Unreadable):
            yield entry
        elif not entry or entry.endswith("/"):
            waiting += reversed(list(list_folder(root, entry)))
        else:
            note = read_note(root, entry)
            yield from [note] if isinstance(note, Unreadable) else note


class MarkdownAdapter(Adapter):
    backend = "markdown"

    def recognises(self, result: Any) -> bool:
        rows = result if isinstance(result, list | tuple) else [result]
        return any(isinstance(row, Section | Unreadable) for row in rows)

    def split(self, result: Any) -> Sequence[Any]:
        if isinstance(result, Section | Unreadable):
            return [result]
        return () if result is None else super().split(result)

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        return rows[0] if isinstance(result, Section) else super().join(result, rows)

    def describe(self, row: Section | Unreadable) -> Description:
        if isinstance(row, Unreadable):
            raise InputError(row.reason)
        return {
            "external_memory_id": row.id,
            "source_backend": self.backend,
            "text": row.text,
            "metadata": row.metadata,
            "source": row.path,
            "evidence_refs": (row.ref,),
            "score": row.score,
            "fields": {"headings": row.headings},
        }

    def rewrite(self, row: Section, text: str) -> Section:
        return replace(row, text=text)


MARKDOWN = MarkdownAdapter()
