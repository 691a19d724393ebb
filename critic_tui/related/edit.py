"""What differs between two versions of a symbol, by syntax instead of by lines."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from critic_tui.code.source import Source
from critic_tui.code.statements import FUNCTION, Part, first_line, inner_statements
from critic_tui.code.syntax import is_inert

Meaning = tuple[object, ...]
_HINTS = ("annotation", "returns")
_MAX_GUARDS = 12
_MAX_LINE = 500


@dataclass(frozen=True)
class Edit:
    removed: str = ""  # the lines that go, without those that differ only in comments or hints
    added: str = ""
    guards: str = ""  # the openings of the branches and loops around those lines
    source: str = ""  # the whole symbol, as it last was
    lost: tuple[str, ...] = ()  # names that it mentions less often than before
    gained: tuple[str, ...] = ()
    lost_strings: tuple[str, ...] = ()
    gained_strings: tuple[str, ...] = ()
    only_hints: bool = False  # nothing differs but the type hints of a function

    @property
    def share(self) -> float:
        """Roughly how much of the symbol is rewritten."""
        edited, whole = f"{self.removed} {self.added}", self.source
        return min(1.0, len("".join(edited.split())) / (1 + 2 * len("".join(whole.split()))))


class _Step(NamedTuple):
    """A statement without those inside it."""

    meaning: Meaning
    lines: range
    guards: tuple[range, ...]


def meaning(node: ast.AST, *, inner: bool = True, hints: bool = True) -> Meaning:
    """Return what is equal for two trees that differ at most in layout and docstrings."""
    found: list[object] = []
    pending: list[object] = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Constant):
            found.append((type(item.value), item.value))
        elif isinstance(item, ast.AST):
            found.append(type(item))
            pending += [getattr(item, f, None) for f in item._fields if hints or f not in _HINTS]
        elif isinstance(item, list):
            kept = [e for e in item if not isinstance(e, ast.stmt) or (inner and not is_inert(e))]
            found.append(len(kept))
            pending += kept
        else:
            found.append(item)
    return tuple(found)


def compare(
    old: Source,
    before: list[Part],
    new: Source,
    after: list[Part],
    edited: tuple[set[int], set[int]],
) -> Edit:
    old_steps, new_steps = (
        [s for part in parts for s in _steps(part)] for parts in (before, after)
    )
    gone, come = _unmatched(old_steps, new_steps), _unmatched(new_steps, old_steps)
    only_hints = False
    if not gone and not come:
        only_hints = (
            [s.meaning for s in old_steps] == [s.meaning for s in new_steps]
            and all(part.kind == FUNCTION for part in (*before, *after))
            and [meaning(p.node) for p in before] != [meaning(p.node) for p in after]
        )
        gone, come = ([], []) if only_hints else (old_steps, new_steps)  # they are only moved
    old_lines, new_lines = edited
    guards = [
        _text(side, lines)
        for side, steps, touched in ((old, gone, old_lines), (new, come, new_lines))
        for step in steps
        if not touched.isdisjoint(step.lines)
        for lines in step.guards
    ]
    old_leaves, new_leaves = (
        Counter(leaf for step in steps for leaf in step.meaning) for steps in (gone, come)
    )
    lost, gained = old_leaves - new_leaves, new_leaves - old_leaves
    return Edit(
        _text(old, sorted({line for step in gone for line in step.lines} & old_lines)),
        _text(new, sorted({line for step in come for line in step.lines} & new_lines)),
        "\n".join([*dict.fromkeys(guards)][:_MAX_GUARDS]),
        new.own_text(after[-1]) if after else old.own_text(before[-1]),
        _names(lost), _names(gained), _strings(lost), _strings(gained), only_hints,
    )  # fmt: skip


def _steps(part: Part) -> Iterator[_Step]:
    if not isinstance(part.node, ast.stmt):  # an import, or a file as a whole
        yield _Step(meaning(part.node, inner=False), range(part.start, part.end + 1), ())
        return
    pending: list[tuple[ast.stmt, tuple[range, ...], int]] = [(part.node, (), 0)]
    while pending:
        node, guards, depth = pending.pop()
        inner = inner_statements(node)
        end = max(node.lineno, first_line(inner[0]) - 1) if inner else node.end_lineno or 0
        lines = range(first_line(node), end + 1)
        yield _Step(meaning(node, inner=False, hints=part.kind != FUNCTION), lines, guards)
        if part.kind == FUNCTION or node is not part.node or part.header_end == part.end:
            around = (*guards[-_MAX_GUARDS:], lines) if depth else ()
            pending += [(each, around, depth + 1) for each in reversed(inner) if not is_inert(each)]


def _unmatched(steps: list[_Step], others: list[_Step]) -> list[_Step]:
    """Return the steps that the other side has fewer of at the same depth."""
    surplus = Counter((s.meaning, len(s.guards)) for s in steps)
    surplus -= Counter((s.meaning, len(s.guards)) for s in others)
    return [step for step in steps if (step.meaning, len(step.guards)) in surplus]


def _text(source: Source, lines: range | list[int]) -> str:
    return "\n".join(source.lines[line - 1][:_MAX_LINE] for line in lines)


def _names(leaves: Counter[object]) -> tuple[str, ...]:
    return tuple(leaf for leaf in leaves if isinstance(leaf, str))


def _strings(leaves: Counter[object]) -> tuple[str, ...]:
    return tuple(leaf[1] for leaf in leaves if isinstance(leaf, tuple) and leaf[0] is str)
