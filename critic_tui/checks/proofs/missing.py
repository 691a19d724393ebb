"""Imports and attributes that name what the change removes, or what was never there."""

import ast
import builtins
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.meaning import Resolver
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Site
from critic_tui.code.modules import module_stem
from critic_tui.code.statements import MODULE, import_bindings
from critic_tui.code.syntax import is_dunder

_ERRORS = ("ImportError", "ModuleNotFoundError", "AttributeError")
_BUILT = re.compile(r"_.*|.*version.*|.*_pb2.*")  # submodules that a build may write


def missing_faults(scene: Scene) -> Iterator[Fault]:
    resolver = Resolver(scene)
    deleted = _ghosts(scene)
    names = {*map(scene.index.short_name, deleted)}
    old_sites = ((site, False) for site in scene.sites_using(deleted)) if deleted else ()
    for site, is_new in chain(old_sites, ((site, True) for site in scene.new_sites)):
        if site.tolerates(*_ERRORS) or site.is_annotation:
            continue
        match site.node:
            case ast.Import() | ast.ImportFrom() as node:
                for fault in _in_import(scene, resolver, site, node, is_new):
                    yield replace(fault, is_certain=False) if site.is_for_type_checkers else fault
            case ast.Attribute(attr=name, ctx=ast.Load()) as node if name in names:
                yield from _in_attribute(scene, resolver, site, node)
            case ast.Name(id=name) if name in names:
                yield from _through_star(scene, resolver, site, name)


def _ghosts(scene: Scene) -> set[int]:
    project, index = scene.project, scene.index
    deleted = (symbol for symbol in scene.impact.changed if not symbol.after)
    units = [unit for symbol in deleted for unit in project.units_of(symbol)]
    for file in scene.files:
        if file.old.path != file.new.path and file.old.path in index.files:
            units += index.units(index.files[file.old.path])
    return {u for u in units if project.is_ghost(u) and not is_dunder(index.short_name(u))}


def _in_import(
    scene: Scene, resolver: Resolver, site: Site, node: ast.Import | ast.ImportFrom, is_new: bool
) -> Iterator[Fault]:
    index, path = scene.index, site.source.path
    file = index.files[path]
    for alias, (_, module_name, name) in zip(node.names, import_bindings(node), strict=True):
        module_name = module_name if name else alias.name
        module = index.imported(file, module_name)
        if module is None and is_new:
            yield from _never_there(scene, resolver, site, module_name)
        if module is None or not index.modules.is_sure(path, index.path(module)):
            continue
        if scene.project.is_ghost(module):
            if not _is_replaced(scene, resolver, module):
                reason = f"{index.path(module)} is removed by this change"
                yield site.fault(
                    "missing-import", f"Module `{module_name}` no longer exists", reason, True
                )
        elif name and name != "*":
            unit = index.attribute(module, name)
            is_gone = unit is not None and scene.project.is_ghost(unit)
            if (is_gone or (is_new and unit is None)) and resolver.bindings.lacks(module, name):
                title, place = f"Cannot import `{name}` from `{module_name}`", index.path(module)
                reason = f"this change removes it from {place}" if is_gone else f"{place} has none"
                may_be_built = place.endswith("__init__.py") and _BUILT.fullmatch(name)
                is_certain = is_gone or not (
                    may_be_built or _works_elsewhere(scene, module_name, name)
                )
                yield site.fault("missing-import", title, reason, is_certain)


def _never_there(scene: Scene, resolver: Resolver, site: Site, wanted: str) -> Iterator[Fault]:
    """A package of the project lacks the module, as when `git add` is forgotten."""
    index, path = scene.index, site.source.path
    steps = wanted.lstrip(".").split(".")
    dots = wanted[: len(wanted) - len(wanted.lstrip("."))]
    for depth in reversed(range(not dots, len(steps))):
        if found := index.modules.find(path, dots + ".".join(steps[:depth])):
            name, package = steps[depth], index.offsets[index.files[found]]
            is_ours = found.endswith("__init__.py") and index.modules.is_sure(path, found)
            if name and is_ours and resolver.bindings.lacks(package, name):
                reason = f"{posixpath.dirname(found)} has no {name}.py. Is it added to git?"
                is_certain = not (_BUILT.fullmatch(name) or _works_elsewhere(scene, wanted))
                yield site.fault("missing-import", f"No module `{wanted}`", reason, is_certain)
            return


def _works_elsewhere(scene: Scene, module: str, name: str | None = None) -> bool:
    """Whether a file outside the change has the same import, which something must then supply."""
    index, changed = scene.index, {file.new.path for file in scene.files}
    others = (
        facts for path, facts in zip(index.paths, index.facts, strict=True) if path not in changed
    )
    imports = (origin for facts in others for origin in facts.imports.values())
    return module[0] != "." and any(m == module and name in (None, n) for m, n in imports)


def _is_replaced(scene: Scene, resolver: Resolver, module: int) -> bool:
    """Whether a folder or a compiled module now goes by the name of a deleted file."""
    folder, slash, name = module_stem(scene.index.path(module)).rpartition("/")
    return resolver.bindings.has_file(f"{folder}{slash}__init__.py", name)


def _in_attribute(
    scene: Scene, resolver: Resolver, site: Site, node: ast.Attribute
) -> Iterator[Fault]:
    index, is_ghost = scene.index, scene.project.is_ghost
    if found := resolver.meaning(site.scope, node):
        unit, is_sure = found.unit, found.is_sure
        if not is_ghost(unit) or not (is_sure or index.owner(unit)):
            return
    else:  # the receiver's type is unknown, but nothing else has an attribute of this name
        namesakes = index.defined_as.get(node.attr, ())
        if not namesakes or not all(is_ghost(each) and index.owner(each) for each in namesakes):
            return
        unit, is_sure = namesakes[0], False
        file = index.files[site.source.path]
        knows_class = index.rows(file).get(index.short_name(index.parent(unit)))
        if not (knows_class or file == index.file_of[unit] or "_" in node.attr.strip("_")):
            return  # a plain word may as well be an attribute of some library's
    if is_sure or not (scene.is_rebound(node.attr) or hasattr(dict, node.attr)):
        yield _removed(scene, site, unit, is_sure)


def _through_star(scene: Scene, resolver: Resolver, site: Site, name: str) -> Iterator[Fault]:
    """Pyflakes cannot tell an undefined name in a file with `import *`."""
    index = scene.index
    file = index.files[site.source.path]
    if index.facts[file].stars and not site.locals[name] and name not in vars(builtins):
        unit = index.resolve(file, name)
        if (
            unit is not None
            and scene.project.is_ghost(unit)
            and resolver.bindings.lacks(index.offsets[file], name)
        ):
            yield _removed(scene, site, unit, True)


def _removed(scene: Scene, site: Site, unit: int, is_certain: bool) -> Fault:
    index = scene.index
    name = index.short_name(unit) if index.kinds[unit] == MODULE else index.names[unit]
    reason = f"this change removes it from {index.path(unit)}"
    return site.fault("removed-name", f"`{name}` is used, but no longer exists", reason, is_certain)
