"""Folds the probe's events into one result for each test, whatever its parameters."""

import re
from dataclasses import dataclass, field
from typing import Any

from critic_tui.results import Outcome
from critic_tui.text import one_line

ASSERTION = "AssertionError"
_LONGEST_MESSAGE = 300
_MAX_FAILURES_SHOWN = 3


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    errors: dict[str, str] = field(default_factory=dict)  # the kind of error, by failing case
    was_called: bool = False  # it got past import and set-up
    is_dead: bool = False  # the runner stopped before it reached the test
    is_uncollected: bool = False

    @property
    def is_in_doubt(self) -> bool:
        """Whether another run, such as one without the change, could put it in another light."""
        return self.is_dead or self.is_uncollected or self.outcome.status == "fail"


@dataclass
class _Progress:
    expected: int | None = None
    started: set[str] = field(default_factory=set)
    finished: set[str] = field(default_factory=set)
    reports: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)


class Tally:
    def __init__(self, tests: list[str]) -> None:
        self._open = {test: _Progress() for test in tests}
        self.has_collected = False

    def add(self, event: dict[str, Any]) -> dict[str, Result]:
        """Return the results that *event* completes."""
        kind = event["event"]
        if kind == "collected":
            self.has_collected = True
            for test, progress in self._open.items():
                counts = (n for name, n in event["counts"].items() if _within(name, test))
                progress.expected = sum(counts) or None
            return {}
        name, done = event["test"], {}
        for test, progress in self._open.items():
            blocked = kind == "uncollected" and _within(test, name)
            if not (blocked or _within(name, test)):
                continue
            if kind in ("started", "finished"):
                getattr(progress, kind).add(event["item"])
            else:
                progress.reports.setdefault((event["item"] + event["case"], event["status"]), event)
            expected = progress.expected or (1 if name == test else None)
            if blocked or (kind == "finished" and len(progress.finished) == expected):
                done[test] = _result([*progress.reports.values()])
        for test in done:
            del self._open[test]
        return done

    def close(self, output: str, timed_out: bool) -> dict[str, Result]:
        """Return what can be said of the unfinished tests, now that the process is gone."""
        done = {}
        for test, progress in self._open.items():
            reports = [*progress.reports.values()]
            is_whole = len(progress.finished) == (progress.expected or len(progress.started))
            if any(report["status"] == "fail" for report in reports):
                done[test] = _result(reports)
            elif timed_out:
                continue
            elif crashed := progress.started - progress.finished:
                message = "The test process died during this test."
                outcome = Outcome("fail", "ran", 100, message, output=output)
                done[test] = Result(outcome, dict.fromkeys(crashed, "crash"), was_called=True)
            elif reports and is_whole:
                done[test] = _result(reports)
        return done


def _kind(message: str) -> str:
    kind = re.split(r"[:\s]", message, maxsplit=1)[0]
    return ASSERTION if kind in ("assert", "Failed") else kind


def _within(name: str, group: str) -> bool:
    return group in (name, ".") or name.startswith((f"{group}::", f"{group}/"))


def _result(reports: list[dict[str, Any]]) -> Result:
    if failures := [report for report in reports if report["status"] == "fail"]:
        first = failures[0]
        inside = (
            first["path"]
            and not first["path"].startswith("..")
            and "site-packages" not in first["path"]
        )
        path, line = (first["path"], first["line"]) if inside else (None, None)
        output = "\n\n".join(report["output"] for report in failures[:_MAX_FAILURES_SHOWN])
        message = one_line(first["message"].partition("\n")[0])[:_LONGEST_MESSAGE]
        outcome = Outcome("fail", "ran", 100, message, path, line, output)
        errors = {report["item"] + report["case"]: _kind(report["message"]) for report in failures}
        return Result(outcome, errors, any(report["phase"] == "call" for report in reports))
    if any(report["status"] == "pass" for report in reports):
        return Result(Outcome("pass", "ran", 100, "It ran and passed."))
    if not reports:
        return Result(Outcome("unavailable", explanation="The runner gave no outcome for it."))
    return Result(Outcome("skipped", "ran", 100, reports[0]["message"]))
