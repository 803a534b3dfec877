"""The Langevin flow on the slope: particles against JAX, and the grid against py-pde."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import diffrax
import jax
import jax.numpy as jnp
import lineax
import numpy as np
import pde

import mfbook_lib as mf

from .harness import Race, Trial, ladder, timed
from .laws import carry_law

WIDTH = 10_000
STEP_COUNTS = sorted({round(2 ** (k / 4)) for k in range(4, 44)})


def _table(xp: Any, problem: Any, logits: Any) -> Any:
    """Return ∂F/∂h for the slope, where the next state is the action."""
    mdp, log_policy = problem.mdp, logits - xp.log(xp.exp(logits).sum(axis=1, keepdims=True))
    policy, charged = (
        xp.exp(log_policy),
        mdp.rewards - problem.temperature * (log_policy + np.log(2)),
    )
    inverse = xp.linalg.inv(xp.eye(2) - mdp.discount * policy)
    v = inverse @ (policy * charged).sum(axis=1)
    return (mdp.initial @ inverse)[:, None] * policy * (charged + mdp.discount * v - v[:, None])


def _moments(nodes: Any, masses: Any) -> Any:
    """Return the two means whose bias is measured: the logit, and θ²."""
    return np.array([2 * np.tanh(nodes), nodes**2]) @ masses


def _shark(drift: Any, theta: Any, step: float, pull: float, noise: float, draws: Any) -> Any:
    """Take the step of diffrax's ShARK, from its tableau, so that its bias can be computed."""
    kick, area = noise * step**0.5 * draws[:, :1], noise * (step / 12) ** 0.5 * draws[:, 1:]
    first = drift(theta + area) - pull * (theta + area)
    middle = theta + area + 5 / 6 * (step * first + kick)
    return theta + step * (0.4 * first + 0.6 * (drift(middle) - pull * middle)) + kick


def _particle_races(noise: float, horizon: float) -> Iterator[Race]:
    problem = mf.examples.slope(noise)
    outputs, pull = problem.neuron.outputs, problem.pull
    start = mf.Density.gaussian(problem.grid(), -1, 0.3)
    truth = _moments(*carry_law(problem, mf.exponential_heun, -1, horizon / 1500, 1500))
    cloud = start.sample(WIDTH, seed=0)[:, 0]

    def drift(t: Any, theta: Any, _: Any = None) -> Any:
        active = jnp.tanh(theta)
        return (_table(jnp, problem, outputs * active.mean()) * outputs).sum() * (
            1 - active**2
        ) - pull * theta

    @jax.jit
    def euler(theta: Any, count: Any) -> Any:
        def step(k: Any, x: Any) -> Any:
            draws = jax.random.normal(jax.random.fold_in(jax.random.key(0), k), x.shape)
            return x + horizon / count * drift(0, x) + noise * jnp.sqrt(horizon / count) * draws

        return jax.lax.fori_loop(0, count, step, theta)

    @jax.jit
    def shark(theta: Any, count: Any) -> Any:
        path = diffrax.UnsafeBrownianPath(theta.shape, jax.random.key(0), diffrax.SpaceTimeLevyArea)
        scale = diffrax.ControlTerm(
            lambda *_: lineax.DiagonalLinearOperator(jnp.full(theta.shape, noise)), path
        )
        terms = diffrax.MultiTerm(diffrax.ODETerm(drift), scale)
        return diffrax.diffeqsolve(
            terms,
            diffrax.ShARK(),
            0.0,
            horizon,
            horizon / count,
            theta,
            adjoint=diffrax.ForwardMode(),
        ).ys[0]

    def library(theta: Any, count: int) -> Any:
        return mf.langevin_flow(problem, theta, [horizon], seed=0, step=horizon / count).cloud

    def adaptive() -> Trial:
        """Time the steps that adapt. Their error is along the path, which is the harder test."""

        def moments(tolerance: float) -> Any:
            end = mf.langevin_flow(problem, cloud, [horizon], seed=0, tolerance=tolerance).cloud
            return _moments(end[:, 0], np.full(WIDTH, 1 / WIDTH))

        exact = moments(1e-6)
        return timed("tolerance 1e-3", partial(moments, 1e-3), lambda m: np.abs(m - exact).max())

    def trial(solve: Callable[..., Any], scheme: Any, steps: int) -> Trial:
        law = carry_law(problem, scheme, -1, horizon / steps, steps, normals=1 + (scheme is _shark))
        bias = np.abs(_moments(*law) - truth).max()
        return timed(f"{steps} steps", lambda: np.asarray(solve(cloud, steps)), lambda _: bias)

    def search(solve: Callable[..., Any], scheme: Any) -> list[Trial]:
        """Double the steps until the bias is small enough, and then try the counts in between."""
        counts, trials = [n for n in STEP_COUNTS if pull * horizon < 2 * n], {}
        for k in range(0, len(counts), 4):
            trials[k] = trial(solve, scheme, counts[k])
            if trials[k].error <= 1e-3:
                trials |= {j: trial(solve, scheme, counts[j]) for j in range(max(0, k - 3), k)}
                break
        return list(trials.values())

    race, case = (
        partial(Race, "Langevin particles", accuracy=1e-3),
        f"σ = {noise:g}, T = {horizon:g}",
    )
    tuned = min(
        (t for t in search(library, mf.exponential_heun) if t.error <= 1e-3),
        key=lambda t: t.seconds,
    )
    plain, default = search(euler, mf.euler_maruyama), adaptive()
    yield race(case, "Euler–Maruyama in JAX", 2, ours=default, trials=plain)
    case += ", our step tuned too"
    yield race(case, "Euler–Maruyama in JAX", 2, ours=tuned, trials=plain)
    yield race(case, "diffrax's ShARK", None, ours=tuned, trials=search(shark, _shark))


def particles() -> Iterator[Race]:
    for noise, horizon in [(1.0, 0.5), (3.0, 0.1), (2.0, 1.0)]:
        yield from _particle_races(noise, horizon)


class _Slope(pde.PDEBase):
    """The Fokker–Planck equation of the slope, in py-pde's own operators."""

    def __init__(self, problem: Any, grid: Any) -> None:
        super().__init__()
        self.problem, self.points = problem, grid.cell_coords
        self.features = problem.neuron.features[:, 0]
        self.active = np.tanh(self.points @ self.features.T)
        self.laplace = grid.make_operator("laplace", {"derivative": 0})
        self.divergence = grid.make_operator("divergence", {"value": 0})

    def logits(self, density: Any) -> Any:
        mean = density.ravel() @ self.active.reshape(-1, 2) / density.sum()
        return self.problem.neuron.outputs * mean[:, None]

    def evolution_rate(self, state: Any, t: float = 0) -> Any:
        problem = self.problem
        weights = (_table(np, problem, self.logits(state.data)) * problem.neuron.outputs).sum(
            axis=1
        )
        drift = (1 - self.active**2) @ (weights[:, None] * self.features)
        drift -= problem.pull * self.points
        flux = np.ascontiguousarray(np.moveaxis(drift, -1, 0) * state.data)
        return pde.ScalarField(
            state.grid, problem.diffusion * self.laplace(state.data) - self.divergence(flux)
        )


def grids() -> Iterator[Race]:
    for dimension, noise, horizon in [(1, 1.0, 0.5), (1, 3.0, 0.2), (2, 1.0, 0.5)]:
        problem = mf.examples.slope(noise, dimension=dimension)

        def ours(grid: Any, problem: Any = problem, horizon: float = horizon) -> Any:
            return mf.fokker_planck_flow(
                problem, mf.Density.gaussian(grid, -1, 0.3), [horizon]
            ).policies[0]

        truth = ours(mf.Grid(4, 2000 if dimension == 1 else 160, dimension))

        def error(policy: Any, truth: Any = truth) -> float:
            return np.abs(policy - truth).max()

        def settings(
            solver: str, problem: Any = problem, horizon: float = horizon
        ) -> Iterator[Any]:
            for cells in (50, 70, 100, 140, 200, 280, 400, 560, 800):
                size = problem.neuron.dimension
                grid = pde.CartesianGrid([(-3, 3)] * size, cells)
                equation = _Slope(problem, grid)
                first = pde.ScalarField(
                    grid, np.exp(-((grid.cell_coords + 1) ** 2).sum(axis=-1) / 0.18)
                )
                stable = 0.9 * (6 / cells) ** 2 / (2 * size * problem.diffusion)
                options = {"dt": stable} if solver == "euler" else {"method": "RK23", "rtol": 1e-4}

                def job(
                    equation: Any = equation, first: Any = first, options: Any = options
                ) -> Any:
                    end = equation.solve(
                        first, horizon, solver=solver, backend="numpy", tracker=None, **options
                    )
                    return problem.policy(equation.logits(end.data))

                equation.evolution_rate(first)  # compile its operators before the clock starts
                yield f"{solver}, {cells} cells", job

        trials = [t for solver in ("euler", "scipy") for t in ladder(settings(solver), error, 1e-4)]
        mine = timed("default", partial(ours, problem.grid()), error)
        case = f"dimension {dimension}, σ = {noise:g}"
        yield Race("Fokker–Planck", case, "py-pde", 5, 1e-4, mine, trials)
