"""What each of the paper's critics is shown, in place of the product's evidence."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from critic_tui.change.change import Change
from critic_tui.critics.evidence import Dossier, quote_test
from critic_tui.critics.excerpts import Sources
from critic_tui.evaluation.clones import Stage
from critic_tui.evaluation.views import View
from critic_tui.model.fence import fenced
from critic_tui.model.messages import Unavailable
from critic_tui.results import RelatedTest, Span

# What a critic of the whole build is asked about, as if it were one test.
BUILD = RelatedTest("the build", Span("", "", 0, 0), 1.0, ())


@dataclass
class Exhibit:
    """A candidate, and all that some critic may be shown beside it."""

    stage: Stage
    change: Change
    tests: list[RelatedTest]
    sources: Sources
    view: View

    def shown(self, test: RelatedTest) -> tuple[str, str]:
        quoted, source = quote_test(self.sources, test.span)
        return fenced("test", f"Test id: {test.id}\n{quoted}"), source


class PaperDossiers(ABC):
    def __init__(self, exhibit: Exhibit) -> None:
        self._exhibit = exhibit
        self._candidate = f"The change:\n{fenced('change', exhibit.view(exhibit.change))}"

    def prepare(self, tests: list[RelatedTest]) -> None:
        head = self._exhibit.change.head
        head.preload({test.span.path for test in self._exhibit.tests} & head.files.keys())

    @abstractmethod
    def dossier(self, test: RelatedTest, must_pass: bool) -> Dossier: ...

    def _asking(self, question: str, instructions: str, source: str = "") -> Dossier:
        return Dossier(
            self._candidate, "", question, source, instructions=(instructions, "eval_answer")
        )


class Isolated(PaperDossiers):
    def dossier(self, test: RelatedTest, must_pass: bool) -> Dossier:
        shown, source = self._exhibit.shown(test)
        question = f"The test:\n{shown}\nDoes it pass after the change?"
        return self._asking(question, "eval_isolated", source)


class Holistic(PaperDossiers):
    def dossier(self, test: RelatedTest, must_pass: bool) -> Dossier:
        if not self._exhibit.tests:
            raise Unavailable("None of the task's tests was found.")
        shown = "\n".join(self._exhibit.shown(each)[0] for each in self._exhibit.tests)
        question = f"The tests:\n{shown}\nDo all of them pass after the change?"
        return self._asking(question, "eval_holistic")


class ChangeAware(PaperDossiers):
    def dossier(self, test: RelatedTest, must_pass: bool) -> Dossier:
        gold = fenced("reference", self._exhibit.view(self._exhibit.stage.gold))
        question = f"The reference change:\n{gold}\nDoes the change do what the reference does?"
        return self._asking(question, "eval_change_aware")


class ReferenceFree(PaperDossiers):
    def dossier(self, test: RelatedTest, must_pass: bool) -> Dossier:
        if not self._exhibit.stage.task.problem_statement.strip():
            raise Unavailable("The task has no problem_statement.")
        question = "\n".join([*self._sections(), "Does the change resolve the issue?"])
        return self._asking(question, "eval_reference_free")

    def _sections(self) -> list[str]:
        return [f"The issue:\n{fenced('issue', self._exhibit.stage.task.problem_statement)}"]


class WithHints(ReferenceFree):
    def _sections(self) -> list[str]:
        hints = self._exhibit.stage.task.hints_text.strip()
        return super()._sections() + [f"Comments on it:\n{fenced('hints', hints)}"] * bool(hints)
