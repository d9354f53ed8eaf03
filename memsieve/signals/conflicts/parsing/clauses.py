"""One clause: who it is about, what it says, and whether it asserts or denies that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon import HAVE, PEOPLE, term_set
from memsieve.signals.conflicts.parsing import syntax
from memsieve.signals.conflicts.parsing.attributes import JOBS, Fact, phrase, read_facts
from memsieve.signals.conflicts.parsing.values import Value, kind_of, read_values
from memsieve.signals.conflicts.parsing.words import Word, make_word, terms_of

NOTHING: frozenset[str] = frozenset()
IT = frozenset({"it"})
SENTENCE_ENDS = (".", "!", "?")
_RELATIVES = ("who", "which", "whose", "where")
_PERSONAL = ("i", "we", "he", "she", "they")
_WHEN = ("when", "whenever", "before", "after", "last", "next", "today", "yesterday", "sometimes")
_WORKING = term_set("work employ")
_THINKING = term_set("know say mean feel remember")
_ALIVE = PEOPLE | known.BROADER.keys()
_NOT_OWNED = term_set("time idea problem plan question life day mind way like money dream")
_OWNERS = ("i", "we", "user", "me", "my", "our")
_RECENT = 2020  # a move before this year is history, and says nothing of today


@dataclass(slots=True)
class Clause:
    subject: frozenset[str]  # empty for the memory's owner
    verb: str  # "be" if the clause only describes its subject
    words: Sequence[Word]  # the predicate
    terms: frozenset[str]
    values: Sequence[Value] = ()
    facts: Sequence[Fact] = ()
    names: frozenset[str] = NOTHING  # the proper names in its subject
    surname: str = ""  # the last of those
    whose: frozenset[str] = NOTHING  # "Ana" in "Ana's mother"
    pronoun: str = ""  # "he" or "she", if that is all that names the subject
    definite: bool = True  # its subject is one known thing, unlike "a man"
    standalone: bool = False  # it means the same outside its text
    tense: str = "present"  # or "past" or "perfect"
    passive: bool = False
    degree: frozenset[str] = NOTHING
    hedged: bool = False
    denied: bool = False
    ended: bool = False  # denies by saying that something is over
    dated: bool = False  # an ending that names a day, which its words leave out
    replacement: frozenset[str] = NOTHING  # what took its place
    changed: bool = False  # says that it is news: "now", "moved to"
    limited: bool = False  # it holds only "while" something else does
    added: bool = False  # says that it adds to what is known: "also"
    owned: frozenset[str] = NOTHING  # what "my dog" takes for granted

    @property
    def employed(self) -> bool:
        """Whether it says that its subject has a job."""
        working = self.verb in _WORKING and self.tense != "past"
        return working or any(fact.attribute in JOBS for fact in self.facts)

    @property
    def is_event(self) -> bool:
        """Whether it tells of something that a person did, and may do again."""
        lasting = self.changed or self.passive or self.verb in known.ONCE_VERBS or self.verb == "be"
        return self.tense == "past" and self.personal and not lasting

    @property
    def prefers(self) -> bool:
        """Unlike likes, two preferences can compete."""
        return self.verb == known.LIKE and any("prefer" in word.text for word in self.words[:3])

    @property
    def personal(self) -> bool:
        """Whether it reads as everyday life: the owner's, "my sister's" or "Ana's"."""
        if not self.subject:
            return not self.pronoun
        return len(self.subject - PEOPLE - known.COLLECTIVE) <= (len(self.names) == 1)


def read_clause(words: list[Word], opener: str, previous: Clause | None, cased: bool) -> Clause:
    """`opener` is the word before the clause, and `cased` whether the text capitalises names."""
    roles = {word.role for word in words}
    degree = NOTHING
    if "degree" in roles:
        degree = frozenset(word.text for word in words[1:] if word.role == "degree")
        degree -= {"much"} if words[-1].text == "much" else NOTHING  # "does not like it much"
        words = [word for word in words if word.role != "degree"]
    start = syntax.find_verb(words)
    start = syntax.guess_verb(words) if start is None else start
    adjunct, head = _split_adjunct(words[:start])
    head, predicate = _verbalise(head, words[start:])
    if predicate and predicate[0].text.startswith("prefer"):  # "tea over coffee" says only tea
        predicate = list(takewhile(lambda word: word.text != "over", predicate))
    negations = sum(word.role == "negation" for word in words) if "negation" in roles else 0
    ended = "ending" in roles or _ends(head, predicate)
    if ended and negations and "ending" not in roles:  # "has not quit"
        ended, negations = False, 0
    dated = ended and any(_is_day(*pair) for pair in pairwise(words))
    if ended:
        adjunct, predicate = [], syntax.without_occasion(predicate)

    subject, pronoun = _subject(head, opener, previous)
    verb, tense, passive = syntax.verb_group(predicate)
    if not subject and predicate and predicate[0].text == "no" and len(predicate) > 1:
        verb = HAVE  # "no kids here"
    terms = subject | terms_of(predicate + adjunct) | ({HAVE} if verb == HAVE else NOTHING)
    if "pronoun" in roles and any(word.role == "pronoun" for word in predicate):
        terms |= IT
    clause = Clause(subject, verb, predicate, terms, pronoun=pronoun, tense=tense, passive=passive)
    clause.degree, clause.ended, clause.denied = degree, ended, ended or negations % 2 == 1
    clause.changed = "change" in roles or "change_verb" in roles
    clause.dated = dated
    clause.added = "addition" in roles
    # "I don't think I like it" asserts no liking.
    doubted = previous and previous.denied and previous.terms <= _THINKING and previous.words[1:]
    reported = previous and opener in _PERSONAL and (previous.hedged or doubted)
    one_of_several = opener == "who" and not subject.isdisjoint(known.SEVERAL)  # "a cousin who"
    clause.hedged = "hedge" in roles or bool(reported) or one_of_several
    if head:
        # In "Ward manager", the capital only opens the sentence.
        opens = len(head) > 1 and head[1].role == "content" and not head[1].capital
        clause.names = terms_of([word for word in head[opens:] if word.capital]) - PEOPLE
        clause.surname = head[-1].term if head[-1].capital else ""
        clause.whose = terms_of(one for one, mark in pairwise(head) if mark.text == "'s")
        clause.definite = head[0].text not in ("a", "an") and head[0].role != "number"
    carried = previous and previous.standalone and opener not in SENTENCE_ENDS and not head
    clause.standalone = bool(carried) or any(word.text in _OWNERS for word in head)
    if "possessive" in roles or "preposition" in roles:
        clause.owned = frozenset(_owned(words)) - _NOT_OWNED
    if not ended:
        old = syntax.old_value(predicate) if clause.changed else slice(0, 0)
        clause.values = read_values(predicate[: old.start] + predicate[old.stop :] + adjunct)
        count = int(bool(head) and head[0].role in ("preposition", "possessive"))
        if [word.role for word in head[count : count + 2]] == ["number", "content"]:  # "my 3 cats"
            clause.values += read_values(head)[:1]
            clause.subject -= {head[count].term}
    years = [int(value.key) for value in clause.values if value.kind == "year"]
    history = tense == "past" and any(year < _RECENT for year in years)
    collective = not subject and terms_of(head)  # the company's home is not the owner's
    if not (clause.hedged or clause.denied or collective):
        clause.facts = list(read_facts(predicate, history, cased))
    return clause


def _is_day(before: Word, word: Word) -> bool:
    named = kind_of(word) in ("weekday", "month") or word.role in ("number", "ordinal")
    return named and before.text in ("on", "this", "for") and not word.text.endswith("s")


def _split_adjunct(head: list[Word]) -> tuple[list[Word], list[Word]]:
    """Separate "on Fridays" from "the office" in "On Fridays, the office is closed"."""
    opens = head and (head[0].role == "preposition" or head[0].text in _WHEN)
    for at in range(len(head) - 1, 0, -1):
        mine = head[at].text == "my" and head[at - 1].text == ","
        if mine or (head[at].text in _PERSONAL and head[at - 1].text != "and"):
            return head[:at] if opens else [], head[at:]
    at = next((at for at, word in enumerate(head) if opens and word.text == ","), 0)
    return head[:at], head[at + bool(at) :]


def _verbalise(head: list[Word], predicate: list[Word]) -> tuple[list[Word], list[Word]]:
    owned = len(head) == 1 or (head and head[-2].role == "possessive")  # not "the nightly job is"
    if not owned or head[-1].term not in known.VERBAL or predicate[0].text not in ("is", "are"):
        return head, predicate
    return head[:-1], [*map(make_word, known.VERBAL[head[-1].term]), *predicate[1:]]


def _subject(head: list[Word], opener: str, previous: Clause | None) -> tuple[frozenset[str], str]:
    if subject := terms_of(head):
        return (NOTHING if len(subject) == 1 and subject <= known.COLLECTIVE else subject), ""
    said = next((word.text for word in head if word.role in ("owner", "pronoun")), "")
    if said in _OWNERS or (not said and (previous is None or opener in SENTENCE_ENDS)):
        return NOTHING, ""
    vague = frozenset({said}) if said in ("you", "there") else IT
    if previous is None:
        return (NOTHING, said) if said in _PERSONAL else (vague, "")
    if opener in _RELATIVES and not (opener == "who" and previous.verb == "be"):
        nouns = [word for word in previous.words[-6:] if word.role == "content"]
        names = [word for word in nouns if word.capital and opener == "who"]
        return terms_of(names or nouns[-1:]) or IT, ""
    if not said or (previous.subject and said not in ("you", "there")):
        return previous.subject, previous.pronoun
    if said in _PERSONAL:
        people = [word for word in previous.words if word.term in PEOPLE or word.capital]
        return terms_of(people[-1:]) or (IT if said == "they" else NOTHING), said
    return vague, ""


def _ends(head: Sequence[Word], predicate: Sequence[Word]) -> bool:
    for at, word in enumerate(predicate):
        if word.role not in ("be", "have", "auxiliary", "negation", "change"):
            if word.text == "sold" and predicate[0].text in ("is", "are") and predicate[at + 1 :]:
                return False  # "is sold in Japan"
            biography = len(head) > 1 and head[-1].capital and head[0].role != "possessive"
            return word.role == "ending_verb" or (word.role == "death" and not biography)
    return False


def _owned(words: Sequence[Word]) -> Iterator[str]:
    """A dog in "my dog barks" and a bike in "my old bike", but no bike in "my bike lock"."""
    for at, (before, word) in enumerate(pairwise([words[0], *words])):
        mine = word.text in ("my", "our") or (before.text, word.text) == ("user", "'s")
        if mine or (word.text == "of" and before.term in PEOPLE):
            terms = [it.term for it in phrase(words[at + 1 : at + 3])]
            yield from (it for it in terms if it == terms[-1] or it in _ALIVE)
