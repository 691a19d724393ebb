"""From a task and a patch to a `Change`, in a clone that is only read."""

import shlex
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from critic_tui.change.change import Change
from critic_tui.change.patch import apply_patch
from critic_tui.change.repository import Repository
from critic_tui.change.snapshot import Snapshot
from critic_tui.errors import UsageError
from critic_tui.evaluation.dataset import Task
from critic_tui.evaluation.labels import Locator

_ENDINGS = "", ".git", "/repo"


class Stage:
    """A task's base commit with its gold tests in place, on which rival patches are tried."""

    def __init__(self, task: Task, repository: Repository, commit: str) -> None:
        self.task, self._repository, self._commit = task, repository, commit

    def change(self, patch: str, name: str) -> Change:
        """Return *patch* as a change. As in SWE-bench, it cannot alter the gold tests' files."""
        tests = self._gold_tests
        held_out = tests.head.differences(tests.base)
        head = self._patched(patch, name)
        head.take(tests.head, held_out)
        return Change(tests.head, head, "patch", name, self._commit, ref=name)

    @cached_property
    def gold(self) -> Change:
        return self.change(self.task.patch, "the gold patch")

    @cached_property
    def locator(self) -> Locator:
        return Locator(self._gold_tests)

    @cached_property
    def _base(self) -> Snapshot:
        return Snapshot.of_commit(self._repository, self._commit)

    @cached_property
    def _gold_tests(self) -> Change:
        name = "the test patch"
        head = self._patched(self.task.test_patch, name)
        return Change(self._base, head, "patch", name, self._commit)

    def _patched(self, patch: str, name: str) -> Snapshot:
        applied = apply_patch(self._base, self._commit, patch.encode(errors="replace"), name)
        # A copy shares its thousands of names with the base, and hundreds are held at once.
        snapshot = self._base.copy()
        snapshot.take(applied, applied.differences(snapshot))
        return snapshot


class Clones:
    def __init__(self, folder: Path, tasks: Iterable[Task]) -> None:
        """Find every task's commit now, so that a long run cannot stop halfway for lack of one."""
        self._folder = folder
        self._opened: dict[Path, Repository] = {}
        self._homes: dict[str, tuple[Repository, str]] = {}
        lacking: dict[str, str] = {}
        for task in {task.id: task for task in tasks}.values():
            if home := self._find(task):
                self._homes[task.id] = home
            else:
                lacking.setdefault(task.repo, self._what_to_clone(task))
        if lacking:
            (_, first), *others = lacking.items()
            names = ", ".join(name for name, _ in others)
            raise UsageError(first + f" Also missing or incomplete: {names}." * bool(others))

    def stage(self, task: Task) -> Stage:
        return Stage(task, *self._homes[task.id])

    def _find(self, task: Task) -> tuple[Repository, str] | None:
        for clone in self._clones_of(task):
            if commit := clone.find_commit(task.base_commit):
                return clone, commit
        return None

    def _clones_of(self, task: Task) -> Iterator[Repository]:
        for name in filter(None, (task.clone_of, task.repo)):
            spellings = (*(name.replace("/", joint) for joint in ("+", "__", "/")), Path(name).name)
            for path in (self._folder / f"{s}{end}" for s in spellings for end in _ENDINGS):
                if (path / ".git").exists() or (path / "HEAD").is_file():
                    if path not in self._opened:
                        self._opened[path] = Repository(path, may_be_bare=True)
                    yield self._opened[path]

    def _what_to_clone(self, task: Task) -> str:
        name = task.clone_of or task.repo
        url = f"https://github.com/{name}"
        if clone := next(self._clones_of(task), None):
            fetch = shlex.join(["git", "-C", str(clone.root), "fetch", url, task.base_commit])
            return (
                f"the clone of {name} lacks commit {task.base_commit}, which {task.id} needs. "
                f"Run `{fetch}`, or clone it again in full."
            )
        target = str(self._folder / name.replace("/", "+"))
        command = shlex.join(["git", "clone", "--bare", url, target])
        return f"{self._folder} has no clone of {name}, which {task.id} needs. Run `{command}`."
