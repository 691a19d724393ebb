"""Markdown for a pull request, which is also the brief to hand back to an agent."""

import re
from collections.abc import Iterator

from critic_tui.gate import Decision
from critic_tui.output.wording import causes, gaps, how_known, open_findings, sentence, spending
from critic_tui.report import Report
from critic_tui.runner.invocation import pytest_command
from critic_tui.text import counted, one_line, printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!$]|(?<=www)\.|:(?=//)")
_MAX_LISTED, _MAX_QUOTED = 10, 3000


def plain(text: str) -> str:
    """Return *text* as one line that Markdown shows as it is, with no link or mention."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text)).replace("@", "@&#8203;")
    return re.sub(r"^(\d+)([.)])|^([-+=])", r"\1\\\2\3", escaped)


def code(text: str) -> str:
    text = one_line(text)
    ticks = _longer_than_any_run(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _block(text: str) -> str:
    text = printable(text).strip("\n")[-_MAX_QUOTED:]
    ticks = _longer_than_any_run(text, 3)
    return f"{ticks}\n{text}\n{ticks}"


def _longer_than_any_run(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def render_markdown(report: Report, decision: Decision, heading: str = "critic") -> str:
    cost = f" {plain(spending(report.usage))}." * bool(report.usage.requests)
    opening = [f"## {heading}: {decision.verdict}", plain(sentence(decision.basis)) + cost]
    return "\n\n".join([*opening, *_failures(report), *_findings(report), *_gaps(report)])


def _failures(report: Report) -> Iterator[str]:
    found = causes(report, "fail")
    for cause in found[:_MAX_LISTED]:
        where = f" at {code(cause.place)}" * bool(cause.place)
        yield f"### {counted(len(cause.tests), 'failing test')}{where} ({how_known(cause.outcome)})"
        yield plain(cause.outcome.explanation)
        yield _listing([code(test_id) for test_id in cause.tests])
        if cause.outcome.output:
            yield _block(cause.outcome.output)
    if rest := [code(test_id) for cause in found[_MAX_LISTED:] for test_id in cause.tests]:
        yield from ("### Other failing tests", _listing(rest))
    if found:
        yield "Mend the code, not the tests, unless the task changes what they assert. Check:"
        yield _block(pytest_command(cause.tests[0] for cause in found[:_MAX_LISTED]))


def _findings(report: Report) -> Iterator[str]:
    for finding in open_findings(report):
        where = f" at {code(finding.place)}" * bool(finding.path)
        yield f"### {finding.severity.capitalize()}{where} ({finding.source} {finding.id})"
        yield plain(finding.title)
        if finding.evidence.strip():
            yield _block(finding.evidence)
    if (review := report.review) and review.state == "done":
        yield f"**Reviewer:** {plain(review.summary)}"


def _gaps(report: Report) -> Iterator[str]:
    for cause, victims in gaps(report).items():
        yield f"**No answer for {victims}:** {plain(cause)}"
    for title, names in {"No test reaches": report.untested, "Withheld": [*report.omitted]}.items():
        if names:
            yield from (f"**{title}:**", _listing([*map(code, names)]))
    yield from map(plain, report.notes)


def _listing(items: list[str]) -> str:
    more = [f"and {len(items) - _MAX_LISTED:,} more"] * (len(items) > _MAX_LISTED)
    return "\n".join(f"- {item}" for item in [*items[:_MAX_LISTED], *more])
