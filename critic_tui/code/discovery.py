"""Find the tests that pytest, unittest or Django's runner would collect."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from critic_tui.code.facts import METACLASS, REFLECTION
from critic_tui.code.index import Index
from critic_tui.code.mentions import BARE
from critic_tui.code.settings import Roots, Settings, tree_pattern
from critic_tui.code.statements import CLASS, FUNCTION, STATEMENT, VARIABLE

_UNITTEST_FILE = re.compile(r"(.*/)?test[^/]*\.py")
_UNITTEST_BASE = re.compile(r"TestCase|(Test|Tests|TestBase)$")
_UNITTEST_METHOD = re.compile("test")
_CONSTRUCTORS = {"__init__", "__new__"}
_NOTABLE = ("test", "runTest", *_CONSTRUCTORS)
_MAX_NESTING = 10


class Test(NamedTuple):
    id: str
    unit: int  # where the body is written
    scope: int  # the class that runs it, or else the module that collects it
    skipped: str | None = None
    generated: bool = False  # it stands for tests that are made at run time


class _Traits(NamedTuple):
    """What one class passes on to its heirs."""

    members: dict[str, int]  # only those that bear on collection
    collected: bool | None
    skipped: str | None
    is_unittest: bool


class Collector:
    def __init__(self, index: Index, roots: Roots) -> None:
        self.index, self.roots = index, roots
        self.ignores = [
            tree_pattern(posixpath.dirname(path), facts.ignores)
            for path, facts in zip(index.paths, index.facts, strict=True)
            if facts.ignores and path.endswith("conftest.py")
        ]
        self._has_test_paths: dict[Settings, bool] = {}
        self._traits: dict[tuple[int, Settings], _Traits] = {}
        self._marked = {
            offset + position
            for facts, offset in zip(index.facts, index.offsets, strict=False)
            for position in (*facts.skips, *facts.fixtures)
        }
        self._entered: dict[str, bool] = {}
        self._uses_django = any(
            module.startswith("django.test")
            for facts in index.facts
            if facts.in_test
            for module, _ in facts.imports.values()
        )

    def tests(self) -> Iterator[Test]:
        for file, path in enumerate(self.index.paths):
            if self.index.facts[file].in_test and self.collects(path):
                settings = self.roots.of(path)
                yield from self._in_module(file, settings, bool(settings.files.match(f"/{path}")))

    def collects(self, path: str) -> bool:
        settings = self.roots.of(path)
        for_unittest = self._uses_django or not settings.for_pytest
        is_named = settings.files.match(f"/{path}") or (
            for_unittest and _UNITTEST_FILE.fullmatch(path)
        )
        return bool(is_named) and self._is_searched(path, settings)

    def _is_searched(self, path: str, settings: Settings) -> bool:
        if settings not in self._has_test_paths:
            self._has_test_paths[settings] = any(map(settings.test_paths.match, self.index.paths))
        if self._has_test_paths[settings] and not settings.test_paths.match(path):
            return False
        ignored = any(pattern.match(path) for pattern in (settings.ignored, *self.ignores))
        return not ignored and self._is_entered(posixpath.dirname(path))

    def _is_entered(self, folder: str) -> bool:
        if folder and folder not in self._entered:
            settings, above = self.roots.of(folder), posixpath.dirname(folder)
            named = settings.test_paths.match(folder) and not settings.test_paths.match(above)
            self._entered[folder] = bool(named) or (
                not settings.skipped_folders.match(f"/{folder}") and self._is_entered(above)
            )
        return self._entered.get(folder, True)

    def _in_module(self, file: int, settings: Settings, for_pytest: bool) -> Iterator[Test]:
        index, facts = self.index, self.index.facts[file]
        path, module, skipped = index.paths[file], index.offsets[file], facts.skips.get(0)
        if facts.collected.get(0) is False:
            return
        found: list[Test] = []
        for name, unit in self._names_in(file).items():
            definition = index.unaliased(unit)
            if index.kinds[definition] == CLASS:
                found += self._in_class(
                    f"{path}::{name}", definition, settings, for_pytest, skipped
                )
            elif for_pytest and settings.functions.match(name) and self._is_function(definition):
                reason = skipped or self._skip(definition)
                found.append(Test(f"{path}::{name}", definition, module, reason))
        yield from found
        if self._makes_tests(file, found):
            yield Test(path, module, module, skipped, generated=True)

    def _names_in(self, file: int) -> dict[str, int]:
        """Return the names of a module that could be tests; imported ones are collected too."""
        index, names = self.index, dict[str, int]()
        for module in index.facts[file].stars:
            source = index.imported(file, module)
            if source is not None and index.facts[index.file_of[source]].in_test:
                members = index.members(source).items()
                names |= {name: unit for name, unit in members if not name.startswith("_")}
        for name in index.facts[file].imports:
            if "test" in name.lower() and (unit := index.resolve(file, name)) is not None:
                names[name] = unit
        return names | index.members(index.offsets[file])

    def _in_class(
        self, prefix: str, cls: int, settings: Settings, for_pytest: bool, skipped: str | None
    ) -> list[Test]:
        index, kinds = self.index, self.index.kinds
        lineage = index.lineage(cls)
        members: dict[str, int] = {}
        collected, is_unittest = None, False
        for ancestor in reversed(lineage):
            own = self._own_traits(ancestor, settings)
            members |= own.members
            collected = collected if own.collected is None else own.collected
            skipped, is_unittest = own.skipped or skipped, own.is_unittest or is_unittest
        is_named = collected or settings.classes.match(prefix.rpartition("::")[2])
        is_plain = for_pytest and is_named and not _CONSTRUCTORS & members.keys()
        if collected is False or not (is_unittest or is_plain):
            return []
        found, nested = [], []
        is_test = _UNITTEST_METHOD.match if is_unittest else settings.functions.match
        for name, unit in members.items():
            if kinds[unit] == CLASS:
                if not is_unittest and prefix.count("::") < _MAX_NESTING and unit not in lineage:
                    nested += self._in_class(f"{prefix}::{name}", unit, settings, True, skipped)
            elif not is_test(name):
                continue
            elif kinds[unit] == FUNCTION and unit not in self._marked:
                found.append(Test(f"{prefix}::{name}", unit, cls, skipped))
            elif self._is_function(unit := index.unaliased(unit)):
                found.append(Test(f"{prefix}::{name}", unit, cls, skipped or self._skip(unit)))
        if not found and is_unittest and "runTest" in members:
            found.append(Test(f"{prefix}::runTest", members["runTest"], cls, skipped))
        elif not found and self._is_filled_later(cls):
            found.append(Test(prefix, cls, cls, skipped, generated=True))
        return found + nested

    def _own_traits(self, cls: int, settings: Settings) -> _Traits:
        if (traits := self._traits.get((cls, settings))) is None:
            index, is_test = self.index, settings.functions.match
            facts, position = index.place(cls)
            members = {
                name: unit
                for name, unit in index.members(cls).items()
                if name.startswith(_NOTABLE) or index.kinds[unit] == CLASS or is_test(name)
            }
            is_unittest = any(map(_UNITTEST_BASE.search, index.foreign_bases(cls)))
            traits = _Traits(
                members, facts.collected.get(position), facts.skips.get(position), is_unittest
            )
            self._traits[cls, settings] = traits
        return traits

    def _is_function(self, unit: int) -> bool:
        facts, position = self.index.place(unit)
        if facts.kinds[position] == VARIABLE:  # such as `test_b = make_test(2)`
            maker = self.index.resolve(self.index.file_of[unit], facts.made.get(position, ""))
            return (
                maker is not None
                and "test" in self.index.names[maker]
                and self.index.kinds[maker] == FUNCTION
            )
        return facts.kinds[position] == FUNCTION and position not in facts.fixtures

    def _skip(self, unit: int) -> str | None:
        facts, position = self.index.place(unit)
        return facts.skips.get(position)

    def _is_filled_later(self, cls: int) -> bool:
        """Whether a class without tests of its own gets them from a metaclass or the like."""
        index = self.index
        is_built = any(
            METACLASS in index.decorators(each) or "__init_subclass__" in index.members(each)
            for each in index.lineage(cls)
        )
        if not (is_built or index.decorators(cls)):
            users = index.rows(index.file_of[cls]).get(index.short_name(cls)).values()
            if not any(index.kinds[user] == STATEMENT for group in users for user in group):
                return False
        return not index.subclasses(cls)

    def _makes_tests(self, file: int, written: list[Test]) -> bool:
        if not written and len((facts := self.index.facts[file]).kinds) > 1:
            uses = (self.index.rows(file).get(name) for name in REFLECTION)
            return "load_tests" in facts.names or any(BARE in receivers for receivers in uses)
        if file not in self.index.catalogue.files("globals"):
            return False
        users = self.index.rows(file).get("globals").get(BARE, ())
        return bool({*users} - {test.unit for test in written})
