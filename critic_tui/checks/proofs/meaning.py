"""What an expression refers to, and whether that is beyond doubt."""

import ast
from typing import NamedTuple

from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Scope
from critic_tui.code.statements import CLASS, FUNCTION, IMPORT, MODULE, import_bindings
from critic_tui.code.syntax import Function, dotted, is_dunder, last_part, named

_HARMLESS_BASES = {"ABC", "Generic", "Protocol"}
_DYNAMIC_MEMBERS = {"__getattr__", "__getattribute__", "__init_subclass__"}
_TRANSPARENT = {"staticmethod", "classmethod", "abstractmethod", "override", "final"}
_MAX_HOPS = 20


class Meaning(NamedTuple):
    unit: int  # a ghost, if the change deletes it
    is_sure: bool
    on_instance: bool = False


class Resolver:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._index = scene, scene.index

    def meaning(self, scope: Scope, node: ast.expr) -> Meaning | None:
        return self._meaning(scope, node, verify=True)

    def guess_callee(self, scope: Scope, call: ast.Call) -> int | None:
        """Return the function that *call* seems to run, without parsing any other file."""
        found = self._meaning(scope, call.func, verify=False)
        if found and self._index.kinds[found.unit] == CLASS:
            return self._live_member(found.unit, "__init__")
        return found.unit if found else None

    def callee(self, scope: Scope, call: ast.Call) -> Meaning | None:
        """Return the function that *call* runs. A decorator may put another in its place."""
        index, found = self._index, self.meaning(scope, call.func)
        if found and index.kinds[found.unit] == CLASS:
            found = self._member(
                found.unit, "__init__", found.is_sure and self._is_itself(found.unit), True
            )
        if not found or index.kinds[found.unit] != FUNCTION:
            return None
        is_bare = {*map(last_part, index.decorators(found.unit))} <= _TRANSPARENT
        return found._replace(is_sure=found.is_sure and is_bare)

    def lacks(self, module: int, name: str, hops: int = 0) -> bool:
        """Whether a module of the project surely has no attribute or submodule *name*."""
        index, scene = self._index, self._scene
        facts, source = index.place(module)[0], scene.source(index.path(module))
        is_dynamic = (
            "__getattr__" in source.groups
            or index.is_reflective(index.file_of[module])
            or any(mark in source.text for mark in ("sys.modules", "__path__", "__dict__.update"))
        )
        if is_dynamic or source.error or hops > _MAX_HOPS or name.startswith("__"):
            return False
        if source.bindings(name) or name in source.rebound or self.has_file(source.path, name):
            return False
        stars = [index.imported(index.file_of[module], star) for star in facts.stars]
        return all(
            s is not None and self.lacks(s, name, hops + 1) for s in stars
        ) and not scene.is_rebound(name)

    def has_file(self, package: str, name: str) -> bool:
        """Whether anything in a package's folder could be imported as *name*, compiled or not."""
        if not package.endswith("__init__.py"):
            return False
        stem = package.removesuffix("__init__.py") + name
        head = self._scene.head
        return any(
            path.startswith((f"{stem}.", f"{stem}/")) or path == stem
            for path in (*head.files, *head.links)
        )

    def _meaning(self, scope: Scope, node: ast.expr, verify: bool) -> Meaning | None:
        index, file = self._index, self._index.files[scope.source.path]
        name = dotted(node)
        head = name.partition(".")[0]
        if name and self._is_global(scope, head):
            unit = index.resolve(file, name)
            if unit is not None and (owner := index.owner(unit)) is not None:
                holder = index.resolve(file, name.rpartition(".")[0])
                if holder is not None and index.kinds[holder] == CLASS:
                    owner = holder
                return self._member(
                    owner,
                    last_part(name),
                    verify and self._is_sure(scope, name.rpartition(".")[0]),
                    False,
                )
            return None if unit is None else Meaning(unit, verify and self._is_sure(scope, name))
        if not isinstance(node, ast.Attribute):
            return None
        if (cls := self._own_class(scope, node.value)) is not None:
            found = self._member(cls, node.attr, verify, dotted(node.value) == "self")
            if found and found.is_sure:
                others = (index.inherited(heir, node.attr) for heir in index.descendants(cls))
                heirs = (
                    map(self._is_closed, index.descendants(cls))
                    if self._scene.project.is_ghost(found.unit)
                    else [True]
                )
                return found._replace(
                    is_sure=all(other == found.unit for other in others) and all(heirs)
                )
            return found
        made = self._maker(scope, node.value)
        found = self._meaning(scope, made, verify) if made else None
        if not found or index.kinds[found.unit] != CLASS:
            return None
        return self._member(
            found.unit, node.attr, found.is_sure and self._is_itself(found.unit), True
        )

    def _is_itself(self, cls: int) -> bool:
        """Whether calling *cls* surely gives an instance of it."""
        return self._is_plain(cls) and self._index.inherited(cls, "__new__") is None

    def _is_global(self, scope: Scope, name: str) -> bool:
        source, part = scope.source, scope.part
        in_class_body = part.parent and part.kind != FUNCTION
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
        return any(
            binding == (name, *known) for node in imports for binding in import_bindings(node)
        )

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

    def _maker(self, scope: Scope, receiver: ast.expr) -> ast.expr | None:
        """Return `Cart` for the receiver `Cart()`, or for a variable that is only ever that."""
        if isinstance(receiver, ast.Name) and scope.bindings[receiver.id] == 1:
            for statement in getattr(scope.part.node, "body", ()):
                if (
                    isinstance(statement, ast.Assign)
                    and dotted(statement.targets[0]) == receiver.id
                ):
                    receiver = statement.value
                    break
        return (
            receiver.func
            if isinstance(receiver, ast.Call)
            and dotted(receiver.func)
            and not scope.bindings[named(receiver).partition(".")[0]]
            else None
        )

    def _live_member(self, cls: int, name: str) -> int | None:
        index = self._index
        found = [
            u for each in index.lineage(cls) if (u := index.members(each).get(name)) is not None
        ]
        return min(found, key=self._scene.project.is_ghost, default=None)

    def _member(self, cls: int, name: str, verify: bool, on_instance: bool) -> Meaning | None:
        if (unit := self._live_member(cls, name)) is None:
            return None
        if self._scene.project.is_ghost(unit):
            is_sure = verify and self._is_closed(cls) and not hasattr(type, name)
        else:
            is_sure = verify and self._is_sure_member(cls, unit)
        return Meaning(
            unit, is_sure and (is_dunder(name) or not self._scene.is_rebound(name)), on_instance
        )

    def _is_sure_member(self, cls: int, unit: int) -> bool:
        """Whether no base outside the project, and no other definition, could come first."""
        index = self._index
        lineage = index.lineage(cls)
        before = lineage[: lineage.index(index.parent(unit))]
        is_direct = all(len(index.base_names(each)) == len(index.bases(each)) for each in before)
        return is_direct and self._is_sole(index.path(unit), index.names[unit])

    def _is_plain(self, cls: int) -> bool:
        """Whether no decorator or metaclass of the project's choosing alters the class."""
        lineage = self._index.lineage(cls)
        return not any(map(self._index.decorators, lineage)) and all(
            last_part(name) in _HARMLESS_BASES
            for each in lineage
            for name in self._index.foreign_bases(each)
        )

    def _is_closed(self, cls: int) -> bool:
        """Whether the class has no attributes other than those written in the project."""
        index = self._index
        is_dynamic = any(index.inherited(cls, name) is not None for name in _DYNAMIC_MEMBERS)
        texts = (self._scene.source(index.path(each)).text for each in index.lineage(cls))
        return (
            self._is_plain(cls)
            and not is_dynamic
            and not any("setattr(" in t or "__dict__" in t for t in texts)
        )

    def _is_sure(self, scope: Scope, name: str) -> bool:
        """Whether each step of a dotted name has one binding, made unconditionally."""
        index, file = self._index, self._index.files[scope.source.path]
        head, *rest = name.split(".")
        if not self._is_sure_name(file, head, is_local=bool(scope.bindings[head])):
            return False
        for step in rest:
            holder = index.resolve(file, head)
            if holder is None or index.kinds[holder] != MODULE:
                return False
            if not self._is_sure_attribute(holder, step):
                return False
            head = f"{head}.{step}"
        return True

    def _is_sure_attribute(self, module: int, name: str, hops: int = 0) -> bool:
        unit = self._index.attribute(module, name)
        if unit is not None and self._scene.project.is_ghost(unit):
            return self.lacks(module, name)
        is_submodule = self._index.resolve(self._index.file_of[module], name) is None
        return is_submodule or self._is_sure_name(self._index.file_of[module], name, hops=hops)

    def _is_sure_name(self, file: int, name: str, is_local: bool = False, hops: int = 0) -> bool:
        index = self._index
        path, facts = index.paths[file], index.facts[file]
        parts = self._scene.source(path).bindings(name)
        stars = [index.imported(file, star) for star in facts.stars]
        offering = [
            s for s in stars if s is None or index.resolve(index.file_of[s], name) is not None
        ]
        if hops > _MAX_HOPS or self._scene.is_rebound(name):
            return False
        if not parts and not is_local:
            return (
                len(offering) == 1
                and offering[0] is not None
                and self._is_sure_attribute(offering[0], name, hops + 1)
            )
        if not is_local and (offering or not self._is_sole(path, name)):
            return False
        if not is_local and parts[-1].kind != IMPORT:
            return True
        module_name, attribute = facts.imports.get(name, ("", ""))
        module = index.imported(file, module_name)
        if module is None or not index.modules.is_sure(path, index.path(module)):
            return False
        return not attribute or self._is_sure_attribute(module, attribute, hops + 1)

    def _is_sole(self, path: str, name: str) -> bool:
        source = self._scene.source(path)
        parts = [
            part
            for part in source.bindings(name)
            if not any(
                named(d).endswith("overload") for d in getattr(part.node, "decorator_list", ())
            )
        ]
        is_package = (
            all(p.kind == IMPORT for p in parts)
            and len({getattr(p.node, "value", "").rpartition(" ")[0] for p in parts}) == 1
        )
        return (
            (len(parts) == 1 or is_package)
            and name not in source.rebound
            and not any(source.blocks_around(p) for p in parts)
        )
