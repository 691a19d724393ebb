"""Tests that show whether a changed file still loads, although they may use nothing of it.

An error at import fails every test that imports the file alike, so one such test is enough.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain

from critic_tui.change.change import Change
from critic_tui.code.index import Index
from critic_tui.code.loading import maybe_loaded, surely_loaded
from critic_tui.code.settings import options_of
from critic_tui.related.changed import ChangedFile
from critic_tui.related.project import Project

_MAX_FOR_OPTIONS = 30


class Witnesses:
    """The best of the ranked tests that will do, or else another."""

    def __init__(
        self, change: Change, files: list[ChangedFile], project: Project, ranked: list[int]
    ) -> None:
        self._index, self._tests, self._ranked = project.index, project.tests, ranked
        self.paths: dict[int, list[str]] = defaultdict(list)  # by the number of a test
        self._wanted = {  # by the file to load: the changed paths that this tries
            file: [each.file.path] for each in files for file in self._put_at_risk(each)
        }
        self._names = [self._index.short_name(self._index.offsets[f]) for f in self._wanted][:10]
        for file in change.files:
            if options_of(file.path, file.old_text) != options_of(file.path, file.new_text):
                self._try_options(file.path)
        self._try_loading(surely_loaded)
        self._try_loading(maybe_loaded)
        self._try_packages()

    def _put_at_risk(self, file: ChangedFile) -> Iterator[int]:
        index, (folder, name) = self._index, posixpath.split(file.file.path)
        if file.new.exists and file.loads_differently:
            yield index.files[file.new.path]
        if file.old.path == file.new.path:
            return
        if name == "__init__.py":  # the tests beside it now go by other names
            yield from self._test_files.get(folder, ())
        elif not index.modules.packages(file.file.path):  # pytest refuses two of one name
            yield from self._test_files.get(name, ())

    @cached_property
    def _test_files(self) -> dict[str, list[int]]:
        """By folder, and by name."""
        files = defaultdict(list)
        for file in sorted({self._index.file_of[test.scope] for test in self._tests}):
            for key in posixpath.split(self._index.paths[file]):
                files[key].append(file)
        return files

    def _candidates(self) -> Iterator[int]:
        """Yield the best first, and some twice. One of the first few usually does."""
        # A test that is named after the file is the least likely to be skipped for other reasons.
        tests, names = self._tests, self._names
        alike = (n for n, test in enumerate(tests) if any(name in test.id for name in names))
        order = chain(self._ranked, alike, range(len(tests)))
        return (number for number in order if not tests[number].skipped)

    def _try_options(self, path: str) -> None:
        folder, by_file = posixpath.join(posixpath.dirname(path), ""), dict[str, int]()
        for number in self._candidates():
            if (test := self._tests[number]).id.startswith(folder):
                by_file.setdefault(self._index.path(test.scope), number)
        for number in [*by_file.values()][:_MAX_FOR_OPTIONS]:
            self.paths[number].append(path)

    def _try_loading(self, imports: Callable[[Index, int], Iterator[int]]) -> None:
        index, seen = self._index, set[int]()
        for number in self._candidates() if self._wanted else ():
            if index.file_of[scope := self._tests[number].scope] in seen:
                continue
            queue = [index.file_of[unit] for unit in (scope, *index.conftests(scope))]
            for file in queue:
                if file not in seen:
                    seen.add(file)
                    queue += imports(index, file)
                    if paths := self._wanted.pop(file, None):
                        self.paths[number] += paths
            if not self._wanted:
                return

    def _try_packages(self) -> None:
        """What nothing imports, such as a plug-in or a migration, goes by its package."""
        while self._wanted:
            above = defaultdict[int, list[str]](list)
            for file, paths in self._wanted.items():
                for package in self._index.modules.packages(self._index.paths[file])[:1]:
                    above[self._index.files[package]] += paths
            self._wanted = above
            self._try_loading(maybe_loaded)
