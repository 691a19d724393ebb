"""Applies a patch in a scratch index, leaving the repository as it is."""

import tempfile
from pathlib import Path, PurePosixPath

from critic_tui.change.blobs import read_blobs
from critic_tui.change.local import read_index
from critic_tui.change.patch_text import as_git_wrote_it, commits_in, has_context, prefix_depth
from critic_tui.change.repository import GitFailed, Repository
from critic_tui.change.snapshot import SUBMODULE, Snapshot
from critic_tui.errors import UsageError


class DoesNotApply(UsageError):
    def __init__(self, problem: str) -> None:
        super().__init__(
            f"{problem}. Name the commit it was made from with --base, and the folder with -C."
        )
        self.problem = problem


def apply_patch(
    base: Snapshot, commit: str | None, patch: bytes, name: str, folder: Path | None = None
) -> Snapshot:
    """Return *base*, the snapshot of *commit*, with *patch* applied at the root or in *folder*."""
    repository = base.repository
    patch = as_git_wrote_it(patch, name)
    if not patch.strip():
        return base.copy()
    with tempfile.TemporaryDirectory(prefix="critic-") as scratch:
        objects = str(repository.common_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
        env = {
            "GIT_INDEX_FILE": str(Path(scratch, "index")),
            "GIT_OBJECT_DIRECTORY": scratch,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"',
        }
        repository.git("read-tree", "--no-sparse-checkout", commit or "--empty", env=env)
        for step in commits_in(patch):
            _apply(repository, step, env, name, folder or repository.root)
        head, _ = read_index(repository, env)
        entries = filter(None, map(head.entry, head.differences(base)))
        blobs = [blob for mode, blob in entries if mode != SUBMODULE]
        head.contents.update(zip(blobs, read_blobs(repository, blobs, env=env), strict=True))
    return head


def _apply(
    repository: Repository, patch: bytes, env: dict[str, str], name: str, folder: Path
) -> None:
    flags = ["--cached", "--whitespace=nowarn", "--ignore-whitespace"]
    flags += [] if has_context(patch) else ["--unidiff-zero"]
    depth, root = prefix_depth(patch, PurePosixPath(repository.root)), repository.root.resolve()
    attempts = [[f"-p{each}"] for each in dict.fromkeys([depth, 1, 0])]
    if root in (folder := folder.resolve()).parents:
        attempts.insert(1, [f"-p{depth}", f"--directory={folder.relative_to(root)}"])
    complaints = []
    for attempt in attempts:
        try:
            repository.git("apply", *flags, *attempt, stdin=patch, env=env)
        except GitFailed as error:
            complaints.append(error.detail)
        else:
            return
    raise DoesNotApply(f"{name} does not apply ({complaints[0]})")
