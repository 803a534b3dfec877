"""Ways of taking steps, in the form that the driver wants."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.integrate import DOP853

from ..inputs import Array
from .driver import Method, Step
from .rosenbrock import Linearise, rosenbrock_steps

Field = Callable[[float, Array], Array]

# The explicit method gets this many steps to cross an initial layer, where it is the faster one.
PATIENCE = 15


def scipy_method(solver_class: Any, field: Field, **options: Any) -> Method:
    """Step with one of SciPy's ODE solvers, and raise if it fails."""

    def steps(start: float, state: Array, end: float) -> Iterator[Step]:
        solver = solver_class(field, start, state, end, **options)
        while solver.status == "running":
            message = solver.step()
            if solver.status == "failed" or not np.isfinite(solver.y).all():
                reason = message or "the state is not finite"
                raise RuntimeError(f"the solver failed at t = {solver.t:g}: {reason}")
            yield solver.t, solver.dense_output()

    return steps


def explicit_then_stiff(
    field: Field, linearise: Linearise, tolerance: Array, *, worth: float
) -> Method:
    """Start with Runge–Kutta steps. Hand over to the stiff method if over `worth` more are due.

    `tolerance` is the absolute error that a step may make in each component.
    """
    explicit = scipy_method(DOP853, field, atol=tolerance / 10, rtol=1e-11)

    def steps(start: float, state: Array, end: float) -> Iterator[Step]:
        for taken, (now, path) in enumerate(explicit(start, state, end)):
            yield now, path
            size, start = now - start, now
            if taken >= PATIENCE and end - now > worth * size:
                yield from rosenbrock_steps(field, linearise, now, path(now), end, size, tolerance)
                return

    return steps
