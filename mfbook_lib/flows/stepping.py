"""How the actor-critic is stepped in time, and how accurately."""

from functools import partial

import numpy as np
from scipy.integrate import RK45

from ..inputs import Array
from ..integrate import explicit_or_stiff, radau_method, scipy_method
from ..integrate.driver import Method
from .newton import newton
from .semigradient import Semigradient

MANY_PAIRS = 100  # beyond this, explicit steps can be the cheaper ones
TOLERANCE = 3e-3  # for the last term of a step's polynomial, whose error is about 100 times less
EXPLICIT_TOLERANCE = 1e-5
TIGHTER = 30


def stepping(system: Semigradient, size: float, level: int) -> Method:
    """Return collocation, mixed with explicit steps for many pairs. `size` is that of a reward.

    Each `level` above 0 asks for `TIGHTER` times less error.
    """
    pairs, width, speed = len(system.x), len(system.first), system.rate / size
    # In these units the length of an error is a mean over particles plus a sum over logits, so
    # that width does not dilute the actor's error.
    units = np.repeat([size * width**0.5, 0.2], [system.first.size, pairs]) / TIGHTER**level
    rounding = 1e-14 * system.gain / size * TIGHTER**level  # of Q, in these units
    # A fast critic lags the truth by only 1/speed, which the solver's errors must not hide.
    fine = max(TOLERANCE * np.clip(3e4 / speed, 1e-3, 1), 10 * rounding)

    def undone(t: float) -> float:
        """What Newton's method leaves is remembered by a slow critic, and summed by the actor."""
        memory = max(1, pairs / (speed * (1 - system.mdp.discount)), size * t / 10)
        return max(min(fine, TOLERANCE / memory) / 100, 3e-8, rounding)

    def tolerance(start: Array, guess: Array) -> Array:
        return fine * units + 1e-7 / TIGHTER**level * np.abs(guess[-1])  # logits grow for ever

    corner = None if system.smooth else undone(0) * size / TIGHTER**level
    stiff = partial(
        radau_method, partial(newton, system, corner), tolerance, lambda t: undone(t) / fine
    )
    if pairs <= MANY_PAIRS:
        return stiff(min(10 / system.rate, 1 / size))
    atol = EXPLICIT_TOLERANCE * units / len(units) ** 0.5
    explicit = scipy_method(RK45, system.field, joined=4, atol=atol, rtol=1e-11)
    # A stiff step also factors matrices. An activation costs as much as its inputs and 30 more.
    cost = 3.5 + pairs**2 / (8 * width * (system.x.shape[1] + 30))
    return explicit_or_stiff(explicit, stiff, cost)
