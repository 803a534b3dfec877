"""Random draws from an MDP, many at a time."""

import numpy as np
from numpy.typing import NDArray

from ..inputs import Array
from .model import MDP

Indices = NDArray[np.intp]


def choose(laws: Array, uniforms: Array) -> Indices:
    """Return an index drawn from each row of `laws`, by inverting its distribution function."""
    totals = laws.cumsum(axis=-1)
    return (totals <= uniforms[:, None] * totals[..., -1:]).sum(axis=-1)


def next_pairs(
    mdp: MDP, policies: Array, owner: Indices, state: Indices, action: Indices, uniforms: Array
) -> tuple[Indices, Indices]:
    """Return (s', a') after each (s, a). The i-th draw follows policies[owner[i]]."""
    after = choose(mdp.transitions[state, action], uniforms[:, 0])
    return after, choose(policies[owner, after], uniforms[:, 1])
