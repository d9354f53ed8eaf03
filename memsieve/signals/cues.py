"""Finds the lexicons' phrases in a stretch of words, and knows what each one means."""

from typing import Any

Hit = tuple[int, int]  # the number of a meaning, and where its phrase ends
# Concepts, length, whether a space ends the phrase, and each concept with its languages.
Meaning = tuple[int, int, bool, tuple[tuple[int, int], ...]]


class Cues:
    """A set of concepts is a bit mask, and `concepts` gives each name's bit."""

    def __init__(self, rulebook: dict[str, Any]) -> None:
        self.anchors, self._others = rulebook["anchors"].hits, rulebook["others"].hits
        self.meaning_of: list[int] = rulebook["meaning_of"]
        self.meanings: list[Meaning] = rulebook["meanings"]
        self.concepts: dict[str, int] = rulebook["concepts"]
        self.verb_anywhere: int = rulebook["verb_anywhere"]
        self._harmless: dict[int, int] = rulebook["harmless"]

    def find(self, words: bytes) -> list[Hit]:
        """Every phrase, less those that lie inside a `harmless` one."""
        found = self._others(words)
        masks = [(at - self._harmless[n], at) for n, at in found if n in self._harmless]
        hits = [(self.meaning_of[phrase], at) for phrase, at in self.anchors(words) + found]
        for start, end in masks:
            hits = [(n, at) for n, at in hits if at > end or at - self.meanings[n][1] < start]
        return hits


def spaced(letters: bytes) -> bytes:
    """The words with one space between them, and one at each end."""
    return b" %b " % b" ".join(letters.split())
