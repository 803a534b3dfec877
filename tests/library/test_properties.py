"""What must hold on every MDP, tried on awkward random ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import mfbook_lib as mf


def awkward(seed):
    """Sparse moves, absorbing and unreachable states, tied and missing actions, any scale."""
    rng = np.random.default_rng(seed)
    states, actions = rng.choice([1, 2, 7]), rng.choice([1, 2, 4])
    moves = np.eye(states)[rng.integers(states, size=(2, states, actions))]
    transitions = 0.25 * moves[0] + 0.75 * moves[1]
    unit = 10.0 ** rng.choice([-6, 0, 6])
    rewards = unit * rng.integers(-2, 3, (states, actions))
    transitions[0] = np.eye(states)[0]
    transitions[-1, -1], rewards[-1, -1] = transitions[-1, 0], rewards[-1, 0]
    exists = rng.random((states, actions)) < 0.8
    exists[:, 0] = True
    discount, start = rng.choice([0, 0.5, 0.9, 0.999]), np.eye(states)[rng.integers(states)]
    reference = exists / exists.sum(axis=1, keepdims=True)
    return mf.MDP(transitions, rewards, discount, initial=start, reference=reference), unit


@pytest.mark.parametrize("seed", range(150))
def test_the_optimum_solves_bellmans_equation_and_theorem_4_1_is_an_identity(seed):
    mdp, unit = awkward(seed)
    size, best = unit / (1 - mdp.discount), mf.solve(mdp)
    backed_up = np.where(
        mdp.reference > 0, mdp.rewards + mdp.discount * mdp.transitions @ best.v, -np.inf
    )
    assert_allclose(best.v, backed_up.max(axis=1), rtol=0, atol=1e-10 * size)
    run = mf.replicator_flow(mdp, np.array([0, 0.1, 3, 100]) / unit)
    check = mf.theorems.actor_convergence(run)
    assert check.holds and check.applies
    assert_allclose(check.terms["identity"], check.lhs, rtol=0, atol=1e-6 * size)
    assert (np.diff(run.gaps) <= 1e-7 * size).all()
    assert not run.policies[:, mdp.reference == 0].any()


@pytest.mark.parametrize("seed", range(40))
def test_the_closed_form_of_the_replicator_flow_is_the_solution_of_its_equation(seed):
    mdp, unit = awkward(seed)
    first = mdp.reference * np.random.default_rng(seed).random(mdp.shape) ** 9
    options = {"initial_policy": first / first.sum(axis=1, keepdims=True)}
    times, size = np.array([0, 1e-12, 1e-7, 0.1, 3, 30]) / unit, unit / (1 - mdp.discount)
    closed = mf.replicator_flow(mdp, times, **options)
    stepped = mf.replicator_flow(mdp, times, critic=lambda t, policy, q: q, **options)
    assert_allclose(closed.policies, stepped.policies, rtol=0, atol=1e-5)
    assert_allclose(closed.mean_gaps, stepped.mean_gaps, rtol=0, atol=1e-5 * size)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("temperature", [1e-12, 1e-3, 1, 1e9])
def test_the_soft_optimum_solves_its_equation_at_any_temperature(seed, temperature):
    mdp, unit = awkward(seed)
    tau, size = temperature * unit, unit / (1 - mdp.discount)
    best = mf.solve(mdp, temperature=tau)
    q = np.where(mdp.reference > 0, mdp.rewards + mdp.discount * mdp.transitions @ best.v, -np.inf)
    backed_up = tau * logsumexp(q / tau, b=mdp.reference, axis=1)
    assert_allclose(best.v, backed_up, rtol=0, atol=1e-9 * size + 1e-14 * tau)


@pytest.mark.parametrize("seed", range(24))
def test_every_method_runs_and_a_fast_critic_matches_the_exact_one(seed):
    mdp, unit = awkward(seed)
    gaps = mf.compare(mdp, 30 / unit).gaps
    assert all(np.isfinite(each).all() for each in gaps.values())
    slack = 1e-7 * unit / (1 - mdp.discount)
    assert (
        abs(gaps["actor-critic"][-1] - gaps["replicator"][-1])
        <= 0.02 * gaps["replicator"][0] + slack
    )
    report = mf.report(mdp)
    assert np.isfinite([report.horizon, report.kappa, report.least_noise]).all()
    assert (report.representation is None) == (mdp.rewards.min() < 0)


def test_two_thousand_states_with_six_actions():
    rng = np.random.default_rng(0)
    transitions = np.zeros((2000, 6, 2000))
    np.put_along_axis(transitions, rng.integers(2000, size=(2000, 6, 1)), 1, axis=2)
    check = mf.theorems.actor_convergence(
        mf.replicator_flow(mf.MDP(transitions, rng.random((2000, 6)), 0.9), [0.3])
    )
    assert_allclose(check.terms["identity"], check.lhs, rtol=1e-6)
