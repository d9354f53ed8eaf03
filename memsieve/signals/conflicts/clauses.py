"""A text as clauses: who each is about, what it says, and whether it asserts or denies that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memsieve.signals.conflicts.attributes import Fact, phrase, read_facts
from memsieve.signals.conflicts.syntax import AUXILIARIES, find_verb, is_past, split_clauses
from memsieve.signals.conflicts.values import Value, read_values
from memsieve.signals.conflicts.vocabulary import (
    BROADER,
    COLLECTIVE,
    HAVE,
    KINDS,
    LIGHT_VERBS,
    LIKE,
    MEASURES,
    OFFICES,
    PEOPLE,
    VERBS,
)
from memsieve.signals.conflicts.words import Word

MAX_CLAUSES = 32
_MAX_WORDS = 80
_MAX_ITEMS = 6
_SAID = frozenset({"content", "number", "ordinal", "time", "literal", "hedge"})
_NOTHING: frozenset[str] = frozenset()
_NOT_FROM = frozenset({"increased", "decreased", "raised", "lowered", "reduced", "rose", "grew"})


@dataclass(slots=True)
class Clause:
    subject: frozenset[str]  # empty for the memory's owner
    pronoun: str  # "he" or "she", if that is all that names the subject
    verb: str  # "be" if the clause only describes its subject
    words: Sequence[Word]  # the predicate
    terms: frozenset[str]
    values: Sequence[Value] = ()
    facts: Sequence[Fact] = ()
    denied: bool = False
    ended: bool = False  # denies by saying that something is over
    replacement: frozenset[str] = _NOTHING  # what took its place
    tense: str = "present"  # or "past" or "perfect"
    hedged: bool = False
    changed: bool = False  # says that it is news: "now", "moved to"
    added: bool = False  # says that it adds to what is known: "also"
    passive: bool = False
    definite: bool = True  # its subject is one known thing, unlike "a man" or "some users"
    names: frozenset[str] = _NOTHING  # the proper names in its subject
    owned: frozenset[str] = _NOTHING  # what "my dog" takes for granted


def read_clauses(words: list[Word]) -> tuple[Clause, ...]:
    """The statements in a text. Questions state nothing."""
    cased = any(word.capital and word.role == "content" for word in words[1:])
    clauses: list[Clause] = []
    previous: Clause | None = None
    for opener, part, closer in split_clauses(words):
        if len(clauses) >= MAX_CLAUSES:
            break
        if closer == "?" and (
            part[0].role in AUXILIARIES or part[0].text in _ASKING or opener in _ASKING
        ):
            continue
        previous = _read_clause(part[:_MAX_WORDS], opener, previous, cased)
        clauses += _implied(previous)
    return tuple(clause for clause in clauses if clause.terms)


_ASKING = frozenset(
    {"what", "how", "why", "when", "where", "who", "which", "would", "could", "you"}
)


def _terms(words: Sequence[Word]) -> frozenset[str]:
    return frozenset([word.term for word in words if word.role in _SAID])


def _read_clause(words: list[Word], opener: str, previous: Clause | None, cased: bool) -> Clause:
    continues = previous if opener not in ".!?" else None
    if continues and words[0].role in ("exclusion", "negation") and not _has_verb(words[1:]):
        return _exclusion(words, continues)
    start = find_verb(words)
    head, predicate = (words[:start], words[start:]) if start is not None else ([], words)
    roles = {word.role for word in words}
    adjunct, head = _split_adjunct(head)
    subject, pronoun = _subject(head, opener, previous)
    verb, tense, passive = _verb_group(predicate)
    negations = sum(word.role == "negation" for word in words)
    ended = "ending" in roles or _ends(predicate, roles)
    if ended and "ending" not in roles and negations:
        ended, negations = False, 0  # "has not quit"
    if ended:
        predicate = _without_when(predicate)
    terms = subject | _terms(predicate) | _terms(adjunct)
    clause = Clause(subject, pronoun, verb, predicate, terms | {HAVE} if verb == HAVE else terms)
    clause.denied, clause.ended = ended or negations % 2 == 1, ended
    clause.tense, clause.passive = tense, passive
    clause.hedged = "hedge" in roles or bool(
        continues and opener in ("i", "we", "he", "she") and (continues.hedged or continues.denied)
    )
    clause.changed = "change" in roles or "change_verb" in roles
    clause.added = "addition" in roles
    clause.definite = not head or head[0].text not in ("a", "an") and head[0].role != "number"
    clause.names = _terms([word for word in head if word.capital]) - PEOPLE
    if "possessive" in roles:
        clause.owned = _owned(words)
    if not ended:
        clause.values = read_values(_without_old_value(predicate) + adjunct)
    if not clause.hedged:
        clause.facts = _facts(clause, head, cased)
    return clause


def _has_verb(words: Sequence[Word]) -> bool:
    return bool(words) and (
        words[0].role in AUXILIARIES
        or (words[0].term in VERBS and not words[0].text.endswith("ing"))
    )


def _exclusion(words: list[Word], main: Clause) -> Clause:
    """ "Takes tea without milk" denies tea with milk; "uses Vim, not Emacs" ends Emacs."""
    narrows = words[0].text == "without" or words[0].text == "no"
    terms = _terms(words) | (main.terms if narrows else main.subject)
    return Clause(
        main.subject,
        main.pronoun,
        main.verb,
        words[1:],
        terms if not main.denied else _NOTHING,
        denied=True,
        ended=not narrows,
        replacement=_NOTHING if narrows else main.terms - terms,
        tense=main.tense,
        hedged=main.hedged,
    )


def _split_adjunct(head: list[Word]) -> tuple[list[Word], list[Word]]:
    """ "On Fridays, the office" is a circumstance, then the subject."""
    for at in range(len(head) - 1, 0, -1):
        if head[at].text in ("i", "we", "he", "she", "they") and head[at - 1].text != "and":
            return head[:at], head[at:]
    if head and (
        head[0].role in ("preposition", "hedge") or head[0].text in ("when", "last", "after")
    ):
        for at, word in enumerate(head):
            if word.text == ",":
                return head[:at], head[at + 1 :]
    return [], head


def _subject(head: list[Word], opener: str, previous: Clause | None) -> tuple[frozenset[str], str]:
    subject = _terms(head)
    if subject:
        if opener in ("who", "which", "whose", "where"):
            subject |= {opener}
        return (_NOTHING if len(subject) == 1 and subject <= COLLECTIVE else subject), ""
    said = next((word.text for word in head if word.role in ("owner", "pronoun")), "")
    if said in ("i", "we", "user", "me") or (not said and (previous is None or opener in ".!?")):
        return _NOTHING, ""
    if previous and opener in ("who", "which", "whose", "where"):
        return _terms(previous.words[-1:]) or frozenset({opener}), ""
    if previous and (not said or (previous.subject and said not in ("you", "there"))):
        return previous.subject, previous.pronoun
    if said in ("he", "she", "they"):
        others = (
            [word for word in previous.words if word.term in PEOPLE or word.capital]
            if previous
            else []
        )
        return _terms(others[-1:]), said
    return frozenset({"it" if said in ("this", "that") else said}), ""


def _verb_group(predicate: Sequence[Word]) -> tuple[str, str, bool]:
    """The main verb, the tense, and whether the voice is passive."""
    helper, tense = "", ""
    for word in predicate:
        if word.role in AUXILIARIES:
            tense = "perfect" if helper == "have" and word.text == "been" else tense
            tense = tense or ("past" if is_past(word) else "present")
            helper = word.role
        elif word.role in ("content", "change_verb", "hedge"):
            participle = is_past(word)
            if helper == "be" and not (
                participle or word.text.endswith("ing") or word.term == LIKE
            ):
                break
            if helper == "have" and not participle:
                break
            if helper == "have" and tense == "present":
                tense = "perfect"
            return (
                word.term,
                tense or ("past" if participle else "present"),
                helper == "be" and participle,
            )
        elif word.role in ("article", "number", "preposition", "possessive", "literal", "time"):
            break
    return {"be": "be", "have": HAVE}.get(helper, ""), tense or "present", False


def _ends(predicate: Sequence[Word], roles: set[str]) -> bool:
    if "ending_verb" not in roles and "death" not in roles:
        return False
    for word in predicate:
        if word.role in ("ending_verb", "death"):
            return True
        if word.role not in AUXILIARIES and word.role not in ("negation", "change"):
            return False
    return False


def _without_when(words: list[Word]) -> list[Word]:
    """An ending without the time and the reason that follow it: "quit smoking in May"."""
    for at, word in enumerate(words[1:], 1):
        ahead = words[at + 1 : at + 4]
        dated = bool(ahead) and (
            KINDS.get(ahead[0].term, ("",))[0] in ("month", "season")
            or (len(ahead[0].text) == 4 and ahead[0].role == "number")
            or ahead[0].text == "may"
        )
        if (
            word.text in ("last", "yesterday", "today", "earlier", "when", ",")
            or (word.text == "this" and ahead and (dated or ahead[0].term in MEASURES))
            or (word.text in ("in", "of") and dated)
            or (
                word.text in ("after", "to", "for")
                and _terms(words[:at]) - LIGHT_VERBS - _LEADS
                and not (word.text == "after" and ahead and ahead[0].role in ("number", "time"))
            )
            or (word.role == "number" and any(near.text == "ago" for near in ahead))
        ):
            return words[:at]
    return words


_LEADS = _terms([Word(w, t, "content") for w, t in (("work", "work"), ("play", "plai"))])


def _without_old_value(words: list[Word]) -> list[Word]:
    """ "Moved from 9:00 to 10:00" states only 10:00."""
    start, end = _old_value(words)
    return words[:start] + words[end:]


def _old_value(words: Sequence[Word]) -> tuple[int, int]:
    texts = [word.text for word in words]
    verb = next((at for at, word in enumerate(words) if word.role == "change_verb"), None)
    if verb is None:
        return 0, 0
    if "from" in texts[verb:]:
        start = texts.index("from", verb)
        return start, texts.index("to", start) if "to" in texts[start:] else len(texts)
    if texts[verb] in ("replaced", "swapped"):
        for end in range(verb + 2, len(texts)):
            if texts[end] in ("with", "for"):
                return verb + 1, end
    return 0, 0


def _owned(words: Sequence[Word]) -> frozenset[str]:
    return frozenset(
        word.term
        for at, before in enumerate(words)
        if before.text in ("my", "our", "his", "her")
        or (before.text == "'s" and words[at - 1].text == "user")
        for word in phrase(words[at + 1 : at + 3])
        if word.term in PEOPLE or word.term in BROADER or word.term == "car"
    )


def _facts(clause: Clause, head: list[Word], cased: bool) -> list[Fact]:
    words = clause.words
    if clause.denied:
        words = [word for word in words if word.role not in ("negation", "ending", "auxiliary")]
    dated = any(value.kind == "year" for value in clause.values)
    return list(read_facts(words, dated and clause.tense == "past" and clause.changed, cased))


def _implied(clause: Clause) -> Iterator[Clause]:
    """The clause itself, and what follows from it."""
    words = clause.words
    yield clause
    if clause.denied:
        yield from _each_item(clause)
        return
    if clause.changed:
        start, end = _old_value(words)
        if old := _terms(words[start:end]):
            new = _terms(words[end:]) - old
            yield replace(
                clause,
                words=words[start:end],
                terms=clause.subject | old,
                values=(),
                facts=(),
                denied=True,
                ended=True,
                replacement=new,
            )
    texts = [word.text for word in words]
    if clause.verb == "be" and not clause.hedged:
        yield from _turned_round(clause, texts)


def _each_item(denial: Clause) -> Iterator[Clause]:
    """ "Does not eat pork or beef" denies each."""
    words = denial.words
    cuts = [at for at, word in enumerate(words) if word.role == "coordinator"][:_MAX_ITEMS]
    if not cuts:
        return
    items = [
        _terms(words[start + 1 : end])
        for start, end in zip(cuts, [*cuts[1:], len(words)], strict=True)
    ]
    if all(len(item) <= 2 for item in items):
        yield replace(denial, terms=denial.subject | _terms(words[: cuts[0]]))
        stem = denial.subject | _terms(words[: cuts[0] - 1]) & {denial.verb}
        yield from (replace(denial, terms=stem | item) for item in items if item)


def _turned_round(clause: Clause, texts: list[str]) -> Iterator[Clause]:
    """ "Ana is my manager" says "my manager is Ana"; a favourite is also liked."""
    words = clause.words
    rest = _terms(words)
    if LIKE in clause.subject:
        yield Clause(_NOTHING, "", LIKE, words[1:], rest | {LIKE}, tense=clause.tense)
        return
    definite = any(text in ("my", "our", "the", "his", "her", "'s") for text in texts[1:4])
    if (
        definite
        and clause.subject
        and clause.subject != {"it"}
        and (LIKE in rest or rest & OFFICES)
    ):
        name = [Word(term, term, "content", True) for term in sorted(clause.subject)]
        turned = replace(clause, subject=rest, words=[words[0], *name], facts=())
        turned.values = read_values(turned.words)
        yield turned
        if LIKE in rest:
            yield Clause(_NOTHING, "", LIKE, name, clause.subject | {LIKE}, tense=clause.tense)
