"""The Wasserstein semigradient flow, for a fixed policy and coupled to the actor."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..integrate import explicit_or_stiff, integrate
from ..mdp import MDP
from ..mdp.values import policy_values
from ..measures import wasserstein
from ..networks import Critic
from .actor import Actor, ActorRun
from .restart import Restart
from .semigradient import Semigradient, Weighting

MAX_PAIRS = 4000
TOLERANCE = 1e-5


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


def _tolerance(system: Semigradient, critic: Critic) -> Array:
    """Return the error that one step may make in each entry of the state."""
    mdp, moving = system.mdp, critic.particles.size
    size = max(np.abs(mdp.rewards).max(), (1 - mdp.discount) * np.abs(critic.q(mdp)).max())
    size = max(size, 1e-10 * system.gain)  # Q is rounded at a fraction of αB_β
    # A slow critic remembers the solver's errors and feeds them to the actor, while a fast one
    # forgets them. But a very fast one lags by only 1/speed, which those errors must not hide.
    speed = system.rate / size
    slowest = speed * (1 - mdp.discount) / mdp.rewards.size
    factor = min(np.clip(slowest / 100, 0.5, 5), max(1, 1e5 / speed))
    # The solvers control a root mean square over the state. These weights make it a mean over
    # particles plus a sum over logits, so that width does not dilute the actor's error.
    weights = np.repeat([size * critic.width**0.5, 1.0], [moving, mdp.rewards.size])
    return factor * TOLERANCE * weights / len(weights) ** 0.5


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

    def measure(states: Array) -> Array:
        _, q, policy = system.read(states)
        return actor.measure(policy_values(actor.mdp, policy), q)

    def observe(t: float, state: Array) -> tuple[Array, ...]:
        _, q, policy = system.read(state)
        particles = system.particles(state) if keep_particles else np.empty(0)
        measured = actor.measure(policy_values(actor.mdp, policy), q)
        return system.split(state)[1].copy(), q, measured, particles

    moving, pairs = critic.particles.size, actor.mdp.rewards.size
    # A stiff step also builds and factors a matrix with a row for each pair.
    cost = 0.5 + pairs / 400 + pairs**2 / (4000 * critic.width)
    method = explicit_or_stiff(
        system.field, system.linearise, _tolerance(system, critic), cost=cost
    )
    solution = integrate(
        method, np.zeros(moving + pairs), times, observe, integrand=measure, event=restart
    )
    shifts, q, measured, particles = map(np.array, zip(*solution.outputs, strict=True))
    return ActorCriticRun(
        **actor.record(times, shifts, q, measured, solution.integrals),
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
