"""Turn signals into an order of tests, each with its risk."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import add
from typing import NamedTuple

from critic_tui.related.model import Model, Weights
from critic_tui.related.neighbourhood import Columns, neighbourhood
from critic_tui.related.signals import Signal

NO_ORIGIN = -1
_LEADERS = 200  # that the network looks at
_SPREAD_PICKS = 40
_FREE_PICKS = 10  # after these, two picks in three go to a changed symbol that has none yet
_CROWDING = {"file": 0.12, "class": 0.15, "origin": 0.4, "body": 1.0}
_SKIPPED = -9.0
_SURE_LINK, _NEAR_THE_TOP, _SHARE_OF_TOP = 0.1, 4.0, 0.2
_FAINT_SHARE, _FAINT_COUNT = 0.47, 1000  # how far down the list a faint link keeps a test


@dataclass
class Evidence:
    """All that is known of the tests of one change. Every list has an entry for each test."""

    signals: dict[str, Signal]
    traits: Callable[[Sequence[int]], Columns]  # of the tests that it is asked about
    context: dict[str, float]
    units: Sequence[Sequence[int]]  # by level
    origins: list[int]  # the number of the changed symbol that it depends on most
    history: list[float]
    recorded: list[float]  # log-odds from a coverage database
    skipped: list[bool]
    has_words: bool  # false where the change only adds code that nothing uses

    def column(self, name: str, tests: Sequence[int]) -> list[float]:
        level, values, top = self.signals[name]
        units = self.units[level]
        return [values.get(units[test], 0.0) / (top or 1) for test in tests]


class Leaders(NamedTuple):
    first: list[float]  # the first score of every test
    tests: list[int]
    columns: Columns
    context: dict[str, float]


def rank(evidence: Evidence, model: Model) -> list[tuple[int, float]]:
    """Return the numbers of the related tests with their risks, the riskiest first."""
    if not evidence.origins:
        return []
    priors = find_priors(evidence, model.history)
    leaders = find_leaders(evidence, model.first, priors)
    ordered = order(evidence, model, leaders, priors)
    top = ordered[0][1]
    kept = _related(evidence, leaders.first, ordered)
    risks = model.risks([score - top for _, score in kept], leaders.context)
    return [(test, risk) for (test, _), risk in zip(kept, risks, strict=True)]


def find_leaders(evidence: Evidence, weights: Weights, priors: Sequence[float]) -> Leaders:
    """Score every test cheaply, and describe the best of them in full."""
    first = _first_scores(evidence, weights)
    totals = [score + prior for score, prior in zip(first, priors, strict=True)]
    by_score = sorted(range(len(first)), key=totals.__getitem__, reverse=True)
    tests = by_score[:_LEADERS]
    seen = {NO_ORIGIN, *(evidence.origins[test] for test in tests)}
    for test in by_score[_LEADERS:]:
        if evidence.origins[test] not in seen:
            seen.add(evidence.origins[test])
            tests.append(test)
    columns, spread = neighbourhood(first, evidence.units, tests)
    columns |= {name: evidence.column(name, tests) for name in evidence.signals}
    columns |= evidence.traits(tests)
    return Leaders(first, tests, columns, evidence.context | {"spread": spread})


def order(
    evidence: Evidence, model: Model, leaders: Leaders, priors: Sequence[float]
) -> list[tuple[int, float]]:
    """Return every test with its final score, the highest first."""
    scores = [score + prior for score, prior in zip(leaders.first, priors, strict=True)]
    corrections = model.corrections(leaders.columns, leaders.context)
    corrected = {t: scores[t] + more for t, more in zip(leaders.tests, corrections, strict=True)}
    picked = _spread(evidence, corrected)
    # The others get the usual correction of the last leaders, which are the most like them.
    last = sorted(corrections[:_LEADERS][-20:])
    shift, ceiling = last[len(last) // 2] - 0.5, picked[-1][1]
    for test, _ in picked:
        scores[test] = -math.inf
    for test, score in corrected.items():
        scores[test] = score - shift
    rest = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[: -len(picked)]
    return picked + [(test, min(ceiling, scores[test] + shift)) for test in rest]


def find_priors(evidence: Evidence, history_weight: float = 0.0) -> list[float]:
    """Return what is added to the score of each test, outside the network."""
    rows = zip(evidence.history, evidence.recorded, evidence.skipped, strict=True)
    return [history_weight * past + run + _SKIPPED * skipped for past, run, skipped in rows]


def _first_scores(evidence: Evidence, weights: Weights) -> list[float]:
    sums: list[dict[int, float]] = [defaultdict(float) for _ in evidence.units]
    for name, (level, values, top) in evidence.signals.items():
        if top and (weight := weights.get(name)):
            total, scale = sums[level], weight / top
            for unit, value in values.items():
                total[unit] += scale * value
    levels = zip(sums, evidence.units, strict=True)
    of_test, of_scope, of_file = (map(total.get, units, repeat(0.0)) for total, units in levels)
    return [*map(add, map(add, of_test, of_scope), of_file)]


def _spread(evidence: Evidence, scores: dict[int, float]) -> list[tuple[int, float]]:
    """Take the top out of *scores*. Each pick makes those like it less worth a look."""
    keys = dict(
        zip(("body", "class", "file", "origin"), (*evidence.units, evidence.origins), strict=True)
    )
    waiting = {evidence.origins[test] for test in scores if not evidence.skipped[test]} - {
        NO_ORIGIN
    }
    if len(waiting) < 2:
        del keys["origin"]
    picks: Counter[tuple[str, int]] = Counter()
    picked: list[tuple[int, float]] = []
    while scores and len(picked) < _SPREAD_PICKS:
        pool = [*scores]
        if is_due := waiting and len(picked) >= _FREE_PICKS and len(picked) % 3:
            pool = [test for test in pool if evidence.origins[test] in waiting]
        best = max(pool, key=scores.__getitem__)
        score = scores.pop(best)
        picked.append((best, picked[-1][1] if is_due else score))
        waiting.discard(evidence.origins[best])
        for kind, key_of in keys.items():
            picks[kind, (key := key_of[best])] += 1
            penalty = _CROWDING[kind] * math.log1p(1 / picks[kind, key])
            for test in [test for test in scores if key_of[test] == key]:
                scores[test] -= penalty
    return picked


def _related(
    evidence: Evidence, first: list[float], ordered: list[tuple[int, float]]
) -> list[tuple[int, float]]:
    """Keep what has a firm link to the change or a high score; a faint link needs a fair place."""
    own, scopes, _ = evidence.units
    of_test, of_scope = (evidence.signals[name].values for name in ("strength", "scope_strength"))
    links = [*map(max, map(of_test.get, own, repeat(0.0)), map(of_scope.get, scopes, repeat(0.0)))]
    faint = min(_FAINT_SHARE * len(ordered), _FAINT_COUNT)
    near = ordered[0][1] - _NEAR_THE_TOP
    wordy = _SHARE_OF_TOP * max(first) if evidence.has_words else math.inf
    kept = []
    for place, (test, score) in enumerate(ordered):
        link = links[test]
        is_high = score > near or place < _SPREAD_PICKS
        if (
            link > _SURE_LINK
            or (link and (is_high or place < faint))
            or (first[test] > wordy and (is_high or place < min(faint, _LEADERS)))
            or evidence.recorded[test] > 0
        ):
            kept.append((test, score))
    return kept
