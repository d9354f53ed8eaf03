"""Text that is safe to print."""


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would obey or hide spelt out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
