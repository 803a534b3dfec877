"""The actor alone: replicator dynamics, (3.7) of Zhang et al."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853

from .. import inputs
from ..inputs import Array
from ..integrate import integrate, scipy_method
from ..mdp import MDP
from ..mdp.values import advantage, policy_values
from .actor import Actor, ActorRun

TOLERANCE = 1e-7


def replicator_flow(
    mdp: MDP,
    times: ArrayLike,
    *,
    initial_policy: ArrayLike | None = None,
    critic: Callable[[float, Array, Array], ArrayLike] | None = None,
    base: ArrayLike | None = None,
) -> ActorRun:
    """Solve dπ/dt = π·A, where A is the advantage of the critic's Q: (3.7) of Zhang et al.

    `critic(t, policy, true_q)` returns q[s, a], and is exact by default. `base[s, a]` is the law
    φ₀ of (4.8), which only sets how the critic's error is measured.

    >>> mdp = MDP([[[1.0], [1.0]]], [[1.0, 0.0]], 0.9)
    >>> replicator_flow(mdp, [0, 1, 10]).policies[:, 0, 0].round(4)
    array([0.5   , 0.7311, 1.    ])
    """
    times = inputs.output_times(times)
    if critic is not None and not callable(critic):
        raise ValueError(
            "critic must be a function of (t, policy, true_q); a network goes to actor_critic_flow"
        )
    actor = Actor(mdp, initial_policy, base, "initial_policy")

    # The state is the shift of the logits, then the three time integrals. A reader's critic can
    # do anything in time, so the integrals must be under the solver's error control.
    def read(t: float, state: Array) -> tuple[Array, Array, Array, Array]:
        shift = state[:-3].reshape(mdp.shape)
        truth = policy_values(mdp, actor.policy(shift))
        q = truth.q
        if critic is not None:
            answer = critic(t, truth.policy.copy(), truth.q.copy())
            q = inputs.array(f"the critic's answer at t = {t:g}", answer, mdp.shape)
        return shift, q, actor.measure(truth, q), truth.policy

    def field(t: float, state: Array) -> Array:
        _, q, measured, policy = read(t, state)
        return np.concatenate([advantage(policy, q).ravel(), measured])

    size = np.abs(mdp.rewards).max() or 1.0
    tolerance = TOLERANCE * np.concatenate([np.ones(mdp.rewards.size), [size, size, size**2]])
    if critic is not None:  # its error can have corners, which fool the solver's own estimate
        tolerance /= 100
    method = scipy_method(DOP853, field, atol=tolerance, rtol=1e-9)
    solution = integrate(
        method, np.zeros(len(tolerance)), times, lambda t, state: (*read(t, state)[:3], state[-3:])
    )
    shifts, q, measured, integrals = map(np.array, zip(*solution.outputs, strict=True))
    return ActorRun(**actor.record(times, shifts, q, measured, integrals))
