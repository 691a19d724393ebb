"""Text on its way in from files, and on its way out to a screen."""

import json
import re
from pathlib import Path

from critic_tui.errors import UsageError

# Control codes other than tab and newline, direction overrides, surrogates and non-characters.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufffe\uffff]"
)


def decode(data: bytes, errors: str = "replace") -> str:
    """Return the text of a file that may start with a byte order mark."""
    return data.decode(json.detect_encoding(data), errors)


def read_input(path: Path, what: str) -> bytes:
    """Read a file that the user named."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(
            f"cannot read the {what} {path}: {error.strerror}. Check the path."
        ) from error


def lines_of(text: str) -> list[str]:
    """Split at newlines alone: `str.splitlines` also splits at form feeds."""
    return text.removesuffix("\n").split("\n") if text else []


def printable(text: str) -> str:
    """Spell out every character that a terminal would obey instead of show."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}" + plural * (number != 1)
