"""Results in which one string is made from items that come with it."""

from collections.abc import Callable
from typing import Any

from memsieve.adapters.zep import ZEP, changed, fields_of, text_key
from memsieve.wrappers.call import Call
from memsieve.wrappers.zep.reading import report, sift

_TAGS = {"edges": "FACTS", "nodes": "ENTITIES"}


async def graph_context(call: Call) -> Any:
    """The items say what the string cannot, such as a fact's attributes and where it came from."""
    result = await call.forward(include_results=True)
    budget = call.get("max_characters")
    shown = await _governed(call, result, "context", lambda items: _context(items, budget))
    if call.arguments.get("include_results") is True:
        return shown
    return shown.construct(
        **{it: getattr(shown, it) for it in shown.model_fields_set - {"results"}}
    )


async def graph_query(call: Call) -> Any:
    """A model wrote the answer after reading every item, so it goes if any of them does."""
    return await _governed(call, await call.forward(), "answer", lambda _: None)


async def _governed(call: Call, result: Any, key: str, rebuild: Callable[[Any], object]) -> Any:
    """If every item may be shown, the string stays, less whatever else in it may not."""
    string = getattr(result, key)
    (items,) = sifted = await sift(call, [changed(result, {key: None}) if string else result])
    shown = items.shown or result.construct()
    if string and shown.results is result.results:
        told = {_text(item) for item in ZEP.split(result.results) if fields_of(item)}
        sifted += await sift(call, [{key: string}], told=told)
        shown = changed(shown, sifted[1].shown)
    elif string:
        shown = changed(shown, {key: rebuild(shown.results)})
    await report(call, sifted)
    return shown


def _context(results: Any, budget: object) -> str:
    """A context string in Zep's layout. Each item is one line, so none can forge a tag."""
    context = ""
    for kind, items in (fields_of(results) or {}).items():
        tag = _TAGS.get(kind, kind.upper())
        opening, lines, closing = f"<{tag}>\n", "", f"</{tag}>\n"
        for item in filter(fields_of, ZEP.split(items)):
            line = f"  - {' '.join(_line(item).split())}\n".replace("</", "<\\/")
            size = len(context) + len(opening) + len(lines) + len(line) + len(closing)
            if not isinstance(budget, int) or size <= budget:
                lines += line
        context += opening + lines + closing if lines else ""
    return context


def _line(item: Any) -> str:
    fields, text = fields_of(item) or {}, _text(item)
    if "fact" in fields:
        start, end = fields.get("valid_at"), fields.get("invalid_at")
        return f"{text} ({start or 'date unknown'} - {end or 'present'})"
    name = fields.get("name")
    return f"{name}: {text}" if name and name != text else text


def _text(item: Any) -> str:
    fields = fields_of(item) or {}
    return str(fields[text_key(fields) or ""])
