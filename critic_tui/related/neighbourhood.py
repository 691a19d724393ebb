"""What the scores of the tests around a test say about it: failures come in clusters."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

Columns = dict[str, list[float]]


def neighbourhood(
    scores: Sequence[float], units: Sequence[Sequence[int]], chosen: Sequence[int]
) -> tuple[Columns, float]:
    """Return columns for the *chosen* tests, best first, and how widely the scores are spread.

    *units* holds each test's own unit, that of its class and that of its module.
    """
    own, scopes, modules = units
    top = max(scores)
    shares = [math.exp(score - top) for score in scores]
    total = math.fsum(shares)
    copies = Counter(own)
    columns = {
        "gap": [(scores[test] - top) / 4 for test in chosen],
        "place": [-math.log1p(place) / 5 for place in range(len(chosen))],
        "inherited": [float(copies[own[test]] > 1) for test in chosen],
        "adjacent": [(_best_adjacent(scores, scopes, test) - top) / 4 for test in chosen],
    }
    for name, keys in (("class", scopes), ("file", modules)):
        wanted, groups = {keys[test] for test in chosen}, defaultdict(list)
        for test, key in enumerate(keys):
            if key in wanted:
                groups[key].append(test)
        summaries = {}
        for key, tests in groups.items():
            values = [scores[test] for test in tests]
            summaries[key] = {
                "share": math.sqrt(math.fsum([shares[test] for test in tests]) / total),
                "size": math.log(len(tests)) / 5,
                "mean": (math.fsum(values) / len(values) - top) / 4,
                "best": (max(values) - top) / 4,
            }
        for measure in ("share", "size", "mean", "best"):
            columns[f"{name}_{measure}"] = [summaries[keys[test]][measure] for test in chosen]
    return columns, math.log(total) / 6


def _best_adjacent(scores: Sequence[float], scopes: Sequence[int], test: int) -> float:
    beside = (other for other in (test - 1, test + 1) if 0 <= other < len(scores))
    return max((scores[o] for o in beside if scopes[o] == scopes[test]), default=scores[test])
