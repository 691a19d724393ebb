"""What an expression refers to, and whether that is beyond doubt."""

import ast
from typing import NamedTuple

from critic_tui.checks.proofs.bindings import Bindings
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Scope
from critic_tui.code.statements import CLASS, FUNCTION, import_bindings
from critic_tui.code.syntax import Function, dotted, is_dunder, last_part, named

_HARMLESS_BASES = {"ABC", "Generic", "Protocol"}
_DYNAMIC_MEMBERS = ("__getattr__", "__getattribute__", "__init_subclass__")
_TRANSPARENT = {"staticmethod", "classmethod", "override", "final"}


class Meaning(NamedTuple):
    unit: int  # a ghost, if the change deletes it
    is_sure: bool
    on_instance: bool = False


class Resolver:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._index = scene, scene.index
        self._is_ghost = scene.project.is_ghost
        self.bindings = Bindings(scene)

    def meaning(self, scope: Scope, node: ast.expr, verify: bool = True) -> Meaning | None:
        """Return what *node* means. Without *verify* nothing is sure, and no file is parsed."""
        name = dotted(node)
        if name and self._is_global(scope, name.partition(".")[0]):
            return self._of_global(scope, name, verify)
        if not isinstance(node, ast.Attribute):
            return None
        if (cls := self._own_class(scope, node.value)) is not None:
            found = self._member(cls, node.attr, verify, not _takes_its_class(scope))
            if found and found.is_sure and self._heirs_may_differ(cls, found.unit):
                return found._replace(is_sure=False)
            return found
        maker = _maker(scope, node.value)
        return self._on_new(self.meaning(scope, maker, verify), node.attr) if maker else None

    def guess_callee(self, scope: Scope, call: ast.Call) -> int | None:
        """Return the function that *call* seems to run, without parsing any other file."""
        found = self.meaning(scope, call.func, verify=False)
        found = self._on_new(found, "__init__") or found
        return found.unit if found else None

    def callee(self, scope: Scope, call: ast.Call) -> Meaning | None:
        """Return the function that *call* runs. A decorator may put another in its place."""
        found = self.meaning(scope, call.func)
        found = self._on_new(found, "__init__") or found
        if not found or self._index.kinds[found.unit] != FUNCTION:
            return None
        is_bare = {*map(last_part, self._index.decorators(found.unit))} <= _TRANSPARENT
        return found._replace(is_sure=found.is_sure and is_bare)

    def _of_global(self, scope: Scope, name: str, verify: bool) -> Meaning | None:
        index, file = self._index, self._index.files[scope.source.path]
        if (unit := index.resolve(file, name)) is None:
            return None
        before, _, last = name.rpartition(".")
        holder = index.resolve(file, before) if before else None
        is_member = holder is not None and index.kinds[holder] == CLASS
        is_local = bool(scope.bindings[name.partition(".")[0]])
        is_sure = verify and self.bindings.is_sure(file, before if is_member else name, is_local)
        if holder is not None and is_member:
            return self._member(holder, last, is_sure, on_instance=False)
        return Meaning(unit, is_sure)

    def _on_new(self, called: Meaning | None, name: str) -> Meaning | None:
        """Return a member of what comes of a call, if it is a class that is *called*."""
        if not called or self._index.kinds[called.unit] != CLASS:
            return None
        is_itself = called.is_sure and self._index.inherited(called.unit, "__new__") is None
        return self._member(called.unit, name, is_itself and self._is_plain(called.unit), True)

    def _is_global(self, scope: Scope, name: str) -> bool:
        source, part = scope.source, scope.part
        # A method's decorators are evaluated in its class's body too.
        marks = (named(mark).partition(".")[0] for mark in getattr(part.node, "decorator_list", ()))
        in_class_body = part.parent and (part.kind != FUNCTION or name in marks)
        if in_class_body and f"{source.parts[part.parent].name}.{name}" in source.groups:
            return False
        return not scope.bindings[name] or self._is_imported_locally(scope, name)

    def _is_imported_locally(self, scope: Scope, name: str) -> bool:
        """Whether the part's only binding of *name* is the import that the index knows."""
        known = self._index.facts[self._index.files[scope.source.path]].imports.get(name)
        if known is None or scope.bindings[name] != 1 or name in scope.source.groups:
            return False
        imports = (
            n for n in ast.walk(scope.part.node) if isinstance(n, ast.Import | ast.ImportFrom)
        )
        return any((name, *known) in import_bindings(node) for node in imports)

    def _own_class(self, scope: Scope, receiver: ast.expr) -> int | None:
        """Return the class of a method, if *receiver* is its `self` or `cls`."""
        node, name = scope.part.node, dotted(receiver)
        if not (scope.part.parent and isinstance(node, Function)) or name not in ("self", "cls"):
            return None
        first = [*node.args.posonlyargs, *node.args.args][:1]
        if [each.arg for each in first] != [name] or scope.bindings[name] != 1:
            return None
        file = self._index.files[scope.source.path]
        cls = self._index.resolve(file, scope.source.parts[scope.part.parent].name)
        return cls if cls is not None and self._index.kinds[cls] == CLASS else None

    def _heirs_may_differ(self, cls: int, member: int) -> bool:
        index, name = self._index, self._index.short_name(member)
        heirs = index.descendants(cls)
        if any(index.inherited(heir, name) != member for heir in heirs):
            return True
        return self._is_ghost(member) and not all(map(self._is_closed, heirs))

    def _member(self, cls: int, name: str, verify: bool, on_instance: bool) -> Meaning | None:
        index = self._index
        found = (index.members(each).get(name) for each in index.lineage(cls))
        if (unit := min(filter(None, found), key=self._is_ghost, default=None)) is None:
            return None
        if self._is_ghost(unit):
            is_sure = verify and self._is_closed(cls) and not hasattr(type, name)
        else:
            is_sure = verify and self._comes_first(cls, unit)
        is_sure = is_sure and (is_dunder(name) or not self._scene.is_rebound(name))
        return Meaning(unit, is_sure, on_instance)

    def _comes_first(self, cls: int, member: int) -> bool:
        """Whether no base outside the project, and no other definition, could hide *member*."""
        index, lineage = self._index, self._index.lineage(cls)
        before = lineage[: lineage.index(index.parent(member))]
        is_direct = all(len(index.base_names(each)) == len(index.bases(each)) for each in before)
        return is_direct and self.bindings.is_sole(index.path(member), index.names[member])

    def _is_plain(self, cls: int) -> bool:
        """Whether no decorator, metaclass or unknown base alters the class."""
        index, lineage = self._index, self._index.lineage(cls)
        foreign = {last_part(name) for each in lineage for name in index.foreign_bases(each)}
        return foreign <= _HARMLESS_BASES and not any(map(index.decorators, lineage))

    def _is_closed(self, cls: int) -> bool:
        """Whether the class has no attributes other than those written in the project."""
        index = self._index
        if any(index.inherited(cls, name) for name in _DYNAMIC_MEMBERS) or not self._is_plain(cls):
            return False
        texts = (self._scene.source(index.path(each)).text for each in index.lineage(cls))
        return not any("setattr(" in text or "__dict__" in text for text in texts)


def _takes_its_class(scope: Scope) -> bool:
    """Whatever it calls its first parameter: in a metaclass, `cls` is an instance."""
    marks = map(dotted, getattr(scope.part.node, "decorator_list", ()))
    implied = "__new__", "__init_subclass__", "__class_getitem__"
    return "classmethod" in marks or last_part(scope.part.name) in implied


def _maker(scope: Scope, receiver: ast.expr) -> ast.expr | None:
    """Return `Cart` for the receiver `Cart()`, or for a variable that is only ever that."""
    if isinstance(receiver, ast.Name) and scope.bindings[name := receiver.id] == 1:
        assignments = (s for s in getattr(scope.part.node, "body", ()) if isinstance(s, ast.Assign))
        receiver = next((s.value for s in assignments if dotted(s.targets[0]) == name), receiver)
    if not isinstance(receiver, ast.Call) or not (called := dotted(receiver.func)):
        return None
    return None if scope.bindings[called.partition(".")[0]] else receiver.func
