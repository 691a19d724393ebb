"""How often predictions turned out right."""

from collections.abc import Mapping
from dataclasses import dataclass

from critic_tui.results import Outcome
from critic_tui.state.store import State

_BANDS = ((0, 65), (66, 80), (81, 90), (91, 100))
_FAILS = {"pass": False, "fail": True, "already_failing": True}


@dataclass(frozen=True)
class Band:
    lowest: int
    highest: int
    predictions: int
    right: int
    false_alarms: int
    missed_failures: int


def record(
    state: State, content: str, predicted: Mapping[str, Outcome], ran: Mapping[str, Outcome]
) -> None:
    """Keep the predictions about one change, and pair them with real outcomes as those come."""
    guesses = {
        f"{content} {test_id}": [_FAILS[outcome.status], outcome.confidence]
        for test_id, outcome in predicted.items()
        if outcome.status in _FAILS and not outcome.pending
    }
    state.write("prediction", guesses)
    truths = {f"{content} {id_}": _FAILS[o.status] for id_, o in ran.items() if o.status in _FAILS}
    if truths:
        guesses = state.read("prediction", content)
        state.write("result", {k: [*guesses[k], truths[k]] for k in truths.keys() & guesses.keys()})


def by_confidence(state: State) -> list[Band]:
    results = state.read("result").values()
    bands = []
    for lowest, highest in _BANDS:
        pairs = [
            (said, was) for said, confidence, was in results if lowest <= confidence <= highest
        ]
        alarms, misses = pairs.count((True, False)), pairs.count((False, True))
        bands.append(
            Band(lowest, highest, len(pairs), len(pairs) - alarms - misses, alarms, misses)
        )
    return bands
