"""Radau collocation: on each step, the polynomial that meets the equation at six nodes.

The method has order 11 at the ends of a step, and damps every stiff motion. The six nodes are
evaluated as one stack, which in NumPy costs little more than one of them. The caller solves the
collocation equations, since only it knows their structure (Hairer and Wanner, 1996, IV.8).
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.polynomial import legendre
from scipy.linalg.lapack import dgetrf, dgetrs, zgetrf, zgetrs

from ..inputs import Array
from .driver import Method, Steps
from .quadrature import NODES, POWERS, partial_weights

# iterate(y₀, h) yields ever better solutions Y of Y = y₀ + h·MATRIX·velocity(Y), a row to a node.
# By stopping after the first, it asks for a shorter step.
Iterate = Callable[[Array, float], Iterator[Array]]

MATRIX = partial_weights(NODES)
MAX_ITERATIONS = 14

# Once a block this large has been freed, glibc keeps smaller ones for reuse instead of asking the
# kernel for each stack anew. That saves a third of the time on wide critics and in the plane.
np.empty(2**21)

# From Y − y₀ to the polynomial's coefficients of x, x², …, and to its last two Legendre terms.
# The last measures the error. A tenth of the one before stands in where symmetry removes it.
_MONOMIALS = np.linalg.inv(NODES[:, None] ** POWERS)
TAIL = np.linalg.inv(legendre.legvander(2 * np.append(0, NODES) - 1, len(NODES)))[-2:, 1:]
TAIL[0] /= 10

# The eigenvalues of MATRIX come in conjugate pairs, and one of each pair is enough.
_ROOTS, _VECTORS = np.linalg.eig(MATRIX)
_UPPER = _ROOTS.imag > 0
_INTO, _BACK = np.linalg.inv(_VECTORS)[_UPPER], 2 * _VECTORS[:, _UPPER]


def shared_solver(
    size: float, factor: Callable[[complex], Callable[[Array], Array]]
) -> Callable[[Array], Array]:
    """Return the solver of a linear system in C = size·MATRIX that is the same at every node.

    The eigenvectors of C split it. `factor(z)` is the solver for one node, with a number z for C.
    """
    parts = [factor(z) for z in size * _ROOTS[_UPPER]]
    return lambda right: (
        (_BACK @ [solve(row) for solve, row in zip(parts, _INTO @ right, strict=True)]).real
    )


def node_solver(size: float, first: Array, second: Array) -> Callable[[Array], Array]:
    """Return R ↦ X, where Xᵢ + firstᵢ(CX)ᵢ + secondᵢ(C²X)ᵢ = Rᵢ at node i, and C = size·MATRIX.

    There is a pair of matrices for each node, or one pair for all.
    """
    count, unknowns = first.shape[:2]

    def factor(z: complex) -> Callable[[Array], Array]:
        matrix = z * (first[0] + z * second[0])
        matrix.flat[:: unknowns + 1] += 1
        factors = zgetrf(matrix.T, overwrite_a=True)[:2]  # LAPACK wants columns
        return lambda right: zgetrs(*factors, right, trans=1)[0]

    if count == 1:
        return shared_solver(size, factor)
    once, twice = size * MATRIX, size**2 * MATRIX @ MATRIX
    blocks = (
        once[:, None, :, None] * first[:, :, None] + twice[:, None, :, None] * second[:, :, None]
    )
    factors = dgetrf(blocks.reshape(count * unknowns, -1) + np.eye(count * unknowns))[:2]
    return lambda right: dgetrs(*factors, right.ravel())[0].reshape(right.shape)


def _polynomial(start: float, size: float, state: Array, changes: Array, t: Array) -> Array:
    return state + np.power.outer((t - start) / size, POWERS) @ _MONOMIALS @ changes


def _length(rows: Array) -> float:
    return np.vecdot(rows, rows).max() ** 0.5


def _converge(guesses: Iterator[Array], guess: Array, allowed: Array) -> tuple[Array | None, int]:
    """Return the first later guess that is near enough the limit, if any, and its number."""
    last, count = np.inf, 1
    for count, better in enumerate(guesses, 2):
        length, guess = _length((better - guess) / allowed), better
        # At a steady rate, length·rate/(1 − rate) is left. It takes three guesses to measure one.
        rate = length / last if count > 2 else 0.2
        if length * rate <= 1 - rate or length < 0.1:
            return guess, count
        if count == MAX_ITERATIONS or not rate < 0.8:
            break
        last = length
    return None, count


def radau_method(
    iterate: Iterate,
    tolerance: Callable[[Array, Array], Array],
    share: Callable[[float], float],
    first_step: float,
) -> Method:
    """Step by collocation.

    Errors are divided by `tolerance(y₀, Y)`, for the first guess Y. Then the last term of each
    polynomial has length at most 1, and the error that `iterate` leaves in a step that ends at t
    has length at most `share(t)`.
    """

    def steps(now: float, state: Array) -> Steps:
        size = first_step
        while True:
            guesses = iterate(state, size)
            allowed = tolerance(state, guess := next(guesses))
            states, count = _converge(guesses, guess, share(now + size) * allowed)
            if states is None:
                size /= 3
            else:
                changes = states - state
                excess = _length(TAIL @ changes / allowed)
                if excess <= 1:
                    path = partial(_polynomial, now, size, state, changes)
                    now, state = now + size, states[-1]
                    yield now, path
                for_accuracy = max(0.2, (0.2 / (excess + 1e-12)) ** (1 / len(NODES)))
                size *= min(6.0, for_accuracy, (0.8 * MAX_ITERATIONS / count) ** 2)
            if now + size == now:
                raise RuntimeError(f"the stiff solver's step fell to nothing at t = {now:g}")

    return steps
