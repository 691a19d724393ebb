"""From a test's id as its runner printed it, to the test in the source."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from critic_tui.change.change import Change
from critic_tui.code.discovery import Test
from critic_tui.code.modules import module_stem
from critic_tui.code.source import Source
from critic_tui.code.syntax import Function
from critic_tui.related.changed import changed_files
from critic_tui.related.project import Project

_UNITTEST_ID = re.compile(r"(\w+) \(([\w.]+?)(?:\.\1)?\)")


class Locator:
    """Reads pytest's node ids, unittest's ids and docstring lines, and SymPy's bare names."""

    def __init__(self, gold_tests: Change) -> None:
        files = changed_files(gold_tests)
        self._project = Project(gold_tests, files, [s for file in files for s in file.symbols])
        self._snapshot = gold_tests.head
        self._touched = {file.path for file in gold_tests.files}
        self.gold = self._project.edited.keys()
        self._docstrings: dict[str, dict[str, str]] = {}

    def locate(self, labels: Iterable[str]) -> dict[str, str]:
        """Return the node id for each of *labels* that names a test."""
        named = {label: self._best(self._named(label)) for label in labels}
        found = {label: test.id for label, test in named.items() if test}
        if unknown := named.keys() - found.keys():
            described = self._described(set(found.values()))
            for label in unknown:
                if test := self._best(described.get(label.strip(), [])):
                    found[label] = test.id
        return found

    def _named(self, label: str) -> list[Test]:
        if label.isidentifier():
            namesakes = self._by_name.get(label, [])
            touched = [test for test in namesakes if _path(test) in self._touched]
            return touched or (namesakes if len(namesakes) == 1 else [])
        if match := _UNITTEST_ID.match(label):
            module, _, cls = match[2].rpartition(".")
            stem = "/" + module.replace(".", "/")
            return [
                test
                for test in self._by_name.get(match[1], [])
                if test.id.endswith(f"::{cls}::{match[1]}")
                and f"/{module_stem(_path(test))}".endswith(stem)
            ]
        node = label.partition("[")[0].replace("::()", "")
        by_id = self._project.by_id
        if node in by_id:
            return [by_id[node]]
        holders = node.rpartition("::")[0], node.partition("::")[0]
        return [test for id_ in holders if (test := by_id.get(id_)) and test.generated][:1]

    def _best(self, tests: list[Test]) -> Test | None:
        def distance(test: Test) -> tuple[bool, bool]:
            return test.id not in self.gold, _path(test) not in self._touched

        return min(tests, key=distance, default=None)

    def _described(self, found: set[str]) -> dict[str, list[Test]]:
        """Return the tests that were probably run, by the first lines of their docstrings."""
        files = self._touched | {id_.partition("::")[0] for id_ in found}
        folders = {posixpath.dirname(path) for path in self._touched}
        tests = [test for test in self._project.tests if _path(test) in files]
        if not tests:  # the patch touched only models or data
            tests = [t for t in self._project.tests if posixpath.dirname(_path(t)) in folders]
        described = defaultdict(list)
        for test in tests:
            span = self._project.index.span(test.unit)
            if line := self._first_lines(span.path).get(span.name):
                described[line].append(test)
        return described

    def _first_lines(self, path: str) -> dict[str, str]:
        if path not in self._docstrings:
            self._docstrings[path] = {
                part.name: (ast.get_docstring(part.node) or "").strip().partition("\n")[0].strip()
                for part in Source(self._snapshot, path).parts
                if isinstance(part.node, Function)
            }
        return self._docstrings[path]

    @cached_property
    def _by_name(self) -> dict[str, list[Test]]:
        tests = defaultdict(list)
        for test in self._project.tests:
            tests[test.id.rpartition("::")[2]].append(test)
        return tests


def _path(test: Test) -> str:
    return test.id.partition("::")[0]
