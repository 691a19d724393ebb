"""The steps that need no model and execute nothing: rank, prove, and look for tampering."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from critic_tui import events
from critic_tui.change.selection import load_held_out_tests
from critic_tui.checks.proofs import prove
from critic_tui.checks.tampering import find_tampering
from critic_tui.engine.job import Emit, Job
from critic_tui.errors import UsageError
from critic_tui.related.impact import Impact, edited_tests
from critic_tui.results import Finding, Outcome, RelatedTest, digest
from critic_tui.state.dismissals import Dismissals
from critic_tui.state.store import State
from critic_tui.text import counted


class OutOfTime(Exception):
    """The deadline has passed during the first index."""


class Analysis:
    def __init__(self, job: Job, emit: Emit, deadline: float = math.inf) -> None:
        """Rank the tests. `check` does the rest, which `critic tests` has no need of."""
        self.job, self._emit, self._deadline = job, emit, deadline
        change = job.change
        emit(events.Opened(change.title, [file.path for file in change.files], change.omitted))
        if change.merged:
            left_out = f"Left out: {counted(change.merged, 'file')} that the merge brings."
            emit(events.Noted(f"{left_out} `critic --base HEAD` judges the whole merge."))
        self.judged = change  # as the tests see it
        self._held_out = ""
        wanted = []
        if job.tests_from:
            self.judged, addition = load_held_out_tests(change, job.tests_from)
            self._held_out, wanted = addition.fingerprint, edited_tests(addition)
        self.impact = impact = Impact(self.judged, self._on_indexed)
        self.named = [test for selector in job.named_tests for test in self._look_up(selector)]
        required = [*self.named, *(test for id_ in wanted for test in impact.lookup(id_))]
        common = [test for id_ in job.common_tests or () for test in impact.lookup(id_)]
        self.tests = {test.id: test for test in (*impact.tests, *required, *common)}
        self.must_pass = {test.id for test in (*required, *(t for t in impact.tests if t.edited))}
        self.state = State(change.repository)
        self.findings: list[Finding] = []
        self.settled: dict[str, Outcome] = {}
        self._announce()

    def check(self) -> None:
        # Read before any of the project's code can run, and add to them.
        self.dismissals = Dismissals(self.state)
        proofs = prove(self.judged, self.impact)
        if unlisted := [id_ for id_ in proofs.failures if id_ not in self.tests]:
            self.tests |= {test.id: test for id_ in unlisted for test in self.impact.lookup(id_)}
            self._announce()
        skipped = {
            test.id: Outcome("skipped", "proved", 100, test.skipped)
            for test in self.tests.values()
            if test.skipped
        }
        self.settled = proofs.failures | skipped
        self._emit(events.Judged("proved", self.settled))
        tampering = find_tampering(self.job.change, self.own_impact)
        self.findings = self.publish([*proofs.findings, *tampering])

    def publish(self, findings: Iterable[Finding]) -> list[Finding]:
        """Emit findings, each marked if a person has dismissed it."""
        marked = [replace(f, dismissed=self.dismissals.reason(f.id)) for f in findings]
        self._emit(events.Found(marked))
        return marked

    def chosen(self, leaving_out: Iterable[str]) -> list[RelatedTest]:
        """Return the tests that the change must make pass, and the riskiest up to the cap."""
        skip = set(leaving_out)
        tests = [test for test in self.tests.values() if test.id not in skip]
        if self.named or self.job.common_tests is not None:
            named = {*(test.id for test in self.named), *(self.job.common_tests or ())}
            return [test for test in tests if test.id in named]
        cap = self.job.settings.max_tests
        required = sum(test.id in self.must_pass for test in tests)
        # Many new tests must not crowd out every old one.
        others = [t.id for t in tests if t.id not in self.must_pass][
            : max(cap - required, cap // 2)
        ]
        wanted = self.must_pass.union(others)
        return [test for test in tests if test.id in wanted]

    @cached_property
    def own_impact(self) -> Impact:
        """That of the change with its own tests, even where others judge it."""
        return self.impact if self.judged is self.job.change else Impact(self.job.change)

    @cached_property
    def content(self) -> str:
        """Equal for two runs whose tests would behave the same."""
        return digest(self.judged.base_commit or "", self.judged.fingerprint, self._held_out)[:20]

    def _on_indexed(self, done: int, files: int) -> None:
        self._emit(events.Indexed(done, files))
        if time.monotonic() > self._deadline:
            raise OutOfTime(
                f"The deadline passed while indexing, at {done:,} of {files:,} files. "
                "That work is kept: run `critic tests` to finish it, then try again."
            )

    def _look_up(self, selector: str) -> list[RelatedTest]:
        if found := self.impact.lookup(selector):
            return found
        raise UsageError(
            f"--test {selector} names no test. Give a pytest id from the repository's root, "
            "as `critic tests` prints them."
        )

    def _announce(self) -> None:
        impact = self.impact
        changed = [symbol.id for symbol in impact.changed]
        tests = list(self.tests.values())
        self._emit(events.Ranked(tests, changed, impact.untested, dict(impact.unreadable)))
