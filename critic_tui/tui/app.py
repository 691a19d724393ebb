"""The app around a screen: layout, palette, theme, and an exit code that is the verdict's."""

import asyncio
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from critic_tui.errors import UsageError
from critic_tui.gate import decide
from critic_tui.tui.change_screen import ChangeScreen
from critic_tui.tui.sitting import Load, Sitting

if TYPE_CHECKING:
    from critic_tui.engine.last_run import LastRun
    from critic_tui.triage.triage import Triage

_STYLES = """
#banner { padding: 0 1; background: $panel; }
#tabs {
    height: 1; margin: 0 1; text-wrap: nowrap; text-overflow: ellipsis;
    link-style: none; link-color: $foreground;
}
#panes { height: 1fr; }
RowTable {
    height: auto; max-height: 55%; overflow-x: hidden;
    background: $background; scrollbar-size-vertical: 1;
}
RowTable > .row-table--header { text-style: bold; background: $surface; }
RowTable > .row-table--cursor { background: $primary 15%; }
RowTable:focus > .row-table--cursor { background: $primary 35%; }
Detail {
    height: 1fr; overflow-x: hidden;
    background: $background; scrollbar-size-vertical: 1; scrollbar-gutter: stable;
}
#detail { height: 1fr; padding-left: 1; border-top: solid $panel; background: $background; }
#detail:focus-within { border-top: solid $primary; }
.reading RowTable { max-height: 4; }
ChangeScreen.-wide #panes { layout: horizontal; }
ChangeScreen.-wide RowTable { width: 6fr; height: 1fr; max-height: 100%; }
ChangeScreen.-wide #detail { width: 5fr; border-top: none; border-left: solid $panel; }
ChangeScreen.-wide #detail:focus-within { border-left: solid $primary; }
ModalScreen { align: center middle; }
.dialog {
    width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
    border: round $primary; background: $surface;
}
"""


class CriticApp(App[None]):
    TITLE = "critic"
    CSS = _STYLES
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, screen: Screen[None]) -> None:
        super().__init__()
        self._first_screen = screen
        self._is_signalled = False

    def get_default_screen(self) -> Screen[None]:
        return self._first_screen

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield from super().get_system_commands(screen)
        for key in screen.BINDINGS:
            is_listed = isinstance(key, Binding) and key.tooltip and key.action != "app.quit"
            if isinstance(key, Binding) and is_listed:
                yield SystemCommand(
                    key.description, key.tooltip, partial(screen.run_action, key.action)
                )

    def _fatal_error(self) -> None:
        """Textual would print every local variable, keys and secret files among them."""
        self._close_messages_no_wait()

    def panic(self, *renderables: object) -> None:
        self._fatal_error()

    def run_to_end(self) -> None:
        """Run, and raise what stopped the app if the user did not."""

        def stop() -> None:
            self._is_signalled = True
            self.exit()

        async def run() -> None:
            for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(ending, stop)
            with suppress(OSError):  # the terminal has gone
                await self.run_async()

        asyncio.run(run())
        if self._exception:
            raise getattr(self._exception, "error", self._exception)
        if self._is_signalled:
            raise KeyboardInterrupt


def run_app(load: Load, last: "LastRun | None", watch: bool) -> int:
    sitting = Sitting(load, last.report if last else None)
    sitting.selection = dict(last.selection) if last else {}
    CriticApp(ChangeScreen(sitting, last.content if last else None, watch)).run_to_end()
    sitting.drain()
    if sitting.report.failure:
        raise UsageError(sitting.report.failure)
    if not sitting.is_planned:
        raise KeyboardInterrupt  # before there was any verdict
    return decide(sitting.report).exit_code(
        bool(sitting.engine and sitting.engine.job.settings.advisory)
    )


def run_inbox(load: Callable[[], "Triage"], confirmed: bool, batch: bool) -> int:
    from critic_tui.tui.inbox_screen import InboxScreen

    screen = InboxScreen(load, confirmed, batch)
    CriticApp(screen).run_to_end()
    if screen.failure:
        raise UsageError(screen.failure)
    if not (screen.triage and all(branch.is_analysed for branch in screen.triage.branches)):
        raise KeyboardInterrupt
    return screen.triage.exit_code()
