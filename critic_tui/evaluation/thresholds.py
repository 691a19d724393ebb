"""The one number that a method leaves open: the confidence rule's, or the least similarity."""

from dataclasses import dataclass, replace

from critic_tui.critics.judgement import with_confidence_rule
from critic_tui.evaluation.methods import Method
from critic_tui.evaluation.records import Entry, Record, guess
from critic_tui.settings import Settings

USUAL_SIMILARITY = 50
TRIED = range(0, 101, 5)


@dataclass(frozen=True)
class Cutoff:
    method: Method
    settings: Settings
    threshold: int | None  # None where the method has none, or its rule is off

    def applied(self, records: list[Record]) -> list[Record]:
        if self.threshold is None:
            return records
        if self.method.is_graded:
            least = self.threshold / 100
            return [r.judged_whole(guess((r.score or 0) >= least), r.score) for r in records]
        settings = replace(self.settings, low_confidence=self.threshold)

        def ruled(entry: Entry) -> Entry:
            if entry.outcome.source != "predicted":
                return entry
            outcome = with_confidence_rule(entry.outcome, entry.source, settings)
            return entry if outcome is entry.outcome else replace(entry, outcome=outcome)

        return [replace(record, entries=[*map(ruled, record.entries)]) for record in records]
