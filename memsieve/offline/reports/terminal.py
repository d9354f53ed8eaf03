"""The audit as lines for a terminal. Nothing that a memory holds is obeyed there."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from memsieve.offline.printing import printable
from memsieve.offline.records import KINDS, Record

SHOWN_FINDINGS = 50
_SHOWN_GROUPS = 5
_LONGEST_TEXT = 200
_COLOURS = {
    "use_now": "green",
    "inspect_before_use": "yellow",
    "do_not_use": "red",
    "rehydrate": "blue",
}


def summary(report: Mapping[str, Any], show: int = SHOWN_FINDINGS) -> Iterator[str]:
    """Lines with colour in them, which `click.echo` removes for a pipe."""
    total = report["total"]
    policy = printable(report["policy"])
    yield _heading(
        f"{plural(total, 'memory', 'memories')}, policy {policy}, as of {report['as_of']}"
    )
    for route, count in report["counts"].items():
        yield f"  {paint(route, 20)}{count:>10,}  {count / (total or 1):>6.1%}"
    if total:
        yield from _totals(report)
    listed = report["findings"][:show]
    if listed:
        yield ""
        yield _heading("Findings, the worst first")
    for finding in listed:
        yield from _finding(finding)
    if more := report["finding_count"] - len(listed):
        yield ""
        yield f"{more:,} more not shown; see --show, --html or --output."
    if report["accepted"]:
        yield ""
        yield f"{plural(report['accepted'], 'finding', 'findings')} accepted by the baseline."


def plural(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def paint(route: str, width: int = 0) -> str:
    return click.style(route.ljust(width), fg=_COLOURS[route])


def _heading(text: str) -> str:
    return click.style(text, bold=True)


def _totals(report: Mapping[str, Any]) -> Iterator[str]:
    found = [(KINDS[kind], f"{count:,}", "") for kind, count in report["kinds"].items() if count]
    yield from _table("Found", found)
    rules = [it for it in report["rules"] if it["route"] != "use_now"]
    yield from _table(
        "Withheld, by rule",
        [(it["rule"], f"{it['count']:,}", f"{it['route']}: {it['reason']}") for it in rules],
    )
    for key in ("owner", "source"):
        groups = [
            (group[key] or "(none)", sum(group["counts"].values()), group["counts"]["use_now"])
            for group in report[f"{key}s"][:_SHOWN_GROUPS]
        ]
        rows = [(name, f"{n - used:,}", f"of {n:,}") for name, n, used in groups if used < n]
        yield from _table(f"Withheld, by {key}", rows)
    missing = [
        (key.replace("_", " "), f"{n:,}", "") for key, n in report["provenance"].items() if n
    ]
    yield from _table("Missing provenance", missing)
    size, saved = report["prompt"]["characters"], report["prompt"]["saved"]
    yield ""
    yield f"Prompt size saved: {saved:,} of {size:,} characters ({saved / (size or 1):.1%})"


def _table(title: str, rows: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    if rows:
        yield ""
        yield _heading(title)
    for name, count, remark in rows:
        yield f"  {short(name, 60):<24}{count:>6}  {printable(remark)}".rstrip()


def _finding(finding: Record) -> Iterator[str]:
    yield ""
    yield f"{printable(finding['where'])}: {paint(finding['route'])} ({printable(finding['rule'])})"
    names = [(key, finding[key]) for key in ("id", "memory_id", "owner", "source")]
    yield "  " + ", ".join(f"{key} {short(name, 80)}" for key, name in names if name)
    if finding["duplicate_of"]:
        yield f"  a duplicate of {short(finding['duplicate_of'], 80)}"
    if finding["kinds"] != ["duplicate"]:
        yield f"  {printable('; '.join(finding['reasons']))}"
    if finding["rivals"]:
        yield f"  this   {_dated(finding)}"
        yield from (f"  versus {_dated(rival)}" for rival in finding["rivals"])
    elif finding["text"]:
        yield f"  > {short(finding['text'])}"
    yield from map(span_line, finding["spans"][:3])


def span_line(span: Record) -> str:
    where = f"at {span['start']}-{span['end']}" if span["in"] == "text" else "in its metadata"
    return f"  {span['kind']}/{printable(span['family'])} {where}: {short(span['text'])}"


def _dated(memory: Record) -> str:
    return f"{(memory['date'] or 'undated')[:10]:<10}  {short(memory['text'])}"


def short(text: str, longest: int = _LONGEST_TEXT) -> str:
    return printable(text if len(text) <= longest else f"{text[:longest]}…")
