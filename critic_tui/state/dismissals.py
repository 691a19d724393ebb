"""Findings and predicted failures that a person has set aside."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from critic_tui.errors import UsageError
from critic_tui.results import Finding, Outcome
from critic_tui.state.store import State


class Dismissals:
    def __init__(self, state: State) -> None:
        self._state = state
        self.records = state.read("dismissal")

    def offer(self, findings: Iterable[Finding], outcomes: Mapping[str, Outcome]) -> None:
        """Record what has been shown, so that its id can be dismissed later."""
        shown: dict[str, Any] = {finding.id: {"finding": asdict(finding)} for finding in findings}
        for test_id, outcome in outcomes.items():
            if outcome.status == "fail":
                shown[test_id] = {"source": outcome.source, "evidence_key": outcome.evidence_key}
        self._state.write("shown", shown)

    def add(self, id_: str, reason: str) -> None:
        shown = self._state.read("shown", id_).get(id_)
        if shown is None:
            raise UsageError(
                f"no finding or failing test has the id {id_}. Copy one from `critic check`."
            )
        is_command = shown.get("finding", {}).get("rule") == "command"
        if is_command or shown.get("source", "predicted") != "predicted":
            raise UsageError(f"{id_} is a real failure, not an opinion. Mend it instead.")
        self.records[id_] = shown | {"reason": reason}
        self._state.write("dismissal", {id_: self.records[id_]})

    def undo(self, id_: str) -> None:
        if self.records.pop(id_, None) is None:
            raise UsageError(f"{id_} is not dismissed. See `critic dismiss --list`.")
        self._state.delete("dismissal", id_)

    def reason(self, id_: str, evidence_key: str | None = None) -> str | None:
        """A test's dismissal holds only while its evidence is the same."""
        record = self.records.get(id_, {})
        return record.get("reason") if record.get("evidence_key") == evidence_key else None

    def findings(self) -> list[Finding]:
        records = (record for record in self.records.values() if "finding" in record)
        return [Finding(**r["finding"] | {"dismissed": r["reason"]}) for r in records]
