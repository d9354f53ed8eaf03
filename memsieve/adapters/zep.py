"""Zep's results: the models of zep-python 2 and zep-cloud 3 and 4, and their JSON.

One walk serves every shape. It finds items (facts, nodes, episodes, messages, summaries) wherever
they sit, and the entries of a context string. Any other string is incidental.
"""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memsieve.adapters.base import Adapter, Description, id_from_text
from memsieve.adapters.zep_context import Entry, read_context
from memsieve.errors import InputError
from memsieve.schema import MAX_NESTING

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)

_SDKS = ("zep_cloud.", "zep_python.")
_TEXT_KEYS = ("fact", "content", "summary", "markdown")
_NODE_KEYS = ("labels", "label", "attributes", "summary", "degree", "episode_uuids")
_ITEM_KEYS = ("uuid", "uuid_", "role_type", "graph_uuid", "thread_uuid", "valid_at", "invalid_at")
_HOLDERS = (
    *("items", "edges", "nodes", "episodes", "observations", "thread_summaries", "messages"),
    *("relevant_facts", "results", "sessions", "fact", "message", "summary", "node", "episode"),
)
_USER_KEYS = ("user_id", "user_uuid")
# Numbers and flags that differ from one read of an item to the next.
_VOLATILE = frozenset(
    ("relevance", "selection_rank", "degree", "processed", "token_count", "episode_uuids_truncated")
)

Visit = Callable[[Any], Any]


def fields_of(node: object) -> Mapping[str, Any] | None:
    """A model's or a mapping's fields, the server's unknown ones too."""
    if isinstance(node, dict):
        return node
    if type(node).__module__.startswith(_SDKS) and hasattr(node, "parse_obj"):
        return {**vars(node), **(getattr(node, "__pydantic_extra__", None) or {})}
    return None


def changed(node: Any, changes: Mapping[str, Any]) -> Any:
    """A copy of a mapping or of a frozen model, of either pydantic."""
    if isinstance(node, dict):
        return {**node, **changes}
    return (node.model_copy if hasattr(node, "model_copy") else node.copy)(update=changes)


def is_pager(node: object) -> bool:
    return dataclasses.is_dataclass(node) and hasattr(node, "get_next")


def text_key(fields: Mapping[str, Any]) -> str | None:
    """Where an item keeps its text. `None` if this is no item."""
    for key in _TEXT_KEYS:
        if isinstance(fields.get(key), str) and (fields[key] or not fields.get("name")):
            return key
    if not (fields.get("uuid") or fields.get("uuid_")):
        return None
    if isinstance(fields.get("name"), str) and any(key in fields for key in _NODE_KEYS):
        return "name"
    return next((key for key in _TEXT_KEYS if key in fields), None)


def owner_in(fields: Mapping[str, Any]) -> dict[str, str]:
    """Zep Cloud 4 knows a user by UUID, so that is the `user_id` of its items."""
    keys = ("user_id", "user_uuid", "graph_uuid", "thread_uuid", "session_id")
    owner = {key: str(fields[key]) for key in keys if fields.get(key)}
    return {**owner, "user_id": owner["user_uuid"]} if "user_uuid" in owner else owner


class ZepAdapter(Adapter):
    backend = "zep"

    def recognises(self, result: Any, depth: int = 0) -> bool:
        if type(result).__module__.startswith(_SDKS):
            return True
        if depth > 4:
            return False
        if isinstance(result, list | tuple):
            return any(self.recognises(row, depth + 1) for row in result)
        if not isinstance(result, dict):
            return False
        if key := text_key(result):
            return key == "fact" or any(name in result for name in _ITEM_KEYS)
        held = [result[key] for key in _HOLDERS if key in result]
        return (
            isinstance(result.get("context"), str)
            or isinstance(result.get("facts"), list)
            or any(self.recognises(inner, depth + 1) for inner in held)
            or (depth == 0 and [] in held and not any(held))
        )

    def split(self, result: Any) -> Sequence[Any]:
        rows: list[Any] = []

        def collect(row: Any) -> Any:
            rows.append(row)
            return row

        self._walk(result, collect, {}, 0)
        return rows

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        shown = iter(rows)
        return self._walk(result, lambda _: next(shown), {}, 0)

    def describe(self, row: Any) -> Description:
        if isinstance(row, Entry):
            # The same fact comes in each of a user's threads, and is another for another user.
            owner = {key: row.owner[key] for key in _USER_KEYS if key in row.owner} or row.owner
            return {
                "external_memory_id": id_from_text("\n".join([*sorted(owner.values()), row.text])),
                "source_backend": self.backend,
                "text": row.text,
                "owner": dict(owner) or None,
                "fields": {"created_at": row.created_at, **row.fields},
            }
        given = fields_of(row)
        if not given or not (key := text_key(given)):
            raise InputError("it is not a Zep item: it has no fact, content or summary")
        fields = {name: value for name, value in given.items() if _says_something(name, value)}
        text, score = fields.pop(key, ""), fields.pop("score", None)
        if "source" in fields:  # An episode's format, such as "json", and not where it came from.
            fields["format"] = fields.pop("source")
        if speaker := given.get("role_name") or (key == "content" and given.get("name")):
            fields["actor_id"] = speaker
        if (fields_of(given.get("content_policy")) or {}).get("violated"):
            fields["evidence_requirement"] = "inspect_before_use"
        episodes = given.get("episode_uuids") or given.get("episodes") or ()
        return {
            "external_memory_id": given.get("uuid_") or given.get("uuid") or id_from_text(text),
            "source_backend": self.backend,
            "text": text,
            "metadata": fields.pop("metadata", None) or fields.pop("attributes", None),
            "owner": owner_in(given) or None,
            "evidence_refs": episodes,
            "score": score,
            "fields": fields,
        }

    def rewrite(self, row: Any, text: str) -> Any | None:
        if isinstance(row, Entry):
            return row._replace(text=text)
        key = text_key(fields_of(row) or {})
        return key and changed(row, {key: text})

    def item(self, node: Any, visit: Visit, owner: Mapping[str, str]) -> Any:
        """Visit an item. `owner` is named by what holds it."""
        return visit(node)

    def entry(self, entry: Entry, visit: Visit) -> Entry | None:
        shown: Entry | None = visit(entry)
        return shown

    def incidental(self, text: str, visit: Visit, owner: Mapping[str, str]) -> str | None:
        """A string that is no memory. No decision shows it, so none is made about it."""
        return text

    def entries(self, context: str) -> list[Entry | str]:
        return read_context(context)

    def _walk(self, node: Any, visit: Visit, owner: Mapping[str, str], depth: int) -> Any:
        """`node` with each row replaced by what `visit` gives. `node` itself if none changes."""
        if depth > MAX_NESTING:
            raise InputError(f"the result is nested more than {MAX_NESTING} deep")
        if node is None or isinstance(node, int | float):
            return node
        if isinstance(node, str):
            return self.incidental(node, visit, owner)
        if isinstance(node, list | tuple):
            return self._list(node, visit, owner, depth)
        if is_pager(node):
            page = self._walk(node.response, visit, owner, depth + 1)
            same = page is node.response
            return node if same else dataclasses.replace(node, response=page, items=page.items)
        if (fields := fields_of(node)) is None:
            raise self.unknown_shape(node)
        if text_key(fields):
            return self.item(node, visit, owner)
        return self._holder(node, fields, visit, {**owner, **owner_in(fields)}, depth)

    def _list(
        self, nodes: Sequence[Any], visit: Visit, owner: Mapping[str, str], depth: int
    ) -> Any:
        """Among items, whatever holds none is a broken item, and is reported as one."""
        of_items = any(text_key(fields_of(node) or {}) for node in nodes)

        def walk(node: Any) -> Any:
            if of_items and not (text_key(fields_of(node) or {}) or self.recognises(node)):
                return self.item(node, visit, owner)
            return self._walk(node, visit, owner, depth + 1)

        return self._each(nodes, walk)

    def _holder(
        self, node: Any, fields: Mapping[str, Any], visit: Visit, owner: dict[str, str], depth: int
    ) -> Any:
        changes, dropped = {}, []
        after: object
        for key, value in fields.items():
            if value is None or (key == "next_cursor" and depth <= 1):
                continue
            if key in ("context", "answer") and isinstance(value, str):
                after = self._context(value, visit, owner)
            elif key == "facts" and isinstance(value, list):
                after = self._facts(value, fields.get("relevant_facts"), visit, owner, depth)
            else:
                after = self._walk(value, visit, owner, depth + 1)
            emptied = after is None and isinstance(node, dict)
            if self.incidental(str(key), visit, owner) != str(key) or emptied:
                dropped.append(key)
            elif after is not value:
                changes[key] = after
        if not changes and not dropped:
            return node
        # A search hit or a neighbour is nothing without its item.
        lost = any(changes.get(key, key) is None for key in ("fact", "message", "summary", "node"))
        if lost and ("score" in fields or "edges" in fields):
            return None
        node = changed(node, changes)
        for key in dropped:  # In a model, only a field that the SDK does not know can be one.
            (getattr(node, "__pydantic_extra__", None) or getattr(node, "__dict__", node)).pop(key)
        return node

    def _facts(
        self, facts: list[Any], twins: Any, visit: Visit, owner: Mapping[str, str], depth: int
    ) -> Sequence[Any]:
        """A bare fact takes its twin's date. Undated, an old one would contest its successor."""
        dated = [fields_of(twin) or {} for twin in twins] if isinstance(twins, list) else []
        dates = {str(twin.get("fact")): twin.get("created_at") for twin in dated}

        def walk(fact: object) -> Any:
            if not isinstance(fact, str):
                return self._walk(fact, visit, owner, depth + 1)
            entry = self.entry(Entry(fact, owner=owner, created_at=dates.get(fact)), visit)
            return entry and entry.text

        return self._each(facts, walk)

    def _context(self, context: str, visit: Visit, owner: Mapping[str, str]) -> str:
        kept, entries = [], []
        for part in self.entries(context):
            if isinstance(part, str):
                kept.append(self.incidental(part, visit, owner) or "")
            else:
                entries.append(entry := self.entry(part._replace(owner=owner), visit))
                kept.append(entry.written if entry else "")
        # With no entry left the headings go too: they could be another owner's own words.
        rebuilt = "".join(kept) if any(entries) or not entries else ""
        return context if rebuilt == context else rebuilt

    @staticmethod
    def _each(items: Sequence[Any], walk: Visit) -> Sequence[Any]:
        pairs = [(item, walk(item)) for item in items]
        if all(after is before for before, after in pairs):
            return items
        return [after for before, after in pairs if after is not None or before is None]


def _says_something(name: str, value: object) -> bool:
    """False for what `describe` states elsewhere, and for what cannot carry a message."""
    if isinstance(value, str):
        return name not in ("uuid", "uuid_") and not ("uuid" in name and UUID.fullmatch(value))
    if isinstance(value, int | float):
        return name not in _VOLATILE
    return value is not None and name not in ("episode_uuids", "episodes")


ZEP = ZepAdapter()
