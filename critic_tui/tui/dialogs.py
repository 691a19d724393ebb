"""Small screens that ask or tell one thing."""

from collections.abc import Iterable
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from critic_tui.tui.palette import BOLD, DIM, label, palette_of

_QUIT = Binding("q", "app.quit", "Quit")  # a dialog hides the keys of the screen below
_MOVING = (
    ("↑ ↓ j k g G", "Move; to the top or the bottom. The mouse works too"),
    ("enter tab esc", "Open the row; change pane; back"),
    ("ctrl+p", "All commands, and themes"),
)
_LEGEND = (
    "ran: really executed. proved: certain from the code alone. "
    "predicted: a model's answer, with a ? if it had no second look."
)


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,question_mark,f1", "dismiss", "Close"),
        _QUIT,
    ]

    def __init__(self, bindings: Iterable[BindingType]) -> None:
        super().__init__()
        listed = (b for b in bindings if isinstance(b, Binding) and b.tooltip)
        self._keys = [(b.key_display or b.key.replace(",", " "), b.tooltip) for b in listed]

    def compose(self) -> ComposeResult:
        grid = Table.grid(padding=(0, 2))
        for keys, meaning in (*self._keys, *_MOVING):
            grid.add_row(Text(keys, palette_of(self.app).accent + BOLD), Text(meaning))
        with VerticalScroll(classes="dialog") as box:
            box.border_title, box.border_subtitle = "Keys", "esc closes"
            yield Static(grid)
            yield Static(Text(_LEGEND, DIM))


class Reason(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, what: str) -> None:
        super().__init__()
        self._what = what

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = "Dismiss", "enter dismisses, esc cancels"
            yield Static(label(self._what))
            yield Input(placeholder="Why is it wrong, or accepted?")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value.strip():
            self.dismiss(event.value.strip())


class Confirm(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
        _QUIT,
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = "Go on?", "y goes on, n sends nothing"
            yield Static(label(self._question))
