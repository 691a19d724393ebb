"""The head of a change, indexed, with what the change deletes kept in as ghosts.

Code that still names a deleted symbol resolves to its ghost, so one graph serves both sides.
"""

import posixpath
from collections import defaultdict
from functools import cached_property

from critic_tui.change.change import Change
from critic_tui.change.paths import is_in_test_suite
from critic_tui.change.snapshot import Snapshot
from critic_tui.code.discovery import Collector, Test
from critic_tui.code.facts import Facts
from critic_tui.code.index import Index
from critic_tui.code.modules import module_stem
from critic_tui.code.settings import Roots
from critic_tui.code.statements import BLOCK, IMPORT, MODULE, NAMELESS, STATEMENT
from critic_tui.code.store import OnProgress, load_facts
from critic_tui.code.syntax import is_python, last_part
from critic_tui.related.changed import ChangedFile, ChangedSymbol
from critic_tui.results import RelatedTest

_GHOST_LINE = 0


class Project:
    def __init__(
        self,
        change: Change,
        files: list[ChangedFile],
        symbols: list[ChangedSymbol],
        on_progress: OnProgress | None = None,
    ) -> None:
        self._roots, self._symbols, self._on_progress = Roots(change.head), symbols, on_progress
        facts = self._load(change.head, [*filter(is_python, change.head.files)])
        self.unreadable = [(path, each.error) for path, each in sorted(facts.items()) if each.error]
        # A file that the change breaks or removes is still reached by way of what it was.
        lost = [f for f in files if f.old.exists and (f.new.error or f.old.path != f.new.path)]
        former = self._load(change.base, [file.old.path for file in lost])
        for file in lost:
            old = former[file.old.path]
            if file.old.path == file.new.path:
                facts[file.old.path] = old._replace(error=facts[file.old.path].error)
            elif file.old.path not in facts and not _is_moved_whole(change, file):
                facts[file.old.path] = old._replace(
                    rows="", checksum=0, starts=[_GHOST_LINE] * len(old.starts)
                )
        ghosts = defaultdict(list)
        for symbol in symbols:
            if (
                symbol.path in facts
                and (symbol.after is None or symbol.kind == IMPORT)
                and symbol.kind not in (STATEMENT, BLOCK)
            ):
                ghosts[symbol.path].append(symbol)
        facts |= {path: _with_ghosts(facts[path], found) for path, found in ghosts.items()}
        self.index = Index(str(change.repository.common_dir), facts)
        self._collector = Collector(self.index, self._roots)

    @cached_property
    def tests(self) -> list[Test]:
        return [test for test in self._collector.tests() if not self.is_ghost(test.unit)]

    @cached_property
    def by_id(self) -> dict[str, Test]:
        return {test.id: test for test in self.tests}

    @cached_property
    def edited(self) -> dict[str, Test]:
        """The tests whose own text is changed, or that a new class inherits."""
        written = [symbol for symbol in self._symbols if symbol.after and symbol.kind != MODULE]
        edited = {unit for symbol in written for unit in self.units_of(symbol)}
        added = {unit for symbol in written if not symbol.before for unit in self.units_of(symbol)}
        return {test.id: test for test in self.tests if test.unit in edited or test.scope in added}

    def describe(self, test: Test, risk: float, why: list[str]) -> RelatedTest:
        if test.generated:
            why = [*why, "stands for tests that are generated at run time"]
        span, is_edited = self.index.span(test.unit), test.id in self.edited
        risk = min(max(round(risk, 4), 0.0001), 0.99) if risk else 0.0
        return RelatedTest(test.id, span, risk, tuple(why), is_edited, test.skipped, test.generated)

    def is_searched(self, path: str) -> bool:
        """Whether a test runner would import *path*."""
        return self._collector.collects(path) or path.endswith("conftest.py")

    def is_ghost(self, unit: int) -> bool:
        facts, position = self.index.place(unit)
        return facts.starts[position] == _GHOST_LINE

    def units_of(self, symbol: ChangedSymbol) -> list[int]:
        """Return the units that stand for *symbol*: those of its name on its lines."""
        index = self.index
        if (file := index.files.get(symbol.path)) is None:
            return []
        if symbol.name == NAMELESS and symbol.kind == MODULE:
            return [index.offsets[file]]
        named = [
            unit
            for unit in index.defined_as.get(last_part(symbol.name), ())
            if index.file_of[unit] == file
            and index.names[unit] == symbol.name
            and index.kinds[unit] != MODULE
        ]
        start = symbol.after.start if symbol.after else _GHOST_LINE
        return [unit for unit in named if index.span(unit).start == start] or named

    def _load(self, snapshot: Snapshot, paths: list[str]) -> dict[str, Facts]:
        in_test = {
            path: is_in_test_suite(path)
            or path.rpartition("/")[2].startswith("test")
            or bool(self._roots.of(path).files.match(f"/{path}"))
            for path in paths
        }
        return load_facts(snapshot, in_test, self._on_progress)


def _is_moved_whole(change: Change, file: ChangedFile) -> bool:
    """Whether the module keeps its name for importers, as when its package moves to `src/`."""
    if not file.new.exists or file.old.path.endswith("conftest.py"):  # it serves its folder
        return False
    names = []
    for snapshot, path in ((change.base, file.old.path), (change.head, file.new.path)):
        stem = module_stem(path)
        root = posixpath.dirname(stem)
        while root and f"{root}/__init__.py" in snapshot.files:
            root = posixpath.dirname(root)
        names.append(stem.removeprefix(f"{root}/"))
    return names[0] == names[1]


def _with_ghosts(facts: Facts, symbols: list[ChangedSymbol]) -> Facts:
    names, kinds, parents = [*facts.names], facts.kinds, [*facts.parents]
    positions = {name: position for position, name in enumerate(names)}
    for symbol in symbols:
        is_new_import = symbol.kind == IMPORT and symbol.before is None
        if symbol.name not in positions and not is_new_import:
            positions[symbol.name] = len(names)
            names.append(symbol.name)
            kinds += symbol.kind
            parents.append(positions.get(symbol.name.rpartition(".")[0], 0))
    blanks = [_GHOST_LINE] * (len(names) - len(facts.names))
    return facts._replace(
        names=names, kinds=kinds, parents=parents,
        starts=facts.starts + blanks, ends=facts.ends + blanks, sizes=facts.sizes + blanks,
    )  # fmt: skip
