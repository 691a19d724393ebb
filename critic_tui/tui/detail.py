"""The pane beside the table. Its content is rendered once, and only the lines in view are drawn."""

from collections.abc import Iterable
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.style import Style
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.strip import Strip

from critic_tui.tui.lines import Lines

_BLANK = Strip([])


class Detail(Lines, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._content = Group()
        self._lines: list[Strip] = []
        self._width, self._style = 0, Style()

    def show(self, parts: Iterable[RenderableType]) -> None:
        self._content = Group(*parts)
        self._lay_out()

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._width:
            self._lay_out()

    def lines_at(self, rows: range) -> list[Strip]:
        if self.rich_style != self._style:  # a new theme
            self._lay_out()
        top = self.scroll_offset.y
        lines = self._lines[top + rows.start : top + rows.stop]
        return lines + [_BLANK] * (len(rows) - len(lines))

    def _lay_out(self) -> None:
        console, self._width = self.app.console, self.scrollable_content_region.width
        self._style = self.rich_style
        if self._width:
            options = console.options.update(width=self._width).reset_height()
            lines = console.render_lines(self._content, options, style=self._style, pad=False)
            self._lines = Strip.from_lines(lines)
            self.virtual_size = Size(0, len(self._lines))
            self.refresh()
