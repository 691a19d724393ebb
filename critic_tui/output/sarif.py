"""The report as SARIF 2.1.0, for code scanning."""

import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from critic_tui.gate import Decision
from critic_tui.output.wording import causes, gaps, how_known, open_findings, some_of
from critic_tui.report import Report
from critic_tui.results import finding_id
from critic_tui.text import printable

Json = dict[str, Any]
_ESCAPES = str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]", "\\": "\\\\"})


def sarif_data(report: Report, decision: Decision) -> Json:
    results = []
    for cause in causes(report, "fail"):
        outcome, span = cause.outcome, report.tests[cause.tests[0]].span
        text = f"Fails ({how_known(outcome)}): {some_of(cause.tests, 5)}. {outcome.explanation}"
        path, line = (outcome.path, outcome.line) if outcome.path else (span.path, span.start)
        rule = f"test-failure/{outcome.source}"
        results.append(_result(rule, "error", text, path, line, finding_id(rule, cause.tests[0])))
    for finding in open_findings(report):
        rule = f"{finding.source}/{finding.rule or 'finding'}"
        level = "error" if finding.blocks else "warning"
        # Code scanning refuses a result that has no place.
        path = finding.path or next(iter(report.files), ".")
        results.append(_result(rule, level, finding.title, path, finding.line, finding.id))
    missing = [f"No answer for {victims}: {cause}" for cause, victims in gaps(report).items()]
    problems = [
        {"level": "error", "message": _message(text)} for text in (report.failure, *missing) if text
    ]
    rules = [{"id": rule} for rule in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "critic", "version": version("critic-tui"), "rules": rules}},
        "invocations": [
            {"executionSuccessful": not problems, "toolExecutionNotifications": problems}
        ],
        "results": results,
        "properties": {"verdict": decision.verdict, "basis": decision.basis},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _result(rule: str, level: str, text: str, path: str, line: int | None, id_: str) -> Json:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line or 1},
    }
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"critic/v1": id_},
    }


def _message(text: str) -> Json:
    """In SARIF, braces make a placeholder and brackets make a link."""
    return {"text": printable(text).translate(_ESCAPES)}
