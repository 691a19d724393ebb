"""The reviewer's part of a run, as one round in a piece of work."""

from dataclasses import replace

from critic_tui import events
from critic_tui.change.diff import withheld
from critic_tui.change.snapshot import Snapshot
from critic_tui.critics.briefing import Subject
from critic_tui.critics.reviewer import REVIEW, Reviewer
from critic_tui.critics.rounds import Round, checksums, round_before
from critic_tui.engine.analysis import Analysis
from critic_tui.engine.job import Emit
from critic_tui.errors import UsageError
from critic_tui.model.messages import Tokens, Unavailable, worst_case
from critic_tui.model.model import Model
from critic_tui.results import CheckResult, Review, digest
from critic_tui.settings import Settings
from critic_tui.state.store import StateError

_USUAL_OUTPUT = 3000  # tokens, thinking included
_TOOLS_AND_SCHEMA = 2000  # tokens that a request has beyond its question
_ROOM = 2  # times `evidence_tokens`: one request has to hold the whole change


class Reviewing:
    def __init__(self, analysis: Analysis, model: Model, emit: Emit) -> None:
        """Raise `Unavailable` if the change cannot be shown to a reviewer."""
        self._analysis, self.model, self._emit = analysis, model, emit
        job = analysis.job
        self._work = work = job.change.piece_of_work
        stored = analysis.state.read("rounds", work).get(work, []) if work else []
        self._task = digest(" ".join(job.task.split()))
        self._earlier = round_before([*map(Round.from_json, stored)], job.change, self._task)
        change, task = job.change, job.stated_task()
        criteria = _criteria(change.base, job.settings.criteria)
        edited = [test for test in analysis.own_impact.tests if test.edited]
        self._subject = Subject(change, task, criteria, edited, analysis.findings, [])
        self.reviewer = self._reviewer(self._subject)
        usual = Tokens(cache_write=self.reviewer.question.tokens, output=_USUAL_OUTPUT)
        emit(events.Estimated(0.0 if model.recall(self.reviewer.question) else model.cost(usual)))

    @property
    def fits_its_share(self) -> bool:
        question, budget = self.reviewer.question, self.model.budget
        worst = worst_case(question.tokens + _TOOLS_AND_SCHEMA, question.max_tokens)
        return budget.part(worst, self.model.price) <= budget.left(REVIEW)

    async def review(self, checks: list[CheckResult]) -> None:
        analysis, earlier = self._analysis, self._earlier
        if not self.model.endpoint.has_tools:
            self._emit(events.Noted("The reviewer's command has no tools: it saw only the change."))
        try:
            subject = replace(self._subject, checks=checks)
            reviewer = self._reviewer(subject) if checks else self.reviewer
            review, found = await reviewer.review(analysis.dismissals.findings())
        except Unavailable as cause:
            self._emit(events.Reviewed(Review("unavailable", str(cause))))
            return
        change = analysis.job.change
        lines = {file.path: checksums(file.new_lines) for file in change.files}
        number = earlier.number + 1 if earlier else 1
        this = Round(number, change.fingerprint, self._task, analysis.publish(found), lines)
        if analysis.job.is_round:
            repeated = tuple(sorted(this.required & earlier.required)) if earlier else ()
            review = replace(review, round=number, repeated=repeated)
            self._store([earlier, this] if earlier else [this])
        self._emit(events.Reviewed(review))

    def _reviewer(self, subject: Subject) -> Reviewer:
        room = self._analysis.job.settings.evidence_tokens * _ROOM
        return Reviewer(self.model, subject, self._earlier, room)

    def _store(self, rounds: list[Round]) -> None:
        try:
            if self._work:
                self._analysis.state.write("rounds", {self._work: [r.to_json() for r in rounds]})
        except StateError as error:
            self._emit(events.Noted(f"This round was not saved: {error}"))


def _criteria(base: Snapshot, path: str) -> str:
    if path in base.files and not withheld(base, path):
        return base.text(path).strip()
    if path != Settings.criteria:
        raise UsageError(
            f"the criteria file {path} is not in the base. Commit it, or mend the path."
        )
    return ""
