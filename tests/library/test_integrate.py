"""The solvers on equations with known solutions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import DOP853

from mfbook_lib.integrate import integrate, scipy_method
from mfbook_lib.integrate.rosenbrock import rosenbrock_steps


@pytest.mark.parametrize("jacobian", [-2.0, 0.0, -7.0])
def test_the_w_method_has_order_3_with_any_jacobian(jacobian):
    def errors(size):
        steps = rosenbrock_steps(
            lambda t, y: -(y**2),
            lambda y: lambda c: lambda v: v / (1 - c * jacobian),
            0.0, np.ones(1), size, size, np.ones(1),
        )  # fmt: skip
        _, path = next(steps)
        return np.abs([path(t)[0] - 1 / (1 + t) for t in (size, size / 2)])

    assert_allclose(np.log2(errors(0.004) / errors(0.002)), [4, 3], atol=0.1)


def test_a_solution_that_blows_up_raises():
    method = scipy_method(DOP853, lambda t, y: y**2)
    with pytest.raises(RuntimeError, match="failed at t = 1"):
        integrate(method, np.ones(1), np.array([2.0]), lambda t, y: y)


def test_integrals_see_a_layer_that_the_outputs_miss():
    method = scipy_method(DOP853, lambda t, y: -1e3 * y, rtol=1e-9, atol=1e-12)
    solution = integrate(method, np.ones(1), np.array([1.0]), max, integrand=lambda y: y)
    assert solution.integrals[0, 0] == pytest.approx(1e-3, rel=1e-5)
