"""Branches and worktrees: which exist, who last worked on them, and whether they merge."""

import fnmatch
import os
import tempfile
from itertools import pairwise
from pathlib import Path

from critic_tui.change.change import Change
from critic_tui.change.repository import MAIN_NAMES, Repository
from critic_tui.change.snapshot import Snapshot


def _names(repository: Repository, *arguments: str) -> list[str]:
    output = repository.git("for-each-ref", "--format=%(refname:lstrip=2)", *arguments)
    return os.fsdecode(output).split("\n")[:-1]


def unmerged_branches(repository: Repository, base: str) -> list[str]:
    return _names(repository, f"--no-merged={repository.commit(base)}", "refs/heads")


def matching_branches(repository: Repository, pattern: str) -> list[str]:
    """Return the local branches that match, or else the remote ones."""
    local, remote = (_names(repository, f"refs/{kind}") for kind in ("heads", "remotes"))
    return fnmatch.filter(local, pattern) or [
        name for name in fnmatch.filter(remote, pattern) if not name.endswith("/HEAD")
    ]


def is_on_a_branch(repository: Repository, commit: str) -> bool:
    return bool(_names(repository, f"--contains={commit}", "refs/heads"))


def nearest_main(repository: Repository, head: str) -> str | None:
    """Return the main branch, ours or any remote's, that leaves the fewest commits to *head*."""
    tip, lengths = repository.commit(head), {}
    local = [f"refs/heads/{name}" for name in MAIN_NAMES]
    remote = [f"refs/remotes/*/{name}" for name in ("HEAD", *MAIN_NAMES)]
    for patterns in (remote, [f"--no-contains={tip}", *local]):
        for name in _names(repository, *patterns):
            if repository.line("merge-base", start := repository.commit(name), tip):
                lengths[name] = int(repository.line("rev-list", "--count", f"{start}..{tip}"))
    return min(lengths, key=lengths.__getitem__, default=None)


def tags(repository: Repository) -> set[str]:
    return set(_names(repository, "refs/tags"))


def worktrees(repository: Repository) -> list[Path]:
    records = repository.records("worktree", "list", "--porcelain", "-z")
    return [
        Path(record.removeprefix("worktree "))
        for record, following in pairwise(records)
        if record.startswith("worktree ") and following != "bare"
    ]


def last_author(repository: Repository, commit: str) -> tuple[str, int]:
    """Return the author of *commit*, and when it was committed."""
    form = "--no-commit-header", "--encoding=UTF-8", "--format=%ct %an"
    line = repository.git("rev-list", "--max-count=1", *form, commit).decode(errors="replace")
    seconds, _, author = line.strip().partition(" ")
    return author, int(seconds)


def merges_cleanly(change: Change, target: Snapshot) -> bool:
    """Merge file by file in a scratch folder: `git merge-tree` writes objects and runs drivers."""
    for file in change.files:
        old_path = file.old_path or file.path
        start, theirs = change.base.entry(old_path), target.entry(old_path)
        if theirs in (start, change.head.entry(file.path)):
            continue
        sides = (change.head, file.path), (change.base, old_path), (target, old_path)
        if not all(path in snapshot.files for snapshot, path in sides):
            return False
        with tempfile.TemporaryDirectory(prefix="critic-") as scratch:
            copies = [Path(scratch, str(number)) for number in range(len(sides))]
            for copy, (snapshot, path) in zip(copies, sides, strict=True):
                snapshot.write_out({copy: path})
            if not change.repository.succeeds("merge-file", "--quiet", *map(str, copies)):
                return False
    return True
