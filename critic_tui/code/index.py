"""All Python files of a snapshot as one table of units, and what a name means in each file.

A unit is a part of a file, numbered across the whole project. The first of a file is its module.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate, chain, repeat

from critic_tui.code.catalogue import Catalogue
from critic_tui.code.facts import Facts
from critic_tui.code.modules import Modules, module_stem
from critic_tui.code.rows import BASE, Rows
from critic_tui.code.statements import BLOCK, CLASS, MODULE, STATEMENT, VARIABLE
from critic_tui.code.syntax import last_part
from critic_tui.results import Span

_MAX_HOPS = 40  # of re-exports or aliases, so that no chain can exhaust the stack
_MAX_ANCESTORS = 60


class Index:
    def __init__(self, project: str, facts: Mapping[str, Facts]) -> None:
        self.paths = sorted(facts)
        self.facts = [facts[path] for path in self.paths]
        self.files = {path: file for file, path in enumerate(self.paths)}
        self.modules = Modules(self.paths)
        self.catalogue = Catalogue(project, self.paths, self.facts)
        counts = [len(each.kinds) for each in self.facts]
        self.offsets = [0, *accumulate(counts)]
        self.file_of = [*chain.from_iterable(map(repeat, range(len(counts)), counts))]
        self.names = [*chain.from_iterable(each.names for each in self.facts)]
        self.sizes = [*chain.from_iterable(each.sizes for each in self.facts)]
        self.kinds = "".join(each.kinds for each in self.facts)
        self._parents = [*chain.from_iterable(each.parents for each in self.facts)]
        self._scopes: dict[int, dict[int, dict[str, int]]] = {}
        self._meanings: dict[tuple[int, str], int | None] = {}
        self._lineages: dict[int, list[int]] = {}
        self._imported_modules: dict[int, set[int]] = {}
        self._descendants: dict[int, list[int]] = {}
        self._rows: dict[int, Rows] = {}
        self._subclasses: dict[int, list[int]] = {}
        self._bases: dict[int, list[int]] = {}

    def path(self, unit: int) -> str:
        return self.paths[self.file_of[unit]]

    def place(self, unit: int) -> tuple[Facts, int]:
        """Return the facts of the unit's file, and its position in them."""
        file = self.file_of[unit]
        return self.facts[file], unit - self.offsets[file]

    def span(self, unit: int) -> Span:
        facts, position = self.place(unit)
        return Span(self.path(unit), self.names[unit], facts.starts[position], facts.ends[position])

    def short_name(self, unit: int) -> str:
        if self.kinds[unit] == MODULE:
            return module_stem(self.path(unit)).rpartition("/")[2]
        return last_part(self.names[unit])

    def module(self, unit: int) -> int:
        return self.offsets[self.file_of[unit]]

    def parent(self, unit: int) -> int:
        """Return the class that holds *unit*, or else its module."""
        return self.offsets[self.file_of[unit]] + self._parents[unit]

    def owner(self, unit: int) -> int | None:
        """Return the class that holds *unit*."""
        return self.parent(unit) if self._parents[unit] else None

    def units(self, file: int) -> range:
        return range(self.offsets[file], self.offsets[file + 1])

    def in_test(self, unit: int) -> bool:
        return self.facts[self.file_of[unit]].in_test

    def rows(self, file: int) -> Rows:
        if (rows := self._rows.get(file)) is None:
            rows = self._rows[file] = Rows(self.facts[file].rows, self.offsets[file])
        return rows

    def holders(self, term: str) -> list[int]:
        """Return the units that hold an unlabelled *term*, once for each time that they do."""
        found = [self.rows(file).codes(term) for file in self.catalogue.files(term)]
        return [shift + ord(code) for codes, shift in found for code in codes]

    def mentions(self, name: str) -> Iterator[tuple[int, str, list[int]]]:
        """Yield each file and receiver with which *name* is mentioned, and the units that do."""
        for file in self.catalogue.files(name):
            for receiver, users in self.rows(file).get(name).items():
                yield file, receiver, users

    def decorators(self, unit: int) -> list[str]:
        facts, position = self.place(unit)
        return facts.decorators.get(position, [])

    def members(self, scope: int) -> dict[str, int]:
        """Return what a module or class itself defines. The last of a name stands for all."""
        file = self.file_of[scope]
        if (scopes := self._scopes.get(file)) is None:
            scopes, facts, offset = defaultdict(dict), self.facts[file], self.offsets[file]
            columns = zip(self.units(file), facts.names, facts.kinds, facts.parents, strict=True)
            for unit, name, kind, parent in columns:
                if kind not in (MODULE, BLOCK, STATEMENT):
                    scopes[offset + parent][name.rpartition(".")[2] if parent else name] = unit
            self._scopes[file] = scopes
        return scopes.get(scope, {})

    def resolve(self, file: int, name: str, hops: int = 0) -> int | None:
        """Return the unit that a dotted *name* means at the top level of *file*."""
        key = file, name
        if key not in self._meanings and hops < _MAX_HOPS:
            self._meanings[key] = None  # so that a circle of imports ends
            self._meanings[key] = self._resolve(file, name, hops + 1)
        return self._meanings.get(key)

    def imported(self, file: int, module: str, name: str = "", hops: int = 0) -> int | None:
        """Return the unit that `from module import name` gives to *file*."""
        if (path := self.modules.find(self.paths[file], module)) is not None:
            unit = self.offsets[self.files[path]]
            return self.attribute(unit, name, hops) if name else unit
        if name:  # a folder without `__init__.py` has only submodules
            return self.imported(file, f"{module}{'' if module.endswith('.') else '.'}{name}")
        return None

    def imported_modules(self, file: int) -> set[int]:
        """Return the modules that *file* imports anywhere, with the packages that hold them."""
        if file not in self._imported_modules:
            facts, paths = self.facts[file], set()
            origins = [
                *facts.imports.values(),
                *(entry.partition(":")[::2] for entry in facts.loads),
            ]
            for module, name in {*origins, *((star, "") for star in facts.stars)}:
                if path := self.modules.find(self.paths[file], module):
                    path = (name and self.modules.submodule(path, name)) or path
                    paths.update([path, *self.modules.packages(path)])
            self._imported_modules[file] = {self.offsets[self.files[path]] for path in paths}
        return self._imported_modules[file]

    def conftests(self, unit: int) -> list[int]:
        """Return the `conftest.py` modules above *unit*, the nearest first."""
        folders = self.path(unit).split("/")[:-1]
        paths = ("/".join([*folders[:n], "conftest.py"]) for n in range(len(folders), -1, -1))
        return [self.offsets[self.files[path]] for path in paths if path in self.files]

    def attribute(self, holder: int, name: str, hops: int = 0) -> int | None:
        if self.kinds[holder] != MODULE:
            return self.inherited(holder, name) if self.kinds[holder] == CLASS else None
        if (unit := self.resolve(self.file_of[holder], name, hops)) is not None:
            return unit
        path = self.modules.submodule(self.path(holder), name)
        return self.offsets[self.files[path]] if path else None

    def inherited(self, cls: int, name: str) -> int | None:
        for ancestor in self.lineage(cls):
            if (unit := self.members(ancestor).get(name)) is not None:
                return unit
        return None

    def base_names(self, unit: int) -> list[str]:
        facts, position = self.place(unit)
        return facts.bases.get(position, [])

    def bases(self, cls: int) -> list[int]:
        """Return the direct bases of *cls* that the project defines."""
        if cls not in self._bases:
            self._bases[cls] = []
            found = (self.base(cls, name) for name in self.base_names(cls))
            self._bases[cls] = [unit for unit in found if unit is not None]
        return self._bases[cls]

    def base(self, cls: int, name: str) -> int | None:
        """Return the class that *name* means in the list of bases of *cls*."""
        file, unit = self.file_of[cls], None
        if self._parents[cls]:
            unit = self.members(self.parent(cls)).get(name)
        if unit in (None, cls):
            unit = self.resolve(file, name)
        if unit == cls:  # it takes over the name of an earlier class, or one that it imports
            origin = self.facts[file].imports.get(name)
            earlier = (u for u in range(cls - 1, self.offsets[file], -1) if self.names[u] == name)
            unit = next(earlier, self.imported(file, *origin) if origin else None)
        unit = None if unit is None else self.unaliased(unit)
        return unit if unit is not None and unit != cls and self.kinds[unit] == CLASS else None

    def unaliased(self, unit: int) -> int:
        """Follow `new = old` to the definition."""
        for _ in range(_MAX_HOPS):
            if self.kinds[unit] != VARIABLE or not (names := self.base_names(unit)):
                break
            target = self.members(self.parent(unit)).get(names[0])
            target = self.resolve(self.file_of[unit], names[0]) if target is None else target
            if target is None:
                break
            unit = target
        return unit

    def lineage(self, cls: int, hops: int = 0) -> list[int]:
        """Return *cls* and its ancestors in the project, each before its own bases."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            bases = self.bases(cls) if hops < _MAX_HOPS else []
            above = [unit for base in bases for unit in self.lineage(base, hops + 1)]
            if len(bases) > 1:
                above = [*dict.fromkeys(reversed(above))][::-1]
            self._lineages[cls] = [cls, *above[:_MAX_ANCESTORS]]
        return self._lineages[cls]

    def foreign_bases(self, cls: int) -> list[str]:
        """Return the names of the direct bases of *cls* that the project does not define."""
        if len(names := self.base_names(cls)) == len(self.bases(cls)):
            return []
        imports = self.facts[self.file_of[cls]].imports
        foreign = (name for name in names if name != "object" and self.base(cls, name) is None)
        return [imports.get(name, ("", ""))[1] or name for name in foreign]

    def aliases(self, name: str) -> list[str]:
        """Return the other names under which *name* is imported, or imported again."""
        first = [*self._renamed_to.get(name, ())]
        second = [other for alias in first for other in self._renamed_to.get(alias, ())]
        return [alias for alias in dict.fromkeys(first + second) if alias != name]

    def subclasses(self, cls: int) -> list[int]:
        if cls not in self._subclasses:
            name, found = self.short_name(cls), []
            for term in (names := [name, *self.aliases(name)]):
                for unit in self.holders(BASE + term):
                    if self.kinds[unit] == CLASS:
                        found += [unit] if cls in self.bases(unit) else []
                    elif self.short_name(unit) not in names and self.unaliased(unit) == cls:
                        names.append(self.short_name(unit))
            self._subclasses[cls] = sorted({*found})
        return self._subclasses[cls]

    def descendants(self, cls: int) -> list[int]:
        if cls not in self._descendants:
            seen, queue = {cls}, [cls]
            for each in queue:
                for heir in self.subclasses(each):
                    if heir not in seen:
                        seen.add(heir)
                        queue.append(heir)
            self._descendants[cls] = queue[1:]
        return self._descendants[cls]

    @cached_property
    def defined_as(self) -> dict[str, list[int]]:
        """The units that have each name, without their classes."""
        units = defaultdict(list)
        for unit, name in enumerate(self.names):
            units[name.rpartition(".")[2]].append(unit)
        return units

    @cached_property
    def _renamed_to(self) -> dict[str, dict[str, None]]:
        aliases: dict[str, dict[str, None]] = defaultdict(dict)
        for facts in self.facts:
            for local, (module, name) in facts.imports.items():
                if local != name and (original := name or last_part(module)) != local:
                    aliases[original][local] = None
        return aliases

    @cached_property
    def fixtures(self) -> dict[str, list[int]]:
        """The fixtures that go by each name."""
        units = defaultdict(list)
        for facts, offset in zip(self.facts, self.offsets, strict=False):
            for position, (name, _) in facts.fixtures.items():
                units[name].append(offset + position)
        return units

    def _resolve(self, file: int, name: str, hops: int) -> int | None:
        imports = self.facts[file].imports
        if "." in name:
            before, _, last = name.rpartition(".")
            if (holder := self.resolve(file, before, hops)) is not None:
                return self.attribute(holder, last, hops)
            head, _, rest = name.partition(".")
            if origin := imports.get(head):  # through a folder without `__init__.py`
                module = origin[0] + "." * bool(origin[1] and not origin[0].endswith("."))
                return self.imported(file, f"{module}{origin[1]}.{rest}")
            return None
        if (unit := self.members(self.offsets[file]).get(name)) is not None:
            return unit
        if name in imports:
            return self.imported(file, *imports[name], hops)
        for module in reversed(self.facts[file].stars):
            if (source := self.imported(file, module)) is not None and (
                unit := self.resolve(self.file_of[source], name, hops)
            ) is not None:
                return unit
        return None
