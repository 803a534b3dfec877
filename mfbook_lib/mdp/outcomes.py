"""From a list of outcomes to an MDP's arrays, for both converters."""

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array


def tabulate_outcomes(
    shape: tuple[int, int], places: ArrayLike, chances: Array, rewards: Array, terminal: list[int]
) -> dict[str, Array]:
    """Return the transitions, rewards and reference of outcomes whose `places` are rows (s, a, s').

    Outcomes at the same place add. A terminal state gets one action, which stays and pays nothing.
    """
    s, a, after = np.transpose(places)
    transitions, paid, exists = np.zeros((*shape, shape[0])), np.zeros(shape), np.zeros(shape)
    np.add.at(transitions, (s, a, after), chances)
    np.add.at(paid, (s, a), chances * rewards)
    exists[s, a] = exists[terminal, 0] = transitions[terminal, 0, terminal] = 1
    reference = exists / exists.sum(axis=1, keepdims=True)
    return {"transitions": transitions, "rewards": paid, "reference": reference}
