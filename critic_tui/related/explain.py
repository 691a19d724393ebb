"""Say in a few words why a test is related."""

from critic_tui.code.discovery import Test
from critic_tui.code.index import Index
from critic_tui.code.statements import MODULE, NAMELESS
from critic_tui.code.words import spelled_words
from critic_tui.related.origins import Origin
from critic_tui.related.signals import Signals

_MAX_STEPS = 4
_MAX_WORDS = 4
_FAINT = 0.1
_QUOTES = 0.4


class Explainer:
    def __init__(self, index: Index, signals: Signals, origins: list[Origin]) -> None:
        self._index, self._signals, self._walk = index, signals, signals.walk
        self._readers = {seed: o.path for o in origins if not o.symbol for seed in o.seeds}
        self._told: dict[tuple[int, str], str] = {}
        queries = signals.queries
        self._words = {
            *queries.name,
            *queries.owner,
            *queries.place,
            *queries.delta,
            *queries.lines,
        }

    def start(self, test: Test) -> int | None:
        """Return whichever of the test and its class depends more on the change."""
        strength = self._walk.strength
        unit = test.unit if strength[test.unit] >= 0.8 * strength[test.scope] else test.scope
        return unit if strength[unit] else None

    def reasons(self, test: Test, in_detail: bool) -> list[str]:
        unit = self.start(test)
        found = [] if unit is None else [self._chain(test, unit)]
        if self._signals.all["quotation"].values.get(test.unit, 0) > _QUOTES:
            found.append("holds text that the change edits")
        if unit is None or (in_detail and self._walk.strength[unit] < _FAINT):
            shared = [word for stem, word in spelled_words(test.id).items() if stem in self._words]
            if shared or not found:
                listed = ", ".join(shared[-_MAX_WORDS:])
                found.append(f"shares words with the change{': ' * bool(shared)}{listed}")
        return found

    def _chain(self, test: Test, unit: int) -> str:
        subject = ""
        if unit != test.unit:
            subject = "its file " if self._index.kinds[unit] == MODULE else "its class "
        if (step := self._walk.via.get(unit)) is None:
            path = self._readers.get(unit)
            return subject + (f"may read {path}" if path else "is affected by an edit to its file")
        if step not in self._told:
            self._told[step] = self._tell(unit)
        return subject + self._told[step]

    def _tell(self, unit: int) -> str:
        units = self._walk.chain(unit)
        steps = [
            f"{verb} {self._label(used)}"
            for used, verb in map(self._walk.via.__getitem__, units[:-1])
        ]
        if len(steps) > _MAX_STEPS:
            steps[_MAX_STEPS - 2 :] = [f"leads to {self._label(units[-2])}", steps[-1]]
        if units[-1] in self._readers:
            steps.append(f"may read {self._readers[units[-1]]}")
        return ", which ".join(steps)

    def _label(self, unit: int) -> str:
        name = self._index.names[unit]
        return self._index.path(unit) if name == NAMELESS else name
