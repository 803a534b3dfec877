"""The one linear system behind every value: v = reward + γP_π v."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ..inputs import Array
from .model import MDP

SMALL = 150  # up to so many states, nothing beats dense elimination


def bellman_matrix(mdp: MDP, policy: Array) -> Array:
    """Return I − γP_π. Values solve a system in it, and visitation one in its transpose."""
    return mdp.identity - mdp.discount * mdp.chain(policy)


def _by_sweeps(chain: Array, reward: Array, discount: float) -> Array | None:
    """Sum the series Σₙ γⁿP_πⁿ·reward if the chain mixes fast, and otherwise give up.

    A constant term stays constant, so its whole tail is summed at once. What is left shrinks at
    the chain's rate of mixing, however near γ is to 1.
    """
    total, term, size = np.zeros(len(reward)), reward, np.abs(reward).max()
    for n in range(60):
        level = term.mean()
        term = term - level
        total += term + level / (1 - discount)
        left = np.abs(term).max()
        if left <= 1e-15 * size:
            return total
        if left > 4 * size * 0.5**n:
            break
        term = discount * (chain @ term)
    return None


def state_values(mdp: MDP, policy: Array, reward: Array) -> Array:
    """Return (I − γP_π)⁻¹·reward, by the fastest of three methods that are exact to rounding."""
    states = mdp.shape[0]
    if states > SMALL and policy.ndim == 2:
        if (rows := mdp.sparse_transitions) is not None:
            starts = np.arange(0, policy.size + 1, mdp.shape[1])
            choose = sparse.csr_array((policy.ravel(), np.arange(policy.size), starts))
            return spsolve(
                sparse.eye_array(states, format="csr") - mdp.discount * choose @ rows, reward
            )
        if np.count_nonzero(policy) == states:  # one action in each state
            chain = (
                policy.max(axis=1)[:, None] * mdp.transitions[range(states), policy.argmax(axis=1)]
            )
        else:
            chain = mdp.chain(policy)
        if (values := _by_sweeps(chain, reward, mdp.discount)) is not None:
            return values
    return np.linalg.solve(bellman_matrix(mdp, policy), reward[..., None])[..., 0]


def expect_next(mdp: MDP, v: Array) -> Array:
    """Return (Pv)[s, a], the mean of v at the next state."""
    if v.ndim == 1 and len(v) > SMALL and mdp.sparse_transitions is not None:
        return (mdp.sparse_transitions @ v).reshape(mdp.shape)
    return (v @ mdp.transitions.reshape(-1, mdp.shape[0]).T).reshape(*v.shape, -1)
