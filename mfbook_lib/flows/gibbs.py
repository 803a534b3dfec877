"""Stationary measures of the Langevin policy flow, found without following it, and their gap."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.integrate import LSODA
from scipy.sparse.linalg import LinearOperator, eigs, splu

from .. import inputs
from ..inputs import Array
from ..integrate import scipy_method
from ..masses import softmax
from ..measures import Density, Grid
from .finite_volumes import FiniteVolumes
from .objective import LangevinProblem

NUDGES = 8


@dataclass(frozen=True, eq=False, repr=False)
class GibbsMeasure:
    """A solution of ν ∝ exp(−U + 2G(ν, ·)/σ²), with its F as `value` and its J as `objective`.

    `gap` is the slowest rate at which the flow damps a small perturbation of it. A negative gap
    is the fastest rate at which one grows.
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


def _curvature(volumes: FiniteVolumes, masses: Array) -> Array:
    """Return (2/σ²)F'', as a matrix in the mean activations."""
    problem = volumes.problem
    directions = problem.neuron.logits(np.eye(volumes.activations.shape[1]))
    return problem.curvature(volumes.logits(masses), directions) / problem.diffusion


def _fixed_point(volumes: FiniteVolumes, coefficients: Array) -> Array:
    """Return the masses of a Gibbs measure, starting from the one whose G has these coefficients.

    The plain iteration c ← T(c) can oscillate for ever. Its damped limit ċ = T(c) − c increases
    J, so it settles. Newton's method then gives the last digits.
    """

    def masses(c: Array) -> Array:
        return softmax(-volumes.potential(c))

    def residual(t: float, c: Array) -> Array:
        return volumes.coefficients(masses(c)) - c

    def jacobian(t: float, c: Array) -> Array:
        p = masses(c)
        centred = volumes.activations - p @ volumes.activations
        return _curvature(volumes, p) @ (centred.T * p) @ centred - np.eye(len(c))

    def settled(c: Array, tolerance: float) -> bool:
        return bool(np.abs(residual(0, c)).max() <= tolerance * unit)

    unit = volumes.problem.diffusion  # the change in c that changes the density by a factor e
    method = scipy_method(LSODA, residual, jac=jacobian, rtol=1e-6, atol=1e-9 * unit)
    if not settled(coefficients, 1e-7):
        for t, path in method(0.0, coefficients, 1e6):
            if settled(coefficients := path(t), 1e-7):
                break
    for _ in range(3):
        step = np.linalg.lstsq(jacobian(0, coefficients), residual(0, coefficients), rcond=1e-12)[0]
        coefficients = coefficients - step
    if not settled(coefficients, 1e-7):
        raise RuntimeError("the search for a Gibbs measure did not converge")
    return masses(coefficients)


def _gap(volumes: FiniteVolumes, masses: Array) -> float:
    """Return the least eigenvalue of minus the linearised flow, on perturbations of zero mass.

    For a perturbation √ν·y that operator is S(I − VCVᵀ). S is the sparse, symmetric generator with
    G held still. The rest is the change in G: V holds the centred activations times √ν, and C is
    (2/σ²)F''. We invert it below its spectrum, by Woodbury's identity, and ask ARPACK for the top.
    """
    (i, j), (up, down, _) = volumes.grid.edges, volumes.hops(masses)
    link = -np.sqrt(up * down)
    places = np.concatenate([i, j, i, j]), np.concatenate([i, j, j, i])
    frozen = sparse.csc_array((np.concatenate([up, down, link, link]), places))
    root = np.sqrt(masses)
    right = root[:, None] * (volumes.activations - masses @ volumes.activations)
    left = frozen @ right @ _curvature(volumes, masses)
    floor = max(0.0, np.linalg.eigvals(right.T @ left).real.max())
    floor += volumes.problem.pull / 10
    shifted = frozen + floor * sparse.eye_array(len(masses), format="csc")
    factors = splu(shifted, permc_spec="MMD_AT_PLUS_A")  # the ordering for a symmetric matrix
    lifted = factors.solve(left)
    lifted = lifted @ np.linalg.inv(np.eye(left.shape[1]) - right.T @ lifted)

    def inverse(vector: Array) -> Array:
        y = factors.solve(vector - root * (root @ vector))
        return y + lifted @ (right.T @ y)

    operator = LinearOperator(frozen.shape, inverse, dtype=float)
    guess = inputs.generator(0).standard_normal(len(masses))
    top = eigs(operator, k=1, v0=guess, tol=1e-9, return_eigenvectors=False)[0]
    return float(1 / top.real - floor)


def _search(volumes: FiniteVolumes, start: Density | None) -> GibbsMeasure:
    problem, rng = volumes.problem, inputs.generator(0)
    logits = np.zeros(problem.mdp.shape) if start is None else problem.logits(start)
    coefficients = problem.neuron.coefficients(problem.gradient(logits))
    for _ in range(NUDGES):
        masses = _fixed_point(volumes, coefficients)
        gap = _gap(volumes, masses)
        if gap > 0 or start is not None:
            density, logits = volumes.density(masses), volumes.logits(masses)
            values, objective = problem.values(logits), problem.objective(density)
            return GibbsMeasure(
                problem, density, logits, values.policy, values.value, objective, gap
            )
        coefficients = volumes.coefficients(masses)
        coefficients += 0.1 * problem.diffusion * rng.standard_normal(len(coefficients))
    raise RuntimeError("every Gibbs measure that was found is unstable; try a start of your own")


def gibbs_measure(
    problem: LangevinProblem, *, grid: Grid | None = None, start: Density | None = None
) -> GibbsMeasure:
    """Return a measure that meets the first-order condition: Corollary 2.7 of Leahy et al.

    At small σ there can be several. With no `start` this returns a stable one, which need not be
    the best. With a `start` it returns the one that J climbs to from there, which may be a saddle.
    The grid is by default that of `start`, or else `problem.grid()`, widened as needed.
    """
    inputs.instance("problem", problem, LangevinProblem)
    if start is not None:
        inputs.instance("start", start, Density)
        problem.check_grid("start", start.grid)
        grid = grid or start.grid
    for candidate in [grid] if grid is not None else map(problem.grid, (8, 12, 18, 25)):
        problem.check_grid("grid", candidate)
        volumes = FiniteVolumes(problem, candidate)
        measure = _search(volumes, start)
        if not volumes.leaks(measure.density.masses.ravel()):
            return measure
    raise ValueError(f"grid: the Gibbs measure reaches the bound, {candidate.bound:g}; widen it")
