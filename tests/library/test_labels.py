"""A DataFrame or a Series is matched by label wherever one is taken, or else refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mfbook_lib as mf

CHAIN, STATES, ACTIONS = mf.examples.chain(), ["low", "mid", "high"], ["stay", "go"]
NAMES = {"states": STATES, "actions": ACTIONS}
NAMED = mf.MDP(CHAIN.transitions, CHAIN.rewards, 0.8, points=CHAIN.points, **NAMES)
POLICY = np.array([[0.1, 0.9], [0.7, 0.3], [0.4, 0.6]])
LAW = POLICY * [[0.2], [0.5], [0.3]]
CRITIC = mf.Critic.initial(NAMED, 16, scale=8, amplitude=4, seed=0)
NEURON = mf.TanhNeuron.default(NAMED)
PROBLEM = mf.LangevinProblem(NAMED, NEURON, temperature=0.1, noise=1, confinement=1)


def model(rewards=CHAIN.rewards, **options):
    return mf.MDP(CHAIN.transitions, rewards, 0.8, **NAMES, **options)


def coupled(**options):
    return mf.actor_critic_flow(NAMED, CRITIC, [0.3], timescale=5, **options).q


TAKERS = {
    "rewards": lambda f: model(f(POLICY)).rewards,
    "rewards by state": lambda f: model(f(LAW[:, 0])).rewards,
    "initial": lambda f: model(initial=f(LAW.sum(axis=1))).initial,
    "reference": lambda f: model(reference=f(POLICY)).reference,
    "evaluate": lambda f: mf.evaluate(NAMED, f(POLICY)).q,
    "start on states": lambda f: mf.visitation(NAMED, f(POLICY), start=f(LAW.sum(axis=1))),
    "start on pairs": lambda f: mf.visitation(NAMED, POLICY, start=f(LAW)),
    "initial_policy": lambda f: mf.replicator_flow(NAMED, [1], initial_policy=f(POLICY)).policies,
    "critic": lambda f: mf.replicator_flow(NAMED, [1], critic=lambda t, p, q: f(q)).policies,
    "base": lambda f: coupled(base=f(LAW)),
    "weighting": lambda f: coupled(weighting=f(LAW)),
    "weighting(policy)": lambda f: coupled(weighting=lambda policy: f(policy / 3)),
    "td_flow": lambda f: mf.td_flow(NAMED, CRITIC, f(POLICY), [1]).q,
    "gradient": lambda f: PROBLEM.gradient(f(POLICY)),
    "reinforce": lambda f: mf.reinforce(PROBLEM, f(POLICY), 3, seed=0),
    "soft_optimality": lambda f: mf.theorems.soft_optimality(NAMED, [f(POLICY)], temperature=1).lhs,
    "nearest_critic": lambda f: mf.theorems.nearest_critic(NAMED, CRITIC, f(POLICY)).q(NAMED),
    "gaps": lambda f: mf.solve(NAMED).gaps(f(POLICY)),
}


def labelled(table, states=STATES):
    if table.ndim == 1:
        return pd.Series(table, states).sort_index()
    return pd.DataFrame(table, states, ACTIONS).sort_index().sort_index(axis=1)


def stacked(table):
    return labelled(table) if table.ndim == 1 else labelled(table).stack()


@pytest.mark.parametrize("form", [labelled, stacked])
@pytest.mark.parametrize("taker", TAKERS)
def test_the_order_of_a_tables_labels_changes_nothing(taker, form):
    assert_allclose(TAKERS[taker](form), TAKERS[taker](np.asarray), rtol=1e-12)


@pytest.mark.parametrize("taker", TAKERS)
def test_labels_that_do_not_match_are_refused(taker):
    with pytest.raises(ValueError, match="the label 'top', which is not among the states"):
        TAKERS[taker](lambda table: labelled(table, ["low", "mid", "top"]))


def test_a_policy_comes_back_from_a_pivot_table():
    rows = mf.to_frame(mf.solve(NAMED))
    policy = rows.pivot(index="state", columns="action", values="probability")
    assert mf.evaluate(NAMED, policy).value == pytest.approx(3.672464, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_a_models_labels_changes_nothing(random_mdp, seed):
    rng, mdp = np.random.default_rng(seed), random_mdp(seed, 5, 3)
    rows = [(*at, p, mdp.rewards[at[:2]]) for at, p in np.ndenumerate(mdp.transitions)]
    frame = pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward"])
    states, actions = rng.permutation(list("vwxyz")), rng.permutation(list("abc"))
    renamed = frame.sample(frac=1, random_state=seed).assign(
        state=lambda f: states[f.state],
        action=lambda f: actions[f.action],
        next_state=lambda f: states[f.next_state],
    )
    plain, other = (mf.MDP.from_table(each, 0.9) for each in (frame, renamed))
    back = np.ix_(states.argsort().argsort(), actions.argsort().argsort())
    assert_allclose(mf.solve(other).q[back], mf.solve(plain).q, rtol=1e-12)
    for flow in (mf.replicator_flow, mf.policy_gradient_flow):
        assert_allclose(flow(other, [3]).policies[0][back], flow(plain, [3]).policies[0], atol=1e-8)


def test_the_columns_and_weights_of_clouds_are_matched():
    cloud = pd.DataFrame({"x": [0.0, 1, 5], "y": [2.0, -1, 0]}, index=list("abc"))
    assert mf.wasserstein(cloud, cloud[["y", "x"]]) == 0
    weights = pd.Series({"c": 1.0, "a": 0, "b": 0})
    assert mf.wasserstein(cloud, [[5, 0]], x_weights=weights) == 0
