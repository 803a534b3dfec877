"""Huge penalties, large constants and discounts near 1 must not hide the numbers that matter."""

from dataclasses import replace
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import expit

import mfbook_lib as mf

bandit, CHAIN = mf.examples.bandit, mf.examples.chain()


def small_model(seed):
    """Return whole counts[s, a, s'] and whole rewards[s, a], with many ties and closed classes."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 7), rng.integers(2, 4)
    laws = rng.dirichlet(np.full(shape[0], 0.3), shape)
    return rng.multinomial(rng.choice([1, 2, 3, 10]), laws), rng.integers(-2, 3, shape)


def exact_q(counts, rewards, discount):
    """Return Q* in rational arithmetic, by policy iteration and Gauss–Jordan elimination."""
    p, gamma = counts.astype(object) * Fraction(1, int(counts[0, 0].sum())), Fraction(discount)
    r, states = rewards.astype(object), np.arange(len(rewards))
    choice = np.zeros_like(states)
    while True:
        rows = np.c_[np.eye(len(r), dtype=object) - gamma * p[states, choice], r[states, choice]]
        for i in states:
            pivot = rows[i] / rows[i, i]
            rows = rows - np.outer(rows[:, i], pivot)
            rows[i] = pivot
        q = r + gamma * p.dot(rows[:, -1])
        can_improve = q.max(axis=1) > rows[:, -1]
        if not can_improve.any():
            return q
        choice = np.where(can_improve, q.argmax(axis=1), choice)


def test_a_huge_penalty_hides_no_difference_between_the_other_actions():
    mdp = bandit([1, 0.9, -1e12], 0.99)
    assert mf.solve(mdp).value == pytest.approx(100, rel=1e-14)
    assert_allclose(mf.replicator_flow(mdp, [1, 10]).gaps, [4.750208, 2.689414], atol=1e-6)


def test_frozen_lake_with_a_forbidden_action_keeps_its_value():
    lake = mf.MDP.from_gymnasium(gym.make("FrozenLake-v1"), 0.99)
    rewards = lake.rewards.copy()
    rewards[0, 3] = -1e12
    assert mf.solve(lake.with_rewards(rewards)).value == pytest.approx(0.5420259320, abs=1e-9)


def test_a_discount_near_1_makes_no_tie():
    assert mf.solve(bandit([1, 0.999], 0.999999)).policy.tolist() == [[1, 0]]


def test_rewards_that_differ_by_rounding_are_tied():
    assert mf.solve(bandit([0.1 + 0.2, 0.3, 0.3 - 1e-13])).policy.tolist() == [[0.5, 0.5, 0]]


def test_a_gap_that_is_negative_beyond_rounding_raises():
    wrong = replace(mf.solve(bandit()), centred=bandit([1e-9, -1]))
    with pytest.raises(RuntimeError, match="beats the optimum"):
        wrong.gaps(np.array([[1.0, 0]]))


@pytest.mark.parametrize("discount", [0.5, 0.99, 0.99999, 1 - 1e-7])
def test_solve_agrees_with_rational_arithmetic(discount):
    for counts, rewards in map(small_model, range(150)):
        q = exact_q(counts, rewards, discount)
        best = mf.solve(mf.MDP(counts, rewards, discount, normalise=True))
        assert_allclose(best.q, q.astype(float), rtol=0, atol=1e-14 / (1 - discount))
        loss = (q.max(axis=1, keepdims=True) - q).astype(float)
        assert best.policy[loss == 0].all()
        # Two actions can differ by (1 − γ)², which at 1e-14 is the rounding of the rewards.
        assert loss[best.policy > 0].max() < 1e-13


@pytest.mark.parametrize("constant", [-1e9, 1e3, 1e9])
@pytest.mark.parametrize("seed", range(8))
def test_a_constant_added_to_every_reward_changes_no_policy_and_no_gap(seed, constant):
    def results(shift):
        counts, rewards = small_model(seed)
        mdp = mf.MDP(counts, rewards + shift, 0.9, normalise=True)
        runs = [
            mf.replicator_flow(mdp, [0.1, 1, 10]),
            mf.policy_gradient_flow(mdp, [0.1, 1, 10]),
            mf.policy_gradient_flow(mdp, [0.1, 1, 10], temperature=0.3),
        ]
        optima = [mf.solve(mdp, temperature=tau).policy for tau in (0, 0.3)]
        return [*optima, *(run.policies for run in runs), *(run.gaps for run in runs)]

    for shifted, plain in zip(results(constant), results(0), strict=True):
        assert_allclose(shifted, plain, rtol=0, atol=1e-7 + 3e-14 * abs(constant))


@pytest.mark.parametrize("temperature", [0, 0.5])
@pytest.mark.parametrize("seed", range(20))
def test_the_size_of_a_penalty_changes_nothing_for_the_other_actions(seed, temperature):
    counts, rewards = small_model(seed)
    is_bad = np.random.default_rng(seed).random(rewards.shape) < 0.5
    is_bad[:, 0] = False

    def optimum(penalty):
        mdp = mf.MDP(counts, np.where(is_bad, -penalty, rewards), 0.99, normalise=True)
        return mf.solve(mdp, temperature=temperature)

    mild = optimum(1e3)
    for harsh in map(optimum, 10.0 ** np.arange(4, 16)):
        assert_allclose(harsh.policy, mild.policy, rtol=0, atol=1e-12)
        assert_allclose(harsh.q[~is_bad], mild.q[~is_bad], rtol=0, atol=1e-11)
        assert harsh.value == pytest.approx(mild.value, abs=1e-11)


def test_a_check_shows_both_sides_when_the_rewards_are_large():
    check = mf.theorems.actor_convergence(mf.replicator_flow(bandit([10001, 10000], 0.99), [100]))
    assert_allclose([check.lhs[0], check.rhs[0]], np.log(2), rtol=1e-9)
    assert repr(check).count("0.693") == 3  # the two sides, and ζ
    assert check.holds and not check.against(0).holds


def _langevin(mdp):
    neuron = mf.TanhNeuron(np.ones((*mdp.shape, 1)), [[2, -2, 0][: mdp.shape[1]]])
    return mf.LangevinProblem(mdp, neuron, temperature=0.1, noise=1, confinement=4)


def _ascent(mdp):
    problem = _langevin(mdp)
    return mf.theorems.objective_increases(mf.fokker_planck_flow(problem, problem.prior(), [0.3]))


TIGHT = {
    "actor": lambda mdp: mf.theorems.actor_convergence(mf.replicator_flow(mdp, [100])),
    "soft": lambda mdp: mf.theorems.soft_optimality(
        mdp, [[[0.3, 0.7, 0][: mdp.shape[1]]]], temperature=0.5
    ),
    "ascent": _ascent,
    "derivative": lambda mdp: mf.theorems.flat_derivative(_langevin(mdp), [-0.5], [0.5]),
}


@pytest.mark.parametrize(
    ("name", "rewards"),
    [(name, [shift + 1, shift]) for name in TIGHT for shift in (0, 1e6, -1e10)]
    + [(name, [1e-9, 0]) for name in ("actor", "derivative")]
    + [(name, [1, 0, -penalty]) for name in ("actor", "soft") for penalty in (1e6, 1e15)],
)
def test_a_bound_that_is_wrong_by_half_fails_at_any_size_of_reward(name, rewards):
    mdp = bandit(rewards, 0.99)
    check = TIGHT[name](mdp)
    assert check.holds
    assert not check.against(check.lhs / 2).holds


def test_equal_rewards_leave_no_gap_to_compare():
    comparison = mf.compare(CHAIN.with_rewards(np.full((3, 2), 0.1)), 10)
    assert not np.any(list(comparison.gaps.values()))
    assert "%" not in repr(comparison)


@pytest.mark.parametrize("third", [0.3333333, 0.333333, 0.333334, np.float32(1 / 3)])
def test_rounding_in_a_row_is_no_reward(third):
    transitions = np.stack([np.full((3, 3), third), np.eye(3)], axis=1)
    mdp = mf.MDP(transitions, np.full((3, 2), 100), 0.999)
    assert_array_equal(mf.replicator_flow(mdp, [100]).policies, 0.5)
    assert mf.solve(mdp).value == pytest.approx(1e5, rel=1e-12)


def test_rounding_in_a_policy_is_no_reward():
    values = mf.evaluate(bandit([100, 100, 100], 0.999999), [[0.333333] * 3])
    assert values.value == pytest.approx(1e8, rel=1e-9)


def test_a_tiny_gap_keeps_its_digits():
    gaps = mf.replicator_flow(bandit([1e6 + 1, 1e6]), [10, 100, 500]).gaps
    assert_allclose(gaps, 10 * expit(-np.array([10, 100, 500])), rtol=1e-9)


@pytest.mark.parametrize(("p", "outlier"), [(20, 0), (2, 1e8), (4, 1e6), (1, 1e14)])
@pytest.mark.parametrize("weights", [None, np.full(60, 1 / 60)])
def test_transport_is_exact_when_the_costs_span_many_decades(p, outlier, weights):
    x, moves = np.random.default_rng(0).normal(size=(2, 60, 2))
    y = x + (moves if outlier else moves / 10)
    x[0] = y[0] = outlier
    cost = cdist(x, y) ** p
    truth = cost[linear_sum_assignment(cost)].mean() ** (1 / p)
    assert mf.wasserstein(x, y, p=p, x_weights=weights) == pytest.approx(truth, rel=1e-6)


def test_rounding_in_the_weights_moves_no_mass():
    points = np.array([0, 1e3, 1e9])
    assert mf.wasserstein(points.repeat(100), points) == 0
    weights = {"x_weights": [0.1, 0.2, 0.7], "y_weights": [0.3, 0.7]}
    assert mf.wasserstein([0, 0, 1e9], [0, 1e9], **weights) == 0
    assert mf.wasserstein([0], [1e-4], p=100) == pytest.approx(1e-4)


def two_arms(rewards, discount, noise, temperature=0):
    neuron = mf.TanhNeuron([[[1], [1]]], [[2, -2]])
    options = {"temperature": temperature, "noise": noise, "confinement": 1}
    return mf.LangevinProblem(bandit(rewards, discount), neuron, **options)


@pytest.mark.parametrize(("discount", "noise"), [(0.999999, 1), (0.999, 0.01), (0.9, 1e-4)])
def test_where_the_reward_outweighs_the_noise_the_gibbs_policy_is_the_soft_optimum(discount, noise):
    found = mf.gibbs_measure(two_arms([1, 0], discount, noise, temperature=1))
    assert found.policy[0, 0] == pytest.approx(expit(1), abs=1e-6)


def test_policy_gradient_with_entropy_and_a_discount_near_1():
    mdp = mf.examples.chain(0.999999)
    run = mf.policy_gradient_flow(mdp, [1e6], temperature=0.1)
    assert_allclose(run.policies[0], mf.solve(mdp, temperature=0.1).policy, atol=1e-6)


@pytest.mark.parametrize("rewards", [[1e-6, 0], [1, 0], [1, -1e12]])
@pytest.mark.parametrize("check", [mf.theorems.first_order_condition, mf.theorems.gibbs_condition])
def test_stationarity_tells_the_gibbs_measure_from_the_prior_at_any_scale(check, rewards):
    problem = two_arms(rewards, 0.9, 1)
    assert check(problem, mf.gibbs_measure(problem).density).holds
    assert not check(problem, problem.prior()).holds


@pytest.mark.parametrize("noise", [1, 0.01])
def test_the_gain_in_the_objective_is_right_at_the_earliest_times(noise):
    problem = two_arms([1, 0], 0.9, noise)
    run = mf.fokker_planck_flow(problem, problem.prior(), np.geomspace(1e-9, 1, 20))
    assert mf.theorems.objective_increases(run).holds


def test_small_distances_are_not_lost_in_a_checks_tolerance():
    problem = two_arms([1e-5, 0], 0.9, 3)
    run = mf.fokker_planck_flow(problem, problem.prior(), [0.1])
    near = mf.Density.gaussian(problem.grid(), 0.01, 1)
    for check in (mf.theorems.exponential_convergence(run), mf.theorems.talagrand([near])):
        assert check.holds and not check.against(check.lhs / 2).holds


def test_compare_takes_a_discount_near_1_and_a_huge_penalty():
    penalised = CHAIN.with_rewards(CHAIN.rewards - [[1e12, 0], [0, 0], [0, 0]])
    for mdp in (mf.examples.chain(0.999999), penalised):
        for gaps in mf.compare(mdp, 10).gaps.values():
            assert gaps[-1] < 0.02 * gaps[0]
