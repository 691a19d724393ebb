"""Every way to name a change."""

import sys
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from critic_tui.change import local
from critic_tui.change.change import Change
from critic_tui.change.paths import suite_paths
from critic_tui.change.repository import Repository
from critic_tui.change.snapshot import Snapshot
from critic_tui.errors import UsageError
from critic_tui.text import read_input


@dataclass(frozen=True)
class Selection:
    directory: Path = Path()
    staged: bool = False
    base: str | None = None
    head: str | None = None
    patch: str | None = None  # a file, or "-" for standard input

    def __post_init__(self) -> None:
        for flag in ("base", "head", "patch"):
            if getattr(self, flag) == "":
                raise UsageError(f"--{flag} is empty. Check the variable that it comes from.")
        if self.staged + (self.head is not None) + (self.patch is not None) > 1:
            raise UsageError("--staged, --head and --patch each name a change. Give only one.")
        if self.head is not None and self.base is None:
            raise UsageError("--head needs a starting point. Add --base REF.")


# Branches mostly start from the same few commits.
_snapshot_of = lru_cache(maxsize=4)(Snapshot.of_commit)


def load_change(selection: Selection, repository: Repository | None = None) -> Change:
    repository = repository or Repository(selection.directory)
    if selection.patch is not None:
        return _load_patch(repository, selection.patch, selection.base, selection.directory)
    tip = repository.commit(selection.head) if selection.head else repository.find_commit("HEAD")
    start = tip
    if selection.base is not None:
        start = repository.merge_base(selection.base, selection.head or "HEAD")
    base = _snapshot_of(repository, start).copy()
    since = f"since {selection.base}" if selection.base else "against HEAD"
    if selection.head and start and tip:
        head = base.moved(start, tip)
        return Change(
            base, head, "branch", f"{selection.head} {since}", start, tip, ref=selection.head
        )
    if selection.staged:
        head = local.staged(repository, tip)
        change = Change(base, head, "staged", f"staged {since}", start, view="index")
    else:
        head, strays, is_sparse = local.work_tree(repository)
        change = Change(
            base, head, "work tree", f"work tree {since}", start,
            strays=strays, on_disk=not is_sparse, view="work tree",
        )  # fmt: skip
    if selection.base is not None:
        return replace(change, kind="branch", head_commit=tip)
    return replace(change, merged=_leave_out_merged_work(base, head))


def load_history(repository: Repository, ref: str) -> Change:
    """Return all that *ref* holds, as a change from nothing."""
    tip = repository.commit(ref)
    head = Snapshot.of_commit(repository, tip)
    return Change(Snapshot(repository), head, "branch", f"all of {ref}", None, tip, ref=ref)


def _load_patch(repository: Repository, name: str, onto: str | None, folder: Path) -> Change:
    from critic_tui.change.patch import apply_patch
    from critic_tui.change.patch_text import as_git_wrote_it, binaries_in

    commit = repository.commit(onto) if onto else repository.find_commit("HEAD")
    base = Snapshot.of_commit(repository, commit)
    title = "the patch on standard input" if name == "-" else name
    patch = sys.stdin.buffer.read() if name == "-" else read_input(Path(name), "patch")
    head = apply_patch(base, commit, patch, title, folder)
    binaries = binaries_in(as_git_wrote_it(patch, title), PurePosixPath(repository.root))
    title, strays = f"{title} on {onto or 'HEAD'}", dict.fromkeys(binaries, "binary")
    return Change(base, head, "patch", title, commit, strays=strays, ref=name)


def _leave_out_merged_work(base: Snapshot, head: Snapshot) -> int:
    """During a merge, only what differs from both parents is the committer's own."""
    repository = head.repository
    if not (repository.git_dir / "MERGE_HEAD").exists():
        return 0
    theirs = Snapshot.of_commit(repository, repository.commit("MERGE_HEAD"))
    base.take(theirs, merged := head.differences(base) - head.differences(theirs))
    return len(merged)


def load_held_out_tests(change: Change, name: str) -> tuple[Change, Change]:
    """Return *change* judged by the tests of a ref or patch, and what they add to its base."""
    repository, base = change.repository, change.base
    if Path(name).is_file():
        from critic_tui.change.patch import apply_patch

        source = apply_patch(base, change.base_commit, read_input(Path(name), "patch"), name)
        own = change.head.differences(base)
        paths = {path for path in source.differences(base) if path not in own}
    elif commit := repository.find_commit(name):
        source, paths = Snapshot.of_commit(repository, commit), set()
    else:
        raise UsageError(f"--tests-from {name} is neither a file nor a ref. Check the spelling.")
    paths |= suite_paths(source.files.keys() | base.files.keys() | change.head.files.keys())
    judged = change.with_tests(source, paths)
    return judged, Change(base, judged.base, "patch", name, change.base_commit)
