"""A change: two snapshots and what differs between them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from critic_tui.change.diff import FileChange, compare
from critic_tui.change.repository import Repository
from critic_tui.change.snapshot import Snapshot
from critic_tui.results import digest

Kind = Literal["work tree", "staged", "branch", "patch"]
View = Literal["work tree", "index", "commits"]  # where head is read from


@dataclass(frozen=True, eq=False)
class Change:
    base: Snapshot
    head: Snapshot
    kind: Kind
    title: str
    base_commit: str | None = None  # None before the first commit
    head_commit: str | None = None  # the last commit that the change includes, if it has any
    strays: dict[str, str] = field(default_factory=dict)  # changed, yet not in head, with why
    on_disk: bool = False  # all of head is in the work tree, so tests can run in place
    view: View = "commits"
    merged: int = 0  # files that a merge in progress brings, which are left out
    ref: str = "HEAD"  # what the user named as head, or the patch's name

    @property
    def repository(self) -> Repository:
        return self.head.repository

    @cached_property
    def files(self) -> list[FileChange]:
        return compare(self.base, self.head)

    @cached_property
    def omitted(self) -> dict[str, str]:
        """Why each withheld file is withheld."""
        return {file.path: file.omitted for file in self.files if file.omitted} | self.strays

    @cached_property
    def piece_of_work(self) -> str | None:
        """The name that stays while the content changes; None for a patch that has no name.

        A branch's commits, index and work tree differ without anyone editing, so each has its own.
        """
        if self.kind == "patch":
            return None if self.ref == "-" else f"patch {self.ref} {self.base_commit}"
        repository = self.repository
        name = repository.branch(self.ref) or f"{self.ref} of {repository.git_dir}"
        return f"{self.view} {name} {self.base_commit}"

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two changes that turn the same files into the same files."""
        entries = (
            (file.path, self.base.entry(file.old_path or ""), self.head.entry(file.path))
            for file in self.files
        )
        return digest(*map(ascii, entries))

    def with_tests(self, source: Snapshot, paths: set[str]) -> "Change":
        """Return this change as it would be if *paths* were those of *source* on both sides."""
        base, head = self.base.copy(), self.head.copy()
        base.take(source, paths)
        head.take(source, paths)
        return replace(self, base=base, head=head, on_disk=False)
