"""Times `critic check --no-model`, the whole process, beside what it must beat.

Each round edits another function, chosen at random, so that no cache has seen the file.
"""

import shutil
import statistics
import sys
from pathlib import Path

from benchmarks.harness import CRITIC, PARSE_ALL, Bench, Timing, edit_a_function, row

CHECK = (CRITIC, "check", "--no-model", "--format", "json")
COLLECT = (sys.executable, "-m", "pytest", "--collect-only", "-q", "--disable-plugin-autoload")


def after_an_edit(bench: Bench, repo: Path, seed: int) -> Timing:
    bench.git(repo, "checkout", "--", ".")
    edit_a_function(repo, seed)
    return bench.time(repo, *CHECK)


def show(what: str, baseline: str, pairs: list[tuple[Timing, Timing]], target: str) -> None:
    ours, theirs = (statistics.median(t.seconds for t in side) for side in zip(*pairs, strict=True))
    row(
        f"{what}, {max(pair[0].megabytes for pair in pairs):.0f} MB", ours, baseline, theirs, target
    )


def time_large(bench: Bench, requirement: str) -> None:
    repo, cold, warm = bench.project(requirement), [], []
    for number in range(3):
        parsing = bench.time(repo, sys.executable, "-c", PARSE_ALL)
        shutil.rmtree(Path(bench.env["HOME"], ".cache", "critic"), ignore_errors=True)
        cold.append((after_an_edit(bench, repo, -number - 1), parsing))
        warm += [(after_an_edit(bench, repo, 4 * number + n), parsing) for n in range(4)]
    show(f"{requirement}, empty cache", "`ast.parse` of all", cold, "2x")
    show(f"{requirement}, after an edit", "`ast.parse` of all", warm, "0.3x")


def time_small(bench: Bench, requirement: str) -> None:
    repo, pairs = bench.project(requirement), []
    env = bench.env | {"PYTHONPATH": str(repo / "src")}
    for seed in range(16):
        ours = after_an_edit(bench, repo, seed)
        pairs.append((ours, bench.time(repo, *COLLECT, "-W", "ignore", env=env, ok="0")))
    show(f"{requirement}, after an edit", "`pytest --collect-only`", pairs[1:], "0.5x")
