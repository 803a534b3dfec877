"""Distances against closed forms, a published value and SciPy's assignment solver."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

import mfbook_lib as mf
from mfbook_lib.measures import clouds


def test_the_example_in_pots_documentation():
    assert mf.wasserstein([2, 0], [0, 3]) ** 2 == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(4))
def test_weighted_points_on_a_line_in_any_order(seed):
    rng = np.random.default_rng(seed)
    x, y, a, b = rng.normal(size=7), rng.normal(size=9), *map(rng.dirichlet, [[1] * 7, [1] * 9])
    weights = {"x_weights": a, "y_weights": b}
    assert mf.wasserstein(x, y, p=1, **weights) == pytest.approx(wasserstein_distance(x, y, a, b))
    in_the_plane = mf.wasserstein(np.outer(x, [0.6, 0.8]), np.outer(y, [0.6, 0.8]), **weights)
    assert mf.wasserstein(x, y, **weights) == pytest.approx(in_the_plane)


@pytest.mark.parametrize(("size", "unit"), [(50, 1e-9), (50, 1e9), (3000, 1)])
def test_clouds_agree_with_the_assignment_solver(size, unit):
    x, y = unit * np.random.default_rng(0).standard_normal((2, size, 4))
    cost = cdist(x, y, "sqeuclidean")
    exact = cost[linear_sum_assignment(cost)].mean() ** 0.5
    assert mf.wasserstein(x, y) == pytest.approx(exact, rel=1e-10, abs=0)


def test_a_tiny_shift_is_measured_exactly():
    x = np.random.default_rng(0).standard_normal((200, 2))
    assert mf.wasserstein(x, x[::-1] + [3e-8, 4e-8]) == pytest.approx(5e-8, rel=1e-6)


def test_a_solver_that_stops_early_raises(monkeypatch):
    monkeypatch.setattr(clouds, "MAX_PIVOTS", 10)
    x, y = np.random.default_rng(0).standard_normal((2, 50, 2))
    with pytest.raises(RuntimeError, match="did not converge"):
        mf.wasserstein(x, y, x_weights=np.arange(50) / 1225)


def test_a_geodesic_has_constant_speed():
    x, y = np.random.default_rng(1).standard_normal((2, 40, 3))
    part = mf.wasserstein(mf.geodesic(x, y, 0.2), mf.geodesic(x, y, 0.7))
    assert part == pytest.approx(mf.wasserstein(x, y) / 2)


def test_gaussians_on_a_grid():
    grid = mf.Grid(6, 1200)
    first, second = mf.Density.gaussian(grid, -1, 0.3), mf.Density.gaussian(grid, 1, 0.8)
    assert first.distance(second) == pytest.approx(np.hypot(2, 0.5), rel=1e-5)
    assert first.geodesic(second, 0.5).distance(mf.Density.gaussian(grid, 0, 0.55)) < 1e-4
    assert first.divergence(second) == pytest.approx(np.log(8 / 3) + 4.09 / 1.28 - 0.5)
    assert second.distance(mf.Density.gaussian(grid, 1 + 1e-6, 0.8)) == pytest.approx(1e-6, 1e-2)


def test_samples_have_the_densitys_moments():
    sample = mf.Density.gaussian(mf.Grid(4, 80, 2), [1, -0.5], 0.5).sample(40_000, seed=0)
    assert_allclose([*sample.mean(0), *sample.std(0)], [1, -0.5, 0.5, 0.5], atol=0.01)
