"""Which file an import names, in a repository with any number of source roots."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Iterable

_USUAL_ROOTS = ("", "src", "lib")


def module_stem(path: str) -> str:
    """Return `a/b` for both `a/b.py` and `a/b/__init__.py`."""
    return path.removesuffix(".py").removesuffix("__init__").removesuffix("/")


class Modules:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_stem = {module_stem(path): path for path in sorted(paths)}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for stem in self._by_stem:
            self._by_name[stem.rpartition("/")[2]].append(stem)
        self._candidates: dict[str, list[str]] = {}

    def find(self, importer: str, module: str) -> str | None:
        """Return the path of *module*, as the file *importer* spells it."""
        if module.startswith("."):
            name = module.lstrip(".")
            folders = importer.split("/")[: len(name) - len(module)]
            return self._by_stem.get("/".join([*folders, *filter(None, name.split("."))]))
        if len(found := self.candidates(module)) < 2:
            return found[0] if found else None
        return max(found, key=lambda path: len(posixpath.commonpath([path, importer])))

    def named(self, name: str) -> list[str]:
        """Return the stems of the modules whose own name is *name*."""
        return self._by_name.get(name, [])

    def candidates(self, module: str) -> list[str]:
        """Return the files that an absolute name could mean, the shallowest first."""
        if (found := self._candidates.get(module)) is None:
            tail = "/" + module.replace(".", "/")
            standard = module.partition(".")[0] in sys.stdlib_module_names
            stems = [
                stem
                for stem in self.named(module.rpartition(".")[2])
                if f"/{stem}".endswith(tail) and self._is_root(stem[: -len(tail)], standard)
            ]
            found = self._candidates[module] = [self._by_stem[s] for s in sorted(stems, key=len)]
        return found

    def is_sure(self, importer: str, path: str) -> bool:
        """Whether *importer* gets *path* for its name, and not an installed module or a twin."""
        top = module_stem([path, *self.packages(path)][-1])
        root, _, name = top.rpartition("/")
        if importer.startswith(f"{top}/"):
            return True
        is_on_path = (
            root in _USUAL_ROOTS or root.endswith("/src") or importer.startswith(f"{root}/")
        )
        return (
            is_on_path and name not in sys.stdlib_module_names and len(self.candidates(name)) == 1
        )

    def submodule(self, package: str, name: str) -> str | None:
        if not package.endswith("__init__.py"):
            return None
        return self._by_stem.get(posixpath.join(module_stem(package), name))

    def packages(self, path: str) -> list[str]:
        """Return the `__init__.py` files that run before *path* does, the nearest first."""
        found, folder = [], posixpath.dirname(module_stem(path))
        while folder and self._is_package(folder):
            found.append(self._by_stem[folder])
            folder = posixpath.dirname(folder)
        return found

    def _is_root(self, folder: str, standard: bool) -> bool:
        return folder in _USUAL_ROOTS or not (standard or self._is_package(folder))

    def _is_package(self, folder: str) -> bool:
        return self._by_stem.get(folder, "").endswith("__init__.py")
