"""Exact values and visitation measures, by linear algebra.

The unchecked functions also take a stack of policies, along leading axes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from .. import inputs
from ..inputs import Array
from .linear import Resolvent, expect_next, law_of_next, resolvent
from .model import MDP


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


def policy_values(
    mdp: MDP, policy: Array, temperature: float = 0.0, resolve: Resolvent | None = None
) -> Values:
    """`evaluate` without its checks, for the inner loops of the flows."""
    reward = np.vecdot(policy, mdp.rewards)
    if temperature:
        reward -= temperature * rel_entr(policy, mdp.reference).sum(axis=-1)
    v = (resolve or resolvent(mdp, policy))(reward, False)
    q = mdp.rewards + mdp.discount * expect_next(mdp, v)
    return Values(mdp, policy, v, q, (v @ mdp.initial).tolist())


def pair_visitation(mdp: MDP, policy: Array, start: Array) -> Array:
    """Return the visitation measure on pairs when the first pair has law start[s, a]."""
    later = resolvent(mdp, policy)(law_of_next(mdp, start), True)[..., None] * policy
    return (1 - mdp.discount) * (start + mdp.discount * later)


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
