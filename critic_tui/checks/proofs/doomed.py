"""The tests that cannot get past a fault: they import it, or run into it on a straight path."""

import ast
from collections.abc import Iterator

from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.importers import spread
from critic_tui.checks.proofs.meaning import Resolver
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Scope
from critic_tui.code.discovery import Test
from critic_tui.code.facts import may_skip
from critic_tui.code.statements import FUNCTION, inner_statements
from critic_tui.code.syntax import Function, last_part
from critic_tui.results import Outcome

_MAX_FILES = 60  # that are parsed in the search for callers
_SURE_LINK = 0.9
_HARMLESS_DECORATORS = ("parametrize", "staticmethod", "classmethod")


def doomed_tests(scene: Scene, faults: list[Fault]) -> dict[str, Outcome]:
    index, paths = scene.index, _Paths(scene, faults)
    on_import = {
        index.files[path]: paths.on_import(path) for path in sorted({f.path for f in faults})
    }
    broken = spread(scene, {file: fault for file, fault in on_import.items() if fault})
    raising = paths.raising_functions()
    failures = {}
    for test in scene.project.tests if broken or raising else ():
        if test.skipped:
            continue
        module = index.module(test.scope)
        needed = (module, *index.conftests(module)) if broken else ()
        if unloadable := [unit for unit in needed if index.file_of[unit] in broken]:
            how = f"{index.path(unloadable[0])} cannot be imported"
            failures[test.id] = _failure(broken[index.file_of[unloadable[0]]], how)
        elif test.unit in raising and _runs_as_written(scene, test):
            failures[test.id] = _failure(raising[test.unit], "the test always reaches this line")
    return failures


def _failure(fault: Fault, how: str) -> Outcome:
    explanation = f"{fault.title} ({fault.path}:{fault.line}): {how}."
    return Outcome("fail", "proved", 100, explanation, fault.path, fault.line)


def _runs_as_written(scene: Scene, test: Test) -> bool:
    """Whether no mark or decorator could skip the test, patch it or expect it to fail."""
    index = scene.index
    scopes = [index.module(test.scope), *index.lineage(test.scope)]
    marks = (mark for unit in (test.unit, *scopes) for mark in index.decorators(unit))
    is_marked = any("pytestmark" in index.members(scope) for scope in scopes)
    return not is_marked and all(mark.endswith(_HARMLESS_DECORATORS) for mark in marks)


class _Paths:
    """Follow the code that runs whatever the data, to the first fault."""

    def __init__(self, scene: Scene, faults: list[Fault]) -> None:
        self._scene, self._resolver, self._faults = scene, Resolver(scene), faults
        self._at_node = {id(fault.node): fault for fault in faults if fault.node}
        self._in_file = {fault.path: fault for fault in faults if not fault.node}
        self._raising: dict[int, Fault] = {}

    def on_import(self, path: str) -> Fault | None:
        nodes = _evaluated(self._scene.source(path).tree.body)
        at_nodes = (self._at_node.get(id(node)) for node in nodes)
        return self._in_file.get(path) or next(filter(None, at_nodes), None)

    def raising_functions(self) -> dict[int, Fault]:
        """Return the functions that always reach a fault: those that hold one, then callers."""
        index, files = self._scene.index, set[int]()
        queue = [
            unit
            for path, name in dict.fromkeys((fault.path, fault.within) for fault in self._faults)
            for unit in index.defined_as.get(last_part(name), ())
            if (index.path(unit), index.names[unit]) == (path, name)
        ]
        for unit in queue:
            if unit in self._raising or index.kinds[unit] != FUNCTION:
                continue
            if len(files) < _MAX_FILES:
                files.add(index.file_of[unit])
            if index.file_of[unit] in files and (fault := self._first_fault(unit)):
                self._raising[unit] = fault
                called = index.parent(unit) if index.short_name(unit) == "__init__" else unit
                links = self._scene.impact.graph.links(called)
                queue += [user for link in links if link.weight > _SURE_LINK for user in link.users]
        return self._raising

    def _first_fault(self, unit: int) -> Fault | None:
        scene, index = self._scene, self._scene.index
        part = scene.part(unit)
        if not part or not _runs_when_called(part.node):
            return None
        scope = Scope(scene.source(index.path(unit)), part)
        for node in _evaluated(inner_statements(part.node)):
            if fault := self._at_node.get(id(node)):
                return fault
            if (
                isinstance(node, ast.Call)
                and self._resolver.guess_callee(scope, node) in self._raising
            ):
                found = self._resolver.callee(scope, node)
                if found and found.is_sure and found.unit in self._raising:
                    return self._raising[found.unit]
        return None


def _runs_when_called(node: ast.AST) -> bool:
    is_lazy = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
    return isinstance(node, ast.FunctionDef) and not is_lazy


def _evaluated(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """Yield the nodes that are evaluated unless an exception comes first."""
    for statement in body:
        if may_skip(statement):
            return
        pending: list[ast.AST] = [statement]
        while pending:
            yield (node := pending.pop())
            pending += reversed(_always_evaluated(node))
        is_definition = isinstance(statement, Function | ast.ClassDef)
        if not is_definition and any(isinstance(n, ast.Return) for n in ast.walk(statement)):
            return


def _always_evaluated(node: ast.AST) -> list[ast.AST]:
    match node:
        case (
            ast.If(test=first)
            | ast.While(test=first)
            | ast.IfExp(test=first)
            | ast.Assert(test=first)
        ):
            return [first]
        case ast.For(iter=first) | ast.Match(subject=first) | ast.BoolOp(values=[first, *_]):
            return [first]
        case ast.With(items=items):
            return [items[0].context_expr]
        case ast.Compare(left=left, comparators=comparators):
            return [left, comparators[0]]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return [node.generators[0].iter]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [*node.decorator_list, *node.args.defaults]
        case ast.AnnAssign(value=value):
            return [value] if value else []
        case ast.Lambda() | ast.Try() | ast.TryStar() | ast.AsyncFor() | ast.AsyncWith():
            return []
    return [*ast.iter_child_nodes(node)]
