"""The top-level blocks of a note, in time and memory that grow only with its length."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from memsieve.errors import InputError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

MAX_LINES = 250_000
MAX_ITEMS = 100_000
_TOKENS_AN_ITEM = 5
_MAX_NESTING = 100


class Block(NamedTuple):
    kind: str
    """A heading's tag, "bullet", "number", "paragraph" or "other"."""
    start: int
    end: int
    title: str = ""


def blocks(body: str) -> Iterator[Block]:
    """Each item of a list is a block."""
    if body.count("\n") > MAX_LINES:
        raise InputError(f"it has more than {MAX_LINES:,} lines")
    tokens = _parser().parse(body)
    for at, token in enumerate(tokens):
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "list_item_open" and token.level == 1:
            yield Block("number" if token.info else "bullet", start, end)
        elif token.level == 0 and token.type in ("heading_open", "paragraph_open"):
            kind = "paragraph" if token.tag == "p" else token.tag
            yield Block(kind, start, end, " ".join(tokens[at + 1].content.split()))
        elif token.level == 0 and not token.type.endswith("list_open"):
            yield Block("other", start, end)


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import blockquote

    def unopened_quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Reading inside quotes can take quadratic time. At its depth limit the parser does not."""
        level, first = state.level, len(state.tokens)
        state.level = _MAX_NESTING
        found = blockquote(state, start, end, silent)
        state.level = level
        for token in state.tokens[first:]:
            token.level = level
        return found

    # Only the blocks' lines are needed, and reading link definitions can take quadratic time.
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).disable(["inline", "reference"])
    interrupts = ["paragraph", "blockquote", "list"]
    parser.block.ruler.at("blockquote", unopened_quote, {"alt": interrupts})
    parser.block.ruler.before("code", "limit", _within_limit)
    return parser


def _within_limit(state: StateBlock, *_: object) -> bool:
    if len(state.tokens) > MAX_ITEMS * _TOKENS_AN_ITEM:
        raise InputError(f"it has more blocks than a list of {MAX_ITEMS:,} items")
    return False
