"""Texts filled in from one template share their parse: stand-ins are compared in their place."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from operator import ne

from memsieve.signals.conflicts.lexicon import Conflict, Memo, is_listed
from memsieve.signals.conflicts.lexicon.places import PLACES
from memsieve.signals.conflicts.verdicts import contradicts

_SLOT = re.compile(r"([A-Z0-9](?:(?<=[0-9])[0-9]*|[a-z]+))")
_ROUGHLY = re.compile(r"(?:about|around|close to) \W?$")  # near numbers then agree
_FAMILY = 5
_MOST_SLOTS = 24  # each one that varies costs a parse

_Row = tuple[str, ...]
_verdict = lru_cache(maxsize=512)(contradicts)


def _class(slot: str) -> str:
    """Any number or unknown name can stand in for another. A word of the lexicon cannot."""
    word = slot.lower()
    return "1" if slot.isdigit() else slot if is_listed(word) or word in PLACES else "Q"


_class_of = Memo(_class).__getitem__


def settle_templates(crowd: set[int], texts: list[str]) -> Iterator[Conflict]:
    """The conflicts within each template. Texts that need no more reading leave the crowd."""
    shapes: dict[_Row, dict[int, list[str]]] = defaultdict(dict)
    for at in sorted(crowd, reverse=True):
        pieces = _SLOT.split(texts[at])
        slots = pieces[1::2]
        shapes[(*pieces[::2], *map(_class_of, slots))][at] = slots
    standing: list[tuple[_Row, list[int]]] = []
    mentions: Counter[str] = Counter()
    for shape, members in shapes.items():
        small = len(members) < _FAMILY or len(shape) > 2 * _MOST_SLOTS
        if small or any(map(_ROUGHLY.search, shape)):
            mentions.update(re.findall(r"\w+", " ".join([texts[at] for at in members]).lower()))
            continue
        crowd.difference_update(members)
        template = _Template(texts[next(iter(members))], list(members.values()))
        subjects = defaultdict(list)
        for at, slots in members.items():
            subjects[tuple([slots[n] for n in template.naming])].append(at)
        for names, versions in subjects.items():
            conflicts = list(template.outdated(versions, members)) if len(versions) > 1 else []
            yield from conflicts
            if len(shapes) > 1:
                standing.append((names, list({*versions} - {older for older, _, _ in conflicts})))
        if len(shapes) > 1:
            mentions.update({slot.lower() for slots in members.values() for slot in slots})
    for names, versions in standing:  # a text in other words may be about the same thing
        if not names or any(mentions[name.lower()] > 1 for name in names):
            crowd.update(versions)


class _Template:
    def __init__(self, text: str, rows: list[list[str]]) -> None:
        self._pieces = _SLOT.split(text)
        self._varies = [len(set(column)) > 1 for column in zip(*rows, strict=True)]
        slots = range(len(self._varies))
        self._plain = self._fill((False,) * len(slots))
        changed = {n: self._fill(tuple(n == it for it in slots)) for n in slots if self._varies[n]}
        self.naming = [n for n, text in changed.items() if not _verdict(self._plain, text)]
        """The slots that say what a text is about, since changing one contradicts nothing."""

    def _fill(self, changed: tuple[bool, ...]) -> str:
        pieces = self._pieces.copy()
        for n, slot in enumerate(pieces[1::2]):
            if self._varies[n] and slot.isdigit():
                pieces[2 * n + 1] = "1" * (len(slot) - 1) + "23"[changed[n]]
            elif self._varies[n]:
                pieces[2 * n + 1] = f"Q{'ao'[changed[n]]}{'k' * n}"
        return "".join(pieces)

    def outdated(self, versions: list[int], slots: dict[int, list[str]]) -> Iterator[Conflict]:
        """Each version, newest first, against the newest one that differs from it."""
        kinds = {}
        newest = other = versions[0]
        for at in versions:
            if slots[at] != slots[newest]:
                rival, other = newest, at if other == newest else other
            elif (rival := other) == newest:
                continue
            changed = tuple(map(ne, slots[at], slots[rival], strict=True))
            if changed not in kinds:
                kinds[changed] = _verdict(self._plain, self._fill(changed))
            if kind := kinds[changed]:
                yield at, rival, kind
