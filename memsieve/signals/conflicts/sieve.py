"""A quick first pass over sketches that picks out the few texts worth parsing.

There are five ways through it. Two texts are alike but for a value. One denies, ends or changes
something that the other has. Both touch a topic with a single value, such as a home. Both have
the same word beside a number. Or they share rare words in any order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from memsieve.signals.conflicts import sketches as mark
from memsieve.signals.conflicts.likeness import alike, overlap, same_count, same_post
from memsieve.signals.conflicts.overlaps import overlapping
from memsieve.signals.conflicts.seekers import meetings
from memsieve.signals.conflicts.sketches import NUMBER, TOPIC_OF, TOPICS, WEAK, any_of, symbols_of
from memsieve.signals.conflicts.vocabulary import LABELS, MEASURES, OFFICES, SETTINGS, term_set

_POSTS = symbols_of(OFFICES | SETTINGS) - TOPIC_OF.keys()
_STRONG = rf"[^{any_of(WEAK)}\n]"
_LABELS = any_of(symbols_of(LABELS))
_UNCOUNTED = any_of(TOPIC_OF.keys() | symbols_of(MEASURES))
_SAID_TO_BE = r"(?:(?<=[^\n|]=.)|(?<=[^\n|]=..)|(?=[^\n|]{0,6}[=>][^\n|]))"
_HOOK = re.compile(
    rf"""[{any_of([*TOPIC_OF, *_POSTS])}*\#\n]  # opening with one class keeps the search fast
    (?: (?<=[{any_of(TOPIC_OF)}\n])
      | (?<=\#) (?<![{_LABELS}]\#) (?![{_UNCOUNTED}]) {_STRONG}  # a count
      | (?<=\*) {_SAID_TO_BE} (?![{any_of(symbols_of(["thing"]))}]) {_STRONG}  # a favourite
      | (?<![*\#]) {_SAID_TO_BE}  # an office or a setting
    )""",
    re.VERBOSE,
)
_FIGURES = NUMBER + "".join(symbols_of(term_set("monday")))
# A clause with a figure, from where the owner comes in.
_OWN_FIGURE = re.compile(
    rf"""[im\n] (?: (?<=\n)
      | (?: (?<=i) [^\n|]{{0,6}}? | [^\n|]{{0,3}}? | [^\n|]{{0,7}}? [=h>^] )
        [{_FIGURES}] (?<![{_LABELS}]\#) [^\n|]{{0,5}}
    )""",
    re.VERBOSE,
)
_VAGUE = symbols_of({*MEASURES, *term_set("after before last")})
_VAGUE |= {*WEAK, *_FIGURES, mark.OWNER, mark.OWNED, mark.IT}
_SHORT = 7  # symbols
_LONG = 600  # characters
_PERSONAL = re.compile(
    r" (?:i[ '’]|my |we[ '’]|our |iban|acc[ot]|routing|swift|wallet|paypal|venmo)"
)


def suspects(texts: list[str]) -> list[list[int]]:
    """Groups of texts, each in order, within which any two may conflict."""
    groups: list[list[int]] = []
    if max(map(len, texts)) > _LONG:
        texts, groups = _shorten(texts)
    marked = mark.sketch(texts)
    lines = (
        marked.replace(mark.OWNER, "")
        .replace(mark.OWNED, "")
        .replace("\n|", "\n")
        .removeprefix("|")
    )
    sketches = lines.split("\n")
    groups += _with_own_figures(marked, sketches) + overlapping(marked, texts)
    if len(set(sketches)) == len(sketches):
        return groups + _groups(lines, sketches, texts)
    copies = defaultdict(
        list
    )  # whatever goes for a mark.sketch goes for all the texts that have it
    for at, symbols in enumerate(sketches):
        copies[symbols].append(at)
    same = list(copies.values())
    for group in _groups("\n".join(copies), list(copies), [texts[it[-1]] for it in same]):
        # Three or more copies join the crowd as a group of their own, so two can stand for them.
        groups.append(sorted(at for member in group for at in same[member][-2:]))
    return groups + [it for symbols, it in copies.items() if symbols and len(it) > 1]


def _shorten(texts: list[str]) -> tuple[list[str], list[list[int]]]:
    """Long texts cut to the sentences that can stand alone, and those that are versions of one."""
    short, versions = texts.copy(), []
    last: dict[str, int] = {}
    for at, text in enumerate(texts):
        if len(text) > _LONG:
            sentences = text.replace("\n", ". ").split(". ")
            short[at] = ". ".join(
                [it for it in sentences if it[:4] == "User" or _PERSONAL.search(f" {it}".lower())]
            )
            shared = Counter[int]()
            for sentence in last.keys() & sentences:
                shared[last[sentence]] += len(sentence)
            versions += [[other, at] for other, size in shared.items() if 3 * size > len(text)]
            last.update(dict.fromkeys(sentences, at))
    return short, versions


def _groups(lines: str, sketches: list[str], texts: list[str]) -> list[list[int]]:
    groups = meetings(lines, sketches, texts)
    if len({symbols[:2] for symbols in sketches}) < len(sketches):
        groups += _runs(sketches, sketches, texts)
    if len({symbols[-2:] for symbols in sketches}) < len(sketches):
        groups += _runs([symbols[::-1] for symbols in sketches], sketches, texts)
    groups += _on_topics(lines, sketches, texts)
    return groups


def _runs(spellings: list[str], sketches: list[str], texts: list[str]) -> list[list[int]]:
    """Sorting puts each text beside the one that opens most like it, or, reversed, ends so."""
    order = sorted(range(len(sketches)), key=spellings.__getitem__)
    near = [(a, b) for a, b in pairwise(order) if spellings[a][:2] == spellings[b][:2]]
    return _chains((a, b) for a, b in near if alike(sketches[a], sketches[b], texts[a], texts[b]))


def _chains(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Join (a, b) and (b, c) into one group."""
    chains: list[list[int]] = []
    for one, other in pairs:
        if not chains or chains[-1][-1] != one:
            chains.append([one])
        chains[-1].append(other)
    return list(map(sorted, chains))


def _on_topics(lines: str, sketches: list[str], texts: list[str]) -> Iterator[list[int]]:
    members: dict[str, set[int]] = defaultdict(set)
    at = 0
    for hook in _HOOK.findall(lines):
        if hook == "\n":
            at += 1
        else:
            members[TOPIC_OF.get(hook, hook)].add(at)
    for at, symbols in enumerate(sketches):
        if len(symbols) < _SHORT and NUMBER in symbols:  # any word may be what is counted
            for part in set(symbols) - WEAK:
                members[NUMBER + part].add(at)
    for key, found in members.items():
        if len(found) < 2:
            continue
        held = sorted(found)
        if key in TOPICS:
            every, some = (re.compile(TOPICS[key].get(it, "")).search for it in ("every", "some"))
            group = [at for at in held if every(texts[at].lower())]
            if len(group) > 1 and any(some(texts[at].lower()) for at in group):
                yield group
        elif key[0] == mark.FAVORITE:
            yield held
        else:
            close = same_post if key in _POSTS else same_count
            yield from _chains((a, b) for a, b in pairwise(held) if close(sketches[a], sketches[b]))


def _with_own_figures(marked: str, sketches: list[str]) -> list[list[int]]:
    """The owner restates a figure in quite other words, so one word beside it has to do."""
    last: dict[str, tuple[int, str]] = {}
    pairs = defaultdict(list)
    at = 0
    for clause in _OWN_FIGURE.findall(marked):
        at += clause == "\n"
        for part in set(clause) - _VAGUE if clause != "\n" else ():
            other, theirs = last.get(part, (at, ""))
            last[part] = at, clause
            counted = NUMBER + part in clause and NUMBER + part in theirs
            if other != at and (counted or overlap(sketches[at], sketches[other])[0] > 1):
                pairs[part].append((other, at))
    return [chain for part in sorted(pairs) for chain in _chains(pairs[part])]
