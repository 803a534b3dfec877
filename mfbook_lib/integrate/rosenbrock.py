"""ROS34PW2, a linearly implicit W-method of order 3 (Rang and Angermann, 2005).

A W-method keeps its order with any matrix J in place of the Jacobian, and is stable when J holds
the stiff part. So a caller whose stiff part has low rank never forms a large matrix.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..inputs import Array
from .driver import Step

# linearise(state)(c) is the map v ↦ (I − cJ)⁻¹ v.
Linearise = Callable[[Array], Callable[[float], Callable[[Array], Array]]]

_DIAGONAL = 0.435866521508459
_A = np.array(
    [
        [0, 0, 0, 0],
        [0.87173304301691801, 0, 0, 0],
        [0.84457060015369423, -0.11299064236484185, 0, 0],
        [0, 0, 1, 0],
    ]
)
_GAMMA = np.array(
    [
        [_DIAGONAL, 0, 0, 0],
        [-0.87173304301691801, _DIAGONAL, 0, 0],
        [-0.90338057013044082, 0.054180672388095326, _DIAGONAL, 0],
        [0.24212380706095346, -1.2232505839045147, 0.54526025533510214, _DIAGONAL],
    ]
)
_B = (_A + _GAMMA)[-1]
_B_ORDER_2 = np.array([0.37810903145819369, -0.096042292212423178, 0.5, 0.21793326075422950])
_TIMES = _A.sum(axis=1)

# At a fraction x of the step the weights are x·b + x(x − 1)·bend. The first three conditions give
# order 2 for any J, and the last keeps that order on infinitely stiff components.
_BEND = np.linalg.solve(
    [np.ones(4), _TIMES, _GAMMA.sum(axis=1), np.linalg.solve(_A + _GAMMA, _TIMES**2)],
    [0, 0.5, 0, 1],
)

# The stages are stored as Γk, which spares every product with J.
_INVERSE = np.linalg.inv(_GAMMA)
_SHIFT = _A @ _INVERSE
_CARRY = -_DIAGONAL * np.tril(_INVERSE, -1)
_RESULTS = np.array([_B, _B - _B_ORDER_2, _BEND]) @ _INVERSE


def _parabola(start: float, size: float, parts: Array, t: Array) -> Array:
    x = (t - start) / size
    return np.array([x**0, x, x * (x - 1)]).T @ parts


def rosenbrock_steps(
    field: Callable[[float, Array], Array],
    linearise: Linearise,
    now: float,
    state: Array,
    end: float,
    size: float,
    tolerance: Array,
) -> Iterator[Step]:
    """Yield steps from `now` to `end`, each with a root-mean-square error within `tolerance`."""
    stages = np.zeros((4, len(state)))
    solver_for = None
    while now < end:
        solver_for = solver_for or linearise(state)
        size = min(size, end - now)
        solve = solver_for(_DIAGONAL * size)
        for i in range(4):
            slope = field(now + _TIMES[i] * size, state + _SHIFT[i, :i] @ stages[:i])
            stages[i] = solve(_DIAGONAL * size * slope + _CARRY[i, :i] @ stages[:i])
        change, error, bend = _RESULTS @ stages
        excess = np.linalg.norm(error / (tolerance + 1e-11 * np.abs(state))) / len(state) ** 0.5
        if excess <= 1:
            path = partial(_parabola, now, size, np.array([state, change, bend]))
            now, state = (end if size == end - now else now + size), state + change
            yield now, path
            solver_for = None
        size *= min(4.0, max(0.2, 0.9 / (excess + 1e-12) ** (1 / 3)))
        if now < end and now + size == now:
            raise RuntimeError(f"the stiff solver's step fell to nothing at t = {now:g}")
