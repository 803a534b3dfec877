"""The Wasserstein semigradient flow, for a fixed policy and coupled to the actor."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..integrate import Steps, in_agreement, integrate, with_events
from ..mdp import MDP
from ..measures import wasserstein
from ..networks import Critic
from ..networks.critic import check_width
from .actor import Actor, ActorRun
from .restart import Restart
from .semigradient import Semigradient, Weighting
from .stepping import stepping

MAX_PAIRS = 4000
ACCURACY = 1e-4  # of the policies
LEVELS = 5  # of the solver's tolerance, of which the last is near rounding
NARROW = 16  # a critic of fewer neurons can wander chaotically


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
    mdp = actor.mdp
    check_width(mdp, critic.width, "critic")
    inputs.keepable(len(times), 3 * mdp.rewards.size)
    if keep_particles:
        inputs.keepable(len(times), critic.particles.size, "keep_particles")
    system = Semigradient(actor, critic, timescale, weighting, float(actor_moves))
    if restart_at is not None:
        restart_at = inputs.positive("restart_at", restart_at)

    def measure(q: Array, shifts: Array) -> Array:
        policy = actor.policy(shifts)
        true_q, gap = actor.truth(policy)
        return actor.measure(policy, q - true_q, gap)

    def integrand(states: Array) -> Array:
        return measure(*system.read(states)[1:])

    def observe(t: float, state: Array) -> tuple[Array, ...]:
        _, q, shift = system.read(state)
        return shift.copy(), q, system.particles(state) if keep_particles else np.empty(0)

    size = max(np.abs(mdp.rewards).max(), (1 - mdp.discount) * np.abs(critic.q(mdp)).max())
    size = max(size, 1e-10 * system.gain)  # Q is rounded at a fraction of αB_β
    start = np.zeros(critic.particles.size + mdp.rewards.size)
    restarts: dict[int, list[float]] = {0: []}  # the times that each level of accuracy has found

    def solver(level: int) -> Steps:
        method = stepping(system, size, level)
        restarts[level] = []
        if restart_at is None:
            return method(0.0, start)
        restart = Restart(system, critic.scale, restart_at)
        return with_events(method, start, restart, restarts[level], times[-1])

    def policy(state: Array) -> Array:
        return actor.policy(system.split(state)[1])

    def in_doubt(state: Array) -> bool:
        return actor_moves and (bool(restarts[0]) or not system.smooth or critic.width < NARROW)

    steps = in_agreement(solver, LEVELS, policy, ACCURACY, in_doubt=in_doubt)
    solution = integrate(steps, start, times, observe, integrand=integrand, negligible=1e-5 * size)
    shifts, q, particles = map(np.array, zip(*solution.outputs, strict=True))
    return ActorCriticRun(
        **actor.record(times, shifts, q, measure(q, shifts), solution.integrals),
        initial_critic=critic,
        timescale=timescale,
        restart_at=restart_at,
        weighting=weighting,
        actor_moves=actor_moves,
        critic=critic.moved_to(system.particles(solution.state)),
        restart_times=np.array([t for t in restarts[max(restarts)] if t < times[-1]]),
        particles=particles if keep_particles else None,
        steps=solution.steps,
    )
