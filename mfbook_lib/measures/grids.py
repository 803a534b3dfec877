"""Densities on a regular grid in one or two dimensions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import rel_entr

from .. import inputs
from ..frozen import Frozen
from ..inputs import Array
from ..masses import softmax
from .clouds import distribution_function, quantile_pieces

MAX_CELLS = 256**2


@dataclass(frozen=True)
class Grid:
    """The cube [−bound, bound]^dimension, cut into `cells` equal parts along each axis.

    The dimension is 1 or 2, and there are at most 256² cells in all.

    >>> import mfbook_lib as mf
    >>> mf.Grid(4.0, 16).axis[:3]
    array([-3.75, -3.25, -2.75])
    """

    bound: float
    cells: int
    dimension: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "bound", inputs.positive("bound", self.bound))
        object.__setattr__(self, "cells", inputs.count("cells", self.cells, least=4))
        object.__setattr__(self, "dimension", inputs.count("dimension", self.dimension))
        if self.dimension > 2:
            raise ValueError(f"dimension must be 1 or 2 for a grid, not {self.dimension}")
        inputs.at_most("cells", "cells", self.cells**self.dimension, MAX_CELLS)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an array with an entry for each cell."""
        return (self.cells,) * self.dimension

    @property
    def spacing(self) -> float:
        """The width Δ of a cell."""
        return 2 * self.bound / self.cells

    @cached_property
    def axis(self) -> Array:
        """The centres of the cells along one axis."""
        return (np.arange(self.cells) - (self.cells - 1) / 2) * self.spacing

    @cached_property
    def points(self) -> Array:
        """The centres of all cells, as rows, in the order of `masses.ravel()`."""
        mesh = np.meshgrid(*[self.axis] * self.dimension, indexing="ij")
        return np.stack(mesh, axis=-1).reshape(-1, self.dimension)

    @cached_property
    def edges(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The indices (i, j) of each pair of neighbouring cells, with i < j."""
        index = np.arange(len(self.points)).reshape(self.shape)
        sides = [np.moveaxis(index, k, 0) for k in range(self.dimension)]
        return (
            np.concatenate([side[:-1].ravel() for side in sides]),
            np.concatenate([side[1:].ravel() for side in sides]),
        )

    @cached_property
    def rim(self) -> NDArray[np.bool_]:
        """Which cells touch the boundary."""
        return np.abs(self.points).max(axis=1) > self.bound - self.spacing


class Density(Frozen):
    """A probability measure with the mass `masses[i]`, or `masses[i, j]`, spread over each cell."""

    def __init__(self, grid: Grid, masses: ArrayLike) -> None:
        inputs.instance("grid", grid, Grid)
        self.grid = grid
        self.masses = inputs.probabilities("masses", masses, grid.shape)

    def __repr__(self) -> str:
        return f"Density({self.grid})"

    @classmethod
    def gaussian(cls, grid: Grid, mean: ArrayLike, deviation: float) -> "Density":
        """Return N(mean, deviation²·I) on the grid, which must hold it and resolve it."""
        inputs.instance("grid", grid, Grid)
        centre = inputs.array("mean", mean)
        if centre.ndim:
            centre = inputs.array("mean", centre, (grid.dimension,))
        deviation = inputs.positive("deviation", deviation)
        if np.abs(centre).max() + 4 * deviation > grid.bound:
            raise ValueError(
                f"mean ± 4 deviations must lie within the grid's bound, {grid.bound:g}"
            )
        if deviation < 0.8 * grid.spacing:
            raise ValueError(f"deviation is too small for cells of width {grid.spacing:g}")
        exponent = -((grid.points - centre) ** 2).sum(axis=1) / (2 * deviation**2)
        return cls(grid, softmax(exponent).reshape(grid.shape))

    @property
    def values(self) -> Array:
        """The height of the density in each cell."""
        return self.masses / self.grid.spacing**self.grid.dimension

    @property
    def mean(self) -> Array:
        """The mean of θ."""
        return self.masses.ravel() @ self.grid.points

    def sample(self, size: int, *, seed: int) -> Array:
        """Return `size` independent draws, as rows."""
        rng, size = inputs.generator(seed), inputs.count("size", size)
        inputs.at_most("size", "draws", size, inputs.MAX_KEPT // 4)
        masses = self.masses.ravel()
        centres = self.grid.points[rng.choice(len(masses), size, p=masses / masses.sum())]
        return centres + self.grid.spacing * rng.uniform(-0.5, 0.5, centres.shape)

    def distance(self, other: "Density") -> float:
        """Return W₂ to another density on the line, by inverting both distribution functions.

        Treating each cell as an atom would not do. Moving a mass ε by one cell costs Δ√ε, so
        a measured rate of convergence would come out halved.
        """
        levels, mine, theirs = self._quantiles(other)
        low, high = mine - theirs
        return float(np.sqrt((levels[1] - levels[0]) @ (low**2 + low * high + high**2) / 3))

    def geodesic(self, other: "Density", fraction: float) -> "Density":
        """Return the density at `fraction` of the way to another on the same line, in W₂."""
        levels, mine, theirs = self._quantiles(other)
        self._require_same_grid(other)
        places = mine + inputs.fraction("fraction", fraction) * (theirs - mine)
        walls = np.linspace(-self.grid.bound, self.grid.bound, self.grid.cells + 1)
        return Density(self.grid, np.diff(np.interp(walls, places.T.ravel(), levels.T.ravel())))

    def divergence(self, other: "Density") -> float:
        """Return KL(self ‖ other), for two densities on one grid."""
        self._require_same_grid(other)
        return float(rel_entr(self.masses, other.masses).sum())

    def _require_same_grid(self, other: "Density") -> None:
        inputs.instance("other", other, Density)
        if other.grid != self.grid:
            raise ValueError(f"other must be on {self.grid}, not on {other.grid}")

    def _quantiles(self, other: "Density") -> tuple[Array, Array, Array]:
        """Return the levels between which both quantile functions are linear, and their values."""
        inputs.instance("other", other, Density)
        if self.grid.dimension != 1 or other.grid.dimension != 1:
            raise ValueError(
                "other: transport between densities needs dimension 1; in dimension 2, compare "
                "objectives, or two runs of particles that share their noise"
            )
        ends, i, j = quantile_pieces(self.masses, other.masses)
        levels = np.stack([ends[:-1], ends[1:]])
        return levels, self._quantile(i, levels), other._quantile(j, levels)

    def _quantile(self, cell: NDArray[np.intp], level: Array) -> Array:
        total = np.append(0.0, distribution_function(self.masses))
        fraction = (level - total[cell]) / (total[cell + 1] - total[cell])
        return self.grid.axis[cell] + self.grid.spacing * (fraction - 0.5)
