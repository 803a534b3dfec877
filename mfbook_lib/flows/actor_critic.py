"""The Wasserstein semigradient flow, for a fixed policy and coupled to the actor."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..integrate import integrate
from ..mdp import MDP
from ..mdp.values import policy_values
from ..measures import wasserstein
from ..networks import Critic
from .actor import Actor, ActorRun
from .restart import Restart
from .semigradient import Semigradient, Weighting
from .stepping import stepping

MAX_PAIRS = 4000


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
        kernels = (self.critic.moved_to(x).kernel(self.mdp) for x in self.clouds())
        return np.array([np.linalg.norm(k - first) for k in kernels]) / np.linalg.norm(first)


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
        stepping(system, size, times[-1]),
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
