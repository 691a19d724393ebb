"""Phrases that every kind of report shares."""

from collections import defaultdict
from dataclasses import dataclass

from critic_tui.report import Report, Usage
from critic_tui.results import Finding, Outcome, place_of
from critic_tui.text import counted

_SOURCE_ORDER = {"ran": 0, "proved": 1, "predicted": 2}


@dataclass(frozen=True)
class Cause:
    """One reason, and the tests that fail or lack an answer because of it."""

    outcome: Outcome
    tests: list[str]

    @property
    def place(self) -> str:
        return place_of(self.outcome.path, self.outcome.line)


def cause_key(outcome: Outcome) -> tuple[object, ...]:
    return outcome.source, place_of(outcome.path, outcome.line) or outcome.explanation


def causes(report: Report, status: str) -> list[Cause]:
    """Group the tests of one status by cause, the surest first."""
    groups: defaultdict[tuple[object, ...], list[tuple[str, Outcome]]] = defaultdict(list)
    for test_id, outcome in report.outcomes().items():
        if outcome.status == status:
            groups[cause_key(outcome)].append((test_id, outcome))
    found = [Cause(group[0][1], [test_id for test_id, _ in group]) for group in groups.values()]
    return sorted(found, key=lambda cause: _SOURCE_ORDER.get(cause.outcome.source or "", 0))


def open_findings(report: Report) -> list[Finding]:
    """Return the findings that are not dismissed, the required first."""
    findings = (finding for finding in report.findings.values() if finding.dismissed is None)
    return sorted(findings, key=lambda finding: (not finding.blocks, finding.source))


def how_known(outcome: Outcome) -> str:
    if outcome.source != "predicted":
        return outcome.source or ""
    return f"predicted, confidence {outcome.confidence}" + ", unconfirmed" * outcome.unconfirmed


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    return f"${amount:.2f}" if amount >= 0.01 or not amount else "under $0.01"


def spending(usage: Usage) -> str:
    tokens = f", {usage.input_tokens + usage.output_tokens:,} tokens" * (usage.cost_usd is None)
    return f"{counted(usage.requests, 'request')}{tokens}, {dollars(usage.cost_usd)}"


def some_of(names: list[str], most: int) -> str:
    more = f", and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(names[:most]) + more


def search_of(report: Report) -> str:
    """Say what goes on before there is a ranking."""
    if so_far := report.indexed:
        return f"indexing the repository, once: {so_far.done:,} of {so_far.files:,} files"
    return "finding the related tests"


def progress_of(report: Report) -> str:
    """Say what a run is waiting for; nothing, once it waits no more."""
    done, total = report.progress()
    parts = [f"{done} of {counted(total, 'test')} done"] * (done < total)
    parts += ["checking"] * any(not check.ending for check in report.checks.values())
    parts += ["reviewing"] * bool(report.review and report.review.state == "pending")
    return ", ".join(parts)


def gaps(report: Report) -> dict[str, str]:
    """Return each cause of a missing answer once, with what it costs: "3 tests and the review"."""
    victims = {
        cause.outcome.explanation: [counted(len(cause.tests), "test")]
        for cause in causes(report, "unavailable")
    }
    if (review := report.review) and review.state == "unavailable":
        victims.setdefault(review.summary, []).append("the review")
    late = [check for check in report.checks.values() if check.ending and check.passed is None]
    if late:
        victims[late[0].ending] = [counted(len(late), "check")]
    return {cause: " and ".join(names) for cause, names in victims.items()}


def sentence(text: str) -> str:
    """End with a full stop, and start with a capital unless the first word is a name in code."""
    first = text.partition(" ")[0]
    opening = first.capitalize() if first.isalpha() and first.islower() else first
    return f"{opening}{text[len(first) :]}".rstrip(".") + "."
