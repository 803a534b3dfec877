"""Ways of taking steps, in the form that the driver wants."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.integrate import DOP853, LSODA, OdeSolution

from ..inputs import Array
from .driver import Method, Path, Steps

Field = Callable[[float, Array], Array]

PATIENCE = 4  # explicit steps before the first trial of the stiff method
MAX_JACOBIAN = 4000  # unknowns for which LSODA may factor a dense matrix, in about a second
REST_STEPS = 10  # steps over which a state must have stood still
REST_DISTANCE = 1e-6  # how far it may yet go, which is a hundredth of the accuracy promised


def _advance(solver: Any) -> None:
    message = solver.step()
    if solver.status == "failed" or not np.isfinite(solver.y).all():
        reason = message or "the state is not finite"
        raise RuntimeError(f"the solver failed at t = {solver.t:g}: {reason}")


def _path(solver: Any, times: list[float], pieces: list[Any]) -> Path:
    """Return the solution over the steps just taken. The last interpolant is made on demand."""
    dense = cache(lambda: OdeSolution([*times, solver.t], [*pieces, solver.dense_output()]))
    return lambda t: solver.y if np.ndim(t) == 0 and t == solver.t else dense()(t).T


def scipy_method(
    solver_class: Any,
    field: Field,
    *,
    end: float = np.inf,
    joined: int = 1,
    longest: Callable[[float], float] | None = None,
    **options: Any,
) -> Method:
    """Step with one of SciPy's ODE solvers, and raise if it fails.

    So many of its steps are `joined` into one, for the driver to watch and integrate over. A
    Runge–Kutta step from time t is at most `longest(t)`.
    """

    def steps(start: float, state: Array) -> Steps:
        solver = solver_class(field, start, state, end, **options)
        while solver.status == "running":
            times, pieces = [solver.t], []
            if longest:
                solver.max_step = longest(solver.t)
            _advance(solver)
            while len(times) < joined and solver.status == "running":
                times.append(solver.t)
                pieces.append(solver.dense_output())
                _advance(solver)
            yield solver.t, _path(solver, times, pieces)

    return steps


def gradient_flow(
    field: Field, state: Array, tolerance: float, horizon: float, *, settles: bool
) -> Steps:
    """Return the steps of a smooth flow from time 0.

    One that `settles` is drawn to its end at a steady rate, which limits an explicit step for
    ever. LSODA then turns implicit. A state too large for that is held once it is at rest.
    """
    options: dict[str, Any] = {"atol": tolerance, "rtol": max(tolerance, 1e-13)}  # SciPy's least
    if not settles:
        return scipy_method(DOP853, field, **options)(0.0, state)
    if len(state) > MAX_JACOBIAN:
        return until_rest(scipy_method(DOP853, field, **options)(0.0, state), horizon)
    first_step = tolerance**0.5 / (np.abs(field(0.0, state)).max() or 1.0)
    return scipy_method(LSODA, field, first_step=min(first_step, 1.0), **options)(0.0, state)


def until_rest(steps: Steps, horizon: float) -> Steps:
    """Pass steps on, and hold the state once its pace is falling and can no longer matter."""
    then, earlier, pace = 0.0, None, np.inf
    for count, (now, path) in enumerate(steps):
        yield now, path
        if count % REST_STEPS or now >= horizon:
            continue
        state = path(now)
        if earlier is not None:
            last_pace, pace = pace, np.abs(state - earlier).sum() / (now - then)
            if pace <= last_pace and last_pace * (horizon - now) < REST_DISTANCE:
                break
        then, earlier = now, state
    while True:
        now = 2 * max(now, horizon)
        yield now, lambda t: np.multiply.outer(np.ones_like(t), state)


def explicit_or_stiff(explicit: Method, stiff: Callable[[float], Method], cost: float) -> Method:
    """Step with `explicit` or `stiff(first_step)`, whichever goes further for the work.

    `cost` is the work of a stiff step, in explicit steps. The stiff method is tried when the
    explicit steps stop growing. If it does no better, the next trial comes four times as late.
    """

    def steps(now: float, state: Array) -> Steps:
        patience = max(PATIENCE, cost)
        while True:
            size = 0.0
            for taken, (later, path) in enumerate(explicit(now, state)):
                yield later, path
                previous, size, now = size, later - now, later
                if taken >= patience and size < 1.1 * previous:
                    break
            behind, state = 0, path(now)
            for later, path in stiff(cost * size)(now, state):
                yield later, path
                behind, now = (behind + 1 if later - now < cost * size else 0), later
                if behind == 2:
                    break
            state, patience = path(now), 4 * patience

    return steps
