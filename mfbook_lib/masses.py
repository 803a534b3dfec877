"""From logits to probabilities, and back."""

import numpy as np

from .inputs import Array


def softmax(logits: Array) -> Array:
    """Return the law proportional to exp(logits), along the last axis. −∞ gets no mass."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def log(masses: Array) -> Array:
    """Return the logarithm, with log 0 = −∞."""
    with np.errstate(divide="ignore"):
        return np.log(masses)
