"""An environment gives the MDP that it really plays, or is refused."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import mfbook_lib as mf

PLAIN, WITH_FEE = 0.068891, 0.051216  # the lake's value at γ = 0.9, and when a hole costs 1


def charged(lake):
    """Return the lake's table with a fee of 1 for falling into a hole."""

    def fee(state, after):
        return int(lake.desc.flat[after] == b"H" and after != state)

    return {
        s: {a: [(p, t, r - fee(s, t), end) for p, t, r, end in moves] for a, moves in row.items()}
        for s, row in lake.P.items()
    }


class ChargingLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, terminated, *rest = super().step(action)
        return state, reward - (self.desc.flat[state] == b"H"), terminated, *rest


class ChargingWrapper(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.P = charged(env.unwrapped)

    def step(self, action):
        state, reward, terminated, *rest = self.env.step(action)
        return state, reward - (self.unwrapped.desc.flat[state] == b"H"), terminated, *rest


class StickyLake(FrozenLakeEnv):
    """One time in ten it takes the action to the left, whose moves are mostly in the table too."""

    def step(self, action):
        return super().step(action if self.np_random.random() < 0.9 else (action + 1) % 4)


class StartsAt14(gym.Wrapper):
    def reset(self, **options):
        _, info = self.env.reset(**options)
        self.unwrapped.s = 14
        return 14, info


class CountingLake(FrozenLakeEnv):
    def __init__(self):
        super().__init__()
        self.actions = []

    def step(self, action):
        self.actions.append(action)
        return super().step(action)


def value(env, **options):
    return mf.solve(mf.MDP.from_gymnasium(env, 0.9, **options)).value


@pytest.mark.parametrize(
    ("kind", "message"), [(ChargingLake, "paid -1, where its table pays 0"), (StickyLake, "table")]
)
def test_a_step_that_differs_from_the_table_is_refused(kind, message):
    with pytest.raises(ValueError, match=message):
        value(kind())
    assert value(kind(), verify=False) == pytest.approx(PLAIN, abs=1e-6)


def test_a_step_that_only_changes_the_odds_is_refused():
    class Firm(FrozenLakeEnv):
        def step(self, action):
            _, self.s, reward, end = self.P[self.s][action][self.np_random.choice([0, 1, 1, 2])]
            return self.s, reward, end, False, {}

    with pytest.raises(ValueError, match=r"with frequency .* where its table has"):
        value(Firm())


def test_a_mended_table_gives_the_right_value():
    lake = ChargingLake()
    lake.P = charged(lake)
    with pytest.raises(ValueError, match="paid -2"):  # now the fee is charged twice
        value(lake)
    assert value(ChargingWrapper(gym.make("FrozenLake-v1"))) == pytest.approx(WITH_FEE, abs=1e-6)


def test_a_reset_that_starts_elsewhere_needs_its_start_law():
    env = StartsAt14(gym.make("FrozenLake-v1"))
    with pytest.raises(ValueError, match=r"starts in state 14 .* as initial"):
        value(env)
    assert value(env, initial=14) == value(gym.make("FrozenLake-v1"), initial=14) > 0.5


def test_the_environment_is_left_as_it_was():
    read, untouched = CountingLake(), CountingLake()
    for env in (read, untouched):
        env.reset(seed=3)
    assert value(read) == pytest.approx(PLAIN, abs=1e-6)
    for action in np.arange(12) % 4:
        assert read.step(action) == untouched.step(action)
    assert read.actions == untouched.actions


def test_a_reward_wrapper_may_look_at_the_state():
    class Fee(gym.RewardWrapper):
        def reward(self, reward):
            return reward - (self.unwrapped.desc.flat[self.unwrapped.s] == b"H")

    assert value(Fee(gym.make("FrozenLake-v1"))) == pytest.approx(WITH_FEE, abs=1e-6)
