"""`memsieve log`, `memsieve verify` and `memsieve copy`."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memsieve.cli.shared import ledger_option, printable
from memsieve.errors import InputError

if TYPE_CHECKING:
    from memsieve.ledger import Checkpoint, Entry, Ledger

_LONGEST_CHECKPOINT = 1_000
_FILE = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def open_ledger(location: str | None) -> Ledger:
    """A ledger that exists. A mistyped path must not pass for an empty, sound one."""
    from memsieve.ledger import Ledger

    return click.get_current_context().with_resource(Ledger(location, create=False))


def echo_json(value: object) -> None:
    def plain(item: Any) -> Any:
        return vars(item) if dataclasses.is_dataclass(item) else item.isoformat()

    click.echo(json.dumps(value, indent=2, default=plain))


@click.command()
@click.argument("id", required=False)
@ledger_option
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="Without ID.")
@json_option
def log(id: str | None, ledger: str | None, limit: int, as_json: bool) -> None:
    """Show why the memory ID was withheld and who released it, or else the latest entries."""
    review = open_ledger(ledger).review
    entries = review.log(limit) if id is None else review.history(id)
    if as_json:
        echo_json(entries)
    else:
        for entry in entries:
            click.echo(printable(_line(entry)))


def _line(entry: Entry) -> str:
    details = (
        f"{name}={'; '.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in sorted(entry.detail.items(), key=lambda it: it[0] == "reasons")
    )
    when = entry.at.isoformat(timespec="seconds")
    return "  ".join([f"{entry.seq:>5}", when, entry.memory_id, entry.action, *details])


@click.command()
@ledger_option
@click.option("--checkpoint", type=_FILE, help="Check that the chain continues from this one.")
@click.option(
    "--export-checkpoint",
    "export",
    type=_FILE,
    help="If all is well, write one here. One that is there already is checked first.",
)
def verify(ledger: str | None, checkpoint: Path | None, export: Path | None) -> None:
    """Check the chain, and every row against it. Exits 1 and names the first bad entry."""
    try:
        earlier = [_read_checkpoint(checkpoint)] if checkpoint else []
        # Replacing a checkpoint unchecked would destroy the only proof of a cut tail.
        if export and export.is_file() and export.stat().st_size:
            earlier.append(_read_checkpoint(export))
        opened = open_ledger(ledger)
        for known in dict.fromkeys(earlier) or [None]:
            if not (verification := opened.verify(known)):
                break
        if verification and export:
            with click.open_file(export, "w", atomic=export.is_file()) as file:
                file.write(f"{verification.checkpoint}\n")
    except OSError as error:
        raise InputError(f"{error.filename or export}: {error.strerror}") from error
    if verification.problem:
        click.echo(f"FAILED: {printable(verification.problem)}")
        raise SystemExit(1)
    click.echo(f"ok: {verification.checkpoint.entries:,} entries, {verification.rows:,} rows")
    click.echo(f"checkpoint {verification.checkpoint}")


def _read_checkpoint(path: Path) -> Checkpoint:
    from memsieve.ledger import Checkpoint

    with path.open("rb") as file:
        raw = file.read(_LONGEST_CHECKPOINT)
    try:
        return Checkpoint.read(raw.decode(json.detect_encoding(raw), "replace"))
    except InputError as error:
        raise InputError(f"{path} holds something else: {error}") from None


@click.command()
@click.argument("target", metavar="PATH|URL")
@ledger_option
def copy(target: str, ledger: str | None) -> None:
    """Copy the ledger, with its chain intact, into an empty one: PostgreSQL, or a backup file."""
    from memsieve.ledger import Ledger

    source = open_ledger(ledger)
    with Ledger(target) as destination:
        checkpoint = source.copy_to(destination)
        click.echo(f"copied {checkpoint.entries:,} entries to {printable(destination.location)}")
        click.echo(f"checkpoint {checkpoint}")
    if later := source.checkpoint().entries - checkpoint.entries:
        click.echo(f"The ledger is in use: the copy lacks its last {later:,} entries.", err=True)
