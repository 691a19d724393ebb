"""What a Python test demands, read from its text: assertions, cases, and ways out of them."""

import ast
import posixpath
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property

from critic_tui.change.paths import is_in_test_suite, is_test_file
from critic_tui.code.source import Source
from critic_tui.code.statements import CLASS, FUNCTION, STATEMENT, VARIABLE, Part
from critic_tui.code.syntax import Function, dotted, is_inert, last_part, named

_SKIP = re.compile(r"(?i)skip(if|unless|test)?|xfail|expectedFailure|importorskip")
_ASSERTING = re.compile(r"_?(assert|check|verify|expect).*|raises|warns|fail|deprecated_call", re.I)
_CATCHES_ASSERTIONS = {"", "AssertionError", "Exception", "BaseException"}
_APPLIES_TO_SCOPE = re.compile("pytestmark|set_?up", re.I)
_SHARED_CLASS = re.compile("Mixin|Base|Common|Abstract")


@dataclass(frozen=True, eq=False)
class WrittenTest:
    source: Source
    part: Part
    node: Function

    @property
    def id(self) -> str:
        return "::".join([self.source.path, *self.part.name.split(".")])

    @property
    def lines(self) -> list[str]:
        return self.source.lines[self.part.start - 1 : self.part.end]

    @cached_property
    def body(self) -> list[str]:
        return [ast.dump(statement) for statement in self.node.body if not is_inert(statement)]

    @cached_property
    def names(self) -> set[str]:
        nodes = ast.walk(self.node)
        return {name for n in nodes if (name := getattr(n, "id", None) or getattr(n, "attr", None))}

    @cached_property
    def keywords(self) -> set[str]:
        return {n.arg for n in ast.walk(self.node) if isinstance(n, ast.keyword) and n.arg}

    @cached_property
    def substance(self) -> set[str]:
        """What it calls and its literals, with those of the tables and helpers that it names."""
        nodes = [n for each in (self.node, *self._named_nearby) for n in ast.walk(each)]
        prose = [getattr(n, "msg", None) or (is_inert(n) and getattr(n, "value", n)) for n in nodes]
        literals = {repr(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in prose}
        called = {_called(node) for node in nodes if isinstance(node, ast.Call)}
        return literals | {name for name in called if not _ASSERTING.fullmatch(name)}

    @cached_property
    def shape(self) -> str:
        """Equal for two bodies that differ only in their names."""
        return re.sub(r"\b(id|attr|arg)='\w+'", "", "".join(self.body))

    @cached_property
    def assertions(self) -> set[str]:
        """Those that run and can fail, and its calls of helpers that assert."""
        helpers = (node for node in self._named_nearby if isinstance(node, Function))
        asserting = {node.name for node in helpers if any(_assertions(node.body))}
        found = _assertions(self.node.body, asserting)
        return {ast.dump(node) for node in found if not _always_holds(node)}

    @cached_property
    def empty_assertions(self) -> int:
        return sum(map(_always_holds, _assertions(self.node.body)))

    @cached_property
    def cases(self) -> set[str]:
        marks = (m for m in self.node.decorator_list if named(m).endswith("parametrize"))
        tables = (table for mark in marks for table in getattr(mark, "args", [])[1:2])
        return {ast.dump(case) for table in tables for case in getattr(table, "elts", ())}

    @cached_property
    def skips(self) -> int:
        """Count the ways in which it, its class or its module may skip it."""
        nodes: list[ast.AST] = [self.node]
        for scope in self._scopes():
            nodes += getattr(self.source.parts[scope].node, "decorator_list", ())
            nodes += [p.node for p in self.source.parts[1:] if p.parent == scope and _governs(p)]
        marks = (mark for node in nodes for mark in getattr(node, "decorator_list", [node]))
        aliases = (part for mark in marks for part in self.source.bindings(dotted(mark)))
        nodes += [part.node for part in aliases if part.kind == VARIABLE]
        mentions = (n for node in nodes for n in ast.walk(node))
        return sum(_is_skip(node) for node in mentions)

    @cached_property
    def is_collected(self) -> bool:
        """Whether the names of its file and class still let a runner find it."""
        path, parts = self.source.path, self.source.parts
        if any(
            last_part(part.name) == "__test__" and part.parent in self._scopes()
            and getattr(getattr(part.node, "value", None), "value", True) is False
            for part in parts
        ):  # fmt: skip
            return False
        owner = parts[self.part.parent]
        if owner.kind == CLASS and _SHARED_CLASS.search(owner.name):
            return True
        is_test_class = getattr(owner.node, "bases", True) or last_part(owner.name).startswith(
            "Test"
        )
        return bool(is_test_class) and (is_test_file(path) or _is_named_test(path))

    @cached_property
    def _named_nearby(self) -> list[ast.AST]:
        owner = self.part.name.removesuffix(self.node.name)
        names = sorted({prefix + name for name in self.names for prefix in ("", owner)})
        parts = (part for name in names for part in self.source.bindings(name))
        return [part.node for part in parts if part.kind in (VARIABLE, FUNCTION)]

    def _scopes(self) -> list[int]:
        scopes = [self.part.parent]
        while scopes[-1]:
            scopes.append(self.source.parts[scopes[-1]].parent)
        return scopes


def written_tests(source: Source) -> dict[str, WrittenTest]:
    """Return the tests of a file by name. A later definition hides an earlier, as in Python."""
    if not (is_in_test_suite(source.path) or _is_named_test(source.path)):
        return {}
    return {
        part.name: WrittenTest(source, part, part.node)
        for part in source.parts
        if isinstance(part.node, Function) and part.node.name.startswith("test")
    }


def assertions_in(source: Source) -> set[str]:
    functions = (part.node for part in source.parts if isinstance(part.node, Function))
    return {ast.dump(node) for function in functions for node in _assertions(function.body)}


def _is_named_test(path: str) -> bool:
    return posixpath.basename(path).startswith("test")


def _governs(part: Part) -> bool:
    """Whether *part* can skip the tests beside it."""
    called = named(getattr(part.node, "value", None) or part.node)
    is_action = part.kind == STATEMENT or called.endswith("importorskip")
    return is_action or bool(_APPLIES_TO_SCOPE.match(last_part(part.name)))


def _is_skip(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        owner = last_part(named(node.value))
        is_runner = owner in ("pytest", "mark", "unittest") or node.attr == "skipTest"
        return is_runner and bool(_SKIP.fullmatch(node.attr))
    # A bare name counts where it is called or decorates; elsewhere it is some variable.
    uses = [getattr(node, "func", None), *getattr(node, "decorator_list", ())]
    return any(isinstance(use, ast.Name) and _SKIP.fullmatch(use.id) for use in uses)


def _assertions(body: list[ast.stmt], helpers: Container[str] = ()) -> Iterator[ast.AST]:
    pending: list[ast.AST] = [*_reachable(body)]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Assert) or _asserts(node, helpers):
            yield node
        elif isinstance(node, ast.With) and any(_asserts(i.context_expr, ()) for i in node.items):
            yield node  # with its body, which tells one `raises(Error)` from the next
            pending += node.body
        elif isinstance(node, ast.If) and isinstance(node.test, ast.Constant):
            pending += _reachable(node.body if node.test.value else node.orelse)
        elif isinstance(node, ast.Try) and any(map(_swallows, node.handlers)):
            pending += [*node.handlers, *node.orelse, *node.finalbody]
        elif not (isinstance(node, ast.With) and any(map(_suppresses, node.items))):
            pending += ast.iter_child_nodes(node)


def _asserts(node: ast.AST, helpers: Container[str]) -> bool:
    name = _called(node) if isinstance(node, ast.Call) else ""
    return name in helpers or bool(_ASSERTING.fullmatch(name))


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _reachable(body: list[ast.stmt]) -> list[ast.stmt]:
    stop = next((at for at, node in enumerate(body) if isinstance(node, ast.Return)), len(body))
    return body[: stop + 1]


def _swallows(handler: ast.ExceptHandler) -> bool:
    caught = getattr(handler.type, "elts", [handler.type])
    catches = any((named(kind) if kind else "") in _CATCHES_ASSERTIONS for kind in caught)
    reports = any(isinstance(node, ast.Raise) for node in ast.walk(handler))
    return catches and not reports and not any(True for _ in _assertions(handler.body))


def _suppresses(item: ast.withitem) -> bool:
    caught = {named(kind) for kind in getattr(item.context_expr, "args", ())} - {""}
    return named(item.context_expr).endswith("suppress") and bool(caught & _CATCHES_ASSERTIONS)


def _always_holds(node: ast.AST) -> bool:
    match node:
        case ast.Assert(test=condition):
            return _always_true(condition)
        case ast.Call(args=[condition, *_]) if _called(node) == "assertTrue":
            return _always_true(condition)
        case ast.Call(args=[ast.Constant(value=value), *_]) if _called(node) == "assertFalse":
            return not value
        case ast.Call(args=[left, right, *_]) if _called(node) in ("assertEqual", "assertIs"):
            return ast.dump(left) == ast.dump(right)
    return False


def _always_true(condition: ast.expr) -> bool:
    match condition:
        case ast.Constant(value=value):
            return bool(value)
        case ast.Tuple(elts=[_, *_]):
            return True
        case ast.UnaryOp(op=ast.Not(), operand=ast.Constant(value=value)):
            return not value
        case ast.BoolOp(op=ast.Or(), values=values):
            return any(map(_always_true, values))
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
            return ast.dump(left) == ast.dump(right)
    return False
