"""Which parts of a file hold each term, as one text that loads far quicker than a dictionary.

A row is a term and then pairs of a label and positions, with a character for each position.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

# A term is a name that is mentioned, unless it starts with one of these.
WORD, TITLE, BASE = " ", "^", "<"
_FIRST = ord(" ")  # so that no position is a separator


def position_code(position: int) -> str:
    return chr(_FIRST + position)


def encode(table: Mapping[str, Mapping[str, str]]) -> str:
    """Return the rows for the coded positions of each term and label."""
    return "\n".join(
        term + "".join([f"\t{label}\t{codes}" for label, codes in table[term].items()])
        for term in sorted(table)
    )


class Rows:
    """The rows of one file, whose positions it gives as units by adding *offset*."""

    def __init__(self, text: str, offset: int) -> None:
        self._rows = _split(text)
        self._shift = offset - _FIRST

    def get(self, term: str) -> dict[str, list[int]]:
        """Return the units that hold *term*, by label."""
        rows, prefix, shift = self._rows, f"{term}\t", self._shift
        at = bisect_left(rows, prefix)
        if at == len(rows) or not rows[at].startswith(prefix):
            return {}
        fields = rows[at].split("\t")
        return {
            fields[number]: [shift + ord(code) for code in fields[number + 1]]
            for number in range(1, len(fields), 2)
        }

    def codes(self, term: str) -> tuple[str, int]:
        """Return the coded positions of an unlabelled *term* that is here, and their shift."""
        row = self._rows[bisect_left(self._rows, f"{term}\t")]
        return row[len(term) + 2 :], self._shift

    def mentions_by(self, unit: int) -> Iterator[tuple[str, str]]:
        """Yield the label and name of each mention that *unit* makes."""
        code = chr(unit - self._shift)
        for row in [row for row in self._rows if code in row]:
            if row[0] not in (WORD, TITLE, BASE):
                name, *fields = row.split("\t")
                pairs = zip(fields[::2], fields[1::2], strict=True)
                yield from ((label, name) for label, codes in pairs if code in codes)


@lru_cache(maxsize=4096)  # snapshots of one project share most of their files
def _split(text: str) -> list[str]:
    return text.split("\n") if text else []


def terms(text: str) -> Iterable[str]:
    return (row.partition("\t")[0] for row in text.split("\n")) if text else ()
