"""Continuous states and actions, made finite by a quadrature rule."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import roots_legendre

from .. import inputs
from ..inputs import Array
from .limits import check_size


class Rule:
    """Nodes and positive weights, for which Σᵢ weights[i]·g(nodes[i]) approximates ∫g.

    >>> rule = Rule.interval(0, 1, 2)
    >>> round(float(rule.weights @ rule.nodes**3), 12)
    0.25
    """

    def __init__(self, nodes: ArrayLike, weights: ArrayLike) -> None:
        self.nodes = inputs.array("nodes", nodes)
        self.weights = inputs.array("weights", weights, self.nodes.shape[:1])
        if self.nodes.ndim not in (1, 2):
            raise ValueError(f"nodes must be numbers or rows, not of shape {self.nodes.shape}")
        if self.weights.min() <= 0:
            raise ValueError(f"weights must be positive, but has {self.weights.min():g}")
        self.law = self.weights / self.weights.sum()

    @classmethod
    def circle(cls, count: int) -> "Rule":
        """Return the trapezoid rule for an angle in [0, 2π)."""
        count = inputs.count("count", count)
        return cls(2 * np.pi * np.arange(count) / count, np.full(count, 2 * np.pi / count))

    @classmethod
    def interval(cls, low: float, high: float, count: int) -> "Rule":
        """Return the Gauss–Legendre rule on [low, high]."""
        low = inputs.number("low", low, least=-np.inf)
        half = (inputs.number("high", high, least=low, strict=True) - low) / 2
        nodes, weights = roots_legendre(inputs.count("count", count))
        return cls(low + half * (nodes + 1), half * weights)


def tabulate(
    reward: Callable[[Array, Array], ArrayLike],
    density: Callable[[Array, Array, Array], ArrayLike],
    states: Rule,
    actions: Rule,
) -> tuple[Array, Array]:
    """Return transitions[s, a, s'] and rewards[s, a] at the nodes."""
    inputs.instance("states", states, Rule)
    inputs.instance("actions", actions, Rule)
    shape = (len(states.nodes), len(actions.nodes))
    check_size("states", *shape)
    s, a = states.nodes[:, None], actions.nodes[None]

    def table(name: str, values: ArrayLike, full: tuple[int, ...]) -> Array:
        result = inputs.array(name, values)
        try:
            return np.broadcast_to(result, full)
        except ValueError:
            raise ValueError(f"{name} must broadcast to {full}, not {result.shape}") from None

    heights = density(s[:, :, None], a[:, :, None], states.nodes[None, None])
    transitions = table("density(s, a, s')", heights, (*shape, shape[0])) * states.weights
    try:
        inputs.probabilities(
            "density", transitions, transitions.shape, state=range(shape[0]), action=range(shape[1])
        )
    except ValueError as error:
        raise ValueError(f"{error}: use more states, or check that it integrates to 1") from None
    return transitions, table("reward(s, a)", reward(s, a), shape)
