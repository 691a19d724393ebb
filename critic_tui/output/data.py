"""The report as JSON."""

from dataclasses import asdict
from typing import Any

from critic_tui.gate import Decision, count_dismissed
from critic_tui.report import Report
from critic_tui.results import Outcome, RelatedTest

SCHEMA_VERSION = 1


def report_data(report: Report, decision: Decision) -> dict[str, Any]:
    usage = report.usage
    return {
        "schema": SCHEMA_VERSION,
        "verdict": decision.verdict,
        "build": decision.build,
        "basis": decision.basis,
        "change": report.title,
        "tests": [_test_data(test, report.outcome(test.id)) for test in report.tests.values()],
        "findings": [asdict(f) for f in report.findings.values() if f.dismissed is None],
        "review": asdict(report.review) if report.review else None,
        "checks": [asdict(check) for check in report.checks.values()],
        "dismissed": count_dismissed(report),
        "changed": report.changed,
        "untested": report.untested,
        "omitted": list(report.omitted),
        "unreadable": report.unreadable,
        "notes": report.notes,
        "usage": {k: round(v, 6) if v else v for k, v in asdict(usage).items()},
    }


def _test_data(test: RelatedTest, outcome: Outcome) -> dict[str, Any]:
    data = {
        "id": test.id,
        "risk": test.risk,
        "why": test.why,
        "status": outcome.status,
        "source": outcome.source,
        "confidence": outcome.confidence,
        "explanation": outcome.explanation or None,
    }
    if outcome.source or outcome.output:
        cause = {"path": outcome.path, "line": outcome.line} if outcome.path else None
        data |= {"cause": cause, "unconfirmed": outcome.unconfirmed, "output": outcome.output}
    return data
