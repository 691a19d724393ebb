"""How often a method is right, with intervals from resampling whole tasks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.stats import bootstrap

from critic_tui.evaluation.records import Record, says_pass
from critic_tui.model.messages import Json

Array = NDArray[np.float64]
Call = tuple[str, bool, bool | None]  # the task, whether it passed, whether it was said to
_RESAMPLES = 2000


def calls_on_tests(records: Iterable[Record]) -> list[Call]:
    return [
        (record.candidate.task.id, entry.passed, says_pass(entry.outcome))
        for record in records
        for entry in record.entries
        if entry.passed is not None
    ]


def calls_on_builds(records: Iterable[Record]) -> list[Call]:
    return [(r.candidate.task.id, r.candidate.resolved, r.build) for r in records]


def figures_of(calls: list[Call]) -> dict[str, float]:
    """A missing answer is wrong, whatever the truth. A share of nothing is 0."""
    return {name: float(value) for name, value in _figures(_confusion(calls)).items()}


def measure(calls: list[Call], seed: int) -> Json:
    by_task = defaultdict(list)
    for call in calls:
        by_task[call[0]].append(call)
    tables = np.array([_confusion(by_task[task]) for task in sorted(by_task)])
    total, figures = _confusion(calls), figures_of(calls)
    bounds = intervals(tables, lambda summed: [*_figures(summed).values()], seed)
    answered = total[:, :2].sum()
    return {
        "count": len(calls),
        "unanswered": len(calls) - int(answered),
        **figures,
        "accuracy_answered": float(_share(np.trace(total), answered)),
        "intervals": bounds and dict(zip(figures, bounds, strict=True)),
        "confusion": {
            truth: dict(zip(("pass", "fail", "none"), map(int, row), strict=True))
            for truth, row in zip(("passed", "failed"), total, strict=True)
        },
    }


def intervals(
    by_task: Array, statistics: Callable[[Array], list[Array]], seed: int
) -> list[list[float]] | None:
    """Return a 95% interval for each statistic of the sum of *by_task*, if it has two rows."""
    if len(by_task) < 2:
        return None

    def resampled(tasks: NDArray[np.intp], axis: int) -> Array:
        return np.array(statistics(by_task[tasks].sum(axis=tasks.ndim - 1)))

    result = bootstrap(
        (np.arange(len(by_task)),), resampled, n_resamples=_RESAMPLES, batch=200,
        vectorized=True, method="percentile", rng=np.random.default_rng(seed),
    )  # fmt: skip
    return [
        [float(low), float(high)] for low, high in zip(*result.confidence_interval, strict=True)
    ]


def _confusion(calls: list[Call]) -> Array:
    """Rows: passed, failed. Columns: said to pass, said to fail, no answer."""
    counts = Counter((passed, said) for _, passed, said in calls)
    rows = [[counts[passed, said] for said in (True, False, None)] for passed in (True, False)]
    return np.array(rows, dtype=float)


def _figures(table: Array) -> dict[str, Array]:
    """Equal to scikit-learn's scorers, which are too slow for thousands of resampled tables."""
    true, said = table.sum(-1), table.sum(-2)
    right, count = np.diagonal(table, axis1=-2, axis2=-1), true.sum(-1)
    figures = {"accuracy": _share(right.sum(-1), count)}
    for at, name in enumerate(("pass", "fail")):
        figures[f"precision_{name}"] = _share(right[..., at], said[..., at])
        figures[f"recall_{name}"] = _share(right[..., at], true[..., at])
        figures[f"f1_{name}"] = _share(2 * right[..., at], said[..., at] + true[..., at])
    covariance = right.sum(-1) * count - (true * said[..., :2]).sum(-1)
    spread = (count**2 - (said**2).sum(-1)) * (count**2 - (true**2).sum(-1))
    return figures | {
        "specificity": figures["recall_fail"],
        "mcc": _share(covariance, np.sqrt(spread)),
    }


def _share(part: Array, whole: Array) -> Array:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 0.0)
