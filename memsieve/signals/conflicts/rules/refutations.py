"""A denial against a whole text, compared as bags of gists, however each is worded."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon import HAVE, LIKE
from memsieve.signals.conflicts.lexicon.gists import (
    CLASSES,
    EMPTY,
    TIMES,
    gist_of,
    gist_set,
    gists_of,
)
from memsieve.signals.conflicts.parsing.clauses import IT, Clause
from memsieve.signals.conflicts.parsing.values import CALENDAR, kind_of, unmatched
from memsieve.signals.conflicts.parsing.words import Word, said, terms_of
from memsieve.signals.conflicts.rules.denials import only_modifies, spares

_CUES = ("negation", "ending", "ending_verb", "exclusion")
_LIGHT = gists_of(known.LIGHT_VERBS | known.GENERIC | IT) | EMPTY
_INCLINED = gist_set("open willing able learn hold allow")
_PEOPLE = gists_of(known.PEOPLE)
_GRADED = gists_of(known.OPPOSITES)
_REQUIRE = gist_of(known.term_of("require"))
_LEAVING = known.term_set("left dropped")
_TAKE = known.term_of("take")
_TASTING = known.term_set("eat drink")
_GETTING = known.term_set("have buy adopt")
_HOLDING = (known.HOLDING_VERBS | known.LIGHT_VERBS | {"be"}) - known.term_set("like build write")


def refutes(denials: Sequence[Clause], claims: Sequence[Clause], *, denial_is_newer: bool) -> bool:
    """Whether one text denies something that the other asserts."""
    asserted = [it for it in claims if not it.denied and not it.hedged]
    echoed = gists_of(term for it in claims if it.denied for term in it.terms - it.subject)
    for denial in denials:
        if not denial.denied or denial.hedged or denial.degree - {"all"} or denial.replacement:
            continue
        core, rest = _scope(denial)
        if (
            not core
            or (denial.degree and denial.verb != LIKE and not denial.ended)
            or core <= echoed
        ):
            continue
        for claim in asserted:
            if spares(denial, claim):
                continue
            if denial.subject:
                if _of_a_thing(denial, core, rest, claim, denials):
                    return True
            elif _of_the_owner(denial, core, rest, claim, denial_is_newer):
                return True
    return False


def _scope(denial: Clause) -> tuple[frozenset[str], frozenset[str]]:
    """What is denied, and the words after that, which may narrow it."""
    words = list(dropwhile(lambda it: it.role not in _CUES, denial.words))
    if not said(words):
        words = list(denial.words)
    empty = _LIGHT | _INCLINED if not denial.subject else EMPTY | gists_of(IT)
    words = list(dropwhile(lambda it: not said([it]) or gist_of(it.term) in empty, words))
    core = list(
        takewhile(lambda it: it.role != "preposition" and gist_of(it.term) not in TIMES, words)
    )
    rest = [it for it in words[len(core) :] if not (denial.ended and _is_date(it))]
    return gists_of(terms_of(core)) - empty, gists_of(terms_of(rest)) - empty - TIMES


def _is_date(word: Word) -> bool:
    return word.role == "number" or kind_of(word) in CALENDAR


def _stated(claim: Clause) -> frozenset[str]:
    wider = {known.BROADER[term] for term in claim.terms if term in known.BROADER}
    return gists_of(claim.terms | wider | ({"job"} if claim.employed else set()))


def _of_the_owner(
    denial: Clause, core: frozenset[str], rest: frozenset[str], claim: Clause, newer: bool
) -> bool:
    if denial.pronoun or claim.pronoun or not (denial.standalone and claim.standalone):
        return False
    stated = _stated(claim)
    dates = gists_of(word.term for word in denial.words if denial.ended and _is_date(word))
    narrowing = gists_of(denial.terms) - _LIGHT - TIMES - _INCLINED - dates
    if not core | rest | narrowing <= stated or only_modifies(denial, claim):
        return False
    owned = bool(core & gists_of(claim.owned)) and (denial.ended or denial.verb == HAVE)
    if claim.subject and (claim.tense == "past" or not owned):
        return False
    ever = denial.tense == "perfect" and any(word.text == "never" for word in denial.words)
    if denial.ended:
        timely = newer and claim.tense != "past" and denial.verb not in _LEAVING
    else:
        timely = ever or (denial.tense == "present" and (claim.tense != "past" or not newer))
    visited = ever and gist_of(claim.verb) == "go"
    return timely and (owned or visited or _same_bond(denial, core, claim))


def _same_bond(denial: Clause, core: frozenset[str], claim: Clause) -> bool:
    """To like a thing, to have one and to do it are three matters."""
    if LIKE in (denial.verb, claim.verb):
        return denial.verb == claim.verb and len(claim.terms) <= len(denial.terms) + 2
    if gist_of(denial.verb) in core:  # an activity
        light = claim.verb in known.LIGHT_VERBS and "watch" not in claim.terms - denial.terms
        return light or gist_of(claim.verb) in core
    if denial.verb in _TASTING:
        return claim.verb in (denial.verb, _TAKE)
    if denial.verb == HAVE or denial.ended:
        employed = claim.employed and core == {"job"}
        doing = denial.ended and gist_of(claim.verb) in core
        return employed or doing or claim.verb in (_HOLDING if denial.ended else _GETTING)
    inclined = "willing" in [word.text for word in claim.words]
    return inclined or gist_of(claim.verb) in {gist_of(denial.verb), *core}


def _of_a_thing(
    denial: Clause,
    core: frozenset[str],
    rest: frozenset[str],
    claim: Clause,
    text: Sequence[Clause],
) -> bool:
    stated = _stated(claim)
    subject, theirs = (gists_of(it.subject) - CLASSES for it in (denial, claim))
    context = gists_of(term for it in text for term in it.terms)
    if denial.subject == {"there"}:
        subject = rest
    if not subject & stated or subject == IT or not (theirs and theirs & context):
        return False
    if (subject - stated and theirs - context) or (subject - stated | theirs - context) & _PEOPLE:
        return False
    if not (subject & theirs or (subject <= stated and theirs <= core | rest | TIMES)):
        return False
    if subject - stated - gists_of(denial.names) or (denial.ended and claim.tense == "past"):
        return False
    if _own_name(denial, claim):
        return False
    alike = gist_of(claim.verb) in (gist_of(denial.verb), _REQUIRE)
    if (
        denial.personal
        and claim.personal
        and not (alike or (denial.verb == "be" and claim.passive))
    ):
        return False
    missing, matched = (core | rest) - stated - CLASSES, (core | rest) & stated - subject
    unsaid = gists_of(claim.terms - claim.subject) - context - EMPTY - CLASSES
    if not missing:
        return bool(matched) and (denial.tense == claim.tense or not denial.personal)
    # One word may differ, where the claim says nothing that the denial's text lacks.
    reworded = len(missing) == 1 and not missing & (rest | _GRADED) and bool(core & matched)
    return reworded and not unsaid and LIKE not in (denial.verb, claim.verb)


def _own_name(one: Clause, other: Clause) -> bool:
    """Whether the first has a name, figure or date that the second lacks."""
    stated = gists_of(other.terms)
    return any(stated.isdisjoint(gists_of(it.terms)) for it in unmatched(one.values, other.values))
