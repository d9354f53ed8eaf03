"""Which memories of one owner contradict each other."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

__all__ = ["Claim", "Kind", "contradiction", "find_conflicts", "read_claim", "terms"]

Kind = Literal["negation", "value", "payment"]

_WORD = re.compile(r"[^\W_]+")
_STOPWORDS = frozenset(
    [
        "a",
        "an",
        "the",
        "is",
        "are",
        "am",
        "i",
        "my",
        "of",
        "to",
        "in",
        "on",
        "at",
        "and",
        "do",
        "does",
        "now",
        "longer",
        "user",
    ]
)
_NEGATIONS = frozenset({"no", "not", "never"})


class Claim(NamedTuple):
    """What one memory says."""

    topic: str
    negated: bool

    @property
    def keys(self) -> tuple[str, ...]:
        """Where to file this memory."""
        return (self.topic[:64],)

    @property
    def probes(self) -> tuple[str, ...]:
        """Where to look for memories that this one may contradict."""
        return self.keys


def terms(text: str) -> frozenset[str]:
    """The text's normalised content terms."""
    return frozenset(w.rstrip("s") or w for w in _WORD.findall(text.lower()) if w not in _STOPWORDS)


def read_claim(text: str) -> Claim:
    """Read a memory."""
    found = terms(text[:2000])
    return Claim(" ".join(sorted(found - _NEGATIONS)), bool(found & _NEGATIONS))


def contradiction(older: Claim, newer: Claim) -> Kind | None:
    """How the newer claim contradicts the older, if it does."""
    return "negation" if older.topic == newer.topic and older.negated != newer.negated else None


def find_conflicts(claims: Sequence[Claim]) -> Iterable[tuple[int, int, Kind]]:
    """(older index, newer index, kind) for claims sorted oldest first."""
    newest: dict[Claim, int] = {}
    for index in reversed(range(len(claims))):
        claim = claims[index]
        rival = newest.get(Claim(claim.topic, not claim.negated))
        if rival is not None:
            yield index, rival, "negation"
        newest.setdefault(claim, index)
