"""What a file does when it is imported, and so can break for every test that loads it."""

import ast
import re
import sys

from critic_tui.code.source import Source, imported_by
from critic_tui.code.statements import FUNCTION, IMPORT, MAIN_GUARD, VARIABLE, Part
from critic_tui.code.syntax import Function
from critic_tui.related.edit import Meaning, meaning

_CAN_RAISE = ast.Call, ast.Attribute, ast.Subscript, ast.BinOp, ast.comprehension


def run_on_import(source: Source, parts: list[Part]) -> set[Meaning]:
    """Return what importing *parts* evaluates, other than names and plain values."""
    return {meaning(node, inner=False) for part in parts for node in _evaluated(source, part)}


def runs_in_another_order(old: Source, new: Source) -> bool:
    """Whether the top level is reordered, in a way that could matter."""
    before, after = _top_level(old), _top_level(new)
    if [key for key in before if key in after] == [key for key in after if key in before]:
        return False
    top = (part for part in new.parts[1:] if part.kind not in (FUNCTION, IMPORT))
    named = {*re.findall(r"\w+", " ".join(map(new.own_text, top)))}
    telling = {
        key
        for key, part in after.items()
        if key in before and (part.name in named or _has_effect(new, part))
    }
    return [*filter(telling.__contains__, before)] != [*filter(telling.__contains__, after)]


def _top_level(source: Source) -> dict[object, Part]:
    parts = (part for group in source.groups.values() for part in group if not part.parent)
    return {
        (part.name, imported_by(part) if part.kind == IMPORT else part.kind): part
        for part in sorted(parts, key=lambda part: (part.start, part.name))
    }


def _has_effect(source: Source, part: Part) -> bool:
    if part.kind == IMPORT:
        return imported_by(part)[0].partition(".")[0] not in sys.stdlib_module_names
    if isinstance(part.node, Function):
        return bool(part.node.decorator_list)
    return bool(_evaluated(source, part))


def _evaluated(source: Source, part: Part) -> list[ast.AST]:
    node = part.node
    if isinstance(node, Function):
        values = [*node.args.defaults, *node.args.kw_defaults]
        if not source.bindings("annotations"):
            parameters = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
            values += [node.returns, *(each.annotation for each in parameters)]
        return [*node.decorator_list, *(each for each in values if each and _can_raise(each))]
    if isinstance(node, ast.ClassDef):
        return [*node.decorator_list, *node.bases, *node.keywords]
    is_plain = part.kind == VARIABLE and not part.parent and not _can_raise(node)
    return [] if is_plain or part.name == MAIN_GUARD else [node]


def _can_raise(node: ast.AST) -> bool:
    return any(isinstance(each, _CAN_RAISE) for each in ast.walk(node))
