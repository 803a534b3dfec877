"""One driver for every ODE: outputs, time integrals and events.

Outputs are read from each step's interpolant, so only the last one affects the steps.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..inputs import Array
from .quadrature import running_integrals

Path = Callable[[Any], Array]  # from a time to a state, or from times to a stack of states
Step = tuple[float, Path]  # the end of a step, and the solution over it
Method = Callable[[float, Array, float], Iterator[Step]]  # (start, state, end) -> steps

MAX_STEPS = 1_000_000
MAX_EVENTS = 10_000


class Event(Protocol):
    """Something that makes the state jump."""

    name: str

    def locate(self, path: Path, start: float, end: float) -> float | None:
        """Return the first time in the step at which the event happens, if it does."""

    def jump(self, state: Array) -> Array:
        """Return the state just after the event."""


@dataclass(frozen=True, eq=False)
class Solution:
    """What was observed, and the integrals from 0, at each output time; then the last state."""

    outputs: list[Any]
    integrals: Array
    event_times: Array
    state: Array
    steps: int


def integrate(
    method: Method,
    state: Array,
    times: Array,
    observe: Callable[[float, Array], Any],
    *,
    integrand: Callable[[Array], Array] | None = None,
    negligible: float = 0.0,
    event: Event | None = None,
) -> Solution:
    """Solve from time 0 to the last of `times`, and call `observe(t, state)` at each of them.

    `integrand` maps a stack of states to a stack of rows. It is integrated on the solver's own
    steps, which resolve layers that the output times would miss. Below `negligible` it is
    rounding noise.
    """
    now, steps, event_times = 0.0, 0, []
    total = np.zeros_like(integrand(state[None])[0]) if integrand else np.zeros(0)
    outputs = [observe(0.0, state) for t in times if t == 0]
    integrals = [total] * len(outputs) if integrand else []

    while now < times[-1]:
        for end, path in method(now, state, times[-1]):
            hit = event.locate(path, now, end) if event else None
            end = end if hit is None else hit
            due = times[len(outputs) : times.searchsorted(end, "right")]
            outputs += [observe(t, path(t)) for t in due]
            if integrand and end > now:
                ends = np.append(due, end)
                *partway, total = running_integrals(integrand, path, now, ends, total, negligible)
                integrals += partway
            now, steps = end, steps + 1
            if steps > MAX_STEPS:
                raise RuntimeError(f"the solver took {MAX_STEPS:,} steps to reach t = {now:g}")
            if hit is not None:
                break
        state = path(now)
        if event and hit is not None and now < times[-1]:
            state = event.jump(state)
            event_times.append(now)
            # Events that come a hundred times too fast stop the run before it reaches the limit.
            if len(event_times) > MAX_EVENTS * np.clip(100 * now / times[-1], 0.01, 1):
                raise RuntimeError(
                    f"{len(event_times)} {event.name} by t = {now:g} of {times[-1]:g}: "
                    f"the limit for a run is {MAX_EVENTS:,}"
                )
    return Solution(outputs, np.array(integrals), np.array(event_times), state, steps)
