"""Which memories of one owner contradict each other. See docs/conflicts.md.

Every text is sketched. The parser is imported, and run, only for the few that the sieve picks out.
"""

from collections.abc import Iterator, Sequence

from memsieve.signals.conflicts.keywords import terms
from memsieve.signals.conflicts.sieve import suspects
from memsieve.signals.conflicts.vocabulary import Conflict, Kind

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
    from memsieve.signals.conflicts.readings import contradicts

    return contradicts(older.text, newer.text)


def find_conflicts(claims: Sequence[Claim]) -> Iterator[Conflict]:
    """(older index, newer index, kind) for one owner's claims, given oldest first.

    The work is linear, so a claim with many rivals is paired with only a few of them.
    """
    if len(claims) > 1:
        texts = [claim[0] for claim in claims]
        if groups := suspects(texts):
            from memsieve.signals.conflicts.search import confirm

            yield from confirm(groups, texts)
