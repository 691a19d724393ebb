"""Highlighted code and diffs for the detail pane."""

from collections.abc import Sequence
from functools import cache, cached_property

from rich.console import Group, RenderableType
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Table
from rich.text import Text

from critic_tui.change.change import Change
from critic_tui.critics.excerpts import Sources
from critic_tui.critics.parts import FileParts, Part, Row
from critic_tui.model.tools import Toolbox
from critic_tui.results import Span
from critic_tui.text import printable
from critic_tui.tui.palette import BOLD, DIM, Palette, label

_MOST_ROWS, _MOST_PARTS, _LONGEST_LINE = 150, 5, 400
_LINES_AROUND = 4
Place = tuple[str | None, int | None]


class Listings:
    def __init__(self, change: Change, with_tests: Change) -> None:
        self.files = {file.path: FileParts(file) for file in change.files}
        self._sources = Sources(Toolbox(with_tests))

    @cached_property
    def parts(self) -> dict[str, Part]:
        return {part.label: part for file in self.files.values() for part in file.parts}

    def parts_of(self, key: str) -> list[Part]:
        """Return the parts of a changed definition, or of a whole file."""
        if key in self.parts and key not in self.files:
            return [self.parts[key]]
        path, _, name = key.partition("::")
        parts = self.files[path].parts if path in self.files else []
        word = name.rpartition(".")[2]
        return [part for part in parts if word in part.text] or parts

    def source(self, span: Span, guilty: Place, palette: Palette) -> RenderableType:
        lines = self._sources.lines(span.path)
        numbers = range(max(1, span.start), min(span.end, len(lines)) + 1)
        rows = [Row(n, n, " ", lines[n - 1]) for n in numbers]
        return _listing(span.path, span.name, rows, guilty, palette)

    def diff(self, parts: Sequence[Part], guilty: Place, palette: Palette) -> RenderableType:
        shown = [_listing(p.path, p.name, p.rows, guilty, palette) for p in parts[:_MOST_PARTS]]
        more = [Text(f"and {len(parts) - _MOST_PARTS} more, under Changes", DIM)]
        return Group(*shown, *more * (len(parts) > _MOST_PARTS))

    def at(self, place: Place, palette: Palette) -> RenderableType | None:
        """Return the changed part that holds *place*, or else the lines around it."""
        path, line = place
        if not path:
            return None
        parts = self.files[path].parts if path in self.files else []
        if not line:
            return self.diff(parts, place, palette) if parts else None
        if holding := [part for part in parts if part.overlaps(Span(path, "", line, line))]:
            return self.diff(holding, place, palette)
        return self.source(
            Span(path, "", line - _LINES_AROUND, line + _LINES_AROUND), place, palette
        )


def _listing(
    path: str, name: str, rows: Sequence[Row | None], guilty: Place, palette: Palette
) -> RenderableType:
    marked = guilty[1] if guilty[0] == path else None
    rows = _window(rows, marked)
    texts = [printable(row.text[:_LONGEST_LINE]).expandtabs(4) if row else "" for row in rows]
    syntax = Syntax("", _language(path.rpartition("/")[2]), theme=_theme(palette))
    lines = syntax.highlight("\n".join(texts)).split("\n", allow_blank=True)
    grid = Table.grid()
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for row, line in zip(rows, lines, strict=False):
        if row is None:
            grid.add_row(Text("     …", DIM))
            continue
        tone = {"+": palette.good, "-": palette.bad}.get(row.sign, DIM)
        is_guilty = bool(marked) and row.new == marked
        pointer = "▶" if is_guilty else " ", palette.bad + BOLD
        if row.sign == "-":
            line = Text(line.plain, palette.bad)
        if is_guilty:
            line.stylize(Style(bold=True, underline=True), len(line) - len(line.plain.lstrip()))
        grid.add_row(Text.assemble(pointer, (f"{row.new or '':>4} {row.sign} ", tone)), line)
    return Group(label(f"{path} {name}", DIM), grid)


@cache
def _theme(palette: Palette) -> ANSISyntaxTheme:
    """The app's own colours, which are readable on its background whatever the theme."""
    return ANSISyntaxTheme(
        {
            ("Keyword",): palette.accent + BOLD,
            ("Operator", "Word"): palette.accent + BOLD,
            ("Name", "Builtin"): palette.accent,
            ("Name", "Decorator"): palette.accent,
            ("Literal", "String"): palette.good,
            ("Literal", "Number"): palette.warning,
            ("Comment",): DIM,
            ("Name", "Function"): BOLD,
            ("Name", "Class"): BOLD,
        }
    )


@cache
def _language(name: str) -> str:
    """Guessing searches every lexer, so it is done once for a name."""
    return "python" if name.endswith(".py") else Syntax.guess_lexer(name)


def _window(rows: Sequence[Row | None], marked: int | None) -> Sequence[Row | None]:
    """Keep a long listing to the stretch that matters."""
    if len(rows) <= _MOST_ROWS:
        return rows
    matters = (
        at for at, r in enumerate(rows) if r and (r.new == marked if marked else r.sign != " ")
    )
    start = max(0, next(matters, 0) - _MOST_ROWS // 5)
    return [*[None] * bool(start), *rows[start : start + _MOST_ROWS], None]
