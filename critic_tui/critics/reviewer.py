"""The refuting reviewer. Code, not the model, checks its evidence and keeps it in scope."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from critic_tui.critics.briefing import Briefing, Subject
from critic_tui.critics.quotes import locate
from critic_tui.critics.rounds import Round, with_lasting_ids
from critic_tui.model.messages import Question
from critic_tui.model.model import Model
from critic_tui.resources import prompt
from critic_tui.results import Finding, Review

REVIEW = "review"
_MAX_TOKENS, _TURNS = 8000, 40


class Objection(TypedDict):
    title: str
    evidence: str
    path: NotRequired[str | None]
    line: NotRequired[int | None]
    severity: Literal["required", "advisory"]
    id: NotRequired[str | None]


class Assessment(TypedDict):
    summary: str
    findings: list[Objection]
    verdict: Literal["pass", "fix"]


class Reviewer:
    def __init__(self, model: Model, subject: Subject, earlier: Round | None, tokens: int) -> None:
        self._model, self._subject, self._earlier = model, subject, earlier
        self._briefing = Briefing(subject, earlier, tokens)
        tools = model.endpoint.has_tools
        self.question = Question(
            prompt("reviewer"), self._briefing.blocks(), Assessment, _MAX_TOKENS,
            _TURNS if tools else 2, tools,
        )  # fmt: skip

    async def review(self, dismissed: list[Finding]) -> tuple[Review, list[Finding]]:
        """Return the review and its findings, or raise `Unavailable`."""
        answer = self._model.recall(self.question)
        if answer is None or self._fault_in(answer):
            answer = await self._model.ask(self.question, REVIEW, self._fault_in)
        earlier = self._earlier.findings if self._earlier else []
        found = [finding for item in answer["findings"] if (finding := self._verified(item))]
        earlier_ids = {finding.id for finding in earlier}
        findings = [
            finding
            if finding.id in earlier_ids or self._briefing.is_in_scope(finding)
            else replace(finding, severity="advisory")
            for finding in with_lasting_ids(found, [*earlier, *dismissed])
        ]
        left_out = tuple(self._briefing.left_out)
        return Review("done", answer["summary"], left_out=left_out), findings

    def _fault_in(self, answer: Assessment) -> str | None:
        for objection in answer["findings"]:
            if not self._verified(objection):
                return f"the evidence for {objection['title']!r} is not a quotation of the work"
        is_required = any(objection["severity"] == "required" for objection in answer["findings"])
        if answer["verdict"] == "fix" and not is_required:
            return "the verdict is fix, yet no finding is required"
        return None

    def _verified(self, objection: Objection) -> Finding | None:
        """Return the finding at the place where its evidence really is, if it is anywhere."""
        evidence = objection["evidence"]
        for path, is_current, text in self._texts(objection.get("path")):
            if line := locate(evidence, text, objection.get("line")):
                return Finding(
                    objection.get("id") or "", "reviewer", objection["severity"], path,
                    line if is_current else None, objection["title"], evidence,
                )  # fmt: skip
        return None

    def _texts(self, claimed: str | None) -> Iterator[tuple[str | None, bool, str]]:
        change, toolbox = self._subject.change, self._model.toolbox
        if claimed:
            yield claimed, True, toolbox.text(claimed) or ""
            yield claimed, False, toolbox.text(claimed, before=True) or ""
        yield None, False, self._subject.task
        for file in change.files:
            if not file.omitted:
                yield file.path, True, file.new_text
                yield file.path, False, f"{file.old_text}\n{file.new_text}"
        in_change = claimed if claimed in {file.path for file in change.files} else None
        yield in_change, False, self._briefing.facts
