"""Reports, comparisons, tables and saved figures."""

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import mfbook_lib as mf

LABELLED = mf.MDP(
    mf.examples.chain().transitions,
    mf.examples.chain().rewards,
    0.8,
    states=["<b>", "$x_", "$a_$"],
    actions=["left", "$^$"],
)


def test_the_reports_horizon_is_kept_and_nearly_attained():
    report = mf.report(mf.examples.chain(), gap=0.01)
    assert report.horizon == pytest.approx(np.log(2) / 0.002)
    assert mf.replicator_flow(report.mdp, [report.horizon]).mean_gaps[0] == pytest.approx(0.01)


def test_a_constant_that_cannot_be_computed_is_reported_as_such():
    report = mf.report(mf.examples.bandit(np.arange(300)))
    assert report.representation is None
    assert "cannot be computed: mdp: 300 pairs" in repr(report)
    assert "rewards are not negative: violated" in repr(mf.report(mf.examples.bandit([1, -1])))


def test_the_replicator_flow_solves_taxi():
    taxi = mf.MDP.from_gymnasium(gym.make("Taxi-v4"), 0.99)
    assert mf.replicator_flow(taxi, [10]).gaps[0] < 0.01
    with pytest.raises(ValueError, match="leave it out of methods"):
        mf.compare(taxi, 10)


def test_the_default_embedding_lets_the_critic_learn_the_lake():
    lake = mf.MDP.from_gymnasium(gym.make("FrozenLake-v1"), 0.9)
    gaps = mf.compare(lake, 1000, methods="actor-critic").gaps["actor-critic"]
    assert gaps[-1] < 0.1 * gaps[0]


def test_the_default_embedding_serves_past_its_dimension():
    arms = mf.examples.bandit(np.random.default_rng(0).random(200), 0.5)
    assert_allclose(np.linalg.norm(arms.points, axis=2), 1)
    gaps = mf.compare(arms, 20, methods=["actor-critic", "replicator"]).gaps
    assert_allclose(gaps["actor-critic"], gaps["replicator"], atol=0.02)


def test_labels_stay_text_in_tables():
    frame = mf.to_frame(mf.replicator_flow(LABELLED, [0, 1]))
    assert frame.iloc[-1][["time", "state", "action"]].tolist() == [1, "$a_$", "$^$"]
    page = frame.round(2)._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page and "mathjax_ignore" in page


@pytest.mark.parametrize(("ending", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_figures_save_with_labels_that_are_bad_tex(tmp_path, ending, start):
    sweep = mf.sweep(lambda n, name: {"$y_$": n}, n=[1, 2], name=["$a_$", "<b>"])
    for result in (mf.solve(LABELLED), sweep):
        mf.save(mf.plot(result, Figure().subplots()), tmp_path / f"figure.{ending}")
        written = (tmp_path / f"figure.{ending}").read_bytes()
        assert written.startswith(start) and b"/Type3" not in written
