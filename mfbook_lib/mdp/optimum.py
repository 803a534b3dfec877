"""Optimal policies, with and without entropy, by policy iteration."""

import numpy as np

from .. import inputs
from ..inputs import Array
from ..masses import log, normalise, softmax
from .linear import expect_next, resolvent
from .model import MDP
from .values import Values, policy_values

MAX_IMPROVEMENTS = 10_000
ROUNDING = 16 * np.finfo(float).eps


def soft_bellman(mdp: MDP, log_reference: Array, rewards: Array, w: Array) -> tuple[Array, Array]:
    """Solve w = log Σₐ μ·exp(r + γPw) from a guess. Return w, and log(π/μ) for the optimal π.

    This is the optimum at temperature 1. Newton's method on it is policy iteration, and converges
    from any guess. `rewards` and `w` may be stacks.
    """
    rewards = np.where(log_reference > -np.inf, rewards, -np.inf)
    for _ in range(MAX_IMPROVEMENTS):
        q = rewards + mdp.discount * expect_next(mdp, w)
        best = q.max(axis=-1, keepdims=True)  # taken off first, or a large q would swamp μ
        policy, total = normalise(log_reference + (q - best))
        residual = (best + total)[..., 0] - w
        excess = np.abs(residual) / (4 * ROUNDING) - np.abs(w) - np.abs(total[..., 0]) - 1
        # Each state is held to its own rounding, which grows with the values that follow it.
        if excess.max() <= np.abs(w).max():
            if (excess <= np.vecdot(policy, expect_next(mdp, np.abs(w)))).all():
                return w, q - best - total
        w = w + resolvent(mdp, policy)(residual, False)
    raise RuntimeError(f"policy iteration did not converge in {MAX_IMPROVEMENTS} improvements")


def solve(mdp: MDP, *, temperature: float = 0.0) -> Values:
    """Return an optimal policy and its values, by policy iteration.

    At τ = 0 the policy spreads over tied actions in proportion to the reference. At τ > 0 it
    is π* ∝ μ exp(Q*/τ): Theorem 2.1 of Leahy et al.

    >>> solve(MDP([[[1.0], [1.0], [1.0]]], [[1.0, 0.0, 1.0]], 0.9)).policy
    array([[0.5, 0. , 0.5]])
    """
    inputs.instance("mdp", mdp, MDP)
    if temperature := inputs.number("temperature", temperature):
        log_reference, guess = log(mdp.reference), np.zeros(mdp.shape[0])
        _, shift = soft_bellman(mdp, log_reference, mdp.rewards / temperature, guess)
        return policy_values(mdp, softmax(log_reference + shift), temperature)
    absent, q, values = np.where(mdp.reference > 0, 0, -np.inf), mdp.rewards, None
    for _ in range(2):  # looking a little ahead costs less than the improvements that it saves
        q = mdp.rewards + mdp.discount * expect_next(mdp, (q + absent).max(axis=1))
    for _ in range(MAX_IMPROVEMENTS):
        rounding = ROUNDING * np.abs(q).max() / (1 - mdp.discount)
        q = q + absent
        policy = mdp.reference * (q >= q.max(axis=1, keepdims=True) - rounding)
        policy /= policy.sum(axis=1, keepdims=True)
        if values and (policy == values.policy).all():
            return values
        previous, values = values, policy_values(mdp, policy)
        q = values.q
        # Rounding can change the policy for ever, so stop also when the values no longer rise.
        if previous and values.v.sum() <= previous.v.sum():
            if (values.v - previous.v).max() <= rounding / (1 - mdp.discount):
                return values
    raise RuntimeError(f"policy iteration did not converge in {MAX_IMPROVEMENTS} improvements")
