"""One row of the inbox, and the order of the rows."""

from dataclasses import dataclass, field, replace
from typing import get_args

from critic_tui.change.selection import Selection
from critic_tui.checks.tampering import TAMPERING_RULES
from critic_tui.engine.job import Job
from critic_tui.gate import Decision, Verdict, decide
from critic_tui.model.budget import Budget
from critic_tui.report import Report
from critic_tui.results import Finding

_VERDICTS = get_args(Verdict)


@dataclass(eq=False)
class Branch:
    ref: str  # for a worktree, its path
    selection: Selection
    report: Report = field(default_factory=Report)
    job: Job | None = None
    budget: Budget | None = None
    author: str = ""
    committed_at: int | None = None
    added: int = 0
    removed: int = 0
    merges_cleanly: bool | None = None
    same_as: str | None = None  # the branch with the very same patch, whose report this shares
    note: str = ""

    @property
    def is_analysed(self) -> bool:
        return self.report.is_ranked or self.report.failure is not None

    @property
    def is_empty(self) -> bool:
        """Doing nothing breaks no test, and must not win by that."""
        return self.report.is_ranked and not self.report.files


@dataclass(frozen=True)
class Standing:
    branch: Branch
    decision: Decision
    passed: int
    failed: int
    findings: list[Finding]
    rank: int = 0
    is_tied: bool = False
    reason: str = ""  # why it stands below the branch before it

    @property
    def tampering(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.rule.startswith(TAMPERING_RULES)]

    @property
    def required(self) -> int:
        return sum(finding.blocks for finding in self.findings)

    @property
    def pass_rate(self) -> float | None:
        """None if nothing was judged, or if the branch removed tests that it was judged by."""
        job = self.branch.job
        uses_own_tests = not (job and job.tests_from)
        if uses_own_tests and any(f.blocks and f.rule.startswith("test-") for f in self.tampering):
            return None
        return self.passed / (self.passed + self.failed) if self.passed + self.failed else None

    @property
    def key(self) -> tuple[float, ...]:
        rate = -1 if self.pass_rate is None else self.pass_rate
        verdict = _VERDICTS.index(self.decision.verdict)
        return self.branch.is_empty, verdict, -rate, self.required, len(self.findings)


_LOWER_RATE = "a lower pass rate"
_REASONS = "no change", "a worse verdict", _LOWER_RATE, "more required findings", "more findings"


def standings(branches: list[Branch]) -> list[Standing]:
    """Return the best first: by verdict, then pass rate, then findings. Equals share a rank."""
    rows = sorted(map(_standing, branches), key=lambda row: (row.key, row.branch.ref))
    keys = [row.key for row in rows]
    ranked = []
    for at, row in enumerate(rows):
        first = keys.index(row.key)
        reason = ""
        if first:
            differing = zip(_REASONS, row.key, keys[first - 1], strict=True)
            what = next(reason for reason, own, better in differing if own != better)
            what = "no pass rate" if what == _LOWER_RATE and row.pass_rate is None else what
            reason = f"below {rows[first - 1].branch.ref}: {what}"
        is_tied = first != at or row.key in keys[at + 1 : at + 2]
        ranked.append(replace(row, rank=first + 1, is_tied=is_tied, reason=reason))
    return ranked


def _standing(branch: Branch) -> Standing:
    report = branch.report
    statuses = [outcome.status for outcome in report.outcomes().values()]
    findings = [finding for finding in report.findings.values() if finding.dismissed is None]
    return Standing(
        branch, decide(report), statuses.count("pass"), statuses.count("fail"), findings
    )


def matrix(rows: list[Standing]) -> dict[str, list[str]]:
    """Return each common test's status on each branch, the disagreements first."""
    tests = {
        id_: None for row in rows if row.branch.job for id_ in row.branch.job.common_tests or ()
    }
    table = {id_: [row.branch.report.outcome(id_).status for row in rows] for id_ in tests}
    judged = [at for at, row in enumerate(rows) if not row.branch.report.failure]

    def interest(test_id: str) -> tuple[bool, bool]:
        statuses = {table[test_id][at] for at in judged}
        return len(statuses) == 1, "fail" not in statuses

    return {id_: [*table[id_]] for id_ in sorted(table, key=interest)}
