"""Times `critic check --no-model`, the whole process, beside what it must beat.

    python -m benchmarks.ranking_speed [--small click==8.1.8] [--large django==5.2]

Each round edits another function, chosen at random, so that no cache has seen the file.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import CRITIC, Bench, Timing, edit_a_function
from benchmarks.speed import PARSE_ALL

CHECK = (CRITIC, "check", "--no-model", "--format", "json")
COLLECT = (sys.executable, "-m", "pytest", "--collect-only", "-q", "--disable-plugin-autoload")


def after_an_edit(bench: Bench, repo: Path, seed: int) -> Timing:
    bench.git(repo, "checkout", "--", ".")
    edit_a_function(repo, seed)
    return bench.time(repo, *CHECK)


def show(title: str, pairs: list[tuple[Timing, Timing]]) -> None:
    ratios = [ours.seconds / theirs.seconds for ours, theirs in pairs]
    ours, theirs = (statistics.median(t.seconds for t in side) for side in zip(*pairs, strict=True))
    print(
        f"| {title} | {ours:.2f} s | {theirs:.2f} s | {statistics.median(ratios):.2f}x",
        f"| {max(ratios):.2f}x | {max(pair[0].megabytes for pair in pairs):.0f} MB |",
    )


def time_large(bench: Bench, requirement: str) -> None:
    repo, cold, warm = bench.project(requirement), [], []
    for number in range(bench.repeats):
        parsing = bench.time(repo, sys.executable, "-c", PARSE_ALL)
        shutil.rmtree(Path(bench.env["HOME"], ".cache", "critic"), ignore_errors=True)
        cold.append((after_an_edit(bench, repo, -number - 1), parsing))
        warm += [(after_an_edit(bench, repo, 4 * number + n), parsing) for n in range(4)]
    show(f"{requirement}, empty cache, to `ast.parse`", cold)
    show(f"{requirement}, after an edit, to `ast.parse`", warm)


def time_small(bench: Bench, requirement: str) -> None:
    repo, pairs = bench.project(requirement), []
    env = bench.env | {"PYTHONPATH": str(repo / "src")}
    for seed in range(5 * bench.repeats + 1):
        ours = after_an_edit(bench, repo, seed)
        pairs.append((ours, bench.time(repo, *COLLECT, "-W", "ignore", env=env, ok="0")))
    show(f"{requirement}, after an edit, to `pytest --collect-only`", pairs[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--small", default="click==8.1.8")
    parser.add_argument("--large", default="django==5.2")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.repeats)
        bench.time(bench.scratch, CRITIC, "--help")
        time_small(bench, options.small)
        time_large(bench, options.large)


if __name__ == "__main__":
    main()
