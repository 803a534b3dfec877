"""The logits of the Fokker–Planck flow at a cell width of zero, from solves on several grids."""

import itertools
from collections.abc import Callable

import numpy as np

from ..inputs import Array
from ..measures import Grid
from ..measures.grids import MAX_CELLS
from ..measures.regridding import lagrange
from .objective import LangevinProblem

ACCURACY = 1e-4  # in the policy


def extrapolate(
    problem: LangevinProblem, grid: Grid, logits: Array, solve: Callable[[int], Array], due: Array
) -> Array:
    """Return a path of logits at Δ = 0, given that on `grid`. `solve(cells)` gives it on others.

    The error is a series in Δ². We add grids until a line through the two finest and a parabola
    through the three finest give the same policy, at the times that are `due`.
    """
    # Grids that are coarser than five cells to the problem's length can agree by accident.
    main = min(round(10 * grid.bound / problem.length), round(MAX_CELLS ** (1 / grid.dimension)))
    found = {grid.cells: logits} if grid.cells >= 0.9 * main else {main: solve(main)}
    main = max(found)
    slopes = np.abs(problem.neuron.coefficients(problem.gradient(logits))).sum(axis=1)
    rise = slopes.max() * problem.neuron.steepness * 2 * grid.bound / problem.diffusion

    def limit(count: int) -> Array:
        finest = sorted(found)[: -count - 1 : -1]
        weights = lagrange((main / np.array(finest)) ** 2, np.zeros(1))[0]
        return np.tensordot(weights, [found[cells] for cells in finest], 1)

    def agree(first: Array, second: Array, tolerance: float) -> bool:
        # Where the drift is steep across one cell the error is of order Δ, and mostly hidden.
        tolerance = ACCURACY / 8 if rise / max(found) > 4 else tolerance
        return np.abs(problem.policy(first) - problem.policy(second))[due].max() <= tolerance

    found[main // 2] = solve(main // 2)
    if agree(limit(2), found[main], 5 * ACCURACY):
        return limit(2)  # the first term of the series is so small that the second cannot matter
    finer = (round(main * 0.75 * 2 ** (k / 2)) for k in itertools.count(2))
    for cells in itertools.chain([main // 3, 3 * main // 4], finer):
        if cells**grid.dimension > MAX_CELLS:
            break
        found[cells] = solve(cells)
        if agree(limit(3), limit(2), ACCURACY):
            return limit(3)
    raise RuntimeError(
        f"the policy had not converged on a grid of {max(found)} cells a side: at so low a noise, "
        "use langevin_flow"
    )
