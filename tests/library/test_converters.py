"""Gymnasium environments and tables, as people really have them."""

from io import StringIO

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mfbook_lib as mf

PUBLISHED = {
    "FrozenLake-v1": [0.0688909049, 0.5420259320],
    "CliffWalking-v1": [-7.4581341717, -12.2478977001],
    "Taxi-v4": [-1.2633230990, 6.3274643149],
}
SHEET = """state,action,next_state,probability,reward
1,go,2,0.25,4
1,go,2,0.25,0
1,go,1,0.5,0
1,stop,end,1,1.5
2,stop,end,1,3
"""


class Fee(gym.Wrapper):
    def step(self, action):
        state, reward, *rest = self.env.step(action)
        return state, reward - 0.1, *rest


def table(text=SHEET, **options):
    return mf.MDP.from_table(pd.read_csv(StringIO(text)), 0.5, **{"terminal": ["end"], **options})


@pytest.mark.parametrize("name", PUBLISHED)
def test_gymnasiums_optimal_values(name):
    found = [mf.solve(mf.MDP.from_gymnasium(gym.make(name), gamma)).value for gamma in (0.9, 0.99)]
    assert_allclose(found, PUBLISHED[name], rtol=0, atol=1e-8)


def test_states_keep_their_numbers_and_repeated_outcomes_add():
    lake = mf.MDP.from_gymnasium(gym.make("FrozenLake-v1"), 0.9)
    assert lake.states == (*range(16), "end")
    assert lake.terminal.tolist() == [False] * 16 + [True]
    assert lake.transitions[0, 0, 0] == pytest.approx(2 / 3)


def test_reward_wrappers_are_applied_from_the_inside_out():
    env = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda r: 10 * r)
    env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.ClipReward(env, 0, 3))
    assert mf.solve(mf.MDP.from_gymnasium(env, 0.9)).value == pytest.approx(3 * 0.0688909049)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.make("CartPole-v1"), "no transition table"),
        (lambda: "FrozenLake-v1", "from gymnasium.make"),
        (lambda: gym.wrappers.StickyAction(gym.make("FrozenLake-v1"), 0.5), "StickyAction"),
        (lambda: Fee(gym.make("FrozenLake-v1")), "what Fee does"),
        (lambda: gym.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
    ],
)
def test_an_environment_that_its_table_does_not_describe_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        mf.MDP.from_gymnasium(make(), 0.9)


def test_a_table_by_hand():
    mdp = table()
    assert (mdp.states, mdp.actions) == ((1, 2, "end"), ("go", "stop"))
    assert_allclose(mf.solve(mdp).v, [7 / 3, 3, 0])  # v = 1 + (3 + v)/4
    assert_allclose(mdp.reference[:2], [[0.5, 0.5], [0, 1]])
    assert_allclose(mdp.initial, [0.5, 0.5, 0])
    assert_allclose(table(initial="2").initial, [0, 1, 0])
    assert_allclose(table(initial=pd.Series({2: 0.25, 1: 0.75})).initial, [0.75, 0.25, 0])


@pytest.mark.parametrize(
    "text",
    [
        SHEET.replace("state,action,next_state", " State ,ACTION,Next State "),
        SHEET.replace(",", " , ").replace("\n", "\r\n"),
        SHEET.replace("1,stop", ",,,,\n , , , , \n1,stop"),
        SHEET + ",,,,\n",
        "\n".join([SHEET.split()[0], *SHEET.split()[:0:-1]]),
        SHEET.replace("\n", ",a note\n"),
        SHEET + "end,go,end,1,0\n",
    ],
)
def test_a_spreadsheets_habits_change_nothing(text):
    mdp, clean = table(text, terminal="end"), table()
    assert mdp.states == (1, 2, "end")
    for part in ("transitions", "rewards", "reference", "initial"):
        assert np.array_equal(getattr(mdp, part), getattr(clean, part))


def test_tuples_are_labels():
    rows = [((0, 1), "a", (1, 1), 1, 2.0)]
    frame = pd.DataFrame(rows, columns=SHEET.split()[0].split(","))
    for terminal in [(1, 1), [(1, 1)]]:
        assert mf.solve(mf.MDP.from_table(frame, 0.5, terminal=terminal, initial=(0, 1))).value == 2


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SHEET, {"terminal": ()}, r"no rows for the states \['end'\].*terminal="),
        (SHEET, {"terminal": ["end", "fin"]}, "terminal has 'fin'"),
        (SHEET, {"terminal": ["end", 2]}, "terminal has 2, but row 4"),
        (SHEET, {"initial": 7}, "initial has the label 7"),
        (SHEET, {"initial": {1: 0.5}}, "initial sums to 0.5"),
        (SHEET.replace("0.5,0", "0.575,0"), {}, "state 1, action 'go' sums to 1.075"),
        (SHEET.replace("0.5,0", "half,0"), {}, "probability 'half' in row 2"),
        (SHEET + "2,stop,1,-1,0\n2,stop,1,1,0", {}, "probability -1 in row 5"),
        (SHEET.replace("1,1.5", "1,"), {}, "no reward in row 3"),
        (SHEET.replace("probability", "p"), {}, "column named 'probability'"),
        (SHEET.replace("2,stop", "2,Stop"), {}, "use one spelling"),
        (SHEET.replace(",", ";"), {}, "separator"),
        (SHEET.split()[0], {}, "no rows"),
    ],
)
def test_a_bad_table_names_the_place(text, options, message):
    with pytest.raises(ValueError, match=message):
        table(text, **options)


def test_a_huge_model_is_refused_before_it_is_allocated():
    states = np.arange(100_000)
    frame = pd.DataFrame(dict(state=states, action=0, next_state=states, probability=1, reward=0))
    with pytest.raises(ValueError, match=r"100,000 states, 1 actions\) is past the limit"):
        mf.MDP.from_table(frame, 0.9)
    with pytest.raises(ValueError, match="past the limit"):
        mf.MDP(np.broadcast_to(1e-5, (100_000, 6, 100_000)), [[0]], 0.9)


def test_rewards_by_next_state_and_empty_rows_for_missing_actions():
    transitions = [[[0.25, 0.75], [0, 0]], [[0, 1], [1, 0]]]
    rewards = [[[4, 8], [-1e9, -1e9]], [[0, 1], [2, 0]]]
    mdp = mf.MDP(transitions, rewards, 0.5, reference=[[1, 0], [0.5, 0.5]])
    assert_allclose(mdp.rewards, [[7, 0], [1, 2]])
