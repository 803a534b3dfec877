"""Reading one transition matrix for each action, as MDP toolboxes have them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .. import inputs, labels
from ..inputs import Array
from ..labels import Labels
from .limits import check_size


def _is_matrix(value: Any) -> bool:
    return sparse.issparse(value) or np.ndim(value) == 2


def _stack(name: str, parts: list[Any], states: Labels, actions: Labels) -> Array:
    """Return table[s, a, ...] from a part for each action: a matrix[s, s'] or a vector[s]."""
    shape = (len(states),) * (2 if _is_matrix(parts[0]) else 1)
    table = np.empty((len(states), len(actions), *shape[1:]))
    for a, part in enumerate(parts):
        where = f"{name}[{actions[a]!r}]"
        if sparse.issparse(part):
            if part.shape != shape:
                raise ValueError(f"{where} must have shape {shape}, not {part.shape}")
            part = part.toarray()
        elif labels.is_pandas(part) and part.ndim == 2:
            part = labels.table(where, part, states, states, "states")
            part[np.isnan(part)] = 0  # a pivot table is blank where a move never happens
        part = labels.vector(where, part, states, "states")
        table[:, a] = inputs.array(where, part, shape, finite=False)
    return table


def _for_each_action(name: str, value: Any, actions: Labels) -> list[Any]:
    parts = list(labels.vector(name, value, actions, "actions"))
    if len(parts) != len(actions):
        raise ValueError(f"{name} must have one part for each of {len(actions)} actions")
    return parts


def read_matrices(matrices: Any, rewards: Any, states: Any, actions: Any) -> dict[str, Any]:
    """Return the transitions, rewards and labels, laid out as `MDP` takes them."""
    is_list = isinstance(matrices, Iterable) and not sparse.issparse(matrices)
    if is_list and not isinstance(matrices, Mapping) and not labels.is_pandas(matrices):
        matrices = list(matrices)
    parts = list(matrices.values()) if isinstance(matrices, Mapping) else matrices
    if not isinstance(parts, list) or not parts or not _is_matrix(parts[0]):
        raise ValueError("matrices must be a list or a dict, with a matrix[s, s'] for each action")
    if actions is None and isinstance(matrices, Mapping):
        actions = list(matrices)
    if states is None and all(labels.is_pandas(part) for part in parts):
        states = list(dict.fromkeys(label for part in parts for label in part.index))
    states = (
        list(states) if isinstance(states, Iterable) and not isinstance(states, set) else states
    )
    by_label = labels.is_pandas(parts[0]) and isinstance(states, list)
    count, columns = (len(states),) * 2 if by_label else np.shape(parts[0])
    if count != columns:
        hint = "; it looks like [s, a, s'], which MDP itself takes" * (len(parts) == columns)
        raise ValueError(f"matrices must be square, not of shape {(count, columns)}{hint}")
    check_size("matrices", count, len(parts), count)
    states = labels.checked("states", states, count)
    actions = labels.checked("actions", actions, len(parts))
    transitions = _stack(
        "matrices", _for_each_action("matrices", matrices, actions), states, actions
    )

    if sparse.issparse(rewards):
        rewards = rewards.toarray()
    elif not labels.is_pandas(rewards) and isinstance(rewards, Iterable):
        named = isinstance(rewards, Mapping)
        first = next(iter(rewards.values() if isinstance(rewards, Mapping) else rewards), 0)
        if _is_matrix(first) or (named and np.ndim(first) == 1):
            rewards = _stack(
                "rewards", _for_each_action("rewards", rewards, actions), states, actions
            )
    return {"transitions": transitions, "rewards": rewards, "states": states, "actions": actions}
