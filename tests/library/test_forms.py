"""A model gives the same result in each of the forms in which people write one."""

import pickle
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import mfbook_lib as mf

MOVES = [[[0.5, 0.5], [0, 1]], [[1, 0], [0, 1]]]
HEADER = "state,action,next_state,probability,reward\n"
# The forest of Chadès et al.'s MDPtoolbox: wait or cut, in three ages of the trees.
WAIT, CUT = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3
HARVEST, AGES = np.array([[0, 0], [0, 1], [4, 2]]), ["young", "grown", "old"]


def read(text, **options):
    return mf.MDP.from_table(pd.read_csv(StringIO(text)), 0.9, **options)


@pytest.mark.parametrize(
    ("rewards", "mask"),
    [([[1, -np.inf], [2, 1.5]], None), ([[1, 99], [2, 1.5]], [[True, False], [True, True]])],
)
def test_minus_infinity_or_a_mask_removes_an_action(rewards, mask):
    mdp = mf.MDP(MOVES, rewards, 0.9, reference=mask)
    assert_allclose(mf.solve(mdp).v, [14.090909, 15], atol=1e-6)
    assert mf.replicator_flow(mdp, [1]).policies[0, 0].tolist() == [1, 0]


def test_no_q_prefers_an_action_that_does_not_exist():
    mdp = mf.MDP(MOVES, [[-5, -np.inf], [-2, -1.5]], 0.9)
    critic = mf.Critic.initial(mdp, 16, scale=50, amplitude=4, seed=0)
    results = [
        mf.solve(mdp),
        mf.solve(mdp, temperature=1),
        mf.evaluate(mdp, mdp.reference),
        mf.replicator_flow(mdp, [1]),
        mf.actor_critic_flow(mdp, critic, [1], timescale=10),
        mf.sampled_actor_critic(mdp, critic, [0.1], timescale=1, step=0.01, seeds=[0]),
    ]
    for result in results:
        assert np.isneginf(result.q).ravel().tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("matrices", "rewards"),
    [
        (np.array([WAIT, CUT]), HARVEST),
        ([sparse.csr_matrix(WAIT), sparse.coo_array(CUT)], sparse.csr_array(HARVEST)),
        ({"wait": WAIT, "cut": CUT}, {"cut": HARVEST[:, 1], "wait": HARVEST[:, 0]}),
        ((WAIT, CUT), [np.tile(column, (3, 1)).T for column in HARVEST.T]),
        ([pd.DataFrame(m, AGES, AGES)[sorted(AGES)] for m in (WAIT, CUT)], HARVEST),
    ],
)
def test_one_matrix_for_each_action(matrices, rewards):
    always_wait = np.linalg.solve(np.eye(3) - 0.9 * np.array(WAIT), HARVEST[:, 0])
    assert_allclose(mf.solve(mf.MDP.from_matrices(matrices, rewards, 0.9)).v, always_wait)


def test_from_matrices_settles_the_layout_when_there_are_as_many_actions_as_states(random_mdp):
    mdp = random_mdp(0, 3, 3)
    again = mf.MDP.from_matrices(mdp.transitions.transpose(1, 0, 2), mdp.rewards, 0.9)
    assert_array_equal(again.transitions, mdp.transitions)


def test_rewards_by_state_alone():
    assert mf.MDP(MOVES, [3, 7], 0.9).rewards.tolist() == [[3, 3], [7, 7]]


@pytest.mark.parametrize("law", [np.full(3, 0.333), stats.poisson(3).pmf(np.arange(11))])
def test_a_law_that_is_cut_short_needs_normalise(law):
    arguments = np.tile(law, (len(law), 1, 1)), np.arange(len(law)), 0.9
    with pytest.raises(ValueError, match="normalise=True"):
        mf.MDP(*arguments)
    later = 9 * law @ np.arange(len(law)) / law.sum()
    assert mf.solve(mf.MDP(*arguments, normalise=True)).v[0] == pytest.approx(later)


def test_counts_as_weights_need_normalise():
    with pytest.raises(ValueError, match="normalise=True"):
        mf.wasserstein([0, 2], [0], x_weights=[30, 10])
    assert mf.wasserstein([0, 2], [0], x_weights=[30, 10], normalise=True) == pytest.approx(1)


def test_percentages_and_fractions_are_probabilities():
    mdp = read(HEADER + "a,go,a,80%,1\na,go,b,20 %,1\nb,go,a,1/3,0\nb,go,b,2 / 3,0")
    assert_allclose(mdp.transitions[:, 0], [[0.8, 0.2], [1 / 3, 2 / 3]])


@pytest.mark.parametrize(
    ("one", "other"),
    [("01", "1"), ("1.0", "1"), ('"(np.int64(0), np.int64(0))"', '"(0, 0)"'), ("é", "e\u0301")],
)
def test_two_spellings_are_one_state(one, other):
    for state, after in [(one, other), (other, one)]:
        mdp = read(HEADER + f"{state},go,{after},1,1\nstart,go,start,1,0")
        assert sorted(mf.solve(mdp).v) == pytest.approx([0, 10])


def test_strings_of_bits_stay_different_states():
    mdp = read(HEADER + "1,go,01,1,1\n01,go,1,1,0\nx,go,x,1,0")
    assert mdp.shape == (3, 1)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (HEADER + 'a,go,a,"1,0",2', 'decimal=","'),
        (HEADER + 'a,go,a,1,"1,200"', 'thousands=","'),
        ("My model,,,,\n" + HEADER + "a,go,a,1,2", "header=1"),
        ("season," + HEADER + "dry,a,go,a,1,2\nwet,a,go,a,1,3", "column 'season'"),
    ],
)
def test_a_misread_file_names_the_likely_cause(text, remedy):
    with pytest.raises(ValueError, match=remedy):
        read(text)


def test_a_discount_of_1_and_a_count_for_labels_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"0\.999999 gives nearly"):
        mf.MDP(MOVES, [0, 1], 1)
    with pytest.raises(ValueError, match="states must be a list of 2 labels"):
        mf.MDP(MOVES, [0, 1], 0.9, states=2)
    assert read(HEADER + "a,go,a,1,2", terminal=None).shape == (1, 1)


def test_a_model_cannot_be_changed_under_a_run():
    problem = mf.examples.slope(3)
    critic = mf.Critic.initial(problem.mdp, 2, scale=1, amplitude=1, seed=0)
    parts = [problem, problem.mdp, problem.neuron, problem.prior(), critic]
    for part, name in zip(parts, ["noise", "discount", "outputs", "masses", "scale"], strict=True):
        with pytest.raises(AttributeError, match=name):
            setattr(part, name, 0.5)


def test_every_result_can_cross_to_another_process():
    mdp, problem = mf.examples.chain(), mf.examples.slope()
    critic = mf.Critic.initial(mdp, 4, scale=8, amplitude=4, seed=0)
    run = mf.replicator_flow(mdp, [1])
    results = [
        run,
        mf.report(mdp),
        mf.solve(mdp),
        mf.compare(mdp, 0.1),
        mf.theorems.actor_convergence(run),
        mf.examples.ring_representation(),
        mf.examples.circle(),
        mf.actor_critic_flow(mdp, critic, [1], timescale=1, weighting=np.full((3, 2), 1 / 6)),
        mf.sampled_actor_critic(mdp, critic, [0.1], timescale=1, step=0.1, seeds=[0]),
        mf.langevin_flow(problem, [0, 1], [0.1], seed=0),
        mf.noisy_gradient_ascent(problem, [0, 1], [0.1], step=0.1, seed=0),
        mf.fokker_planck_flow(problem, problem.prior(), [0.1]),
        mf.gibbs_measure(problem),
        mf.sweep(lambda x: {"y": x}, x=[1, 2]),
    ]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert type(copy) is type(result)
        assert repr(copy) == repr(result) or " at 0x" in repr(result)


UP_DOWN = {"run": np.eye(2), "fix": np.eye(2)}, ["up", "down"]


@pytest.mark.parametrize(
    "rewards",
    [
        {"down": {"fix": 0, "run": 2}, "up": {"run": 1, "fix": 5}},
        {"fix": {"down": 0, "up": 5}, "run": {"up": 1, "down": 2}},
        {("down", "fix"): 0, ("down", "run"): 2, ("up", "run"): 1, ("up", "fix"): 5},
        {"fix": [5, 0], "run": [1, 2]},
        [pd.Series({"down": 2, "up": 1}), pd.Series({"up": 5, "down": 0})],
        [pd.Series({"fix": 5, "run": 1}), pd.Series({"run": 2, "fix": 0})],
        pd.DataFrame({"down": [0, 2], "up": [5, 1]}, ["fix", "run"]),
    ],
)
def test_rewards_with_labels_in_any_arrangement(rewards):
    mdp = mf.MDP.from_matrices(UP_DOWN[0], rewards, 0.9, states=UP_DOWN[1])
    assert mdp.rewards.tolist() == [[1, 5], [2, 0]]


def test_matrices_as_dicts_and_rewards_by_action():
    moves = {"run": {"up": {"up": 0.5, "down": 0.5}, "down": {"down": 1}}}
    moves["fix"] = {"down": {"up": 1}, "up": {"up": 1}}
    mdp = mf.MDP.from_matrices(moves, {"fix": -2, "run": 1}, 0.9)
    assert mdp.transitions.tolist() == [[[0.5, 0.5], [1, 0]], [[0, 1], [1, 0]]]
    assert mdp.rewards.tolist() == [[1, -2], [1, -2]]


@pytest.mark.parametrize(
    "states", [{"high": 2, "low": 0, "mid": 1}, {2: "high", 0: "low", 1: "mid"}]
)
def test_labels_in_a_dict_with_their_numbers(states):
    mdp = mf.MDP(np.eye(3)[:, None], [1, 2, 3], 0.9, states=states)
    assert mdp.states == ("low", "mid", "high")


GAME = HEADER + "a,go,b,1,1\na,stop,end,1,2\nb,go,end,1,3\nb,stop,end,1,0"


@pytest.mark.parametrize(
    "policy",
    [
        {"b": "go", "a": "go"},
        pd.Series({"b": "go", "a": "go", "end": None}),
        {"a": {"go": 1}, "b": {"go": 1.0}},
        ["go", "go", "stop"],
        np.array([0, 0, 0]),
    ],
)
def test_a_policy_that_names_one_action_in_each_state(policy):
    game = read(GAME, terminal="end", initial="a")
    assert mf.evaluate(game, policy).value == pytest.approx(1 + 0.9 * 3)


def test_a_policy_comes_back_from_its_frame_when_actions_are_missing():
    game = read(GAME + "\nb,wait,b,1,0", terminal="end")
    best = mf.solve(game)
    rows = mf.to_frame(best)
    pivot = rows.pivot(index="state", columns="action", values="probability")
    for form in (rows, pivot, pivot.fillna(0), pivot.T, pivot.idxmax(axis=1)):
        assert mf.evaluate(game, form).value == pytest.approx(best.value)


LOG = pd.DataFrame({"before": list("aabb"), "after": list("abbb")})


def counted(rewards, margins):
    counts = pd.crosstab(LOG.before, LOG.after, margins=margins)
    return mf.MDP.from_matrices([counts], rewards, 0.9, normalise=True)


IN_DOUBT = {
    "by its column 'done'": lambda: read(HEADER[:-1] + ",done\na,go,a,1,-1,True"),
    "terminal must be a list": lambda: read(GAME, terminal={"end": 5}),
    "initial must be a state": lambda: read(GAME, terminal="end", initial=np.array([1, 0, 0])),
    "leave out the margins": lambda: counted({"a": 1, "b": 0, "All": 0.5}, True),
    "Pass states": lambda: counted([1, 0], False),
    "states or actions": lambda: mf.MDP.from_matrices(MOVES, {0: [1, 2], 1: [5, 3]}, 0.9),
    "read in two ways": lambda: mf.evaluate(mf.MDP(MOVES, [0, 1], 0.9), [1, 0]),
    "no entry for state 'b'": lambda: mf.evaluate(read(GAME, terminal="end"), {"a": "go"}),
    "np.vectorize": lambda: mf.MDP.from_quadrature(
        min, lambda *_: 1, 0.9, states=mf.Rule.interval(0, 1, 3), actions=mf.Rule.interval(0, 1, 3)
    ),
}


@pytest.mark.parametrize("remedy", IN_DOUBT)
def test_input_whose_meaning_is_in_doubt_is_refused(remedy):
    with pytest.raises(ValueError, match=remedy):
        IN_DOUBT[remedy]()


def test_a_done_column_that_agrees_with_the_terminal_states_is_harmless():
    text = HEADER[:-1] + ",done\na,go,b,1,1,False\nb,go,end,1,3,True"
    assert mf.solve(read(text, terminal="end", initial="a")).value == pytest.approx(3.7)
