"""Faults that a change introduces, and the tests that cannot pass because of them."""

from dataclasses import dataclass, field

from critic_tui.change.change import Change
from critic_tui.related.impact import Impact
from critic_tui.results import Finding, Outcome, finding_id


@dataclass
class Proofs:
    findings: list[Finding] = field(default_factory=list)
    failures: dict[str, Outcome] = field(default_factory=dict)


def prove(change: Change, impact: Impact) -> Proofs:
    proofs = Proofs()
    for file in impact.files:
        error, path = file.new.error, file.new.path
        if error and error.line and not file.old.error:
            key = finding_id("syntax", path)
            proofs.findings.append(
                Finding(key, "check", "required", path, error.line, error.reason, "", "syntax")
            )
    return proofs
