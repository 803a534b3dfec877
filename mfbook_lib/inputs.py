"""Checks on what callers pass in. Each raises a ValueError that names the argument."""

import math
import numbers
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]  # of floats; NumPy's own annotations often lose the exact type

# Wide enough for probabilities that were once stored as float32.
SUM_TOLERANCE = 1e-6
ROUNDING = 1e-12  # a probability such as 1 − 0.9 − 0.1 may be this far below zero


def array(
    name: str, value: ArrayLike, shape: tuple[int | str, ...] | None = None, *, finite: bool = True
) -> Array:
    """Return a read-only copy. A word in `shape` stands for any positive length."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("it has complex entries")
        result = np.array(value, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if shape is not None and (
        result.ndim != len(shape)
        or any(isinstance(n, int) and n != m for n, m in zip(shape, result.shape, strict=True))
    ):
        wanted = ", ".join(map(str, shape))
        raise ValueError(f"{name} must have shape ({wanted}), not {result.shape}")
    if result.size == 0:
        raise ValueError(f"{name} is empty")
    if finite and not np.isfinite(result).all():
        at = np.argwhere(~np.isfinite(np.atleast_1d(result)))[0].tolist()
        raise ValueError(f"{name} must be finite, but has a NaN or an infinity at index {at}")
    result.flags.writeable = False
    return result


def probabilities(
    name: str, value: ArrayLike, shape: tuple[int | str, ...], **rows: Sequence[object]
) -> Array:
    """Return one probability law for each index of the leading axes, which `rows` labels."""
    result = array(name, value, shape)

    def first(bad: NDArray[np.bool_]) -> tuple[tuple[int, ...], str]:
        index = tuple(np.argwhere(bad)[0][: len(rows)]) if rows else ()
        place = ", ".join(f"{row} {rows[row][i]!r}" for row, i in zip(rows, index, strict=True))
        return index, f"{name} at {place}" if rows else name

    if (least := result.min()) < -ROUNDING:
        index, where = first(result < -ROUNDING)
        raise ValueError(f"{where} has a negative probability, {result[index].min():.7g}")
    if least < 0:
        result = array(name, result.clip(0))
    sums = np.asarray(result.sum(axis=tuple(range(len(rows), result.ndim))))
    if (wrong := np.abs(sums - 1) > SUM_TOLERANCE).any():
        index, where = first(wrong)
        raise ValueError(f"{where} sums to {sums[index]:.8g}, not 1")
    return result


def cloud(name: str, value: ArrayLike, dimension: int | None = None) -> Array:
    """Return points as the rows of a matrix. A flat list is a set of points on the line."""
    result = array(name, value)
    if result.ndim == 1 and dimension in (None, 1):
        return result[:, None]
    return array(name, result, ("points", dimension or "dimension"))


def number(name: str, value: object, *, least: float = 0.0, strict: bool = False) -> float:
    """Return a finite number that is at least `least`, or above it if `strict`."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    result = float(value)
    if result < least or (strict and result == least):
        relation = "greater than" if strict else "at least"
        raise ValueError(f"{name} must be {relation} {least:g}, not {result:g}")
    return result


def positive(name: str, value: object) -> float:
    """Return a finite number above zero."""
    return number(name, value, strict=True)


def fraction(name: str, value: object) -> float:
    """Return a number from 0 to 1."""
    if (result := number(name, value)) > 1:
        raise ValueError(f"{name} must be at most 1, not {result:g}")
    return result


def count(name: str, value: object, *, least: int = 1) -> int:
    """Return a whole number that is at least `least`."""
    result = number(name, value, least=least)
    if not result.is_integer():
        raise ValueError(f"{name} must be a whole number, not {result:g}")
    return int(value) if isinstance(value, numbers.Integral) else int(result)


def generator(seed: object) -> np.random.Generator:
    """Return the random number generator of a seed."""
    return np.random.default_rng(count("seed", seed, least=0))


def output_times(times: ArrayLike) -> Array:
    """Return increasing times from 0 on. A single number is a list of one."""
    result = array("times", np.atleast_1d(array("times", times)), ("outputs",))
    if result.min() < 0:
        raise ValueError(
            f"times must not be negative, as flows start at 0, but has {result.min():g}"
        )
    if (falls := np.flatnonzero(np.diff(result) < 0)).size:
        before, after = result[falls[0] : falls[0] + 2]
        raise ValueError(f"times must increase, but {after:g} follows {before:g}")
    return result


def labels(name: str, value: Iterable[Hashable] | None, size: int) -> tuple[Hashable, ...]:
    """Return `size` different labels, by default 0, 1, 2 and so on."""
    result = tuple(range(size) if value is None else value)
    if len(result) != size:
        raise ValueError(f"{name} must have {size} labels, not {len(result)}")
    if repeated := [label for label, times in Counter(result).items() if times > 1]:
        raise ValueError(f"{name} has the label {repeated[0]!r} more than once")
    return result


def at_most(name: str, what: str, size: int, limit: int) -> None:
    """Refuse work that is past a size limit. Call it before allocating anything."""
    if size > limit:
        raise ValueError(f"{name}: {size:,} {what} is past the limit of {limit:,}")


def instance(name: str, value: object, *kinds: type) -> None:
    """Require `value` to be of one of the given classes."""
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise ValueError(f"{name} must be of type {wanted}, not {type(value).__name__}")
