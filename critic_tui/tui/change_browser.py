"""One change: its tests, findings and changed code, filling in as answers come."""

import time
from collections.abc import Iterable

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input

from critic_tui.gate import decide
from critic_tui.output.wording import progress_of, search_of
from critic_tui.tui import banner
from critic_tui.tui.browser import COMMON_KEYS, Browser
from critic_tui.tui.palette import Palette, palette_of, prose
from critic_tui.tui.sitting import Sitting
from critic_tui.tui.views.changes import ChangesView
from critic_tui.tui.views.findings import FindingsView
from critic_tui.tui.views.tests import TestsView
from critic_tui.tui.views.view import View

_NO_MODEL = "For predictions, set ANTHROPIC_API_KEY."
_OUTDATED = "The files have changed since this run. Press u to judge them as they are."


class ChangeBrowser(Browser):
    """Shows a sitting. The keys that act on it are `ChangeScreen`'s."""

    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self.sitting = sitting
        self.tests = TestsView(sitting)
        self.views: list[View] = [self.tests, FindingsView(sitting), ChangesView(sitting)]
        self.view = self.views[0]
        self.filter = ""
        self._drawn: tuple[object, ...] = ()
        self._remarks: list[Text] = []
        self._tabs_line = Content()
        self._heights: list[int] = []
        self._usable: tuple[object, ...] = ()
        self._verdict, self._progress, self._is_busy = "working", (0, 0), True
        self._seconds: float | None = None

    def redraw(self) -> None:
        sitting, palette = self.sitting, palette_of(self.app)
        sitting.drain()
        report = sitting.report
        state = (
            id(report), report.revision, sitting.is_planned, sitting.is_outdated, sitting.listings,
            self.view, self.filter, self.tests.order, palette,
        )  # fmt: skip
        is_new, was_busy = state != self._drawn, self._is_busy
        if is_new:
            self._drawn = state
            self._summarise(palette)
            self._fill_table(palette)
        if self._is_busy or (was_busy and self._seconds is not None):
            self._seconds = time.monotonic() - sitting.started
        if is_new or self._is_busy:
            cost = banner.cost_of(report.usage, self._is_busy)
            meter = banner.meter(*self._progress, self._seconds, cost, palette)
            chip = banner.chip(self._verdict, palette)
            drawn = banner.banner(chip, report.title or "critic", meter, self._remarks)
            heights = [
                len(line.wrap(self.app.console, max(1, self.size.width - 2)))
                for line in self._remarks
            ]
            self.banner.update(drawn, layout=heights != self._heights)
            self._heights = heights
        self.redraw_detail()

    def _summarise(self, palette: Palette) -> None:
        sitting, report = self.sitting, self.sitting.report
        decision = decide(report)
        self._is_busy = not sitting.is_planned or bool(progress_of(report))
        self._verdict = banner.shown_verdict(decision, self._is_busy)
        self._progress = report.progress()
        self._remarks = banner.remarks(report, decision, self._is_busy, palette)
        if not (report.is_ranked or report.failure):
            self._remarks = [Text(f"{search_of(report).capitalize()}…")]
        elif sitting.is_outdated:
            self._remarks[1:] = [Text(_OUTDATED, palette.warning)]
        elif sitting.can_act and not sitting.has_model and report.tests:
            has_run = any("ran" in known for known in report.by_source.values())
            advice = _NO_MODEL + " Press r to run the top tests." * (not has_run)
            self._remarks[1:] = self._remarks[1:] or [Text(advice, palette.warning)]

    def _fill_table(self, palette: Palette) -> None:
        view, wanted = self.view, self.filter.lower().split()
        keys = view.keys()
        if wanted:
            keys = [key for key in keys if all(word in view.words(key).lower() for word in wanted)]
        self.table.show(
            view.columns, keys, lambda key: view.cells(key, palette) if view.has(key) else ()
        )
        tabs = [
            Content.styled(
                f" {at + 1} {each.title} ({each.count():,}) ",
                f"@click=screen.view({at}) " + "bold reverse" * (each is view),
            )
            for at, each in enumerate(self.views)
        ]
        notes = [f"{len(keys):,} match “{self.filter}”"] * bool(wanted)
        notes += [f"by {self.tests.order}"] * (view is self.tests)
        line = Content(" ").join([*tabs, Content.styled("  " + ", ".join(notes), "dim")])
        if not line.is_same(self._tabs_line):
            self._tabs_line = line
            self.tabs.update(line, layout=False)
        # Redrawing the footer is slow, so it waits until a key's use has changed.
        if (usable := (view, bool(keys), self.sitting.can_act)) != self._usable:
            self._usable = usable
            self.refresh_bindings()

    def detail_state(self) -> tuple[object, ...]:
        key, report = self.table.selected, self.sitting.report
        state = (
            self.view.state(key) if key and self.view.has(key) else (report.revision, self.filter)
        )
        return key, self.view, state, self.sitting.listings

    def detail_parts(self) -> Iterable[RenderableType]:
        key, report = self.table.selected, self.sitting.report
        if key and self.view.has(key):
            return self.view.detail(key, palette_of(self.app))
        if report.failure:
            return [prose(f"{report.failure}\n\nPress u to try again.")]
        if self.filter:
            return [Text("Nothing matches. Press esc to clear the filter.")]
        return [prose(self.view.when_empty())] if report.is_ranked else []

    def action_view(self, number: int) -> None:
        if self.views[number] is not self.view:
            self.view.cursor, self.view = self.table.cursor, self.views[number]
            self.table.keys, self.table.cursor = [], self.view.cursor
            self.redraw()
        self.table.focus().call_after_refresh(self.table.reveal)

    def action_sort(self) -> None:
        orders = TestsView.ORDERS
        self.tests.order = orders[(orders.index(self.tests.order) + 1) % len(orders)]
        self.redraw()

    async def action_filter(self) -> None:
        if not self.query(Input):
            box = Input(
                self.filter, "Words that rows must hold, such as fail or a name", compact=True
            )
            await self.mount(box, after=self.tabs)
        self.set_focus(self.query_one(Input))

    def on_input_changed(self, event: Input.Changed) -> None:
        self.filter = event.value
        self.redraw()

    def on_input_submitted(self) -> None:
        self.table.focus()
        self.query(Input).remove()

    def on_row_table_opened(self) -> None:
        self.detail.focus()
        self.add_class("reading")

    def action_back(self) -> None:
        if self.detail.has_focus or self.has_class("reading"):
            self.remove_class("reading")
        elif self.filter or self.query(Input):
            self.filter = ""
            self.query(Input).remove()
        elif self.app.screen is self and len(self.app.screen_stack) > 1:
            self.dismiss()
        self.table.focus()


VIEW_KEYS = (
    Binding("1", "view(0)", "Tests", show=False, tooltip="The tests"),
    Binding("2", "view(1)", "Findings", show=False, tooltip="The findings of checks and reviewer"),
    Binding("3", "view(2)", "Changes", show=False, tooltip="What changed, and what has no test"),
    Binding("slash", "filter", "Filter", key_display="/", tooltip="Filter the rows"),
    Binding("s", "sort", "Sort", show=False, tooltip="Sort by failures, risk, confidence or name"),
    *COMMON_KEYS,
)
