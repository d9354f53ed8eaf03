"""`memsieve keys`."""

from typing import TYPE_CHECKING

import click

from memsieve.cli.shared import printable, trust_option

if TYPE_CHECKING:
    from memsieve.schema import Trust
    from memsieve.service.keys import Role

_file_option = click.option(
    "--keys",
    "path",
    envvar="MEMSIEVE_KEYS",
    show_envvar=True,
    required=True,
    metavar="FILE",
    help="The key file. It holds only hashes.",
)


@click.group()
def keys() -> None:
    """Make, list and revoke keys for `memsieve serve`. A running server sees each change."""


@keys.command()
@_file_option
@click.option("--owner", required=True, help="Whose memories it reaches, or the reviewer's name.")
@click.option(
    "--role", type=click.Choice(["agent", "reviewer"]), default="agent", show_default=True
)
@trust_option
def add(path: str, owner: str, role: Role, trust: Trust) -> None:
    """Print a new key. It cannot be shown again."""
    from memsieve.service.keys import KeyFile

    click.echo(KeyFile(path).add(owner, role=role, trust=trust))


@keys.command("list")
@_file_option
def list_keys(path: str) -> None:
    """Show each key's id, role, trust and owner."""
    from memsieve.service.keys import KeyFile

    for key in KeyFile(path).live().values():
        click.echo(f"{key.id}  {key.role:<8}  {key.trust:<9}  {printable(key.owner)}")


@keys.command()
@_file_option
@click.argument("key_id", metavar="ID")
def revoke(path: str, key_id: str) -> None:
    """Stop a key from working."""
    from memsieve.service.keys import KeyFile

    KeyFile(path).revoke(key_id)
