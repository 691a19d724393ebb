"""From results to a verdict. Machine checks outrank any model; a missing answer is no pass."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from critic_tui.report import Report
from critic_tui.results import Outcome
from critic_tui.text import counted

Verdict = Literal["pass", "unchecked", "unavailable", "fix", "escalate"]  # from best to worst
Build = Literal["pass", "fail", "unknown"]
_EXIT_CODES = {"pass": 0, "unchecked": 0, "fix": 1, "unavailable": 3, "escalate": 4}


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    build: Build
    basis: str  # what the verdict rests on
    is_red: bool  # a machine check or a real test has failed

    def exit_code(self, advisory: bool) -> int:
        return _EXIT_CODES[self.verdict] if self.is_red or not advisory else 0


def decide(report: Report) -> Decision:
    outcomes = list(report.outcomes().values())
    failures = [outcome for outcome in outcomes if outcome.status == "fail"]
    some_pass = any(outcome.status == "pass" for outcome in outcomes)
    tests_missing = any(outcome.status == "unavailable" or outcome.pending for outcome in outcomes)
    blocking = [finding for finding in report.findings.values() if finding.blocks]
    review, checks = report.review, [check.passed for check in report.checks.values()]
    is_red = (
        False in checks
        or any(finding.source == "check" for finding in blocking)
        or any(outcome.source != "predicted" for outcome in failures)
    )
    verdict: Verdict
    if review and any(finding.id in review.repeated for finding in blocking):
        verdict = "escalate"
    elif failures or blocking or is_red:
        verdict = "fix"
    elif report.failure or tests_missing or None in checks or (review and review.state != "done"):
        verdict = "unavailable"
    else:
        verdict = "pass" if some_pass or review or checks else "unchecked"
    build: Build = "fail" if failures else "pass" if some_pass and not tests_missing else "unknown"
    return Decision(verdict, build, _basis(report, outcomes), is_red)


def _basis(report: Report, outcomes: list[Outcome]) -> str:
    if report.failure:
        return report.failure.rstrip(".")
    if not report.files and not report.tests:
        return "no change, so nothing reviewed"
    facts = [_tests_basis(report, outcomes)]
    statuses = Counter(outcome.status for outcome in outcomes if not outcome.pending)
    for status in ("unavailable", "skipped", "already_failing"):
        if statuses[status]:
            facts.append(f"{statuses[status]:,} {status.replace('_', ' ')}")
    if unconfirmed := sum(outcome.unconfirmed and not outcome.pending for outcome in outcomes):
        facts.append(f"{unconfirmed:,} unconfirmed")
    symbols = sum("::" in name for name in report.untested)
    for number, noun in ((symbols, "definition"), (len(report.untested) - symbols, "file")):
        if number:
            verb = "has" if number == 1 else "have"
            facts.append(f"{counted(number, f'changed {noun}')} {verb} no test")
    if passed := sum(check.passed is True for check in report.checks.values()):
        facts.append(f"{counted(passed, 'check')} passed")
    if (review := report.review) and review.state == "done":
        facts.append("reviewed" + (f" (round {review.round})" if review.round > 1 else ""))
        if review.left_out:
            facts.append(f"{counted(len(review.left_out), 'part')} too large for the review")
    elif review:
        facts.append(f"review {review.state}")
    if dismissed := count_dismissed(report):
        facts.append(f"{dismissed:,} dismissed")
    return "; ".join(facts)


def _tests_basis(report: Report, outcomes: list[Outcome]) -> str:
    if not report.tests:
        return "no related tests"
    sources = Counter(o.source for o in outcomes if o.source and o.status != "skipped")
    words = {"predicted": "predicted", "ran": "run", "proved": "proved"}
    share = f"{sources.total():,} of {counted(len(report.tests), 'related test')}"
    if len(sources) > 1:
        return f"{share} judged ({', '.join(f'{n:,} {words[s]}' for s, n in sources.items())})"
    return f"{share} {'run' if 'ran' in sources else 'judged'}"


def count_dismissed(report: Report) -> int:
    findings = sum(finding.dismissed is not None for finding in report.findings.values())
    return findings + sum(outcome.dismissed is not None for outcome in report.outcomes().values())
