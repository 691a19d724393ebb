"""The pane beside the table. Its content is rendered once, and only the lines in view are drawn."""

from collections.abc import Iterable
from typing import ClassVar

from rich.console import Group, RenderableType
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip


class Detail(ScrollView, can_focus=True):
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
        self._width = 0

    def show(self, parts: Iterable[RenderableType]) -> None:
        self._content = Group(*parts)
        self._lay_out()

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._width:
            self._lay_out()

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        line = self._lines[at] if at < len(self._lines) else Strip([])
        return line.apply_style(self.rich_style).adjust_cell_length(self._width, self.rich_style)

    def _lay_out(self) -> None:
        console, self._width = self.app.console, self.scrollable_content_region.width
        if self._width:
            options = console.options.update(width=self._width).reset_height()
            self._lines = Strip.from_lines(console.render_lines(self._content, options, pad=False))
            self.virtual_size = Size(0, len(self._lines))
            self.refresh()
