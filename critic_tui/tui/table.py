"""A table that draws only the rows in view, so that thousands can change many times a second."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from critic_tui.tui.lines import Lines

_NARROWEST_FLEXIBLE = 24
_BOUNDARY = re.compile("::|/|(?<=::)")  # the last is for a cut between two colons
_KEPT_STRIPS = 500
_FAR = 10**9


class Column(NamedTuple):
    title: str
    width: int | None = None  # None takes what is left, and loses its start if it is too long
    optional: bool = False  # left out, last first, where there is no room
    keeps_start: bool = False  # for prose, which loses its end instead


class RowTable(Lines, can_focus=True):
    """The cursor is on a key, not a position: it follows its row as the rows are reordered."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-table--header", "row-table--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("pagedown", "page(1)", "Page down", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("g,home", f"move(-{_FAR})", "Top", show=False),
        Binding("G,end", f"move({_FAR})", "Bottom", show=False),
        Binding("enter", "open", "Open", show=False),
    ]

    class Moved(Message):
        pass

    class Opened(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.keys: list[str] = []
        self.cursor: str | None = None
        self._columns: Sequence[Column] = ()
        self._cells: Callable[[str], Sequence[Text]] = lambda _: ()
        self._strips = LRUCache[object, Strip](_KEPT_STRIPS)
        self._on_screen: dict[int, Strip] = {}

    def show(
        self, columns: Sequence[Column], keys: list[str], cells: Callable[[str], Sequence[Text]]
    ) -> None:
        position = self.position
        self._columns, self.keys, self._cells = columns, keys, lru_cache(_KEPT_STRIPS)(cells)
        if keys and self.cursor not in keys:
            self.cursor = keys[min(position, len(keys) - 1)]
        if self.virtual_size.height != len(keys) + 1:
            self.virtual_size = Size(0, len(keys) + 1)
            self.refresh(layout=True)
        if self.position != position and position:
            self.call_after_refresh(self.reveal)
        self._refresh_changed()

    @property
    def position(self) -> int:
        return self.keys.index(self.cursor) if self.cursor in self.keys else 0

    @property
    def selected(self) -> str | None:
        return self.cursor if self.keys else None

    def reveal(self) -> None:
        # Two lines tall, since the header covers the first line in view.
        self.scroll_to_region(Region(0, self.position, 1, 2), animate=False, immediate=True)

    def on_resize(self) -> None:
        self.call_after_refresh(self.reveal)

    def action_move(self, rows: int) -> None:
        if self.keys:
            self.cursor = self.keys[max(0, min(self.position + rows, len(self.keys) - 1))]
            offset = self.scroll_offset
            self.reveal()
            if self.scroll_offset == offset:  # scrolling draws every line anyway
                self._refresh_changed()
            self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        self.action_move(pages * (self.size.height - 1))

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and 0 < offset.y <= len(self.keys) - self.scroll_offset.y:
            self.action_move(offset.y - 1 + self.scroll_offset.y - self.position)
            if event.chain == 2:
                self.action_open()

    def lines_at(self, rows: range) -> list[Strip]:
        strips = self._draw(rows)
        self._on_screen.update(zip(rows, strips, strict=True))
        return strips

    def _refresh_changed(self) -> None:
        width, height = self.size
        for y, strip in enumerate(self._draw(range(height))):
            if strip is not self._on_screen.get(y):
                self.refresh(Region(0, y, width, 1))

    def _draw(self, rows: range) -> list[Strip]:
        width, top = self.scrollable_content_region.width, self.scroll_offset.y - 1
        style = self.rich_style
        return [self._strip(top + y if y else None, width, style) for y in rows]

    def _strip(self, at: int | None, width: int, style: Style) -> Strip:
        """Return the row at a position, or the header."""
        cells: Sequence[Text] = ()
        mark = " "
        if at is None:
            cells = [Text(column.title) for column in self._columns]
            style = self.get_component_rich_style("row-table--header")
        elif at < len(self.keys):
            cells = self._cells(self.keys[at])
            if self.keys[at] == self.cursor:
                style, mark = self.get_component_rich_style("row-table--cursor"), "▌"
        look = width, style, mark, *((cell.plain, cell.style, *cell.spans) for cell in cells)
        if (strip := self._strips.get(look)) is None:
            line = Text(mark, end="")
            for cell, column, room in zip(
                cells, self._columns, self._widths(width - 1), strict=False
            ):
                if room:
                    keep_end = not (column.width or column.keeps_start)
                    line.append_text(_fitted(cell, room, keep_end)).append(" ")
            strip = Strip(line.render(self.app.console)).apply_style(style)
            strip = self._strips[look] = strip.adjust_cell_length(width, style)
        return strip

    def _widths(self, room: int) -> list[int]:
        widths = [column.width or _NARROWEST_FLEXIBLE for column in self._columns]

        def spare() -> int:
            return room - sum(width + 1 for width in widths if width)

        for at in reversed(range(len(widths))):
            if self._columns[at].optional and spare() < 0:
                widths[at] = 0
        extra = spare()
        pairs = zip(self._columns, widths, strict=True)
        return [width if column.width else max(8, width + extra) for column, width in pairs]


def _fitted(cell: Text, width: int, keep_end: bool) -> Text:
    if keep_end and len(cell) > width:
        start = len(cell) - width + 1
        boundary = _BOUNDARY.search(cell.plain, start)
        cell = Text.assemble(("…", "dim"), cell[boundary.start() if boundary else start :])
    fitted = cell.copy()
    fitted.truncate(width, overflow="ellipsis", pad=True)
    return fitted
