"""A change in parts: each changed function whole, with its added and removed lines marked."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from critic_tui.change.diff import FileChange
from critic_tui.change.paths import is_in_test_suite
from critic_tui.code.outline import Outline, outline
from critic_tui.model.messages import count_tokens
from critic_tui.results import Span

_CONTEXT_LINES = 3
_LONGEST_WHOLE_STATEMENT = 60  # a function is shown whole at any length; a long table is not
_LONGEST_NAMELESS_PART = 200
_DEF = re.compile(r"\s*(async )?def ")
GAP = "   …"


class Row(NamedTuple):
    old: int | None
    new: int | None
    sign: str
    text: str

    def __str__(self) -> str:
        return f"{self.new or '':>4} {self.sign}{self.text}"


@dataclass(frozen=True, eq=False)
class Part:
    path: str
    name: str  # empty outside any definition
    rows: tuple[Row | None, ...]  # None where lines are skipped

    @cached_property
    def text(self) -> str:
        return "\n".join([f"@@ {self.name}".rstrip(), *(str(row or GAP) for row in self.rows)])

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.text)

    @property
    def label(self) -> str:
        return f"{self.path}::{self.name}" if self.name else self.path

    @property
    def is_test(self) -> bool:
        return is_in_test_suite(self.path) and self.name.rpartition(".")[2].startswith("test")

    def overlaps(self, after: Span | None, before: Span | None = None) -> bool:
        return any(map(_holds, (after, before), self._numbers))

    @cached_property
    def _numbers(self) -> tuple[list[int], list[int]]:
        """Those of its lines after the change, and before it."""
        rows = [*filter(None, self.rows)]
        return [row.new for row in rows if row.new], [row.old for row in rows if row.old]


class FileParts:
    def __init__(self, file: FileChange) -> None:
        self.file = file
        self.outline = Outline() if file.omitted else outline(file.path, file.new_text)
        self.parts = [] if file.omitted else list(self._split())

    def render(self, parts: Iterable[Part]) -> str:
        file = self.file
        status = f"renamed from {file.old_path}" if file.status == "renamed" else file.status
        state = f"{status}; content withheld: {file.omitted}" if file.omitted else status
        return "\n".join([f"File {file.path} ({state})", *(part.text for part in parts)])

    def _split(self) -> Iterator[Part]:
        file, rows = self.file, list(_aligned(self.file))
        has_removals = any(hunk.old for hunk in file.hunks)
        old_outline = outline(file.path, file.old_text) if has_removals else Outline()
        before = old_outline, file.old_lines, {row.old: at for at, row in enumerate(rows)}
        after = self.outline, file.new_lines, {row.new: at for at, row in enumerate(rows)}
        shown: defaultdict[str, set[int]] = defaultdict(set)
        whole: set[tuple[str, Span]] = set()
        for at, row in enumerate(rows):
            if row.sign == " ":
                continue
            side, lines, index = after if row.new else before
            span = side.enclosing(row.new or row.old or 0)
            if span and (row.sign, span) in whole:
                continue
            if span and _fits_whole(span, lines):
                whole.add((row.sign, span))
                shown[span.name].update(index[n] for n in range(span.start, span.end + 1))
            elif span or row.text.strip() or not side.pieces:
                near = range(max(0, at - _CONTEXT_LINES), min(len(rows), at + _CONTEXT_LINES + 1))
                kept = [at, *(n for n in near if rows[n].sign == " ")]
                shown[span.name if span else ""].update(kept, [index[span.start]] if span else [])
        for name, positions in shown.items():
            ordered = sorted(positions)
            # Outside any definition a piece can be shown where the whole does not fit.
            step = len(ordered) if name else _LONGEST_NAMELESS_PART
            for start in range(0, len(ordered), step):
                yield Part(file.path, name, tuple(_with_gaps(rows, ordered[start : start + step])))


def numbered(lines: list[str], numbers: Iterable[int]) -> str:
    """Render unchanged lines as a part's are, marking the gaps."""
    rows = {n: Row(n, n, " ", lines[n - 1]) for n in numbers if n <= len(lines)}
    rendered: list[str] = []
    for number in sorted(rows):
        if rendered and number - 1 not in rows and lines[number - 2].strip():
            rendered.append(GAP)
        rendered.append(str(rows[number]))
    return "\n".join(rendered)


def _holds(span: Span | None, lines: list[int]) -> bool:
    return span is not None and bisect_left(lines, span.start) < bisect_right(lines, span.end)


def _fits_whole(span: Span, lines: list[str]) -> bool:
    body = lines[span.start - 1 : span.end]
    return len(body) <= _LONGEST_WHOLE_STATEMENT or any(map(_DEF.match, body))


def _aligned(file: FileChange) -> Iterator[Row]:
    old = new = 1
    for hunk in (*file.hunks, None):
        for text in file.new_lines[new - 1 : hunk.new.start - 1 if hunk else None]:
            yield Row(old, new, " ", text)
            old, new = old + 1, new + 1
        if hunk:
            yield from (Row(n, None, "-", file.old_lines[n - 1]) for n in hunk.old)
            yield from (Row(None, n, "+", file.new_lines[n - 1]) for n in hunk.new)
            old, new = hunk.old.stop, hunk.new.stop


def _with_gaps(rows: list[Row], positions: list[int]) -> Iterator[Row | None]:
    for previous, at in zip([positions[0] - 1, *positions], positions, strict=False):
        if any(row.sign == " " for row in rows[previous + 1 : at]):
            yield None
        yield rows[at]
