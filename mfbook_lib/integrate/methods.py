"""Ways of taking steps, in the form that the driver wants."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from scipy.integrate import OdeSolution

from ..inputs import Array
from .driver import Method, Path, Step

Field = Callable[[float, Array], Array]

PATIENCE = 4  # explicit steps before the first trial of the stiff method


def _advance(solver: Any) -> None:
    message = solver.step()
    if solver.status == "failed" or not np.isfinite(solver.y).all():
        reason = message or "the state is not finite"
        raise RuntimeError(f"the solver failed at t = {solver.t:g}: {reason}")


def _path(solver: Any, times: list[float], pieces: list[Any]) -> Path:
    """Return the solution over the steps just taken. The last interpolant is made on demand."""
    dense = cache(lambda: OdeSolution([*times, solver.t], [*pieces, solver.dense_output()]))
    return lambda t: solver.y if np.ndim(t) == 0 and t == solver.t else dense()(t).T


def scipy_method(solver_class: Any, field: Field, *, joined: int = 1, **options: Any) -> Method:
    """Step with one of SciPy's ODE solvers, and raise if it fails.

    So many of its steps are `joined` into one, for the driver to watch and integrate over.
    """

    def steps(start: float, state: Array, end: float) -> Iterator[Step]:
        solver = solver_class(field, start, state, end, **options)
        while solver.status == "running":
            times, pieces = [solver.t], []
            _advance(solver)
            while len(times) < joined and solver.status == "running":
                times.append(solver.t)
                pieces.append(solver.dense_output())
                _advance(solver)
            yield solver.t, _path(solver, times, pieces)

    return steps


def explicit_or_stiff(explicit: Method, stiff: Callable[[float], Method], cost: float) -> Method:
    """Step with `explicit` or `stiff(first_step)`, whichever goes further for the work.

    `cost` is the work of a stiff step, in explicit steps. The stiff method is tried when the
    explicit steps stop growing. If it does no better, the next trial comes four times as late.
    """

    def steps(now: float, state: Array, end: float) -> Iterator[Step]:
        patience = PATIENCE
        while now < end:
            size = 0.0
            for taken, (later, path) in enumerate(explicit(now, state, end)):
                yield later, path
                previous, size, now = size, later - now, later
                if taken >= patience and size < 1.1 * previous and end - now > 15 * cost * size:
                    break
            behind, state = 0, path(now)
            for later, path in stiff(cost * size)(now, state, end):
                yield later, path
                behind, now = (behind + 1 if later - now < cost * size else 0), later
                if behind == 2:
                    break
            state, patience = path(now), 4 * patience

    return steps
