"""Where clauses end, and where a clause's subject ends. Word lists stand in for a parser."""

from collections.abc import Iterator, Sequence

from memsieve.signals.conflicts.vocabulary import PAST, VERBS
from memsieve.signals.conflicts.words import Word

AUXILIARIES = frozenset({"be", "have", "auxiliary"})
_OPENS_PREDICATE = AUXILIARIES | {
    "negation",
    "ending",
    "ending_verb",
    "death",
    "change_verb",
    "hedge",
}
_OPENS_NOUN = frozenset({"article", "possessive", "preposition", "number", "ordinal"})
_SUBJECTS = frozenset({"i", "we", "he", "she", "they"})
_CONDITIONS = frozenset({"if", "unless", "when", "whenever", "until", "before", "after", "whether"})
_ADVERBS = frozenset({"filler", "change", "addition"})
_TIMES = frozenset({"ago", "yesterday", "today"})


def split_clauses(words: Sequence[Word]) -> Iterator[tuple[str, list[Word], str]]:
    """Each clause without its fillers, between the word that opens it and the one that closes it."""
    opener = "."
    clause: list[Word] = []
    words = [word for word in words if word.role != "filler"]
    for at, word in enumerate(words):
        if word.role == "content" and word.text != "after":
            clause.append(word)
            continue
        if (
            word.text == ":"
            and clause
            and clause[-1].role == "content"
            and find_verb(clause) is None
        ):
            clause.append(Word("is", "is", "be"))  # "Employer: Norvik"
        elif _divides(clause, word, words[at + 1 : at + 6]):
            if clause:
                yield opener, clause, word.text
            if clause or opener not in ".!?":
                opener = word.text
            clause = (
                [word] if word.text in _SUBJECTS or word.role in ("negation", "exclusion") else []
            )
        elif clause or word.role != "coordinator":
            clause.append(word)
    if clause:
        yield opener, clause, "."


def _divides(clause: list[Word], word: Word, ahead: Sequence[Word]) -> bool:
    if word.role in ("boundary", "exclusion"):
        return word.text != "yet" or bool(ahead and ahead[0].role != "boundary")
    if not clause or not ahead:
        return False
    if word.role == "relative":
        return find_verb(clause) is not None
    if word.text == "after":
        return ahead[0].text.endswith("ing") and find_verb(clause) is not None
    if word.text in _SUBJECTS:
        return clause[-1].text not in _CONDITIONS and find_verb(clause) is not None
    if word.role != "coordinator" or clause[0].text in _CONDITIONS:
        return False
    return _opens_clause(ahead) and find_verb(clause) is not None


def _opens_clause(ahead: Sequence[Word]) -> bool:
    first = ahead[0]
    if first.role in ("owner", "pronoun", "change") or first.role in _OPENS_PREDICATE:
        return True
    if first.role == "content" and first.term in VERBS and not first.capital:
        follows = len(ahead) > 1 and ahead[1].role not in ("boundary", "coordinator")
        return follows and not first.text.endswith("ing")
    for at, word in enumerate(ahead[1:], 1):
        if word.role not in ("content", "possessive"):
            return word.role in AUXILIARIES
        if first.role != "content" and at > 1 and word.term in VERBS and word.text[-1] == "s":
            return at + 1 < len(ahead) and ahead[at + 1].role != "boundary"
    return False


def is_past(word: Word) -> bool:
    """Whether a verb has the form of the past tense."""
    text = word.text
    return (
        text in PAST
        or text in ("was", "were", "did", "had")
        or (text[-2:] == "ed" != text[-3:-1] and text[-3:] != "eed")
    )


def find_verb(words: Sequence[Word]) -> int | None:
    """Where the predicate starts."""
    before: Word | None = None
    for at, word in enumerate(words):
        if word.role in _ADVERBS:
            continue
        in_noun = before is not None and before.role in _OPENS_NOUN and before.role != "number"
        if word.role in AUXILIARIES and not (before and before.text == "to"):
            return at
        if not in_noun and word.text not in _CONDITIONS:
            if word.role in _OPENS_PREDICATE and word.text not in ("former", "ex"):
                return at
            if word.role == "content" and _is_verb(before, word, words[at + 1 : at + 5]):
                return at
        before = word
    return None


def _is_verb(before: Word | None, word: Word, ahead: Sequence[Word]) -> bool:
    if before and (before.role == "owner" or before.text in _SUBJECTS):
        return word.text not in _TIMES and (before.text != "user" or _inflected(word))
    if word.capital and before:
        return False
    for following in ahead:
        if following.role in AUXILIARIES or following.role == "change_verb":
            return False  # "the release script is"
        if following.role != "content":
            break
    known = word.term in VERBS
    takes_object = bool(ahead) and (ahead[0].role in _OPENS_NOUN or ahead[0].capital)
    if before is None:
        if not known:
            return is_past(word) or (
                _inflected(word)
                and not _verb_next(ahead)
                and not (ahead and (ahead[0].capital or ahead[0].text == "'s"))
            )
        return not _verb_next(ahead) or (_inflected(word) and ahead[0].text[-1] == "s")
    if known:
        agrees = _inflected(word) or before.text[-1] == "s" or before.role == "pronoun"
        return agrees and not word.text.endswith("ing") and not _verb_next(ahead)
    return is_past(word) or (
        _inflected(word)
        and (before.capital or takes_object)
        and bool(ahead)
        and ahead[0].text != "of"
        and not _verb_next(ahead)
    )


def _inflected(word: Word) -> bool:
    return (word.text[-1] == "s" and word.text[-2:] not in ("ss", "us", "is")) or is_past(word)


def _verb_next(ahead: Sequence[Word]) -> bool:
    """Whether what follows reads as a verb and its object, as after "Backups" in "Backups run at 2"."""
    return (
        len(ahead) > 1
        and ahead[0].term in VERBS
        and not ahead[0].capital
        and not ahead[0].text.endswith("ing")
        and ahead[1].role not in ("coordinator", "boundary")
    )
