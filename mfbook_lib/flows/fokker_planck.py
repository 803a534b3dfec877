"""The Langevin policy flow as a density: the Fokker–Planck equation, (4) of Leahy et al."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..integrate import Solution, Steps, in_agreement, integrate, radau_method, until_rest
from ..measures import Density, Grid
from ..measures.regridding import is_smooth, regrid
from .extrapolation import ACCURACY, extrapolate
from .finite_volumes import RIM_MASS, FiniteVolumes
from .objective import LangevinProblem
from .splitting import split_newton

TOLERANCE = 1e-3  # for a polynomial's last term, as a share of the way that its step goes
LEVELS = 4  # of that tolerance, each thirty times tighter, for a flow that passes an unstable point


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
            volumes, self.initial_density.masses.ravel(), self.times, integrand=integrand
        ).integrals[:, 0]

    def __repr__(self) -> str:
        return f"FokkerPlanckRun({len(self.times)} outputs to t = {self.times[-1]:g})"


def _solve(
    volumes: FiniteVolumes,
    masses: Array,
    times: Array,
    observe: Callable[[float, Array], Array] = lambda t, masses: masses,
    integrand: Callable[[Array], Array] | None = None,
) -> Solution:
    """Solve on one grid, with errors measured in χ², which bounds both means and W₂.

    The tolerance shrinks with the motion, so the last approach to the limit has the same relative
    accuracy as the start.
    """

    def tolerance(level: int, start: Array, guess: Array) -> Array:
        root = np.sqrt(np.maximum(np.abs(start), np.abs(guess[-1])) + 1e-12)
        motion, least = np.linalg.norm((guess[-1] - start) / root), 1e-12 if level else 1e-8
        return root * (TOLERANCE / 30**level * motion + least)

    speed = np.linalg.norm(volumes.field(masses) / np.sqrt(np.abs(masses) + 1e-12))
    first_step = 0.1 / float(speed + volumes.problem.pull)

    def solver(level: int) -> Steps:
        newton = partial(split_newton, volumes)
        return radau_method(newton, partial(tolerance, level), lambda t: 0.03, first_step)(
            0, masses
        )

    def policy(state: Array) -> Array:
        return volumes.problem.policy(volumes.logits(state))

    def in_doubt(state: Array) -> bool:
        return volumes.feedback(state) > 1

    steps = in_agreement(solver, LEVELS, policy, ACCURACY / 4, in_doubt=in_doubt)
    # In the plane, splitting limits the step even when nothing moves.
    steps = until_rest(steps, times[-1])
    return integrate(steps, masses, times, observe, integrand=integrand)


def fokker_planck_flow(
    problem: LangevinProblem, density: Density, times: ArrayLike
) -> FokkerPlanckRun:
    """Solve ∂ν/∂t = −∇·(ν(∇G − (σ²/2)∇U)) + (σ²/2)Δν from a density: (4) of Leahy et al.

    The policies are right to 1e-4, for which finer grids than the density's are used if needed.
    `problem.grid()` is a good grid. One that is too small to hold the flow is refused.

    Where the first masses vary smoothly they are read as samples of a smooth density, which is how
    `Density.gaussian` makes them. Elsewhere each is spread evenly over its cell.
    """
    inputs.instance("problem", problem, LangevinProblem)
    inputs.instance("density", density, Density)
    problem.check_grid("density", density.grid)
    times, grid = inputs.output_times(times), density.grid
    if grid.cells < 16:
        raise ValueError(f"density needs a grid of at least 16 cells a side, not {grid.cells}")
    inputs.keepable(len(times), 4 * density.masses.size + 2 * problem.mdp.rewards.size)
    # Grids may agree at one time by accident, so they are also compared just before the end. The
    # earlier times are for finding the steepest drift.
    watched = np.union1d(times, times[-1] * np.array([0.03, 0.06, 0.12, 0.25, 0.5, 0.72, 0.85]))
    asked, due = watched.searchsorted(times), np.isin(watched, times) | (watched > 0.7 * times[-1])

    def on_other(cells: int) -> Array:
        volumes = FiniteVolumes(problem, Grid(grid.bound, cells, grid.dimension))
        start = regrid(density, volumes.grid)
        return np.array(_solve(volumes, start, watched, lambda t, x: volumes.logits(x)).outputs)

    own = FiniteVolumes(problem, grid)
    path = np.array(_solve(own, density.masses.ravel(), watched).outputs)
    at_rim = path[path[:, grid.rim].sum(axis=1) > RIM_MASS]
    if any(own.leaks(masses) for masses in (*at_rim, path[-1])):
        raise ValueError(f"density: the flow presses on the grid's bound, {grid.bound:g}; widen it")
    first = own.logits(path) if is_smooth(density) else on_other(grid.cells)
    logits = extrapolate(problem, grid, first, on_other, due)[asked]
    values = problem.values(logits)
    densities = [own.density(path[k]) for k in asked]
    return FokkerPlanckRun(
        problem=problem,
        initial_density=density,
        times=times,
        densities=densities,
        objectives=np.array([problem.objective(each) for each in densities]),
        logits=logits,
        policies=values.policy,
        values=np.array(values.value),
    )
