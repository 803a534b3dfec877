"""Steps that adapt to dθ = drift(θ) dt + σ dW, along one Brownian path."""

from collections.abc import Callable
from functools import partial

from ..inputs import Array
from .brownian import BrownianPath, Piece
from .driver import Steps
from .sde import Drift


def rossler_step(drift: Drift, state: Array, velocity: Array, noise: float, w: Piece) -> Array:
    """Take a step of Rößler's scheme SRA1 over the piece `w`. `velocity` is drift(state).

    Its order is 2 in the drift and in the law, and 3/2 along the path.
    """
    trial = state + 0.75 * w.length * velocity + 1.5 * noise * w.mean
    return state + w.length / 3 * (velocity + 2 * drift(trial)) + noise * w.last


def adaptive_steps(
    drift: Drift,
    state: Array,
    noise: float,
    brownian: BrownianPath,
    error: Callable[[Array, Array, Array], float],
) -> Steps:
    """Yield steps from time 0. Each is taken whole, and again in two halves.

    If `error(start, whole, halves)` is above 1 the step is halved, on the same path. Steps are
    powers of two, and start at multiples of their size, as the pieces of the path do.
    """

    def leg(start: float, origin: Array, velocity: Array, end: float) -> Array:
        return rossler_step(drift, origin, velocity, noise, brownian.between(start, end))

    def path(legs: list[partial[Array]], middle: float, end: float, last: Array, t: float) -> Array:
        return last if t == end else legs[int(t > middle)](t)

    now, size, velocity = 0.0, 1.0, drift(state)
    while True:
        middle, end = now + size / 2, now + size
        if middle == now:
            raise RuntimeError(f"the step of the particles fell to nothing at t = {now:g}")
        first = partial(leg, now, state, velocity)
        whole, halfway = first(end), first(middle)
        second = partial(leg, middle, halfway, drift(halfway))
        halves = second(end)
        excess = error(state, whole, halves)
        if not excess <= 1:
            size /= 2
            continue
        # Two halves have a quarter of the error of the whole, so we can take that off too.
        now, state = end, halves + (halves - whole) / 3
        yield end, partial(path, [first, second], middle, end, state)
        velocity = drift(state)
        if excess < 1 / 10 and now % (2 * size) == 0:  # twice the step has eight times the error
            size *= 2
