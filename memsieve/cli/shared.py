"""Options that mean the same in every command, and text that is safe to print."""

import click

from memsieve.offline.printing import printable as printable

policy_option = click.option(
    "--policy",
    default="standard",
    show_default=True,
    metavar="NAME|FILE",
    help="standard, strict, firewall, or a TOML file.",
)
ledger_option = click.option(
    "--ledger",
    envvar="MEMSIEVE_LEDGER",
    show_envvar=True,
    metavar="PATH|URL",
    help="A SQLite file or a postgresql:// URL.  [default: .memsieve/ledger.db]",
)
trust_option = click.option(
    "--trust",
    type=click.Choice(["trusted", "known", "unknown", "untrusted"]),
    default="known",
    show_default=True,
    help="The most that any memory is trusted.",
)
