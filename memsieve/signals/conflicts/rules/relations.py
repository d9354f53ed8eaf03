"""Two statements about one named thing, compared as bags of gists, however each is worded."""

from collections.abc import Iterator
from itertools import takewhile

from memsieve.signals.conflicts.lexicon import OFFICES, term_of
from memsieve.signals.conflicts.lexicon.gists import (
    CLASSES,
    EMPTY,
    MAKERS,
    QUANTITIES,
    RELATIONS,
    gist_of,
    gist_set,
    gists_of,
)
from memsieve.signals.conflicts.parsing.syntax import is_past
from memsieve.signals.conflicts.parsing.values import (
    CALENDAR,
    MEASURED,
    Value,
    read_values,
    unmatched,
)
from memsieve.signals.conflicts.parsing.words import Word, make_word, terms_of
from memsieve.signals.conflicts.rules.revisions import Statement

_SLOTS = RELATIONS | QUANTITIES
_IS, _BY = make_word("is"), make_word("by")
_WHERE = ("in", "at", "from", "into")
_ARISING = gist_set("create establish")
_LOCATED, _RELEASED = gist_of(term_of("located")), gist_of(term_of("released"))
_SITES = gist_set("village town city river mountain lake island castle district municipality")


class Topic:
    """A statement as the thing that it is about, and what it says of that."""

    def __init__(self, text: list[Word]) -> None:
        statement = Statement(_subject_first(text))
        words = [it._replace(capital=False) if it.term in OFFICES else it for it in statement.words]
        verb = statement.verb
        head, tail = _thing_first(words[:verb], words[verb:]) if verb else ([], [])
        head = _without_modifiers(head)
        subject = gists_of(terms_of(head))
        self.gists = gists_of(terms_of(words))
        self.names = gists_of(terms_of([word for word in head if word.capital]))
        self.holder = subject - CLASSES - (_SLOTS - self.names)
        self.relations = subject & RELATIONS - self.names
        self.values = read_values(tail)
        self.slots = [*_slots(head, tail), *_described(tail)]
        valued = gists_of(term for value in self.values for term in value.terms)
        self.frame = gists_of(terms_of(tail)) - valued - CLASSES - EMPTY
        self.everyday = bool(verb) and statement.everyday
        if head and head[0].text in ("a", "an"):
            self.holder = frozenset()


def _subject_first(words: list[Word]) -> list[Word]:
    """Read "In Peru, it sold well" as "it sold well in Peru"."""
    opens = words and words[0].role == "preposition"
    comma = next((at for at, word in enumerate(words[:8]) if opens and word.text == ","), 0)
    return words[comma:] + words[:comma]


def _thing_first(head: list[Word], tail: list[Word]) -> tuple[list[Word], list[Word]]:
    """Read "Lumet directed Jaws" and "Lumet is the director of Jaws" as "Jaws is directed by"."""
    at = next((at for at, it in enumerate(tail[:4]) if gist_of(it.term) in MAKERS), len(tail))
    rest = tail[at + 1 :]
    if not rest or not all(word.capital for word in head) or tail[at].capital:
        return head, tail
    office = at > 1 and tail[1].text == "the" and rest[0].text == "of"
    if not office and (at or rest[0].role == "preposition"):
        return head, tail
    thing = list(takewhile(lambda word: word.role in ("content", "article"), rest[office:]))
    return thing, [_IS, tail[at], _BY, *head, *rest[office + len(thing) :]]


def _without_modifiers(head: list[Word]) -> list[Word]:
    """The "head coach" is the coach, and what "originally aired" aired."""
    return [
        word
        for word, after in zip(head, [*head[1:], _IS], strict=False)
        if word.capital
        or not (
            word.text.endswith("ally") or {gist_of(word.term), gist_of(after.term)} <= RELATIONS
        )
    ]


def _slots(head: list[Word], tail: list[Word]) -> Iterator[tuple[str, Value]]:
    """Each relation, with the values that come between it and the next verb."""
    relations = {gist_of(word.term) for word in head if not word.capital} & _SLOTS
    start = 0
    for at, word in enumerate([*tail, _IS]):
        gist = "" if word.capital else gist_of(word.term)
        verb = at > start + 1 and gist and (is_past(word) or word.role in ("be", "relative"))
        if gist in _SLOTS or verb or at == len(tail):
            values = read_values(tail[start:at])
            if values and gist in QUANTITIES and not relations:  # "300 metres high"
                yield gist, values[-1]
            yield from ((relation, value) for relation in relations for value in values)
            if values or not at or tail[at - 1].role != "coordinator":  # "formed and based in"
                relations = set()
            has_object = any(it.role == "article" for it in tail[at + 1 : at + 2])
            if gist in QUANTITIES or (gist in RELATIONS and not has_object):
                relations.add(gist)
            start = at


def _described(tail: list[Word]) -> Iterator[tuple[str, Value]]:
    """What "is a 2014 film" and "is a village in Poland" say with no word for the relation."""
    if len(tail) < 4 or tail[0].role != "be" or tail[1].text not in ("a", "an"):
        return
    yield from ((_RELEASED, it) for it in read_values(tail[:4]) if it.kind == "year")
    noun = list(takewhile(lambda word: word.role == "content", tail[2:]))
    if noun and gist_of(noun[-1].term) in _SITES:
        places = read_values(tail[2 + len(noun) :][:4])
        yield from ((_LOCATED, place) for place in places if place.after == "in")


def refilled(one: Topic, other: Topic) -> bool:
    """Whether both fill one relation of one thing, each with a value that the other lacks."""
    short, long = sorted((one, other), key=lambda topic: len(topic.gists))
    if not _same_holder(short, long) or (short.relations ^ long.relations) - (
        short.gists & long.gists
    ):
        return False
    lost, gained = _own_values(short, long), _own_values(long, short)
    missing, everyday = short.frame - long.gists, short.everyday or long.everyday
    families = {"date" if it.kind in CALENDAR else it.kind[0] == "#" for it in lost}
    if len(families) != 1:
        return False  # a figure for another year or place is another figure
    if any(
        relation == theirs
        and _rivals(old, new, relation)
        and not (everyday and missing - {relation})
        for relation, old in short.slots
        for theirs, new in long.slots
        if old in lost and new in gained
    ):
        return True
    if everyday or short.relations != long.relations or len(missing) > 1:
        return False
    same_measure = short.frame & long.frame and not missing & QUANTITIES
    return any(
        old.kind == new.kind and old.kind[0] == "#" and (same_measure or old.kind not in MEASURED)
        for old in lost
        if not old.label
        for new in gained
    )


def _same_holder(one: Topic, other: Topic) -> bool:
    """Ilse Varga may come back as "Varga", but "Varga's son" is someone else."""
    small, large = sorted((one, other), key=lambda topic: len(topic.holder))
    extra = large.holder - small.holder
    named = extra <= large.names and (bool(small.names) or not extra)
    return bool(small.holder) and small.holder <= large.holder and named


def _own_values(one: Topic, other: Topic) -> list[Value]:
    return [
        value
        for value in unmatched(one.values, other.values)
        if value.kind != "name" or not gists_of(value.terms) - CLASSES <= other.gists
    ]


def _rivals(old: Value, new: Value, relation: str) -> bool:
    if not old.comparable(new):
        return False
    if old.kind[0] == "#":
        return relation in QUANTITIES or old.kind == new.kind
    if relation not in RELATIONS or old.kind in ("weekday", "time", "job", "color"):
        return False
    if old.kind in CALENDAR:
        return relation not in MAKERS - _ARISING
    roles = {"in" if it.after in _WHERE else it.after for it in (old, new)} - {"", "of"}
    if "in" in roles and relation in MAKERS - _ARISING | {_RELEASED}:
        return False  # a band performs in many places
    return len(roles) < 2 and roles <= {"in", "on", "by", "to"}
