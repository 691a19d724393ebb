"""The tests that cannot get past a fault: they import it, or run into it on a straight path."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from critic_tui.checks.proofs.calls import callee
from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.meaning import Resolver
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Scope, Site
from critic_tui.code.discovery import Test
from critic_tui.code.facts import may_skip
from critic_tui.code.syntax import Function
from critic_tui.results import Outcome

_MAX_DEPTH = 5
_MAX_TESTS_FOLLOWED = 300
_HARMLESS_DECORATORS = ("parametrize", "staticmethod", "classmethod")


def doomed_tests(scene: Scene, faults: list[Fault]) -> dict[str, Outcome]:
    index, tests = scene.index, scene.project.tests
    paths = _Paths(scene, faults)
    broken = _spread(
        scene,
        {
            index.files[path]: found
            for path in sorted({f.path for f in faults})
            if (found := paths.on_import(path))
        },
    )
    failures = {}
    for test in tests:
        module = index.module(test.scope)
        for unit in (module, *index.conftests(module)):
            if (fault := broken.get(index.file_of[unit])) and not test.skipped:
                failures[test.id] = _failure(fault, f"{index.path(unit)} cannot be imported")
                break
    for related in scene.impact.tests[:_MAX_TESTS_FOLLOWED]:
        test = scene.project.by_id[related.id]
        if test.id not in failures and not test.skipped and (fault := paths.in_test(test)):
            failures[test.id] = _failure(fault, "it always reaches this line")
    return failures


def _failure(fault: Fault, how: str) -> Outcome:
    explanation = f"{fault.title} ({fault.path}:{fault.line}): {how}."
    return Outcome("fail", "proved", 100, explanation, fault.path, fault.line)


class _Paths:
    """Follow the code that runs whatever the data, to the first fault."""

    def __init__(self, scene: Scene, faults: list[Fault]) -> None:
        self._scene, self._resolver = scene, Resolver(scene)
        self._at_node = {id(fault.node): fault for fault in faults if fault.node}
        self._in_file = {fault.path: fault for fault in faults if not fault.node}
        self._in_function: dict[int, Fault | None] = {}

    def on_import(self, path: str) -> Fault | None:
        if path in self._in_file:
            return self._in_file[path]
        for statement in self._scene.source(path).tree.body:
            if may_skip(statement):
                break
            for node in _evaluated([statement]):
                if fault := self._at_node.get(id(node)):
                    return fault
        return None

    def in_test(self, test: Test) -> Fault | None:
        index = self._scene.index
        marks = [*index.decorators(test.unit), *index.decorators(test.scope)]
        if not all(mark.endswith(_HARMLESS_DECORATORS) for mark in marks):
            return None
        is_marked = any(
            "pytestmark" in index.members(s) for s in (test.scope, index.module(test.scope))
        )
        return None if is_marked else self._in(test.unit, 0)

    def _in(self, unit: int, depth: int) -> Fault | None:
        scene = self._scene
        if (
            unit not in self._in_function
            and depth < _MAX_DEPTH
            and scene.impact.assessment.signals.walk.strength[unit]
        ):
            self._in_function[unit] = None
            part = scene.part(unit)
            if part and _runs_when_called(part.node):
                self._in_function[unit] = self._first_fault(
                    Scope(scene.source(scene.index.path(unit)), part), depth
                )
        return self._in_function.get(unit)

    def _first_fault(self, scope: Scope, depth: int) -> Fault | None:
        for node in _evaluated(getattr(scope.part.node, "body", [])):
            if fault := self._at_node.get(id(node)):
                return fault
            if isinstance(node, ast.Call) and self._resolver.guess(scope, node.func) is not None:
                found = callee(self._scene, self._resolver, Site(scope, node))
                if found and found.is_sure and (fault := self._in(found.unit, depth + 1)):
                    return fault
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


def _spread(scene: Scene, broken: dict[int, Fault]) -> dict[int, Fault]:
    """Add every file that surely imports a broken one."""
    index = scene.index
    stubbing = (file for file, receiver, _ in index.mentions("modules") if receiver == "sys")
    if not broken or any(index.paths[file].endswith("conftest.py") for file in stubbing):
        return broken
    importers = defaultdict(list)
    for file in range(len(index.paths)):
        for loaded in _surely_loaded(scene, file):
            importers[loaded].append(file)
    for file in (queue := [*broken]):
        fresh = [importer for importer in importers[file] if importer not in broken]
        # A module that finished while this one was being imported stays usable afterwards.
        survivors = _imported_during(scene, file) if fresh else set()
        for importer in fresh:
            if importer not in survivors and importer not in broken:
                broken[importer] = broken[file]
                queue.append(importer)
    return broken


def _surely_loaded(scene: Scene, file: int) -> Iterable[int]:
    index = scene.index
    path = index.paths[file]
    loaded = index.modules.packages(path)[:1]
    for entry in index.facts[file].loads:
        module_name, _, name = entry.partition(":")
        if (found := index.modules.find(path, module_name)) and index.modules.is_sure(path, found):
            loaded.append(found)
            submodule = index.modules.submodule(found, name) if name else None
            if submodule and index.resolve(index.files[found], name) is None:
                loaded.append(submodule)
    return (index.files[each] for each in loaded)


def _imported_during(scene: Scene, file: int) -> set[int]:
    """Return the files whose import might start and end within that of *file*."""
    index = scene.index
    if index.facts[file].error:  # none of it runs
        return set()
    started = {file, *(index.files[path] for path in index.modules.packages(index.paths[file]))}
    found: set[int] = set()
    for each in (queue := [file]):
        for module in index.imported_modules(each):
            if (other := index.file_of[module]) not in found and other not in started:
                found.add(other)
                queue.append(other)
    return found
