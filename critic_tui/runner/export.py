"""Writes a snapshot to a folder, with what git ignores and its tests may need."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from critic_tui.change.snapshot import SUBMODULE, Snapshot
from critic_tui.errors import UsageError

_CACHE = re.compile(r"(^|/)(__pycache__|\.\w+_cache)/|\.pyc$")
_MOST_COPIED_FILES, _MOST_COPIED_BYTES = 300, 50_000_000


def export(snapshot: Snapshot, root: Path) -> None:
    def place(path: str) -> Path:
        target = root / path
        if ".git" in path.lower().split("/") or not target.resolve().is_relative_to(root):
            raise UsageError(f"the path {path} leaves the project. Remove it from the change.")
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    repository = snapshot.repository
    root.mkdir()
    snapshot.write_out({place(path): path for path in snapshot.files})
    for path in snapshot.executable:
        (root / path).chmod(0o755)
    for path, (mode, _) in snapshot.links.items():
        is_submodule = mode == SUBMODULE
        goal = repository.root / path if is_submodule else os.fsdecode(snapshot.read(path))
        place(path).symlink_to(goal)
    ignored = "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"
    for path in repository.records(*ignored):
        target = root / path
        is_in_place = target.parent.is_dir() and target.parent.resolve() == target.parent
        if is_in_place and not os.path.lexists(target):
            with suppress(OSError):
                _bring(repository.root / path, target)


def _bring(source: Path, target: Path) -> None:
    """Copy what is small, so that no test can harm it, and link to the rest."""
    if source.name == "node_modules":
        _link_packages(source, target)
    elif (source / "pyvenv.cfg").exists() or (files := _few_files(source)) is None:
        target.symlink_to(source)
    else:
        for path in files:
            (copy := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)


def _few_files(source: Path) -> list[Path] | None:
    files, size = [], 0
    for path in source.rglob("*") if source.is_dir() else [source]:
        if path.is_file() and not _CACHE.search(str(path.relative_to(source.parent))):
            files.append(path)
            size += path.stat().st_size
            if len(files) > _MOST_COPIED_FILES or size > _MOST_COPIED_BYTES:
                return None
    return files


def _link_packages(source: Path, target: Path) -> None:
    """A workspace's own packages are relative links, which must lead into the export."""
    target.mkdir()
    for entry in source.iterdir():
        if entry.name.startswith("@") and not entry.is_symlink():
            _link_packages(entry, target / entry.name)
        else:
            (target / entry.name).symlink_to(entry.readlink() if entry.is_symlink() else entry)
