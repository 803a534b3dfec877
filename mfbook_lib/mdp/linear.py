"""The one matrix behind everything: values solve a system in I − γP_π, and visitation one in its
transpose.

In each row of I − γP_π the diagonal outweighs the rest, so elimination needs no exchange of rows.
We make none, because an exchange would carry the rounding of one state's huge value into the values
of states that never reach it.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dgetrf, dgetrs
from scipy.sparse.linalg import splu

from ..inputs import Array
from .model import MDP

SMALL = 150  # up to so many states, nothing beats dense elimination
MAX_STACK = 1_000_000  # entries of a stack of matrices that are held at once

# resolve(b, transposed) is (I − γP_π)⁻¹b, or the same with the transposed matrix.
Resolvent = Callable[[Array, bool], Array]


def bellman_matrix(mdp: MDP, policy: Array) -> Array:
    """Return I − γP_π."""
    return mdp.identity - mdp.discount * mdp.chain(policy)


def _by_elimination(matrix: Array) -> Resolvent:
    factors = dgetrf(matrix.T, overwrite_a=True)[:2]  # LAPACK wants columns
    return lambda right, transposed: dgetrs(*factors, right, trans=not transposed)[0]


def _by_stacks(stack: Array) -> Resolvent:
    def resolve(right: Array, transposed: bool) -> Array:
        if transposed:
            return np.linalg.solve(stack.mT, right[..., None])[..., 0]
        return (right[..., None, :] @ np.linalg.inv(stack.mT))[..., 0, :]

    return resolve


def _by_sweeps(chain: Array, right: Array, discount: float) -> Array | None:
    """Sum the series Σₙ γⁿPⁿb if the chain mixes fast, and otherwise give up.

    Summed by parts, it is (b + Σₙ γⁿ⁺¹Pⁿ(Pb − b))/(1 − γ). These terms shrink at the chain's rate
    of mixing, however near γ is to 1.
    """
    total, term = right, discount * (chain @ right - right)
    sizes = np.abs(right) + chain @ np.abs(right)
    for n in range(60):
        total = total + term
        if (np.abs(term) <= 1e-15 * sizes).all():
            return total / (1 - discount)
        if np.abs(term).max() > 8 * sizes.max() * 0.5**n:
            break
        term = discount * (chain @ term)
    return None


def resolvent(mdp: MDP, policy: Array) -> Resolvent:
    """Return the fastest solver that is exact to rounding, for a policy or a stack of them."""
    states = mdp.shape[0]
    if policy.ndim > 2:
        if states > SMALL or len(policy) * states**2 > MAX_STACK:
            return lambda right, transposed: np.array(
                [
                    resolvent(mdp, each)(row, transposed)
                    for each, row in zip(
                        policy, np.broadcast_to(right, policy.shape[:-1]), strict=True
                    )
                ]
            )
        return _by_stacks(bellman_matrix(mdp, policy))
    if states <= SMALL:
        return _by_elimination(bellman_matrix(mdp, policy))
    if (rows := mdp.sparse_transitions) is not None:
        moves = -mdp.discount * rows.data * policy.ravel()[rows.row]
        places = (
            np.append(rows.row // mdp.shape[1], range(states)),
            np.append(rows.col, range(states)),
        )
        matrix = sparse.csc_array((np.append(moves, np.ones(states)), places))
        factors = splu(matrix, diag_pivot_thresh=0)
        return lambda right, transposed: factors.solve(right, "T" if transposed else "N")
    chain = mdp.chain(policy)
    eliminate = cache(lambda: _by_elimination(mdp.identity - mdp.discount * chain))

    def resolve(right: Array, transposed: bool) -> Array:
        answer = _by_sweeps(chain.T if transposed else chain, right, mdp.discount)
        return eliminate()(right, transposed) if answer is None else answer

    return resolve


def _rows(mdp: MDP) -> Array | sparse.coo_array:
    """Return the transitions with a row for each pair."""
    if mdp.shape[0] > SMALL and mdp.sparse_transitions is not None:
        return mdp.sparse_transitions
    return mdp.transitions.reshape(-1, mdp.shape[0])


def expect_next(mdp: MDP, v: Array) -> Array:
    """Return (Pv)[s, a], the mean of v at the next state."""
    return (_rows(mdp) @ v.reshape(-1, mdp.shape[0]).T).T.reshape(*v.shape, -1)


def law_of_next(mdp: MDP, law: Array) -> Array:
    """Return the law of the next state, when the pair has the law law[s, a]."""
    return law.reshape(*law.shape[:-2], -1) @ _rows(mdp)


def expect_change(mdp: MDP, v: Array) -> tuple[Array, Array]:
    """Return the means of v(s') − v(s) and of its absolute value, for each pair (s, a).

    Subtracting before the mean is taken keeps every digit, however large v is.
    """
    rows = _rows(mdp)
    if isinstance(rows, np.ndarray):
        changes = v - v[:, None]
        mean, size = (mdp.transitions @ x[..., None] for x in (changes, np.abs(changes)))
    else:
        terms = rows.data * (v[rows.col] - v[rows.row // mdp.shape[1]])
        mean, size = (np.bincount(rows.row, x, rows.shape[0]) for x in (terms, np.abs(terms)))
    return mean.reshape(mdp.shape), size.reshape(mdp.shape)
