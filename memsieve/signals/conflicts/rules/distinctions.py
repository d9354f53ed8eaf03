"""What shows that two texts in one form are about two things, whatever the other rules say."""

from collections.abc import Iterator, Sequence

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon.gists import gist_of
from memsieve.signals.conflicts.parsing.clauses import Clause
from memsieve.signals.conflicts.parsing.syntax import find_verb, is_inflected, is_past, verb_group
from memsieve.signals.conflicts.parsing.values import (
    CALENDAR,
    kind_of,
    read_values,
    unmatched,
)
from memsieve.signals.conflicts.parsing.words import NO_WORD, Word, terms_of

_file = known.load("distinctions")
_TIMES, _PLACES, _SIDELINES, _AGAIN = (
    known.term_set(_file[name]) for name in ("times", "places", "sidelines", "again")
)
_ONCE = known.ONCE_VERBS | known.term_set(_file["once"])
_SERIES = known.term_set(_file["series"])
_LABELS = known.LABELS | _SERIES
_OFTEN_UNSAID = _TIMES | known.MEASURES.keys()
_NUMBERING = known.term_set("number id")
_MONEY = known.term_set("dollar euro gbp pound")
_LINKS = ("article", "possessive")


def two_things(older: Sequence[Word], newer: Sequence[Word]) -> bool:
    """Whether each text has its own identifier or subject."""
    old, new = list(_identifiers(older)), list(_identifiers(newer))
    label = next((label for label, _ in old if label in dict(new)), None)
    numbered = label is not None and all(it not in new for it in old if it[0] == label)
    return numbered or _two_subjects(older, newer)


def two_occasions(older: Sequence[Word], newer: Sequence[Word]) -> bool:
    """Whether the values in which two texts differ may each hold at a time of their own."""
    news = any(word.role in ("change", "change_verb") or word.text == "new" for word in newer)
    return not news and (_two_habits(older, newer) or _two_dates(older, newer))


def share_only_a_name(older: Sequence[Clause], newer: Sequence[Clause]) -> bool:
    """Whether two texts tell of different things that one named person does."""
    if not (older and newer) or older[0].passive or newer[0].passive:
        return False
    one, other = older[0], newer[0]
    described = any(clause.verb == "be" and not clause.whose for clause in (one, other))
    if described or (gist_of(one.verb), one.tense) == (gist_of(other.verb), other.tense):
        return False  # "Rent is 900", "Rent went up"
    name = one.whose or one.subject
    named = len(name) == 1 and name == (other.whose or other.subject) and name & one.names
    return bool(named) and len(one.terms & other.terms) < 4


def _identifiers(words: Sequence[Word]) -> Iterator[tuple[str, str]]:
    """Each label with its number or name: "order number is 3094", "Project Orion"."""
    personal = any(word.text in ("i", "my") for word in words)
    if record := sum(word.text == ":" for word in words) > 1:  # unlike "Door code: 4411"
        words = [word for word in words if word.text != ":"]
    words = [NO_WORD, NO_WORD, *words, NO_WORD, NO_WORD]
    for at, word in enumerate(words[3:-2], 3):
        label, after = words[at - 1], words[at + 1]
        if word.capital and label.capital and label.term in _LABELS and word.role == "content":
            yield label.term, word.text
        if at == 3 and (word.role == "ordinal" or word.text in known.ORDINALS):
            yield after.term, word.text  # "the second season"
        if word.role not in ("number", "literal") or after.term in known.MEASURES:
            continue
        before = [it for it in words[at - 3 : at] if it.role != "be"]
        if len(before) > 1 and before[-1].term in _NUMBERING:
            label = before[-2] if before[-2].term in _SERIES else NO_WORD
        counts = after.role == "content" and len(word.text) < 4
        # "Return 1433 is open" is about one return, but "Python 3.12 is the default" gives a value.
        opens = at == 3 and after.role in ("be", "have") and words[at + 2].role not in _LINKS
        progress = personal and len(word.text) < 3  # "I'm on chapter 3"
        labelled = label.term in _LABELS or (record and label.text == "code")
        if opens or (labelled and not counts and not progress):
            yield label.term, word.text


def _two_subjects(one: Sequence[Word], other: Sequence[Word]) -> bool:
    """As in "the minimum length" and "the maximum length", or "Ana gets" and "Bea gets"."""
    heads = [terms_of(words[: find_verb(words) or 0]) for words in (one, other)]
    sides = set(map(known.polarity, heads[0] - heads[1]))
    opposed = any((axis, 1 - n) in sides for axis, n in map(known.polarity, heads[1] - heads[0]))
    predicates = terms_of(one) - heads[0], terms_of(other) - heads[1]
    return (opposed and predicates[0] != predicates[1]) or (
        _opens_with_stranger(one, other) and _opens_with_stranger(other, one)
    )


def _opens_with_stranger(words: Sequence[Word], other: Sequence[Word]) -> bool:
    first, second = [*words, NO_WORD, NO_WORD][:2]
    named = first.capital and not known.is_listed(first.text) and not is_inflected(first)
    return named and second.role == "filler" and first.term not in terms_of(other)


def _two_habits(older: Sequence[Word], newer: Sequence[Word]) -> bool:
    """Whether the texts hold in different circumstances, and differ in more than that."""
    ours, theirs = set(_circumstances(older)), set(_circumstances(newer))
    old, new = terms_of(older) - ours, terms_of(newer) - theirs
    if any(map(is_past, newer[:3])):  # "joined Norvik on Monday" is no habit
        return bool((ours ^ theirs) & _SIDELINES)
    only_figures = all(term[0].isdigit() for term in old ^ new)
    if only_figures and not (ours and theirs) and ours | theirs <= _OFTEN_UNSAID:
        return False  # "10 mg in the morning", then "20 mg"
    return ours != theirs and bool(old - new and new - old)


def _circumstances(words: Sequence[Word]) -> Iterator[str]:
    """What limits a habit: "on weekends", "at work", "part-time", a price "a month"."""
    bare = [word for word in words if word.role != "possessive" and word.text != "the"]
    words = [NO_WORD, NO_WORD, *bare]
    for earlier, before, word in zip(words, words[1:], words[2:], strict=False):
        if earlier.role == "be":
            continue  # in "the meeting is on Monday", the day is the value
        clock = earlier.role in ("number", "time") or earlier.text in ("am", "pm")  # "9 at night"
        timed = (word.term in _TIMES and not clock) or kind_of(word) in ("weekday", "season")
        if (
            word.term in _SIDELINES
            or (timed and before.text in ("on", "in", "at", "during", "over", "for"))
            or (word.term in _PLACES and before.text in ("at", "for"))
            or (before.text == "every" and earlier.term in _MONEY)
            or (before.text == "each" and earlier.text == "for")
        ):
            yield word.term


def _two_dates(older: Sequence[Word], newer: Sequence[Word]) -> bool:
    """Whether each text has a date of its own, and neither corrects the other's."""
    values, others = (read_values([NO_WORD, *words]) for words in (older, newer))
    gained = unmatched(others, values)
    changed = [it for it in unmatched(values, others) if any(map(it.comparable, gained))]
    dates = [it for it in changed if it.kind in CALENDAR or it.label == "week"]
    if not any(it.kind == "month" for it in values):  # "the second floor"
        dates = [it for it in dates if it.kind != "day"]
    if not dates or [word.text for word in older[:2]] == ["as", "of"]:  # a running total
        return False
    figures = any(it.kind[0] == "#" or it.kind == "literal" for it in changed if it not in dates)
    logged = older[0].role == newer[0].role == "literal"  # each opens with its time
    once = not _ONCE.isdisjoint(terms_of(older))
    reading = figures and not once and (older[0].role == "preposition" or any(map(is_past, older)))
    return logged or reading or _recurs(older)


def _recurs(words: Sequence[Word]) -> bool:
    """Whether a text tells of something that can happen again on another date."""
    start = find_verb(words) or 0
    predicate = [word for word in words[start:] if word.role != "filler"]
    verb, tense, _ = verb_group(predicate)
    if verb == "be":  # "is on holiday on 4 August", unlike "is on 4 August"
        place = [word for word in predicate[1:4] if word.role not in _LINKS][:2]
        whereabouts = [word.role for word in place] == ["preposition", "content"]
        someone = words[0].role != "article"
        common = someone and whereabouts and not kind_of(place[1]) and not place[1].capital
        return common or (tense == "past" and words[0].role == "preposition")
    if any(word.text in ("a", "an") for word in predicate[1:2]):  # "published a poem"
        return tense == "past"
    named = any(word.capital and not kind_of(word) for word in words[1:])
    first = any(word.text == "first" for word in [*words[:start], *predicate[:1]])
    return tense == "past" and verb not in _ONCE and not first and (verb in _AGAIN or not named)
