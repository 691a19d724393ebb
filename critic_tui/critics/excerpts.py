"""Unchanged definitions, quoted within a budget of tokens."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from critic_tui.critics.parts import Part, numbered
from critic_tui.model.messages import count_tokens
from critic_tui.model.tools import Toolbox
from critic_tui.results import Span
from critic_tui.text import lines_of

_DOCSTRING = re.compile(r"\s*[ru]?(\"\"\"|''')", re.IGNORECASE)
_OPENING_LINES, _LINES_AROUND, _MAX_MENTIONS = 6, 2, 3
_MAX_NAMED = 12


class Sources:
    """The lines of the files that a model may see."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._lines: dict[str, list[str]] = {}
        self._code: dict[Span, tuple[str, list[int]]] = {}
        self._steps: dict[tuple[Span, Span | None], str] = {}

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = lines_of(self._toolbox.text(path) or "")
        return self._lines[path]

    def quote(self, span: Span, numbers: Iterable[int]) -> str:
        title = f"File {span.path}, {span.name}" if span.name else f"File {span.path}"
        return f"{title}\n{numbered(self.lines(span.path), numbers)}"

    def code(self, span: Span) -> tuple[str, list[int]]:
        """Return *span* quoted without docstrings, and the numbers of those lines."""
        if span not in self._code:
            numbers = _code_lines(self.lines(span.path), span)
            self._code[span] = self.quote(span, numbers), numbers
        return self._code[span]

    def step(self, span: Span, target: Span | None) -> str:
        """Return the opening of *span*, and the places where it names *target*."""
        if (span, target) not in self._steps:
            numbers = _around_mentions(self.lines(span.path), self.code(span)[1], target)
            self._steps[span, target] = self.quote(span, numbers)
        return self._steps[span, target]


class Excerpts:
    def __init__(self, sources: Sources, room: int, parts: Iterable[Part]) -> None:
        self._sources, self.room, self._parts = sources, room, list(parts)
        self.quoted: list[Span] = []
        self._whole: list[Span] = []
        self._texts: list[str] = []
        self._left_out: list[str] = []

    def add(self, span: Span) -> None:
        """Quote *span* without its docstring if it fits, and else name it as left out."""
        if self.shows(span):
            return
        text, _ = self._sources.code(span)
        if count_tokens(text) <= self.room and self._sources.lines(span.path):
            self._keep(span, text)
            self._whole.append(span)
        else:
            self._left_out.append(f"{span.path}::{span.name}")

    def add_path(self, path: list[Span], most: int) -> None:
        """Quote every step, so that the chain is unbroken: a long one where it takes the next."""
        steps = [(a, b) for a, b in zip_longest(path, path[1:]) if not self.shows(a)]
        for done, (span, following) in enumerate(steps):
            if self.shows(span):
                continue
            lines = self._sources.lines(span.path)
            text, _ = self._sources.code(span)
            if count_tokens(text) <= min(self.room, most // (len(steps) - done)):
                self._whole.append(span)
            else:
                text = self._sources.step(span, following)
            if lines and count_tokens(text) <= self.room:
                most -= count_tokens(text)
                self._keep(span, text)
            else:
                self._left_out.append(f"{span.path}::{span.name}")

    def render(self) -> str:
        names = [*dict.fromkeys(self._left_out)]
        return "\n\n".join([*self._texts, *([left_out(names)] if names else [])])

    def _keep(self, span: Span, text: str) -> None:
        self.room -= count_tokens(text)
        self.quoted.append(span)
        self._texts.append(text)

    def shows(self, span: Span) -> bool:
        is_inside = any(
            outer.path == span.path and outer.start <= span.start and span.end <= outer.end
            for outer in self._whole
        )
        return (
            is_inside
            or span in self.quoted
            or any(
                part.path == span.path and part.name == span.name and part.overlaps(span)
                for part in self._parts
            )
        )


def left_out(names: list[str]) -> str:
    more = f", and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return f"Left out, for lack of room: {', '.join(names[:_MAX_NAMED])}{more}"


def _code_lines(lines: list[str], span: Span) -> list[int]:
    numbers, closing, previous = [], None, ""
    for number in range(span.start, min(span.end, len(lines)) + 1):
        line = lines[number - 1]
        if closing:
            closing = None if closing in line else closing
        elif previous.endswith(":") and (opening := _DOCSTRING.match(line)):
            closing = None if opening[1] in line[opening.end() :] else opening[1]
        elif line.strip():
            numbers.append(number)
        previous = "" if closing else line.rstrip()
    return numbers


def _around_mentions(lines: list[str], numbers: list[int], target: Span | None) -> list[int]:
    words = [w for w in (target.name.split(".") if target else []) if not w.startswith("__")]
    mention = re.compile(rf"\b{re.escape(words[-1])}\b") if words else None
    found = [n for n in numbers if mention and mention.search(lines[n - 1])][:_MAX_MENTIONS]
    near = [n for n in numbers if any(abs(n - at) <= _LINES_AROUND for at in found)]
    return [*numbers[:_OPENING_LINES], *near, *numbers[-1:]]
