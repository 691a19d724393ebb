"""The three ways in which the paper shows a patch. Withheld files stay withheld."""

import difflib
from collections.abc import Callable
from dataclasses import replace

from critic_tui.change.change import Change
from critic_tui.change.diff import FileChange
from critic_tui.critics.parts import FileParts, Part

View = Callable[[Change], str]


def plain_patch(change: Change) -> str:
    """A unified diff with three lines of context."""
    return _each_file(change, _unified)


def function_patch(change: Change) -> str:
    """A diff in which each changed function is whole."""

    def render(file: FileChange) -> str:
        split = FileParts(file)
        return split.render(split.parts)

    return _each_file(change, render)


def new_source(change: Change) -> str:
    """Each changed function as it is afterwards, with no sign of what changed."""

    def render(file: FileChange) -> str:
        split = FileParts(file)
        return split.render(part for part in map(_afterwards, split.parts) if any(part.rows))

    return _each_file(change, render)


def _each_file(change: Change, render: Callable[[FileChange], str]) -> str:
    shown = (render(file) for file in change.files if not file.omitted)
    return "\n\n".join(shown) or "Nothing that can be shown has changed."


def _unified(file: FileChange) -> str:
    old = f"a/{file.old_path}" if file.old_path else "/dev/null"
    new = "/dev/null" if file.deleted else f"b/{file.path}"
    lines = difflib.unified_diff(file.old_lines, file.new_lines, old, new, lineterm="")
    return "\n".join(lines) or f"--- {old}\n+++ {new}"


def _afterwards(part: Part) -> Part:
    kept = (row and row._replace(sign=" ") for row in part.rows if not row or row.new)
    return replace(part, rows=tuple(kept))
