"""The per-test critics' part of a run."""

from collections.abc import Iterable
from functools import cached_property

from critic_tui import events
from critic_tui.critics.evidence import Dossiers, Evidence
from critic_tui.critics.judgement import Case
from critic_tui.critics.panel import FIRST_LOOKS, Panel
from critic_tui.critics.plan import Plan, make_plan
from critic_tui.engine.analysis import Analysis
from critic_tui.engine.job import Emit
from critic_tui.model.model import Model
from critic_tui.report import AWAITED
from critic_tui.results import Outcome, RelatedTest
from critic_tui.text import counted


class Judging:
    def __init__(self, analysis: Analysis, model: Model, emit: Emit) -> None:
        self._analysis, self.model, self._emit = analysis, model, emit
        self._variation = analysis.job.variation

    @cached_property
    def _evidence(self) -> Dossiers:
        if self._variation.dossiers:
            return self._variation.dossiers(self.model.toolbox)
        analysis = self._analysis
        tokens = analysis.job.settings.evidence_tokens
        return Evidence(analysis.judged, analysis.impact, self.model.toolbox, tokens)

    def plan(self, tests: list[RelatedTest]) -> Plan:
        if not tests:
            return Plan(estimate=0.0)
        must_pass, is_whole = self._analysis.must_pass, self._variation.plans_all
        plan = make_plan(tests, must_pass, self._evidence, self.model, is_whole)
        self._emit(events.Estimated(plan.estimate))
        if plan.dropped:
            left = counted(plan.dropped, "more test")
            self._emit(events.Noted(f"The budget does not cover {left}. Raise --budget."))
        if plan.withheld:
            unseen = counted(plan.withheld, "test")
            self._emit(events.Noted(f"Only withheld files bear on {unseen}. Use --run for those."))
        if not self.model.endpoint.has_tools:
            self._emit(events.Noted("The model command has no tools, so there is no second look."))
        refused = {
            id_: Outcome("unavailable", explanation=why) for id_, why in plan.refused.items()
        }
        awaited = {case.test.id: AWAITED for case in plan.cases}
        self._emit(events.Judged("predicted", refused | awaited))
        return plan

    async def judge(self, plan: Plan, hand_over: bool) -> None:
        """With *hand_over*, what the first looks leave of their share goes to the others."""

        def on_first_looks_done() -> None:
            if hand_over:
                self.model.budget.close(FIRST_LOOKS)

        settings = self._analysis.job.settings
        panel = Panel(self.model, settings, self._publish, self._variation.looks_twice)
        await panel.judge([*self._undismissed(plan.cases)], on_first_looks_done)

    def release(self) -> None:
        del self._evidence

    def _undismissed(self, cases: list[Case]) -> Iterable[Case]:
        for case in cases:
            reason = self._analysis.dismissals.reason(case.test.id, case.dossier.key)
            if reason is None:
                yield case
            else:
                explanation = f"Its predicted failure is dismissed: {reason}"
                self._publish(
                    case.test.id, Outcome("unjudged", None, None, explanation, dismissed=reason)
                )

    def _publish(self, test_id: str, outcome: Outcome) -> None:
        self._emit(events.Judged("predicted", {test_id: outcome}))
