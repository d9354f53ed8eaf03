"""When one clause denies what another asserts."""

from itertools import pairwise, takewhile

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon import GENERIC, HAVE, LIKE, PEOPLE, USE, term_set
from memsieve.signals.conflicts.parsing.clauses import Clause
from memsieve.signals.conflicts.parsing.values import kind_of
from memsieve.signals.conflicts.parsing.words import terms_of

_HELD = known.HOLDING_VERBS | known.LIGHT_VERBS | {"be"}
_BELONGING = term_set("work employ member study student attend live join lead manage play be")
_BEING = term_set("be go visit travel live work have")
_ACQUIRING = term_set("buy adopt join")
_ENJOYING = term_set("eat drink play watch listen go")
_PLAY = term_set("play")
_TAKING = term_set("take accept wear need use")
_OPERATING = term_set("use have drive ride rent wear take keep")
_EMPLOYED = term_set("have job work")
_NOT_NOUNS = term_set("when before after most more last next today tonight alone together best")
_NOT_NOUNS |= GENERIC | known.MEASURES.keys()
_SITTINGS = term_set("class lesson session practice rehearsal meeting appointment")
_FEELING = term_set("like miss remember regret")
_CLUB = known.term_of("club")
_WAYS = term_set("play watch listen coach teach read write build repair")
_OPENS_OBJECT = frozenset("a an the my our his her their".split())
_TWO_SENSES, _SAME_SENSE = (
    term_set(known.load("distinctions")[name]) for name in ("two_senses", "same_sense")
)
_REACH = 4  # how many other words may stand between a verb and what is denied of it


def same_subject(one: Clause, other: Clause) -> bool:
    """Whether two clauses are about the same person or thing."""
    if one.subject == other.subject:
        return one.pronoun == other.pronoun or not (one.pronoun and other.pronoun)
    if not one.subject or not other.subject:
        return one.terms == other.terms  # the subject of one was misread
    extra = one.subject - other.terms | other.subject - one.terms
    if LIKE not in one.subject:  # a favourite book is no favourite film
        extra -= known.CLASSES
    # "My sister Ana" is "my sister" and "Ana", but not "my sister's husband".
    smaller, larger = sorted((one, other), key=lambda clause: len(clause.subject))
    if not extra or not smaller.subject < larger.subject:
        return not extra
    if extra & larger.whose and smaller.subject & PEOPLE:
        return False
    if len(larger.subject & PEOPLE) == 1:
        named = smaller.subject <= larger.names and bool(larger.surname)
        return extra <= larger.names or (extra <= PEOPLE and named)
    return smaller.subject == {larger.surname} and extra <= larger.names


def denies(denial: Clause, claim: Clause, *, denial_is_newer: bool) -> bool:
    """Whether the claim says all that the denial rules out."""
    if denial.hedged != claim.hedged or not denial.degree <= claim.degree or spares(denial, claim):
        return False
    said, stated = denial.terms - denial.subject, _widen(claim.terms)
    lacks = denial.verb == HAVE or denial.terms == term_set("married")
    if (
        lacks
        and not denial.subject
        and denial.tense != "past"
        and frozenset() < said - {HAVE} <= _widen(claim.owned)
    ):
        return claim.tense != "past" or not (denial_is_newer or claim.verb == "be")
    if claim.employed:
        if said <= _EMPLOYED and said - {HAVE}:
            return denial.tense == "present" and same_subject(denial, claim)
        stated |= {"work"}
    if denial.replacement:
        return (denial_is_newer or denial.verb == claim.verb) and _ends(denial, claim, stated)
    if denial.ended and denial_is_newer and _ends(denial, claim, stated):
        return True
    if cue := _cue(denial):  # "retired from the railway" does not deny every mention of one
        more = denial.verb != claim.verb and claim.terms - denial.terms - {claim.verb}
        if (more and len(denial.terms) < 4) or (cue in ("dropped", "left") and not denial.subject):
            return False
    roots = set(map(known.root_of, stated))
    missing = frozenset(term for term in denial.terms if known.root_of(term) not in roots)
    missing -= GENERIC if said - GENERIC - {denial.verb} else set()
    if not _same_time(denial, claim):
        return False
    if not same_subject(denial, claim):  # "There is no X" denies it of everything
        turned = denial.verb == claim.verb and denial.passive != claim.passive
        return missing <= {"there"} and (turned or (denial.subject == {"there"} and len(said) > 2))
    missing -= denial.subject
    implied = not missing or _verb_is_implied(missing, denial, claim)
    return implied and _is_main_point(denial, claim)


def spares(denial: Clause, claim: Clause) -> bool:
    """Whether the denial is of one occasion, of one way to do a thing, or of another sense."""
    own, cue = denial.terms - denial.subject, _cue(denial)
    if denial.limited and not claim.limited:
        return True
    if cue and not denial.ended:  # "avoid deprecated functions"
        return cue != _cue(claim)
    if cue and claim.verb in _FEELING - {denial.verb}:  # one may still like what one gave up
        return True
    if cue and _CLUB in own and _CLUB not in claim.terms and claim.verb not in _BELONGING:
        return claim.verb != USE
    if cue and (_after(denial, cue) in ("a", "an") or (denial.dated and own & _SITTINGS)):
        return denial.personal and not denial.passive  # "dropped a class", "cancelled on Friday"
    if denial.ended and (denial.verb, claim.verb) == (USE, HAVE):
        return True
    if denial.ended and denial.verb in _WAYS and claim.verb in _WAYS - {denial.verb}:
        return denial.verb not in claim.terms and LIKE not in claim.terms
    if own == {claim.verb} and claim.verb in _TWO_SENSES:
        verb = next(word.text for word in claim.words if word.term == claim.verb)
        thing = _after(claim, verb)
        has_object = thing in _OPENS_OBJECT or (verb[:4] == "smok" and thing not in known.ROLES)
        return bool(thing) and has_object and claim.terms.isdisjoint(_SAME_SENSE)
    return False


def _after(clause: Clause, text: str) -> str:
    return next((after.text for word, after in pairwise(clause.words) if word.text == text), "")


def _widen(terms: frozenset[str]) -> frozenset[str]:
    return terms | {known.BROADER[term] for term in terms if term in known.BROADER}


def _same_time(denial: Clause, claim: Clause) -> bool:
    if denial.ended:
        return claim.tense != "past"
    if denial.tense == claim.tense or "perfect" in (denial.tense, claim.tense):
        return (
            denial.tense != "present" or claim.tense == "present" or claim.words[1].text == "been"
        )
    return len(denial.terms) > 3 and (denial.passive or denial.terms == claim.terms)


def _verb_is_implied(missing: frozenset[str], denial: Clause, claim: Clause) -> bool:
    """Whoever "does not eat meat" does not love steak; whoever has no car drives none."""
    verb, rest = denial.verb, denial.terms - missing - denial.subject
    if verb == claim.verb == LIKE and missing <= _ENJOYING:  # "going to the beach"
        return len(rest) > 1 and (claim.terms - denial.terms).isdisjoint(_ENJOYING)
    if missing != {verb} or not rest:
        return False
    if LIKE in (verb, claim.verb):
        ways = (claim.terms | {verb}) & _ENJOYING - {"go"}
        return verb == USE or (len(ways) == 1 and (verb in ways or claim.verb in ways - _PLAY))
    operates = verb in (HAVE, USE) and claim.verb in _OPERATING | (
        _ENJOYING if verb == USE else set()
    )
    return operates or {verb, claim.verb} <= _TAKING


def _is_main_point(denial: Clause, claim: Clause) -> bool:
    """Whether the claim asserts the denied words, rather than merely containing them."""
    said = denial.terms - denial.subject
    if len(said) > 3 or denial.terms == claim.terms:
        return True
    if said <= known.LIGHT_VERBS:  # whoever "does not drink" still drinks water
        drinks = said == {"drink"} and "alcohol" in _widen(claim.terms)
        return drinks or claim.terms - {LIKE} == denial.terms
    if denial.verb == "be" and claim.verb not in _BEING | said:
        return False  # to like teachers is not to be one
    if denial.verb not in (claim.verb, LIKE) and "watch" in claim.terms - denial.terms:
        return False
    others = 0
    for word in claim.words:
        if word.role == "coordinator" and others < _REACH:
            others = 0
        elif word.term in said or known.BROADER.get(word.term) in said:
            if others >= _REACH and not any(part.text == "for" for part in denial.words):
                return False
        elif word.text == "for" and others:  # "uses capitals for classes" is about capitals
            others = _REACH
        elif word.role in ("content", "preposition"):
            others += 1 + (word.role == "preposition" and word.text != "to" and others > 0)
    return not only_modifies(denial, claim)


def only_modifies(denial: Clause, claim: Clause) -> bool:
    """Coffee cake is not coffee."""
    last = next((word for word in reversed(denial.words) if word.role == "content"), None)
    if last is None or last.term in (denial.verb, claim.verb) or last.capital:
        return False
    return any(
        word.term == last.term
        and not word.text.endswith(("s", "ing"))
        and (after.role, after.capital) == ("content", False)
        and after.term not in denial.terms | _NOT_NOUNS
        and not after.text.endswith(("ly", "ed"))
        and kind_of(after) not in ("color", "weekday")
        for word, after in pairwise(claim.words)
    )


def _cue(ending: Clause) -> str:
    return next((word.text for word in ending.words if word.role in ("ending_verb", "death")), "")


def _ends(ending: Clause, claim: Clause, stated: frozenset[str]) -> bool:
    """Whether an ending closes a lasting state. "Sold the Civic" closes "drives a Civic"."""
    same_change = claim.changed and ending.replacement & claim.terms - known.VERBS
    if same_change or (claim.tense == "past" and claim.verb not in _ACQUIRING):
        return False
    cue, words = _cue(ending), ending.words
    thing = ending.terms - ending.subject - known.LIGHT_VERBS - known.COLLECTIVE
    if cue and not thing:  # "The gym membership was cancelled", but "her son left" and still exists
        gone = cue == "died" or (words[0].role in ("be", "have") and not ending.subject & PEOPLE)
        held = not claim.subject and claim.verb in _HELD - {LIKE} - (
            {"be"} if ending.subject & PEOPLE else set()
        )
        about = held or claim.subject == ending.subject or len(ending.subject) > 2
        return gone and about and frozenset() < ending.subject <= stated
    thing = thing - GENERIC or thing
    if cue and not ending.subject:  # "stopped the melatonin a few weeks back"
        thing = (
            thing
            & terms_of([*words[:2], *takewhile(lambda it: it.text not in ("a", "my"), words[2:])])
            or thing
        )
        if thing <= claim.owned and cue not in ("dropped", "left", "leaving"):
            return True
    named = any(word.capital or kind_of(word) for word in words if word.role == "content")
    ours = (
        not ending.subject
        and not claim.subject & PEOPLE
        and claim.verb in known.HOLDING_VERBS | {USE}
    )
    if not thing or not thing <= stated or not (same_subject(ending, claim) or (ours and named)):
        return False
    if cue in ("left", "leaving"):
        return claim.verb in _BELONGING
    if cue == "dropped" and not (named or ending.terms & GENERIC):
        return False  # she dropped her phone
    others = claim.terms - claim.subject - thing - GENERIC - {claim.verb}
    wider = ending.replacement or (
        claim.verb not in known.LIGHT_VERBS | thing and others - _BELONGING
    )
    if others and wider and not named and len(ending.replacement & claim.terms) < 2:
        return False
    any_verb = cue or ending.changed or ending.verb in (USE, HAVE)
    held = claim.verb == ending.verb or bool(any_verb and claim.verb in _HELD | thing)
    return held and not only_modifies(ending, claim)
