"""Times critic beside other test selectors, on the same edits and in the same run.

Each function that is picked is edited twice: harmlessly, and so that it raises. Every tool then
has pytest run its selection up to the first failure. No model takes part.
"""

import os
import shutil
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import CRITIC, Bench, Timing, edit_a_function

_REQUIREMENTS = (
    "pytest==8.4.2", "pytest-impacted[fast]==0.36.0", "pytest-snob==0.1.14",
    "pytest-testmon==2.4.2", "tach==0.35.3",
)  # fmt: skip
_OURS, _EVERYTHING, _TESTMON = "critic, top 30", "No selector", "pytest-testmon"
_ANY_RESULT = "0125"  # pytest's statuses for passed, failed, stopped at an error, and no tests
_NO_TESTS = 5
# snob's own listing, of files, which is much quicker than going through pytest.
_SNOB = """
import os, snob_lib, subprocess
changed = subprocess.check_output(["git", "diff", "--name-only"], text=True).splitlines()
print(*snob_lib.get_tests([*map(os.path.abspath, changed)]), sep="\\n")
"""


class Contest:
    def __init__(self, bench: Bench, requirement: str, programs: Path) -> None:
        self._bench, self._programs = bench, programs
        self._repo = repo = bench.project(requirement)
        name = requirement.partition("=")[0]
        source = "src" if (repo / "src").is_dir() else "."
        self._tests = "tests" if (repo / "tests").is_dir() else name
        self._env = bench.env | {"PYTHONPATH": str(repo / source)}
        (repo / ".git/info/exclude").write_text("__pycache__\n.*cache\n.tach\n.testmondata*\n")
        (repo / "tach.toml").write_text(f"source_roots = {sorted({source, '.'})}\n")
        bench.git(repo, "add", "--all")
        bench.git(repo, "commit", "--message", "Configure")
        module = Path(source, name)
        self._flags = {
            _TESTMON: "-p testmon.pytest_testmon --testmon-forceselect",
            "tach": "-p tach.pytest_plugin --tach-base main",
            "snob": "-p pytest_snob.plugin --commit-range HEAD",
            "pytest-impacted": f"-p pytest_impacted.plugin --impacted --impacted-module {module} "
            f"--impacted-git-mode unstaged --impacted-tests-dir {self._tests}",
            _EVERYTHING: "",
        }
        self._own_listings = {
            _OURS: [CRITIC, "tests", "--max-tests", "30"],
            "snob": [f"{programs}/python", "-c", _SNOB],
            "pytest-impacted": [
                f"{programs}/impacted-tests", f"--module={module}", f"--tests-dir={self._tests}"
            ],
        }  # fmt: skip
        self._failing: list[str] = []

    def show(self, seeds: range) -> None:
        set_up = self._set_up()
        listed, harmless, broken = (defaultdict[str, list[Timing]](list) for _ in range(3))
        tools = [_OURS, *self._flags]
        for seed in seeds:
            self._edit(seed, "str")
            for tool in tools:
                listed[tool].append(self._list(tool))
            self._edit(seed, "repr")  # so that no cache has seen this version of the file
            for tool in tools:
                harmless[tool].append(self._run(tool))
            self._edit(seed, "raise RuntimeError")
            for tool in tools:
                broken[tool].append(self._run(tool))
        for tool in tools:
            times = (_compared(each[tool], each[_OURS]) for each in (listed, harmless, broken))
            caught = sum(run.status not in (0, _NO_TESTS) for run in broken[tool])
            first = f"{set_up[tool].seconds:.1f} s" if tool in set_up else ""
            print(f"| {tool} | {first} | {' | '.join(times)} | {caught} |", flush=True)

    def _set_up(self) -> dict[str, Timing]:
        """Build what each tool keeps between runs, and set aside the tests that fail anyway."""
        lines = self._pytest("-rfE", self._tests).output.splitlines()
        failing = (line for line in lines if line.startswith(("FAILED ", "ERROR ")))
        self._failing = [f"--deselect={line.split()[1].partition('[')[0]}" for line in failing]
        traced = self._pytest(*self._flags[_TESTMON].split(), self._tests)
        shutil.copy(self._repo / ".testmondata", self._bench.scratch / "testmondata")
        shutil.rmtree(Path(self._env["HOME"], ".cache"), ignore_errors=True)
        self._edit(-1, "str")
        return {_TESTMON: traced, _OURS: self._list(_OURS)}

    def _edit(self, seed: int, action: str) -> None:
        self._bench.git(self._repo, "checkout", "--", ".")
        edit_a_function(self._repo, seed, action)

    def _list(self, tool: str) -> Timing:
        if command := self._own_listings.get(tool):
            return self._bench.time(self._repo, *command, env=self._env, ok="0")
        return self._selected_by(tool, "--collect-only")

    def _run(self, tool: str) -> Timing:
        if tool != _OURS:
            return self._selected_by(tool, "-x")
        listing = self._list(tool)
        ids = listing.output.splitlines()
        run = self._pytest("-x", *ids) if ids else Timing(0.0)
        return Timing(listing.seconds + run.seconds, status=run.status)

    def _selected_by(self, tool: str, flag: str) -> Timing:
        for trace in self._repo.glob(".testmondata*"):  # each run rewrites it
            trace.unlink()
        shutil.copy(self._bench.scratch / "testmondata", self._repo / ".testmondata")
        return self._pytest(*self._flags[tool].split(), flag, self._tests)

    def _pytest(self, *words: str) -> Timing:
        pytest = f"{self._programs}/pytest", "-q", "--disable-plugin-autoload", *self._failing
        return self._bench.time(self._repo, *pytest, *words, env=self._env, ok=_ANY_RESULT)


def compare_with_peers(bench: Bench, requirements: list[str], seeds: range) -> None:
    programs = bench.scratch / "peers/bin"
    bench.time(bench.scratch, sys.executable, "-m", "venv", "peers")
    pip = f"{programs}/pip", "install", *_REQUIREMENTS
    bench.time(bench.scratch, *pip, env=os.environ, ok="0")
    for requirement in requirements:
        columns = "Once", "To list", "A harmless edit", "A break", f"Caught, of {len(seeds)}"
        print(f"\n| {requirement} | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
        Contest(bench, requirement, programs).show(seeds)


def _compared(theirs: list[Timing], ours: list[Timing]) -> str:
    seconds, own = (statistics.mean(t.seconds for t in timings) for timings in (theirs, ours))
    return f"{seconds:.2f} s" + f" ({seconds / own:.1f}x)" * (theirs is not ours)
