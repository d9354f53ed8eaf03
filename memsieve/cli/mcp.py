"""`memsieve mcp`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from memsieve.cli.shared import ledger_option, policy_option, trust_option
from memsieve.service.extras import needing

if TYPE_CHECKING:
    from memsieve.schema import Trust


@click.command()
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Keep memories in this folder of markdown, and not in the ledger.",
)
@click.option("--owner", metavar="NAME", help="Whose memories the assistant reads and writes.")
@ledger_option
@policy_option
@trust_option
def mcp(
    folder: Path | None, owner: str | None, ledger: str | None, policy: str, trust: Trust
) -> None:
    """Serve govern_memory, recall and remember to an assistant, over standard input and output."""
    with needing("mcp"):
        from memsieve.service.mcp import create_server, serve_stdio
    from memsieve.ledger import Ledger
    from memsieve.ledger.validation import check_name
    from memsieve.service.keys import Caller

    if owner is not None:
        check_name("--owner", owner)
    with Ledger(ledger, policy=policy) as opened:
        click.echo(f"The ledger is {opened.location}", err=True)
        serve_stdio(create_server(opened, Caller(owner, trust), folder))
