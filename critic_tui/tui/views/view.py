"""What the screen needs of a view."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from rich.console import RenderableType
from rich.text import Text

from critic_tui.report import Report
from critic_tui.tui.palette import BOLD, Palette
from critic_tui.tui.sitting import Sitting
from critic_tui.tui.table import Column

if TYPE_CHECKING:
    from critic_tui.tui.listings import Place

LONGEST_OUTPUT = 8000


def heading(title: str, palette: Palette) -> Text:
    return Text(f"\n{title}", palette.accent + BOLD)


class View(ABC):
    title: ClassVar[str]
    columns: ClassVar[Sequence[Column]]

    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self.cursor: str | None = None

    @property
    def report(self) -> Report:
        return self.sitting.report

    @abstractmethod
    def count(self) -> int: ...

    def has(self, key: str) -> bool:
        """Whether a row is still in the report, which a new run may have replaced."""
        return True

    @abstractmethod
    def keys(self) -> list[str]: ...

    @abstractmethod
    def cells(self, key: str, palette: Palette) -> Sequence[Text]: ...

    @abstractmethod
    def words(self, key: str) -> str:
        """What a filter is matched against."""

    @abstractmethod
    def detail(self, key: str, palette: Palette) -> Iterator[RenderableType]: ...

    @abstractmethod
    def state(self, key: str) -> object:
        """Changes whenever the detail has to be drawn again."""

    @abstractmethod
    def place(self, key: str) -> "Place":
        """Where an editor should open."""

    @abstractmethod
    def when_empty(self) -> str: ...
