"""Moving a density from one grid to another."""

import numpy as np
from scipy import sparse

from ..inputs import Array
from .grids import Density, Grid

ROUGH = 0.5  # a third difference of the logarithm above this is an edge, and not a curve
GAUSS = 0.5 + np.array([-1, 1]) / 12**0.5  # two nodes in [0, 1] that integrate a cubic exactly


def lagrange(known: Array, wanted: Array) -> Array:
    """Return the weights that carry values at the `known` points to each `wanted` point."""
    return np.vander(wanted, len(known)) @ np.linalg.inv(np.vander(known))


def _parabolas(masses: Array) -> tuple[Array, Array, Array]:
    """Return where log(masses) is smooth along the last axis, and its slope and bend there."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(np.where(masses > 0, masses, 0))
        slopes = np.gradient(logs, axis=-1, edge_order=2)
        margins = [(0, 0)] * (masses.ndim - 1)
        bends = np.pad(np.diff(logs, 2), [*margins, (1, 1)], "edge")
        jerks = np.abs(np.pad(np.diff(logs, 3), [*margins, (2, 2)], "edge"))
    smooth = (jerks[..., 1:] < ROUGH) & (jerks[..., :-1] < ROUGH)
    return smooth, np.where(smooth, slopes, 0), np.where(smooth, bends, 0)


def is_smooth(density: Density) -> bool:
    """Say whether all but a trace of the mass lies where the density is smooth."""
    return all(m[~_parabolas(m)[0]].sum() < 1e-6 for m in (density.masses, density.masses.T))


def regrid(density: Density, grid: Grid) -> Array:
    """Return masses on another grid that give each smooth function the same mean, to order Δ⁴.

    First each old cell is filled in: its logarithm follows the parabola through its neighbours,
    which is exact for a Gaussian, or is flat at an edge. Then the mass at each point of it is
    shared among four new cells, by the transpose of cubic interpolation.
    """
    old = density.grid
    parts = int(np.ceil(old.spacing / grid.spacing))
    within = (np.arange(parts)[:, None] + GAUSS).ravel() / parts - 0.5
    offset = (np.add.outer(old.axis, old.spacing * within).ravel() - grid.axis[0]) / grid.spacing
    first = np.clip(np.floor(offset).astype(int) - 1, 0, grid.cells - 4)
    cells = (np.arange(len(offset)).repeat(4), (first[:, None] + range(4)).ravel())
    shares = sparse.csr_array(
        (lagrange(np.arange(4), offset - first).ravel(), cells), (len(offset), grid.cells)
    )

    filled = density.masses
    for _ in range(grid.dimension):
        _, slopes, bends = (x[..., None] for x in _parabolas(filled))
        filled = filled[..., None] * np.exp(slopes * within + bends * within**2 / 2)
        filled = filled.reshape(*filled.shape[:-2], -1).T
    for _ in range(grid.dimension):
        filled = (filled @ shares).T
    return filled.ravel() / filled.sum()
