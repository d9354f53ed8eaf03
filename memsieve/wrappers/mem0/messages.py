"""A chat message's role and text, in OpenAI's two formats and Anthropic's."""

from collections.abc import Mapping

from memsieve.gate.strings import strings_in

_TOOL_TYPES = ("tool_result", "_call_output")


def role_of(message: object) -> object:
    """Anthropic's format puts a tool's output in a user's message."""
    if not isinstance(message, Mapping):
        return None
    content = message.get("content")
    parts = [message, *content] if isinstance(content, list) else [message]
    return "tool" if any(map(_is_tool_output, parts)) else message.get("role")


def text_of(message: object) -> str:
    if isinstance(message, Mapping):
        return _text(message.get("content", message.get("output")))
    return _text(message)


def _text(content: object) -> str:
    if isinstance(content, list) and all(isinstance(part, Mapping) for part in content):
        return " ".join(
            text_of(part) if _is_tool_output(part) else str(part["text"])
            for part in content
            if "text" in part or _is_tool_output(part)
        )
    return content if isinstance(content, str) else "\n".join(strings_in(content))


def _is_tool_output(part: object) -> bool:
    return isinstance(part, Mapping) and str(part.get("type")).endswith(_TOOL_TYPES)
