"""Options that mean the same in every command, and text that is safe to print."""

import click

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


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would obey or hide spelt out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
