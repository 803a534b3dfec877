"""Exact values, optimal policies and visitation measures, by linear algebra.

The unchecked functions also take a stack of policies, along leading axes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from .. import inputs
from ..inputs import Array
from .linear import bellman_matrix, expect_next, state_values
from .model import MDP

MAX_IMPROVEMENTS = 10_000


@dataclass(frozen=True, eq=False)
class Values:
    """A policy[s, a] with its values v[s] and q[s, a], and J = 𝒟₀·v as `value`."""

    mdp: MDP
    policy: Array
    v: Array
    q: Array
    value: float


def advantage(policy: Array, q: Array) -> Array:
    """Return q(s, a) − Σ_b π(b|s) q(s, b): a table, centred in each state."""
    return q - np.vecdot(policy, q)[..., None]


def policy_values(mdp: MDP, policy: Array, temperature: float = 0.0) -> Values:
    """`evaluate` without its checks, for the inner loops of the flows."""
    reward = np.vecdot(policy, mdp.rewards)
    if temperature:
        reward -= temperature * rel_entr(policy, mdp.reference).sum(axis=-1)
    v = state_values(mdp, policy, reward)
    q = mdp.rewards + mdp.discount * expect_next(mdp, v)
    return Values(mdp, policy, v, q, (v @ mdp.initial).tolist())


def state_visitation(mdp: MDP, policy: Array, start: Array) -> Array:
    """Return (1 − γ) Σₙ γⁿ start·P_πⁿ, a law on states, as a column."""
    return np.linalg.solve(bellman_matrix(mdp, policy).mT, (1 - mdp.discount) * start[..., None])


def pair_visitation(mdp: MDP, policy: Array, start: Array) -> Array:
    """Return the visitation measure on pairs when the first pair has law start[s, a]."""
    second = start.reshape(*start.shape[:-2], -1) @ mdp.transitions.reshape(-1, mdp.shape[0])
    later = state_visitation(mdp, policy, second) * policy
    return (1 - mdp.discount) * start + mdp.discount * later


def evaluate(mdp: MDP, policy: ArrayLike, *, temperature: float = 0.0) -> Values:
    """Return V^π, Q^π and J(π): (2.2) of Zhang et al.

    At temperature τ each step also pays −τ log(π/μ), as in Leahy et al. Q leaves out that
    term for its own first step: Q = r + γPV.

    >>> mdp = MDP([[[1.0], [1.0]]], [[1.0, 0.0]], 0.9)
    >>> round(evaluate(mdp, [[0.5, 0.5]]).value, 6)
    5.0
    """
    inputs.instance("mdp", mdp, MDP)
    return policy_values(mdp, mdp.as_policy(policy), inputs.number("temperature", temperature))


def visitation(mdp: MDP, policy: ArrayLike, *, start: ArrayLike | None = None) -> Array:
    """Return the discounted visitation measure d^π[s, a]: (2.1) of Zhang et al.

    `start` is a law on states, by default the MDP's own, or a law on pairs.
    """
    inputs.instance("mdp", mdp, MDP)
    masses = mdp.as_policy(policy)
    first = mdp.initial if start is None else inputs.array("start", start)
    if first.ndim == 1:
        first = inputs.probabilities("start", first, mdp.shape[:1])[:, None] * masses
    # Rounding can leave an unreachable state with a mass of either sign.
    return np.maximum(pair_visitation(mdp, masses, mdp.as_pair_law(first, "start")), 0)


def solve(mdp: MDP, *, temperature: float = 0.0) -> Values:
    """Return an optimal policy and its values, by policy iteration.

    At τ = 0 the policy spreads over tied actions in proportion to the reference. At τ > 0 it
    is π* ∝ μ exp(Q*/τ): Theorem 2.1 of Leahy et al.

    >>> solve(MDP([[[1.0], [1.0], [1.0]]], [[1.0, 0.0, 1.0]], 0.9)).policy
    array([[0.5, 0. , 0.5]])
    """
    inputs.instance("mdp", mdp, MDP)
    temperature = inputs.number("temperature", temperature)
    exists, q, values = mdp.reference > 0, mdp.rewards, None
    for _ in range(MAX_IMPROVEMENTS):
        shortfall = np.where(exists, q, -np.inf)
        shortfall -= shortfall.max(axis=1, keepdims=True)
        size = np.abs(q[exists]).max() + temperature
        rounding = 16 * np.finfo(float).eps * size / (1 - mdp.discount)
        policy = mdp.reference * (
            np.exp(shortfall / temperature) if temperature else shortfall >= -rounding
        )
        policy /= policy.sum(axis=1, keepdims=True)
        if values and np.array_equal(policy, values.policy):
            return values
        previous, values = values, policy_values(mdp, policy, temperature)
        q = values.q
        # Rounding can change the policy for ever, so stop also when the values no longer rise.
        if previous and (values.v - previous.v).max() <= rounding / (1 - mdp.discount):
            if temperature or values.v.sum() <= previous.v.sum():
                return values
    raise RuntimeError(f"policy iteration did not converge in {MAX_IMPROVEMENTS} improvements")
