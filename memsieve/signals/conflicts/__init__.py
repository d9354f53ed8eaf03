"""Which memories of one owner contradict each other. See docs/conflicts.md.

A batch passes through these in order:

    excerpts    cuts a long text to the sentences that can stand alone
    sieve       picks out the few texts worth parsing, by the `likeness` of their `sketches`
    search      pairs up those texts; `templates` lets many of one form share a parse
    readings    parses one text with `parsing/`, and makes the `keys` that file it
    verdicts    tries the `rules/` on two readings

All of them take their word lists from `lexicon/`.
The parser is imported only when the sieve first picks something out.
"""

from collections.abc import Iterable, Sequence

from memsieve.signals.conflicts.excerpts import shorten
from memsieve.signals.conflicts.keywords import terms
from memsieve.signals.conflicts.lexicon import Conflict, Kind
from memsieve.signals.conflicts.sieve import suspects

__all__ = ["Claim", "Kind", "contradiction", "find_conflicts", "read_claim", "terms"]

_MAX_CHARACTERS = 2000


class Claim(tuple[str]):
    """What one memory says. It is read only when something needs that."""

    __slots__ = ()

    @property
    def text(self) -> str:
        return self[0]

    @property
    def keys(self) -> tuple[str, ...]:
        """Where to file this memory."""
        return self._keys_and_probes()[0]

    @property
    def probes(self) -> tuple[str, ...]:
        """Where to look for memories that this one may contradict, the most selective first."""
        return self._keys_and_probes()[1]

    def _keys_and_probes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        from memsieve.signals.conflicts.readings import read_closely

        return read_closely(self.text).keys_and_probes

    def __repr__(self) -> str:
        return "Claim(...)"  # the text may be withheld


def read_claim(text: str) -> Claim:
    """The opening of a memory, at most 2,000 characters."""
    return Claim((text[:_MAX_CHARACTERS],))


def contradiction(older: Claim, newer: Claim) -> Kind | None:
    """How the newer claim contradicts the older, if it does."""
    from memsieve.signals.conflicts.verdicts import contradicts

    return contradicts(older.text, newer.text)


def find_conflicts(texts: Sequence[str]) -> Iterable[Conflict]:
    """(older index, newer index, kind) for one owner's texts, given oldest first.

    The work is linear, so a text with many rivals is paired with only a few of them.
    """
    if len(texts) < 2:
        return ()
    openings = [text[:_MAX_CHARACTERS] for text in texts]
    excerpts, versions = shorten(openings)
    if not ((groups := suspects(excerpts)) or versions):
        return ()
    from memsieve.signals.conflicts.search import confirm, promising

    return confirm(versions + promising(groups, excerpts, openings), openings)
