"""Time the whole `critic check --no-model` process against yardsticks, in one run.

    python benchmarks/ranking_speed.py LARGE FILE SMALL FILE [--python PYTHON]

LARGE and SMALL are unpacked projects, such as the source distributions of Django and click, and
each FILE is a module of theirs to edit. PYTHON has pytest and the dependencies of SMALL.
"""

import argparse
import ast
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

PARSE_ALL = """
import ast, pathlib
for path in pathlib.Path().rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
"""
CRITIC = [str(Path(sys.executable).with_name("critic")), "check", "--no-model", "--format", "json"]
_edits = itertools.count()


class Cost(NamedTuple):
    wall: float
    cpu: float  # of the process and all that it starts
    megabytes: float  # of the largest of them


def run(command: list[str], folder: Path, **variables: str) -> Cost:
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=environment | variables, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed in {folder}")
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def committed_copy(project: Path, target: Path) -> Path:
    shutil.copytree(project, target, ignore=shutil.ignore_patterns(".git", "__pycache__"))
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (["init"], ["add", "--all"], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=target, check=True, capture_output=True)
    return target


def edit(path: Path, original: str) -> None:
    """Put a new statement into the longest function, so that no cache has seen the file."""
    functions = (n for n in ast.walk(ast.parse(original)) if isinstance(n, ast.FunctionDef))
    last = max(functions, key=lambda node: node.end_lineno - node.lineno).body[-1]
    lines = original.split("\n")
    lines.insert(last.lineno - 1, " " * last.col_offset + f"_ = {next(_edits)}")
    path.write_text("\n".join(lines))


def show(title: str, costs: list[Cost], yardsticks: list[Cost]) -> None:
    pairs = [*zip(costs, yardsticks, strict=True)]
    print(
        f"{title:22} {median(cost.wall for cost in costs):5.2f} s",
        f"against {median(cost.wall for cost in yardsticks):5.2f} s:",
        f"{median(ours.wall / other.wall for ours, other in pairs):.2f}x wall,",
        f"{median(ours.cpu / other.cpu for ours, other in pairs):.2f}x CPU,",
        f"{max(cost.megabytes for cost in costs):.0f} MB",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("large", "large_file", "small", "small_file"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        large = committed_copy(arguments.large, Path(scratch, "large"))
        original, rows = (large / arguments.large_file).read_text(), []
        for number in range(arguments.rounds):
            row = [run([sys.executable, "-W", "ignore", "-c", PARSE_ALL], large)]
            for _ in ("empty cache", "warm cache"):
                edit(large / arguments.large_file, original)
                row.append(run(CRITIC, large, XDG_CACHE_HOME=f"{scratch}/cache{number}"))
            rows.append(row)
        parsing, cold, warm = map(list, zip(*rows, strict=True))
        show("large, empty cache", cold, parsing)
        show("large, after an edit", warm, parsing)

        small = committed_copy(arguments.small, Path(scratch, "small"))
        original, rows = (small / arguments.small_file).read_text(), []
        collect = [arguments.python, "-m", "pytest", "--collect-only", "-q"]
        for _ in range(5 * arguments.rounds + 1):
            edit(small / arguments.small_file, original)
            row = [run(CRITIC, small, XDG_CACHE_HOME=f"{scratch}/cache") for _ in range(2)]
            rows.append([*row, run(collect, small, PYTHONPATH=f"{small}/src")])
        edited, again, collecting = map(list, zip(*rows[1:], strict=True))
        show("small, after an edit", edited, collecting)
        show("small, unchanged", again, collecting)


if __name__ == "__main__":
    main()
