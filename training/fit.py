"""Fit the ranking model, and measure it on projects that it has not seen.

    python -m training.fit CORPUS WORK [--projects DIR] [--clones DIR] [--write]

It needs numpy, scipy and scikit-learn. See docs/ranking.md.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from critic_tui.related.model import WEIGHTS_FILE, Model, Neuron
from critic_tui.related.ranking import Leaders, find_leaders, find_priors, order
from training.cases import UNDONE_FIX, load_cases
from training.examples import Example, load_examples
from training.learning import Listing, fit_linear, fit_network
from training.measures import report

_FOLDS = 4
_HEAD, _TAIL = 400, 200  # tests of each change from which the first weights are learnt
_CALIBRATED_BY = ("suite", "reach", "symbols", "deleted")


def fit(examples: list[Example], sampled: dict[str, Listing]) -> Model:
    breaking = [each for each in examples if each.fails.any()]
    weights = fit_linear([sampled[each.case.name] for each in breaking])
    first = _named([*examples[0].evidence.signals], weights)
    leaders = [find_leaders(each.evidence, first, find_priors(each.evidence)) for each in examples]
    names = [*leaders[0].columns, *sorted({name for each in leaders for name in each.context})]
    listings = [_listing(each, found, names) for each, found in zip(examples, leaders, strict=True)]
    inner, biases, outputs, direct = fit_network(listings)
    neurons = [
        Neuron(_named(names, column), round(float(bias), 4), round(float(output), 4))
        for column, bias, output in zip(inner.T, biases, outputs, strict=True)
    ]
    model = Model(first, _named([*leaders[0].columns], direct), neurons, 0.0, {})
    orders = [
        order(e.evidence, model, found, find_priors(e.evidence))
        for e, found in zip(examples, leaders, strict=True)
    ]
    return model._replace(
        history=_fit_history(examples, orders),
        calibration=_fit_calibration(examples, leaders, orders),
    )


def _named(names: list[str], values: np.ndarray) -> dict[str, float]:
    return {name: round(float(value), 4) for name, value in zip(names, values, strict=False)}


def _sample(example: Example) -> Listing:
    """Keep the likeliest tests and all that fail; let a few of the others stand for the rest."""
    tests = np.flatnonzero(example.known).tolist()
    inputs = np.array([example.evidence.column(name, tests) for name in example.evidence.signals]).T
    fails = example.fails[tests]
    by_sum = np.argsort(-inputs.sum(axis=1), kind="stable")
    head, tail = by_sum[:_HEAD], by_sum[_HEAD:]
    passing = tail[~fails[tail]]
    step = max(1, len(passing) // _TAIL)
    whole, standing_in = np.r_[head, tail[fails[tail]]], passing[::step]
    offsets = np.r_[np.zeros(len(whole)), np.full(len(standing_in), np.log(step))]
    kept = np.r_[whole, standing_in]
    return Listing(inputs[kept], fails[kept], offsets, example.weight)


def _listing(example: Example, leaders: Leaders, names: list[str]) -> Listing:
    tests = np.array(leaders.tests)
    columns = [
        leaders.columns.get(name) or [leaders.context.get(name, 0.0)] * len(tests) for name in names
    ]
    known = example.known[tests]
    offsets = np.array(leaders.first)[tests]
    return Listing(
        np.array(columns).T[known], example.fails[tests][known], offsets[known], example.weight
    )


def _fit_history(examples: list[Example], orders: list[list[tuple[int, float]]]) -> float:
    """It is fitted last and alone, so that the rest is right for a clone without history."""
    listings = []
    for example, ordered in zip(examples, orders, strict=True):
        if example.case.history:
            tests, scores = (np.array(column) for column in zip(*ordered[:1000], strict=True))
            past = np.array(example.evidence.history)[tests, None]
            listings.append(Listing(past, example.fails[tests], scores, example.weight))
    return round(float(fit_linear(listings)[0]), 4) if listings else 0.0


def _fit_calibration(
    examples: list[Example], leaders: list[Leaders], orders: list[list[tuple[int, float]]]
) -> dict[str, float]:
    """Fit the chance of failing on the top of each list, changes that break nothing included."""
    rows, fails = [], []
    for example, found, ordered in zip(examples, leaders, orders, strict=True):
        if example.case.kind != UNDONE_FIX:
            context = [found.context.get(name, 0.0) for name in _CALIBRATED_BY]
            for test, score in ordered[:100]:
                if example.known[test]:
                    rows.append([score - ordered[0][1], *context])
                    fails.append(example.fails[test])
    fitted = LogisticRegression(C=0.02, max_iter=500).fit(rows, fails)
    return _named(["gap", *_CALIBRATED_BY, "bias"], np.r_[fitted.coef_[0], fitted.intercept_])


def folds(examples: list[Example]) -> Iterator[set[str]]:
    """Yield groups of projects of about equal weight; the heaviest two are never together."""
    weights: dict[str, float] = {}
    for each in examples:
        weights[each.case.project] = weights.get(each.case.project, 0) + each.weight
    groups: list[set[str]] = [set() for _ in range(_FOLDS)]
    for project in sorted(weights, key=weights.__getitem__, reverse=True):
        min(groups, key=lambda group: sum(weights[name] for name in group)).add(project)
    yield from filter(None, groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path, help="holds score.py and projects/")
    parser.add_argument("work", type=Path, help="for repositories and evidence, kept between runs")
    parser.add_argument("--projects", type=Path, nargs="*", default=[], help="more project files")
    parser.add_argument("--clones", type=Path, help="as for score.py")
    parser.add_argument("--write", action="store_true", help="fit on all, and replace the weights")
    arguments = parser.parse_args()
    own = arguments.corpus / "projects"
    cases = load_cases(
        arguments.corpus, [own, *arguments.projects], arguments.clones, arguments.work
    )
    examples = [e for e in load_examples(cases, arguments.work / "evidence") if len(e.fails)]
    sampled = {each.case.name: _sample(each) for each in examples if each.fails.any()}
    if arguments.write:
        model = fit(examples, sampled)
        lines = (f' "{name}": {json.dumps(value)}' for name, value in model._asdict().items())
        WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        return
    models = {}
    for group in folds(examples):
        model = fit([each for each in examples if each.case.project not in group], sampled)
        models |= dict.fromkeys(group, model)
    report(examples, models, {path.stem for path in own.glob("*.json")})


if __name__ == "__main__":
    main()
