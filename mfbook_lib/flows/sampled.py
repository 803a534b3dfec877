"""The actor-critic that people really run: DF-TD and DF-PPO, (3.2) and (3.3) of Zhang et al."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..integrate import iterate
from ..mdp import MDP
from ..mdp.sampling import choose, next_pairs
from ..mdp.values import advantage
from ..networks import Critic, Tangent
from ..networks.critic import check_width
from .actor import Actor
from .restart import Watch
from .semigradient import td_error, weighting_rule

BLOCK = 256  # steps' worth of random numbers drawn at a time
MAX_SEEDS = 50_000  # whose blocks take 300 MB


@dataclass(frozen=True, eq=False, repr=False)
class SampledRun:
    """Runs of the algorithm. Arrays are indexed [seed, time, ...], and `restart_times` by seed."""

    mdp: MDP
    times: Array
    step: float
    policies: Array
    q: Array
    gaps: Array
    restart_times: list[list[float]]

    def __repr__(self) -> str:
        return f"SampledRun({len(self.gaps)} seeds to t = {self.times[-1]:g})"


def _first_clouds(mdp: MDP, critic: Critic | Sequence[Critic], runs: int) -> tuple[Critic, Array]:
    critics = list(critic) if isinstance(critic, Sequence) else [critic] * runs
    for each in critics:
        inputs.instance("critic", each, Critic)
    if (
        len(critics) != runs
        or len({(c.particles.shape, c.scale, c.amplitude) for c in critics}) > 1
    ):
        raise ValueError("critic must be one critic, or one for each seed, alike but for particles")
    check_width(mdp, runs * critics[0].width, "seeds times width")
    return critics[0], np.array([each.particles.T for each in critics], order="C").mT


def sampled_actor_critic(
    mdp: MDP,
    critic: Critic | Sequence[Critic],
    times: ArrayLike,
    *,
    timescale: float,
    step: float,
    seeds: Iterable[int],
    restart_at: float | None = None,
    initial_policy: ArrayLike | None = None,
    base: ArrayLike | None = None,
    expected: bool = False,
) -> SampledRun:
    """Run DF-TD and DF-PPO from one sampled transition a step, once for each seed.

    `step` is ε, the critic's step is ηε, and time t is iteration ⌊t/ε⌋. The pair is drawn from the
    weighting (4.8). With `expected`, the TD update is replaced by its mean. The seeds advance
    together, for speed, and a seed's result does not depend on the others. Other arguments are
    those of `actor_critic_flow`.
    """
    generators = [inputs.generator(s) for s in inputs.listed("seeds", seeds, MAX_SEEDS)]
    times, step = inputs.output_times(times), inputs.positive("step", step)
    actor, runs = Actor(mdp, initial_policy, base, "initial_policy"), np.arange(len(generators))
    inputs.keepable(len(times), 2 * len(runs) * mdp.rewards.size)
    model, first = _first_clouds(mdp, critic, len(runs))
    x, gain = model.tangent(mdp).x, model.scale * model.amplitude
    rate = step * inputs.positive("timescale", timescale) * model.amplitude / model.scale
    weights, watches = weighting_rule(mdp, actor.base, None), []
    if restart_at is not None:
        radius = inputs.positive("restart_at", restart_at) / model.scale
        watches = [Watch(cloud, radius) for cloud in first]
    uniforms = np.empty((len(runs), BLOCK, 3))
    restart_times: list[list[float]] = [[] for _ in runs]

    def read(state: Array) -> tuple[Array, Array, Tangent, Array]:
        particles = state[: first.size].reshape(first.mT.shape).mT  # as `Tangent` reads them
        tangent = Tangent(particles, x)
        q = gain * tangent.value.reshape(-1, *mdp.shape)
        return particles, state[first.size :].reshape(q.shape), tangent, q

    def sampled_pull(particles: Array, policy: Array, q: Array, k: int) -> Array:
        if k % BLOCK == 0:
            uniforms[:] = [rng.random((BLOCK, 3)) for rng in generators]
        draws = uniforms[:, k % BLOCK]
        pair = choose(weights(policy).reshape(len(runs), -1), draws[:, 0])
        s, a = np.divmod(pair, mdp.shape[1])
        after = next_pairs(mdp, policy, runs, s, a, draws[:, 1:])
        delta = q[runs, s, a] - mdp.rewards[s, a] - mdp.discount * q[runs, *after]
        return Tangent(particles, x[pair, None]).pull(delta[:, None])

    def update(state: Array, k: int) -> Array:
        particles, shift, tangent, q = read(state)
        policy = actor.policy(shift)
        if expected:
            pull = tangent.pull((weights(policy) * td_error(mdp, policy, q)).reshape(len(runs), -1))
        else:
            pull = sampled_pull(particles, policy, q, k)
        particles = particles - rate * pull
        if watches:  # only a cloud whose own particles have gone so far can have reached the radius
            away = (particles - first).mT.reshape(len(runs), -1)
            for i in np.flatnonzero(np.vecdot(away, away) >= model.width * radius**2):
                if watches[i].excess(particles[i]) >= 0 and watches[i].confirm(particles[i]):
                    particles[i] = first[i]
                    restart_times[i].append((k + 1) * step)
        return np.append(particles.mT, shift + step * advantage(policy, q))

    start = np.append(first.mT, np.zeros(len(runs) * mdp.rewards.size))
    outputs = [
        (actor.policy(out[1]), out[3]) for out in map(read, iterate(update, start, times, step))
    ]
    policies, q = (np.stack(each, axis=1) for each in zip(*outputs, strict=True))
    gaps = np.transpose([actor.optimum.gaps(policy) for policy, _ in outputs])
    return SampledRun(mdp, times, step, policies, mdp.as_q(q), gaps, restart_times)
