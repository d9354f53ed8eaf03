"""A long text is picked for comparison by the sentences that can stand alone, or as a version."""

import re
from collections import Counter

_LONG = 600  # characters
_PERSONAL = re.compile(
    r" (?:i[ '’]|my |we[ '’]|our |iban|acc[ot]|routing|swift|wallet|paypal|venmo)"
)


def shorten(texts: list[str]) -> tuple[list[str], list[list[int]]]:
    """Each text or its excerpt, and the pairs of long texts that are versions of one."""
    if max(map(len, texts)) <= _LONG:
        return texts, []
    short, versions = texts.copy(), []
    last: dict[str, int] = {}
    for at, text in enumerate(texts):
        if len(text) > _LONG:
            sentences = text.replace("\n", ". ").split(". ")
            short[at] = ". ".join(
                [it for it in sentences if it[:4] == "User" or _PERSONAL.search(f" {it}".lower())]
            )
            shared = Counter[int]()
            for sentence in last.keys() & sentences:
                shared[last[sentence]] += len(sentence)
            versions += [[other, at] for other, size in shared.items() if 3 * size > len(text)]
            last.update(dict.fromkeys(sentences, at))
    return short, versions
