"""The close reading of a text: all that the rules compare, made once."""

import re
from functools import cached_property, lru_cache

from memsieve.signals.conflicts.keys import keys_and_probes
from memsieve.signals.conflicts.parsing.statements import read_statements
from memsieve.signals.conflicts.parsing.words import read_words, roots_of, terms_of
from memsieve.signals.conflicts.rules.payments import read_payment
from memsieve.signals.conflicts.rules.relations import Topic
from memsieve.signals.conflicts.rules.revisions import Statement
from memsieve.signals.conflicts.rules.tallies import read_tallies

_RECORD = re.compile(r"""[{,]\s*["'][\w -]{1,40}["']\s*:""")  # JSON is data, not prose
_MOST_FIGURES = 60


class Reading:
    """A parsed text. This takes some fifty times as long as a sketch."""

    def __init__(self, text: str) -> None:
        words = read_words(text)
        self.terms = terms_of(words)
        self.clauses = () if _RECORD.search(text) else read_statements(words)
        self.words = words if self.clauses else []
        self.payment = read_payment(text, words)
        # Every figure would be compared with every other, and which is which cannot be told.
        self.is_table = sum(word.role in ("number", "literal") for word in words) > _MOST_FIGURES
        first_person = any(word.text in ("i", "my", "we", "our") for word in words)
        self.tallies = read_tallies(self.clauses) if first_person else ()

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.words)

    @cached_property
    def topic(self) -> Topic:
        return Topic(self.words)

    @cached_property
    def keys_and_probes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        words, verb = self.statement.words, self.statement.verb
        opening = roots_of(words[: verb + 2]) if verb else set()
        return keys_and_probes(self.clauses, self.tallies, self.payment, opening, self.topic)


read_closely = lru_cache(maxsize=2048)(Reading)
