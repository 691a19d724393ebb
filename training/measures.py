"""The scorer's measures for each group of cases, and how well risks match failures."""

from collections import defaultdict
from statistics import mean, median

import numpy as np

from critic_tui.related.model import Model
from critic_tui.related.ranking import rank
from training.cases import AGENT, RELEASED
from training.examples import Example

_RISK_BANDS = (0, 0.02, 0.05, 0.1, 0.2, 0.4, 1)
Ranked = tuple[Example, list[tuple[int, float]]]


def report(examples: list[Example], models: dict[str, Model], in_corpus: set[str]) -> None:
    """Print figures for *examples*, each ranked by the model for its project."""
    groups: dict[str, list[Ranked]] = defaultdict(list)
    for example in examples:
        case, model = example.case, models[example.case.project]
        group = case.kind
        if group == RELEASED and case.project not in in_corpus:
            group += ", added"
        # The scorer's repositories have no history.
        ranked = example, rank(example.evidence, model._replace(history=0.0))
        groups[group].append(ranked)
        if case.kind == AGENT:
            groups[f"{group}: {case.project}"].append(ranked)
        if case.history:
            groups[f"{group}, with history"].append((example, rank(example.evidence, model)))
    for name, group in sorted(groups.items()):
        print(f"{name:26}", *(f"{key}={value:.3g}" for key, value in _figures(group).items()))
    _print_calibration(groups[RELEASED] + groups[f"{RELEASED}, added"])


def _figures(group: list[Ranked]) -> dict[str, float]:
    rows = [
        (example.fails[[test for test, _ in ranked]], len(example.case.failing))
        for example, ranked in group
        if example.case.failing
    ]
    figures = {"breaking": len(rows)}
    figures |= {f"hit@{k}": mean(int(fails[:k].any()) for fails, _ in rows) for k in (1, 10, 30)}
    if group[0][0].case.suite:
        figures["found@30"] = mean(fails[:30].sum() / min(30, count) for fails, count in rows)
        figures["listed"] = mean(fails.sum() / count for fails, count in rows)
        figures["size"] = median(
            example.known[[test for test, _ in ranked]].sum() / len(example.case.suite)
            for example, ranked in group
        )
    return figures


def _print_calibration(group: list[Ranked]) -> None:
    pairs = [
        (risk, e.fails[test]) for e, ranked in group for test, risk in ranked[:30] if e.known[test]
    ]
    risks, fails = np.array(pairs).T
    bands = np.digitize(risks, _RISK_BANDS)
    for band in np.unique(bands):
        inside = bands == band
        print(f"risk {risks[inside].mean():.3f}: {fails[inside].mean():.3f} of {inside.sum()} fail")
