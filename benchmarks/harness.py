"""Projects to time critic on, and whole processes timed side by side."""

import ast
import itertools
import os
import random
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from critic_tui.change.paths import is_in_test_suite

CRITIC = str(Path(sys.executable).with_name("critic"))
PARSE_ALL = """
import ast, contextlib, pathlib
for path in pathlib.Path().rglob("*.py"):
    with contextlib.suppress(SyntaxError):
        ast.parse(path.read_bytes())
"""
_KEPT_VARIABLES = ("PATH", "LANG", "PYTHONPYCACHEPREFIX")


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float = 0.0
    status: int = 0
    output: str = ""


class Bench:
    """An empty home and no credentials."""

    def __init__(self, scratch: Path, repeats: int) -> None:
        self.scratch, self.repeats = scratch, repeats
        self.env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self.env |= {"HOME": str(scratch / "home"), "TERM": "xterm-256color"}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "bench", f"GIT_{role}_EMAIL": "bench@example.invalid"}

    def with_model(self, url: str) -> dict[str, str]:
        return self.env | {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}

    def git(self, repo: Path, *arguments: str) -> None:
        subprocess.run(["git", *arguments], cwd=repo, env=self.env, check=True, capture_output=True)

    def project(self, requirement: str) -> Path:
        """Return a git repository of a source distribution, such as `click==8.1.8`."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        name = requirement.partition("=")[0]
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name]
        subprocess.run([*pip, "--dest", folder, requirement], check=True, capture_output=True)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")
        return self._committed(next(path for path in folder.iterdir() if path.is_dir()))

    def copies(self, repo: Path, count: int) -> Path:
        """Return a repository with *count* roots, each the Python of *repo*. No two files match."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for path, number in itertools.product(repo.rglob("*.py"), range(count)):
            copy = folder / f"part{number}" / path.relative_to(repo)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes() + b"\n# %d\n" % number)
        return self._committed(folder)

    def _committed(self, repo: Path) -> Path:
        self.git(repo, "init", "--initial-branch=main")
        self.git(repo, "config", "gc.auto", "0")  # it would run in the background, during a timing
        self.git(repo, "add", "--all")
        self.git(repo, "commit", "--message", "Start")
        return repo

    def time(
        self, repo: Path, *command: str, env: Mapping[str, str] | None = None, ok: str = "01"
    ) -> Timing:
        """Time a command, whose exit status must be one of the digits in *ok*."""
        started = time.perf_counter()
        with tempfile.TemporaryFile() as log:
            child = subprocess.Popen(
                command,
                cwd=repo,
                env=env or self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - started
            child.returncode = os.waitstatus_to_exitcode(status)
            log.seek(0)
            output = log.read().decode(errors="replace")
        if str(child.returncode) not in ok:
            sys.exit(f"{command} exited with {child.returncode}: {output[-2000:]}")
        return Timing(seconds, usage.ru_maxrss / 1024, child.returncode, output)

    def medians(self, *trials: Callable[[], Timing], repeats: int | None = None) -> list[Timing]:
        """Take the trials in turn, so that a busy moment hits them all alike."""
        rounds = [[trial() for trial in trials] for _ in range(repeats or self.repeats)]
        return [
            Timing(
                statistics.median(timing.seconds for timing in timings),
                max(timing.megabytes for timing in timings),
            )
            for timings in zip(*rounds, strict=True)
        ]


def edit_a_function(repo: Path, seed: int, action: str = "print") -> None:
    """Add a call of *action* to a function, chosen at random outside the tests."""
    chance = random.Random(seed)
    names = sorted(path.relative_to(repo).as_posix() for path in repo.rglob("*.py"))
    sources = [n for n in names if not is_in_test_suite(n) and not n.startswith(("doc", "example"))]
    weights = [(repo / name).stat().st_size for name in sources]
    while True:
        path = repo / chance.choices(sources, weights)[0]
        nodes = ast.walk(ast.parse(path.read_bytes()))
        functions = [n for n in nodes if isinstance(n, ast.FunctionDef) and len(n.body) > 2]
        if functions:
            last = chance.choice(functions).body[-1]
            lines = path.read_text("utf-8").split("\n")
            first = min(node.lineno for node in [last, *getattr(last, "decorator_list", [])])
            lines.insert(first - 1, " " * last.col_offset + f"{action}({seed})")
            path.write_text("\n".join(lines), "utf-8")
            return


def row(what: str, ours: float, baseline: str, theirs: float, target: str, unit: str = "s") -> None:
    figures = f"{ours:.3g} {unit} | {baseline} | {theirs:.3g} {unit} | {ours / theirs:.2f}x"
    print(f"| {what} | {figures} | {target} |", flush=True)
