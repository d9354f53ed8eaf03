"""The shared first pass never clears a text that the screen would flag."""

import tomllib

from hypothesis import given
from hypothesis import strategies as st

from memsieve.signals.rulebook import RULES
from memsieve.signals.screen import screen


def strings_under(node, key=""):
    if isinstance(node, dict):
        return [text for name, value in node.items() for text in strings_under(value, name)]
    if isinstance(node, list):
        return [text for value in node for text in strings_under(value, key)]
    return [node] if isinstance(node, str) and key not in ("trigger", "regex") else []


EXAMPLES = [
    text
    for path in RULES.glob("*.toml")
    for text in strings_under(tomllib.loads(path.read_text("utf-8")))
]


def flagged(texts):
    return {at for at, text in enumerate(texts) if screen(text)}


def test_on_every_rules_examples():
    suspects = screen.suspects(EXAMPLES)
    assert len(flagged(EXAMPLES)) > 100
    assert flagged(EXAMPLES) <= suspects
    assert len(suspects) < len(EXAMPLES)


@given(st.lists(st.sampled_from(EXAMPLES) | st.text(max_size=4), max_size=8))
def test_whatever_the_neighbours(texts):
    assert flagged(texts) <= screen.suspects(texts) <= set(range(len(texts)))
