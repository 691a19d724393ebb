"""What the checks look at: the index for finding suspects, and parsed files for making sure."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from critic_tui.change.change import Change
from critic_tui.change.paths import is_in_test_suite
from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.sites import Site, sites
from critic_tui.code.source import Source
from critic_tui.code.statements import IMPORT, MODULE, Part
from critic_tui.code.syntax import dotted
from critic_tui.related.impact import Impact

_MAX_FILES = 200  # that are read for one question
_DATA_FOLDER = re.compile(r"(^|/)(docs?/(.*/)?data|testdata|fixtures)/")
_LIKELY = 0.35
_REACH = 160  # characters around a name in which to look for what sets it


class Scene:
    def __init__(self, change: Change, impact: Impact) -> None:
        self.head, self.strays = change.head, change.strays
        self.impact = impact
        self.project = impact.project
        self.index = impact.project.index
        self.files = impact.files
        self._sources = {file.new.path: file.new for file in self.files}
        self._rebound: dict[str, bool] = {}

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(self.head, path)
        return self._sources[path]

    def part(self, unit: int) -> Part | None:
        """Return the syntax of *unit*, unless it is a ghost or its file is broken."""
        span = self.index.span(unit)
        same_name = self.source(span.path).groups.get(span.name, ())
        return next((part for part in same_name if part.start == span.start), None)

    @cached_property
    def new_sites(self) -> list[Site]:
        """The calls and imports that the change writes or edits, but not those that it moves."""
        found = []
        for file in self.files:
            names = file.changed_names
            old, new = _calls_and_imports(file.old, names), _calls_and_imports(file.new, names)
            is_moved = file.old.path != file.new.path  # then its relative imports mean others
            known = {_outline(s) for s in old if not (is_moved and vars(s.node).get("level"))}
            found += [site for site in new if _outline(site) not in known and not file.old.error]
        return found

    def sites_using(self, units: set[int]) -> Iterator[Site]:
        """Yield the sites of the parts that may use or import one of *units*."""
        index = self.index
        names = {index.short_name(unit) for unit in units}
        names |= {alias for name in names for alias in index.aliases(name)}
        links = (link for unit in units for link in self.impact.graph.links(unit))
        files = {
            index.file_of[user] for link in links if link.weight > _LIKELY for user in link.users
        }
        modules = {unit for unit in units if index.kinds[unit] == MODULE}
        for file, facts in enumerate(index.facts):
            imported = (
                index.imported(file, *facts.imports[n]) for n in names & facts.imports.keys()
            )
            if not units.isdisjoint(imported) or (
                modules and modules & index.imported_modules(file)
            ):
                files.add(file)
        paths = [path for file in sorted(files) if (path := index.paths[file]) in self.head.files]
        paths = sorted(paths, key=is_in_test_suite)[:_MAX_FILES]
        self.head.preload(paths)
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(names)))})\b")
        for source in map(self.source, paths):
            yield from sites(
                source, (p for p in source.parts if pattern.search(source.own_text(p)))
            )

    def is_rebound(self, name: str) -> bool:
        """Whether anything might set an attribute of this name, as a mock or a patch does."""
        if name not in self._rebound:
            index = self.index
            files = [f for f in index.catalogue.files(name) if index.paths[f] in self.head.files]
            paths = [index.paths[file] for file in files][:_MAX_FILES]
            self.head.preload(paths)
            word = re.escape(name)
            pattern = re.compile(
                rf"\.{word}\b(?:\s*,[\w., ]*|\s*:[^=\n]+)?\s*=(?!=)"
                rf"|(?:setattr|patch[\w.]*|setitem|__slots__\s*=\s*|__dict__)\s*[(\[][^)]{{0,300}}\b{word}\b"
            )
            texts = (self.head.read(path).decode(errors="replace") for path in paths)
            near = (
                text[max(0, at.start() - _REACH) : at.end() + _REACH]
                for text in texts
                for at in re.finditer(word, text)
            )
            self._rebound[name] = len(files) > _MAX_FILES or any(map(pattern.search, near))
        return self._rebound[name]

    def excused(self, fault: Fault) -> Fault:
        """Code may be wrong on purpose: in a template, a skipped test, or an unused sample."""
        is_excused = "{{" in fault.path or (
            fault.path in self.index.files
            and (self._is_skipped(fault) or self._is_sample(fault.path))
        )
        return replace(fault, is_certain=False) if is_excused else fault

    def _is_skipped(self, fault: Fault) -> bool:
        facts = self.index.facts[self.index.files[fault.path]]
        return any(facts.names[position] == fault.within for position in facts.skips if position)

    def _is_sample(self, path: str) -> bool:
        index = self.index
        is_data = _DATA_FOLDER.search(path) and not index.modules.packages(path)
        if not (is_in_test_suite(path) or is_data) or self.project.is_searched(path):
            return False
        module = index.offsets[index.files[path]]
        return not any(module in index.imported_modules(file) for file in range(len(index.paths)))


def _calls_and_imports(source: Source, names: set[str]) -> list[Site]:
    parts = (part for part in source.parts if part.name in names or part.kind == IMPORT)
    kinds = ast.Call, ast.Import, ast.ImportFrom
    return [site for site in sites(source, parts) if isinstance(site.node, kinds)]


def _outline(site: Site) -> object:
    """Return all that decides whether a call fits or an import succeeds."""
    node = site.node
    if isinstance(node, ast.Call):
        return (
            dotted(node.func) or getattr(node.func, "attr", ""),
            len(node.args),
            *(k.arg for k in node.keywords),
        )
    return ast.dump(node)
