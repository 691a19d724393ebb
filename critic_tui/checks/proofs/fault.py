"""One thing that is wrong at one place."""

from dataclasses import dataclass

from critic_tui.results import Finding, finding_id


@dataclass(frozen=True)
class Fault:
    rule: str
    path: str
    line: int
    title: str
    evidence: str
    is_certain: bool  # it is wrong beyond doubt, so the check is red
    within: str = ""  # the name of the enclosing definition
    node: object = None  # the expression or import that raises; None if the whole file does

    def finding(self) -> Finding:
        return Finding(
            finding_id(self.rule, self.path, self.within, self.title),
            "check",
            "required" if self.is_certain else "advisory",
            self.path,
            self.line,
            self.title,
            self.evidence,
            self.rule,
        )
