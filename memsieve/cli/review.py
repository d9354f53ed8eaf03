"""`memsieve review`."""

import getpass
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from memsieve.cli.ledger import echo_json, json_option, open_ledger
from memsieve.cli.shared import ledger_option, printable

if TYPE_CHECKING:
    from memsieve.ledger import Item, Review, Shown
    from memsieve.ledger.views import ItemKind

_PREVIEW = 100
_LONGEST_SPAN = 200

reviewer_option = click.option(
    "--reviewer",
    default=getpass.getuser,
    envvar="MEMSIEVE_REVIEWER",
    show_envvar=True,
    metavar="NAME",
    help="The name that the verdict carries.  [default: your login]",
)


@click.group(invoke_without_command=True)
@ledger_option
@click.pass_context
def review(context: click.Context, ledger: str | None) -> None:
    """Decide on held writes, withheld reads and conflicts. By itself, list them."""
    if context.invoked_subcommand is None:
        context.invoke(list_items, ledger=ledger)


def _open(ledger: str | None) -> Review:
    """`--ledger` may come before the subcommand or after it."""
    context = click.get_current_context()
    if context.parent and context.get_parameter_source("ledger") is not ParameterSource.COMMANDLINE:
        ledger = context.parent.params["ledger"]
    return open_ledger(ledger).review


@review.command("list")
@ledger_option
@click.option("--kind", type=click.Choice(["write", "read", "conflict"]), help="Only this kind.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many.")
@json_option
def list_items(
    ledger: str | None, kind: ItemKind | None, limit: int, offset: int, as_json: bool
) -> None:
    """List what waits for a verdict."""
    items = _open(ledger).queue(kind, limit=limit + 1, offset=offset)
    if as_json:
        return echo_json(items[:limit])
    for item in items[:limit]:
        click.echo(printable(f"{item.id}  {item.kind}  {', '.join(item.rules)}  {_where(item)}"))
        for memory in item.memories:
            more = "..." if len(memory.text) > _PREVIEW else ""
            click.echo(f"  | {printable(memory.text[:_PREVIEW])}{more}")
    if len(items) > limit:
        click.echo(f"There are more: use --offset {offset + limit}.")
    if items:
        click.echo("Next: memsieve review show ID, then approve, reject or settle.", err=True)
    else:
        click.echo("Nothing waits for review.")
    return None


@review.command()
@click.argument("id")
@ledger_option
@json_option
def show(id: str, ledger: str | None, as_json: bool) -> None:
    """Show one item in full, with secrets masked."""
    item = _open(ledger).item(id)
    if as_json:
        return echo_json(item)
    _field("id", item.id)
    _field("kind", item.kind)
    _field("where", _where(item))
    _field("rules", ", ".join(item.rules) or "none")
    for reason in item.reasons:
        _field("reason", reason)
    for memory in item.memories:
        click.echo()
        _show_memory(memory)
    return None


@review.command()
@click.argument("ids", nargs=-1, required=True)
@ledger_option
@reviewer_option
def approve(ids: tuple[str, ...], ledger: str | None, reviewer: str) -> None:
    """Release memories, exactly as they were shown."""
    desk = _open(ledger)
    for id in ids:
        desk.approve(id, reviewer=reviewer)
        (memory,) = desk.item(id).memories
        pending = ": memsieve.deliver() will write it" if memory.status == "approved" else ""
        click.echo(f"approved {memory.id}{pending}")


@review.command()
@click.argument("ids", nargs=-1, required=True)
@ledger_option
@reviewer_option
def reject(ids: tuple[str, ...], ledger: str | None, reviewer: str) -> None:
    """Block memories, whether or not they wait for review."""
    desk = _open(ledger)
    for id in ids:
        desk.reject(id, reviewer=reviewer)
        click.echo(f"rejected {printable(id)}")


@review.command()
@click.argument("id")
@click.option("--keep", required=True, metavar="ID|both", help="The memory that is right, or both.")
@ledger_option
@reviewer_option
def settle(id: str, keep: str, ledger: str | None, reviewer: str) -> None:
    """End a conflict. A memory that is not kept becomes stale; nothing is deleted."""
    _open(ledger).settle(id, keep=keep, reviewer=reviewer)
    click.echo(f"settled {printable(id)}")


def _where(item: Item) -> str:
    return " ".join([item.store, *(f"{name}={value}" for name, value in item.owner.items())])


def _field(name: str, value: object) -> None:
    click.echo(f"{name:<9}{printable(str(value))}")


def _show_memory(memory: Shown) -> None:
    known_as = "" if memory.id.startswith(memory.memory_id) else f" ({memory.memory_id})"
    _field("memory", memory.id + known_as)
    _field("status", memory.status)
    _field("trust", memory.trust or "not on record")
    if memory.written_at:
        _field("written", memory.written_at.isoformat(timespec="seconds"))
    parts = (
        ("text", memory.text, memory.findings),
        ("its id, owner and metadata, as screened", memory.context, memory.context_findings),
    )
    for name, text, findings in parts:
        if text:
            click.echo(name)
            # The bar keeps a memory's lines from passing for ours.
            click.echo("\n".join(f"  | {printable(line)}" for line in text.split("\n")))
        for kind, family, start, end in findings:
            _field("found", f"{kind}/{family} at {start}-{end}: {text[start:end][:_LONGEST_SPAN]}")
