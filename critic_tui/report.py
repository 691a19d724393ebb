"""All that is known about one change: the fold of its events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from critic_tui import events
from critic_tui.results import CheckResult, Finding, Outcome, RelatedTest, Review, Source

UNJUDGED = Outcome("unjudged")
AWAITED = Outcome("unavailable", explanation="No answer has come.", pending=True)


@dataclass
class Usage:
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None where a price is unknown
    estimate_usd: float | None = 0.0


@dataclass
class Report:
    title: str = ""
    files: list[str] = field(default_factory=list)
    omitted: dict[str, str] = field(default_factory=dict)
    indexed: events.Indexed | None = None
    is_ranked: bool = False
    tests: dict[str, RelatedTest] = field(default_factory=dict)  # riskiest first
    changed: list[str] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    by_source: dict[str, dict[Source, Outcome]] = field(default_factory=dict)
    findings: dict[str, Finding] = field(default_factory=dict)
    checks: dict[str, CheckResult] = field(default_factory=dict)
    review: Review | None = None
    usage: Usage = field(default_factory=Usage)
    notes: list[str] = field(default_factory=list)
    failure: str | None = None
    revision: int = 0  # grows with each event, so that a screen knows when to redraw

    def __post_init__(self) -> None:
        self._ordered = -1, dict[str, Outcome]()

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Failed():
                self.failure = event.cause
            case events.Opened():
                self.title, self.files, self.omitted = event.title, event.files, event.omitted
            case events.Indexed():
                self.indexed = event
            case events.Ranked():
                self.is_ranked, self.tests = True, {test.id: test for test in event.tests}
                self.changed, self.untested = event.changed, event.untested
                self.unreadable = event.unreadable
            case events.Judged():
                for test_id, outcome in event.outcomes.items():
                    known = self.by_source.setdefault(test_id, {})
                    known[event.source] = outcome
                    self._best[test_id] = _best_of(known)
            case events.Found():
                self.findings |= {finding.id: finding for finding in event.findings}
            case events.Checked():
                self.checks[event.result.command] = event.result
            case events.Reviewed():
                self.review = event.review
            case events.Estimated():
                self.usage.estimate_usd = _sum(self.usage.estimate_usd, event.dollars)
            case events.Spent():
                self._charge(event)
            case events.Noted() if event.text not in self.notes:
                self.notes.append(event.text)
        self.revision += 1

    def outcome(self, test_id: str) -> Outcome:
        return self._best.get(test_id, UNJUDGED)

    def outcomes(self) -> Mapping[str, Outcome]:
        """Return the outcome of each test that has or awaits one, riskiest first."""
        if self._ordered[0] != self.revision:  # a screen asks many times for each frame
            known = self._best
            self._ordered = self.revision, {id_: known[id_] for id_ in self.tests if id_ in known}
        return self._ordered[1]

    def progress(self) -> tuple[int, int]:
        """Return how many tests have their final outcome, and how many have or await one."""
        waiting = len([o for known in self.by_source.values() for o in known.values() if o.pending])
        return max(0, len(self.by_source) - waiting), len(self.by_source)

    @cached_property
    def _best(self) -> dict[str, Outcome]:
        return {test_id: _best_of(known) for test_id, known in self.by_source.items()}

    def _charge(self, spent: events.Spent) -> None:
        usage = self.usage
        usage.requests += 1
        usage.input_tokens += spent.input_tokens
        usage.cached_tokens += spent.cached_tokens
        usage.output_tokens += spent.output_tokens
        usage.cost_usd = _sum(usage.cost_usd, spent.dollars)


def _best_of(known: dict[Source, Outcome]) -> Outcome:
    """Ran outranks proved, which outranks predicted. A missing run hides no failure."""
    ran = known.get("ran")
    if ran and ran.status != "unavailable":
        return ran
    lesser = known.get("proved") or known.get("predicted") or UNJUDGED
    return lesser if lesser.status == "fail" else ran or lesser


def _sum(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one + other
