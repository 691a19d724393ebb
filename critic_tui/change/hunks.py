"""Which lines of one text become which of another."""

import difflib
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

_LARGEST_EXACT_MATCH = 200 * 200  # pairs of lines: difflib's time grows faster than these do
Lines = Sequence[Hashable]


@dataclass(frozen=True, slots=True)
class Hunk:
    """Lines replaced by others, with no context. Lines count from 1; either range may be empty."""

    old: range
    new: range


def find_hunks(old: Lines, new: Lines) -> tuple[Hunk, ...]:
    """A long stretch is halved at a line that each side has once, until it can be matched."""
    hunks = []
    pending = [(0, len(old), 0, len(new))]
    while pending:
        a, b, c, d = pending.pop()
        while a < b and c < d and old[a] == new[c]:
            a, c = a + 1, c + 1
        while a < b and c < d and old[b - 1] == new[d - 1]:
            b, d = b - 1, d - 1
        if (b - a) * (d - c) <= _LARGEST_EXACT_MATCH:
            edits = difflib.SequenceMatcher(None, old[a:b], new[c:d], autojunk=False).get_opcodes()
            hunks += [
                _hunk(a + i, a + j, c + k, c + m) for tag, i, j, k, m in edits if tag != "equal"
            ]
        elif anchor := _middle_anchor(old[a:b], new[c:d]):
            i, k = a + anchor[0], c + anchor[1]
            pending += [(i + 1, b, k + 1, d), (a, i, c, k)]
        else:
            hunks.append(_hunk(a, b, c, d))
    return tuple(hunks)


def _hunk(a: int, b: int, c: int, d: int) -> Hunk:
    return Hunk(range(a + 1, b + 1), range(c + 1, d + 1))


def _middle_anchor(old: Lines, new: Lines) -> tuple[int, int] | None:
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    pairs = [(at, places[line]) for at, line in enumerate(old) if line in places]
    if not pairs:
        return None
    # Of the middle half, the one with the usual shift, so that a moved line does not decide.
    middle = pairs[len(pairs) // 4 : len(pairs) - len(pairs) // 4]
    return sorted(middle, key=lambda pair: pair[1] - pair[0])[len(middle) // 2]
