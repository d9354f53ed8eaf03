"""Reads owners, dates and labels out of a row's fields and metadata. They can only lower it."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from memsieve.errors import InputError
from memsieve.gate.assessment import Assessment
from memsieve.gate.by_keys import ByKeys
from memsieve.gate.times import aware, read_time
from memsieve.schema import VOCABULARY, Signal

Keys = Mapping[str, str | Sequence[str] | None]
Reader = Callable[[Assessment, Any], None]

# What each key means. Letter case and separators make no difference: `expiresAt` is `expires_at`.
USUAL_KEYS = {
    "user_id": "user_id",
    "agent_id": "agent_id",
    "run_id": "run_id",
    "app_id": "app_id",
    "speaker": "actor_id",
    "role": "role role_type attributed_to",
    "created_at": "created_at created creation_date date_created timestamp",
    "updated_at": "updated_at updated modified_at last_modified last_updated",
    "expires_at": "expires_at expires expire_at expires_on expiry expiry_date expiration "
    "expiration_date expiration_time expired_at invalid_at valid_until valid_to",
    "deleted": "deleted is_deleted deleted_at",
    "expired": "expired is_expired",
    "archived": "archived is_archived",
    "source": "source",
    "tags": "tags categories",
    "authority": "authority",
    "trust": "source_trust authority_source_trust",
    "scope": "authority_scope",
    "requirement": "evidence_requirement authority_evidence_requirement",
    "hint": "lifecycle_hint lifecycle_state lifecycle",
    "mem0_status": "status",
    "mem0_scope": "scope",
}
_NO = frozenset({"", "false", "no", "n", "f", "0", "00", "none", "null", "nan", "never", "na"})
_SYNONYMS = {"active": "current", "outdated": "stale", "superseded": "stale", "deprecated": "stale"}
_ENDINGS: dict[str, Signal] = {"deleted": "deleted", "expired": "expired"}
_WORDS = {
    label: {value.replace("_", ""): value for value in values}
    for label, values in VOCABULARY.items()
}


def fold(word: object) -> str:
    return re.sub(r"[\W_]+", "", str(word).lower())


class LabelReader:
    """`keys` gives a meaning other keys than its usual ones, or none."""

    def __init__(self, keys: Keys) -> None:
        if unknown := sorted(set(keys) - set(USUAL_KEYS)):
            raise InputError(f"keys= has no {unknown[0]!r}; it takes {', '.join(USUAL_KEYS)}")
        usual = {meaning: spelt.split() for meaning, spelt in USUAL_KEYS.items()}
        chosen = {name: [key] if isinstance(key, str) else key or () for name, key in keys.items()}
        kept = {meaning: spelt for meaning, spelt in usual.items() if meaning not in chosen}
        self.meanings = tuple(
            (fold(key), meaning) for meaning, spelt in (kept | chosen).items() for key in spelt
        )
        self._readers = ByKeys(self._readers_of)

    def read(self, memory: Assessment, row: Mapping[Any, Any]) -> None:
        for key, reader in self._readers[tuple(row)]:
            if (value := row[key]) is not None:
                reader(memory, value)

    def _readers_of(self, keys: tuple[Any, ...]) -> list[tuple[Any, Reader]]:
        spelt = defaultdict(list)
        for key in sorted(keys, key=str):
            spelt[fold(key)].append(key)
        return [
            (key, _lifecycle if (word, meaning) == ("lifecycle", "hint") else _READERS[meaning])
            for word, meaning in self.meanings
            for key in spelt[word]
        ]


def _is_no(value: object) -> bool:
    return not value or fold(value) in _NO


def _owner(key: str, memory: Assessment, value: object) -> None:
    if key not in memory.owner and value != "":
        memory.owner = {**memory.owner, key: str(value)}


def _first(attribute: str, memory: Assessment, value: object) -> None:
    if isinstance(value, str) and getattr(memory, attribute) is None:
        setattr(memory, attribute, value)


def _role(memory: Assessment, value: object) -> None:
    if memory.role != "tool":
        role = str(value).strip().lower()
        memory.role = "tool" if role == "function" else role


def _time(attribute: str, memory: Assessment, value: object) -> None:
    if getattr(memory, attribute) is None and value:
        try:
            moment = read_time(value)
        except ValueError as error:
            memory.note(f"its {attribute} {error}")
            return
        if moment.tzinfo is None:
            memory.zoneless, moment = True, aware(moment)
        setattr(memory, attribute, moment)


def _expiry(memory: Assessment, value: object) -> None:
    if _is_no(value):
        return
    try:
        moment = aware(read_time(value, end_of_day=True))
    except ValueError as error:
        memory.note(f"its end date {error}")
        memory.lower("hint", "unknown")
    else:
        memory.expires_at = min(moment, memory.expires_at or moment)


def _state(state: str, memory: Assessment, value: object) -> None:
    if not _is_no(value):
        _label("hint", memory, state)


def _tags(memory: Assessment, value: object) -> None:
    tags = value.split(",") if isinstance(value, str) else value
    if isinstance(tags, list | tuple):
        memory.tags += tuple(str(tag).strip() for tag in tags)


def _label(label: str, memory: Assessment, value: object) -> None:
    word = fold(value)
    if label == "hint" and word in _ENDINGS:
        memory.flag(_ENDINGS[word])
    elif known := _WORDS[label].get(_SYNONYMS.get(word, word)):
        memory.lower(label, known)
    elif value != "":
        memory.note(f"its {label} label cannot be read")
        memory.lower(label, "inspect_before_use" if label == "requirement" else "unknown")


def _authority(memory: Assessment, value: object) -> None:
    if isinstance(value, Mapping):
        labels = {"sourcetrust": "trust", "scope": "scope", "evidencerequirement": "requirement"}
        for key, claimed in value.items():
            if fold(key) in labels and claimed is not None:
                _label(labels[fold(key)], memory, claimed)


def _lifecycle(memory: Assessment, value: object) -> None:
    """Catalogues and CRMs have a `lifecycle` of their own, such as `production` or `lead`."""
    word = fold(value)
    if word in _WORDS["hint"] or word in _SYNONYMS or word in _ENDINGS:
        _label("hint", memory, value)


def _on_mem0(label: str, memory: Assessment, value: object) -> None:
    """Elsewhere, or with another value, a bare `status` is a ticket's or a product's own."""
    word = fold(value)
    ours = word in _WORDS[label] or (label, word) == ("hint", "deleted")
    if ours and memory.candidate.source_backend == "mem0":
        _label(label, memory, value)


_READERS: dict[str, Reader] = {
    **{key: partial(_owner, key) for key in ("user_id", "agent_id", "run_id", "app_id")},
    **{key: partial(_first, key) for key in ("speaker", "source")},
    **{key: partial(_time, key) for key in ("created_at", "updated_at")},
    **{key: partial(_state, key) for key in ("deleted", "expired", "archived")},
    **{key: partial(_label, key) for key in VOCABULARY},
    "role": _role,
    "expires_at": _expiry,
    "tags": _tags,
    "authority": _authority,
    "mem0_status": partial(_on_mem0, "hint"),
    "mem0_scope": partial(_on_mem0, "scope"),
}
