"""The Fokker–Planck operator on a grid, with the flux of Scharfetter and Gummel.

The flux keeps mass and positivity, makes J increase exactly, and vanishes at the Gibbs measure.
"""

import numpy as np
from scipy import sparse

from ..inputs import Array
from ..masses import softmax
from ..measures import Density, Grid
from .objective import LangevinProblem

RIM_MASS = 1e-6  # the most that a Gibbs measure may put in the cells at the boundary


class FiniteVolumes:
    """A problem on a grid with no flux through its boundary. Masses are flat arrays here."""

    def __init__(self, problem: LangevinProblem, grid: Grid) -> None:
        if problem.noise == 0:
            raise ValueError("problem has noise 0, and a grid needs noise > 0: use langevin_flow")
        self.problem, self.grid = problem, grid
        self.activations = problem.neuron.activations(grid.points)
        self.confining = problem.potential(grid)
        self.hop_rate = problem.diffusion / grid.spacing**2

    def logits(self, masses: Array) -> Array:
        """Return h_ν."""
        return self.problem.neuron.logits(masses @ self.activations)

    def coefficients(self, masses: Array) -> Array:
        """Return the c for which G(ν, θ) = activations(θ)·c."""
        return self.problem.neuron.coefficients(self.problem.gradient(self.logits(masses)))

    def potential(self, coefficients: Array) -> Array:
        """Return Ψ = U − 2G/σ². The measure ∝ e^{−Ψ} is where ν would settle if G stood still."""
        return self.confining - self.activations @ coefficients / self.problem.diffusion

    def hops(self, masses: Array) -> tuple[Array, Array, Array]:
        """Return, for each edge (i, j), the rates from i to j and from j to i, and Ψⱼ − Ψᵢ."""
        potential = self.potential(self.coefficients(masses))
        i, j = self.grid.edges
        rise = potential[j] - potential[i]
        rise[rise == 0] = 1e-300  # so that z/(eᶻ − 1) is 1 there
        up = self.hop_rate * rise / np.expm1(np.minimum(rise, 700))
        return up, up + self.hop_rate * rise, rise

    def field(self, t: float, masses: Array) -> Array:
        """Return the rate of change of each cell's mass."""
        (i, j), (up, down, _) = self.grid.edges, self.hops(masses)
        flux = up * masses[i] - down * masses[j]
        return np.bincount(j, flux, len(masses)) - np.bincount(i, flux, len(masses))

    def generator(self, t: float, masses: Array) -> sparse.csc_array:
        """Return the sparse matrix of `field` with G held still, which is its stiff part."""
        (i, j), (up, down, _) = self.grid.edges, self.hops(masses)
        places = np.concatenate([j, i, i, j]), np.concatenate([i, i, j, j])
        return sparse.csc_array((np.concatenate([up, -up, down, -down]), places))

    def band(self, t: float, masses: Array) -> Array:
        """Return `generator` on a line, as its three diagonals in the layout of LAPACK."""
        up, down, _ = self.hops(masses)
        above, below = np.append(0, down), np.append(up, 0)
        return np.array([above, -above - below, below])

    def dissipation(self, masses: Array) -> float:
        """Return dJ/dt as a sum over edges, none of whose terms is negative."""
        masses = np.maximum(masses, 1e-15)
        (i, j), (up, down, rise) = self.grid.edges, self.hops(masses)
        logs = np.log(masses)
        return (
            self.problem.diffusion
            * (up * masses[i] - down * masses[j])
            @ (logs[i] - logs[j] - rise)
        )

    def leaks(self, masses: Array) -> bool:
        """Say whether the flow presses mass against the boundary, so that the grid is too small."""
        settled = softmax(-self.potential(self.coefficients(masses)))
        return bool(settled[self.grid.rim].sum() > RIM_MASS)

    def density(self, masses: Array) -> Density:
        """Return the masses as a density, without the solver's tiny negative errors."""
        masses = np.maximum(masses, 0)
        return Density(self.grid, (masses / masses.sum()).reshape(self.grid.shape))
