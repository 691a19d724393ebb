"""Applies a patch in a scratch index, leaving the repository as it is."""

import re
import tempfile
from pathlib import Path

from critic_tui.change.local import read_index
from critic_tui.change.repository import GitFailed, Repository
from critic_tui.change.snapshot import SUBMODULE, Snapshot
from critic_tui.errors import UsageError
from critic_tui.text import decode

_HEADER_ENDS_IN_CR = re.compile(rb"^(\+\+\+ |diff --git ).*\r$", re.MULTILINE)


class DoesNotApply(UsageError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}. Name the commit it was made from with --base.")
        self.problem = problem


_PADDED_HEADER = re.compile(rb"^((?:--- a/|\+\+\+ b/|diff --git |index ).*?) +$", re.MULTILINE)
_COLOURED_HEADER = re.compile(rb"^\x1b\[[\d;]*m\+\+\+ ", re.MULTILINE)
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")


def apply_patch(base: Snapshot, commit: str | None, patch: bytes, name: str) -> Snapshot:
    """Return *base*, the snapshot of *commit*, with *patch* applied."""
    repository = base.repository
    patch = _as_git_wrote_it(patch, name)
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
        _apply(repository, patch, env, name)
        head, _ = read_index(repository, env)
        entries = filter(None, map(head.entry, head.differences(base)))
        blobs = [blob for mode, blob in entries if mode != SUBMODULE]
        head.contents.update(zip(blobs, repository.blobs(blobs, env), strict=True))
    return head


def _as_git_wrote_it(patch: bytes, name: str) -> bytes:
    """Undo what Windows shells, editors and `color.ui=always` do to a patch."""
    try:
        patch = decode(patch, "surrogateescape").encode(errors="surrogateescape")
    except UnicodeError as error:
        raise UsageError(f"{name} is not text. Make a patch with `git diff`.") from error
    if _COLOURED_HEADER.search(patch):
        patch = _COLOUR.sub(b"", patch)
    if _HEADER_ENDS_IN_CR.search(patch):
        patch = patch.replace(b"\r\n", b"\n")
    patch = _PADDED_HEADER.sub(rb"\1", patch)
    return patch if patch.endswith(b"\n") else patch + b"\n"


def _apply(repository: Repository, patch: bytes, env: dict[str, str], name: str) -> None:
    # Git's own paths start with a/ and b/; those of `diff -u` and `diff.noprefix` may not.
    prefixed = re.search(rb'^(--- "?a|\+\+\+ "?b)/', patch, re.MULTILINE)
    complaints = []
    for strip in ("-p1", "-p0") if prefixed else ("-p0", "-p1"):
        try:
            flags = "--cached", "--whitespace=nowarn", "--ignore-whitespace", strip
            repository.git("apply", *flags, stdin=patch, env=env)
        except GitFailed as error:
            complaints.append(error.detail)
        else:
            return
    raise DoesNotApply(f"{name} does not apply ({complaints[0]})")
