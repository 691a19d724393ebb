"""Fit scores so that, within each change, the failing tests come first."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

_ANY_FAILURE = 0.6  # the rest of the loss asks for every failure
_LINEAR_DECAY, _NEURON_DECAY, _DIRECT_DECAY = 2e-3, 3e-3, 1e-2
_NETWORKS, _NEURONS, _STEPS, _RATE = 4, 5, 70, 0.03


@dataclass
class Listing:
    """The tests of one change."""

    inputs: np.ndarray  # a row for each
    fails: np.ndarray
    offsets: np.ndarray  # the part of each score that is not fitted
    weight: float


class Objective:
    """The softmax loss of many listings."""

    def __init__(self, listings: list[Listing]) -> None:
        listings = [each for each in listings if each.fails.any() and not each.fails.all()]
        sizes = [len(each.fails) for each in listings]
        self.inputs, self._fails, self._offsets = (
            np.concatenate([getattr(each, name) for each in listings]).astype(np.float32)
            for name in ("inputs", "fails", "offsets")
        )
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._owner = np.repeat(np.arange(len(sizes)), sizes)
        self._weights = np.array([each.weight for each in listings], np.float32)
        self._weights /= self._weights.sum()
        self._even = self._fails / self._sums(self._fails)[self._owner]

    def __call__(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss, and its gradient by score."""
        scores = scores + self._offsets
        scores = scores - np.maximum.reduceat(scores, self._starts)[self._owner]
        odds = np.exp(scores)
        total, failing = self._sums(odds), self._sums(odds * self._fails) + 1e-30
        gain = _ANY_FAILURE * np.log(failing) + (1 - _ANY_FAILURE) * self._sums(scores * self._even)
        target = _ANY_FAILURE * odds * self._fails / failing[self._owner]
        target += (1 - _ANY_FAILURE) * self._even
        gradient = self._weights[self._owner] * (odds / total[self._owner] - target)
        return float(self._weights @ (np.log(total) - gain)), gradient.astype(np.float32)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._starts)


def fit_linear(listings: list[Listing]) -> np.ndarray:
    """Return a weight for each input. None is negative: no sign of a link lowers a risk."""
    objective = Objective(listings)
    inputs = objective.inputs

    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = objective(inputs @ weights.astype(np.float32))
        return (
            loss + _LINEAR_DECAY * weights @ weights,
            gradient @ inputs + 2 * _LINEAR_DECAY * weights,
        )

    start = np.full(inputs.shape[1], 0.1)
    return minimize(
        penalised, start, jac=True, bounds=[(0, None)] * len(start), options={"maxiter": 40}
    ).x


def fit_network(listings: list[Listing]) -> list[np.ndarray]:
    """Return the weights, biases and outputs of the neurons, and the direct weights.

    It is the mean of several small networks, which is one wider network.
    """
    objective = Objective(listings)
    centre = objective.inputs.mean(axis=0)
    fits = [_fit_one(objective, objective.inputs - centre, seed) for seed in range(_NETWORKS)]
    weights, biases, outputs, direct = zip(*fits, strict=True)
    joined = np.hstack(weights)
    return [
        joined,
        np.hstack(biases) - centre @ joined,
        np.hstack(outputs) / _NETWORKS,
        np.mean(direct, axis=0),
    ]


def _fit_one(objective: Objective, inputs: np.ndarray, seed: int) -> list[np.ndarray]:
    random, width = np.random.default_rng(seed), inputs.shape[1]
    start = [
        random.normal(0, 0.15, (width, _NEURONS)),
        np.zeros(_NEURONS),
        random.normal(0, 0.3, _NEURONS),
        np.zeros(width),
    ]
    values = [each.astype(np.float32) for each in start]
    weights, biases, outputs, direct = values
    means, squares = [0 * each for each in values], [0 * each for each in values]
    for step in range(1, _STEPS + 1):  # Adam, on the whole batch
        hidden = np.tanh(inputs @ weights + biases)
        _, by_score = objective(hidden @ outputs + inputs @ direct)
        by_neuron = by_score[:, None] * outputs * (1 - hidden**2)
        gradients = [
            inputs.T @ by_neuron + 2 * _NEURON_DECAY * weights,
            by_neuron.sum(axis=0),
            by_score @ hidden + 2 * _NEURON_DECAY * outputs,
            by_score @ inputs + 2 * _DIRECT_DECAY * direct,
        ]
        rate = _RATE * (1.05 - step / _STEPS)
        for value, mean, square, gradient in zip(values, means, squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            value -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    return values
