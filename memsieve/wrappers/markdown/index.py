"""A folder's sections, ranked by BM25 in SQLite's FTS5 and kept in step with the files."""

import functools
import os
import re
import sqlite3
import threading
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from memsieve.adapters.markdown import Section, read_note
from memsieve.adapters.markdown_files import Unreadable, list_folder

_SCHEMA = """CREATE VIRTUAL TABLE words USING fts5(
    text, context, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'")"""
_BEST = "SELECT rowid, bm25(words) AS cost FROM words(?) ORDER BY cost, rowid LIMIT ?"
_NAMING_KEYS = ("title", "aliases", "tags", "description")
# Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"(?:[^\W_]|[^\x00-\xbf\s\u2000-\u206f\u3000-\u303f])+")
_STOP_WORDS = re.compile(
    "an?|and|are|at|be|did|do|does|for|how|i|in|is|it|of|on|or|s|the|to|was|we|what|when|where|who"
)
_SECOND = 10**9

Stamp = tuple[int, int, int] | None
"""What shows that a file has changed. `None` if it must be read again in any case."""


class Index:
    """Held in memory, so that no copy of a note is ever written to disk."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.lock = threading.RLock()
        self._prefix = f"{root}{os.sep}"
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(_SCHEMA)
        self._stamps: dict[str, Stamp] = {}
        self._listings: dict[str, list[str | Unreadable]] = {}
        self._notes: dict[str, Sequence[Section]] = {}
        self._problems: dict[str, Unreadable] = {}
        self._numbers: dict[str, int] = {}
        self._sections: dict[int, Section] = {}
        self._counter = count(1)
        self._ranked = functools.lru_cache(maxsize=128)(self._rank)

    def search(self, query: str, top_k: int) -> list[Section]:
        words = dict.fromkeys(_WORD.findall(_spaced(query).lower()))
        telling = [word for word in words if not _STOP_WORDS.fullmatch(word)] or words
        if not telling:
            return []
        with self.lock:
            self.refresh()
            best = self._ranked(" OR ".join(f'"{word}"' for word in telling), top_k)
            return [replace(self._sections[number], score=-cost) for number, cost in best]

    def _rank(self, match: str, top_k: int) -> list[tuple[int, float]]:
        return self._database.execute(_BEST, (match, min(top_k, len(self._sections)))).fetchall()

    def get(self, ids: Sequence[str]) -> list[Section]:
        with self.lock:
            self.refresh()
            return [self._sections[self._numbers[it]] for it in ids if it in self._numbers]

    def sections(self) -> list[Section]:
        with self.lock:
            self.refresh()
            return [section for path in sorted(self._notes) for section in self._notes[path]]

    def problems(self) -> list[Unreadable]:
        """As of the last refresh."""
        with self.lock:
            return sorted(self._problems.values())

    def refresh(self) -> None:
        """One `stat` for each note and folder. Only those that changed are read."""
        with self.lock, self._database:
            self.root.stat()  # A folder that has gone is an error, and not an empty store.
            if "" not in self._stamps:
                self._read("")
            prefix, lstat = self._prefix, os.lstat
            # A folder comes before what it holds, so nothing is read through a new link.
            for path, known in list(self._stamps.items()):
                try:
                    now = lstat(prefix + path)
                    if known == (now.st_mtime_ns, now.st_ctime_ns, now.st_size):
                        continue
                except OSError:
                    pass
                if path in self._stamps:
                    self._read(path)

    def _read(self, path: str) -> None:
        stamp = _stamp(self._prefix + path)
        self._stamps.setdefault(path, None)
        if not path or path.endswith("/"):
            self._list(path, list(list_folder(self.root, path)))
        elif isinstance(note := read_note(self.root, path), Unreadable):
            self._store(path, ())
            self._problems[path] = note
        else:
            self._store(path, note)
        self._stamps[path] = stamp

    def _list(self, folder: str, entries: list[str | Unreadable]) -> None:
        for gone in set(self._listings.get(folder, ())).difference(entries):
            self._drop(gone)
        self._listings[folder] = entries
        for entry in entries:
            if isinstance(entry, Unreadable):
                self._problems[entry.path] = entry
            elif entry not in self._stamps:
                self._read(entry)

    def _drop(self, entry: str | Unreadable) -> None:
        if isinstance(entry, Unreadable):
            self._problems.pop(entry.path, None)
            return
        for inner in self._listings.pop(entry, ()):
            self._drop(inner)
        self._store(entry, ())
        del self._notes[entry]
        self._stamps.pop(entry, None)

    def _store(self, path: str, sections: Sequence[Section]) -> None:
        """Only the sections whose words changed are indexed again."""
        self._problems.pop(path, None)
        self._ranked.cache_clear()
        fresh = {section.id: section for section in sections}
        for old in self._notes.get(path, ()):
            new = fresh.get(old.id)
            if new is None or _words(new) != _words(old):
                number = self._numbers.pop(old.id)
                del self._sections[number]
                self._database.execute("DELETE FROM words WHERE rowid = ?", (number,))
        for section in sections:
            if section.id not in self._numbers:
                self._numbers[section.id] = number = next(self._counter)
                self._database.execute(
                    "INSERT INTO words (rowid, text, context) VALUES (?, ?, ?)",
                    (number, *map(_spaced, _words(section))),
                )
            self._sections[self._numbers[section.id]] = section
        self._notes[path] = sections


def _words(section: Section) -> tuple[str, str]:
    """Its text, and the names that it goes by."""
    names = [str(section.metadata[key]) for key in _NAMING_KEYS if section.metadata.get(key)]
    return section.text, " ".join([section.path.rpartition(".")[0], *section.headings, *names])


def _spaced(text: str) -> str:
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
    return _UNSPACED.sub(r" \g<0> ", text)


def _stamp(path: str) -> Stamp:
    """File times move in steps, so a file that changed just now could change again unseen."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    step = _SECOND // 50 if status.st_ctime_ns % (_SECOND // 100) else 2 * _SECOND
    if abs(time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)) < step:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
