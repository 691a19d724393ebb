"""The code around a test that a judge needs in order to follow it to the change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from critic_tui.change.paths import is_test_file
from critic_tui.code.discovery import Test
from critic_tui.code.mentions import (
    BARE,
    KEYWORD,
    ON_SELF,
    ON_SUPER,
    ON_UNKNOWN,
    PARAMETER,
    QUOTED,
    Mention,
    mentions,
    tokens,
)
from critic_tui.code.statements import CLASS, FUNCTION, MODULE
from critic_tui.code.syntax import is_dunder
from critic_tui.related.graph import Graph, is_set_up
from critic_tui.results import Span

_MAX_SUPPORT = 30
_MAX_INHERITED = 12
_MAX_NAMESAKES = 2


@dataclass(frozen=True)
class Surroundings:
    path: list[Span] = field(default_factory=list)  # from after the test to the changed code
    reached: set[str] = field(default_factory=set)  # ids of changed symbols
    support: list[Span] = field(default_factory=list)  # the most needed first
    inherited: list[Span] = field(default_factory=list)
    loaded: list[str] = field(default_factory=list)  # changed files that it is the witness for


class Neighbours:
    """Links followed forward, from a piece of code to what it uses."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._index = graph, graph.index
        # Tests share most of their support.
        self._used: dict[tuple[int, int | None], list[int]] = {}

    def support(self, test: Test) -> list[int]:
        """Return the fixtures, set-up, helpers and data of *test*, the nearest first."""
        index = self._index
        cls = test.scope if index.kinds[test.scope] == CLASS else None
        found = dict.fromkeys([test.unit])
        queue = [*self._used_by(test.unit, cls), *self._implicit(test)]
        for unit in queue:
            facts, position = index.place(unit)
            is_support = facts.in_test or position in facts.fixtures
            if is_support and unit not in found and index.kinds[unit] != MODULE:
                found[unit] = None
                queue += self._used_by(
                    unit, cls if index.owner(unit) in self._lineage(cls) else index.owner(unit)
                )
                if len(found) > _MAX_SUPPORT:
                    break
        return [unit for unit in found if unit != test.unit and unit not in self._lineage(cls)]

    def inherited(self, test: Test, path: list[int]) -> list[int]:
        """Return what overrides or is overridden on *path*, and the operators of its classes."""
        index, found = self._index, []
        named = self._used_by(test.unit, index.owner(test.unit))
        classes = [unit for unit in (*named, *path) if index.kinds[unit] == CLASS]
        for unit in reversed(path):
            if (owner := index.owner(unit)) is not None and not index.in_test(unit):
                name = index.short_name(unit)
                heirs = [cls for cls in classes if owner in index.lineage(cls)]
                found += [index.inherited(cls, name) for cls in heirs]
                found += [index.members(cls).get(name) for cls in index.lineage(owner)[1:]]
                classes = [*heirs, owner, *classes]
        for cls in dict.fromkeys(classes):
            related = any(index.owner(unit) in index.lineage(cls) or unit == cls for unit in path)
            if related and not index.in_test(cls):
                names = (name for each in index.lineage(cls) for name in index.members(each))
                special = sorted(
                    filter(is_dunder, names),
                    key=lambda name: name not in ("__init__", "__new__", "__eq__"),
                )
                found += [index.inherited(cls, name) for name in special]
        units = (unit for unit in dict.fromkeys(found) if unit is not None and unit not in path)
        return [unit for unit in units if index.kinds[unit] == FUNCTION][:_MAX_INHERITED]

    def used_in(self, text: str, unit: int) -> list[int]:
        """Return the definitions that *text*, a piece of *unit*, uses."""
        known = {name for receiver, name in self._mentions(unit) if receiver == BARE}
        known.update(
            self._index.place(unit)[0].imports, self._index.members(self._index.module(unit))
        )
        ordered = sorted(tokens(text), key=lambda token: (text.find(token), token))
        found = (mention for token in ordered for mention in mentions(token, known, in_test=False))
        return [*self._meanings(found, unit, self._index.owner(unit))]

    def _lineage(self, cls: int | None) -> list[int]:
        return [] if cls is None else self._index.lineage(cls)

    def _implicit(self, test: Test) -> Iterator[int]:
        """Yield what runs around *test* without being named by it."""
        index, module = self._index, self._index.module(test.scope)
        lineage = index.lineage(test.scope) if test.scope != module else []
        for scope in (*lineage, module, *index.conftests(module)):
            for name, unit in index.members(scope).items():
                facts, position = index.place(unit)
                is_data = scope in lineage and index.kinds[unit] != FUNCTION
                if is_data or is_set_up(name) or facts.fixtures.get(position, ("", False))[1]:
                    yield unit

    def _mentions(self, unit: int) -> Iterator[Mention]:
        return self._index.rows(self._index.file_of[unit]).mentions_by(unit)

    def _used_by(self, unit: int, cls: int | None) -> list[int]:
        if (unit, cls) not in self._used:
            found = sorted(self._mentions(unit), key=lambda mention: mention[0] != PARAMETER)
            self._used[unit, cls] = [*self._meanings(found, unit, cls)]
        return self._used[unit, cls]

    def _meanings(self, found: Iterable[Mention], unit: int, cls: int | None) -> Iterator[int]:
        for receiver, name in found:
            for meant in self._meaning(receiver, name, unit, cls):
                if meant is not None and meant != unit and self._index.kinds[meant] != MODULE:
                    yield meant

    def _meaning(self, receiver: str, name: str, unit: int, cls: int | None) -> list[int | None]:
        index, file = self._index, self._index.file_of[unit]
        if receiver in (PARAMETER, QUOTED):
            return [self._graph.fixture_for(unit, name)]
        if receiver == KEYWORD:
            return []
        if receiver == ON_SELF and cls is not None:
            return [index.inherited(cls, name)]
        if receiver == ON_SUPER:
            return [index.members(base).get(name) for base in self._lineage(index.owner(unit))[1:]]
        if not receiver.startswith(ON_UNKNOWN):
            meant = index.resolve(file, name if receiver == BARE else f"{receiver}.{name}")
            if meant is not None or receiver == BARE:
                return [meant]
        members = (each for each in index.defined_as.get(name, ()) if index.owner(each))
        namesakes = [
            each
            for each in members
            if index.file_of[each] == file or not is_test_file(index.path(each))
        ]
        return [*namesakes] if len(namesakes) <= _MAX_NAMESAKES and not hasattr(dict, name) else []
