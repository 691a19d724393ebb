"""Faults that a change introduces, and the tests that cannot pass because of them."""

from dataclasses import dataclass, field

from critic_tui.change.change import Change
from critic_tui.checks.proofs.calls import call_faults
from critic_tui.checks.proofs.missing import missing_faults
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.text import conflict_faults, syntax_faults
from critic_tui.checks.proofs.undefined import undefined_faults
from critic_tui.related.impact import Impact
from critic_tui.results import Finding, Outcome


@dataclass
class Proofs:
    findings: list[Finding] = field(default_factory=list)
    failures: dict[str, Outcome] = field(default_factory=dict)  # by test id


def prove(change: Change, impact: Impact) -> Proofs:
    faults = [*conflict_faults(change, impact.files)]
    if not impact.changed:
        return Proofs([fault.finding() for fault in faults])
    scene = Scene(change, impact)
    conflicted = {fault.path for fault in faults if fault.is_certain}
    for find in (syntax_faults, undefined_faults, missing_faults, call_faults):
        faults += [fault for fault in find(scene) if fault.path not in conflicted]
    faults = [scene.excused(fault) for fault in faults]
    findings = {finding.id: finding for finding in (fault.finding() for fault in faults[::-1])}
    proofs = Proofs(sorted(findings.values(), key=lambda found: (found.path, found.line)))
    if fatal := [fault for fault in faults if fault.is_certain and fault.path in scene.index.files]:
        from critic_tui.checks.proofs.doomed import doomed_tests

        proofs.failures = doomed_tests(scene, fatal)
    return proofs
