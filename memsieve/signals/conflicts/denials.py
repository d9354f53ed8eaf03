"""When one clause denies what another asserts."""

from memsieve.signals.conflicts.clauses import Clause
from memsieve.signals.conflicts.vocabulary import (
    BROADER,
    HAVE,
    HOLDING_VERBS,
    KINDS,
    LIGHT_VERBS,
    LIKE,
    MEASURES,
    PEOPLE,
    USE,
    VERBS,
    polarity,
    term_set,
)

_HELD = HOLDING_VERBS | LIGHT_VERBS | {"be"}
_BELONGING = term_set("work employ member study attend live join lead manage volunteer play") | {
    "be"
}
_ENJOYED = term_set("eat drink play watch listen")
_NOT_NOUNS = term_set(
    "every when before after most more last next today tonight alone together best"
)
_REWORDED_OVERLAP = 4


def same_subject(one: Clause, other: Clause) -> bool:
    """Whether two clauses are about the same person or thing."""
    if one.subject == other.subject:
        return one.pronoun == other.pronoun or not (one.pronoun and other.pronoun)
    if not one.subject or not other.subject:
        return one.terms == other.terms  # the subject of one was misread
    extra = (one.subject - other.terms) | (other.subject - one.terms)
    if not extra:
        return True
    smaller, larger = sorted((one, other), key=lambda clause: len(clause.subject))
    # "My sister Ana" is "my sister" and "Ana", but not "my sister's husband".
    return (
        smaller.subject < larger.subject
        and len(larger.subject & PEOPLE) == 1
        and extra <= larger.names | (PEOPLE if smaller.subject <= larger.names else set())
    )


def denies(denial: Clause, claim: Clause, *, denial_is_newer: bool) -> bool:
    """Whether the claim says all that the denial rules out."""
    if denial.hedged != claim.hedged:
        return False
    stated = claim.terms | {BROADER[term] for term in claim.terms if term in BROADER}
    if denial.verb == HAVE and not denial.subject and claim.tense != "past":
        owned = claim.owned | {BROADER.get(term, term) for term in claim.owned}
        if owned and denial.terms - {HAVE} and denial.terms - {HAVE} <= owned:
            return True
    if denial.ended and denial_is_newer and _ends(denial, claim, stated):
        return True
    if not _same_time(denial, claim):
        return False
    missing = denial.terms - stated
    if not same_subject(denial, claim):
        return False
    if not missing or _verb_is_implied(missing, denial, claim):
        return not _only_modifies(denial, claim)
    return _reworded(missing, denial, claim)


def _same_time(denial: Clause, claim: Clause) -> bool:
    if denial.ended:
        return claim.tense != "past"
    return (
        denial.tense == claim.tense
        or "perfect" in (denial.tense, claim.tense)
        and (denial.tense != "present")
        or denial.terms == claim.terms
        and len(claim.terms) > 3
    )


def _verb_is_implied(missing: frozenset[str], denial: Clause, claim: Clause) -> bool:
    """ "Avoids dairy" rules out eating it, and "does not eat meat" rules out loving steak."""
    if not missing <= LIGHT_VERBS or not denial.terms - LIGHT_VERBS - denial.subject:
        return False
    if LIKE in missing:
        return False
    if missing <= _ENJOYED:
        return claim.verb == LIKE or claim.verb in _ENJOYED | {HAVE}
    if USE in missing or HAVE in missing:
        return claim.verb in _HELD - {LIKE, "be"} - _BELONGING or (
            USE in missing and claim.verb == LIKE
        )
    return denial.verb == claim.verb


def _only_modifies(denial: Clause, claim: Clause) -> bool:
    """ "Coffee cake" is not coffee."""
    last = next((word for word in reversed(denial.words) if word.role == "content"), None)
    if last is None or last.term == denial.verb or last.capital or last.text.endswith("s"):
        return False
    for word, following in zip(claim.words, claim.words[1:], strict=False):
        if word.term == last.term:
            return (
                following.role == "content"
                and following.term not in denial.terms
                and following.term not in _NOT_NOUNS
                and following.term not in MEASURES
                and not following.capital
                and not following.text.endswith(("ly", "ed"))
                and KINDS.get(following.term, ("",))[0] not in ("color", "weekday")
            )
    return False


def _reworded(missing: frozenset[str], denial: Clause, claim: Clause) -> bool:
    """Whether a long denial repeats the claim with a word or two exchanged."""
    shared = len(denial.terms) - len(missing)
    if shared < _REWORDED_OVERLAP - (missing == {denial.verb}) or shared < 3 * len(missing):
        return False
    others = claim.terms - denial.terms
    if not others or not denial.subject or LIKE in denial.terms | claim.terms:
        return False
    axes = {polarity(term)[0] for term in others}
    valued = {term for value in denial.values for term in value.terms}
    return missing.isdisjoint(valued) and not any(polarity(term)[0] in axes for term in missing)


def _ends(ending: Clause, claim: Clause, stated: frozenset[str]) -> bool:
    """ "Sold the Civic" ends "drives a Civic": the verbs need not match."""
    if (
        not ending.replacement.isdisjoint(claim.terms - claim.subject - VERBS)
        and ending.replacement - VERBS <= claim.terms
    ):
        return False
    if claim.tense == "past" and claim.verb not in term_set("buy adopt join"):
        return False
    thing = ending.terms - ending.subject - LIGHT_VERBS
    cue = next((word.text for word in ending.words if word.role in ("ending_verb", "death")), "")
    if cue and not thing:  # "The gym membership was cancelled"
        thing = ending.subject
        return (
            bool(thing)
            and thing <= stated
            and (claim.subject == thing or (not claim.subject and claim.verb in _HELD - {LIKE}))
        )
    if (
        not thing
        or not thing - {"job"} <= stated
        or not same_subject(ending, claim)
        or thing == {"job"}
        and "job" not in stated
    ):
        return False
    if cue in ("left", "leaving"):
        return claim.verb in _BELONGING
    if not cue and not ending.replacement and ending.verb not in (USE, HAVE, claim.verb):
        return False
    held = claim.verb == ending.verb or claim.verb in thing or claim.verb in _HELD
    return held and not _only_modifies(ending, claim)
