"""The actor alone: replicator dynamics, (3.7) of Zhang et al."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import RK45

from .. import inputs
from ..inputs import Array
from ..integrate import Steps, integrate, scipy_method
from ..mdp import MDP
from ..mdp.optimum import soft_bellman
from ..mdp.values import advantage
from .actor import Actor, ActorRun

TOLERANCE = 1e-9  # a critic's error can have corners, which fool the solver's own estimate
SHORTEST_PULSE = 0.01  # as a share of the time that has passed


def replicator_flow(
    mdp: MDP,
    times: ArrayLike,
    *,
    initial_policy: ArrayLike | None = None,
    critic: Callable[[float, Array, Array], ArrayLike] | None = None,
    base: ArrayLike | None = None,
    jumps: ArrayLike = (),
) -> ActorRun:
    """Solve dπ/dt = π·A, where A is the advantage of the critic's Q: (3.7) of Zhang et al.

    `critic(t, policy, true_q)` returns q[s, a], and is exact by default. `base[s, a]` is the law
    φ₀ of (4.8), which only sets how the critic's error is measured. With the default critic the
    result is exact to rounding.

    No solver sees a pulse that falls between its samples. Your critic is asked at least every 0.01
    time units up to t = 1, and then whenever t has grown by 1%. Name the time of anything briefer
    in `jumps`, and the solver stops there to look.

    >>> import mfbook_lib as mf
    >>> mdp = mf.MDP([[[1.0], [1.0]]], [[1.0, 0.0]], 0.9)
    >>> mf.replicator_flow(mdp, [0, 1, 10]).policies[:, 0, 0].round(4)
    array([0.5   , 0.7311, 1.    ])
    """
    times = inputs.output_times(times)
    if critic is not None and not callable(critic):
        raise ValueError(
            "critic must be a function of (t, policy, true_q); a network goes to actor_critic_flow"
        )
    actor = Actor(mdp, initial_policy, base, "initial_policy")
    inputs.keepable(len(times), 3 * mdp.rewards.size)
    stops = np.unique(inputs.array("jumps", np.append(jumps, times[-1])))
    stops = stops[(stops > 0) & (stops <= times[-1])]
    observed = _exact(actor, times) if critic is None else _driven(actor, times, critic, stops)
    return ActorRun(**actor.record(times, *observed))


def _exact(actor: Actor, times: Array) -> tuple[Array, ...]:
    """Solve the flow in closed form: π_t is optimal at temperature 1/t, with π₀ as its reference.

    For w = ∫₀ᵗ V^π, the flow's integral is log(π_t/π₀) = tr + γPw − w. As π_t sums to 1, w solves
    the soft Bellman equation for the rewards tr. With the centred rewards V^π is minus the gap, so
    −𝒟₀·w is the gap's integral.
    """
    mdp = actor.optimum.centred
    now, w, rows = 0.0, np.zeros(mdp.shape[0]), []
    slope = -actor.optimum.shortfalls(actor.initial_policy)
    first_gap = -slope @ mdp.initial
    # A small MDP takes its times as one stack. A large one gains more from a guess that is close.
    for block in np.array_split(times, min(len(times), 1 + len(times) * mdp.shape[0] ** 2 // 5000)):
        guess = w + np.outer(block - now, slope)
        rewards = block[:, None, None] * mdp.rewards
        ws, shifts = soft_bellman(mdp, actor.first_logits, rewards, guess)
        policies = actor.policy(shifts)
        rows.append((ws, shifts, *actor.truth(policies)))
        now, w, slope = block[-1], ws[-1], -actor.optimum.shortfalls(policies[-1])
    ws, shifts, q, gaps = map(np.concatenate, zip(*rows, strict=True))
    # The gap only falls, which holds its mean in place at times so short that rounding hides it.
    lost = np.clip(-ws @ mdp.initial, times * gaps, times * first_gap)
    no_errors = np.zeros((len(times), 2))
    return shifts, q, np.column_stack([gaps, no_errors]), np.column_stack([lost, no_errors])


def _driven(
    actor: Actor, times: Array, critic: Callable[..., ArrayLike], stops: Array
) -> tuple[Array, ...]:
    """Solve the flow as an ODE, whose state is the shift of the logits and three time integrals.

    A reader's critic can do anything in time, so the integrals are under the solver's control.
    """
    mdp = actor.mdp

    def read(t: float, state: Array) -> tuple[Array, Array, Array, Array]:
        shift = state[:-3].reshape(mdp.shape)
        policy = actor.policy(shift)
        true_q, gap = actor.truth(policy)
        answer = critic(t, policy.copy(), true_q.copy())
        q = mdp.as_table(answer, f"the critic's answer at t = {t:g}")
        return shift, q, actor.measure(policy, mdp.exists * (q - true_q), gap), policy

    def field(start: float, end: float, t: float, state: Array) -> Array:
        inside = min(max(t, np.nextafter(start, end)), np.nextafter(end, start)) if t else t
        _, q, measured, policy = read(inside, state)
        return np.concatenate([(mdp.exists * advantage(policy, q)).ravel(), measured])

    # Integrated over time, the gap and the error are in the units of the logits.
    size = np.abs(actor.optimum.centred.rewards).max() or 1.0
    tolerance = TOLERANCE * np.append(np.ones(mdp.rewards.size + 2), size)
    first = np.zeros(len(tolerance))

    def longest(t: float) -> float:
        return 2 * SHORTEST_PULSE * max(t, min(1, 1 / size))  # RK45 looks every half step

    def steps() -> Steps:
        start, state = 0.0, first
        for stop in stops:
            between = partial(field, start, stop)
            options = {"end": stop, "longest": longest, "atol": tolerance, "rtol": TOLERANCE}
            for end, path in scipy_method(RK45, between, **options)(start, state):
                yield end, path
            start, state = stop, path(stop)

    solution = integrate(steps(), first, times, lambda t, state: (*read(t, state)[:3], state[-3:]))
    return tuple(map(np.array, zip(*solution.outputs, strict=True)))
