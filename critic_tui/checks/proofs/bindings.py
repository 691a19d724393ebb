"""Whether a module-level name surely means what the index says, or surely means nothing."""

from critic_tui.checks.proofs.scene import Scene
from critic_tui.code.statements import IMPORT, MODULE, Part
from critic_tui.code.syntax import named

_MAX_HOPS = 20
_IMPORT_TRICKS = (
    "sys.modules", "__path__", "__dict__.update", "meta_path", "declare_namespace",
    "current_module", "currentframe", "_getframe",
)  # fmt: skip
_COMPILED_FROM = ".pyx", ".c", ".cc", ".cpp", ".rs"


class Bindings:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._index = scene, scene.index
        self._files: dict[tuple[str, str], bool] = {}  # asked at every use, and git must answer

    def lacks(self, module: int, name: str, hops: int = 0) -> bool:
        """Whether a module of the project surely has no attribute or submodule *name*."""
        index, file = self._index, self._index.file_of[module]
        source = self._scene.source(index.paths[file])
        is_dynamic = source.is_reflective or any(trick in source.text for trick in _IMPORT_TRICKS)
        if is_dynamic or source.bindings("__getattr__") or source.error or hops > _MAX_HOPS:
            return False
        is_bound = source.bindings(name) or name in source.rebound or name.startswith("__")
        if is_bound or self.has_file(source.path, name) or self._scene.is_rebound(name):
            return False
        stars = (index.imported(file, star) for star in index.facts[file].stars)
        return all(star is not None and self.lacks(star, name, hops + 1) for star in stars)

    def has_file(self, package: str, name: str) -> bool:
        """Whether anything in a package's folder could be imported as *name*, compiled or not."""
        if (package, name) not in self._files:
            self._files[package, name] = self._look_for_file(package, name)
        return self._files[package, name]

    def _look_for_file(self, package: str, name: str) -> bool:
        if not package.endswith("__init__.py"):
            return False
        stem, head = package.removesuffix("__init__.py") + name, self._scene.head
        prefixes = f"{stem}.", f"{stem}/"
        paths = (*head.files, *head.links, *self._scene.strays)
        if stem in head.links or any(path.startswith(prefixes) for path in paths):
            return True
        # A build or a developer may supply what git ignores.
        place, sources = head.repository.root / stem, tuple(f"/{name}{e}" for e in _COMPILED_FROM)
        has_source = any(path.endswith(sources) for path in head.files)
        is_compiled = has_source or any(place.parent.glob(f"{place.name}.*so"))
        ignored = f"{stem}.py", f"{stem}/__init__.py"
        return is_compiled or any(map(head.repository.ignores, ignored))

    def is_sure(self, file: int, dotted: str, is_local: bool) -> bool:
        """Whether each step of a name has one binding. Its first may be imported in a function."""
        name, *steps = dotted.split(".")
        if not (self._is_sure_import(file, name, 0) if is_local else self._is_sure(file, name, 0)):
            return False
        for step in steps:
            holder = self._index.resolve(file, name)
            is_module = holder is not None and self._index.kinds[holder] == MODULE
            if holder is None or not is_module or not self._is_sure_attribute(holder, step, 0):
                return False
            name = f"{name}.{step}"
        return True

    def is_sole(self, path: str, name: str) -> bool:
        """Whether the file binds a qualified *name* once, and unconditionally."""
        source = self._scene.source(path)
        parts = [part for part in source.bindings(name) if not _is_overload(part)]
        is_once = len({*map(_origin, parts)}) == 1 and name not in source.rebound
        return is_once and not any(map(source.blocks_around, parts))

    def _is_sure_attribute(self, module: int, name: str, hops: int) -> bool:
        index, file = self._index, self._index.file_of[module]
        unit = index.attribute(module, name)
        if unit is not None and self._scene.project.is_ghost(unit):
            return self.lacks(module, name)
        is_submodule = index.resolve(file, name) is None
        return is_submodule or self._is_sure(file, name, hops + 1)

    def _is_sure(self, file: int, name: str, hops: int) -> bool:
        index, path = self._index, self._index.paths[file]
        if hops > _MAX_HOPS or self._scene.is_rebound(name):
            return False
        stars = (index.imported(file, star) for star in index.facts[file].stars)
        offering = [s for s in stars if s is None or index.attribute(s, name) is not None]
        match self._scene.source(path).bindings(name), offering:
            case [], [int(star)]:
                return self._is_sure_attribute(star, name, hops)
            case [*_, last], [] if self.is_sole(path, name):
                return last.kind != IMPORT or self._is_sure_import(file, name, hops)
        return False

    def _is_sure_import(self, file: int, name: str, hops: int) -> bool:
        index = self._index
        module_name, attribute = index.facts[file].imports.get(name, ("", ""))
        module = index.imported(file, module_name)
        if module is None or not index.modules.is_sure(index.paths[file], index.path(module)):
            return False
        return not attribute or self._is_sure_attribute(module, attribute, hops)


def _is_overload(part: Part) -> bool:
    decorators = getattr(part.node, "decorator_list", ())
    return any(named(decorator).endswith("overload") for decorator in decorators)


def _origin(part: Part) -> object:
    """Return what a part binds. `import a.b` and `import a.c` bind the same."""
    return vars(part.node)["value"].rpartition(" ")[0] if part.kind == IMPORT else id(part)
