"""Mem0's reads."""

from typing import Any

from memsieve.adapters.mem0 import MEM0
from memsieve.wrappers import reads
from memsieve.wrappers.call import Call
from memsieve.wrappers.mem0.arguments import arguments

_HOSTED_TOP_K = 10
_VERSIONS = ("old_memory", "new_memory")


async def search(call: Call) -> Any:
    given = arguments(call)
    limit = "limit" if "limit" in call.parameters.names else "top_k"  # 1.x calls it `limit`.
    wanted = given.get(limit) or call.get(limit, _HOSTED_TOP_K)
    if not given.get("fields"):
        return await reads.top_k(call, limit, wanted, ranked=_ranked)
    # A row cannot be judged by some of its fields, so all are fetched and the rest dropped here.
    result = await reads.top_k(call, limit, wanted, ranked=_ranked, fields=None)
    rows = [{key: row[key] for key in row if key in given["fields"]} for row in result["results"]]
    return {**result, "results": rows}


async def freeform(call: Call) -> Any:
    return await reads.plain(call, MEM0.freeform)


async def history(call: Call) -> Any:
    """Nothing, unless the live row may be shown. Then each earlier text is judged by itself."""
    entries = await call.forward()
    rows = await call.governor.backend.fetch(call, [call.get("memory_id")])
    live = await call.judge(call.assess(rows))
    admission = await call.report(live)
    shown = reads.present(call, MEM0, rows, admission.decisions)
    if not shown or shown[0] is None:
        return []
    governed = (_entry(call, entry, live[0].text, shown[0]["memory"]) for entry in entries)
    return [entry for entry in governed if entry is not None]


def _entry(call: Call, entry: dict[str, Any], live: str, live_shown: str) -> dict[str, Any] | None:
    rest = {key: value for key, value in entry.items() if key not in _VERSIONS}
    governed = dict(entry)
    for key in _VERSIONS:
        text = entry.get(key)
        version = {**rest, "memory": "" if text in (None, live) else text}
        (memory,) = call.judge_alone(call.assess([version]))
        if memory.other_findings or "unreadable" in memory.signals:
            call.governor.gate.conclude([memory])
            return None
        if text == live:
            governed[key] = live_shown
        elif text is not None:
            decisions = call.governor.gate.conclude([memory]).decisions
            (row,) = reads.present(call, MEM0, [version], decisions)
            governed[key] = row and row["memory"]
    return governed


def _ranked(result: Any) -> int:
    return len(result["results"] if isinstance(result, dict) else result)
