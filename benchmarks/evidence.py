"""What the critics' evidence holds and costs, on labelled changes. No model is asked.

    python -m benchmarks.evidence CORPUS

CORPUS is a folder with the `score.py` and the labelled projects that docs/ranking.md describes.
"""

import importlib
import os
import statistics
import sys
import tempfile
from pathlib import Path

from critic_tui.cli.options import load_job
from critic_tui.engine.engine import Engine
from critic_tui.engine.live import Live
from critic_tui.model.link import Links
from critic_tui.model.messages import Tokens
from tests.support.api_rules import PromptCache

_MOST_FAILING = 30  # a change that breaks a whole suite must not outweigh the others


def measure(repo: Path, failing: set[str]) -> tuple[float | None, list[bool]]:
    """Return the input cost of 30 first looks, and whether each broken test has its path."""
    engine = Engine(load_job({"directory": repo, "base": "base", "head": "change"}))
    engine.analyse()
    analysis = engine.analysis
    judging = Live(analysis, engine.emit, Links(engine.job.settings)).judging
    cases, cache, cost = judging.plan(analysis.chosen(())).cases, PromptCache(), 0.0
    for case in cases:
        usage, entries = cache.usage(judging.model.conversation(case.first_look).body())
        cache.publish(entries)
        written, read = usage["cache_creation_input_tokens"], usage["cache_read_input_tokens"]
        cost += judging.model.cost(Tokens(usage["input_tokens"], 0, written, read)) or 0
    broken = [test for id_ in sorted(failing) for test in analysis.impact.lookup(id_)]
    paths = [case.dossier.has_path for case in judging.plan(broken[:_MOST_FAILING]).cases]
    return cost if len(cases) >= 30 else None, paths


def main() -> None:
    corpus = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(corpus))
    score = importlib.import_module("score")
    costs, shares = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CACHE", "CONFIG", "STATE"):
            os.environ[f"XDG_{kind}_HOME"] = f"{scratch}/{kind}"
        for case in score.released_cases(corpus / "projects", Path(scratch), "", 1):
            cost, paths = measure(case.repo, case.failing)
            costs += [cost] if cost else []
            shares += [statistics.mean(paths)] if paths else []
    top = statistics.quantiles(costs, n=20)[-1]
    print(f"Input of 30 first looks, {len(costs)} changes: median ${statistics.median(costs):.3f}")
    print(f"95th percentile ${top:.3f}")
    print(
        f"Broken tests with an unbroken path, {len(shares)} changes: {statistics.mean(shares):.2f}"
    )


if __name__ == "__main__":
    main()
