"""The law of a particle scheme at infinite width, by quadrature: no sampling error."""

import itertools
from typing import Any

import numpy as np
from scipy.special import softmax

NODES = 1401


def carry_law(
    problem: Any, scheme: Any, mean: float, step: float, steps: int, normals: int = 1
) -> tuple[Any, Any]:
    """Return nodes and masses after so many steps from N(mean, 0.3²), in dimension 1.

    Each step moves every node with every value of its `normals` Gaussian draws, and shares the
    mass among the three nearest nodes so as to keep its mean and its variance.
    """
    z, chances = np.polynomial.hermite_e.hermegauss(9)
    draws = np.array(list(itertools.product(z, repeat=normals)))
    chances = np.prod(list(itertools.product(chances / chances.sum(), repeat=normals)), axis=1)
    nodes, neuron = np.linspace(-7, 7, NODES) / problem.confinement**0.5, problem.neuron
    masses, pull = softmax(-((nodes - mean) ** 2) / 0.18), problem.pull
    start, draws = np.repeat(nodes, len(draws))[:, None], np.tile(draws, (NODES, 1))

    def drift(x: Any) -> Any:
        at = neuron.activations(x)
        return neuron.gradient(at, problem.gradient(neuron.logits(weights @ at)))

    for _ in range(steps):
        weights = np.outer(masses, chances).ravel()
        moved = scheme(drift, start, step, pull, problem.noise, draws)[:, 0]
        place = np.clip((moved - nodes[0]) / (nodes[1] - nodes[0]), 1, NODES - 2)
        k = np.rint(place).astype(int)
        u = place - k
        shares = [(k - 1, u * (u - 1) / 2), (k, 1 - u**2), (k + 1, u * (u + 1) / 2)]
        masses = sum(np.bincount(i, weights * share, NODES) for i, share in shares)
    return nodes, masses
