"""What a method said about a candidate, beside what really happened."""

from dataclasses import dataclass, replace

from critic_tui.evaluation.dataset import Candidate
from critic_tui.report import UNJUDGED
from critic_tui.results import Outcome

# A task's tests must all pass, so failing before the change too is no excuse.
_PASSES = {"pass": True, "skipped": True, "fail": False, "already_failing": False}


def says_pass(outcome: Outcome) -> bool | None:
    """Return None where there is no answer."""
    return _PASSES.get(outcome.status)


def guess(passes: bool) -> Outcome:
    return Outcome("pass" if passes else "fail")


@dataclass(frozen=True, slots=True)
class Entry:
    """One test, by the id that its runner printed."""

    label: str
    passed: bool | None  # None if the real run gave no verdict
    node_id: str | None = None  # None if it was not found, or not looked for
    is_gold: bool = False  # the task's test patch adds or edits it
    source: str = ""  # its text, if a critic saw it alone
    outcome: Outcome = UNJUDGED


@dataclass(frozen=True)
class Record:
    candidate: Candidate
    entries: list[Entry]
    whole: Outcome | None = None  # from a method that judges the build in one go
    score: float | None = None  # from such a method: how well it thinks of the patch, 0 to 1

    @property
    def build(self) -> bool | None:
        """Whether the build is predicted to pass. A test that was not found has no say."""
        if self.whole:
            return says_pass(self.whole)
        said = {says_pass(e.outcome) for e in self.entries if e.outcome.status != "unjudged"}
        return False if False in said else True if said == {True} else None

    def judged_whole(self, outcome: Outcome, score: float | None) -> "Record":
        """Give the build's verdict to each of its tests too."""
        entries = [replace(entry, outcome=outcome) for entry in self.entries]
        return replace(self, entries=entries, whole=outcome, score=score)

    def gold_only(self) -> "Record":
        return replace(self, entries=[entry for entry in self.entries if entry.is_gold])


def unjudged(candidate: Candidate) -> Record:
    return Record(candidate, [Entry(*labelled) for labelled in candidate.labels.items()])
