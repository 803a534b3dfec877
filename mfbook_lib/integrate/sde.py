"""Fixed-step schemes for dθ = (drift(θ) − aθ) dt + σ dW, where drift sees the whole cloud."""

from collections.abc import Callable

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
