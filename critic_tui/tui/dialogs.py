"""Small screens that ask or tell one thing."""

from collections.abc import Iterable
from typing import ClassVar, TypeVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from critic_tui.tui.palette import BOLD, DIM, label, palette_of

Answer = TypeVar("Answer")
_MOVING = (
    ("↑ ↓ j k g G", "Move; to the top or the bottom. The mouse works too"),
    ("enter tab esc", "Open the row; change pane; back"),
    ("ctrl+p", "All commands, and themes"),
)
_LEGEND = (
    "ran: really executed. proved: certain from the code alone. "
    "predicted: a model's answer, with a ? if it had no second look."
)


class Dialog(ModalScreen[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "app.quit", "Quit")]

    def dismiss(self, result: Answer | None = None) -> AwaitComplete:
        """A second key may come after the first has closed it, and would close the screen below."""
        return super().dismiss(result) if self.app.screen is self else AwaitComplete()


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,f1", "dismiss", "Close")]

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


class Reason(Dialog[str]):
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


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = "Go on?", "y goes on, n sends nothing"
            yield Static(label(self._question))
