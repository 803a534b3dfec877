"""Each size limit, tried at the limit and just past it: `python -m benchmarks.limits`.

Every trial has a process of its own, under a cap on memory and on time. With no argument this
rewrites docs/limits.md. Words, such as `critic`, choose the rows to print.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import mfbook_lib as mf

from .harness import write_results

PAGE = Path(__file__).parents[1] / "docs" / "limits.md"
GIGABYTES, SECONDS = 4, 900
CHAIN, SLOPE = mf.examples.chain(), mf.examples.slope()
normal = np.random.default_rng(0).standard_normal


def uniform_mdp(states: int, actions: int) -> Any:
    table = np.broadcast_to(1 / states, (states, actions, states))
    return mf.MDP(table, normal((states, actions)), 0.9)


def critic_on(mdp: Any, width: int) -> Any:
    return mf.Critic.initial(mdp, width, scale=100, amplitude=4, seed=0)


def problem_on(mdp: Any, neuron: Any) -> Any:
    return mf.LangevinProblem(mdp, neuron, temperature=0.1, noise=1, confinement=4)


def transitions(states: int) -> Any:
    return mf.replicator_flow(uniform_mdp(states, 6), [1])


def critic_pairs(pairs: int) -> Any:
    mdp = uniform_mdp(pairs // 4, 4)
    return mf.actor_critic_flow(mdp, critic_on(mdp, 128), [1], timescale=1e4)


def critic_width(mdp: Any, width: int) -> Any:
    return mf.actor_critic_flow(mdp, critic_on(mdp, width), [0.1], timescale=100)


def restarts(width: int) -> Any:
    return mf.actor_critic_flow(CHAIN, critic_on(CHAIN, width), [0.1], timescale=10, restart_at=0.3)


def kept_critics(outputs: int) -> Any:
    times = np.linspace(0, 1, outputs)
    critic = critic_on(CHAIN, 2500)
    return mf.actor_critic_flow(CHAIN, critic, times, timescale=1, keep_particles=True)


def particles(problem: Any, width: int) -> Any:
    return mf.langevin_flow(problem, normal((width, problem.neuron.dimension)), [0.1], seed=0)


def on_default_neuron(width: int) -> Any:
    mdp = uniform_mdp(17, 4)
    return particles(problem_on(mdp, mf.TanhNeuron.default(mdp)), width)


def on_many_features(width: int) -> Any:
    neuron = mf.TanhNeuron(normal((100, 4, 1)), np.ones((100, 4)))
    return particles(problem_on(uniform_mdp(100, 4), neuron), width)


def kept_particles(outputs: int) -> Any:
    times = np.linspace(0, 0.1, outputs)
    return mf.langevin_flow(SLOPE, normal(100_000), times, seed=0, step=0.01, keep_particles=True)


def grid_cells(cells: int) -> Any:
    problem = mf.examples.slope(1.0, dimension=2)
    return mf.fokker_planck_flow(problem, problem.prior(mf.Grid(4, cells, 2)), [0.1])


def grid_activations(features: int) -> Any:
    neuron = mf.TanhNeuron(normal((1, features, 2)) / 3, np.ones((1, features)))
    problem = problem_on(uniform_mdp(1, features), neuron)
    return mf.gibbs_measure(problem, grid=mf.Grid(4, 256, 2))


def sampled_seeds(seeds: int) -> Any:
    critic = critic_on(CHAIN, 8)
    return mf.sampled_actor_critic(CHAIN, critic, [0.1], timescale=1, step=0.01, seeds=range(seeds))


def output_times(outputs: int) -> Any:
    return mf.replicator_flow(uniform_mdp(10, 100), np.linspace(0, 1, outputs))


def episodes(count: int) -> Any:
    return mf.reinforce(SLOPE, np.zeros((2, 2)), count, seed=0)


def fixed_steps(steps: int) -> Any:
    return mf.langevin_flow(
        SLOPE, [0], [steps / 128], seed=0, step=1 / 128, scheme=mf.euler_maruyama
    )


def tilting(pairs: int) -> Any:
    mdp = uniform_mdp(pairs // 2, 2)
    return mf.Representation.by_tilting(mdp.with_rewards(np.abs(mdp.rewards)))


def policies(count: int) -> Any:
    stack = np.broadcast_to(CHAIN.reference, (count, 3, 2))
    return mf.theorems.soft_optimality(CHAIN, stack, temperature=1)


# What is counted, the largest size that is allowed, the next size, and the job.
LIMITS: list[tuple[str, int, int, Callable[[int], Any]]] = [
    ("States, with 6 actions", 2886, 2887, transitions),
    ("Pairs, for a neural critic", 4000, 4004, critic_pairs),
    ("Pairs, in `compare`", 1000, 1004, lambda n: mf.compare(uniform_mdp(n // 4, 4), 1)),
    ("Pairs, for a representation by tilting", 200, 202, tilting),
    ("A critic's width, on 6 pairs", 400_000, 400_002, partial(critic_width, CHAIN)),
    ("A critic's width, on 68 pairs", 28_984, 28_986, partial(critic_width, uniform_mdp(17, 4))),
    ("A critic's width, with restarts", 8192, 8194, restarts),
    ("Kept critics, of width 2,500", 10_000, 10_001, kept_critics),
    ("Points, for exact transport", 8192, 8193, lambda n: mf.wasserstein(*normal((2, n, 2)))),
    ("Particles, on the line", 2_000_000, 2_000_001, partial(particles, SLOPE)),
    ("Particles, in dimension 68", 53_333, 53_334, on_default_neuron),
    ("Particles, with 400 features", 95_238, 95_239, on_many_features),
    ("Kept clouds, of 100,000 particles", 1000, 1001, kept_particles),
    ("Cells a side, in the plane", 256, 257, grid_cells),
    ("Features, on 256² cells", 381, 382, grid_activations),
    ("Draws from a density", 25_000_000, 25_000_001, partial(SLOPE.prior().sample, seed=0)),
    ("Output times, on 1,000 pairs", 33_333, 33_334, output_times),
    ("Seeds of the sampled actor-critic", 50_000, 50_001, sampled_seeds),
    ("Episodes, on 4 pairs", 12_500_000, 12_500_001, episodes),
    ("Fixed steps", 10_000_000, 10_000_001, fixed_steps),
    ("Nodes of a rule", 10_000, 10_001, partial(mf.Rule.interval, 0, 1)),
    ("Policies, in `soft_optimality`", 100_000, 100_001, policies),
    ("Runs of a sweep", 1_000_000, 1_000_001, lambda n: mf.sweep(lambda x: x, x=range(n))),
]


def _trial(row: int, size: int) -> tuple[str, float, float]:
    resource.setrlimit(resource.RLIMIT_AS, (GIGABYTES * 10**9,) * 2)
    start, outcome = time.process_time(), "ran"
    try:
        LIMITS[row][-1](size)
    except ValueError as error:
        if "limit" not in str(error):
            raise
        outcome = "refused"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return outcome, time.process_time() - start, peak


def trial(row: int, size: int) -> str:
    """Return what became of one job, in a process of its own."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            outcome, seconds, peak = pool.apply_async(_trial, (row, size)).get(SECONDS)
        except (MemoryError, multiprocessing.TimeoutError) as error:
            return f"**{type(error).__name__}**"
    return f"{outcome}: {seconds:.{2 if seconds < 1 else 0}f} s, {peak:.1f} GB"


def main(words: list[str]) -> None:
    lines = ["", "| What is counted | Limit | At the limit | Just past it |", "|---|---|---|---|"]
    for row, (what, limit, past, _) in enumerate(LIMITS):
        if not words or any(word in what for word in words):
            lines.append(f"| {what} | {limit:,} | {trial(row, limit)} | {trial(row, past)} |")
            print(lines[-1], flush=True)
    if not words:
        write_results(PAGE, "\n".join(lines) + "\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
