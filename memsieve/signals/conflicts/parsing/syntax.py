"""Where clauses end, and where a clause's subject ends. Word lists stand in for a parser."""

from collections.abc import Iterator, Sequence

from memsieve.signals.conflicts.lexicon import HAVE, LIKE, MEASURES, PAST, VERBS
from memsieve.signals.conflicts.parsing.values import kind_of
from memsieve.signals.conflicts.parsing.words import Word

AUXILIARIES = frozenset({"be", "have", "auxiliary"})
_OPENS_PREDICATE = AUXILIARIES.union("negation ending ending_verb death change_verb hedge".split())
_OPENS_NOUN = frozenset({"article", "possessive", "preposition", "number", "ordinal"})
_SUBJECTS = frozenset({"i", "we", "he", "she", "they"})
_CONDITIONS = frozenset({"if", "unless", "when", "whenever", "until", "before", "after", "whether"})
_ADVERBS = frozenset({"degree", "change", "addition"})
_LONGEST_CLAUSE = 60
_BARE_PARTICIPLES = frozenset({"read", "run", "put", "set", "hit", "cut", "come", "done"})
_TIMES = frozenset({"ago", "yesterday", "today"})


def split_clauses(words: Sequence[Word]) -> Iterator[tuple[str, list[Word], str]]:
    """Each clause without its fillers, between the words that open and close it."""
    opener = "."
    clause: list[Word] = []
    words = [word for word in words if word.role != "filler"]
    labelled = sum(word.text == ":" for word in words) == 1
    for at, word in enumerate(words):
        if word.role == "content":
            clause.append(word)
        elif word.text == ":" and labelled and 0 < len(clause) < 5 and find_verb(clause) is None:
            clause.append(Word("is", "is", "be"))  # "Employer: Norvik"
        elif _divides(clause, word, words[at + 1 : at + 6]):
            if clause:
                yield opener, _without_tail(clause), word.text
            if clause or opener not in ".!?":
                opener = word.text
            clause = [word] if word.text in _SUBJECTS or word.role == "exclusion" else []
        elif clause or word.role != "coordinator":
            clause.append(word)
    if clause:
        yield opener, _without_tail(clause), "."


def _without_tail(clause: list[Word]) -> list[Word]:
    """Without a last comma, or the remark after a denial: "does not cycle, too icy"."""
    commas = [at for at, word in enumerate(clause) if word.role == "coordinator"]
    if commas and clause[commas[-1]].text == ",":
        head = clause[: commas[-1]]
        if len(head) == len(clause) - 1 or any(word.role == "negation" for word in head[:-1]):
            return head
    return clause


def _divides(clause: list[Word], word: Word, ahead: Sequence[Word]) -> bool:
    if word.role in ("boundary", "exclusion") or (word.role == "relative" and not clause):
        return word.text != "yet" or not clause or clause[-1].role not in ("negation", "have")
    if not clause or not ahead or len(clause) > _LONGEST_CLAUSE:
        return bool(ahead and clause)
    if word.role == "relative":
        return find_verb(clause) is not None
    if word.text in _SUBJECTS:
        asks = len(clause) == 1 and clause[0].role in AUXILIARIES
        return not asks and clause[-1].text not in _CONDITIONS and find_verb(clause) is not None
    if word.text == "it" and ahead[0].role == "be":  # "i hate winter it is too cold"
        return clause[-1].role == "content" and clause[-1].text not in _CONDITIONS
    if word.role != "coordinator" or clause[0].text in _CONDITIONS:
        return False
    if word.text == "or" and any(it.role == "negation" for it in clause):
        return False
    return _opens_clause(ahead) and find_verb(clause) is not None


def _opens_clause(ahead: Sequence[Word]) -> bool:
    first = ahead[0]
    if first.text == "the" and any(word.text == "never" for word in ahead[2:4]):
        return True
    if first.role in ("owner", "pronoun", "change") or first.role in _OPENS_PREDICATE:
        return True
    if first.role == "content" and first.term in VERBS and not first.capital:
        return _verb_next(ahead)
    roles = [word.role for word in ahead[1:] if word.role not in ("content", "possessive")]
    return not AUXILIARIES.isdisjoint(roles[:1])


def is_past(word: Word) -> bool:
    """Whether a verb has the form of the past tense."""
    text = word.text
    regular = len(text) > 3 and text[-2:] == "ed" and text[-3] != "e"
    return regular or text in PAST or text in ("was", "were", "did", "had")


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
            if word.role == "content" and _is_verb(before, word, words[at + 1 : at + 7]):
                return at
        before = word
    return None


def guess_verb(words: Sequence[Word]) -> int:
    """Where the predicate starts when no word is known to be a verb: "the tide ebbs at noon"."""
    if words and words[0].role in ("article", "possessive"):
        for at, word in enumerate(words[2:-1], 2):
            if word.role == "content" and not word.capital and is_inflected(word):
                return at
    return 0


def _is_verb(before: Word | None, word: Word, ahead: Sequence[Word]) -> bool:
    if before and (before.role == "owner" or before.text in _SUBJECTS):
        return word.text not in _TIMES and (before.text != "user" or is_inflected(word))
    if word.capital and before:
        return False
    for following in ahead:
        if following.role in AUXILIARIES or following.role == "change_verb":
            return False  # "the release script is"
        if following.role != "content":
            break
    known = word.term in VERBS
    takes_object = any(it.role in _OPENS_NOUN or it.capital for it in ahead[:1])
    if before is None:
        if ahead and ahead[0].text in ("of", "for") and not is_inflected(word):
            return known and AUXILIARIES.isdisjoint(it.role for it in ahead)  # "support for X is"
        if not known:
            noun = _verb_next(ahead) or (ahead and (ahead[0].capital or ahead[0].text == "'s"))
            return is_past(word) or (is_inflected(word) and not noun)
        return not _verb_next(ahead) or (is_inflected(word) and ahead[0].text[-1] == "s")
    if known:
        agrees = is_inflected(word) or before.text[-1] == "s" or before.role == "pronoun"
        return agrees and not word.text.endswith("ing") and not _verb_next(ahead)
    noun = not ahead or ahead[0].text == "of" or _verb_next(ahead)
    return is_past(word) or (is_inflected(word) and (before.capital or takes_object) and not noun)


def is_inflected(word: Word) -> bool:
    """Whether a word ends as a verb does after its subject."""
    return (word.text[-1] == "s" and word.text[-2:] not in ("ss", "us", "is")) or is_past(word)


def _verb_next(ahead: Sequence[Word]) -> bool:
    """Whether a verb and its object follow, as after "Backups" in "Backups run at 2"."""
    if len(ahead) < 2 or ahead[1].role in ("coordinator", "boundary"):
        return False
    return ahead[0].term in VERBS and not ahead[0].capital and not ahead[0].text.endswith("ing")


def verb_group(predicate: Sequence[Word]) -> tuple[str, str, bool]:
    """The main verb, the tense, and whether the voice is passive."""
    helper, tense = "", ""
    for word in predicate:
        if word.role in AUXILIARIES:
            tense = "perfect" if helper == "have" and word.text == "been" else tense
            tense = tense or ("past" if is_past(word) else "present")
            helper = word.role
        elif word.text == "never":
            tense = "perfect" if any(map(is_past, predicate[:3])) else tense
        elif word.role in ("ending_verb", "death"):
            helper = ""
        elif word.role in ("content", "change_verb", "hedge"):
            past = is_past(word) or (helper == "have" and word.text in _BARE_PARTICIPLES)
            if helper == "be" and not (past or word.text.endswith("ing") or word.term == LIKE):
                break
            if helper == "have" and not past:
                break
            if helper == "have" and tense == "present":
                tense = "perfect"
            return word.term, tense or ("past" if past else "present"), helper == "be" and past
        elif word.role in _OPENS_NOUN or word.role in ("literal", "time"):
            break
    return {"be": "be", "have": HAVE}.get(helper, ""), tense or "present", False


def without_occasion(words: list[Word]) -> list[Word]:
    """An ending without the time and the reason that follow it: "quit smoking in May"."""
    has_object = False
    for at, word in enumerate(words[:-1]):
        ahead = [near for near in words[at + 1 : at + 4] if near.text != "the"] or [word]
        dated = kind_of(ahead[0]) in ("month", "season") or ahead[0].role == "number"
        reason = word.text in ("after", "to", "for") and ahead[0].role not in ("number", "time")
        if at and (
            word.text in ("last", "earlier", "when", ",")
            or (word.text in ("in", "this") and (dated or ahead[0].term in MEASURES))
            or (word.role == "number" and any(near.text == "ago" for near in ahead))
            or (reason and has_object)
        ):
            return words[:at]
        has_object |= word.role == "content" and (word.term not in VERBS or word.text[-3:] == "ing")
    return [word for word in words if word.text not in _TIMES]


def old_value(words: Sequence[Word]) -> slice:
    """Where "moved from X to Y" or "replaced X with Y" names X."""
    texts = [word.text for word in words]
    verb = next((at for at, word in enumerate(words) if word.role == "change_verb"), len(words))
    if "from" in texts[verb:]:
        start = texts.index("from", verb)
        return slice(start, texts.index("to", start) if "to" in texts[start:] else len(texts))
    if texts[verb : verb + 1] in (["replaced"], ["swapped"]):
        for end in range(verb + 2, len(texts)):
            if texts[end] in ("with", "for"):
                return slice(verb + 1, end)
    return slice(0, 0)
