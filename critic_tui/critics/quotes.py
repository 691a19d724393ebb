"""Finds what a reviewer says it quotes."""

import re
from collections.abc import Iterator

from critic_tui.text import lines_of

_NUMBER_AND_SIGN = re.compile(r"^(\d+:? ?)?[+-]? ?")
_NOTHING = re.compile(r"[\s.…`]*|```\w+")
_SHORTEST_TELLING_LINE = 12
_STAND_IN = re.compile(r"MASKED_\d+")


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _quoted_lines(quote: str) -> Iterator[tuple[str, str]]:
    """Yield each line as written, and without a line number and sign that it may have kept."""
    for line in map(_squeezed, lines_of(quote)):
        if not _NOTHING.fullmatch(line):
            yield line, _NUMBER_AND_SIGN.sub("", line.strip("`")) or line


def _occurs(quoted: str, text: str) -> bool:
    """The reviewer saw stand-ins where the text has secrets."""
    if "MASKED_" not in quoted:
        return quoted in text
    return bool(re.search(".{1,500}?".join(map(re.escape, _STAND_IN.split(quoted, 3))), text))


def locate(quote: str, text: str, near: int | None) -> int | None:
    """Return the line of *text* where *quote* starts, if every line of it is there."""
    wanted, whole = list(_quoted_lines(quote)), _squeezed(text)
    if not wanted or not all(_occurs(line, whole) or _occurs(bare, whole) for line, bare in wanted):
        return None
    lines = [*map(_squeezed, lines_of(text))]
    for form in wanted[0]:
        if found := [number for number, line in enumerate(lines, 1) if _occurs(form, line)]:
            return min(found, key=lambda number: abs(number - (near or 1)))
    return min(max(near or 1, 1), len(lines))  # it joins lines that the file breaks


def shared_lines(quote: str, other: str) -> float:
    """Return the share of a quotation's telling lines that another has too."""
    first, second = ([bare for _, bare in _quoted_lines(text)] for text in (quote, other))
    mine, theirs = (
        [x for x in lines if len(x) >= _SHORTEST_TELLING_LINE] for lines in (first, second)
    )
    if first == second or not mine:
        return float(first == second)
    return sum(any(a in b or b in a for b in theirs) for a in mine) / len(mine)
