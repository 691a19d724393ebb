"""Parse Python of any version without crashing, and read the simplest shapes of its tree."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from critic_tui.change.snapshot import TooLarge, Undecodable, file_text

MAX_SOURCE_CHARACTERS = 2_000_000
_TOO_LARGE = "too large to index"
Function = ast.FunctionDef | ast.AsyncFunctionDef
# The parser warns of odd escapes in other people's code. Unlike `catch_warnings`, a filter
# on a file name of our own is safe in threads.
_FILE_NAME = "<critic source>"


class Unparsable(Exception):
    """Text without a tree. It has a line only where the text is at fault, not our limits."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"{reason} on line {line}" if line else reason)
        self.reason, self.line = reason, line


def is_python(path: str) -> bool:
    return path.endswith(".py")


def source_text(content: bytes) -> str:
    try:
        return file_text(".py", content)
    except TooLarge:
        raise Unparsable(_TOO_LARGE) from None
    except Undecodable as error:
        raise Unparsable(f"cannot be decoded: {error}", 1) from error


@lru_cache(maxsize=4)  # a changed file is parsed for its edits, its facts and its outline
def parse(text: str) -> ast.Module:
    """Return the tree of *text*. Syntax newer than this interpreter's is read as older syntax."""
    if len(text) > MAX_SOURCE_CHARACTERS:
        raise Unparsable(_TOO_LARGE)
    try:
        return _parse(text)
    except Unparsable as error:
        if error.line is None:
            raise
        from critic_tui.code.newer_syntax import rewritten

        if (older := rewritten(text)) == text:
            raise
        return _parse(older)


def compile_error(tree: ast.Module) -> Unparsable | None:
    """Return a fault that only the compiler sees, such as `return` outside a function."""
    try:
        with _compiling():
            compile(tree, _FILE_NAME, "exec", dont_inherit=True)
    except Unparsable as error:
        return error
    return None


def _parse(text: str) -> ast.Module:
    with _compiling():
        return ast.parse(text, _FILE_NAME)


@contextmanager
def _compiling() -> Iterator[None]:
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        yield
    except (RecursionError, MemoryError) as error:
        raise Unparsable("nested too deeply to index") from error
    except SyntaxError as error:
        raise Unparsable(error.msg, error.lineno or 1) from error
    except ValueError as error:  # a null byte or a lone surrogate
        raise Unparsable(str(error), 1) from error


def dotted(node: ast.AST | None) -> str:
    """Return `a.b.c` for that expression, and an empty string for anything more complex."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def named(node: ast.AST) -> str:
    """Return the dotted name of a decorator or a base, without its arguments or subscript."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return dotted(node)


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def strings_in(node: ast.AST) -> list[str]:
    constants = (child.value for child in ast.walk(node) if isinstance(child, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def is_inert(node: ast.AST) -> bool:
    """Whether *node* is a docstring, `...` or `pass`."""
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)
