"""The actor alone: replicator dynamics, (3.7) of Zhang et al."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import RK45

from .. import inputs
from ..inputs import Array
from ..integrate import integrate, scipy_method
from ..masses import log
from ..mdp import MDP
from ..mdp.optimum import soft_bellman
from ..mdp.values import advantage, policy_values
from .actor import Actor, ActorRun

TOLERANCE = 1e-9  # a critic's error can have corners, which fool the solver's own estimate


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
    φ₀ of (4.8), which only sets how the critic's error is measured. With the default critic the
    result is exact to rounding.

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
    observed = _exact(actor, times) if critic is None else _driven(actor, times, critic)
    return ActorRun(**actor.record(times, *observed))


def _exact(actor: Actor, times: Array) -> tuple[Array, ...]:
    """Solve the flow in closed form: π_t is optimal at temperature 1/t, with π₀ as its reference.

    For w = ∫₀ᵗ V^π, the flow's integral is log(π_t/π₀) = tr + γPw − w. As π_t sums to 1, w solves
    the soft Bellman equation for the rewards tr. The integral of the gap is then tJ* − 𝒟₀·w.
    """
    mdp, first = actor.mdp, policy_values(actor.mdp, actor.policy(np.zeros(1)))
    log_first, now, w, slope = log(first.policy), 0.0, np.zeros(mdp.shape[0]), first.v
    rows = []
    # A small MDP takes its times as one stack. A large one gains more from a guess that is close.
    for block in np.array_split(times, min(len(times), 1 + len(times) * mdp.shape[0] ** 2 // 5000)):
        guess = w + np.outer(block - now, slope)
        ws, shifts = soft_bellman(mdp, log_first, block[:, None, None] * mdp.rewards, guess)
        truth = policy_values(mdp, actor.policy(shifts))
        rows.append((ws, shifts, truth.q, actor.measure(truth, truth.q)))
        now, w, slope = block[-1], ws[-1], truth.v[-1]
    ws, shifts, q, measured = map(np.concatenate, zip(*rows, strict=True))
    # The gap only falls, which holds its mean in place at times so short that rounding hides it.
    best, integrals = actor.optimum.value, np.zeros(measured.shape)
    integrals[:, 0] = np.clip(
        times * best - ws @ mdp.initial, times * measured[:, 0], times * (best - first.value)
    )
    return shifts, q, measured, integrals


def _driven(actor: Actor, times: Array, critic: Callable[..., ArrayLike]) -> tuple[Array, ...]:
    """Solve the flow as an ODE, whose state is the shift of the logits and three time integrals.

    A reader's critic can do anything in time, so the integrals are under the solver's control.
    """
    mdp = actor.mdp

    def read(t: float, state: Array) -> tuple[Array, Array, Array, Array]:
        shift = state[:-3].reshape(mdp.shape)
        truth = policy_values(mdp, actor.policy(shift))
        answer = critic(t, truth.policy.copy(), truth.q.copy())
        q = inputs.array(f"the critic's answer at t = {t:g}", answer, mdp.shape)
        return shift, q, actor.measure(truth, q), truth.policy

    def field(t: float, state: Array) -> Array:
        _, q, measured, policy = read(t, state)
        return np.concatenate([advantage(policy, q).ravel(), measured])

    size = np.abs(mdp.rewards).max() or 1.0
    tolerance = TOLERANCE * np.concatenate([np.ones(mdp.rewards.size), [size, size, size**2]])
    method = scipy_method(RK45, field, atol=tolerance, rtol=1e-9)
    solution = integrate(
        method, np.zeros(len(tolerance)), times, lambda t, state: (*read(t, state)[:3], state[-3:])
    )
    return tuple(map(np.array, zip(*solution.outputs, strict=True)))
