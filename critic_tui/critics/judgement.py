"""The questions put about one test, and how an answer becomes its outcome."""

from dataclasses import dataclass, replace
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from critic_tui.critics.evidence import Dossier
from critic_tui.model.fence import fenced
from critic_tui.model.messages import Question
from critic_tui.resources import prompt
from critic_tui.results import Outcome, RelatedTest
from critic_tui.settings import Settings
from critic_tui.text import lines_of

_MAX_TOKENS = 3000  # thinking counts too
_SECOND_LOOK_TURNS = 8


class Prediction(TypedDict):
    explanation: str
    verdict: Literal["pass", "fail"]
    confidence: int
    cause_path: NotRequired[str | None]
    cause_line: NotRequired[int | None]
    fails_without_change: NotRequired[bool | None]


def fault_in(prediction: Prediction) -> str | None:
    if 0 <= prediction["confidence"] <= 100:
        return None
    return f"confidence {prediction['confidence']} is not between 0 and 100"


@dataclass(frozen=True)
class Case:
    test: RelatedTest
    dossier: Dossier
    must_pass: bool

    @property
    def first_look(self) -> Question[Prediction]:
        system = "\n\n".join(map(prompt, self.dossier.instructions))
        return Question(system, self.dossier.blocks, Prediction, _MAX_TOKENS)

    def second_look(self, first: Prediction) -> Question[Prediction]:
        said = f"{first['verdict']}, confidence {first['confidence']}: {first['explanation']}"
        *before, test = self.dossier.blocks
        blocks = (*before, f"The first look:\n{fenced('first look', said)}", test)
        system = f"{self.first_look.system}\n\n{prompt('second_look')}"
        return Question(system, blocks, Prediction, _MAX_TOKENS, _SECOND_LOOK_TURNS, tools=True)


def needs_second_look(first: Prediction, settings: Settings) -> bool:
    return first["verdict"] == "fail" or first["confidence"] <= settings.second_look_confidence


def length_of(source: str, settings: Settings) -> int:
    return len(source if settings.long_test_unit == "characters" else lines_of(source))


def with_confidence_rule(outcome: Outcome, source: str, settings: Settings) -> Outcome:
    """A doubtful pass on a test that is not trivially short counts as a failure."""
    unit, confidence = settings.long_test_unit, outcome.confidence or 0
    doubtful = outcome.status == "pass" and confidence <= settings.low_confidence
    if not doubtful or length_of(source, settings) <= settings.long_test:
        return outcome
    reason = (
        f"Counted as a failure: the critic said pass, at a confidence of only {confidence}, "
        f"on a test longer than {settings.long_test} {unit}."
    )
    return replace(outcome, status="fail", explanation=f"{reason} {outcome.explanation}")
