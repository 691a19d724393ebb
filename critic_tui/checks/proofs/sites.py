"""The expressions and imports of a piece of code, each with what surrounds it."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from critic_tui.checks.proofs.fault import Fault
from critic_tui.code.source import Source, bound_names
from critic_tui.code.statements import BLOCK, CLASS, FUNCTION, MODULE, Part
from critic_tui.code.syntax import Function, named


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
    is_guarded: bool = False  # an exception here may be caught, or expected
    is_in_loop: bool = False
    is_annotation: bool = False

    @property
    def source(self) -> Source:
        return self.scope.source

    @property
    def locals(self) -> Counter[str]:
        return self.scope.bindings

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
        blocks = (block.node for block in source.blocks_around(part))
        pending = [(part.node, part.kind != FUNCTION and any(map(_guards, blocks)), False, False)]
        while pending:
            node, is_guarded, is_in_loop, is_annotation = pending.pop()
            if isinstance(node, ast.expr | ast.Import | ast.ImportFrom):
                yield Site(scope, node, is_guarded, is_in_loop, is_annotation)
            annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
            is_guarded = is_guarded or _guards(node)
            is_in_loop = is_in_loop or isinstance(node, ast.For | ast.AsyncFor | ast.While)
            pending += [
                (child, is_guarded, is_in_loop, is_annotation or child in annotations)
                for child in reversed([*ast.iter_child_nodes(node)])
                if part.kind not in (CLASS, BLOCK) or not isinstance(child, ast.stmt)
            ]


def _guards(node: ast.AST) -> bool:
    """Whether the code in *node* may be meant to fail, or runs only where it can succeed."""
    match node:
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
            return any(map(_catches_ours, handlers))
        case ast.With(items=items) | ast.AsyncWith(items=items):
            return any(_expects(item.context_expr) for item in items)
        case ast.If(test=test) | ast.IfExp(test=test) | ast.BoolOp(values=[test, *_]):
            names = (named(each) for each in ast.walk(test))
            return any(
                name == "hasattr" or "version" in name.lower() or name.endswith("PY2")
                for name in names
            )
    return isinstance(node, ast.Call) and _expects(node)


def _catches_ours(handler: ast.ExceptHandler) -> bool:
    caught = {*map(named, ast.walk(handler.type))} if handler.type else {"Exception"}
    ours = {"Exception", "BaseException", "ImportError", "ModuleNotFoundError"}
    return not caught.isdisjoint(
        ours | {"NameError", "UnboundLocalError", "AttributeError", "TypeError"}
    )


def _expects(node: ast.expr) -> bool:
    return any(word in named(node).lower() for word in ("raises", "suppress"))
