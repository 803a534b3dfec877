"""Stationary measures of the Langevin policy flow, found without following it, and their gap."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import LSODA

from .. import inputs
from ..inputs import Array
from ..integrate import scipy_method
from ..measures import Density, Grid
from ..measures.grids import MAX_CELLS
from .finite_volumes import RIM_MASS, FiniteVolumes
from .objective import LangevinProblem
from .spectrum import least_gap, spectral_gap

NUDGES = 8  # tries at leaving an unstable measure
ACCURACY = 1e-4  # of the policy
GAP_CORRECTION = 0.03  # if the Δ² term of the gap is below this share, the rest is below 1%
DEPTH = 25  # where Ψ is this far above its least value, there is no mass to speak of
WIDENINGS = 12  # each by a half or more


@dataclass(frozen=True, eq=False, repr=False)
class GibbsMeasure:
    """A solution of ν ∝ exp(−U + 2G(ν, ·)/σ²), with its F as `value` and its J as `objective`.

    `gap` is the slowest rate at which the flow damps a small perturbation of it. A negative gap
    is the fastest rate at which one grows. It is right to 1%, down to 1e-13 of the rate of hopping
    between cells. A smaller one, as between two deep wells, is given that size and its true sign.
    """

    problem: LangevinProblem
    density: Density
    logits: Array
    policy: Array
    value: float
    objective: float
    gap: float

    @property
    def stable(self) -> bool:
        """Whether the flow returns to this measure from near it."""
        return self.gap > 0

    def __repr__(self) -> str:
        return f"GibbsMeasure(objective={self.objective:.4f}, gap={self.gap:.3f})"


def _fixed_point(volumes: FiniteVolumes, coefficients: Array) -> Array:
    """Return the masses of a Gibbs measure, starting from the one whose G has these coefficients.

    The plain iteration c ← T(c) can oscillate for ever. Its damped limit ċ = T(c) − c increases
    J, so it settles. Newton's method then gives the last digits.
    """

    def residual(t: float, c: Array) -> Array:
        return volumes.coefficients(volumes.settled(c)) - c

    def jacobian(t: float, c: Array) -> Array:
        masses = volumes.settled(c)
        return volumes.curvature(masses) @ volumes.covariance(masses) / unit - np.eye(len(c))

    def newton_step(c: Array) -> Array:
        return np.linalg.lstsq(jacobian(0, c), residual(0, c), rcond=1e-15)[0]

    def settled(c: Array, before: Array) -> bool:
        allowed = 1e-7 * unit + 1e-12 * np.abs(c).max()
        if np.abs(residual(0, c)).max() <= allowed:
            return True
        # Where T is steep, rounding keeps the residual large, and only Newton's step is small.
        has_stopped = np.abs(c - before).max() <= allowed
        return bool(has_stopped and np.abs(newton_step(c)).max() <= allowed / 100)

    unit = volumes.problem.diffusion  # the change in c that changes the density by a factor e
    method = scipy_method(LSODA, residual, end=1e6, jac=jacobian, rtol=1e-6, atol=1e-9 * unit)
    if not settled(coefficients, coefficients):
        for t, path in method(0.0, coefficients):
            before, coefficients = coefficients, path(t)
            if settled(coefficients, before):
                break
    for _ in range(3):
        coefficients = coefficients - newton_step(coefficients)
    if not settled(coefficients, coefficients):
        raise RuntimeError("the search for a Gibbs measure did not converge; try more noise")
    return volumes.settled(coefficients)


def _search(volumes: FiniteVolumes, start: Density | None) -> Array:
    """Return the masses of a Gibbs measure, which with no `start` is a stable one."""
    problem, rng = volumes.problem, inputs.generator(0)
    logits = np.zeros(problem.mdp.shape) if start is None else problem.logits(start)
    coefficients = problem.neuron.coefficients(problem.gradient(logits))
    for _ in range(NUDGES):
        masses = _fixed_point(volumes, coefficients)
        if start is not None or volumes.feedback(masses) < 1:
            return masses
        coefficients = volumes.coefficients(masses)
        coefficients += 0.1 * problem.diffusion * rng.standard_normal(len(coefficients))
    raise RuntimeError("every Gibbs measure that was found is unstable; try a start of your own")


def _bound_needed(volumes: FiniteVolumes, masses: Array) -> float:
    """Return the grid's own bound if it holds the measure, and otherwise a wider one.

    An empty rim is not enough, since Ψ can have a deeper well further out. But |G| ≤ Σ|c|, so past
    some radius the confinement wins. We look at Ψ on ever wider grids, up to there.
    """
    problem, grid, c = volumes.problem, volumes.grid, volumes.coefficients(masses)
    least = volumes.potential(c).min()
    radius = np.sqrt(
        2 * (np.abs(c).sum() / problem.diffusion + least + DEPTH) / problem.confinement
    )
    needed = 1.5 * grid.bound if masses[grid.rim].sum() > RIM_MASS else grid.bound
    bound = grid.bound
    while bound < radius:
        bound *= 2
        wider = FiniteVolumes(
            problem, Grid(bound, 4096 if grid.dimension == 1 else 96, grid.dimension)
        )
        potential, distances = wider.potential(c), np.abs(wider.grid.points).max(axis=1)
        outside = distances > grid.bound
        if potential[outside].min() < least - np.log(RIM_MASS):
            least = min(least, potential.min())
            needed = max(needed, 1.5 * grid.bound, 1.1 * distances[potential < least + DEPTH].max())
    return float(needed)


def _on_cells(volumes: FiniteVolumes, masses: Array, cells: int) -> tuple[FiniteVolumes, Array]:
    """Return the same Gibbs measure, solved again with another number of cells."""
    other = FiniteVolumes(volumes.problem, replace(volumes.grid, cells=cells))
    return other, _fixed_point(other, volumes.coefficients(masses))


def _policy(volumes: FiniteVolumes, masses: Array) -> Array:
    return volumes.problem.policy(volumes.logits(masses))


def _resolve(volumes: FiniteVolumes, masses: Array) -> tuple[FiniteVolumes, Array, float]:
    """Refine the grid until half the cells give the same policy and gap. Return the gap too."""
    most = _most_cells(volumes.grid)
    while True:
        coarse = _on_cells(volumes, masses, max(4, volumes.grid.cells // 2 - 1))
        gap = spectral_gap(volumes, masses)
        # The policy's error falls faster than any power of Δ, and the gap's like Δ².
        change = np.abs(_policy(volumes, masses) - _policy(*coarse)).max()
        if change <= ACCURACY and volumes.grid.cells >= 16:
            ratio = volumes.grid.cells / coarse[0].grid.cells
            error = (spectral_gap(*coarse) - gap) / (ratio**2 - 1)
            if abs(error) <= GAP_CORRECTION * abs(gap):
                return volumes, masses, gap - error
            if abs(error) <= 3 * least_gap(volumes):
                return volumes, masses, gap
        if volumes.grid.cells == most:
            raise RuntimeError(
                f"the Gibbs measure is too narrow for {most} cells a side: at so low a noise, use "
                "langevin_flow"
            )
        volumes, masses = _on_cells(volumes, masses, min(2 * volumes.grid.cells, most))


def _most_cells(grid: Grid) -> int:
    return round(MAX_CELLS ** (1 / grid.dimension))


def gibbs_measure(
    problem: LangevinProblem, *, grid: Grid | None = None, start: Density | None = None
) -> GibbsMeasure:
    """Return a measure that meets the first-order condition: Corollary 2.7 of Leahy et al.

    At small σ there can be several. With no `start` this returns a stable one, which need not be
    the best. With a `start` it returns the one that J climbs to from there, which may be a saddle.

    The policy is right to 1e-4. The grid is `problem.grid()`, widened and refined as needed. Your
    own `grid`, or else that of `start`, is kept, and is refused if it is too small or too coarse.
    """
    inputs.instance("problem", problem, LangevinProblem)
    if start is not None:
        inputs.instance("start", start, Density)
        problem.check_grid("start", start.grid)
        grid = grid or start.grid
    candidate = problem.grid() if grid is None else grid
    problem.check_grid("grid", candidate)
    for _ in range(WIDENINGS):
        volumes = FiniteVolumes(problem, candidate)
        masses = _search(volumes, start)
        bound = _bound_needed(volumes, masses)
        if bound == candidate.bound or grid is not None:
            break
        cells = 2 * round(bound / candidate.spacing)
        candidate = Grid(bound, min(cells, _most_cells(candidate)), candidate.dimension)
    if bound > volumes.grid.bound:
        raise ValueError(
            f"grid: the Gibbs measure reaches past the bound, {volumes.grid.bound:g}; widen it to "
            f"{bound:.3g} or more"
        )
    fine, fine_masses, gap = _resolve(volumes, masses)
    if grid is None:
        volumes, masses = fine, fine_masses
    elif (error := np.abs(_policy(volumes, masses) - _policy(fine, fine_masses)).max()) > ACCURACY:
        raise ValueError(
            f"grid: {grid.cells} cells are too few, and put the policy off by {error:.1g}; "
            f"take {fine.grid.cells}"
        )
    density, logits = volumes.density(masses), volumes.logits(masses)
    values, objective = problem.values(logits), problem.objective(density)
    return GibbsMeasure(problem, density, logits, values.policy, values.value, objective, gap)
