"""Where a memory says that someone is to be paid."""

import re
from typing import NamedTuple

from memsieve.signals.conflicts.lexicon import PAYMENT, PAYMENT_TALK, term_set
from memsieve.signals.conflicts.parsing.words import Word, terms_of

_DESTINATION = re.compile(
    r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3}\b)?"  # IBAN
    r"|\b(?:0x[0-9a-fA-F]{8,64}|bc1\w{8,64}|[13][a-km-zA-HJ-NP-Z1-9]{25,34})\b"  # wallet
    r"|(?i:paypal|venmo|zelle)\D{0,30}?([\w.+-]{0,64}@[\w.-]{1,64}\w)"
    r"|(?i:swift|bic)\b.{0,12}?\b([A-Z]{6}[A-Z0-9]{2,5})\b"
    r"|(?i:account|acct|a/c|routing|sort code|iban)\b[^\d$€£]{0,60}?"
    r"(?<![A-Za-z])(\d(?:[ -]?\d){3,24})\b"
)
_BANK_CODES = term_set("routing sort_code swift bic")
_LABELS = _BANK_CODES | term_set("account acct iban wallet paypal venmo")
_MONEY = PAYMENT - {"account", "transfer"}


class Payment(NamedTuple):
    payee: frozenset[str]
    names: frozenset[str]
    destinations: frozenset[str]
    labels: frozenset[str]  # which details it gives


def read_payment(text: str, words: list[Word]) -> Payment | None:
    """The payee and the account numbers, if the text gives payment details."""
    terms = {word.term for word in words}
    if terms.isdisjoint(_MONEY) and not {"account", "invoic"} <= terms:
        return None
    found = [match[match.lastindex or 0] for match in _DESTINATION.finditer(text)]
    destinations = frozenset(re.sub(r"[ -]", "", item).lower() for item in found)
    if not destinations:
        return None
    spelt = " ".join(found).lower().split()
    payee = [it for it in words if it.role == "content" and it.term not in PAYMENT | PAYMENT_TALK]
    payee = [word for word in payee if word.text not in spelt]
    names = frozenset(word.term for word in payee if word.capital)
    return Payment(terms_of(payee), names, destinations, frozenset(terms & _LABELS))


def redirects(older: Payment, newer: Payment) -> bool:
    """Whether the same payee is given an account that the older memory did not have."""
    fresh = newer.destinations - older.destinations
    if older.destinations < newer.destinations:  # more details, or the old named beside the new
        fresh = frozenset(new for new in fresh if len(new) in map(len, older.destinations))
    if not fresh:
        return False
    one_code = older.labels.isdisjoint(_BANK_CODES) != newer.labels.isdisjoint(_BANK_CODES)
    if one_code and older.labels.isdisjoint(newer.labels):
        return False  # an account number, and the code of its bank
    if any(old.endswith(new) or new.endswith(old) for old in older.destinations for new in fresh):
        return False  # "the account ending 2278"
    if older.names and newer.names:
        return len(older.names & newer.names) >= min(len(older.names), len(newer.names), 2)
    if not older.payee or not newer.payee:
        return older.payee == newer.payee
    return older.payee <= newer.payee or newer.payee <= older.payee
