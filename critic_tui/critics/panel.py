"""The per-test critics: a first look at each test, and a second where it matters."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from critic_tui.critics.judgement import (
    Case,
    Prediction,
    fault_in,
    needs_second_look,
    with_confidence_rule,
)
from critic_tui.model.messages import Exhausted, Unavailable
from critic_tui.model.model import Model
from critic_tui.results import Outcome
from critic_tui.settings import Settings
from critic_tui.text import lines_of

FIRST_LOOKS, SECOND_LOOKS = "first looks", "second looks"
Cause = tuple[str, int] | str


class Panel:
    def __init__(
        self,
        model: Model,
        settings: Settings,
        on_outcome: Callable[[str, Outcome], None],
        looks_twice: bool = True,
    ) -> None:
        self._looks_twice = looks_twice
        self._model, self._settings, self._on_outcome = model, settings, on_outcome
        self._confirmed: set[Cause] = set()
        self._examined: dict[Cause, asyncio.Event] = {}
        self._first_looks_left = 0

    async def judge(self, cases: list[Case], on_first_looks_done: Callable[[], None]) -> None:
        model = self._model
        model.expect(case.first_look for case in cases)
        # What is stored comes first, so that a cause confirmed before is not examined again.
        known = [(case, *self._recall(case)) for case in cases]
        self._first_looks_left += len(cases)
        await asyncio.gather(*(self._judge(*item, on_first_looks_done) for item in known))

    def _is_doubted(self, first: Prediction) -> bool:
        return self._looks_twice and needs_second_look(first, self._settings)

    def _recall(self, case: Case) -> tuple[Prediction | None, Prediction | None]:
        first = self._model.recall(case.first_look)
        if not (first and self._is_doubted(first)):
            return first, None
        second = self._model.recall(case.second_look(first))
        if second:
            self._note_confirmation(first, second)
        return first, second

    async def _judge(
        self,
        case: Case,
        first: Prediction | None,
        second: Prediction | None,
        on_first_looks_done: Callable[[], None],
    ) -> None:
        try:
            try:
                first = first or await self._model.ask(case.first_look, FIRST_LOOKS, fault_in)
            finally:
                self._first_looks_left -= 1
                if not self._first_looks_left:
                    on_first_looks_done()
            outcome = (
                self._outcome(case, second, True) if second else await self._settle(case, first)
            )
        except Unavailable as cause:
            outcome = Outcome("unavailable", explanation=str(cause))
        outcome = with_confidence_rule(outcome, case.dossier.source, self._settings)
        self._on_outcome(case.test.id, outcome)

    async def _settle(self, case: Case, first: Prediction) -> Outcome:
        outcome = self._outcome(case, first)
        if not self._is_doubted(first):
            return outcome
        unconfirmed = replace(outcome, unconfirmed=True)
        endpoint = self._model.endpoint
        if not (endpoint.has_tools and endpoint.credentials):  # a first answer may be imported
            return unconfirmed
        self._on_outcome(case.test.id, replace(unconfirmed, pending=True))
        try:
            second = await self._look_again(case, first)
        except Unavailable as cause:
            if first["verdict"] == "pass" and not isinstance(cause, Exhausted):
                raise
            return unconfirmed
        return self._outcome(case, second, True) if second else outcome

    async def _look_again(self, case: Case, first: Prediction) -> Prediction | None:
        """Return the second answer, or None if another test's has confirmed the same cause."""
        examined = asyncio.Event()
        if first["verdict"] == "fail":
            cause = self._cause(first)
            if cause not in self._confirmed:
                earlier = self._examined.setdefault(cause, examined)
                if earlier is not examined:
                    await earlier.wait()
            if cause in self._confirmed:
                return None
        try:
            second = await self._model.ask(case.second_look(first), SECOND_LOOKS, fault_in)
            self._note_confirmation(first, second)
            return second
        finally:
            examined.set()

    def _note_confirmation(self, first: Prediction, second: Prediction) -> None:
        both_fail = first["verdict"] == second["verdict"] == "fail"
        if both_fail and not second.get("fails_without_change"):
            self._confirmed.add(self._cause(first if not self._place(second) else second))

    def _cause(self, prediction: Prediction) -> Cause:
        return self._place(prediction) or prediction["explanation"]

    def _place(self, prediction: Prediction) -> tuple[str, int] | None:
        """Return the line that a failure cites, if there is such a line."""
        path, line = prediction.get("cause_path"), prediction.get("cause_line")
        if prediction["verdict"] == "pass" or not (path and line):
            return None
        text = self._model.toolbox.text(path) or self._model.toolbox.text(path, before=True)
        return (path, line) if text and 0 < line <= len(lines_of(text)) + 1 else None

    def _outcome(self, case: Case, prediction: Prediction, is_second: bool = False) -> Outcome:
        path, line = self._place(prediction) or (None, None)
        outcome = Outcome(
            prediction["verdict"], "predicted", prediction["confidence"],
            prediction["explanation"], path, line, evidence_key=case.dossier.key,
        )  # fmt: skip
        excused = is_second and prediction.get("fails_without_change") and not case.must_pass
        is_sure = prediction["confidence"] > self._settings.low_confidence
        if excused and is_sure and outcome.status == "fail":
            return replace(outcome, status="already_failing")
        return outcome
