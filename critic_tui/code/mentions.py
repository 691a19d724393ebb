"""Which names and words each part of a file mentions.

One regular expression over the text is several times quicker than a walk of the tree.
"""

import keyword
import re
from collections.abc import Container
from functools import lru_cache

from critic_tui.code.words import words

# How a name is mentioned. Any other receiver is the dotted name before it, as in `os.path`.
BARE = ""
ON_SELF = "self"
ON_SUPER = "super"
ON_UNKNOWN = "?"  # followed by the last name of the receiver, which hints at its type
QUOTED = "'"
KEYWORD = "="
PARAMETER = "("  # of a test or fixture, which thereby asks for a fixture

_TOKEN = re.compile(
    r"(?:def |class |super\([\w, ]{0,80}\)\.|\.)?[^\W\d][\w.]*+(?:=(?!=))?"
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?|'(?:[^'\\\n]++|\\.)*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)
_NAME = re.compile(r"[^\W\d]\w++")
_DOTTED_STRING = re.compile(r"""["'](?:[\w.:/-]{2,200}|[\w.-]{2,60}/[\w./{}*%-]{1,140})["']""")
_FIELD = re.compile(r"\{([^\W\d][\w.]*+)")
_MAX_CHAIN = 8
_MAX_STRING = 2000
_KEYWORDS = frozenset(keyword.kwlist)

Mention = tuple[str, str]  # receiver and name


def tokens(text: str) -> set[str]:
    """Return the dotted names, keyword arguments, strings and comments of a piece of code."""
    return set(_TOKEN.findall(text)) - _KEYWORDS


def is_string(token: str) -> bool:
    return token[0] in "\"'"


def names_in(token: str) -> list[str]:
    return _NAME.findall(token, 0, _MAX_STRING)


def mentions(token: str, known: Container[str], in_test: bool) -> list[Mention]:
    """Return what *token* mentions. A name that is not *known* to the file is a local one."""
    if token.isidentifier():
        return [(BARE, token)] if token in known else []
    if is_string(token):
        found = []
        if in_test or _DOTTED_STRING.fullmatch(token):
            found = [(QUOTED, name) for name in names_in(token)]
        if "{" in token:
            fields = _FIELD.findall(token, 0, _MAX_STRING)
            found += [mention for field in fields for mention in mentions(field, known, in_test)]
        return found
    if token.startswith(("#", "def ", "class ")):
        return []
    if token[-1] == "=" and "." not in token:
        return [(KEYWORD, token[:-1])]
    head, *names = token.rstrip("=.").split(".")[:_MAX_CHAIN]
    if head in known and head not in ("self", "cls"):
        found = [(BARE, head)]
        for name in names:
            found.append((head, name))
            head = f"{head}.{name}"
        return found
    receivers = [ON_UNKNOWN + name for name in (head, *names)]
    if head in ("self", "cls"):
        receivers[0] = ON_SELF
    elif head.startswith("super("):
        receivers[0] = ON_SUPER
    return [*zip(receivers, names, strict=False)]


@lru_cache(maxsize=1 << 15)
def token_words(token: str) -> frozenset[str]:
    return frozenset(words(token[:_MAX_STRING]))
