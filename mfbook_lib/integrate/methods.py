"""Ways of taking steps, in the form that the driver wants."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from ..inputs import Array
from .driver import Method, Path, Step

Field = Callable[[float, Array], Array]

PATIENCE = 8  # steps that a method gets in which to prove itself


def _path(solver: Any) -> Path:
    """Return the solution over the step just taken. Interpolating costs work, so it is put off."""
    dense = cache(solver.dense_output)
    return lambda t: solver.y if np.ndim(t) == 0 and t == solver.t else dense()(t).T


def scipy_method(solver_class: Any, field: Field, **options: Any) -> Method:
    """Step with one of SciPy's ODE solvers, and raise if it fails."""

    def steps(start: float, state: Array, end: float) -> Iterator[Step]:
        solver = solver_class(field, start, state, end, **options)
        while solver.status == "running":
            with np.errstate(invalid="ignore"):  # BDF's first step reads memory that it never uses
                message = solver.step()
            if solver.status == "failed" or not np.isfinite(solver.y).all():
                reason = message or "the state is not finite"
                raise RuntimeError(f"the solver failed at t = {solver.t:g}: {reason}")
            yield solver.t, _path(solver)

    return steps


def explicit_or_stiff(
    explicit: Callable[[float | None], Method], stiff: Callable[[float], Method], cost: float
) -> Method:
    """Step with whichever of two methods goes further for the work. Each takes its first step size.

    `cost` is the work of a stiff step, in explicit steps. The stiff method is tried when the
    explicit steps stop growing. If it does no better, the next trial comes twice as late.
    """

    def steps(now: float, state: Array, end: float) -> Iterator[Step]:
        patience, first_step = PATIENCE, None
        while now < end:
            size = 0.0
            for taken, (later, path) in enumerate(explicit(first_step)(now, state, end)):
                yield later, path
                previous, size, now = size, later - now, later
                if taken >= patience and size < 1.1 * previous and end - now > 20 * cost * size:
                    break
            behind, state = 0, path(now)
            for later, path in stiff(cost * size)(now, state, end):
                yield later, path
                behind, now = (behind + 1 if later - now < cost * size else 0), later
                if behind == PATIENCE // 2:
                    break
            state, patience, first_step = path(now), 2 * patience, min(size, end - now)

    return steps
