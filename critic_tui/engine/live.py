"""The steps that take time, side by side: critics, reviewer, test runs and checks."""

import asyncio
import math
import time
from collections.abc import Awaitable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from critic_tui import events
from critic_tui.change.paths import is_secret
from critic_tui.critics.panel import FIRST_LOOKS, SECOND_LOOKS
from critic_tui.critics.plan import Plan
from critic_tui.critics.reviewer import REVIEW
from critic_tui.engine.analysis import Analysis
from critic_tui.engine.job import Emit
from critic_tui.engine.judging import Judging
from critic_tui.engine.reviewing import Reviewing
from critic_tui.model.budget import Budget
from critic_tui.model.endpoint import NO_MODEL, Endpoint, critics_endpoint, reviewer_endpoint
from critic_tui.model.link import Links
from critic_tui.model.messages import Question, Tokens, Unavailable
from critic_tui.model.model import Model
from critic_tui.report import AWAITED
from critic_tui.results import CheckResult, Finding, Outcome, RelatedTest, Review, finding_id
from critic_tui.settings import Settings
from critic_tui.threads import in_background

if TYPE_CHECKING:
    from critic_tui.runner.runner import Runner

Request = tuple[str, Model, Question[Any]]  # with a title
_SHARES = {FIRST_LOOKS: 0.55, SECOND_LOOKS: 0.2, REVIEW: 0.25}


def new_budget(settings: Settings, emit: Emit, with_review: bool) -> Budget:
    def on_spent(tokens: Tokens, dollars: float | None) -> None:
        emit(events.Spent(tokens.prompt, tokens.cache_read, tokens.output, dollars))

    weights = {name: w for name, w in _SHARES.items() if with_review or name != REVIEW}
    return Budget(settings.budget, settings.token_cap, weights, on_spent)


class Live:
    def __init__(
        self, analysis: Analysis, emit: Emit, links: Links, budget: Budget | None = None
    ) -> None:
        """A *budget* is given where several runs share one."""
        self._analysis, self._job, self._emit, self._links = analysis, analysis.job, emit, links
        self._runners: dict[bool, Runner] = {}
        self._models: list[Model] = []
        self._critics_done = asyncio.Event()
        self.plan = Plan()
        self.reviewing: Reviewing | None = None
        self.budget = budget or new_budget(self._job.settings, emit, self._wants_review)

    @cached_property
    def judging(self) -> Judging:
        model = self._model(critics_endpoint(self._job.settings), for_tests=True)
        return Judging(self._analysis, model, self._emit)

    def prepare(self) -> None:
        """Fix the plan and announce every answer that is due, before any is asked for."""
        job, analysis = self._job, self._analysis
        tests = analysis.chosen(analysis.settled) if job.use_model else []
        if tests and self._is_usable(critics_endpoint(job.settings)):
            self.plan = self.judging.plan(tests)
        elif tests and not job.run:
            missing = Outcome("unavailable", explanation=NO_MODEL)
            self._emit(events.Judged("predicted", {test.id: missing for test in tests}))
        if self._wants_review:
            if self._is_usable(reviewer_endpoint(job.settings)):
                self._emit(events.Reviewed(self._prepare_review()))
            elif not job.run:
                self._emit(events.Reviewed(Review("unavailable", NO_MODEL)))
        for command in job.checks:
            self._emit(events.Checked(CheckResult(command)))

    def preview(self) -> tuple[list[Request], dict[str, str]]:
        job, analysis = self._job, self._analysis
        plan = self.judging.plan(analysis.chosen(analysis.settled) if job.use_model else [])
        model = self.judging.model
        model.expect(case.first_look for case in plan.cases)
        requests: list[Request] = [(c.test.id, model, c.first_look) for c in plan.cases]
        if self._wants_review:
            review = self._prepare_review()
            if ready := self.reviewing:
                requests.append(("the review", ready.model, ready.reviewer.question))
            else:
                plan.refused["the review"] = review.summary
        return requests, plan.refused

    async def complete(self) -> None:
        steps = [self._judge(), self._check_and_review()]
        if self._job.run:
            steps.append(self.run_tests(self.runnable(), self._job.deadline))
        await together(*steps)

    def first_looks(self) -> list[tuple[Model, Question[Any]]]:
        return [(self.judging.model, case.first_look) for case in self.plan.cases]

    def restart_clock(self) -> None:
        """Count the deadline from now, for work that had to wait its turn or was asked for late."""
        self._job = replace(self._job, started=time.monotonic())
        for model in self._models:
            model.deadline = self._job.deadline

    def runnable(self) -> list[RelatedTest]:
        settled = self._analysis.settled
        return self._analysis.chosen(id_ for id_ in settled if settled[id_].status == "skipped")

    async def judge_more(self, tests: list[RelatedTest], afresh: bool) -> None:
        """Judge on request, with what is left of the budget."""
        model = self.judging.model
        self.restart_clock()
        model.use_cache = self._job.settings.cache and not afresh
        plan = await in_background(lambda: self.judging.plan(tests))
        await self.judging.judge(plan, hand_over=False)

    async def run_tests(self, tests: list[RelatedTest], deadline: float = math.inf) -> None:
        def publish(outcomes: dict[str, Outcome]) -> None:
            self._emit(events.Judged("ran", outcomes))

        if ids := [test.id for test in tests]:
            publish(dict.fromkeys(ids, AWAITED))
            runner = self._runner(for_tests=True)
            await runner.run_tests(ids, self._analysis.must_pass, deadline, publish)

    def release(self) -> None:
        """Let go of the index, which the planned requests no longer need."""
        vars(self._analysis).pop("own_impact", None)
        del self._analysis.impact
        if self.plan.cases or self.plan.refused:
            self.judging.release()

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()

    @cached_property
    def _wants_review(self) -> bool:
        """Comments or layout alone are worth no request, unless there is a task to meet."""
        job, impact = self._job, self._analysis.own_impact
        files = [file for file in job.change.files if not is_secret(file.path)]
        beyond_python = any(not f.path.endswith(".py") or f.status != "modified" for f in files)
        has_substance = job.task or beyond_python or impact.changed or self._analysis.findings
        shown = any(not file.omitted for file in files)
        return bool(job.use_model and job.settings.review and shown and has_substance)

    def _prepare_review(self) -> Review:
        model = self._model(reviewer_endpoint(self._job.settings), for_tests=False)
        try:
            self.reviewing = Reviewing(self._analysis, model, self._emit)
        except Unavailable as cause:
            return Review("unavailable", str(cause))
        return Review("pending")

    def _is_usable(self, endpoint: Endpoint) -> bool:
        if not endpoint.credentials and self._job.run:
            self._emit(events.Noted(NO_MODEL))
        return endpoint.credentials is not None

    async def _judge(self) -> None:
        if self.plan.cases:
            await self.judging.judge(self.plan, hand_over=True)
        self.budget.close(FIRST_LOOKS)
        self.budget.close(SECOND_LOOKS)
        self._critics_done.set()

    async def _check_and_review(self) -> None:
        # One at a time: two commands may write to the same files.
        results = [await self._check(command) for command in self._job.checks]
        if self.reviewing:
            if not self.reviewing.fits_its_share:
                await self._critics_done.wait()  # and so leave it the rest of theirs
            await self.reviewing.review(results)
            self.budget.close(REVIEW)

    async def _check(self, command: str) -> CheckResult:
        result = await self._runner(for_tests=False).run_check(command, self._job.deadline)
        self._emit(events.Checked(result))
        if result.passed is False:
            title = f"`{command}` failed: {result.ending}"
            id_ = finding_id("command", command)
            red = Finding(id_, "check", "required", None, None, title, result.output, "command")
            self._emit(events.Found([red]))
        return result

    def _runner(self, for_tests: bool) -> "Runner":
        from critic_tui.runner.runner import Runner

        held_out = for_tests and self._analysis.judged is not self._job.change
        if held_out not in self._runners:
            change = self._analysis.judged if held_out else self._job.change
            self._runners[held_out] = Runner(change, self._job.settings)
        return self._runners[held_out]

    def _model(self, endpoint: Endpoint, for_tests: bool) -> Model:
        change = self._analysis.judged if for_tests else self._job.change
        model = Model(self._links.to(endpoint), change, self.budget, self._job.settings.cache)
        model.deadline = self._job.deadline
        self._models.append(model)
        return model


async def together(*steps: Awaitable[None]) -> None:
    """Await all; if one raises, stop the rest and raise that error as it is."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
