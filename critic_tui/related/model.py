"""The fitted weights, and the arithmetic that applies them. `training/fit.py` writes them."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from operator import mul
from pathlib import Path
from typing import NamedTuple

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
Weights = Mapping[str, float]


class Neuron(NamedTuple):
    weights: Weights  # by input
    bias: float
    output: float


class Model(NamedTuple):
    """An input without a weight counts for nothing, so a new signal can be gathered and fitted."""

    first: Weights  # by signal: the score of every test is their weighted sum
    direct: Weights  # by input; with the neurons, a correction for the leading tests
    neurons: list[Neuron]
    history: float  # for a test file that is always committed with a changed file
    calibration: Weights  # from a score's gap to the top, and the change, to log-odds

    def corrections(self, columns: Mapping[str, Sequence[float]], context: Weights) -> list[float]:
        """Return the network's output for each row of *columns*; *context* is common to all."""
        direct = [self.direct.get(name, 0.0) for name in columns]
        neurons = [
            ([weights.get(name, 0.0) for name in columns], bias + _dot(weights, context), output)
            for weights, bias, output in self.neurons
        ]
        return [
            sum(map(mul, row, direct))
            + sum(
                [
                    out * math.tanh(sum(map(mul, row, weights), bias))
                    for weights, bias, out in neurons
                ]
            )
            for row in zip(*columns.values(), strict=True)
        ]

    def risks(self, gaps: Sequence[float], context: Weights) -> list[float]:
        """Return the chance of failing of tests whose scores are *gaps* from the top."""
        slope, level = self.calibration["gap"], _dot(self.calibration, {**context, "bias": 1})
        return [1 / (1 + math.exp(-level - slope * gap)) for gap in gaps]


@cache
def shipped_model() -> Model:
    model = Model(**json.loads(WEIGHTS_FILE.read_bytes()))
    return model._replace(neurons=[Neuron(*neuron) for neuron in model.neurons])


def _dot(weights: Weights, values: Weights) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in values.items())
