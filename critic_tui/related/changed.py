"""The symbols whose meaning a change alters. Comments, docstrings and layout have none."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from critic_tui.change.change import Change
from critic_tui.change.diff import FileChange
from critic_tui.change.paths import is_in_test_suite
from critic_tui.code.source import Source
from critic_tui.code.statements import (
    BLOCK,
    CLASS,
    IMPORT,
    MODULE,
    NAMELESS,
    STATEMENT,
    VARIABLE,
    Part,
)
from critic_tui.code.syntax import is_python
from critic_tui.related.edit import Edit, Meaning, compare, meaning
from critic_tui.related.import_time import run_on_import, runs_in_another_order
from critic_tui.results import Span


@dataclass(frozen=True)
class ChangedSymbol:
    path: str
    name: str
    kind: str
    before: Span | None
    after: Span | None
    edit: Edit = field(default=Edit(), repr=False)
    runs_on_import: bool = False  # importing the file now evaluates something that could raise

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}"

    @property
    def source(self) -> str:
        return self.edit.source

    @property
    def is_test_code(self) -> bool:
        return is_in_test_suite(self.path)


@dataclass(frozen=True)
class ChangedFile:
    file: FileChange
    old: Source
    new: Source

    @cached_property
    def symbols(self) -> list[ChangedSymbol]:
        found, new = [*self._find_symbols()], self.new
        is_new_package = not self.old.exists and new.path.endswith("__init__.py")
        if not found and (is_new_package or self._is_reordered):
            whole = Span(new.path, NAMELESS, 1, len(new.lines))
            return [ChangedSymbol(new.path, NAMELESS, IMPORT, whole, whole, runs_on_import=True)]
        return found

    @property
    def loads_differently(self) -> bool:
        is_moved = self.old.exists and self.old.path != self.new.path
        return is_moved or self._is_reordered or any(s.runs_on_import for s in self.symbols)

    @property
    def changed_names(self) -> set[str]:
        return {symbol.name for symbol in self.symbols}

    @cached_property
    def _is_reordered(self) -> bool:
        return runs_in_another_order(self.old, self.new)

    @cached_property
    def _edited_lines(self) -> tuple[set[int], set[int]]:
        hunks = self.file.hunks
        return {n for hunk in hunks for n in hunk.old}, {n for hunk in hunks for n in hunk.new}

    def _find_symbols(self) -> Iterator[ChangedSymbol]:
        old, new = self.old, self.new
        if old.exists and old.path != new.path and (new.exists or not old.groups):
            whole = Span(old.path, NAMELESS, 1, len(old.lines))  # whatever imports it must follow
            yield ChangedSymbol(old.path, NAMELESS, MODULE, whole, None)
        is_broken = bool(old.error or new.error)
        if is_broken and old.text == new.text != "":
            return
        reordered = set() if is_broken else self._reordered()
        if is_broken or NAMELESS in reordered:
            before, after = ([_whole(side)] if side.exists else [] for side in (old, new))
            yield self._symbol(NAMELESS, before, after)
        for name in () if is_broken else {**new.groups, **old.groups}:
            before, after = old.groups.get(name, []), new.groups.get(name, [])
            if name not in reordered:
                before, after = self._differing(before, after)
            if (before or after) and not (name == NAMELESS and name in reordered):
                yield self._symbol(name, before, after)

    def _differing(self, before: list[Part], after: list[Part]) -> tuple[list[Part], list[Part]]:
        if _wording(self.old, before) == _wording(self.new, after):
            return [], []
        old, new = [_meaning(self.old, p) for p in before], [_meaning(self.new, p) for p in after]
        kept = {*old} & {*new}
        gone = [part for part, key in zip(before, old, strict=True) if key not in kept]
        come = [part for part, key in zip(after, new, strict=True) if key not in kept]
        only_imports = all(part.kind == IMPORT for part in (*before, *after))
        return (gone, come) if gone or come or old == new or only_imports else (before, after)

    def _reordered(self) -> set[str]:
        """Return the scopes whose statements now run in another order, as fields or cases might."""
        old, new = _order(self.old), _order(self.new)
        return {
            scope
            for scope in old.keys() & new.keys()
            if [name for name in old[scope] if name in new[scope]]
            != [name for name in new[scope] if name in old[scope]]
        }

    def _symbol(self, name: str, before: list[Part], after: list[Part]) -> ChangedSymbol:
        old, new = self.old, self.new
        edit = compare(old, before, new, after, self._edited_lines)
        kind = (after or before)[-1].kind
        runs_on_import = bool(run_on_import(new, after) - run_on_import(old, before))
        # A name that is bound elsewhere in the file is edited, not deleted or added.
        before, after = before or old.bindings(name), after or new.bindings(name)
        return ChangedSymbol(
            new.path if new.exists and (after or old.path == new.path) else old.path,
            name,
            kind,
            Span(old.path, name, before[-1].start, before[-1].end) if before else None,
            Span(new.path, name, after[-1].start, after[-1].end) if after else None,
            edit,
            runs_on_import,
        )


def changed_files(change: Change) -> list[ChangedFile]:
    return [
        ChangedFile(
            file,
            Source(change.base, file.old_path),
            Source(change.head, None if file.deleted else file.path),
        )
        for file in change.files
        if is_python(file.path) or is_python(file.old_path or "")
    ]


def _whole(source: Source) -> Part:
    return Part(NAMELESS, MODULE, 1, len(source.lines), 0, source.tree)


def _wording(source: Source, parts: list[Part]) -> list[object]:
    """Return what is equal for parts that are untouched, and is much quicker than their meaning."""
    return [
        _meaning(source, part)
        if part.kind in (IMPORT, BLOCK)
        else (source.own_text(part), _conditions(source, part))
        for part in parts
    ]


def _meaning(source: Source, part: Part) -> Meaning:
    return meaning(part.node, inner=part.kind not in (CLASS, BLOCK)), _conditions(source, part)


def _conditions(source: Source, part: Part) -> Meaning:
    """Return the blocks that *part* is in, each with the number of the clause that holds it."""
    found = []
    for block in source.blocks_around(part):
        node = block.node
        later = [getattr(node, name, [])[:1] for name in ("orelse", "finalbody")]
        clauses = [*getattr(node, "handlers", ()), *later[0], *later[1]]
        found.append((meaning(node, inner=False), sum(c.lineno <= part.start for c in clauses)))
    return tuple(found)


def _order(source: Source) -> dict[str, dict[str, None]]:
    order: dict[str, dict[str, None]] = defaultdict(dict)
    for part in source.parts:
        if part.kind == STATEMENT or (part.kind == VARIABLE and part.parent):
            order[source.parts[part.parent].name][part.name] = None
    return order
