"""What changed, and whether a test reaches it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from critic_tui.change.paths import is_in_test_suite
from critic_tui.tui.palette import BOLD, DIM, Palette, label
from critic_tui.tui.table import Column
from critic_tui.tui.views.view import View, heading

if TYPE_CHECKING:
    from critic_tui.critics.parts import Part
    from critic_tui.tui.listings import Place


class ChangesView(View):
    title = "Changes"
    columns = Column("Tests", 11), Column("Lines", 11), Column("Changed")

    def count(self) -> int:
        return len(self.keys())

    def keys(self) -> list[str]:
        report = self.report
        with_symbols = {key.partition("::")[0] for key in report.changed}
        files = [path for path in report.files if path not in with_symbols]
        return [*dict.fromkeys([*report.untested, *report.changed, *files, *report.omitted])]

    def cells(self, key: str, palette: Palette) -> Sequence[Text]:
        signs = [row.sign for part in self._parts(key) for row in part.rows if row]
        added, removed = (f"{sign}{signs.count(sign)} " * (sign in signs) for sign in "+-")
        lines = Text.assemble((added, palette.good), (removed, palette.bad))
        return self._coverage(key, palette), lines, label(key)

    def words(self, key: str) -> str:
        return f"{key} {'untested' * (key in self.report.untested)}"

    def state(self, key: str) -> object:
        return key in self.report.untested

    def place(self, key: str) -> "Place":
        rows = (row for part in self._parts(key) for row in part.rows if row and row.new)
        row = min(rows, key=lambda row: row.sign == " ", default=None)
        return key.partition("::")[0], row.new if row else None

    def detail(self, key: str, palette: Palette) -> Iterator[RenderableType]:
        yield Text.assemble(self._coverage(key, palette), "  ", label(key, DIM))
        if reason := self.report.omitted.get(key):
            yield Text(f"Never sent to a model: {reason}.")
        elif key in self.report.untested:
            yield Text("No test reaches this, so no verdict here says anything about it.")
        if self.sitting.listings and (parts := self._parts(key)):
            yield heading("Change", palette)
            yield from (self.sitting.listings.diff([p], (None, None), palette) for p in parts[:20])

    def when_empty(self) -> str:
        return "Nothing has changed."

    def _parts(self, key: str) -> "list[Part]":
        return self.sitting.listings.parts_of(key) if self.sitting.listings else []

    def _coverage(self, key: str, palette: Palette) -> Text:
        if key in self.report.untested:
            return Text("✗ no test", palette.warning + BOLD)
        if key in self.report.omitted:
            return Text("· withheld", DIM)
        if is_in_test_suite(key.partition("::")[0]):
            return Text("· test code", DIM)
        is_reached = key in self.report.changed and self.report.tests
        return Text("✓ reached", palette.good) if is_reached else Text("·", DIM)
