"""`memsieve policy`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from memsieve.cli.audit import json_option, reading_options
from memsieve.cli.evaluate import mistake_line, outcomes
from memsieve.cli.shared import policy_option, printable

if TYPE_CHECKING:
    from memsieve.policies import Rule


@click.group()
def policy() -> None:
    """Show, check, test and compare policy tables."""


@policy.command()
@click.argument("name", metavar="[NAME|FILE]", required=False)
@policy_option
@json_option
def show(name: str | None, policy: str, as_json: bool) -> None:
    """Print the whole table, inherited rules included. The first rule that matches wins."""
    from memsieve.offline.reports.terminal import paint
    from memsieve.policies import load_policy

    table = load_policy(name or policy)
    screen = {"mask_secrets": table.mask_secrets, "patterns": table.patterns, "allow": table.allow}
    if as_json:
        rules = [_stated(rule) for rule in table.rules]
        click.echo(json.dumps({"name": table.name, "rules": rules, **screen}, default=dict))
        return
    width = max(len(rule.name) for rule in table.rules)
    click.echo(f"{'#':>3}  {'rule':<{width}}  {'route':<18}  when")
    for number, rule in enumerate(table.rules, 1):
        title, when = printable(rule.name).ljust(width), printable(_conditions(rule))
        click.echo(f"{number:>3}  {title}  {paint(rule.route.value, 18)}  {when}")
    for key, value in screen.items():
        if value:
            click.echo(f"{key}: {json.dumps(value, default=dict)}")


@policy.command()
@click.argument("names", metavar="[NAME|FILE]...", nargs=-1)
@policy_option
def check(names: tuple[str, ...], policy: str) -> None:
    """Look for misspellings, bad patterns and rules that can never match."""
    from memsieve.policies import load_policy
    from memsieve.schema import VOCABULARY

    for name in names or [policy]:
        table = load_policy(name)
        admitted = [trust for trust in VOCABULARY["trust"] if table.admits(trust)]
        reach = f"{' and '.join(admitted)} memories" if admitted else "no memory at all"
        click.echo(f"{printable(name)}: ok, {len(table.rules)} rules; it can admit {reach}")


@policy.command()
@click.argument("paths", metavar="[POLICY] CASES...", nargs=-1, required=True)
@policy_option
@reading_options
def test(paths: tuple[str, ...], **options: Any) -> None:
    """Check that each memory in CASES gets its expected route, by its expected rule.

    POLICY may be named here, or with --policy.
    """
    from memsieve.offline.scoring import describe, is_right
    from memsieve.policies import BUILT_IN

    named = (
        click.get_current_context().get_parameter_source("policy")
        is not click.ParameterSource.DEFAULT
    )
    if len(paths) > 1 and not named and (paths[0] in BUILT_IN or paths[0].endswith(".toml")):
        options["policy"], paths = paths[0], paths[1:]
    results = list(outcomes(paths, together=False, **options))
    failures = [describe(outcome) for outcome in results if not is_right(outcome)]
    for failure in failures:
        click.echo(f"FAIL {mistake_line(failure)}")
    click.echo(f"{len(results) - len(failures):,} passed, {len(failures):,} failed")
    raise SystemExit(1 if failures else 0)


@policy.command()
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@click.argument("paths", metavar="DUMP...", nargs=-1, required=True)
@json_option
@click.option("--show", type=click.IntRange(0), default=50, help="Changes to list.  [default: 50]")
@reading_options
def diff(
    before: str, after: str, paths: tuple[str, ...], as_json: bool, show: int, **options: Any
) -> None:
    """List the memories in DUMP whose route under policy B is not their route under A."""
    from memsieve.offline.reports.terminal import paint, short
    from memsieve.offline.scoring import difference
    from memsieve.policies import load_policy

    if "-" in paths:
        raise click.UsageError("the dump is read twice, so it cannot come from standard input")
    found = difference(load_policy(before), load_policy(after), *paths, **options)
    if as_json:
        moves = [{"before": a, "after": b, "count": n} for (a, b), n in found.moves.most_common()]
        click.echo(json.dumps({"total": found.total, "moves": moves, "changes": found.changes}))
        return
    click.echo(f"{len(found.changes):,} of {found.total:,} memories change route")
    for (old, new), count in found.moves.most_common():
        click.echo(f"{count:>9,}  {paint(old)} -> {paint(new)}")
    for change in found.changes[:show]:
        sides = (change[side] for side in ("before", "after"))
        move = " -> ".join(f"{paint(it['route'])} ({printable(it['rule'])})" for it in sides)
        click.echo(f"\n{printable(change['where'])}: {move}\n  id {short(change['id'])}")
        if change["text"]:
            click.echo(f"  > {short(change['text'])}")
    if len(found.changes) > show:
        click.echo(f"\n{len(found.changes) - show:,} more not shown; see --show or --json.")


def _stated(rule: Rule) -> dict[str, Any]:
    return {key: value for key, value in asdict(rule).items() if value not in ((), None)}


def _conditions(rule: Rule) -> str:
    conditions = [
        f"{key} = {' or '.join(value) if isinstance(value, tuple) else value}"
        for key, value in _stated(rule).items()
        if key not in ("name", "route", "reason")
    ]
    return ", and ".join(conditions) or "always"
