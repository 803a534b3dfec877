"""Fixed-step schemes for dθ = (drift(θ) − aθ) dt + σ dW, where drift sees the whole cloud."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import exprel

from ..inputs import Array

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
    particles: Array,
    times: Array,
    step: float,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """Yield the cloud at each time, moving it by `advance(particles, step, draws)`.

    The path stays on the multiples of `step`. A time between two of them is reached by a shorter
    step to the side, with the draws of the full one, so the output times never change the path.
    """
    taken, draws = 0, rng.standard_normal(particles.shape)
    for time in times:
        while (taken + 1) * step <= time + 1e-9 * step:
            particles = advance(particles, step, draws)
            taken, draws = taken + 1, rng.standard_normal(particles.shape)
        rest = time - taken * step
        cloud = advance(particles, rest, draws) if rest > 1e-9 * step else particles
        if not np.isfinite(cloud).all():
            raise RuntimeError(f"the particles diverged before t = {time:g}")
        yield cloud
