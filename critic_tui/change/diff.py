"""What differs between two snapshots, file by file."""

import re
from dataclasses import dataclass
from functools import cached_property

from critic_tui.change.hunks import Hunk, find_hunks
from critic_tui.change.paths import is_secret, withheld_by_name
from critic_tui.change.snapshot import MAX_FILE_BYTES, SUBMODULE, Snapshot, Undecodable
from critic_tui.errors import UsageError
from critic_tui.text import decode, lines_of

MAX_CHANGED_FILES = 10_000
TOO_LARGE, UNDECODABLE, UNTRACKED = "too large", "undecodable", "untracked"
_MAX_RENAME_PAIRS = 40_000
_GENERATED_MARK = re.compile(r"@generated\b|(?i:generated\b.{0,200}do not edit)", re.DOTALL)
_PRIVATE_KEY = re.compile(r"\s*(-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File)")


@dataclass(frozen=True)
class FileChange:
    path: str  # in head, or in base for a deleted file
    old_path: str | None  # None for an added file
    deleted: bool
    hunks: tuple[Hunk, ...] = ()
    omitted: str | None = None  # why its content is never sent: "secret", "binary", "lock"...
    old_text: str = ""
    new_text: str = ""
    made_executable: bool | None = None  # None where that is as it was

    @cached_property
    def old_lines(self) -> list[str]:
        return lines_of(self.old_text)

    @cached_property
    def new_lines(self) -> list[str]:
        return lines_of(self.new_text)

    @property
    def status(self) -> str:
        if self.deleted:
            return "deleted"
        if self.old_path is None:
            return "added"
        if self.old_path != self.path:
            return "renamed"
        modes = {None: "modified", True: "made executable", False: "no longer executable"}
        return modes[self.made_executable]


def compare(base: Snapshot, head: Snapshot) -> list[FileChange]:
    paths = sorted(base.differences(head))
    if len(paths) > MAX_CHANGED_FILES:
        raise UsageError(
            f"the change touches {len(paths):,} files, and the limit is {MAX_CHANGED_FILES:,}. "
            "Name a nearer --base, or add stray folders to .gitignore."
        )
    for snapshot in (base, head):
        snapshot.preload(path for path in paths if path in snapshot.files)
    renamed_from = _renames(base, head, paths)
    moved = set(renamed_from.values())
    changes = []
    for path in paths:
        if path not in moved:
            old_path = renamed_from.get(path, path if base.entry(path) else None)
            change = _compare_file(base, head, path, old_path)
            if change.hunks or change.omitted or change.status != "modified":
                changes.append(change)
    return changes


def withheld(snapshot: Snapshot, path: str) -> str | None:
    """Return why the content of *path* is never sent to a model."""
    if link := snapshot.links.get(path):
        return "submodule" if link[0] == SUBMODULE else "symlink"
    if path in snapshot.private:
        return UNTRACKED
    return withheld_by_name(path) or withheld_by_content(snapshot.read(path))


def withheld_by_content(content: bytes) -> str | None:
    opening = decode(content[:8000])
    if _PRIVATE_KEY.match(opening):
        return "secret"
    if "\0" in opening:
        return "binary"
    return TOO_LARGE if len(content) > MAX_FILE_BYTES else None


def _compare_file(base: Snapshot, head: Snapshot, path: str, old_path: str | None) -> FileChange:
    deleted = head.entry(path) is None
    sides = [(base, old_path), (head, None if deleted else path)]
    reasons = [withheld(snapshot, name) for snapshot, name in sides if name]
    omitted = "secret" if "secret" in reasons else next(filter(None, reasons), None)
    if not old_path and not omitted and _copies_a_secret(base, head, path):
        omitted = "secret"
    if omitted:
        return FileChange(path, old_path, deleted, omitted=omitted)
    try:
        old, new = (snapshot.text(name) if name else "" for snapshot, name in sides)
    except Undecodable:
        return FileChange(path, old_path, deleted, omitted=UNDECODABLE)
    # Only the base's mark counts, or one added comment would hide a file from review.
    omitted = "generated" if _GENERATED_MARK.search(old[:500]) else None
    hunks = find_hunks(lines_of(old), lines_of(new))
    is_executable = path in head.executable
    mode = None if is_executable == (old_path in base.executable) else is_executable
    return FileChange(path, old_path, deleted, hunks, omitted if hunks else None, old, new, mode)


def _copies_a_secret(base: Snapshot, head: Snapshot, path: str) -> bool:
    blob = head.files[path]
    if not head.read(path).strip() or blob not in base.files.values():
        return False
    return any(is_secret(other) for other, content in base.files.items() if content == blob)


def _renames(base: Snapshot, head: Snapshot, paths: list[str]) -> dict[str, str]:
    """Pair each added file with a deleted one that shares at least half of its lines."""
    gone = [path for path in paths if path in base.files and not head.entry(path)]
    added = [path for path in paths if path in head.files and not base.entry(path)]
    by_blob = {base.files[path]: path for path in gone if base.read(path).strip()}
    pairs = {path: by_blob.pop(head.files[path]) for path in added if head.files[path] in by_blob}
    gone = sorted({*gone} - {*pairs.values()})
    added = [path for path in added if path not in pairs]
    if not 0 < len(gone) * len(added) <= _MAX_RENAME_PAIRS:
        return pairs
    old_lines = {path: {*base.read(path).splitlines()} - {b""} for path in gone}
    likeness = []
    for path in added:
        lines = {*head.read(path).splitlines()} - {b""}
        for old_path, others in old_lines.items():
            likeness.append((len(lines & others) / max(len(lines), len(others), 1), path, old_path))
    for share, path, old_path in sorted(likeness, reverse=True):
        if share >= 0.5 and path not in pairs and old_path in old_lines:
            del old_lines[old_path]
            pairs[path] = old_path
    return pairs
