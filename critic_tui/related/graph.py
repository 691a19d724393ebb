"""Who depends on a unit, and how surely. Links are worked out only for the units that are asked."""

import math
import posixpath
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from critic_tui.code.discovery import Test
from critic_tui.code.index import Index
from critic_tui.code.statements import (
    BLOCK,
    CLASS,
    FUNCTION,
    MAIN_GUARD,
    MODULE,
    NAMELESS,
    STATEMENT,
)
from critic_tui.code.syntax import is_dunder
from critic_tui.related.uses import Uses

# How a user depends on a unit, as the verb that `why` shows.
USES, MAY_USE, NAMES, NEEDS = "uses", "may use", "names", "needs"
HAS, HOLDS, RUNS, EXTENDED_BY = "has", "holds", "runs", "is extended by"

_CONSTRUCTORS = {"__init__", "__new__", "__post_init__", "__call__", "__init_subclass__"}
_SET_UP = re.compile(
    r"(async)?(set_?up|tear_?down)|pytestmark$|pytest_(generate|runtest)", re.IGNORECASE
)
_BUILT_IN_MEMBERS = frozenset(name for kind in (dict, list, str, set, bytes) for name in dir(kind))
_MAX_FAMILY = 12
_MAX_GUESSES = 5000  # a link to more users than this, for each unit of its weight, is noise


class Link(NamedTuple):
    weight: float
    verb: str
    users: list[int]


def is_set_up(name: str) -> bool:
    """Whether a test runner calls or reads what has this name, around every test in its scope."""
    return bool(_SET_UP.match(name))


class Graph:
    def __init__(self, index: Index, tests: list[Test]) -> None:
        self.index = index
        self.test_units = {test.unit for test in tests if not test.generated}
        self.test_scopes = {test.scope for test in tests}
        # How much of a unit's doing each thing that it mentions accounts for.
        shares = {size: 2 / (size + 8) ** 0.6 for size in {*index.sizes}}
        self.attention = [*map(shares.__getitem__, index.sizes)]
        self._uses: dict[str, Uses] = {}
        self._links: dict[int, list[Link]] = {}
        self._holders: dict[int, tuple[set[int], set[int]]] = {}
        self._fame: dict[int, float] = {}
        self._rivalry: dict[str, float] = {}

    def uses(self, name: str) -> Uses:
        if name not in self._uses:
            self._uses[name] = Uses(self.index, name)
        return self._uses[name]

    def links(self, unit: int) -> list[Link]:
        if unit not in self._links:
            self._links[unit] = [link for link in self._find_links(unit) if link.users]
        return self._links[unit]

    def subjects(self, unit: int) -> list[int]:
        """Return the classes that a method such as `visit_Name` is dispatched on."""
        index = self.index
        prefix, _, suffix = index.short_name(unit).rpartition("_")
        namesakes = index.defined_as.get(suffix, ()) if prefix else ()
        return [
            each for each in namesakes if index.kinds[each] == CLASS and not index.in_test(each)
        ]

    def _find_links(self, unit: int) -> Iterator[Link]:
        index, kind = self.index, self.index.kinds[unit]
        if kind == MODULE:
            yield from self._to_module(unit)
            return
        name, parent = index.short_name(unit), index.parent(unit)
        if kind in (BLOCK, STATEMENT):
            yield from self._to_statement(unit, name, parent)
            return
        facts, position = index.place(unit)
        meant = index.members(parent).get(name, unit)
        if position in facts.fixtures:
            yield from self._to_fixture(unit, *facts.fixtures[position])
        named = (
            [*self._to_member(meant, name, parent)]
            if index.owner(unit)
            else [*self._to_global(meant, name)]
        )
        yield from named
        is_named = any(link.weight > 0.1 and link.users for link in named)
        if unit not in self.test_units:
            yield self._to_parent(unit, name, parent, is_named)
        for decorator in facts.decorators.get(position, ()):  # as in `@app.route`
            registry = index.resolve(index.file_of[unit], decorator.rpartition(".")[0] or decorator)
            if registry is not None and index.kinds[registry] != MODULE and not is_named:
                yield Link(0.3, HAS, [registry])

    def _to_global(self, unit: int, name: str) -> Iterator[Link]:
        uses = self.uses(name)
        share = self._share(unit, name)
        yield Link(1.0, USES, uses.resolved.get(unit, []))
        yield Link(0.3 * share, MAY_USE, uses.loose)
        yield self._by_string(uses, share)

    def _to_member(self, unit: int, name: str, cls: int) -> Iterator[Link]:
        index, uses, share = self.index, self.uses(name), self._share(unit, name)
        lineage, heirs = index.lineage(cls), index.descendants(cls)
        family = [
            cls,
            *(heir for heir in heirs[:_MAX_FAMILY] if index.inherited(heir, name) == unit),
        ]
        mixins = {each for heir in family[1:] for each in index.lineage(heir)}
        sure, above, beside = [*uses.resolved.get(unit, ())], [], []
        for owner, users in uses.on_self.items():
            if owner == cls or (heirs and index.inherited(owner, name) == unit):
                sure += users
            elif owner in lineage:
                above += users
            elif owner in mixins:
                beside += users
        if heirs:
            for owner, users in uses.on_super.items():
                sure += users if cls in index.lineage(owner)[1:] else []
        yield Link(1.0, USES, sure)
        yield Link(0.7 * math.sqrt(share), MAY_USE, above)
        yield Link(0.3, MAY_USE, beside)
        if not is_dunder(name):
            if uses.loose:
                yield from self._by_likely_type(uses, family, share)
            yield self._by_string(uses, share)

    def _by_likely_type(self, uses: Uses, family: list[int], share: float) -> Iterator[Link]:
        """Link `x.name` by the signs that `x` is of this family of classes."""
        index = self.index
        holders: set[int] = set()
        scopes: set[int] = set()
        for cls in family:
            units, around = self._holders_of(cls)
            holders |= units
            scopes |= around
            title = index.short_name(cls).lower()
            for hint, users in uses.on_hint.items():
                if len(hint) > 2 and title.endswith(hint):
                    yield Link(max(0.6, 0.8 * share), MAY_USE, users)
        close = [
            user
            for module in scopes & uses.loose_by_module.keys()
            for user in uses.loose_by_module[module]
        ]
        sure = [user for user in close if user in holders]
        near = [user for user in close if user not in holders]
        yield Link(0.95, USES, sure)
        yield Link(0.4 + 0.45 * share, MAY_USE, near)
        if (far := len(uses.loose) - len(close)) and far < _MAX_GUESSES * share:
            others = (
                users for module, users in uses.loose_by_module.items() if module not in scopes
            )
            yield Link(0.7 * share, MAY_USE, [*chain.from_iterable(others)])

    def _holders_of(self, cls: int) -> tuple[set[int], set[int]]:
        """Return the units that name *cls*, and the modules that do or that define it."""
        if cls not in self._holders:
            units = {*self.uses(self.index.short_name(cls)).resolved.get(cls, ())}
            self._holders[cls] = units, {*map(self.index.module, [cls, *units])}
        return self._holders[cls]

    def _by_string(self, uses: Uses, share: float) -> Link:
        return Link(0.6 * share / (1 + len(uses.quoted) / 40), NAMES, uses.quoted)

    def _share(self, unit: int, name: str) -> float:
        """Return the chance that a bare *name* means *unit* and no other that is so called."""
        if name not in self._rivalry:
            rivals = self.index.defined_as.get(name, ())
            self._rivalry[name] = sum(map(self._fame_of, rivals)) + 20 * (name in _BUILT_IN_MEMBERS)
        return math.pow(min(1.0, self._fame_of(unit) / (self._rivalry[name] or 1)), 0.7)

    def _fame_of(self, unit: int) -> float:
        index = self.index
        parent = index.parent(unit)
        if parent not in self._fame:
            files = index.catalogue.files(index.short_name(parent))
            self._fame[parent] = 0.3 if index.in_test(parent) else 1 + math.log1p(len(files))
        return self._fame[parent]

    def _to_parent(self, unit: int, name: str, parent: int, is_named: bool) -> Link:
        """Whoever has the class or module may run *unit* without naming it."""
        index = self.index
        in_class, is_code = index.kinds[parent] == CLASS, index.kinds[unit] == FUNCTION
        if index.in_test(unit) and is_set_up(name):
            return Link(0.9, RUNS, [parent])
        if not in_class:
            if parent in self.test_scopes:
                return Link(0.0, HOLDS, [])
            return (
                Link(0.5, RUNS, [parent])
                if is_dunder(name) and is_code
                else Link(0.02 if is_named else 0.3, HOLDS, [parent])
            )
        if name in _CONSTRUCTORS:
            return Link(0.95, RUNS, [parent])
        if is_dunder(name) or not is_code:
            return Link(0.5, HAS, [parent])
        if not is_named and (
            any(map(index.foreign_bases, index.lineage(parent))) or self._is_dispatched(unit, name)
        ):
            return Link(0.5, HAS, [parent])
        return Link(0.1 if is_named else 0.4, HOLDS, [parent])

    def _is_dispatched(self, unit: int, name: str) -> bool:
        """Whether *name* looks built at run time, as by `getattr(self, "visit_" + kind)`."""
        if name.isupper() or self.subjects(unit):
            return True
        starts = (name[: match.end()] for match in re.finditer(r"(?<=\w)_", name))
        return any(self.uses(start).quoted or self.uses(f"{start}s").quoted for start in starts)

    def _to_statement(self, unit: int, name: str, parent: int) -> Iterator[Link]:
        index, span = self.index, self.index.span(unit)
        if index.kinds[unit] == BLOCK:
            later = range(unit + 1, index.offsets[index.file_of[unit] + 1])
            inner = takewhile(lambda each: span.start <= index.span(each).start <= span.end, later)
            yield Link(0.8, NEEDS, [*inner])
        elif name != NAMELESS and (subject := index.resolve(index.file_of[unit], name)) is not None:
            yield Link(0.5 if index.kinds[subject] != FUNCTION else 0.15, EXTENDED_BY, [subject])
        if name != MAIN_GUARD or index.short_name(parent) == MAIN_GUARD:
            yield Link(0.3, RUNS, [parent])

    def _to_fixture(self, unit: int, name: str, is_autouse: bool) -> Iterator[Link]:
        if is_autouse:
            yield Link(0.7, RUNS, [self.index.parent(unit)])
        uses = self.uses(name)
        askers = [*uses.requests, *uses.quoted]
        yield Link(1.0, NEEDS, [asker for asker in askers if self.fixture_for(asker, name) == unit])

    def fixture_for(self, asker: int, name: str) -> int | None:
        """Return the fixture that *asker* gets: that of its class, module, folder or a plug-in."""
        index = self.index
        path, owner = index.path(asker), index.owner(asker)
        lineage = [] if owner is None else index.lineage(owner)

        def nearness(unit: int) -> float:
            if (cls := index.owner(unit)) is not None:
                if cls in lineage:
                    return 3000 - lineage.index(cls)
                return 0.5 if owner in index.lineage(cls) else -1
            if index.resolve(index.file_of[asker], index.names[unit]) == unit:
                return 2000
            folder, file_name = posixpath.split(index.path(unit))
            if file_name == "conftest.py":
                return (
                    1 + folder.count("/") + bool(folder)
                    if path.startswith(posixpath.join(folder, ""))
                    else -1
                )
            return (
                -1 if index.module(unit) in self.test_scopes or file_name.startswith("test_") else 0
            )

        options = [(nearness(unit), unit) for unit in index.fixtures.get(name, ()) if unit != asker]
        best = max(options, default=(-1, None))
        return best[1] if best[0] >= 0 else None

    def _to_module(self, module: int) -> Iterator[Link]:
        index, name = self.index, self.index.short_name(module)
        file = index.file_of[module]
        if name == "conftest":
            folder = posixpath.join(posixpath.dirname(index.path(module)), "")
            yield Link(
                0.9,
                NEEDS,
                [s for s in sorted(self.test_scopes) if index.path(s).startswith(folder)],
            )
        elif index.facts[file].in_test:
            yield Link(
                0.9, NEEDS, [unit for unit in index.units(file)[1:] if unit in self.test_scopes]
            )
        if name == MAIN_GUARD:  # run as `python -m package`
            name = posixpath.basename(posixpath.dirname(index.path(module)))
        uses = self.uses(name)
        rivals = sum("/" in stem for stem in index.modules.named(name))
        yield Link(0.3, USES, uses.resolved.get(module, []))
        yield Link(0.9 / max(rivals, 1) ** 0.7 / (1 + len(uses.quoted) / 100), NAMES, uses.quoted)
