"""The words in names and text, reduced so that `parseDates` matches `parsing_date`."""

import re
from functools import lru_cache
from itertools import pairwise

_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ings?|ers?|ors?|ed|ies|es|e|y|(?<!s)s)$")
_COMMON = frozenset(
    ["self", "def", "the", "test", "assert", "return", "in", "is", "if", "for", "of", "to", "py"]
)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    stem = _ENDING.sub("", word.lower())
    return "" if stem in _COMMON else stem


def words(text: str) -> list[str]:
    return [*filter(None, map(_stem, _WORD.findall(text)))]


@lru_cache(maxsize=1 << 12)
def phrases(name: str) -> list[str]:
    """Return the words of *name*, and each two in a row run together as `isoformat` is."""
    single = words(name)
    return single + [first + second for first, second in pairwise(single)]


def spelled_words(text: str) -> dict[str, str]:
    """Return the words of *text* as they are written, by what they are reduced to."""
    return {_stem(word): word.lower() for word in _WORD.findall(text)}
