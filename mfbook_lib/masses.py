"""From logits to probabilities, and back."""

import numpy as np

from .inputs import Array


def normalise(logits: Array) -> tuple[Array, Array]:
    """Return the law ∝ exp(logits) along the last axis, and log Σ exp(logits) as a column."""
    top = logits.max(axis=-1, keepdims=True)
    weights = np.exp(logits - top)
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, top + np.log(total)


def softmax(logits: Array) -> Array:
    """Return the law proportional to exp(logits), along the last axis. −∞ gets no mass."""
    return normalise(logits)[0]


def log(masses: Array) -> Array:
    """Return the logarithm, with log 0 = −∞."""
    with np.errstate(divide="ignore"):
        return np.log(masses)
