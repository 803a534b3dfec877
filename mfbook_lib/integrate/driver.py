"""One driver for every flow: outputs and time integrals.

A solver is an endless series of steps, which knows nothing of the output times. Outputs are read
from the step that covers them, so asking for other times never changes an answer.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..inputs import Array
from .quadrature import running_integrals

Path = Callable[[Any], Array]  # from a time to a state, or from times to a stack of states
Step = tuple[float, Path]  # the end of a step, and the solution over it
Steps = Iterator[Step]
Method = Callable[[float, Array], Steps]  # the steps from a time and a state

MAX_STEPS = 1_000_000  # several minutes' work on the smallest problem
STEADY_STEPS = 10_000  # if time takes so many steps to double, they have stopped growing


@dataclass(frozen=True, eq=False)
class Solution:
    """What was observed, and the integrals from 0, at each output time; then the last state."""

    outputs: list[Any]
    integrals: Array
    state: Array
    steps: int


def integrate(
    steps: Steps,
    state: Array,
    times: Array,
    observe: Callable[[float, Array], Any],
    *,
    integrand: Callable[[Array], Array] | None = None,
    negligible: float | Array = 0.0,
) -> Solution:
    """Follow steps that leave `state` at time 0, and call `observe(t, state)` at each of `times`.

    `integrand` maps a stack of states to a stack of rows. It is integrated on the solver's own
    steps, which resolve layers that the output times would miss. Below `negligible` it is
    rounding noise.
    """
    now, ends = 0.0, [0.0]
    total = np.zeros_like(integrand(state[None])[0]) if integrand else np.zeros(0)
    outputs = [observe(0.0, state) for t in times if t == 0]
    integrals = [total] * len(outputs) if integrand else []

    while now < times[-1]:
        end, path = next(steps)
        due = times[len(outputs) : times.searchsorted(end, "right")]
        for t in due:
            state = path(t)
            outputs.append(observe(t, state))
        if integrand and end > now:
            stops = np.append(due, end)
            *partway, total = running_integrals(integrand, path, now, stops, total, negligible)
            integrals += partway
        now = end
        ends.append(end)
        _refuse_too_many(ends, times[-1])
    return Solution(outputs, np.array(integrals), state, len(ends) - 1)


def _refuse_too_many(ends: list[float], horizon: float) -> None:
    """Raise as soon as it is clear that the horizon is more than `MAX_STEPS` away."""
    needed, now = float(len(ends)), ends[-1]
    if len(ends) > STEADY_STEPS and ends[-STEADY_STEPS] > now / 2:
        needed += STEADY_STEPS * (horizon - now) / (now - ends[-STEADY_STEPS])
    if needed > MAX_STEPS:
        raise RuntimeError(
            f"the solver took {len(ends):,} steps to reach t = {now:g}, so t = {horizon:g} is past "
            f"the limit of {MAX_STEPS:,} steps: ask for earlier times"
        )
