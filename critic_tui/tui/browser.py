"""What both screens are: a banner, a table, and the detail of its row, redrawn on a timer."""

import time
from collections.abc import Iterable

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Footer, Static

from critic_tui.text import one_line, printable
from critic_tui.tui.detail import Detail
from critic_tui.tui.table import RowTable

_REDRAW_SECONDS = 0.1
_RESTS = 8  # times as long as a redraw took
COMMON_KEYS = (
    Binding("question_mark,f1", "help", "Help", key_display="?", tooltip="This help"),
    Binding("q", "app.quit", "Quit", tooltip="Quit, stopping all requests and tests"),
    Binding("escape", "back", "Back", show=False),
)


class Browser(Screen[None]):
    AUTO_FOCUS = "RowTable"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self.banner, self.tabs = Static(id="banner"), Static(id="tabs")
        self.table, self.detail = RowTable(), Detail()
        self._shown: tuple[object, ...] = (None,)

    def compose(self) -> ComposeResult:
        yield self.banner
        yield self.tabs
        yield Container(self.table, Container(self.detail, id="detail"), id="panes")
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._tick()

    def _tick(self) -> None:
        """However many rows there are, most of the time is left for keys."""
        started = time.perf_counter()
        self.redraw()
        self.set_timer(max(_REDRAW_SECONDS, (time.perf_counter() - started) * _RESTS), self._tick)

    def redraw(self) -> None:
        """Bring the banner and the table up to date, and then call `redraw_detail`."""
        raise NotImplementedError

    def detail_state(self) -> tuple[object, ...]:
        """Changes whenever the detail must be drawn again; the first item, with the row."""
        raise NotImplementedError

    def detail_parts(self) -> Iterable[RenderableType]:
        raise NotImplementedError

    def redraw_detail(self) -> None:
        state = (*self.detail_state(), self.app.theme)
        if state != self._shown:
            if state[0] != self._shown[0]:
                self.detail.scroll_to(y=0, animate=False, immediate=True)
            self._shown = state
            self.detail.show(self.detail_parts())

    def on_row_table_moved(self) -> None:
        self.redraw_detail()

    def action_help(self) -> None:
        from critic_tui.tui.dialogs import Help

        self.app.push_screen(Help(self.BINDINGS))

    def tell(self, message: str) -> None:
        self.notify(one_line(message), markup=False, timeout=4)

    def copy_out(self, text: str, what: str) -> None:
        from critic_tui.tui.desktop import copy

        copy(self.app, printable(text))
        self.tell(f"Copied {what}.")
