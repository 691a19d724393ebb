"""Faults that keep a file from being read at all."""

import re
from collections.abc import Iterator

from critic_tui.change.change import Change
from critic_tui.change.paths import is_in_test_suite, is_source
from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.scene import Scene
from critic_tui.code.source import Source
from critic_tui.code.syntax import Unparsable, compile_error
from critic_tui.related.changed import ChangedFile

_CONFLICT = re.compile(
    r"^<{7}(?: .*)?\n(?:(?!<{7}|={7}$).*\n)*+={7}\n(?:(?![<>]{7}).*\n)*+>{7}(?: |$)", re.MULTILINE
)
_FENCE = re.compile(r"^(?:```|~~~)", re.MULTILINE)


def conflict_faults(change: Change, python: list[ChangedFile]) -> Iterator[Fault]:
    parsed = {each.file.path for each in python if not each.new.error}
    for file in change.files:
        for match in _CONFLICT.finditer(file.new_text):
            if match[0] not in file.old_text:
                before = file.new_text[: match.start()]
                is_example = len(_FENCE.findall(before)) % 2 or is_in_test_suite(file.path)
                # In a Python file that parses, the markers are inside a string.
                is_certain = file.path not in parsed and (is_source(file.path) or not is_example)
                yield Fault(
                    "conflict-markers", file.path, before.count("\n") + 1,
                    "Unresolved merge conflict", match[0].partition("\n")[0],
                    is_certain,
                )  # fmt: skip
                break


def syntax_faults(scene: Scene) -> Iterator[Fault]:
    for file in scene.files:
        if file.old.error:
            continue
        names = file.changed_names
        error = _error(file.new, names)
        if error and error.line and not _error(file.old, names):
            line = min(error.line, len(file.new.lines))
            evidence = file.new.lines[line - 1].strip()
            yield Fault(
                "syntax-error", file.new.path, line, f"Syntax error: {error.reason}", evidence, True
            )


def _error(source: Source, changed: set[str]) -> Unparsable | None:
    return source.error or compile_error(source.pruned(changed))
