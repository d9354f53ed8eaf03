"""Chooses the few literals that the first pass looks for, in place of every rare phrase.

A scan slows down with the number of its literals. An anchor only has to say where to look, so one
that is part of many phrases stands for them all.
"""

import re
from collections import Counter

_RARE_WORD = 8  # letters in a word that is sought alone
_RARE_RUN = 8  # letters in a run of words, where a short common word counts for two
_OTHER_SCRIPTS = 27  # bytes


def choose_anchors(phrases: list[bytes], common: set[bytes]) -> list[bytes]:
    """Literals that find every phrase, with one or two spaces between its words."""
    options = [_options(phrase, common) for phrase in phrases]
    uses = Counter(option for choice in options for option in choice)
    chosen: set[bytes] = set()
    for choice in sorted(options, key=len):
        if chosen.isdisjoint(choice):
            chosen.add(max(choice, key=uses.__getitem__))
    # Literals compile a hundred times faster than expressions with ` +` in them.
    widened = {
        anchor[: gap.end()] + b" " + gap[1]
        for anchor in chosen
        for gap in re.finditer(rb"(?<=.) (?=([^ ]{1,6} ?))", anchor)
    }
    return sorted(chosen | widened)


def _options(phrase: bytes, common: set[bytes]) -> list[bytes]:
    """The parts of a phrase that have the fewest words and are still rare."""
    if not phrase.isascii():
        return [phrase[:_OTHER_SCRIPTS]]
    words = list(re.finditer(rb"[^ ]+", phrase))
    for count in range(1, len(words)):
        runs = [words[first : first + count] for first in range(len(words) - count + 1)]
        if rare := [run for run in runs if _is_rare([word[0] for word in run], common)]:
            return [phrase[max(run[0].start() - 1, 0) : run[-1].end() + 1] for run in rare]
    return [phrase]


def _is_rare(words: list[bytes], common: set[bytes]) -> bool:
    if b"-".join(words) in common:
        return False
    if len(words) == 1:
        return len(words[0]) >= _RARE_WORD
    return sum(min(len(w), 2) if w in common and len(w) < 6 else len(w) for w in words) >= _RARE_RUN
