"""The Langevin policy flow as interacting particles: the McKean–Vlasov equation of Leahy et al."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import ROUNDING, Array
from ..integrate import (
    BrownianPath,
    Scheme,
    Steps,
    adaptive_steps,
    exponential_heun,
    gradient_flow,
    in_agreement,
    integrate,
    simulate,
)
from ..integrate.driver import MAX_STEPS
from ..integrate.steps import steps_before
from .objective import LangevinProblem

REMEDY = ", or give a larger tolerance or a step of your own"
NOISY_LEVELS, QUIET_LEVELS = 11, 4  # solvers of rising accuracy, of which the last is near rounding
LONGEST_STEP = 5  # in units of 1/pull: a longer one is unstable


@dataclass(frozen=True, eq=False, repr=False)
class LangevinRun:
    """A path of clouds, with its inputs. Arrays have time as their first index.

    `values` is F(h), the objective without the entropy of ν. `cloud` is the last cloud, and
    `particles[t, i, :]` are all of them if kept. `dissipated` is ∫₀ᵗ E|∇G|², known only when σ = 0.
    `step` is the one that was given, if any, and `steps` is how many were taken.
    """

    problem: LangevinProblem
    initial_particles: Array
    seed: int
    step: float | None
    steps: int
    tolerance: float
    scheme: Scheme
    times: Array
    logits: Array
    policies: Array
    values: Array
    cloud: Array
    particles: Array | None
    dissipated: Array | None

    def __repr__(self) -> str:
        return f"LangevinRun({len(self.times)} outputs to t = {self.times[-1]:g})"


def langevin_flow(
    problem: LangevinProblem,
    particles: ArrayLike,
    times: ArrayLike,
    *,
    seed: int,
    tolerance: float = 1e-4,
    step: float | None = None,
    scheme: Scheme = exponential_heun,
    keep_particles: bool = False,
) -> LangevinRun:
    """Solve dθ = (∇G(ν_t, θ) − (σ²/2)∇U(θ)) dt + σ dW, with the cloud in place of ν_t.

    The steps adapt, so that the policies are within `tolerance` of the exact ones for this cloud
    and this path of W. The path depends only on the seed and the shape of the cloud. So two such
    runs share their noise, which is the synchronous coupling.

    With a `step`, the `scheme` takes steps of that size instead, and its error is not controlled.
    Runs then share their noise if they also have the same step. `scheme=mf.euler_maruyama` is noisy
    gradient ascent, (5) of Leahy et al.
    """
    inputs.instance("problem", problem, LangevinProblem)
    first = inputs.cloud("particles", particles, problem.neuron.dimension)
    times, seed = inputs.output_times(times), inputs.count("seed", seed, least=0)
    tolerance = inputs.positive("tolerance", tolerance)
    if not callable(scheme):
        raise ValueError(f"scheme must be mf.exponential_heun or mf.euler_maruyama, not {scheme!r}")
    if step is None and scheme is not exponential_heun:
        raise ValueError("step is needed: a scheme of your choice takes steps of a fixed size")
    problem.check_width(len(first))
    inputs.keepable(len(times), 2 * problem.mdp.rewards.size)
    if keep_particles:
        inputs.keepable(len(times), first.size, "keep_particles")
    logits: list[Array] = []
    kept: deque[Array] = deque(maxlen=None if keep_particles else 1)

    def observe(t: float, cloud: Array) -> None:
        logits.append(problem.cloud_logits(cloud))
        kept.append(cloud)

    dissipated = None
    if step is not None:
        step = inputs.positive("step", step)
        for t, cloud in zip(
            times, _fixed_steps(problem, first, times, seed, step, scheme), strict=True
        ):
            observe(t, cloud)
        steps = steps_before(times, step)[-1]
    elif problem.noise > 0:
        solver = noisy_steps(problem, first, seed, tolerance, times[-1])
        steps = integrate(solver, first, times, observe).steps
    else:
        dissipated, steps = _without_noise(problem, first, times, tolerance, observe)
    values = problem.values(np.array(logits))
    return LangevinRun(
        problem=problem,
        initial_particles=first,
        seed=seed,
        step=step,
        steps=steps,
        tolerance=tolerance,
        scheme=scheme,
        times=times,
        logits=np.array(logits),
        policies=values.policy,
        values=np.array(values.value),
        cloud=kept[-1],
        particles=np.array(kept) if keep_particles else None,
        dissipated=dissipated,
    )


def _fixed_steps(
    problem: LangevinProblem, first: Array, times: Array, seed: int, step: float, scheme: Scheme
) -> Iterator[Array]:
    # The noise has a stream of its own, in case the cloud was drawn with the same seed.
    rng = inputs.generator(seed).spawn(1)[0]

    def advance(cloud: Array, size: float, draws: Array) -> Array:
        return scheme(problem.drift, cloud, size, problem.pull, problem.noise, draws)

    return simulate(advance, first, times, step, lambda: rng.standard_normal(first.shape))


def noisy_steps(
    problem: LangevinProblem, first: Array, seed: int, tolerance: float, horizon: float
) -> Steps:
    """Return steps of controlled error, for a cloud or for a stack of clouds with one noise."""
    least = int(min(horizon * problem.pull / LONGEST_STEP, 1e18))
    inputs.at_most("times", "steps, at the least,", least, MAX_STEPS)
    neuron, width = problem.neuron, first.shape[-2]
    brownian = BrownianPath(seed, first.shape[-2:])
    # The most that the logits change when every particle moves by 1.
    reach = neuron.steepness * np.abs(neuron.outputs).max()

    def drift(cloud: Array) -> Array:
        return problem.drift(cloud) - problem.pull * cloud

    def error(level: int, start: Array, one: Array, other: Array) -> float:
        """Return the difference of two clouds, as a multiple of what a step may leave."""
        in_logits = np.abs(problem.cloud_logits(one) - problem.cloud_logits(other)).max()
        # The errors of single particles cancel in the logits, but we do not count on all of that.
        in_particles = np.sqrt(np.mean((one - other) ** 2, axis=-2).max() / min(width, 1000))
        absolute = (in_logits + reach * in_particles) / (3 * tolerance / 8**level)
        # Near an unstable point the motion itself is below any tolerance, and must still be right.
        motion = np.linalg.norm(other - start) / 2 / 4**level + ROUNDING * np.linalg.norm(start)
        return max(absolute, np.linalg.norm(one - other) / (motion or 1.0))

    def solver(level: int) -> Steps:
        return adaptive_steps(drift, first, problem.noise, brownian, partial(error, level))

    def policy(cloud: Array) -> Array:
        return problem.policy(problem.cloud_logits(cloud))

    return in_agreement(solver, NOISY_LEVELS, policy, tolerance, remedy=REMEDY)


def _without_noise(
    problem: LangevinProblem,
    first: Array,
    times: Array,
    tolerance: float,
    observe: Callable[[float, Array], None],
) -> tuple[Array, int]:
    """Solve θ̇ = ∇G. Return ∫₀ᵗ E|∇G|², which is the last entry of the state, and the steps."""
    start = np.append(first, 0.0)

    def cloud(state: Array) -> Array:
        return state[:-1].reshape(first.shape)

    def field(t: float, state: Array) -> Array:
        velocity = problem.drift(cloud(state))
        return np.append(velocity, np.vdot(velocity, velocity) / len(first))

    def solver(level: int) -> Steps:
        allowed = tolerance / 100 ** (level + 2)
        return gradient_flow(field, start, allowed, times[-1], settles=problem.temperature > 0)

    def policy(state: Array) -> Array:
        return problem.policy(problem.cloud_logits(cloud(state)))

    def output(t: float, state: Array) -> float:
        observe(t, cloud(state))
        return float(state[-1])

    steps = in_agreement(solver, QUIET_LEVELS, policy, tolerance, remedy=REMEDY)
    solution = integrate(steps, start, times, output)
    return np.array(solution.outputs), solution.steps
