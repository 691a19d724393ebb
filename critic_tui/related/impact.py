"""What a change touches, which tests that puts at risk, and what no test reaches."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from critic_tui.change.change import Change
from critic_tui.code.discovery import Test
from critic_tui.code.statements import CLASS, FUNCTION, IMPORT, MODULE
from critic_tui.code.store import OnProgress
from critic_tui.related.assessment import Assessment
from critic_tui.related.changed import ChangedSymbol, changed_files
from critic_tui.related.graph import Graph
from critic_tui.related.origins import Origin, find_origins, other_files
from critic_tui.related.project import Project
from critic_tui.related.reach import Reach
from critic_tui.related.surroundings import Neighbours, Surroundings
from critic_tui.results import RelatedTest, Span

_LONG_CLASS = 50  # lines


class Impact:
    """Nothing is indexed for a change that alters no symbol and no data."""

    def __init__(self, change: Change, on_progress: OnProgress | None = None) -> None:
        self._change, self._on_progress = change, on_progress
        self.tests: list[RelatedTest] = []  # the riskiest first
        self.untested: list[str] = []  # ids of symbols, and paths of other files
        self.unreadable: list[tuple[str, str]] = []  # paths and reasons
        with _collector_paused():
            self.files = changed_files(change)
            self.changed = [symbol for file in self.files for symbol in file.symbols]
            self._others = other_files(change)
            if self.changed or self._others:
                self.unreadable = self.project.unreadable
                self.tests = self.assessment.related_tests()
                self.untested = self._untested()

    def lookup(self, selector: str) -> list[RelatedTest]:
        """Return the tests that a node id, a class, a file or a folder names, related or not."""
        name = selector.partition("[")[0].removeprefix("./").rstrip("/")
        exact = self.project.by_id.get(name)
        found = (
            [exact]
            if exact and not exact.generated
            else [t for t in self.project.tests if _is_named(t, name)]
        )
        return [self._listed.get(t.id) or self.project.describe(t, 0.0, ["named"]) for t in found]

    def surroundings(self, test_id: str) -> Surroundings:
        if (test := self.project.by_id.get(test_id)) is None:
            return Surroundings()
        start = self.assessment.explainer.start(test)
        path = [] if start is None else self.assessment.signals.walk.chain(start)
        bits = self._origin_bits.get(test.unit, 0) | self._origin_bits.get(test.scope, 0)
        recorded = self.assessment.recorded.in_symbols
        reached = {
            origin.id
            for number, origin in enumerate(self._origins)
            if bits >> number & 1
            or (path and path[-1] in origin.seeds)
            or test_id in recorded.get(origin.id, ())
        }
        neighbours = self._neighbours
        return Surroundings(
            self._spans(unit for unit in path if unit not in (test.unit, test.scope)),
            reached,
            self._spans(neighbours.support(test)),
            self._spans(neighbours.inherited(test, path)),
            self.assessment.witnesses.get(test_id, []),
        )

    def callees(self, symbol: ChangedSymbol) -> list[Span]:
        """Return the definitions in the project that the changed lines of *symbol* use."""
        text, neighbours = f"{symbol.edit.added}\n{symbol.edit.removed}", self._neighbours
        units = self.project.units_of(symbol)
        return self._spans(used for unit in units for used in neighbours.used_in(text, unit))

    @cached_property
    def project(self) -> Project:
        return Project(self._change, self.files, self.changed, self._on_progress)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.project.index, self.project.tests)

    @cached_property
    def assessment(self) -> Assessment:
        # No test can depend on new code unless something leads to it.
        origins = [
            origin._replace(seeds={})
            if _is_new(origin) and not self._reach.is_tested(origin)
            else origin
            for origin in self._origins
        ]
        return Assessment(self._change, self.files, self.project, self.graph, origins)

    @cached_property
    def _origins(self) -> list[Origin]:
        return find_origins(self._change, self.project, self.graph, self.files, self._others)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.graph)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.graph)

    @cached_property
    def _origin_bits(self) -> dict[int, int]:
        visited = self.assessment.signals.walk.visited
        return self._reach.origins_by_unit(self._origins, visited)

    @cached_property
    def _listed(self) -> dict[str, RelatedTest]:
        return {test.id: test for test in self.tests}

    def _untested(self) -> list[str]:
        reach, recorded = self._reach, self.assessment.recorded.in_symbols
        return [
            origin.id
            for origin in self._origins
            if _needs_test(origin) and origin.id not in recorded and not reach.is_tested(origin)
        ]

    def _spans(self, units: Iterable[int]) -> list[Span]:
        project, index = self.project, self.project.index
        return [
            self._opening(unit)
            for unit in dict.fromkeys(units)
            if index.kinds[unit] != MODULE
            and not project.is_ghost(unit)
            and not index.place(unit)[0].error
        ]

    def _opening(self, unit: int) -> Span:
        """Return the span of *unit*; of a long class, only what comes before its methods."""
        index = self.project.index
        span = index.span(unit)
        if index.kinds[unit] == CLASS and span.end - span.start > _LONG_CLASS:
            methods = (m for m in index.members(unit).values() if index.kinds[m] == FUNCTION)
            starts = [index.span(m).start for m in methods if not self.project.is_ghost(m)]
            return replace(span, end=min([*starts, span.start + _LONG_CLASS]) - 1)
        return span


def edited_tests(change: Change) -> list[str]:
    """Return the ids of the tests that *change* adds or edits."""
    files = changed_files(change)
    symbols = [symbol for file in files for symbol in file.symbols]
    return [*Project(change, files, symbols).edited] if symbols else []


def _is_named(test: Test, name: str) -> bool:
    if test.id == name or test.id.startswith((f"{name}::", f"{name}/")):
        return True
    return test.generated and name.startswith(f"{test.id}::")


def _is_new(origin: Origin) -> bool:
    return origin.symbol is not None and origin.symbol.before is None


def _needs_test(origin: Origin) -> bool:
    """Code that is gone, an import and the tests' own code have no test to miss."""
    symbol = origin.symbol
    return not symbol or bool(symbol.after and symbol.kind != IMPORT and not symbol.is_test_code)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """An index is many small objects that all stay, so a search for garbage is wasted time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Otherwise all that was made is searched at once, and again in each generation.
        gc.freeze()
        gc.unfreeze()
        if was_on:
            gc.enable()
