"""Measured orders and rates, by least squares."""

import numpy as np
from numpy.typing import ArrayLike

from . import inputs, labels
from .inputs import Array


def _logarithm(name: str, values: ArrayLike, length: int | str) -> Array:
    result = inputs.array(name, values, (length,))
    if result.min() <= 0:
        raise ValueError(f"{name} must be positive to take its logarithm, but has {result.min():g}")
    return np.log(result)


def _slope(name: str, x: Array, y: ArrayLike) -> float:
    if np.ptp(x) == 0:
        raise ValueError(f"{name} needs at least two different values")
    return float(np.polyfit(x, _logarithm("y", y, len(x)), 1)[0])


def fitted_slope(x: ArrayLike, y: ArrayLike) -> float:
    """Return the p for which y ≈ c·xᵖ: the slope on logarithmic axes.

    >>> import mfbook_lib as mf
    >>> round(mf.fitted_slope([1, 4, 16], [8, 4, 2]), 6)
    -0.5
    """
    return _slope("x", _logarithm("x", x, "points"), labels.like("y", y, x, "rows of x"))


def fitted_rate(times: ArrayLike, y: ArrayLike) -> float:
    """Return the β for which y ≈ c·exp(−βt).

    >>> import numpy as np
    >>> import mfbook_lib as mf
    >>> round(mf.fitted_rate([0, 1, 2], np.exp([0, -3, -6])), 6)
    3.0
    """
    y = labels.like("y", y, times, "rows of times")
    return -_slope("times", inputs.array("times", times, ("points",)), y)
