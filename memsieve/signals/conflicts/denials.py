"""When one clause denies what another asserts."""

from itertools import pairwise

from memsieve.signals.conflicts.clauses import IT, Clause, terms_of
from memsieve.signals.conflicts.values import kind_of
from memsieve.signals.conflicts.vocabulary import (
    BROADER,
    CLASSES,
    COLLECTIVE,
    GENERIC,
    HAVE,
    HOLDING_VERBS,
    LIGHT_VERBS,
    LIKE,
    MEASURES,
    PEOPLE,
    USE,
    VERBS,
    root_of,
    term_set,
)

_HELD = HOLDING_VERBS | LIGHT_VERBS | {"be"}
_BELONGING = term_set(
    "work employ member study student attend live join lead manage volunteer play be"
)
_BEING = term_set("be go visit travel live work have")
_ACQUIRING = term_set("buy adopt join")
_ENJOYING = term_set("eat drink play watch listen")
_UNDERSTOOD = _ENJOYING | term_set("go")
_TAKING = term_set("take accept wear need")
_OPERATING = term_set("use have drive ride rent wear take keep eat drink")
_EMPLOYED = term_set("have job work")
_NOT_NOUNS = term_set("when before after most more last next today tonight alone together best")
_MARRIED = term_set("married")
_REACH = 4  # how many other words may stand between a verb and what is denied of it


def same_subject(one: Clause, other: Clause) -> bool:
    """Whether two clauses are about the same person or thing."""
    if one.subject == other.subject:
        return one.pronoun == other.pronoun or not (one.pronoun and other.pronoun)
    if not one.subject or not other.subject:
        return one.terms == other.terms  # the subject of one was misread
    extra = (one.subject - other.terms) | (other.subject - one.terms)
    if extra <= CLASSES:
        return True
    # "My sister Ana" is "my sister" and "Ana", but not "my sister's husband".
    smaller, larger = (one, other) if len(one.subject) < len(other.subject) else (other, one)
    if not smaller.subject < larger.subject:
        return False
    if smaller.subject == {larger.surname} and extra <= larger.names | CLASSES:
        return True
    return len(larger.subject & PEOPLE) == 1 and (
        extra <= larger.names or (extra <= PEOPLE and smaller.subject <= larger.names)
    )


def denies(denial: Clause, claim: Clause, *, denial_is_newer: bool) -> bool:
    """Whether the claim says all that the denial rules out."""
    if denial.hedged != claim.hedged or not denial.degree <= claim.degree:
        return False
    if (
        (denial.verb == HAVE or denial.terms == _MARRIED)
        and not denial.subject
        and denial.tense != "past"
    ):
        lacked = denial.terms - {HAVE}
        if lacked and lacked <= _widen(claim.owned):
            return claim.tense != "past" or not (denial_is_newer or claim.verb == "be")
    stated = _widen(claim.terms)
    if claim.employed:
        if denial.terms - denial.subject <= _EMPLOYED and denial.terms - denial.subject - {HAVE}:
            return denial.tense == "present" and same_subject(denial, claim)
        stated |= {"work"}
    if denial.replacement:
        return (denial_is_newer or denial.verb == claim.verb) and _ends(denial, claim, stated)
    if denial.ended and denial_is_newer and _ends(denial, claim, stated):
        return True
    if (
        _cue(denial)
        and len(denial.terms) < 4
        and claim.terms - denial.terms - {claim.verb}
        and denial.verb != claim.verb
    ):
        return False  # "retired from the railway" does not deny every mention of one
    roots = set(map(root_of, stated))
    missing = frozenset(term for term in denial.terms if root_of(term) not in roots)
    if denial.terms - denial.subject - GENERIC - {denial.verb}:
        missing -= GENERIC
    if _cue(denial) in ("dropped", "left") and not denial.subject:
        return False  # these have everyday senses, which only `_ends` tells apart
    if not _same_time(denial, claim):
        return False
    if not same_subject(denial, claim):
        if denial.verb == claim.verb and denial.passive != claim.passive and not missing:
            return True  # "X is not supported", "the app supports X"
        # "There is no X" and "No X does" deny it of everything.
        universal = denial.subject == {"there"} or (
            not denial.subject and any(word.text == "no" for word in denial.words[:1])
        )
        return universal and len(denial.terms) > 3 and missing <= {"there"}
    missing -= denial.subject
    return (not missing or _verb_is_implied(missing, denial, claim)) and _is_main_point(
        denial, claim
    )


def _widen(terms: frozenset[str]) -> frozenset[str]:
    return terms | {BROADER[term] for term in terms if term in BROADER}


def _same_time(denial: Clause, claim: Clause) -> bool:
    if denial.ended:
        return claim.tense != "past"
    if denial.tense == claim.tense or denial.tense == "perfect":
        return True
    if claim.tense == "perfect":
        return denial.tense == "past" or claim.words[1].text == "been"
    return len(denial.terms) > 3 and (denial.passive or denial.terms == claim.terms)


def _verb_is_implied(missing: frozenset[str], denial: Clause, claim: Clause) -> bool:
    """Whoever "does not eat meat" does not love steak; whoever has no car drives none."""
    if denial.verb == claim.verb == LIKE and missing <= _UNDERSTOOD:  # "going to the beach"
        same_activity = (claim.terms - denial.terms).isdisjoint(_UNDERSTOOD)
        return same_activity and len(denial.terms - missing - denial.subject) > 1
    if missing != {denial.verb} or not denial.terms - missing - denial.subject:
        return False
    if denial.subject and denial.verb in (HAVE, "be"):  # "has no offline mode", "is not in France"
        return claim.verb != LIKE and (denial.verb == HAVE or claim.passive)
    if denial.verb in _ENJOYING:
        return claim.verb == LIKE
    if denial.verb in _TAKING:  # "does not need glasses", "will not take cash"
        return claim.verb in _TAKING | {USE}
    if denial.verb == USE:
        return claim.verb == LIKE or claim.verb in _OPERATING
    return denial.verb == HAVE and claim.verb in _OPERATING - _ENJOYING


def _is_main_point(denial: Clause, claim: Clause) -> bool:
    """Whether the claim asserts the denied words, rather than merely containing them."""
    said = denial.terms - denial.subject
    if not said:
        return denial.terms == claim.terms
    if len(said) > 3 or denial.terms == claim.terms:
        return True
    if said <= LIGHT_VERBS:  # whoever "does not drink" still drinks water
        return (said == {"drink"} and "alcohol" in _widen(claim.terms)) or claim.terms - {
            LIKE
        } == denial.terms
    if denial.verb != LIKE and claim.verb == LIKE and "watch" in claim.terms - denial.terms:
        return False
    if denial.verb in claim.terms and claim.verb not in (denial.verb, LIKE, "be", "go"):
        return False
    if denial.verb == "be" and claim.verb not in _BEING | said:  # to like teachers is not to be one
        return False
    if denial.subject == IT and len(claim.terms) > len(denial.terms) + 1:
        return False
    others = 0
    for word in claim.words:
        if word.role == "coordinator" and others < _REACH:
            others = 0
        elif word.term in said or BROADER.get(word.term) in said:
            if others >= _REACH and not any(part.text == "for" for part in denial.words):
                return False
        elif word.text == "for" and others:  # "uses capitals for classes" is about capitals
            others = _REACH
        elif word.role in ("content", "preposition"):
            others += 1 + (word.role == "preposition" and word.text != "to" and others > 0)
    return not _only_modifies(denial, claim)


def _only_modifies(denial: Clause, claim: Clause) -> bool:
    """Coffee cake is not coffee."""
    last = next((word for word in reversed(denial.words) if word.role == "content"), None)
    if last is None or last.term in (denial.verb, claim.verb) or last.capital:
        return False
    for word, following in pairwise(claim.words):
        if word.term == last.term:
            return (
                following.role == "content"
                and following.term not in denial.terms | _NOT_NOUNS
                and following.term not in MEASURES
                and following.term not in GENERIC
                and not following.capital
                and not word.text.endswith(("s", "ing"))
                and not following.text.endswith(("ly", "ed"))
                and kind_of(following) not in ("color", "weekday")
            )
    return False


def _cue(ending: Clause) -> str:
    return next((word.text for word in ending.words if word.role in ("ending_verb", "death")), "")


def _object_length(texts: list[str]) -> int:
    return next((at for at, text in enumerate(texts) if at and text in ("a", "my")), len(texts))


def _ends(ending: Clause, claim: Clause, stated: frozenset[str]) -> bool:
    """Whether an ending closes a lasting state. "Sold the Civic" closes "drives a Civic"."""
    if claim.tense == "past" and claim.verb not in _ACQUIRING:
        return False
    if claim.changed and not ending.replacement.isdisjoint(claim.terms - VERBS):
        return False  # both tell of the same change
    cue = _cue(ending)
    thing = ending.terms - ending.subject - LIGHT_VERBS - COLLECTIVE
    if cue and not ending.subject:  # "stopped the melatonin a few weeks back"
        texts = [word.text for word in ending.words]
        named_thing = terms_of(
            ending.words[texts.index(cue) + 1 :][: _object_length(texts[texts.index(cue) + 1 :])]
        )
        thing = thing & named_thing or thing
        if thing and thing <= claim.owned and cue not in ("dropped", "left", "leaving"):
            return True
    generic = not GENERIC.isdisjoint(thing)
    thing = thing - GENERIC or thing
    if cue and not thing:  # "The gym membership was cancelled"
        done_to_it = ending.words[0].role in ("be", "have") and not ending.subject & PEOPLE
        if cue != "died" and not done_to_it:
            return False  # "the server stopped" and "her son left" still exist
        about = claim.subject == ending.subject or (
            not claim.subject
            and claim.verb in _HELD - {LIKE}
            and (claim.verb != "be" or not ending.subject & PEOPLE)
        )
        return (
            bool(ending.subject) and ending.subject <= stated and (about or len(ending.subject) > 2)
        )
    ours = not ending.subject and not claim.subject & PEOPLE and claim.verb in HOLDING_VERBS | {USE}
    named = any(word.capital or kind_of(word) for word in ending.words if word.role == "content")
    if not thing or not thing <= stated or not (same_subject(ending, claim) or (ours and named)):
        return False
    if cue == "dropped" and not (named or generic or ending.verb in thing):
        return False  # she dropped her phone
    if cue in ("left", "leaving"):
        return claim.verb in _BELONGING
    if cue and ending.verb in thing and ending.verb in VERBS:  # "stopped running"
        return _is_main_point(ending, claim)
    if len(ending.replacement & claim.terms) > 1:  # "A, B but not C" against "A, B and C"
        return True
    others = claim.terms - claim.subject - thing - GENERIC - {claim.verb}
    if (
        not named
        and others
        and (
            ending.replacement
            or (claim.verb not in LIGHT_VERBS | thing and not others <= _BELONGING)
        )
    ):
        return False
    if claim.verb == LIKE and ending.verb != LIKE:
        held = cue == "quit" or ending.changed
    else:
        any_verb = cue or ending.changed or ending.verb in (USE, HAVE)
        held = claim.verb == ending.verb or bool(any_verb and claim.verb in _HELD | thing)
    return held and not _only_modifies(ending, claim)
