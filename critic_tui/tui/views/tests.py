"""The related tests, with their outcomes."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from critic_tui.output.wording import cause_key, how_known
from critic_tui.report import UNJUDGED
from critic_tui.results import Outcome, place_of
from critic_tui.text import counted
from critic_tui.tui.palette import DIM, Palette, label, prose
from critic_tui.tui.sitting import Sitting
from critic_tui.tui.table import Column
from critic_tui.tui.views.view import LONGEST_OUTPUT, View, heading

if TYPE_CHECKING:
    from critic_tui.tui.listings import Place


class TestsView(View):
    title = "Tests"
    columns = (
        Column("Result", 13), Column("Confidence", 10), Column("Source", 10),
        Column("Risk", 4, optional=True), Column("Test"),
    )  # fmt: skip
    ORDERS = "failures first", "risk", "confidence", "name"

    def __init__(self, sitting: Sitting) -> None:
        super().__init__(sitting)
        self.order = self.ORDERS[0]
        self._causes: dict[object, list[str]] = {}

    def count(self) -> int:
        return len(self.report.tests)

    def has(self, key: str) -> bool:
        return key in self.report.tests

    def keys(self) -> list[str]:
        outcomes, ids = self.report.outcomes(), self.report.tests
        self._causes = {}
        for test_id, outcome in outcomes.items():
            if outcome.status == "fail":
                self._causes.setdefault(cause_key(outcome), []).append(test_id)
        if self.order == "name":
            return sorted(ids)
        if self.order == "confidence":
            return sorted(ids, key=lambda id_: _confidence(outcomes.get(id_, UNJUDGED)))
        if self.order == "risk":
            return [*ids]
        failing = [test_id for group in self._causes.values() for test_id in group]
        missing = [k for k, o in outcomes.items() if o.status == "unavailable" and not o.pending]
        return [*dict.fromkeys([*failing, *missing, *outcomes, *ids])]

    def cells(self, key: str, palette: Palette) -> Sequence[Text]:
        outcome, stale = self.report.outcome(key), self._stale(key)
        group, _, name = key.rpartition("::")
        test = Text.assemble(label(f"{group}::" * bool(group), DIM), label(name))
        risk = Text(f"{self.report.tests[key].risk:>4.0%}", DIM)
        if stale:
            return Text(palette.status(stale).plain, DIM), Text(), Text("stale", DIM), risk, test
        status = palette.status(outcome)
        if self.order == self.ORDERS[0] and key in self._same_cause(outcome)[1:]:
            status = Text("└ fail too", palette.bad)
        return status, palette.confidence(outcome), palette.source(outcome), risk, test

    def words(self, key: str) -> str:
        outcome = self.report.outcome(key)
        return f"{key} {outcome.status} {outcome.source or ''}"

    def state(self, key: str) -> object:
        outcome = self.report.outcome(key)
        return outcome, len(self._same_cause(outcome))

    def place(self, key: str) -> "Place":
        outcome, span = self.report.outcome(key), self.report.tests[key].span
        return (outcome.path, outcome.line) if outcome.path else (span.path, span.start)

    def detail(self, key: str, palette: Palette) -> Iterator[RenderableType]:
        test, outcome = self.report.tests[key], self.report.outcome(key)
        yield Text.assemble(palette.status(outcome), "  ", (how_known(outcome), DIM))
        yield prose(outcome.explanation or self._next_step(key))
        if outcome.status == "fail" and (place := place_of(outcome.path, outcome.line)):
            others = len(self._same_cause(outcome)) - 1
            shared = f", as for {counted(others, 'other test')}" * (others > 0)
            yield label(f"Cause: {place}{shared}", palette.bad)
        predicted = self.report.by_source.get(key, {}).get("predicted")
        if outcome.source == "ran" and predicted and predicted.source:
            yield Text(f"It was predicted to {predicted.status} ({predicted.confidence}).", DIM)
        yield heading("Why this test", palette)
        yield label(key, DIM)
        yield from map(prose, test.why)
        if listings := self.sitting.listings:
            guilty = outcome.path, outcome.line
            blamed = outcome.source != "ran" and listings.at(guilty, palette)
            parts = [part for part in listings.parts.values() if not part.is_test]
            named = " ".join(test.why)
            parts.sort(key=lambda part: not (part.name and part.name.rpartition(".")[2] in named))
            if blamed or parts:
                yield heading("Change", palette)
                yield blamed or listings.diff(parts, guilty, palette)
            yield heading("Test", palette)
            yield listings.source(test.span, guilty, palette)
        if outcome.output:
            yield heading("Output", palette)
            yield prose(outcome.output[-LONGEST_OUTPUT:])

    def when_empty(self) -> str:
        if not self.report.files:
            return "Nothing has changed.\n\nPress c for the staged change or the whole branch."
        if not self.report.changed and not self.report.untested:
            return "No test is affected: no code changed its meaning.\n\nPress 3 to see the change."
        return "No test reaches this change.\n\nPress 3 to see what needs one."

    def _same_cause(self, outcome: Outcome) -> list[str]:
        return self._causes.get(cause_key(outcome), []) if outcome.status == "fail" else []

    def _stale(self, key: str) -> Outcome | None:
        outcome = self.report.outcome(key)
        return self.sitting.stale.get(key) if outcome.pending or outcome is UNJUDGED else None

    def _next_step(self, key: str) -> str:
        if self._stale(key):
            return "The files have changed since it was judged. Press t to run it."
        return "Press t to run it" + (", or a to ask the model." if self.sitting.has_model else ".")


def _confidence(outcome: Outcome) -> int:
    return 101 if outcome.confidence is None else outcome.confidence
