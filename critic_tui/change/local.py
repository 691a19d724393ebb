"""Snapshots of what is not committed yet: the index and the work tree."""

import os
import re
import stat
from collections.abc import Mapping
from typing import NamedTuple

from critic_tui.change.diff import UNTRACKED
from critic_tui.change.paths import has_secret_name, is_installed, is_source, withheld_by_name
from critic_tui.change.repository import Repository
from critic_tui.change.snapshot import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Snapshot
from critic_tui.errors import UsageError

_ENCRYPTS = re.compile(r"crypt|secret|sops|vault|\bage\b|gpg")


def read_index(
    repository: Repository, env: Mapping[str, str] | None = None
) -> tuple[Snapshot, list[str]]:
    """Return the index, and the paths whose edits on disk git has been told to overlook."""
    snapshot, overlooked = Snapshot(repository), []
    for record in repository.records("ls-files", "--stage", "-v", "-z", env=env):
        details, _, path = record.partition("\t")
        tag, mode, blob, stage = details.split(" ")
        if stage != "0":
            raise UsageError(f"{path} has unresolved conflicts. Resolve them and `git add` it.")
        snapshot.add(path, mode, blob)
        if tag != "H":
            overlooked.append(path)
    return snapshot, overlooked


def staged(repository: Repository, head: str | None) -> Snapshot:
    """Return what `git commit` would record."""
    snapshot, _ = read_index(repository)
    empty = repository.blob_id(b"")
    if empty in snapshot.files.values():
        # `git add --intent-to-add` leaves an empty entry that no commit includes.
        against = head or repository.line("hash-object", "-t", "tree", os.devnull)
        added = "diff-index", "--cached", "-z", "--name-only", "--diff-filter=A"
        listed = repository.records(*added, "--ita-visible-in-index", against)
        for path in {*listed} - {*repository.records(*added, "--ita-invisible-in-index", against)}:
            snapshot.remove(path)
    return snapshot


class WorkTree(NamedTuple):
    snapshot: Snapshot
    strays: dict[str, str]  # on disk and left out, with why
    is_sparse: bool


def work_tree(repository: Repository) -> WorkTree:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(2) as pool:  # each walks the whole tree
        untracked = pool.submit(repository.records, "ls-files", "-z", "-o", "--exclude-standard")
        edited = pool.submit(_edited_on_disk, repository)
        snapshot, overlooked = read_index(repository)
    # A sparse checkout leaves files off the disk without deleting them.
    present = [path for path in overlooked if os.path.lexists(repository.root / path)]
    touched = edited.result() + present
    strays: dict[str, str] = {}
    for path in untracked.result():
        if is_source(path) and not (withheld_by_name(path) or has_secret_name(path)):
            touched.append(path)
        elif path.endswith(".py") and not is_installed(path):  # other code may import it
            touched.append(path)
            snapshot.private.add(path)
        else:
            strays[path] = UNTRACKED
    strays |= dict.fromkeys(_filtered(repository, touched), "filtered")
    for path in touched:
        if path not in strays:
            _read_from_disk(snapshot, path)
    for path, (mode, _) in list(snapshot.links.items()):
        if mode == SUBMODULE and (inner := repository.root / path / ".git").exists():
            head = "rev-parse", "--verify", "--quiet", "HEAD"
            if commit := repository.git(*head, env={"GIT_DIR": str(inner)}, allowed=(0, 1, 128)):
                snapshot.add(path, mode, commit.decode().strip())
    return WorkTree(snapshot, strays, len(present) < len(overlooked))


def _edited_on_disk(repository: Repository) -> list[str]:
    listing = "diff-files", "-z", "--name-only", "--ignore-submodules"
    return repository.records(*listing, options=repository.unfiltered)


def _filtered(repository: Repository, paths: list[str]) -> list[str]:
    """Return the files whose content on disk a git filter keeps out of commits, or encrypts."""
    if not (paths and repository.filters):
        return []
    listing = b"".join(os.fsencode(path) + b"\0" for path in paths)
    answer = repository.git("check-attr", "--stdin", "-z", "filter", stdin=listing)
    fields = os.fsdecode(answer).split("\0")
    return [
        path
        for path, name in zip(fields[::3], fields[2::3], strict=False)
        if name in repository.filters
        and (not is_source(path) or _ENCRYPTS.search(name))
        and os.path.lexists(repository.root / path)
    ]


def _read_from_disk(snapshot: Snapshot, path: str) -> None:
    if snapshot.links.get(path, "_")[0] == SUBMODULE:
        return
    root = snapshot.repository.root
    location, earlier = root / path, snapshot.entry(path)
    snapshot.remove(path)
    try:
        mode = location.lstat().st_mode
        if location.parent.resolve() != root.resolve() / os.path.dirname(path):  # noqa: PTH120
            return  # its folder has become a link, which git also takes for a deletion
        if stat.S_ISLNK(mode):
            snapshot.add_content(path, SYMLINK, os.fsencode(location.readlink()))
        elif stat.S_ISREG(mode):
            kind = EXECUTABLE if mode & stat.S_IXUSR else FILE
            differs = earlier and earlier[0] not in (kind, SYMLINK)
            is_noise = differs and not snapshot.repository.trusts_modes
            snapshot.add_file(path, earlier[0] if earlier and is_noise else kind)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}. Mend its permissions.") from error
