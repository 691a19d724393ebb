import numpy as np

from critic_tui.related.model import Model, Neuron
from training.learning import Listing, fit_linear, fit_network


def listings(seed, rule):
    """Return changes of 20 tests with two signals, in which the best by *rule* fails."""
    tables = np.random.default_rng(seed).random((150, 20, 2))
    return [Listing(t, np.arange(20) == rule(*t.T).argmax(), np.zeros(20), 1.0) for t in tables]


def test_the_first_weights_ignore_noise_and_are_never_negative():
    useful, harmful = fit_linear(listings(0, lambda a, b: a - b))
    assert useful > 1
    assert harmful == 0


def test_the_product_applies_a_fitted_network_as_it_was_learnt():
    def rule(a, b):
        return -abs(a - 0.8) - b / 4

    weights, biases, outputs, direct = fit_network(listings(0, rule))
    rows = zip(weights.T, biases, outputs, strict=True)
    neurons = [Neuron({"a": a, "b": b}, bias, output) for (a, b), bias, output in rows]
    model = Model({}, {"a": direct[0], "b": direct[1]}, neurons, 0.0, {})
    places = []
    for listing in listings(1, rule):
        scores = np.array(model.corrections(dict(zip("ab", listing.inputs.T, strict=True)), {}))
        places.append((scores > scores[listing.fails]).sum())
    assert np.mean(places) < 2
