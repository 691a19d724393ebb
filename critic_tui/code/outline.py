"""The definitions of one file, for showing code in whole pieces."""

from dataclasses import dataclass, field

from critic_tui.code.statements import BLOCK, CLASS, IMPORT, parts_of
from critic_tui.code.syntax import Unparsable, is_python, parse
from critic_tui.results import Span


@dataclass(frozen=True)
class Outline:
    definitions: list[Span] = field(default_factory=list)
    imports: list[Span] = field(default_factory=list)
    # What can stand for a line. A class or an `if` is there by its opening lines alone.
    pieces: list[Span] = field(default_factory=list)

    def enclosing(self, line: int) -> Span | None:
        """Return the outermost function that holds *line*, or else the statement."""
        return next((span for span in self.pieces if span.start <= line <= span.end), None)


def outline(path: str, text: str) -> Outline:
    """Return the outline of a file; it is empty for another language or broken syntax."""
    result = Outline()
    if not (is_python(path) or path.endswith(".pyi")):
        return result
    try:
        parts = parts_of(parse(text))[1:]
    except Unparsable:
        return result
    for part in parts:
        span = Span(path, part.name, part.start, part.end)
        (result.imports if part.kind == IMPORT else result.definitions).append(span)
        if part.kind in (CLASS, BLOCK):
            span = Span(path, part.name, part.start, part.header_end)
        result.pieces.append(span)
    return result
