"""Imports and attributes that name what the change removes, or what was never there."""

import ast
import builtins
from collections.abc import Iterator
from itertools import chain

from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.meaning import Resolver
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Site
from critic_tui.code.modules import module_stem
from critic_tui.code.statements import MODULE, import_bindings
from critic_tui.code.syntax import is_dunder


def missing_faults(scene: Scene) -> Iterator[Fault]:
    resolver = Resolver(scene)
    project, index = scene.project, scene.index
    deleted = {
        unit
        for symbol in scene.impact.changed
        if not symbol.after
        for unit in project.units_of(symbol)
    }
    moved = (
        f.old.path for f in scene.files if f.old.path != f.new.path and f.old.path in index.files
    )
    deleted.update(unit for path in moved for unit in index.units(index.files[path]))
    deleted = {u for u in deleted if project.is_ghost(u) and not is_dunder(index.short_name(u))}
    names = {*map(index.short_name, deleted)}
    old_sites = ((site, False) for site in scene.sites_using(deleted)) if deleted else ()
    for site, is_new in chain(old_sites, ((site, True) for site in scene.new_sites)):
        node = site.node
        if site.is_guarded or site.is_annotation:
            continue
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from _in_import(scene, resolver, site, node, is_new)
        elif (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Load)
            and node.attr in names
        ):
            yield from _in_attribute(scene, resolver, site, node)
        elif isinstance(node, ast.Name) and node.id in names:
            yield from _through_star(scene, resolver, site, node.id)


def _in_import(
    scene: Scene, resolver: Resolver, site: Site, node: ast.Import | ast.ImportFrom, is_new: bool
) -> Iterator[Fault]:
    index, path = scene.index, site.source.path
    file = index.files[path]
    for alias, (_, module_name, name) in zip(node.names, import_bindings(node), strict=True):
        module_name = module_name if name else alias.name
        module = index.imported(file, module_name)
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
            if (is_gone or (is_new and unit is None)) and resolver.lacks(module, name):
                reason = (
                    f"this change removes `{name}` from" if is_gone else f"there is no `{name}` in"
                )
                # A submodule that was never in the repository may be one that a build writes.
                is_certain = is_gone or not (
                    index.path(module).endswith("__init__.py") and name.startswith("_")
                )
                yield site.fault(
                    "missing-import",
                    f"Cannot import `{name}` from `{module_name}`",
                    f"{reason} {index.path(module)}",
                    is_certain,
                )


def _is_replaced(scene: Scene, resolver: Resolver, module: int) -> bool:
    """Whether a folder or a compiled module now goes by the name of a deleted file."""
    folder, slash, name = module_stem(scene.index.path(module)).rpartition("/")
    return resolver.has_file(f"{folder}{slash}__init__.py", name)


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
            and resolver.lacks(index.offsets[file], name)
        ):
            yield _removed(scene, site, unit, True)


def _removed(scene: Scene, site: Site, unit: int, is_certain: bool) -> Fault:
    index = scene.index
    name = index.short_name(unit) if index.kinds[unit] == MODULE else index.names[unit]
    reason = f"this change removes it from {index.path(unit)}"
    return site.fault("removed-name", f"`{name}` is used, but no longer exists", reason, is_certain)
