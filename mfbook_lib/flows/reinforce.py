"""Noisy gradient ascent, (5) of Leahy et al., with the gradient estimated from episodes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..integrate import euler_maruyama, iterate
from ..masses import log
from ..mdp.sampling import choose, next_pairs
from .objective import LangevinProblem

MAX_SCORES = 50_000_000  # episodes times pairs, held at once


def _episodes(
    problem: LangevinProblem, logits: Array, count: int, rng: np.random.Generator
) -> Array:
    """Return an estimate of ∂F/∂h from each of `count` episodes, for each of a stack of logits.

    An episode goes on with probability γ, which does the discounting. Each reward is credited to
    the sum of the scores ∂ log π(a|s)/∂h so far. That is, each score earns the whole return less
    what was paid before it, so that a step touches only the row of its own state.
    """
    mdp, policies = problem.mdp, problem.policy(logits)
    inputs.at_most("episodes", "table entries", logits.size * count, MAX_SCORES)
    owner = np.repeat(np.arange(len(logits)), count)
    scores, too_early = np.zeros((2, len(owner), *mdp.shape))
    paid, chosen = np.zeros(len(owner)), np.eye(mdp.shape[1])
    alive, s = np.arange(len(owner)), choose(mdp.initial, rng.random(len(owner)))
    a = choose(policies[owner, s], rng.random(len(owner)))
    while len(alive):
        row = policies[owner[alive], s]
        score = chosen[a] - row
        scores[alive, s] += score
        too_early[alive, s] += score * paid[alive, None]
        surprise = log(row[np.arange(len(a)), a] / mdp.reference[s, a])
        paid[alive] += mdp.rewards[s, a] - problem.temperature * surprise
        on = rng.random(len(alive)) < mdp.discount
        alive = alive[on]
        s, a = next_pairs(mdp, policies, owner[alive], s[on], a[on], rng.random((len(alive), 2)))
    return (scores * paid[:, None, None] - too_early).reshape(len(logits), count, *mdp.shape)


def reinforce(problem: LangevinProblem, logits: ArrayLike, episodes: int, *, seed: int) -> Array:
    """Return REINFORCE's estimates[episode, s, a], whose mean is `problem.gradient(logits)`."""
    inputs.instance("problem", problem, LangevinProblem)
    table = problem.mdp.as_table(logits, "logits")
    return _episodes(
        problem, table[None], inputs.count("episodes", episodes), inputs.generator(seed)
    )[0]


@dataclass(frozen=True, eq=False, repr=False)
class AscentRun:
    """Independent runs of the algorithm. Arrays are indexed [run, time, ...]; `values` is F."""

    problem: LangevinProblem
    times: Array
    step: float
    logits: Array
    policies: Array
    values: Array

    def __repr__(self) -> str:
        return f"AscentRun({len(self.values)} runs to t = {self.times[-1]:g})"


def noisy_gradient_ascent(
    problem: LangevinProblem,
    particles: ArrayLike,
    times: ArrayLike,
    *,
    step: float,
    seed: int,
    episodes: int | None = None,
    substeps: int = 1,
) -> AscentRun:
    """Run (5) of Leahy et al. from each of the clouds particles[run, i, :], or from a single one.

    Each step estimates the gradient from so many `episodes`, or uses the exact one for None. Time
    t is iteration ⌊t/step⌋. The Brownian path depends only on the seed, the total number of
    particles, and step/`substeps`, the spacing at which it is drawn. So runs can share it.
    """
    inputs.instance("problem", problem, LangevinProblem)
    clouds, dimension = inputs.array("particles", particles), problem.neuron.dimension
    if clouds.ndim < 3:
        clouds = inputs.cloud("particles", clouds, dimension)[None]
    clouds = inputs.array("particles", clouds, ("runs", "width", dimension))
    times, step = inputs.output_times(times), inputs.positive("step", step)
    count = None if episodes is None else inputs.count("episodes", episodes)
    substeps = inputs.count("substeps", substeps)
    problem.check_width(len(clouds) * clouds.shape[1])
    inputs.at_most("substeps", "random numbers a step", substeps * clouds.size, inputs.MAX_KEPT)
    inputs.keepable(len(times), 2 * len(clouds) * problem.mdp.rewards.size)
    brownian, rollouts = inputs.generator(seed).spawn(2)

    def gradient(logits: Array) -> Array:
        if count is None:
            return problem.gradient(logits)
        return _episodes(problem, logits, count, rollouts).mean(axis=1)

    def update(state: Array, k: int) -> Array:
        draws = brownian.standard_normal((substeps, *state.shape)).sum(axis=0) / substeps**0.5
        return euler_maruyama(
            lambda x: problem.drift(x, gradient), state, step, problem.pull, problem.noise, draws
        )

    logits = [problem.cloud_logits(x) for x in iterate(update, clouds, times, step)]
    values = np.transpose([problem.values(h).value for h in logits])
    stacked = np.stack(logits, axis=1)
    return AscentRun(problem, times, step, stacked, problem.policy(stacked), values)
