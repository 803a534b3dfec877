"""Bad input, what an import loads, and how results show."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import mfbook_lib as mf

CHAIN, SLOPE = mf.examples.chain(), mf.examples.slope()
CRITIC = mf.Critic.initial(CHAIN, 8, scale=4, amplitude=4, seed=0)
ZEROS = np.zeros((3, 2))


def with_row(row):
    table = CHAIN.transitions.copy()
    table[2, 1] = row
    return mf.MDP(table, ZEROS, 0.9)


def coupled(**options):
    return mf.actor_critic_flow(CHAIN, CRITIC, [1], **{"timescale": 1, **options})


BAD = {
    "transitions at state 2, action 1 sums to 1.8,": lambda: with_row([0.45, 0.9, 0.45]),
    "state 2, action 1 sums to 1.075,": lambda: with_row([0.5, 0.5, 0.075]),
    "state 2, action 1 has a negative": lambda: with_row([1.5, -0.5, 0]),
    "transitions must be finite": lambda: with_row([np.nan, 0, 1]),
    "use MDP.from_matrices": lambda: mf.MDP(np.ones((2, 3, 3)) / 3, ZEROS, 0.9),
    "transitions must be a rectangular": lambda: mf.MDP([[[1]], [[0.5, 0.5]]], ZEROS, 0.9),
    "rewards must have shape": lambda: mf.MDP(CHAIN.transitions, ZEROS.T, 0.9),
    "discount must be less than 1": lambda: mf.examples.chain(1),
    "discount must be a finite number": lambda: mf.examples.chain("0.9"),
    "initial sums to 3": lambda: mf.MDP(CHAIN.transitions, ZEROS, 0.9, initial=[1, 1, 1]),
    "policy at state 0 sums to 0": lambda: mf.evaluate(CHAIN, ZEROS),
    "temperature must be at least 0": lambda: mf.solve(CHAIN, temperature=-1),
    "mdp must be of type MDP": lambda: mf.solve(SLOPE),
    "times must increase": lambda: mf.replicator_flow(CHAIN, [2, 1]),
    "times must not be negative": lambda: mf.replicator_flow(CHAIN, [-1, 1]),
    "times is empty": lambda: mf.replicator_flow(CHAIN, []),
    "critic's answer at t = 0 must have": lambda: mf.replicator_flow(CHAIN, 1, critic=lambda *_: 0),
    "critic must be a function": lambda: mf.replicator_flow(CHAIN, 1, critic=CRITIC),
    "width must be even": lambda: mf.Critic.initial(CHAIN, 5, scale=1, amplitude=1, seed=0),
    "seed must be a finite": lambda: mf.Critic.initial(CHAIN, 4, scale=1, amplitude=1, seed=None),
    "critic has 4 parameters": lambda: CRITIC.q(mf.examples.ring()),
    "timescale must be greater than 0": lambda: coupled(timescale=0),
    "restart_at must be greater than 0": lambda: coupled(restart_at=-1),
    "weighting sums to 6": lambda: coupled(weighting=np.ones((3, 2))),
    "keep_particles=True": lambda: coupled().distances(),
    "y must have shape": lambda: mf.wasserstein(ZEROS, ZEROS.T),
    "x_weights sums to 2": lambda: mf.wasserstein([0, 1], [0], x_weights=[1, 1]),
    "81,000,000 pairs of points": lambda: mf.wasserstein(np.ones((9000, 2)), np.ones((9000, 2))),
    "1,000,000 cells is past": lambda: mf.Grid(1, 1000, 2),
    "particles must have shape": lambda: mf.langevin_flow(SLOPE, ZEROS, 1, seed=0),
    "scheme must be": lambda: mf.langevin_flow(SLOPE, [0], 1, seed=0, scheme="euler"),
    "step is needed": lambda: mf.langevin_flow(SLOPE, [0], 1, seed=0, scheme=mf.euler_maruyama),
    "step must be below 0.11": lambda: mf.noisy_gradient_ascent(SLOPE, [0], 1, seed=0, step=0.2),
    "past the limit of 1,000,000": lambda: mf.langevin_flow(SLOPE, [0], 1e9, seed=0),
    "noise > 0": lambda: mf.gibbs_measure(mf.examples.slope(0)),
    "grid is in dimension 2": lambda: mf.gibbs_measure(SLOPE, grid=mf.Grid(4, 20, 2)),
    "presses on the grid's bound": lambda: mf.fokker_planck_flow(
        SLOPE, mf.Density.gaussian(mf.Grid(1, 50), 0, 0.2), 1
    ),
    "run must be of type ActorRun": lambda: mf.theorems.actor_convergence(CHAIN),
    "result must be of type": lambda: mf.plot(3),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_names_the_argument_and_the_cause(message):
    with pytest.raises(ValueError, match=message):
        BAD[message]()


def test_the_import_leaves_out_matplotlib_and_pot():
    code = "import sys, mfbook_lib; sys.exit('matplotlib' in sys.modules or 'ot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_label_stays_text_in_a_checks_table():
    page = mf.theorems.actor_convergence(coupled()).against(1, "<b>")._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page


def test_plot_draws_each_results_own_numbers():
    actor, grid = coupled(), mf.fokker_planck_flow(SLOPE, SLOPE.prior(), [0, 1])
    cloud, check = mf.langevin_flow(SLOPE, [0], [0.1], seed=0), mf.theorems.actor_convergence(actor)
    tabular = mf.policy_gradient_flow(CHAIN, [0, 1])
    sampled = mf.sampled_actor_critic(CHAIN, CRITIC, [0, 1], timescale=1, step=0.1, seeds=[0])
    for result, expected in [
        (actor, actor.gaps),
        (grid, grid.values),
        (cloud, cloud.values),
        (check, check.lhs),
        (tabular, tabular.gaps),
        (sampled, sampled.gaps[0]),
    ]:
        assert np.array_equal(mf.plot(result, Figure().subplots()).lines[0].get_ydata(), expected)
    for dimension in (1, 2):
        gibbs = mf.gibbs_measure(mf.examples.slope(dimension=dimension))
        assert mf.plot(gibbs, Figure().subplots()).collections


def test_values_show_as_a_table_under_the_readers_labels():
    labels = {"states": ["<b>", "$x$"], "actions": ["stay", "go"]}
    mdp = mf.MDP([np.eye(2)] * 2, [[1, -np.inf], [2, 2]], 0.5, **labels)
    assert [line.split() for line in repr(mf.solve(mdp)).splitlines()[1:]] == [
        ["state", "policy", "v", "q(stay)", "q(go)"],
        ["<b>", "stay", "2", "2"],
        ["$x$", "go", "4", "3", "4"],
    ]
    page = mf.evaluate(mdp, mdp.reference)._repr_html_()
    assert "&lt;b&gt;" in page and "stay (0.5), go (0.5)" in page and "mathjax_ignore" in page
    assert len(repr(mf.solve(mf.examples.ring(40, 8))).splitlines()) == 13
