"""A quick first pass over sketches that picks out the few texts worth parsing.

There are three ways through it. Two texts are alike but for a value. One denies, ends or changes
something that the other has. Or both touch a topic with a single value, such as a home.
"""

import re
from collections.abc import Sequence
from itertools import chain

from memsieve.signals.conflicts.likeness import alike, beside_numbers, differ
from memsieve.signals.conflicts.seekers import Seeker, meetings, seek
from memsieve.signals.conflicts.sketches import (
    FAVORITE,
    NUMBER,
    SEEKING,
    TOPIC_OF,
    TOPICS,
    Sketch,
)
from memsieve.signals.conflicts.vocabulary import (
    OFFICES,
    SETTINGS,
)

_HOOKED = OFFICES | SETTINGS
_CUES = SEEKING | _HOOKED | {NUMBER, FAVORITE, *TOPIC_OF}

_Hook = Sketch | str


def suspects(
    texts: Sequence[str], sketches: Sequence[Sketch]
) -> tuple[set[tuple[int, int]], set[int]]:
    """The pairs that may conflict, and a crowd of texts of which any two may."""
    first: dict[Sketch, int] = {}
    repeats: list[tuple[int, int]] = []
    last: dict[_Hook, int] = {}  # a text is compared with the last one on each of its hooks
    similar: dict[_Hook, set[int]] = {}
    topics: dict[str, list[int]] = {}
    seekers: list[Seeker] = []
    for at, symbols in enumerate(sketches):
        original = first.setdefault(symbols, at)
        if original != at:
            repeats.append((original, at))
            continue
        hooks: list[_Hook] = [symbols[:2], symbols[-2:]]
        for cue in _CUES.intersection(symbols):
            if cue in SEEKING:
                seekers += seek(at, symbols, cue)
            elif cue in _HOOKED:
                hooks.append(cue)
            elif cue == NUMBER:
                hooks += beside_numbers(symbols)
            if cue in TOPIC_OF:
                topics.setdefault(TOPIC_OF[cue], []).append(at)
            elif cue == FAVORITE:
                start = symbols.index(cue)
                topics.setdefault("".join(symbols[start : start + 2]), []).append(at)
        for hook in hooks:
            other = last.get(hook, at)
            last[hook] = at
            if other != at and alike(symbols, sketches[other], texts[at], texts[other]):
                similar.setdefault(hook, set()).update((other, at))

    met = meetings(seekers, first, texts) if seekers else ()
    pairs: set[tuple[int, int]] = set()
    crowd: set[int] = set()
    on_topics = [_on_topic(*topic, texts) for topic in topics.items() if len(topic[1]) > 1]
    for group in chain(met, similar.values(), on_topics):
        if len(group) == 2:
            pairs.add((min(group), max(group)))
        elif len(group) > 2:
            crowd.update(group)
    if repeats:  # whatever goes for a sketch goes for its repeats
        repeated = {original for original, _ in repeats}
        crowd.update(at for pair in pairs if not repeated.isdisjoint(pair) for at in pair)
        crowd.update(
            one for one, other in repeats if differ(texts[one], texts[other], sketches[one])
        )
        crowd.update([at for original, at in repeats if original in crowd])
    return pairs, crowd


def _on_topic(topic: str, members: list[int], texts: Sequence[str]) -> list[int]:
    if topic not in TOPICS:
        return members
    search = re.compile(TOPICS[topic]["pattern"]).search
    return sorted({at for at in members if search(texts[at].lower())})
