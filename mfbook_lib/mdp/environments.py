"""Reading the transition table of a Gymnasium environment."""

from typing import Any

import numpy as np

from .. import inputs
from .limits import check_size
from .outcomes import tabulate_outcomes

END = "end"  # the label of the state that is added for finished episodes

# The classes whose `step` leaves the transitions as the table has them.
KNOWN_STEPS = """Wrapper RewardWrapper ObservationWrapper TimeLimit OrderEnforcing PassiveEnvChecker
    Autoreset RecordEpisodeStatistics RecordVideo RenderCollection HumanRendering
    FrameStackObservation TimeAwareObservation""".split()


def _reward_wrappers(env: Any) -> list[Any]:
    """Return the wrappers that change the reward, innermost first. Refuse unknown ones."""
    import gymnasium

    found: list[Any] = []
    while isinstance(env, gymnasium.Wrapper):
        owner = next(kind for kind in type(env).__mro__ if "step" in vars(kind))
        if owner.__name__ not in KNOWN_STEPS or not owner.__module__.startswith("gymnasium."):
            raise ValueError(
                f"env: its table does not show what {type(env).__name__} does to a step"
            )
        if isinstance(env, gymnasium.RewardWrapper):
            found.insert(0, env)
        env = env.env
    if getattr(env, "fickle_passenger", False):
        raise ValueError("env: its transition table does not show what fickle_passenger does")
    return found


def read_gymnasium(env: Any, initial: Any) -> dict[str, Any]:
    """Return the arguments of `MDP`, all but the discount."""
    if not hasattr(env, "get_wrapper_attr"):
        raise ValueError(f"env must be one Gymnasium environment, from gymnasium.make, not {env!r}")
    if not env.has_wrapper_attr("P"):
        raise ValueError(f"env has no transition table: {env.unwrapped} has no attribute P")
    table, wrappers = env.get_wrapper_attr("P"), _reward_wrappers(env)
    if initial is None:
        if not env.has_wrapper_attr("initial_state_distrib"):
            raise ValueError("env has no initial_state_distrib: give its start law as initial")
        initial = env.get_wrapper_attr("initial_state_distrib")

    def entries(container: Any) -> Any:
        return container.items() if hasattr(container, "items") else enumerate(container)

    states = sorted(state for state, _ in entries(table))
    actions = sorted({action for state in states for action, _ in entries(table[state])})
    check_size("env", len(states) + 1, len(actions))
    rows, columns = ({label: i for i, label in enumerate(each)} for each in (states, actions))
    places, numbers = [], []
    for state in states:
        for action, outcomes in entries(table[state]):
            for chance, after, reward, terminated in outcomes:
                for wrapper in wrappers:
                    reward = wrapper.reward(reward)
                if not terminated and after not in rows:
                    raise ValueError(
                        f"env: state {state} leads to {after}, which is not in its table"
                    )
                places.append(
                    (rows[state], columns[action], len(states) if terminated else rows[after])
                )
                numbers.append((chance, reward))
    ends = [len(states)] if any(place[2] == len(states) for place in places) else []
    if np.ndim(initial) == 0 and initial in rows:
        initial = [float(state == initial) for state in states]
    start = np.append(inputs.probabilities("initial", initial, (len(states),)), [0.0] * len(ends))
    chances, rewards = inputs.array("env's table", numbers).T
    arrays = tabulate_outcomes((len(start), len(actions)), places, chances, rewards, ends)
    return {**arrays, "initial": start, "states": states + [END] * len(ends), "actions": actions}
