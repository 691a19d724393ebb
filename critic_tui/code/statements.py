"""Cut a module into its parts: definitions, and the statements that stand between them."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from critic_tui.code.syntax import Function, dotted, is_inert, strings_in

# One character each, so that the kinds of a whole file are one string.
MODULE, CLASS, FUNCTION, VARIABLE, IMPORT, BLOCK, STATEMENT = "mcfvibs"
NAMELESS, MAIN_GUARD = "<module>", "__main__"
_BLOCKS = (ast.If, ast.Try, ast.TryStar, ast.With)
_MAX_TARGETS = 50


class Part(NamedTuple):
    """A statement of a module or of a class body, never one inside a function.

    A `BLOCK` is an `if`, `try` or `with`; the statements in it are parts of the same scope.
    A `STATEMENT` binds nothing, and is named after what it acts on: `rates` for `rates[0] = 1`.
    """

    name: str  # qualified by its classes
    kind: str
    start: int  # decorators included
    end: int
    parent: int  # the position of its class, or 0 for the module
    node: ast.AST

    @property
    def header_end(self) -> int:
        """The last line that belongs to no inner part."""
        if self.kind not in (CLASS, BLOCK):
            return self.end
        assert isinstance(self.node, ast.stmt)
        return max(self.node.lineno, first_line(inner_statements(self.node)[0]) - 1)


def parts_of(tree: ast.Module) -> list[Part]:
    """Return the parts in the order of the source, after the module itself."""
    last_line = tree.body[-1].end_lineno if tree.body else 1
    parts = [Part(NAMELESS, MODULE, 1, last_line or 1, 0, tree)]
    pending = [(node, 0) for node in reversed(tree.body)]  # a long `elif` chain nests deeply
    while pending:
        node, parent = pending.pop()
        prefix = f"{parts[parent].name}." if parent else ""
        start, end = first_line(node), node.end_lineno or node.lineno
        if isinstance(node, Function):
            parts.append(Part(prefix + node.name, FUNCTION, start, end, parent, node))
        elif isinstance(node, ast.ClassDef):
            pending += [(child, len(parts)) for child in reversed(node.body)]
            parts.append(Part(prefix + node.name, CLASS, start, end, parent, node))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            parts.append(Part(prefix + "import", IMPORT, start, end, parent, node))
        elif _is_main_guard(node):
            parts.append(Part(prefix + MAIN_GUARD, STATEMENT, start, end, parent, node))
        elif isinstance(node, _BLOCKS):
            pending += [(child, parent) for child in reversed(inner_statements(node))]
            parts.append(Part(prefix + NAMELESS, BLOCK, start, end, parent, node))
        elif names := [*_assigned_names(node)][:_MAX_TARGETS]:
            parts += [Part(prefix + name, VARIABLE, start, end, parent, node) for name in names]
        elif not is_inert(node):
            parts.append(Part(prefix + _subject(node), STATEMENT, start, end, parent, node))
    return parts


def first_line(node: ast.stmt) -> int:
    decorators = getattr(node, "decorator_list", None)
    return int(decorators[0].lineno) if decorators else node.lineno


def inner_statements(node: ast.AST) -> list[ast.stmt]:
    """Return the statements directly inside a compound statement."""
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    return [
        *getattr(node, "body", ()),
        *(statement for clause in clauses for statement in clause.body),
        *getattr(node, "orelse", ()),
        *getattr(node, "finalbody", ()),
    ]


def import_bindings(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str, str]]:
    """Yield each name that *node* binds, with its module and its name there, if any."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, "." * node.level + (node.module or ""), alias.name
        elif alias.asname:
            yield alias.asname, alias.name, ""
        else:
            package = alias.name.partition(".")[0]
            yield package, package, ""


def _is_main_guard(node: ast.stmt) -> bool:
    test = getattr(node, "test", None)
    is_guard = isinstance(test, ast.Compare) and dotted(test.left) == "__name__"
    return (
        is_guard
        and not getattr(node, "orelse", None)
        and MAIN_GUARD in strings_in(vars(node)["test"])
    )


def _assigned_names(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.Assign):
        targets = node.targets[::-1]
    elif isinstance(node, ast.AnnAssign):
        targets = [node.target]
    elif type(node).__name__ == "TypeAlias":  # a node of Python 3.12
        targets = [vars(node)["name"]]
    else:
        return
    while targets:
        target = targets.pop()
        if isinstance(target, ast.Name):
            yield target.id
        elif isinstance(target, ast.Tuple | ast.List):
            targets += reversed(target.elts)
        elif isinstance(target, ast.Starred):
            targets.append(target.value)


def _subject(node: ast.AST) -> str:
    while True:
        match node:
            case ast.Name(id=name):
                return name
            case ast.Assign(targets=[inner, *_]) | ast.AugAssign(target=inner):
                node = inner
            case ast.Expr(value=inner) | ast.Attribute(value=inner) | ast.Subscript(value=inner):
                node = inner
            case ast.Call(func=inner):
                node = inner
            case _:
                return NAMELESS
