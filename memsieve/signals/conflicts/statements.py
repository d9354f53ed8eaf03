"""All that a text states: its clauses, and what follows from each."""

from collections.abc import Iterator
from dataclasses import replace

from memsieve.signals.conflicts.clauses import (
    IT,
    NOTHING,
    SENTENCE_ENDS,
    Clause,
    read_clause,
    terms_of,
)
from memsieve.signals.conflicts.syntax import AUXILIARIES, old_value, split_clauses
from memsieve.signals.conflicts.values import read_values
from memsieve.signals.conflicts.vocabulary import (
    ABSTAINS,
    LEADING_VERBS,
    LIKE,
    OFFICES,
    VERBS,
    term_set,
)
from memsieve.signals.conflicts.words import Word

_MAX_CLAUSES = 32
_MAX_ITEMS = 6
_SHORT_TEXT = 40  # words
_NEED_OBJECTS = term_set("like have use")
_PRAISE = term_set("great awesome amazing best delicious thing")
_BLAME = term_set("worst awful gross disgusting boring terrible")
_ENTHUSIAST = term_set("person fan lover")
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
            clauses.append(_exclusion(part, previous))
            continue
        previous = read_clause(part, opener, previous, cased)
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
        and not any(word.role in AUXILIARIES or word.term in VERBS for word in rest)
    )


def _exclusion(words: list[Word], main: Clause) -> Clause:
    """Tea "without milk" denies tea with milk, and "uses Vim, not Emacs" ends Emacs."""
    narrows = words[0].text in ("without", "no")
    excluded = terms_of(words)
    return replace(
        main,
        words=words[1:],
        terms=excluded | (main.terms if narrows else main.subject)
        if excluded and not main.denied
        else NOTHING,
        values=(),
        facts=(),
        denied=True,
        ended=not narrows,
        replacement=NOTHING if narrows else main.terms - excluded - main.subject - {main.verb},
    )


def _implied(clause: Clause) -> Iterator[Clause]:
    yield from _taste(clause)
    if clause.denied:
        yield from _each_item(clause)
    elif not clause.hedged:
        if clause.changed:
            yield from _left_behind(clause)
        if clause.subject and (clause.verb == "be" or clause.verb in LEADING_VERBS):
            yield from _turned_round(clause)
        if any(fact.attribute == "diet" for fact in clause.facts):
            for diet in sorted(ABSTAINS.keys() & clause.terms):
                for food in sorted(ABSTAINS[diet]):
                    terms = clause.subject | {"eat", food}
                    yield replace(
                        clause, verb="eat", words=(), terms=terms, values=(), facts=(), denied=True
                    )


def _taste(clause: Clause) -> Iterator[Clause]:
    """ "Cats are great", "not a dog person" and "does not want emojis" tell of likes."""
    said = clause.terms - clause.subject
    if clause.verb == "be" and clause.subject and not clause.names and len(said) == 1:
        thing, praise = clause.subject - IT, said <= _PRAISE
        if not praise and not said <= _BLAME:
            return
        clause = replace(clause, denied=clause.denied == praise)
    elif not clause.subject and clause.verb == "be" and clause.words[-1].term in _ENTHUSIAST:
        thing = said - _ENTHUSIAST
    elif not clause.subject and clause.verb == "want" and clause.denied:
        thing = said - {"want"}
    else:
        return
    if thing:
        yield replace(
            clause,
            subject=NOTHING,
            verb=LIKE,
            terms=thing | {LIKE},
            values=(),
            facts=(),
            hedged=False,
        )


def _each_item(denial: Clause) -> Iterator[Clause]:
    """Whoever "does not eat pork or beef" eats neither."""
    words = denial.words
    cuts = [at for at, word in enumerate(words) if word.role == "coordinator"][:_MAX_ITEMS]
    ends = [*cuts[1:], len(words)]
    items = [terms_of(words[start + 1 : end]) for start, end in zip(cuts, ends, strict=False)]
    if cuts and words[cuts[0]].text == "," and len(cuts) == 1:  # "does not cycle, too icy"
        yield replace(denial, terms=denial.terms - items[0])
    elif cuts and cuts[0] and all(len(item) <= 2 for item in items):
        first = terms_of(words[cuts[0] - 1 : cuts[0]])
        common = denial.terms.difference(first, *items)
        yield from (replace(denial, terms=common | item) for item in (first, *items) if item)


def _left_behind(clause: Clause) -> Iterator[Clause]:
    """Whoever "switched from Jira to Linear" no longer uses Jira."""
    where = old_value(clause.words)
    words = clause.words[where]
    if old := terms_of(words):
        yield replace(
            clause,
            words=words,
            terms=clause.subject | old,
            values=(),
            facts=(),
            denied=True,
            ended=True,
            replacement=terms_of(clause.words[where.stop :]) - old,
        )


def _turned_round(clause: Clause) -> Iterator[Clause]:
    """If "Ana is my manager", my manager is Ana. A favourite is also liked."""
    words, rest = clause.words, terms_of(clause.words)
    liked: list[Word] = list(words[1:]) if LIKE in clause.subject else []
    if not liked and clause.subject != IT and any(word.text in _DEFINITE for word in words[1:4]):
        name = [Word(term, term, "content", True) for term in sorted(clause.subject)]
        office = clause.names and (clause.verb != "be" or not OFFICES.isdisjoint(rest))
        if clause.verb == "be" and LIKE in rest:
            liked = name
        if liked or (
            office and clause.subject <= clause.names and len(rest) > (clause.verb != "be")
        ):
            predicate = [Word("is", "is", "be"), *name]
            yield replace(
                clause,
                subject=rest,
                verb="be",
                words=predicate,
                values=read_values(predicate),
                facts=(),
                names=NOTHING,
            )
    if liked and clause.verb == "be":
        terms = terms_of(liked) | {LIKE}
        yield Clause(NOTHING, LIKE, liked, terms, tense=clause.tense, standalone=clause.standalone)
