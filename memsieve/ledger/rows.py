"""One memory as the ledger keeps it, and its columns."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from memsieve.gate import Assessment
from memsieve.ledger.database import DamagedError
from memsieve.schema import Trust, content_hash

Kind = Literal["own", "stored", "seen", "held", "reserved"]
"""From `remember`; written to a backend; only met in a backend's results; kept from a backend;
an id that held writes will take, which has no owner and lasts as long as they do."""
Status = Literal[
    "active", "quarantined", "withheld", "rejected", "approved", "delivering", "delivered"
]
"""A quarantined write and a withheld read wait for review. The last three are for held writes."""

REF_PREFIX = "mem_"

to_json = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode

_ESCAPE = "\x1b"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LONGEST_KEY = 300


def pack(text: str) -> str:
    """The text as a database takes it: NULs and lone surrogates are escaped."""
    unstorable = "\0" in text if text.isascii() else _UNSTORABLE.search(text)
    if unstorable or text.startswith(_ESCAPE):
        return _ESCAPE + text.encode("unicode_escape").decode()
    return text


def unpack(text: str) -> str:
    return text[1:].encode().decode("unicode_escape") if text.startswith(_ESCAPE) else text


def key(name: str) -> str:
    """An id or a store's name, short and plain enough for any database's index."""
    if len(name) <= _LONGEST_KEY and name.isprintable():
        return name
    return f"{ascii(name[:40])[1:-1]}{_ESCAPE}{content_hash(name)}"


def stamp(moment: datetime) -> str:
    """A time as text that sorts in order."""
    try:
        return moment.astimezone(UTC).isoformat(timespec="microseconds")
    except OverflowError:  # Within a day of the calendar's end.
        return stamp(moment.replace(tzinfo=UTC))


def read_stamp(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


@lru_cache(maxsize=256)
def circle_key(circle: tuple[str | None, ...]) -> str:
    return content_hash(to_json(circle))[:32]


def fingerprint(memory: Assessment) -> str:
    """What an approval is bound to, within one store."""
    return content_hash(memory.digest + to_json(dict(memory.owner)))[:32]


class Content(NamedTuple):
    """All of a row that is personal."""

    owner: Mapping[str, str] = MappingProxyType({})
    text: str | None = None
    source: str | None = None
    tags: Sequence[str] = ()
    context: str | None = None
    """The other strings that were screened, for a reviewer."""
    delivery: str | None = None

    def columns(self) -> tuple[str | None, ...]:
        return (
            to_json(dict(self.owner)) if self.owner else None,
            self.text and pack(self.text),
            self.source and pack(self.source),
            to_json(self.tags) if self.tags else None,
            self.context and pack(self.context),
            self.delivery,
        )

    def __repr__(self) -> str:
        return "Content(...)"


NOTHING = Content()


class Standing(NamedTuple):
    """What the gate and reviewers have said of a row. It quotes nothing."""

    seen: str | None = None
    """The hash of the text last read, if that is not the text that was written."""
    handle: str | None = None
    """Stands in for an id that must not be shown."""
    findings: Sequence[Sequence[Any]] = ()
    context_findings: Sequence[Sequence[Any]] = ()
    logged: Sequence[str] = ()
    """The decisions that the chain already has."""
    fingerprint: str = ""
    """Of the content that was last put before a reviewer, who is asked about `pending`."""
    pending: Sequence[str] = ()
    reasons: Sequence[str] = ()
    approved: Mapping[str, Sequence[str]] = MappingProxyType({})
    """For a fingerprint, the rules set aside."""
    rejected: str | None = None
    """The hash of the text that was rejected."""
    crowded: bool = False
    """It has had more rivals than it keeps links to."""
    claim: Sequence[str] = ()
    """The process that is delivering it, and since when."""

    def column(self) -> str | None:
        stated = self is not PLAIN and {name: it for name, it in self._asdict().items() if it}
        return to_json(stated) if stated else None


PLAIN = Standing()


def read_standing(column: str | None) -> Standing:
    return Standing(**json.loads(column)) if column else PLAIN


@dataclass(slots=True, eq=False, repr=False)
class Row:
    salt: str
    ref: str
    """The ledger's own id. The chain knows the row by nothing else."""
    store: str
    id: str
    kind: Kind
    status: Status = "active"
    version: int = 0
    """Goes up when a reviewer would be shown something else."""
    circle: str = ""
    trust: Trust | None = None
    content_hash: str | None = None
    written_at: str | None = None
    dated: str | None = None
    expires_at: str | None = None
    standing: Standing = PLAIN
    links: dict[str, str] = field(default_factory=dict)
    """Other rows' refs, and what each is to this one. The other row always links back."""
    content: Content = NOTHING
    filed: bytes | None = None
    """Its keys in the term index."""
    seq: int = 0
    saved: Sequence[Any] = ()
    """The sealed columns, as the database has them."""

    @property
    def text_hash(self) -> str | None:
        return self.standing.seen or self.content_hash

    @property
    def review_id(self) -> str:
        return f"{self.ref}.{self.version}" if self.version else self.ref

    def amend(self, **changes: Any) -> None:
        self.standing = self.standing._replace(**changes)

    def columns(self) -> tuple[Any, ...]:
        return (
            self.seq,
            self.salt,
            self.ref,
            self.store,
            self.id,
            self.kind,
            self.status,
            self.version,
            self.circle,
            self.trust,
            self.content_hash,
            self.written_at,
            self.dated,
            self.expires_at,
            self.standing.column(),
            to_json(self.links) if self.links else None,
        )


def read_row(columns: Sequence[Any]) -> Row:
    standing, links, _, owner, text, source, tags, context, delivery, filed = columns[14:]
    try:
        content = Content(
            json.loads(owner) if owner else {},
            text and unpack(text),
            source and unpack(source),
            tuple(json.loads(tags)) if tags else (),
            context and unpack(context),
            delivery,
        )
        rest = (read_standing(standing), json.loads(links) if links else {}, content, filed)
    except ValueError, TypeError, AttributeError:
        raise damaged() from None
    fields: list[Any] = [*columns[1:14], *rest, columns[0], columns[:-1]]
    return Row(*fields)


def damaged() -> DamagedError:
    return DamagedError("a row of the ledger is damaged: run `memsieve verify`")
