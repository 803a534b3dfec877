"""The Wasserstein semigradient flow, for a fixed policy and coupled to the actor."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853

from .. import inputs
from ..inputs import Array
from ..integrate import explicit_or_stiff, integrate, radau_method, scipy_method
from ..integrate.driver import Method
from ..mdp import MDP
from ..mdp.values import policy_values
from ..measures import wasserstein
from ..networks import Critic
from .actor import Actor, ActorRun
from .newton import newton
from .restart import Restart
from .semigradient import Semigradient, Weighting

MAX_PAIRS = 4000
MANY_PAIRS = 100  # beyond this, explicit steps can be the cheaper ones
TOLERANCE = 3e-3  # for a polynomial's last term; its error is a hundred times less
EXPLICIT_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class ActorCriticRun(ActorRun):
    """An `ActorRun` with a neural critic: `critic` is the last; `particles[t, i, :]` if kept."""

    initial_critic: Critic
    timescale: float
    restart_at: float | None
    weighting: Weighting | None
    actor_moves: bool
    critic: Critic
    restart_times: Array
    particles: Array | None
    steps: int

    def clouds(self) -> Array:
        """Return `particles`, or raise if they were not kept."""
        if self.particles is None:
            raise ValueError("run has no particles: pass keep_particles=True to the flow")
        return self.particles

    def distances(self) -> Array:
        """Return αW₂(ρ_t, ρ₀) at each output time, exactly, from the run's own first cloud."""
        first = self.initial_critic
        return first.scale * np.array([wasserstein(x, first.particles) for x in self.clouds()])

    def kernel_drift(self) -> Array:
        """Return ‖K_t − K₀‖/‖K₀‖ at each output time: how far the critic's features have moved."""
        first = self.initial_critic.kernel(self.mdp)
        changes = [self.critic.moved_to(x).kernel(self.mdp) - first for x in self.clouds()]
        return np.linalg.norm(changes, axis=(1, 2)) / np.linalg.norm(first)


def actor_critic_flow(
    mdp: MDP,
    critic: Critic,
    times: ArrayLike,
    *,
    timescale: float,
    restart_at: float | None = None,
    initial_policy: ArrayLike | None = None,
    base: ArrayLike | None = None,
    weighting: Weighting | None = None,
    keep_particles: bool = False,
) -> ActorCriticRun:
    """Solve MF-TD and MF-PPO together: (3.5) and (3.7) of Zhang et al., at finite width.

    `timescale` is η. When αW₂ from the first cloud reaches `restart_at`, the critic goes back to
    that cloud and the actor stays. `base[s, a]` is φ₀. `weighting` replaces the Φ^π of (4.8) by
    a law on pairs, or by a function from the policy to one.
    """
    actor = Actor(mdp, initial_policy, base, "initial_policy")
    return _run(actor, critic, times, timescale, restart_at, weighting, keep_particles, True)


def td_flow(
    mdp: MDP,
    critic: Critic,
    policy: ArrayLike,
    times: ArrayLike,
    *,
    timescale: float = 1.0,
    restart_at: float | None = None,
    base: ArrayLike | None = None,
    weighting: Weighting | None = None,
    keep_particles: bool = False,
) -> ActorCriticRun:
    """Solve MF-TD, (3.5) of Zhang et al., for a fixed policy. See `actor_critic_flow`."""
    actor = Actor(mdp, policy, base, "policy")
    return _run(actor, critic, times, timescale, restart_at, weighting, keep_particles, False)


def _method(system: Semigradient, size: float) -> Method:
    """Return collocation, mixed with explicit steps for many pairs. `size` is a reward's."""
    mdp, pairs, width = system.mdp, len(system.x), len(system.first)
    # In these units the length of an error is a mean over particles plus a sum over logits, so
    # that width does not dilute the actor's error.
    units = np.repeat([size * width**0.5, 0.2], [system.first.size, pairs])
    # What Newton's method leaves undone matters at both extremes. A slow critic remembers it and
    # feeds it to the actor. A fast one lags the truth by only 1/speed, which it must not hide.
    speed = system.rate / size
    share = max(0.01 * min(1, speed * (1 - mdp.discount) / pairs, 3e4 / speed), 1e-5)
    tolerance = TOLERANCE * units
    stiff = partial(radau_method, partial(newton, system), lambda *_: tolerance, share)
    if pairs <= MANY_PAIRS:
        return stiff(min(10 / system.rate, 1 / size))

    def explicit(first_step: float | None) -> Method:
        atol = EXPLICIT_TOLERANCE * units / len(units) ** 0.5
        return scipy_method(DOP853, system.field, atol=atol, rtol=1e-11, first_step=first_step)

    # A stiff step also factors matrices. An activation costs as much as its inputs and 30 more.
    cost = 3 + pairs**2 / (6 * width * (system.x.shape[1] + 30))
    return explicit_or_stiff(explicit, stiff, cost)


def _run(
    actor: Actor,
    critic: Critic,
    times: ArrayLike,
    timescale: float,
    restart_at: float | None,
    weighting: Weighting | None,
    keep_particles: bool,
    actor_moves: bool,
) -> ActorCriticRun:
    inputs.instance("critic", critic, Critic)
    times, timescale = inputs.output_times(times), inputs.positive("timescale", timescale)
    inputs.at_most("mdp", "pairs for a neural critic", actor.mdp.rewards.size, MAX_PAIRS)
    system = Semigradient(actor, critic, timescale, weighting, float(actor_moves))
    restart = None
    if restart_at is not None:
        restart_at = inputs.positive("restart_at", restart_at)
        restart = Restart(system, critic.scale, restart_at)

    def measure(q: Array, shifts: Array) -> Array:
        return actor.measure(policy_values(actor.mdp, actor.policy(shifts)), q)

    def integrand(states: Array) -> Array:
        return measure(*system.read(states)[1:])

    def observe(t: float, state: Array) -> tuple[Array, ...]:
        _, q, shift = system.read(state)
        return shift.copy(), q, system.particles(state) if keep_particles else np.empty(0)

    mdp = actor.mdp
    size = max(np.abs(mdp.rewards).max(), (1 - mdp.discount) * np.abs(critic.q(mdp)).max())
    size = max(size, 1e-10 * system.gain)  # Q is rounded at a fraction of αB_β
    solution = integrate(
        _method(system, size),
        np.zeros(critic.particles.size + mdp.rewards.size),
        times,
        observe,
        integrand=integrand,
        negligible=1e-5 * size,
        event=restart,
    )
    shifts, q, particles = map(np.array, zip(*solution.outputs, strict=True))
    return ActorCriticRun(
        **actor.record(times, shifts, q, measure(q, shifts), solution.integrals),
        initial_critic=critic,
        timescale=timescale,
        restart_at=restart_at,
        weighting=weighting,
        actor_moves=actor_moves,
        critic=critic.moved_to(system.particles(solution.state)),
        restart_times=solution.event_times,
        particles=particles if keep_particles else None,
        steps=solution.steps,
    )
