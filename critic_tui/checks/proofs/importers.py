"""The files that cannot be imported because one that they import cannot."""

from collections import defaultdict

from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.scene import Scene
from critic_tui.code.loading import maybe_loaded, surely_loaded


def spread(scene: Scene, broken: dict[int, Fault]) -> dict[int, Fault]:
    """Add every file that surely imports a broken one."""
    index = scene.index
    stubbing = (file for file, receiver, _ in index.mentions("modules") if receiver == "sys")
    if not broken or any(index.paths[file].endswith("conftest.py") for file in stubbing):
        return broken
    importers = defaultdict(list)
    for file in range(len(index.paths)):
        for loaded in surely_loaded(index, file):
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


def _imported_during(scene: Scene, file: int) -> set[int]:
    """Return the files whose import might start and end within that of *file*."""
    index = scene.index
    if index.facts[file].error:  # none of it runs
        return set()
    started = {file, *(index.files[path] for path in index.modules.packages(index.paths[file]))}
    found: set[int] = set()
    for each in (queue := [file]):
        for other in maybe_loaded(index, each):
            if other not in found and other not in started:
                found.add(other)
                queue.append(other)
    return found
