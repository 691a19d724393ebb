"""The symbols whose meaning a change alters. Comments, docstrings and layout have none."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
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
from critic_tui.code.syntax import is_inert, is_python
from critic_tui.results import Span

_MAX_GUARDS = 6


@dataclass(frozen=True)
class ChangedSymbol:
    path: str
    name: str
    kind: str
    before: Span | None
    after: Span | None
    removed: str = ""  # its lines that the change takes out
    added: str = ""
    guards: str = ""  # the openings of the branches and loops around those lines
    source: str = ""  # all of it, as it is after the change, or was before its deletion

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}"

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
        return [*self._find_symbols()]

    def _find_symbols(self) -> Iterator[ChangedSymbol]:
        old, new = self.old, self.new
        if old.exists and old.path != new.path:  # whatever imports it must follow
            whole = Span(old.path, NAMELESS, 1, len(old.lines))
            if new.exists or not old.groups:
                yield ChangedSymbol(old.path, NAMELESS, MODULE, whole, None)
        if old.error or new.error:
            yield from self._without_trees()
            return
        reordered = self._reordered()
        for name in {**new.groups, **old.groups}:
            before, after = old.groups.get(name, []), new.groups.get(name, [])
            if name not in reordered:
                before, after = self._differing(before, after)
            if before or after:
                yield self._symbol(name, before, after)
        if NAMELESS in reordered and NAMELESS not in {**new.groups, **old.groups}:
            yield self._whole_file()

    def _without_trees(self) -> Iterator[ChangedSymbol]:
        if self.old.text != self.new.text or not self.new.text:
            yield self._whole_file()

    def _whole_file(self) -> ChangedSymbol:
        old, new = (
            [Part(NAMELESS, MODULE, 1, len(side.lines), 0, side.tree)] * side.exists
            for side in (self.old, self.new)
        )
        return self._symbol(NAMELESS, old, new)

    def _differing(self, before: list[Part], after: list[Part]) -> tuple[list[Part], list[Part]]:
        if [*map(self.old.own_text, before)] == [*map(self.new.own_text, after)] and all(
            part.kind not in (IMPORT, BLOCK) for part in before
        ):
            return [], []
        old, new = [*map(meaning, before)], [*map(meaning, after)]
        if old == new:
            return [], []
        kept = {*old} & {*new}
        gone = [part for part, key in zip(before, old, strict=True) if key not in kept]
        come = [part for part, key in zip(after, new, strict=True) if key not in kept]
        return (gone, come) if gone or come else (before, after)

    def _reordered(self) -> set[str]:
        """Return the scopes whose statements now run in another order, as fields or cases might."""
        orders: list[dict[str, dict[str, None]]] = [defaultdict(dict), defaultdict(dict)]
        for order, side, other in zip(
            orders, (self.old, self.new), (self.new, self.old), strict=True
        ):
            for part in side.parts:
                ordered = part.kind == STATEMENT or (part.kind == VARIABLE and part.parent)
                if ordered and part.name in other.groups:
                    order[side.parts[part.parent].name][part.name] = None
        old, new = orders
        return {
            scope
            for scope in old
            if [n for n in old[scope] if n in new[scope]]
            != [n for n in new[scope] if n in old[scope]]
        }

    def _symbol(self, name: str, before: list[Part], after: list[Part]) -> ChangedSymbol:
        old, new, hunks = self.old, self.new, self.file.hunks
        removed = _within(before, [hunk.old for hunk in hunks])
        added = _within(after, [hunk.new for hunk in hunks])
        side, part, edited = (new, after[-1], added) if after else (old, before[-1], removed)
        guards = (
            _guards(side.lines, part, edited)
            if edited
            else _guards(old.lines, before[-1], removed)
            if before
            else []
        )
        # A name with other statements left is edited, not deleted or added.
        before, after = before or old.groups.get(name, []), after or new.groups.get(name, [])
        return ChangedSymbol(
            side.path if side.exists else old.path,
            name,
            part.kind,
            Span(old.path, name, before[-1].start, before[-1].end) if before else None,
            Span(new.path, name, after[-1].start, after[-1].end) if after else None,
            "\n".join(old.lines[line - 1] for line in removed),
            "\n".join(new.lines[line - 1] for line in added),
            "\n".join(guards),
            side.own_text(part),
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


def meaning(part: Part) -> tuple[object, ...]:
    """Return what is equal for two parts exactly when they do the same, as far as syntax shows."""
    found: list[object] = []
    pending: list[object] = [part.node]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Constant):
            found.append((type(item.value), item.value))
        elif isinstance(item, ast.AST):
            found.append(type(item))
            pending += [getattr(item, field, None) for field in item._fields]
        elif isinstance(item, list):
            kept = [each for each in item if not (isinstance(each, ast.stmt) and is_inert(each))]
            if kept and isinstance(kept[0], ast.stmt) and part.kind in (CLASS, BLOCK):
                # Inner statements are parts of their own; a block owns only which ones it guards.
                kept = [len(kept)] if part.kind == BLOCK else []
            found.append(len(kept))
            pending += kept
        else:
            found.append(item)
    return tuple(found)


def _within(parts: list[Part], ranges: list[range]) -> list[int]:
    lines = {
        line
        for part in parts
        for changed in ranges
        for line in range(max(changed.start, part.start), min(changed.stop, part.header_end + 1))
    }
    return sorted(lines)


def _guards(lines: list[str], part: Part, edited: list[int]) -> list[str]:
    found: dict[str, None] = {}
    for line in edited[:_MAX_GUARDS]:
        depth = _indent(lines[line - 1])
        for text in reversed(lines[part.start : line - 1]):
            if text.strip() and _indent(text) < depth:
                found[text], depth = None, _indent(text)
    return [text for text in found if not text.lstrip().startswith(("def ", ")", "#"))]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
