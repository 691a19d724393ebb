"""The report for a terminal or a hook: what breaks, why, where, and how to confirm it."""

import shlex
from collections.abc import Iterator

from click import style

from critic_tui.gate import Decision
from critic_tui.output.wording import (
    causes,
    gaps,
    how_known,
    open_findings,
    sentence,
    some_of,
    spending,
)
from critic_tui.report import Report
from critic_tui.results import Finding
from critic_tui.text import counted, lines_of, one_line, printable

_COLOURS = {"pass": "green", "fix": "red", "escalate": "magenta"}
_LONGEST_EXPLANATION = 400


def render_text(report: Report, decision: Decision, selection: list[str], brief: bool) -> str:
    """*selection* holds the flags that name the change. A *brief* report fits one screen."""
    most = 3 if brief else 20
    lines = [*_failures(report, most), *_findings(report, most, brief), *_gaps(report, most)]
    lines += [f"Note: {one_line(note)}" for note in report.notes]
    lines += _next_steps(report, selection)
    verdict = style(decision.verdict, _COLOURS.get(decision.verdict, "yellow"), bold=True)
    cost = f" ({spending(report.usage)})" * bool(report.usage.requests)
    return "\n".join([*lines, f"critic: {verdict}. {one_line(sentence(decision.basis))}{cost}"])


def _failures(report: Report, most: int) -> Iterator[str]:
    found = causes(report, "fail")
    for cause in found[:most]:
        where = f" at {one_line(cause.place)}" * bool(cause.place)
        tests = counted(len(cause.tests), "test")
        yield f"{style('FAIL', 'red', bold=True)} {tests}{where} ({how_known(cause.outcome)})"
        yield f"  {_shortened(cause.outcome.explanation)}"
        yield from (f"    {one_line(test_id)}" for test_id in cause.tests[:most])
        if len(cause.tests) > most:
            yield f"    and {len(cause.tests) - most:,} more"
    if rest := [test for cause in found[most:] for test in cause.tests]:
        yield f"{style('FAIL', 'red', bold=True)} {one_line(some_of(rest, 2))}"


def _findings(report: Report, most: int, brief: bool) -> Iterator[str]:
    findings = open_findings(report)
    for finding in findings[:most]:
        yield _headline(finding)
        evidence = lines_of(printable(finding.evidence).strip("\n"))
        room = (3 if brief else 15) if finding.blocks else 0
        shown = evidence[len(evidence) - room :] if finding.rule == "command" else evidence
        yield from (f"    {line}" for line in shown[:room])
    if len(findings) > most:
        yield f"and {counted(len(findings) - most, 'more finding')}"
    if (review := report.review) and review.state == "done":
        yield f"Reviewer: {one_line(review.summary)}"
        if review.repeated:
            repeated = ", ".join(review.repeated)
            yield f"Required two rounds running, so a person must decide: {repeated}"


def _headline(finding: Finding) -> str:
    label = style(finding.severity.upper(), "red" if finding.blocks else "yellow", bold=True)
    where = f"{one_line(finding.place)}: " * bool(finding.path)
    return f"{label} {where}{one_line(finding.title)} [{finding.source} {finding.id}]"


def _gaps(report: Report, most: int) -> Iterator[str]:
    """What has no answer, each cause once."""
    for cause, victims in [*gaps(report).items()][:most]:
        yield f"{style('UNAVAILABLE', 'yellow', bold=True)} {victims}: {_shortened(cause)}"
    outcomes = report.outcomes()
    is_judged = any(outcome.status != "skipped" for outcome in outcomes.values())
    listings = {
        "Already failing": [id_ for id_, o in outcomes.items() if o.status == "already_failing"],
        "Riskiest tests": [] if is_judged else [t for t in report.tests if t not in outcomes],
        "Untested": report.untested,
        "Not read": [f"{path} ({why})" for path, why in report.unreadable.items()],
        "Withheld": [f"{path} ({why})" for path, why in report.omitted.items()],
    }
    for title, names in listings.items():
        if names:
            yield f"{title}: {one_line(some_of(names, min(most, 5)))}"


def _next_steps(report: Report, selection: list[str]) -> Iterator[str]:
    unrun = [cause.tests[0] for cause in causes(report, "fail") if cause.outcome.source != "ran"]
    if unrun:
        named = [word for test_id in unrun[:3] for word in ("--test", test_id)]
        command = shlex.join(["critic", "check", *selection, "--no-model", "--run", *named])
        yield f"Confirm it: {printable(command)}"


def _shortened(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _LONGEST_EXPLANATION else text[: _LONGEST_EXPLANATION - 1] + "…"
