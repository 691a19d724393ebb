"""One run on one change, for any front end."""

import math
from typing import TYPE_CHECKING

from critic_tui import events
from critic_tui.engine.analysis import Analysis, OutOfTime
from critic_tui.engine.job import Emit, Job
from critic_tui.report import Report
from critic_tui.results import Outcome, Source
from critic_tui.state import track_record
from critic_tui.state.store import StateError

if TYPE_CHECKING:
    from critic_tui.engine.live import Live, Request
    from critic_tui.model.budget import Budget
    from critic_tui.model.link import Links


class Engine:
    """`analyse` and `plan` block, and may run in a thread. Events come from the calling thread.

    A run with no model and nothing to execute never imports the live steps.
    """

    def __init__(self, job: Job, listener: Emit | None = None) -> None:
        self.job, self.listener = job, listener
        self.report = Report()

    def emit(self, event: events.Event) -> None:
        self.report.apply(event)
        if self.listener:
            self.listener(event)

    def analyse(self, deadline: float = math.inf) -> None:
        self.analysis = Analysis(self.job, self.emit, deadline)
        self.analysis.check()

    @property
    def has_work(self) -> bool:
        """Whether anything is left to do after `analyse`."""
        job, report = self.job, self.report
        return bool((report.files or report.tests) and (job.use_model or job.run or job.checks))

    def plan(self, links: "Links", budget: "Budget | None" = None) -> "Live":
        from critic_tui.engine.live import Live

        live = Live(self.analysis, self.emit, links, budget)
        if self.has_work:
            live.prepare()
        return live

    def preview(self) -> "tuple[list[Request], dict[str, str]]":
        """Return the first request of each conversation, and what would not be asked, with why."""
        from critic_tui.engine.live import Live
        from critic_tui.model.link import Links

        return Live(self.analysis, self.emit, Links(self.job.settings)).preview()

    def run(self) -> Report:
        """Do all of the job."""
        if self.begin():
            import asyncio

            asyncio.run(self.complete())
        return self.report

    def begin(self) -> bool:
        """Analyse within the deadline, and return whether there is anything to `complete`."""
        try:
            self.analyse(self.job.deadline)
        except OutOfTime as cause:
            self.emit(events.Failed(str(cause)))
            return False
        if not self.has_work:
            self.remember()
        return self.has_work

    async def complete(self) -> None:
        from critic_tui.model.link import Links

        links = Links(self.job.settings)
        live = self.plan(links)
        try:
            await live.complete()
        finally:
            live.close()
            await links.close()
        self.remember()

    def remember(self) -> None:
        """Store what `critic dismiss` and `critic stats` need."""
        report, analysis = self.report, self.analysis

        def outcomes_from(source: Source) -> dict[str, Outcome]:
            return {
                id_: known[source] for id_, known in report.by_source.items() if source in known
            }

        try:
            # Work that was thrown away must not narrow the review of whatever comes next.
            work = None if report.files else self.job.change.piece_of_work
            if work and analysis.state.read("rounds", work):
                analysis.state.delete("rounds", work)
            analysis.dismissals.offer(report.findings.values(), report.outcomes())
            predicted, ran = outcomes_from("predicted"), outcomes_from("ran")
            track_record.record(analysis.state, analysis.content, predicted, ran)
        except StateError as error:
            self.emit(events.Noted(f"This run was not saved: {error}"))
