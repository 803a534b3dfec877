"""The Langevin policy flow as a density: the Fokker–Planck equation, (4) of Leahy et al."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline

from .. import inputs
from ..inputs import Array
from ..integrate import Solution, integrate, radau_method
from ..measures import Density, Grid
from ..measures.grids import MAX_CELLS
from .finite_volumes import FiniteVolumes
from .objective import LangevinProblem
from .splitting import split_newton

TOLERANCE = 1e-3  # for a polynomial's last term, as a share of the way that its step goes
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
            return volumes.dissipation(stack)[:, None]

        return _solve(
            volumes, self.initial_density.masses.ravel(), self.times, integrand
        ).integrals[:, 0]

    def __repr__(self) -> str:
        return f"FokkerPlanckRun({len(self.times)} outputs to t = {self.times[-1]:g})"


def _solve(
    volumes: FiniteVolumes,
    masses: Array,
    times: Array,
    integrand: Callable[[Array], Array] | None = None,
) -> Solution:
    """Solve on one grid, with errors measured in χ², which bounds both means and W₂.

    The tolerance shrinks with the motion, so the last approach to the limit has the same relative
    accuracy as the start.
    """

    def tolerance(start: Array, guess: Array) -> Array:
        root = np.sqrt(np.maximum(np.abs(start), np.abs(guess[-1])) + 1e-12)
        return root * (TOLERANCE * np.linalg.norm((guess[-1] - start) / root) + 1e-8)

    speed = np.linalg.norm(volumes.field(masses) / np.sqrt(np.abs(masses) + 1e-12))
    first_step = 1 / float(speed + volumes.problem.pull)
    method = radau_method(partial(split_newton, volumes), tolerance, 0.03, first_step)
    return integrate(method, masses, times, lambda t, state: state, integrand=integrand)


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
        solution = _solve(volumes, _regrid(density, volumes.grid), times)
        found[cells] = np.array([volumes.logits(masses) for masses in solution.outputs])

    def limit(count: int) -> Array:
        finest = sorted(found)[: -count - 1 : -1]
        squares = (grid.cells / np.array(finest)) ** 2
        return make_interp_spline(squares, [found[cells] for cells in finest], k=count - 1)(0.0)

    add(grid.cells // 2)
    if np.abs(problem.policy(limit(2)) - problem.policy(logits)).max() <= 5 * POLICY_TOLERANCE:
        return limit(2)  # the first term of the series is so small that the second cannot matter
    finer = (round(grid.cells * 0.75 * 2 ** (k / 2)) for k in itertools.count(2))
    for cells in itertools.chain([grid.cells // 3, 3 * grid.cells // 4], finer):
        if cells**grid.dimension > MAX_CELLS:
            break
        add(cells)
        if np.abs(problem.policy(limit(3)) - problem.policy(limit(2))).max() <= POLICY_TOLERANCE:
            return limit(3)
    raise RuntimeError(f"the policy had not converged on a grid of {max(found)} cells a side")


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
    solution = _solve(fine, density.masses.ravel(), times)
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
