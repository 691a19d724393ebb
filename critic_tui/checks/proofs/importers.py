"""The files that cannot be imported because one that they import cannot."""

from collections import defaultdict
from collections.abc import Iterable

from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.scene import Scene


def spread(scene: Scene, broken: dict[int, Fault]) -> dict[int, Fault]:
    """Add every file that surely imports a broken one."""
    index = scene.index
    stubbing = (file for file, receiver, _ in index.mentions("modules") if receiver == "sys")
    if not broken or any(index.paths[file].endswith("conftest.py") for file in stubbing):
        return broken
    importers = defaultdict(list)
    for file in range(len(index.paths)):
        for loaded in _surely_loaded(scene, file):
            importers[loaded].append(file)
    for file in (queue := [*broken]):
        fresh = [importer for importer in importers[file] if importer not in broken]
        # A module that finished while this one was being imported stays usable afterwards.
        survivors = _imported_during(scene, file) if fresh else set()
        for importer in fresh:
            if importer not in survivors and importer not in broken:
                broken[importer] = broken[file]
                queue.append(importer)
    return broken


def _surely_loaded(scene: Scene, file: int) -> Iterable[int]:
    index = scene.index
    path = index.paths[file]
    loaded = index.modules.packages(path)[:1]
    for entry in index.facts[file].loads:
        module_name, _, name = entry.partition(":")
        if (found := index.modules.find(path, module_name)) and index.modules.is_sure(path, found):
            loaded.append(found)
            submodule = index.modules.submodule(found, name) if name else None
            if submodule and index.resolve(index.files[found], name) is None:
                loaded.append(submodule)
    return (index.files[each] for each in loaded)


def _imported_during(scene: Scene, file: int) -> set[int]:
    """Return the files whose import might start and end within that of *file*."""
    index = scene.index
    if index.facts[file].error:  # none of it runs
        return set()
    started = {file, *(index.files[path] for path in index.modules.packages(index.paths[file]))}
    found: set[int] = set()
    for each in (queue := [file]):
        for module in index.imported_modules(each):
            if (other := index.file_of[module]) not in found and other not in started:
                found.add(other)
                queue.append(other)
    return found
