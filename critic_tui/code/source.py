"""One Python file of a snapshot with its syntax tree, for questions that facts cannot answer."""

import ast
import copy
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property

from critic_tui.change.snapshot import Snapshot
from critic_tui.code.statements import BLOCK, NAMELESS, STATEMENT, Part, import_bindings, parts_of
from critic_tui.code.syntax import Function, Unparsable, is_python, parse, source_text

_MAX_BLOCKS = 6
_REFLECTION = re.compile(r"\b(?:globals\(\)|exec\(|(?:vars|locals)\(\)(?:\[|\.update))")
_GLOBAL = re.compile(r"\bglobal +([\w, ]+)")


class Source:
    """A file that is absent or cannot be parsed has an empty tree."""

    def __init__(self, snapshot: Snapshot, path: str | None) -> None:
        self.path = path or ""
        self.exists = is_python(self.path) and path in snapshot.files
        self.error: Unparsable | None = None
        self.text, self.tree = "", ast.Module([], [])
        try:
            self.text = source_text(snapshot.read(self.path)) if self.exists else ""
            self.tree = parse(self.text)
        except Unparsable as error:
            self.error = error
        self.lines = self.text.split("\n")

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.tree)

    @cached_property
    def groups(self) -> dict[str, list[Part]]:
        """The parts by name. An import is there for each name, with its origin as its node."""
        groups = defaultdict(list)
        for part in self.parts[1:]:
            if isinstance(part.node, ast.Import | ast.ImportFrom):
                prefix = part.name.removesuffix("import")
                for alias, binding in zip(part.node.names, import_bindings(part.node), strict=True):
                    origin = ast.Constant(" ".join([*binding, alias.name]))
                    name = prefix + (NAMELESS if binding[0] == "*" else binding[0])
                    groups[name].append(part._replace(name=name, node=origin))
            else:
                groups[part.name].append(part)
        return dict(groups)

    def bindings(self, name: str) -> list[Part]:
        """Return the definitions, assignments and imports of a qualified name."""
        return [part for part in self.groups.get(name, ()) if part.kind != STATEMENT]

    @cached_property
    def rebound(self) -> set[str]:
        """The names that a loop, a `with`, a `global` or the like may bind for the module."""
        names = {*re.findall(r"\w+", " ".join(_GLOBAL.findall(self.text)))}
        for part in self.parts:
            if part.kind == STATEMENT:
                names.update(bound_names(ast.walk(part.node)))
            elif part.kind == BLOCK:
                header = [*getattr(part.node, "items", ()), getattr(part.node, "test", ast.Pass())]
                names.update(name for node in header for name in bound_names(ast.walk(node)))
        return names

    @cached_property
    def is_reflective(self) -> bool:
        """Whether the file may bind names that its text does not show."""
        return bool(_REFLECTION.search(self.text))

    def own_text(self, part: Part) -> str:
        return "\n".join(self.lines[part.start - 1 : part.header_end])

    def blocks_around(self, part: Part) -> tuple[Part, ...]:
        return self._blocks_by_line.get(part.start, ())

    def pruned(self, kept: Container[str]) -> ast.Module:
        """Return the tree with only the *kept* definitions; of the others, just the names stay."""

        def prune(node: ast.stmt, prefix: str) -> ast.stmt:
            if isinstance(node, ast.ClassDef):
                node = copy.copy(node)
                node.body = [prune(inner, f"{prefix}{node.name}.") for inner in node.body]
            elif isinstance(node, Function) and prefix + node.name not in kept:
                target = ast.copy_location(ast.Name(node.name, ast.Store()), node)
                value = ast.copy_location(ast.Constant(None), node)
                node = ast.copy_location(ast.Assign([target], value), node)
            return node

        return ast.Module([prune(node, "") for node in self.tree.body], [])

    @cached_property
    def _blocks_by_line(self) -> dict[int, tuple[Part, ...]]:
        """The innermost blocks around the parts that start on each line."""
        found, around = {}, list[Part]()
        for part in self.parts:
            while around and around[-1].end < part.start:
                around.pop()
            found[part.start] = tuple(around[-_MAX_BLOCKS:])
            if part.kind == BLOCK:
                around.append(part)
        return found


def imported_by(part: Part) -> tuple[str, str]:
    """Return the module, and the name there if any, of an import in `Source.groups`."""
    _, module, name, written = vars(part.node)["value"].split(" ")
    return (module, name) if name else (written, "")


def bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            yield name  # a definition, a handler or a pattern
