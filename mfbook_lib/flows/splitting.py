"""Newton's method for one collocation step of the density, one axis at a time.

The stiff part of the equation is the hopping between cells, with G held still. Along one axis that
is a tridiagonal matrix L. In the plane, (I − zL₁)(I − zL₂) stands in for I − z(L₁ + L₂). This only
slows the iteration: its limit is the same.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg.lapack import zgttrf, zgttrs

from ..inputs import Array
from ..integrate.quadrature import NODES
from ..integrate.radau import MATRIX, shared_solver
from .finite_volumes import FiniteVolumes, bernoulli


def _diagonals(volumes: FiniteVolumes, height: Array) -> Array:
    """Return L along the last axis of Ψ, with its lines end to end: below, on and above."""
    rise, rates = np.diff(height), np.zeros((2, *height.shape))
    rates[..., :-1] = volumes.hop_rate * bernoulli(np.array([rise, -rise]))
    up, down = rates.reshape(2, -1)
    return np.array([up, -up - np.roll(down, 1), down])


def split_newton(volumes: FiniteVolumes, start: Array, size: float) -> Iterator[Array]:
    """Yield ever better masses at the nodes of a step of the given size from `start`."""
    potential = volumes.potential(volumes.coefficients(start))
    bands = [_diagonals(volumes, height) for height in volumes.lines(potential)]

    def factor(z: complex) -> Callable[[Array], Array]:
        scaled = [-z * band for band in bands]
        parts = [zgttrf(below[:-1], 1 + on, above[:-1])[:5] for below, on, above in scaled]

        def along_each_axis(right: Array) -> Array:
            for part in parts:
                right = zgttrs(*part, right)[0].reshape(volumes.grid.shape).T.ravel()
            return right

        return along_each_axis

    solve = shared_solver(size, factor)
    masses = start + solve(size * NODES[:, None] * volumes.field(start))
    while True:
        yield masses
        masses = masses + solve(start + size * MATRIX @ volumes.field(masses) - masses)
