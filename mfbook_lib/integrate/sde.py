"""Fixed-step schemes for dθ = (drift(θ) − aθ) dt + σ dW, where drift sees the whole cloud."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import exprel

from .. import inputs
from ..inputs import Array

MAX_STEPS = 10_000_000

Drift = Callable[[Array], Array]
# (drift, particles, step, a, σ, standard normal draws) -> particles
Scheme = Callable[[Drift, Array, float, float, float, Array], Array]


def euler_maruyama(
    drift: Drift, particles: Array, step: float, pull: float, noise: float, draws: Array
) -> Array:
    """Take a step of order 1. This is noisy gradient ascent, (5) of Leahy et al."""
    if pull * step >= 2:
        raise ValueError(f"step must be below {2 / pull:g}, or Euler–Maruyama is unstable")
    return particles + step * (drift(particles) - pull * particles) + noise * step**0.5 * draws


def exponential_heun(
    drift: Drift, particles: Array, step: float, pull: float, noise: float, draws: Array
) -> Array:
    """Take a step of weak order 2, in which the linear pull and the noise are exact."""
    z = pull * step
    first = drift(particles)
    spread = noise * np.sqrt(step * exprel(-2 * z))
    guess = np.exp(-z) * particles + step * exprel(-z) * first + spread * draws
    weight = (1 - exprel(-z)) / z if z > 1e-6 else 0.5  # (e⁻ᶻ − 1 + z)/z²
    return guess + step * weight * (drift(guess) - first)


def simulate(
    advance: Callable[[Array, float, Array], Array],
    state: Array,
    times: Array,
    step: float,
    draw: Callable[[], Array],
) -> Iterator[Array]:
    """Yield the state at each time, moving it by `advance(state, step, draw())`.

    The path stays on the multiples of `step`. A time between two of them is reached by a shorter
    step to the side, with the draws of the full one, so the output times never change the path.
    """
    taken, draws = 0, draw()
    for time, due in zip(times, steps_before(times, step), strict=True):
        for _ in range(taken, due):
            state, draws = advance(state, step, draws), draw()
        taken, rest = due, time - due * step
        output = advance(state, rest, draws) if rest > 1e-9 * step else state
        if not np.isfinite(output).all():
            raise RuntimeError(f"the simulation diverged before t = {time:g}")
        yield output


def steps_before(times: Array, step: float) -> list[int]:
    """Return how many whole steps fit into each time."""
    inputs.at_most("times", f"steps of {step:g}", int(min(times[-1] / step, 1e18)), MAX_STEPS)
    return np.floor(times / step + 1e-9).astype(int).tolist()


def iterate(
    update: Callable[[Array, int], Array], state: Array, times: Array, step: float
) -> Iterator[Array]:
    """Yield an algorithm's state at each time t, which is its state after ⌊t/step⌋ updates."""
    taken = 0
    for time, due in zip(times, steps_before(times, step), strict=True):
        for k in range(taken, due):
            state = update(state, k)
        taken = due
        if not np.isfinite(state).all():
            raise RuntimeError(f"the algorithm diverged before t = {time:g}: use a smaller step")
        yield state
