"""The inbox: a live row for each branch, or a matrix of rivals' tests."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType

from critic_tui.errors import UsageError
from critic_tui.output import inbox
from critic_tui.output.wording import causes, dollars, how_known, progress_of
from critic_tui.text import counted
from critic_tui.threads import in_background
from critic_tui.triage.branch import Branch, Standing, matrix, standings
from critic_tui.triage.triage import Triage
from critic_tui.tui import banner
from critic_tui.tui.browser import COMMON_KEYS, Browser
from critic_tui.tui.change_screen import ChangeScreen
from critic_tui.tui.dialogs import Confirm
from critic_tui.tui.palette import BOLD, DIM, Palette, label, palette_of, prose
from critic_tui.tui.sitting import Sitting
from critic_tui.tui.table import Column
from critic_tui.tui.views.view import heading

_WIDTHS = 3, None, 11, 11, 10, 9, 11, 8, 14, 4, 11
_ALWAYS_SHOWN = 5
_COLUMNS = [
    Column(title, width, optional=at >= _ALWAYS_SHOWN)
    for at, (title, width) in enumerate(zip(inbox.COLUMNS, _WIDTHS, strict=True))
]
_MATRIX_WIDTH, _MOST_LISTED = 13, 8


class InboxScreen(Browser):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "open", "Open", key_display="enter", tooltip="Open this branch's tests"),
        Binding("b", "copy_brief", "Copy brief", tooltip="Copy a brief of what to fix on it"),
        Binding("m", "matrix", "Matrix", tooltip="Show rivals' tests side by side, or the inbox"),
        *COMMON_KEYS,
    ]

    def __init__(self, load: Callable[[], Triage], confirmed: bool, batch: bool) -> None:
        super().__init__()
        self._load, self._confirmed, self._batch = load, confirmed, batch
        self.triage: Triage | None = None
        self.failure: str | None = None
        self.is_done = self._shows_matrix = False
        self._rows: dict[str, Standing] = {}
        self._opened: dict[Branch, ChangeScreen] = {}
        self._drawn: tuple[object, ...] = ()
        self._started, self._seconds = time.monotonic(), 0.0

    def on_mount(self) -> None:
        self.run_worker(self._judge())

    async def _judge(self) -> None:
        try:
            triage = self.triage = await in_background(self._load)
            await in_background(triage.plan)
            question = None if self._confirmed else triage.question
            if question and not await self.app.push_screen_wait(Confirm(question)):
                raise UsageError(f"{question} Nothing was sent.")
            await triage.complete(self._batch, self.tell)
        except UsageError as error:
            self.failure = str(error)
        self.is_done = True

    def redraw(self) -> None:
        triage, palette = self.triage, palette_of(self.app)
        for branch, screen in self._opened.items():
            branch.report = screen.sitting.report  # judging again makes a new one
        branches = triage.branches if triage else []
        revisions = [(id(branch.report), branch.report.revision) for branch in branches]
        state = revisions, self.is_done, self._shows_matrix, palette
        if state != self._drawn:
            self._drawn = state
            self._rows = {row.branch.ref: row for row in standings(branches)}
            self._fill_table(palette)
        elif self.is_done:
            return
        self._seconds = self._seconds if self.is_done else time.monotonic() - self._started
        done = sum(not self._is_busy(row) for row in self._rows.values())
        cost = dollars(triage.cost) if triage and triage.cost != 0 else ""
        meter = banner.meter(done, len(branches), self._seconds, cost, palette)
        title = f"{counted(len(branches), 'branch', 'es')} against {triage.base}" if triage else ""
        remark = label(self.failure, palette.bad) if self.failure else Text(inbox.ORDER)
        self.banner.update(banner.banner(banner.chip("inbox", palette), title, meter, [remark]))
        self.redraw_detail()

    def _fill_table(self, palette: Palette) -> None:
        rows = self._rows
        if not self._shows_matrix:
            self.table.show(_COLUMNS, [*rows], lambda ref: self._cells(rows[ref], palette))
            self.tabs.update(Text(" Branches, best first", DIM))
            return
        names = [Column(label(ref).plain, _MATRIX_WIDTH, optional=True) for ref in rows]

        def cells(test_id: str) -> Sequence[Text]:
            outcomes = (row.branch.report.outcome(test_id) for row in rows.values())
            return [label(test_id), *map(palette.status, outcomes)]

        self.table.show([Column("Test"), *names], [*matrix([*rows.values()])], cells)
        self.tabs.update(Text(" Tests by branch, disagreements first", DIM))

    def _is_busy(self, row: Standing) -> bool:
        branch = row.branch
        return not self.failure and (not branch.is_analysed or bool(progress_of(branch.report)))

    def _cells(self, row: Standing, palette: Palette) -> Sequence[Text]:
        cells = dict(zip(inbox.COLUMNS, map(Text, inbox.cells(row)), strict=True))
        verdict = banner.shown_verdict(row.decision, self._is_busy(row))
        cells["Verdict"] = Text(verdict, palette.verdict(verdict))
        cells["Tampering"].style = palette.bad if row.tampering else DIM
        cells["Merges"].style = palette.bad if row.branch.merges_cleanly is False else DIM
        cells["Findings"].style = palette.bad if row.required else ""
        for quiet in ("Author", "Age", "Cost"):
            cells[quiet].style = DIM
        return [*cells.values()]

    def detail_state(self) -> tuple[object, ...]:
        return self.table.selected, self._drawn

    def detail_parts(self) -> Iterable[RenderableType]:
        key, palette = self.table.selected, palette_of(self.app)
        if key is None:
            yield prose(self.failure or inbox.NOTHING * self.is_done)
        elif self._shows_matrix:
            yield label(key, BOLD)
            for ref, row in self._rows.items():
                outcome = row.branch.report.outcome(key)
                yield Text.assemble("\n", label(ref, BOLD), "  ", palette.status(outcome))
                yield prose(outcome.explanation)
        else:
            yield from self._about(self._rows[key], palette)

    def _about(self, row: Standing, palette: Palette) -> Iterable[RenderableType]:
        facts = [*zip(inbox.COLUMNS, inbox.cells(row), strict=True)][_ALWAYS_SHOWN:]
        yield label(row.branch.ref, BOLD)
        yield Text(" · ".join(f"{name.lower()} {value}" for name, value in facts), DIM)
        if not row.branch.is_analysed:
            return
        yield from map(Text, inbox.remarks(row, with_faults=False))
        for cause in causes(row.branch.report, "fail")[:_MOST_LISTED]:
            title = f"{counted(len(cause.tests), 'failing test')} ({how_known(cause.outcome)})"
            yield heading(title, palette)
            yield prose(f"{cause.place} {cause.outcome.explanation}".strip())
        if row.findings:
            yield heading("Findings", palette)
        for finding in row.findings[:_MOST_LISTED]:
            yield label(f"{finding.severity}, {finding.place}: {finding.title}")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("open", "copy_brief") and self._shows_matrix:
            return None
        return True

    def on_row_table_opened(self) -> None:
        if self._shows_matrix:
            self.detail.focus()
        else:
            self.action_open()

    def action_open(self) -> None:
        row = self._rows.get(self.table.selected or "")
        if not row or self.app.screen is not self:  # a key may come twice
            return
        branch = row.branch
        is_ready = branch.is_analysed and not self.failure  # or its answers would never come
        if branch not in self._opened and is_ready and (job := branch.job):
            sitting = Sitting(lambda _: job, branch.report, branch.budget)
            self._opened[branch] = ChangeScreen(sitting, can_switch=False)
            # An installed screen outlives going back, and so do the tests that it has started.
            self.app.install_screen(self._opened[branch], branch.ref)
        if branch in self._opened:
            self.app.push_screen(self._opened[branch])
        else:
            self.tell(self.failure or branch.report.failure or "This branch has not been read yet.")

    def action_copy_brief(self) -> None:
        if row := self._rows.get(self.table.selected or ""):
            self.copy_out(inbox.brief(row), f"the brief for {row.branch.ref}")

    def action_matrix(self) -> None:
        if self.triage and self.triage.compares:
            self._shows_matrix = not self._shows_matrix
            self.table.keys = []
            self.redraw()
            self.refresh_bindings()
        else:
            self.tell("The matrix is for rival attempts at one task. Start with --compare.")

    def action_back(self) -> None:
        if self._shows_matrix and self.table.has_focus:
            self.action_matrix()
        self.table.focus()
