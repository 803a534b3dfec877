"""The Langevin policy flow as a density: the Fokker–Planck equation, (4) of Leahy et al."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import BDF, LSODA, RK45
from scipy.interpolate import make_interp_spline

from .. import inputs
from ..inputs import Array
from ..integrate import Solution, integrate, scipy_method
from ..measures import Density, Grid
from ..measures.grids import MAX_CELLS
from .finite_volumes import FiniteVolumes
from .objective import LangevinProblem

TOLERANCE = 1e-7  # tight enough to follow W₂ to the limit over five decades
POLICY_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class FokkerPlanckRun:
    """A path of densities, with its inputs. Arrays have time as their first index.

    `densities` and `objectives` (J) are those of the grid, with an error of order Δ². `logits`,
    `policies` and `values` (F) have that error taken out, by extrapolation from other grids.
    """

    problem: LangevinProblem
    initial_density: Density
    times: Array
    densities: list[Density]
    objectives: Array
    logits: Array
    policies: Array
    values: Array

    @cached_property
    def dissipated(self) -> Array:
        """The integral of the dissipation from 0 to each time. It solves the flow again."""
        volumes = FiniteVolumes(self.problem, self.initial_density.grid)

        def integrand(stack: Array) -> Array:
            return np.array([[volumes.dissipation(masses)] for masses in stack])

        return _solve(
            volumes, self.initial_density.masses.ravel(), self.times, TOLERANCE, integrand
        ).integrals[:, 0]

    def __repr__(self) -> str:
        return f"FokkerPlanckRun({len(self.times)} outputs to t = {self.times[-1]:g})"


def _solve(
    volumes: FiniteVolumes,
    masses: Array,
    times: Array,
    tolerance: float,
    integrand: Callable[[Array], Array] | None = None,
) -> Solution:
    options: dict[str, Any] = {"rtol": tolerance, "atol": tolerance / len(masses)}
    if volumes.grid.dimension == 1:
        method = scipy_method(LSODA, volumes.field, jac=volumes.band, lband=1, uband=1, **options)
    else:  # in the plane an implicit step is dear, so first count what explicit ones would cost
        steps = -2 * volumes.generator(0, masses).diagonal().min() * times[-1] / 3
        solver, extra = (RK45, {}) if steps < 400 else (BDF, {"jac": volumes.generator})
        method = scipy_method(solver, volumes.field, **extra, **options)
    return integrate(method, masses, times, lambda t, state: state.copy(), integrand=integrand)


def _regrid(density: Density, grid: Grid) -> Array:
    """Return masses on another grid that give each smooth function the same mean, to order Δ⁴.

    The map is the transpose of cubic interpolation from the new cells to the old ones.
    """
    offset = (density.grid.axis - grid.axis[0]) / grid.spacing
    first = np.clip(np.floor(offset).astype(int) - 1, 0, grid.cells - 4)
    weights = make_interp_spline(range(4), np.eye(4))(offset - first)
    masses = density.masses
    for _ in range(grid.dimension):
        shared = np.zeros((grid.cells, *masses.shape[1:]))
        np.add.at(shared, first[:, None] + range(4), np.einsum("ik,i...->ik...", weights, masses))
        masses = shared.T
    return masses.ravel()


def _extrapolate(problem: LangevinProblem, density: Density, times: Array, logits: Array) -> Array:
    """Return the logits at Δ = 0, given those on the density's own grid.

    Their error is a series in Δ². We solve on coarser grids too, and add finer ones until a
    line through the two finest and a parabola through the three finest give the same policy.
    """
    grid, found = density.grid, {density.grid.cells: logits}

    def add(cells: int) -> None:
        volumes = FiniteVolumes(problem, Grid(grid.bound, cells, grid.dimension))
        solution = _solve(volumes, _regrid(density, volumes.grid), times, POLICY_TOLERANCE / 30)
        found[cells] = np.array([volumes.logits(masses) for masses in solution.outputs])

    def limit(count: int) -> Array:
        finest = sorted(found)[: -count - 1 : -1]
        squares = (grid.cells / np.array(finest)) ** 2
        return make_interp_spline(squares, [found[cells] for cells in finest], k=count - 1)(0.0)

    add(grid.cells // 2)
    if np.abs(problem.policy(limit(2)) - problem.policy(logits)).max() <= 5 * POLICY_TOLERANCE:
        return limit(2)  # the first term of the series is so small that the second cannot matter
    add(3 * grid.cells // 4)
    while np.abs(problem.policy(limit(3)) - problem.policy(limit(2))).max() > POLICY_TOLERANCE:
        if (cells := 3 * max(found) // 2) ** grid.dimension > MAX_CELLS:
            raise RuntimeError(
                f"the policy had not converged on a grid of {max(found)} cells a side"
            )
        add(cells)
    return limit(3)


def fokker_planck_flow(
    problem: LangevinProblem, density: Density, times: ArrayLike
) -> FokkerPlanckRun:
    """Solve ∂ν/∂t = −∇·(ν(∇G − (σ²/2)∇U)) + (σ²/2)Δν from a density: (4) of Leahy et al.

    The policies are right to 1e-4, for which finer grids than the density's are used if needed.
    `problem.grid()` is a good grid. One that is too small to hold the flow is refused.
    """
    inputs.instance("problem", problem, LangevinProblem)
    inputs.instance("density", density, Density)
    problem.check_grid("density", density.grid)
    times, grid = inputs.output_times(times), density.grid
    if grid.cells < 16:
        raise ValueError(f"density needs a grid of at least 16 cells a side, not {grid.cells}")
    fine = FiniteVolumes(problem, grid)
    solution = _solve(fine, density.masses.ravel(), times, TOLERANCE)
    if fine.leaks(solution.state):
        raise ValueError(f"density: the flow presses on the grid's bound, {grid.bound:g}; widen it")
    logits = _extrapolate(
        problem, density, times, np.array([fine.logits(m) for m in solution.outputs])
    )
    values = [problem.values(h) for h in logits]
    densities = [fine.density(m) for m in solution.outputs]
    return FokkerPlanckRun(
        problem=problem,
        initial_density=density,
        times=times,
        densities=densities,
        objectives=np.array([problem.objective(each) for each in densities]),
        logits=logits,
        policies=np.array([each.policy for each in values]),
        values=np.array([each.value for each in values]),
    )
