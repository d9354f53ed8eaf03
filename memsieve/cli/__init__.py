"""The `memsieve` command. Exit 0 is fine, 1 is a failed check, 2 is bad input.

Commands import the rest of the package inside their bodies, so that `--help` is quick.
"""

import io
import sys
from typing import Any

import click

from memsieve.cli import audit, evaluate, explain, keys, ledger, mcp, policy, review, serve
from memsieve.errors import MemsieveError


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MemsieveError as error:
            raise _BadInput(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="memsieve")
def main() -> None:
    """Govern what your agent remembers."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe is not Unicode.


main.add_command(audit.audit)
main.add_command(evaluate.evaluate)
main.add_command(policy.policy)
main.add_command(explain.explain)
main.add_command(keys.keys)
main.add_command(mcp.mcp)
main.add_command(serve.serve)
main.add_command(review.review)
main.add_command(ledger.log)
main.add_command(ledger.verify)
main.add_command(ledger.copy)
