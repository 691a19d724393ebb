"""Whether a method puts rival patches for one task in their true order."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

import numpy as np
from scipy.stats import rankdata, spearmanr

from critic_tui.evaluation.measures import intervals
from critic_tui.evaluation.records import Record, says_pass
from critic_tui.model.messages import Json


def measure_order(records: Iterable[Record], seed: int) -> Json:
    """Rivals that are truly equal have no order to find: such tasks are only counted."""
    by_task = defaultdict(list)
    for record in records:
        by_task[record.candidate.task.id].append((_true_merit(record), _said_merit(record)))
    contests = [by_task[task] for task in sorted(by_task) if len(by_task[task]) > 1]
    agreements = np.array([_agreement(c) for c in contests if len({true for true, _ in c}) > 1])
    count = len(agreements)
    names = "spearman", "exact"
    means = agreements.mean(axis=0).tolist() if count else [None, None]
    bounds = intervals(agreements, lambda sums: [*np.moveaxis(sums / count, -1, 0)], seed)
    return {
        "tasks": count,
        "tied_tasks": len(contests) - count,
        **dict(zip(names, means, strict=True)),
        "intervals": bounds and dict(zip(names, bounds, strict=True)),
    }


def _true_merit(record: Record) -> float:
    """The share of tests that passed. One that crashed or never ran did not."""
    if all(entry.passed is None for entry in record.entries):
        return float(record.candidate.resolved)
    return fmean(entry.passed is True for entry in record.entries)


def _said_merit(record: Record) -> float:
    if record.score is not None:
        return record.score
    return fmean([says_pass(entry.outcome) is True for entry in record.entries] or [0])


def _agreement(contest: list[tuple[float, float]]) -> tuple[float, float]:
    true, said = zip(*contest, strict=True)
    # Spearman's coefficient is undefined for a method that tells no rival from another.
    correlation = float(spearmanr(true, said).statistic) if len(set(said)) > 1 else 0.0
    return correlation, float(np.array_equal(rankdata(true), rankdata(said)))
