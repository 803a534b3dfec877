"""Drivers for methods with a fixed step."""

from collections.abc import Callable, Iterator

import numpy as np

from .. import inputs
from ..inputs import Array

MAX_FIXED_STEPS = 10_000_000


def simulate(
    advance: Callable[[Array, float, Array], Array],
    state: Array,
    times: Array,
    step: float,
    draw: Callable[[], Array],
) -> Iterator[Array]:
    """Yield the state at each time, moving it by `advance(state, step, draw())`.

    The path stays on the multiples of `step`. A time between two of them is reached by a shorter
    step to the side, with the draws of the full one, so the output times never change the path.
    """
    taken, draws = 0, draw()
    for time, due in zip(times, steps_before(times, step), strict=True):
        for _ in range(taken, due):
            state, draws = advance(state, step, draws), draw()
        taken, rest = due, time - due * step
        output = advance(state, rest, draws) if rest > 1e-9 * step else state
        if not np.isfinite(output).all():
            raise RuntimeError(f"the simulation diverged before t = {time:g}")
        yield output


def steps_before(times: Array, step: float) -> list[int]:
    """Return how many whole steps fit into each time."""
    inputs.at_most("times", f"steps of {step:g}", int(min(times[-1] / step, 1e18)), MAX_FIXED_STEPS)
    return np.floor(times / step + 1e-9).astype(int).tolist()


def iterate(
    update: Callable[[Array, int], Array], state: Array, times: Array, step: float
) -> Iterator[Array]:
    """Yield an algorithm's state at each time t, which is its state after ⌊t/step⌋ updates."""
    taken = 0
    for time, due in zip(times, steps_before(times, step), strict=True):
        for k in range(taken, due):
            state = update(state, k)
        taken = due
        if not np.isfinite(state).all():
            raise RuntimeError(f"the algorithm diverged before t = {time:g}: use a smaller step")
        yield state
