"""Git plumbing that never writes to the repository and never runs a program of its choosing."""

import hashlib
import io
import os
import subprocess
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from critic_tui.errors import UsageError
from critic_tui.text import one_line

MAIN_NAMES = "main", "master", "trunk"
_GLOBAL_OPTIONS = (
    "--no-replace-objects", "--literal-pathspecs", "--no-optional-locks",
    "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}",
    "-c", "core.splitIndex=false", "-c", "core.untrackedCache=false",
)  # fmt: skip


class GitFailed(UsageError):
    def __init__(self, command: str, detail: str) -> None:
        super().__init__(f"git {command} failed: {detail}. Check the repository with `git status`.")
        self.detail = detail


class Repository:
    def __init__(self, directory: Path, may_be_bare: bool = False) -> None:
        """With *may_be_bare*, *directory* must be the root, and only commits can be read."""
        if not directory.is_dir():
            raise UsageError(f"{directory} is not a directory. Give -C the path of a repository.")
        self.root = directory
        self._commits: dict[str, str] = {}
        try:
            answer = self.git(
                "rev-parse", "--path-format=absolute", "--show-object-format",
                "--git-dir", "--git-common-dir", "--git-dir" if may_be_bare else "--show-toplevel",
            )  # fmt: skip
        except GitFailed as error:
            raise UsageError(
                f"{directory.resolve()} is not in a git work tree ({error.detail}). "
                "Run critic inside a repository, or name one with -C."
            ) from error
        self._hash_name, *paths = os.fsdecode(answer).removesuffix("\n").split("\n", 3)
        self.git_dir, self.common_dir, top = map(Path, paths)
        self.root = directory.resolve() if may_be_bare else top

    def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        options: Iterable[str] = _GLOBAL_OPTIONS,
        allowed: tuple[int, ...] = (0,),
    ) -> bytes:
        """Run one git command in the root and return its output."""
        child = self.start(*arguments, env=env, options=options)
        output, complaint = child.communicate(stdin)
        if child.returncode not in allowed:
            raise GitFailed(arguments[0], one_line(os.fsdecode(complaint)).rstrip("."))
        return bytes(output)

    def start(
        self,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        options: Iterable[str] = _GLOBAL_OPTIONS,
    ) -> Any:
        """Return the process of one git command, with a pipe for each stream."""
        try:
            from git import Git
        except ImportError as error:
            raise UsageError("git was not found. Install it and put it on PATH.") from error
        return Git(self.root).execute(
            ["git", *options, *arguments],
            istream=subprocess.PIPE,
            env={"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", **(env or {})},
            as_process=True,
        )

    def line(self, *arguments: str) -> str:
        """Run a command that answers with one line, or with nothing and status 1."""
        return os.fsdecode(self.git(*arguments, allowed=(0, 1))).removesuffix("\n")

    def succeeds(self, *arguments: str) -> bool:
        try:
            self.git(*arguments)
        except GitFailed:
            return False
        return True

    def records(
        self,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        options: Iterable[str] = _GLOBAL_OPTIONS,
    ) -> list[str]:
        """Run a command whose records end in NUL."""
        return os.fsdecode(self.git(*arguments, env=env, options=options)).split("\0")[:-1]

    def find_commit(self, ref: str) -> str | None:
        """Return the commit that *ref* names. A branch wins over a tag of the same name."""
        for name in [ref] if ref == "HEAD" or ref.endswith("_HEAD") else [f"refs/heads/{ref}", ref]:
            revision = f"{name}^{{commit}}"
            found = self.git(
                "rev-parse", "--verify", "--quiet", "--end-of-options", revision,
                allowed=(0, 1, 128),
            )  # fmt: skip
            if found.strip().isalnum():  # a range is answered with two lines
                return found.decode().strip()
        return None

    def commit(self, ref: str) -> str:
        """As `find_commit`, except that *ref* must exist, and is then held where it is."""
        if found := self._commits.get(ref) or self.find_commit(ref):
            return self._commits.setdefault(ref, found)
        if ".." in ref:
            raise UsageError(f"{ref} is a range. Give its ends as --base and --head.")
        raise UsageError(f"unknown ref {ref!r}. See `git branch --all`, or fetch it first.")

    def merge_base(self, base: str, head: str) -> str:
        if found := self.line("merge-base", self.commit(base), self.commit(head)):
            return found
        if (self.common_dir / "shallow").exists():
            remedy = "This clone is shallow: run `git fetch --unshallow`."
        else:
            remedy = "Name a --base that shares its history."
        raise UsageError(f"{base} and {head} have no common ancestor. {remedy}")

    def branch(self, ref: str = "HEAD") -> str | None:
        """Return the name of the local branch that *ref* stands for, if any."""
        if ref == "HEAD":
            return self.line("symbolic-ref", "--quiet", ref).removeprefix("refs/heads/") or None
        name = ref.removeprefix("refs/heads/")
        return name if self.succeeds("show-ref", "--verify", f"refs/heads/{name}") else None

    def root_commit(self) -> str | None:
        roots = self.git("rev-list", "--max-parents=0", "HEAD", "--", allowed=(0, 128)).split()
        return roots[-1].decode() if roots else None

    def having(self, ids: list[str]) -> set[str]:
        """Return those of the objects that this repository holds."""
        question = "".join(f"{id_}\n" for id_ in ids).encode()
        answer = ids and self.git("cat-file", "--batch-check=%(objectname)", stdin=question)
        return {*ids} & {*answer.decode().split("\n")} if answer else set()

    def contains(self, ref: str, ancestor: str) -> bool:
        return self.succeeds("merge-base", "--is-ancestor", self.commit(ancestor), self.commit(ref))

    def default_base(self) -> str:
        """Return the branch that work is usually merged into."""
        remote = self.line("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        for name in filter(None, (remote.removeprefix("origin/"), *MAIN_NAMES)):
            if self.branch(name):
                # A local copy that lags would make other people's commits look new.
                upstream = f"origin/{name}"
                is_behind = self.find_commit(upstream) and not self.contains(name, upstream)
                return upstream if is_behind and self.contains(upstream, name) else name
        if remote:
            return remote
        raise UsageError("there is no main or master branch to start from. Name one with --base.")

    def messages(self, base: str, head: str) -> str:
        """Return the messages of the commits after *base*, oldest first."""
        log = self.git(
            "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--encoding=UTF-8",
            "--format=%B", f"{base}..{head}",
        )  # fmt: skip
        return log.decode(errors="replace").strip()

    def recent_commits(self, commit: str, limit: int) -> list[list[str]]:
        """Return the paths that each of the last commits touched, newest first."""
        try:
            commits = self.git("rev-list", "--no-merges", f"--max-count={limit}", commit)
            output = self.git("diff-tree", "--stdin", "-r", "-z", "--name-only", stdin=commits)
        except GitFailed:  # an incomplete clone has less history to learn from
            return []
        ids = set(commits.decode().split())
        touched: list[list[str]] = []
        for record in os.fsdecode(output).split("\0")[:-1]:
            if record in ids:
                touched.append([])
            else:
                touched[-1].append(record)
        return touched

    def blob_id(self, content: bytes) -> str:
        return self.file_id(io.BytesIO(content), len(content))

    def file_id(self, file: io.BytesIO | io.BufferedReader, size: int) -> str:
        """Return the id that git would give the *size* bytes of *file*."""
        header = b"blob %d\0" % size
        return hashlib.file_digest(file, lambda: hashlib.new(self._hash_name, header)).hexdigest()

    def ignores(self, path: str) -> bool:
        """Whether git would overlook a file at *path*, which need not exist."""
        options = [option for option in _GLOBAL_OPTIONS if option != "--literal-pathspecs"]
        question = "check-ignore", "--no-index", "--", f"./{path}"
        return bool(self.git(*question, options=options, allowed=(0, 1, 128)))

    def hooks_folder(self) -> Path:
        answer = self.git("rev-parse", "--path-format=absolute", "--git-path", "hooks", options=())
        return Path(os.fsdecode(answer).removesuffix("\n"))

    @cached_property
    def trusts_modes(self) -> bool:
        """False on a file system that makes up the executable bit."""
        return self.line("config", "--type=bool", "core.fileMode") != "false"

    @cached_property
    def filters(self) -> set[str]:
        keys = self.git("config", "-z", "--name-only", "--get-regexp", r"^filter\.", allowed=(0, 1))
        return {
            key.rpartition(".")[0].partition(".")[2] for key in os.fsdecode(keys).split("\0")
        } - {""}

    @property
    def unfiltered(self) -> tuple[str, ...]:
        """Options for reading the work tree, where git would run the clean filters."""
        settings = "clean=", "process=", "required=false"
        blanks = [f"filter.{name}.{setting}" for name in self.filters for setting in settings]
        return (*_GLOBAL_OPTIONS, *(word for blank in blanks for word in ("-c", blank)))
