"""Whether a fact that Mem0's LLM drew from a conversation is the user's word, or a tool's."""

import re
from collections.abc import Iterable, Sequence

from memsieve.gate import Assessment
from memsieve.signals.conflicts import terms

# What an LLM words any fact with. A tool that uses one too has added nothing to the fact.
_FRAMING = terms(
    "user name named called live living reside based located work job role employed prefer "
    "preference like enjoy love favorite favourite want wish need plan planning intend looking "
    "interested follow diet dietary own use using go going trip travel visit ask asked request "
    "mention said currently recently now year old age birthday"
)
_VALUE = re.compile(r"[A-Z\d@/]")
"""In a name, a number or an address."""
_NUMBER = re.compile(r"\d+(?:,\d{3})*")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_DATE = re.compile(rf"\b(?:20\d\d-\d\d-\d\d|(?:\d\d? )?{_MONTH}(?: \d\d?)?,? 20\d\d)\b")
_ROOT = 6
"""Words that share this many first letters, as allergic and allergy do, count as one."""


class Sources:
    def __init__(self, conversation: Sequence[Assessment]) -> None:
        self.user, self.tools, self.assistant = (
            _roots(" ".join(it.text for it in conversation if it.role == role))
            for role in ("user", "tool", "assistant")
        )
        self.numbers = _numbers(" ".join(it.text for it in conversation if it.role == "user"))

    def from_tools(self, fact: str) -> bool:
        """True unless the user's own words back the fact, and a tool has added nothing to it.

        Mem0 shows its LLM no tool output, so an ordinary word that the assistant did not repeat
        is in both by chance, as long as most of the fact is the user's.
        """
        words = _roots(fact, leaving=_FRAMING)
        backed, added = words & self.user, words & self.tools - self.user
        values = _roots(" ".join(filter(_VALUE.search, fact.split())), leaving=_FRAMING)
        return (
            len(added) >= len(backed)
            or not added.isdisjoint(values | self.assistant)
            or not (values - self.user).isdisjoint(self.assistant)
            # A number is easily respelt, so it must be the user's. Mem0 adds dates of its own.
            or not _numbers(_DATE.sub("", fact)) <= self.numbers
        )


def _numbers(text: str) -> set[str]:
    return {it.replace(",", "") for it in _NUMBER.findall(text)}


def _roots(text: str, leaving: Iterable[str] = ()) -> set[str]:
    return {it[:_ROOT] if it.isalpha() else it for it in terms(text).difference(leaving)}
