"""Makes imports load the files under test, though an editable install points at the work tree."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import PurePath


class _Redirect:
    def __init__(self, originals: list[str], root: str) -> None:
        self._originals, self._root = originals, root

    def moved(self, path: str) -> str:
        real = PurePath(os.path.realpath(path))
        inside = [
            top
            for top in (self._root, *self._originals)
            if str(real / "_").startswith(top + os.sep)
        ]
        # A virtual environment may live in the work tree too.
        is_installed = "site-packages" in real.parts or str(real).startswith(_library())
        if not inside or is_installed:
            return path
        return str(self._root / real.relative_to(max(inside, key=len)))

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if path is not None:
            return None  # a submodule follows its package
        finders = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)
        if not (spec and spec.has_location and spec.origin):
            return spec
        folder = PurePath(spec.origin).parents[1 if spec.submodule_search_locations else 0]
        if self.moved(str(folder)) in (str(folder), os.path.realpath(folder)):
            return spec
        spec = PathFinder.find_spec(name, [self.moved(str(folder))])
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def _library() -> str:
    return str(PurePath(os.path.realpath(os.__file__)).parent)


def redirect(originals: list[str], root: str) -> None:
    finder = _Redirect(originals, root)
    probe = str(PurePath(__file__).parents[1])
    sys.path[:] = [entry if entry in ("", probe) else finder.moved(entry) for entry in sys.path]
    sys.meta_path.insert(0, finder)
