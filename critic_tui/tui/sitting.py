"""The runs behind one screen, under one budget. The engine is imported after the first paint."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from critic_tui import events
from critic_tui.errors import UsageError
from critic_tui.report import UNJUDGED, Report
from critic_tui.results import Outcome, RelatedTest, Source
from critic_tui.threads import in_background

if TYPE_CHECKING:
    from critic_tui.engine.engine import Engine
    from critic_tui.engine.job import Job
    from critic_tui.engine.live import Live
    from critic_tui.model.budget import Budget
    from critic_tui.model.link import Links
    from critic_tui.tui.listings import Listings

Load = Callable[[dict[str, Any]], "Job"]
# A cancelled analysis runs on in its thread, and shares the index with the next.
_analysing = threading.Lock()


class Sitting:
    def __init__(
        self, load: Load, report: Report | None = None, budget: "Budget | None" = None
    ) -> None:
        """*report* is that of an earlier run, to be shown without asking anything again."""
        self._load, self.selection = load, dict[str, Any]()
        self.report = report or Report()
        self.stale: dict[str, Outcome] = {}
        self.job: Job | None = None  # the latest that could be loaded
        self.has_job = asyncio.Event()
        self.engine: Engine | None = None
        self.listings: Listings | None = None
        self.is_planned = report is not None
        self.is_outdated = False
        self.has_model = False
        self.started = time.monotonic()
        self._has_begun = report is not None
        self._queue: deque[events.Event] = deque()
        self._claimed: set[tuple[Source, str]] = set()
        self._live: Live | None = None
        self._links: Links | None = None
        self._budget = budget

    def drain(self) -> None:
        """Fold the events that have come, on the screen's own thread."""
        while self._queue:
            self.report.apply(self._queue.popleft())

    async def load(self) -> "Job":
        return await in_background(lambda: self._load(self.selection))

    async def start(self, job: "Job | None" = None) -> None:
        """Judge the change as it is now. The earlier outcomes stay in view, as stale."""
        self._close_run()
        self.drain()
        is_first, self._has_begun = not self._has_begun, True
        earlier, usage = self.report, self.report.usage
        self.stale |= {
            id_: o for id_, o in earlier.outcomes().items() if o.source and not o.pending
        }
        usage.estimate_usd = usage.cost_usd
        # The rows stay in place while the new ranking is made, and the bill runs on.
        self.report = Report(earlier.title, earlier.files, tests=earlier.tests, usage=usage)
        self._queue = queue = deque[events.Event]()
        self.is_planned = self.is_outdated = False
        self.started = time.monotonic()
        try:
            job = replace(job or await self.load(), is_round=is_first)
            engine, live = await self._open(job, queue.append, plan=True)
            self.is_planned = True
            if engine.has_work:
                await live.complete()
            engine.remember()
        except UsageError as error:
            queue.append(events.Failed(str(error)))
            self.is_planned = True

    async def resume(self, content: str | None) -> None:
        """Get ready to act on a stored report, if its files are still as they were."""
        try:
            engine, _ = await self._open(await self.load(), lambda _: None, plan=False)
            self.is_outdated = content not in (None, engine.analysis.content)
            engine.listener = self._queue.append
        except UsageError:
            self.is_outdated = True
        if self.is_outdated:
            self.engine = self._live = self.listings = None

    async def _open(
        self, job: "Job", listener: Callable[[events.Event], None], plan: bool
    ) -> tuple["Engine", "Live"]:
        def open_engine() -> tuple["Engine", "Live", "Listings", bool]:
            from critic_tui.engine.engine import Engine
            from critic_tui.engine.live import Live, new_budget
            from critic_tui.model.endpoint import critics_endpoint, reviewer_endpoint
            from critic_tui.model.link import Links

            endpoints = critics_endpoint(job.settings), reviewer_endpoint(job.settings)
            has_model = job.use_model and any(endpoint.credentials for endpoint in endpoints)
            engine = Engine(replace(job, use_model=has_model), listener)
            with _analysing:
                engine.analyse()
                links = self._links = self._links or Links(job.settings)
                budget = self._budget = self._budget or new_budget(
                    job.settings, lambda event: self._queue.append(event), job.settings.review
                )
                live = (
                    engine.plan(links, budget)
                    if plan
                    else Live(engine.analysis, engine.emit, links, budget)
                )
            from critic_tui.tui.listings import Listings

            return engine, live, Listings(job.change, engine.analysis.judged), has_model

        self.job = job
        self.has_job.set()
        self.engine, self._live, self.listings, self.has_model = await in_background(open_engine)
        return self.engine, self._live

    @property
    def can_act(self) -> bool:
        return self._live is not None

    def suspects(self) -> list[RelatedTest]:
        """Return what is worth running: failures and doubts not yet run, or else the top tests."""
        _, live = self._ready()
        doubted = [
            self.report.tests[test_id]
            for test_id, outcome in self.report.outcomes().items()
            if outcome.source != "ran"
            and not outcome.pending
            and (outcome.status in ("fail", "unavailable") or outcome.unconfirmed)
        ]
        return self._free("ran", doubted[: self._cap] or live.runnable())

    def next_unjudged(self) -> list[RelatedTest]:
        known = self.report.by_source
        unjudged = [test for test in self.report.tests.values() if test.id not in known]
        return self._free("predicted", unjudged)[: self._cap]

    async def run(self, tests: list[RelatedTest]) -> None:
        (engine, live), self.started = self._ready(), time.monotonic()
        with self._claiming("ran", tests) as claimed:
            await live.run_tests(claimed)
        engine.remember()

    async def judge(self, tests: list[RelatedTest], afresh: bool) -> None:
        (engine, live), self.started = self._ready(), time.monotonic()
        with self._claiming("predicted", tests) as claimed:
            if claimed:
                await live.judge_more(claimed, afresh)
        engine.remember()

    def set_dismissed(self, id_: str, reason: str | None) -> None:
        """Dismiss a finding or a predicted failure; with no reason, take that back."""
        analysis = self._ready()[0].analysis
        if reason:
            analysis.dismissals.offer(self.report.findings.values(), self.report.outcomes())
            analysis.dismissals.add(id_, reason)
        else:
            analysis.dismissals.undo(id_)
        if id_ in self.report.findings:
            analysis.publish([self.report.findings[id_]])

    async def close(self) -> None:
        self._close_run()
        if self._links:
            await self._links.close()

    @property
    def _cap(self) -> int:
        return self._ready()[0].job.settings.max_tests or 1

    def _ready(self) -> tuple["Engine", "Live"]:
        """A new run may have begun between a key and its work."""
        if not (self.engine and self._live):
            raise UsageError("The change is being read again. Try once that is done.")
        return self.engine, self._live

    def _free(self, source: Source, tests: list[RelatedTest]) -> list[RelatedTest]:
        """Return those of *tests* that are not waiting for an outcome from *source*."""

        def is_waiting(test_id: str) -> bool:
            outcome = self.report.by_source.get(test_id, {}).get(source, UNJUDGED)
            return outcome.pending or (source, test_id) in self._claimed

        return [test for test in tests if not is_waiting(test.id)]

    @contextmanager
    def _claiming(self, source: Source, tests: list[RelatedTest]) -> Iterator[list[RelatedTest]]:
        """The report shows work late, and a key pressed twice must not pay for it twice."""
        tests = self._free(source, tests)
        claims = {(source, test.id) for test in tests}
        self._claimed |= claims
        try:
            yield tests
        finally:
            self.drain()
            self._claimed -= claims

    def _close_run(self) -> None:
        if self._live:
            self._live.close()
        self._live = None
