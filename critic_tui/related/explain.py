"""Say in a few words why a test is related."""

from critic_tui.code.discovery import Test
from critic_tui.code.index import Index
from critic_tui.code.statements import MODULE, NAMELESS
from critic_tui.related.walk import Walk

_MAX_STEPS = 4


class Explainer:
    def __init__(self, index: Index, walk: Walk, readers: dict[int, str]) -> None:
        self._index, self._walk, self._readers = index, walk, readers
        self._told: dict[tuple[int, str], str] = {}

    def start(self, test: Test) -> int | None:
        """Return whichever of the test and its class depends more on the change."""
        strength = self._walk.strength
        unit = test.unit if strength[test.unit] >= 0.8 * strength[test.scope] else test.scope
        return unit if strength[unit] else None

    def chain(self, test: Test) -> str | None:
        if (unit := self.start(test)) is None:
            return None
        subject = (
            ""
            if unit == test.unit
            else "its file "
            if self._index.kinds[unit] == MODULE
            else "its class "
        )
        if (step := self._walk.via.get(unit)) is None:
            return subject + (
                f"may read {self._readers[unit]}" if unit in self._readers else "is changed"
            )
        if step not in self._told:
            self._told[step] = self._tell(unit)
        return subject + self._told[step]

    def _tell(self, unit: int) -> str:
        units = self._walk.chain(unit)
        steps = [
            f"{self._walk.via[user][1]} {self._label(self._walk.via[user][0])}"
            for user in units[:-1]
        ]
        if len(steps) > _MAX_STEPS:
            steps[_MAX_STEPS - 2 :] = [f"leads to {self._label(units[-2])}", steps[-1]]
        if units[-1] in self._readers:
            steps.append(f"may read {self._readers[units[-1]]}")
        return ", which ".join(steps)

    def _label(self, unit: int) -> str:
        name = self._index.names[unit]
        return self._index.path(unit) if name == NAMELESS else name
