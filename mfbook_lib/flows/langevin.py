"""The Langevin policy flow as interacting particles: the McKean–Vlasov equation of Leahy et al."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853

from .. import inputs
from ..inputs import Array
from ..integrate import Scheme, exponential_heun, integrate, scipy_method, simulate
from .objective import LangevinProblem

STEP_FRACTION = 0.05  # of the fastest time scale; tests hold the bias of this step below 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class LangevinRun:
    """A path of clouds, with its inputs. Arrays have time as their first index.

    `values` is F(h), the objective without the entropy of ν. `cloud` is the last cloud, and
    `particles[t, i, :]` are all of them if kept. `dissipated` is ∫₀ᵗ E|∇G|², known only when σ = 0.
    """

    problem: LangevinProblem
    initial_particles: Array
    seed: int
    step: float | None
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


def _probes(problem: LangevinProblem, steepness: float) -> Array:
    """Return logits that the network may reach: at random, and uphill in F at a steady pace.

    The climbs matter when rewards are rare, since F is then flat at nearly all random logits.
    """
    neuron, rng = problem.neuron, inputs.generator(0)
    anywhere = neuron(2 / steepness * rng.standard_normal((24, neuron.dimension)))
    probes = [np.linspace(0, 1, 24)[:, None, None] ** 2 * anywhere]
    means, powers = np.zeros((2, len(neuron.directions))), [[0], [1]]
    for _ in range(20):  # one climb follows the gradient's signs, and one the gradient itself
        slope = neuron.coefficients(problem.gradient(neuron.logits(means)))
        slope /= np.abs(slope).max(axis=1, keepdims=True) + 1e-300
        means = (means + 0.05 * np.sign(slope.round(12)) * np.abs(slope) ** powers).clip(-1, 1)
        probes.append(neuron.logits(means))
    return np.concatenate(probes)


def default_step(problem: LangevinProblem) -> float:
    """Return a step that keeps the bias of exponential Heun in the policy below 1e-4.

    It depends on the problem alone, so that runs from different clouds can share their noise.
    The proven Lipschitz constants are far too large for this use when γ is near 1, so the drift's
    rate of change is measured instead.
    """
    neuron = problem.neuron
    steepness = neuron.steepness or 1.0
    slopes = np.moveaxis(neuron.outputs[..., None] * neuron.features, -1, 0)  # ∇f at θ = 0
    probes = _probes(problem, steepness)
    fastest = max(
        np.max(
            np.abs(neuron.coefficients(problem.gradient(logits))).sum(axis=1) * steepness**2
            + np.abs(np.linalg.eigvalsh(problem.curvature(logits, slopes))).max(axis=1)
        )
        for logits in np.array_split(
            probes, min(len(probes), 1 + slopes.size * len(probes[0]) // 9000)
        )
    )
    # The pull and the noise are exact. They count only as they move θ under the drift.
    rate = fastest + problem.diffusion * (problem.confinement + 2 * steepness**2) / 8
    # A power of two is the same on every machine, and so then is the noise.
    return 2.0 ** np.floor(np.log2(STEP_FRACTION / (rate or 1))).item()


def langevin_flow(
    problem: LangevinProblem,
    particles: ArrayLike,
    times: ArrayLike,
    *,
    seed: int,
    step: float | None = None,
    scheme: Scheme = exponential_heun,
    keep_particles: bool = False,
) -> LangevinRun:
    """Solve dθ = (∇G(ν_t, θ) − (σ²/2)∇U(θ)) dt + σ dW, with the cloud in place of ν_t.

    Two runs with the same seed, step and width share their noise: the synchronous coupling.
    `scheme=mf.euler_maruyama` is noisy gradient ascent, (5) of Leahy et al., and needs a `step`.
    With σ = 0 and no `step` the flow is an ODE, and is solved adaptively.
    """
    inputs.instance("problem", problem, LangevinProblem)
    first = inputs.cloud("particles", particles, problem.neuron.dimension)
    # The noise has a stream of its own, in case the cloud was drawn with the same seed.
    times, rng = inputs.output_times(times), inputs.generator(seed).spawn(1)[0]
    if not callable(scheme):
        raise ValueError(f"scheme must be mf.exponential_heun or mf.euler_maruyama, not {scheme!r}")
    if step is None and scheme is not exponential_heun:
        raise ValueError("step is needed: the default is accurate only for mf.exponential_heun")
    logits: list[Array] = []
    kept: deque[Array] = deque(maxlen=None if keep_particles else 1)

    def observe(cloud: Array) -> None:
        logits.append(problem.logits(cloud))
        kept.append(cloud)

    dissipated = None
    if step is None and problem.noise == 0:
        dissipated = _without_noise(problem, first, times, observe)
    else:
        step = default_step(problem) if step is None else inputs.positive("step", step)

        def advance(cloud: Array, size: float, draws: Array) -> Array:
            return scheme(problem.drift, cloud, size, problem.pull, problem.noise, draws)

        for cloud in simulate(
            advance, first, times, step, lambda: rng.standard_normal(first.shape)
        ):
            observe(cloud)
    values = [problem.values(h) for h in logits]
    return LangevinRun(
        problem=problem,
        initial_particles=first,
        seed=seed,
        step=step,
        scheme=scheme,
        times=times,
        logits=np.array(logits),
        policies=np.array([each.policy for each in values]),
        values=np.array([each.value for each in values]),
        cloud=kept[-1],
        particles=np.array(kept) if keep_particles else None,
        dissipated=dissipated,
    )


def _without_noise(
    problem: LangevinProblem, first: Array, times: Array, observe: Callable[[Array], None]
) -> Array:
    """Solve θ̇ = ∇G, and return ∫₀ᵗ E|∇G|², which is carried as the last entry of the state."""

    def field(t: float, state: Array) -> Array:
        velocity = problem.drift(state[:-1].reshape(first.shape))
        return np.append(velocity, np.vdot(velocity, velocity) / len(first))

    def output(t: float, state: Array) -> float:
        observe(state[:-1].reshape(first.shape))
        return float(state[-1])

    method = scipy_method(DOP853, field, atol=1e-10, rtol=1e-10)
    return np.array(integrate(method, np.append(first, 0.0), times, output).outputs)
