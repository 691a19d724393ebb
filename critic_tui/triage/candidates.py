"""Which branches and worktrees to judge."""

from pathlib import Path

from critic_tui.change import branches as git
from critic_tui.change.repository import Repository
from critic_tui.change.selection import Selection, load_change
from critic_tui.errors import UsageError
from critic_tui.triage.branch import Branch


def find_branches(repository: Repository, wanted: tuple[str, ...], base: str) -> list[Branch]:
    """By default, every unmerged local branch and every worktree with uncommitted work."""
    refs: list[str] = []
    folders: list[Path] = []
    if not wanted:
        refs = git.unmerged_branches(repository, base)
        folders = [f for f in git.worktrees(repository) if _may_hold_work(f, repository, base)]
    for name in wanted:
        if any(mark in name for mark in "*?["):
            if not (found := git.matching_branches(repository, name)):
                raise UsageError(f"no branch matches {name!r}. See `git branch --all`.")
            refs += found
        elif not repository.find_commit(name) and (folder := _worktree(name, repository)):
            folders.append(folder)
        else:
            repository.commit(name)
            refs.append(name)
    tags = git.tags(repository)
    found_branches = [
        Branch(ref, Selection(repository.root, base=base, head=ref)) for ref in dict.fromkeys(refs)
    ]
    for branch in found_branches:
        if branch.ref in tags and repository.branch(branch.ref):
            branch.note = "A tag has this name too. The branch is the one judged."
    # HEAD and the like would mean something else in another worktree.
    start = base if repository.branch(base) == base else repository.commit(base)
    return found_branches + [
        Branch(str(f), Selection(f, base=start)) for f in dict.fromkeys(folders)
    ]


def _worktree(name: str, repository: Repository) -> Path | None:
    places = Path(name), repository.root / name
    return next((place.resolve() for place in places if (place / ".git").exists()), None)


def _may_hold_work(folder: Path, repository: Repository, base: str) -> bool:
    """Whether a worktree has uncommitted work, or commits that are on no branch."""
    try:
        change = load_change(Selection(folder))
        tip = None if change.repository.branch() else change.base_commit
        is_adrift = tip and not (
            repository.contains(base, tip) or git.is_on_a_branch(repository, tip)
        )
        return bool(change.files or is_adrift)
    except UsageError:
        return True  # its row will say what is wrong
