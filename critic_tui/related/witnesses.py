"""Tests that show whether a changed file still loads, although they may use nothing of it.

An error at import fails every test that imports the file alike, so one such test is enough.
"""

import posixpath
from collections.abc import Callable, Iterator
from itertools import chain

from critic_tui.change.change import Change
from critic_tui.code.index import Index
from critic_tui.code.loading import maybe_loaded, surely_loaded
from critic_tui.code.settings import options_of
from critic_tui.related.changed import ChangedFile
from critic_tui.related.project import Project

Witnesses = dict[int, list[str]]  # by the number of a test: the paths that it is a witness for


def find_witnesses(
    change: Change, files: list[ChangedFile], project: Project, ranked: list[int]
) -> Witnesses:
    """Return the best of the *ranked* tests that will do, or else another."""
    index, tests = project.index, project.tests
    changed = {
        index.files[file.new.path]
        for file in files
        if file.new.exists and any(symbol.runs_on_import for symbol in file.symbols)
    }
    configs = [
        file.path
        for file in change.files
        if options_of(file.path, file.old_text) != options_of(file.path, file.new_text)
    ]
    found: Witnesses = {}
    if not (changed or configs):
        return found
    # A test that is named after the file is the least likely to be skipped for other reasons.
    names = [index.short_name(index.offsets[file]) for file in sorted(changed)[:10]]
    alike = [n for n, test in enumerate(tests) if any(name in test.id for name in names)]
    order = dict.fromkeys(chain(ranked, alike, range(len(tests))))
    candidates = [number for number in order if not tests[number].skipped]
    for path in configs:
        folder = posixpath.join(posixpath.dirname(path), "")
        below = (number for number in candidates if tests[number].id.startswith(folder))
        if (number := next(below, None)) is not None:
            found.setdefault(number, []).append(path)
    for imports in (surely_loaded, maybe_loaded):
        seen: set[int] = set()
        for number in candidates:
            if not changed:
                return found
            if loaded := changed.intersection(_load(index, tests[number].scope, imports, seen)):
                found.setdefault(number, []).extend(sorted(index.paths[file] for file in loaded))
                changed -= loaded
    return found


def _load(
    index: Index, scope: int, imports: Callable[[Index, int], Iterator[int]], seen: set[int]
) -> list[int]:
    """Return the files that collecting *scope* loads, beyond those *seen* for earlier tests."""
    if index.file_of[scope] in seen:
        return []
    starts = (index.file_of[unit] for unit in (scope, *index.conftests(scope)))
    queue = [file for file in starts if file not in seen]
    seen.update(queue)
    for file in queue:
        fresh = [other for other in dict.fromkeys(imports(index, file)) if other not in seen]
        seen.update(fresh)
        queue += fresh
    return queue
