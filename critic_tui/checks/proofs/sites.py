"""The expressions and imports of a piece of code, each with what surrounds it."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from critic_tui.checks.proofs.fault import Fault
from critic_tui.code.source import Source, bound_names
from critic_tui.code.statements import BLOCK, CLASS, FUNCTION, MODULE, Part
from critic_tui.code.syntax import Function, dotted, named

_ANYTHING = "*"
_GUARDS = (ast.Try, ast.TryStar, ast.With, ast.AsyncWith, ast.If, ast.IfExp, ast.BoolOp, ast.Call)
_GATE = re.compile(r"hasattr|version|\bpy_?[23]", re.IGNORECASE)


@dataclass(frozen=True)
class Scope:
    source: Source
    part: Part

    @cached_property
    def bindings(self) -> Counter[str]:
        """How often each name is bound in the part, nested functions included."""
        node = self.part.node
        if self.part.kind in (CLASS, BLOCK, MODULE):
            return Counter()
        inside = [node.args, *node.body] if isinstance(node, Function) else [node]
        return Counter(name for each in inside for name in bound_names(ast.walk(each)))


@dataclass(frozen=True)
class Site:
    scope: Scope
    node: ast.expr | ast.Import | ast.ImportFrom
    caught: frozenset[str] = frozenset()  # the exceptions that are handled or expected here
    is_in_loop: bool = False
    is_annotation: bool = False

    @property
    def source(self) -> Source:
        return self.scope.source

    @property
    def locals(self) -> Counter[str]:
        return self.scope.bindings

    @property
    def is_for_type_checkers(self) -> bool:
        tests = (getattr(b.node, "test", None) for b in self.source.blocks_around(self.scope.part))
        return any(dotted(test).endswith("TYPE_CHECKING") for test in tests)

    def tolerates(self, *errors: str) -> bool:
        return not self.caught.isdisjoint([*errors, _ANYTHING, "Exception", "BaseException"])

    def fault(self, rule: str, title: str, reason: str, is_certain: bool) -> Fault:
        line = self.node.lineno
        evidence = f"{self.source.lines[line - 1].strip()[:200]}\n{reason}"
        return Fault(
            rule,
            self.source.path,
            line,
            title,
            evidence,
            is_certain,
            self.scope.part.name,
            self.node,
        )


def sites(source: Source, parts: Iterable[Part]) -> Iterator[Site]:
    for part in {id(part.node): part for part in parts if part.kind != MODULE}.values():
        scope = Scope(source, part)
        blocks = () if part.kind == FUNCTION else source.blocks_around(part)
        around = frozenset(name for block in blocks for name in _caught_in(block.node))
        pending = [(part.node, around, False, False)]
        while pending:
            node, caught, is_in_loop, is_annotation = pending.pop()
            if isinstance(node, ast.expr | ast.Import | ast.ImportFrom):
                yield Site(scope, node, caught, is_in_loop, is_annotation)
            annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
            if isinstance(node, _GUARDS):
                caught = caught.union(_caught_in(node))
            is_in_loop = is_in_loop or isinstance(node, ast.For | ast.AsyncFor | ast.While)
            pending += [
                (child, caught, is_in_loop, is_annotation or child in annotations)
                for child in reversed([*ast.iter_child_nodes(node)])
                if part.kind not in (CLASS, BLOCK) or not isinstance(child, ast.stmt)
            ]


def _caught_in(node: ast.AST) -> list[str]:
    """Return what *node* handles. Code that is meant to fail, or is gated, may raise anything."""
    match node:
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
            kinds = [handler.type or ast.Name("Exception") for handler in handlers]
            return [named(each) for kind in kinds for each in ast.walk(kind)]
        case ast.With(items=items) | ast.AsyncWith(items=items):
            is_open = any(_expects(item.context_expr) for item in items)
        case ast.If(test=test) | ast.IfExp(test=test) | ast.BoolOp(values=[test, *_]):
            is_open = any(_GATE.search(named(each)) for each in ast.walk(test))
        case _:
            is_open = isinstance(node, ast.Call) and _expects(node)
    return [_ANYTHING] if is_open else []


def _expects(node: ast.expr) -> bool:
    return any(word in named(node).lower() for word in ("raises", "suppress"))
