"""All that a text states: its clauses, and what follows from each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.parsing.clauses import (
    IT,
    NOTHING,
    SENTENCE_ENDS,
    Clause,
    read_clause,
)
from memsieve.signals.conflicts.parsing.syntax import AUXILIARIES, is_past, old_value, split_clauses
from memsieve.signals.conflicts.parsing.values import read_values
from memsieve.signals.conflicts.parsing.words import Word, terms_of

_MAX_CLAUSES = 32
_MAX_ITEMS = 6
_SHORT_TEXT = 40  # words
_NEED_OBJECTS = known.term_set("like have use")
_PRAISE = known.term_set("great awesome amazing best delicious thing")
_BLAME = known.term_set("worst awful gross disgusting boring terrible")
_ENTHUSIAST = known.term_set("person fan lover")
_ASKING = frozenset({"what", "how", "why", "when", "where", "who", "which", "would", "could"})
_DEFINITE = frozenset({"my", "our", "the", "his", "her", "their", "'s"})


def read_statements(words: list[Word]) -> tuple[Clause, ...]:
    """The statements in a text. Questions state nothing."""
    cased = any(word.capital and word.role == "content" for word in words)
    clauses: list[Clause] = []
    previous: Clause | None = None
    for opener, part, closer in split_clauses(words):
        if len(clauses) >= _MAX_CLAUSES:
            break
        first = part[0]
        if closer == "?" and (first.role in AUXILIARIES or _ASKING & {first.text, opener}):
            if any(word.text in ("my", "our") for word in part):  # takes "my 25 cards" for granted
                asked = read_clause(part, opener, None, cased)
                clauses.append(
                    replace(asked, hedged=True, denied=False, facts=(), standalone=False)
                )
            continue
        if previous and opener not in SENTENCE_ENDS and _is_exclusion(part, opener):
            clauses.append(_exclusion(part, opener, previous))
            continue
        previous = read_clause(part, opener, previous, cased)
        previous.limited = closer == "while"
        if len(words) <= _SHORT_TEXT and previous.subject not in (IT, {"you"}, {"there"}):
            main = not clauses or opener in ("and", "but", ",", ";", "who")
            news = opener in SENTENCE_ENDS and (bool(previous.names) or previous.changed)
            previous.standalone |= main or news
        if previous.terms >= IT and len(previous.terms) < 5:
            previous.standalone = False
        clauses += (previous, *_implied(previous))
    return tuple(clause for clause in clauses if clause.terms - _NEED_OBJECTS)


def _is_exclusion(words: list[Word], opener: str) -> bool:
    if words[0].role == "exclusion":
        return True
    rest = words[1:2]
    return (
        words[0].role == "negation"
        and (words[0].text != "no" or opener != ",")
        and not any(
            word.role in AUXILIARIES
            or word.term in known.VERBS
            or (words[0].text == "never" and is_past(word))
            for word in rest
        )
    )


def _exclusion(words: list[Word], opener: str, main: Clause) -> Clause:
    """Tea "without milk" denies tea with milk, and "uses Vim, not Emacs" ends Emacs."""
    narrows = words[0].text in ("without", "no")
    scope = main.terms if narrows and opener != "and" else main.subject
    excluded = terms_of(words)
    terms = excluded | scope if excluded and not main.denied else NOTHING
    instead = NOTHING if narrows else main.terms - excluded - main.subject - {main.verb}
    return _denial(main, words[1:], terms, ended=not narrows, replacement=instead)


def _implied(clause: Clause) -> Iterator[Clause]:
    yield from _taste(clause)
    if clause.denied:
        yield from _each_item(clause)
    elif not clause.hedged:
        if clause.changed:
            yield from _left_behind(clause)
        if clause.subject and (clause.verb == "be" or clause.verb in known.LEADING_VERBS):
            yield from _turned_round(clause)
        if any(fact.attribute == "diet" for fact in clause.facts):
            for food in sorted(food for it in clause.terms for food in known.ABSTAINS.get(it, ())):
                yield _denial(clause, (), clause.subject | {"eat", food}, verb="eat")


def _denial(clause: Clause, words: Sequence[Word], terms: frozenset[str], **more: Any) -> Clause:
    return replace(clause, words=words, terms=terms, values=(), facts=(), denied=True, **more)


def _taste(clause: Clause) -> Iterator[Clause]:
    """Likes in other words: "cats are great", "not a dog person", "my favourite is tea"."""
    subject, said, denied = clause.subject, clause.terms - clause.subject, clause.denied
    if clause.verb == "want" and denied and not subject:
        thing = said - {"want"}
    elif clause.verb != "be" or clause.hedged:
        return
    elif not subject:
        thing = said - _ENTHUSIAST if clause.words[-1].term in _ENTHUSIAST else NOTHING
    elif known.LIKE in subject:
        thing = NOTHING if denied else said
    elif known.LIKE in said or (len(said) == 1 and not clause.names and said <= _PRAISE | _BLAME):
        thing, denied = subject - IT, denied != (said <= _BLAME)
    else:
        return
    if thing:
        terms = thing | {known.LIKE}
        yield Clause(NOTHING, known.LIKE, (), terms, denied=denied, standalone=clause.standalone)


def _each_item(denial: Clause) -> Iterator[Clause]:
    """Whoever "does not eat pork or beef" eats neither."""
    words = denial.words
    cuts = [at for at, word in enumerate(words) if word.role == "coordinator"][:_MAX_ITEMS]
    ends = [*cuts[1:], len(words)]
    items = [terms_of(words[start + 1 : end]) for start, end in zip(cuts, ends, strict=False)]
    if cuts and cuts[0] and all(len(item) <= 2 for item in items):
        first = terms_of(words[cuts[0] - 1 : cuts[0]])
        common = denial.terms.difference(first, *items)
        yield from (replace(denial, terms=common | item) for item in (first, *items) if item)


def _left_behind(clause: Clause) -> Iterator[Clause]:
    """Whoever "switched from Jira to Linear" no longer uses Jira."""
    where = old_value(clause.words)
    words = clause.words[where]
    if old := terms_of(words):
        instead = terms_of(clause.words[where.stop :]) - old
        yield _denial(clause, words, clause.subject | old, ended=True, replacement=instead)


def _turned_round(clause: Clause) -> Iterator[Clause]:
    """If "Ana is my manager", my manager is Ana."""
    rest, is_be = terms_of(clause.words), clause.verb == "be"
    named = clause.names and clause.subject <= clause.names
    office = named and (not known.OFFICES.isdisjoint(rest) if is_be else len(rest) > 1)
    favorite = is_be and known.LIKE in rest and clause.subject != IT
    if (office or favorite) and any(word.text in _DEFINITE for word in clause.words[1:4]):
        words = [Word("is", "is", "be")]
        words += [Word(term, term, "content", True) for term in sorted(clause.subject)]
        turned = replace(clause, subject=rest, verb="be", words=words, facts=(), names=NOTHING)
        turned.values = read_values(words)
        yield turned
