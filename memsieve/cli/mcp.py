"""`memsieve mcp`."""

from typing import TYPE_CHECKING

import click

from memsieve.cli.shared import policy_option, trust_option
from memsieve.service.extras import needing

if TYPE_CHECKING:
    from memsieve.schema import Trust


@click.command()
@click.option("--owner", help="Whose memories the assistant reads and writes.")
@policy_option
@trust_option
def mcp(owner: str | None, policy: str, trust: "Trust") -> None:
    """Serve govern_memory, recall and remember to an assistant, over standard input and output."""
    with needing("mcp"):
        from memsieve.service.mcp import create_server, serve_stdio
    from memsieve.service.governor import Governor
    from memsieve.service.keys import Caller

    serve_stdio(create_server(Governor(policy), Caller(owner, trust)))
