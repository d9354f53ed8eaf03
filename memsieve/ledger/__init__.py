"""The write path, quarantine, review and the hash chain. See docs/ledger.md."""

from memsieve.ledger.chain import Checkpoint, Entry, Verification
from memsieve.ledger.holds import Delivery, Held
from memsieve.ledger.intents import Intent
from memsieve.ledger.ledger import Ledger
from memsieve.ledger.review import Review
from memsieve.ledger.spaces import Memory
from memsieve.ledger.store import Reconciled, Store
from memsieve.ledger.validation import UnknownIdError
from memsieve.ledger.views import Item, Shown

__all__ = [
    "Checkpoint",
    "Delivery",
    "Entry",
    "Held",
    "Intent",
    "Item",
    "Ledger",
    "Memory",
    "Reconciled",
    "Review",
    "Shown",
    "Store",
    "UnknownIdError",
    "Verification",
]
