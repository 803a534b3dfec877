"""The model, and what makes one valid."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import splu

from .. import inputs
from ..inputs import Array
from .environments import read_gymnasium
from .limits import MAX_ENTRIES, check_size
from .quadrature import Rule, tabulate
from .tables import read_table

EMBEDDING_DIMENSION = 128


def default_embedding(shape: tuple[int, int]) -> Array:
    """Return a unit vector for each pair, so that a network can tell every pair from every other.

    Up to 128 pairs, these are the coordinate axes. Beyond that they are fixed pseudo-random
    directions in dimension 128, which are nearly orthogonal.
    """
    pairs = shape[0] * shape[1]
    if pairs <= EMBEDDING_DIMENSION:
        return np.eye(pairs).reshape(*shape, pairs)
    directions = inputs.generator(0).standard_normal((*shape, EMBEDDING_DIMENSION))
    return directions / np.linalg.norm(directions, axis=2, keepdims=True)


class MDP:
    """A finite discounted MDP, with transitions[s, a, s'] and rewards[s, a] or rewards[s, a, s'].

    `discount` is γ, in [0, 1). `initial[s]` is the start law 𝒟₀, uniform by default; a single
    state will do.
    `points[s, a, :]` are a pair's coordinates, which a neural critic takes as its input; the
    default is `default_embedding`. `reference[s, a]` is μ(a|s), uniform by default: the first
    policy of a flow, and the base of the entropy. It is zero where an action does not exist, and
    that action's transitions and rewards are then ignored. `states` and `actions` are labels.

    Nothing is ever renormalised. The transitions may have at most 50 million entries.

    >>> MDP([[[1.0], [1.0]]], [[1.0, 0.0]], 0.9)
    MDP(states=1, actions=2, discount=0.9)
    """

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        discount: float,
        *,
        initial: Any = None,
        points: ArrayLike | None = None,
        reference: ArrayLike | None = None,
        states: Iterable[Hashable] | None = None,
        actions: Iterable[Hashable] | None = None,
    ) -> None:
        if isinstance(transitions, np.ndarray):
            inputs.at_most("transitions", "entries", transitions.size, MAX_ENTRIES)
        table = inputs.array(
            "transitions", transitions, ("states", "actions", "next states"), finite=False
        )
        count, choices, next_states = table.shape
        if count != next_states:
            hint = ""
            if choices == next_states:
                hint = "; it looks like [a, s, s'], so pass np.transpose(transitions, (1, 0, 2))"
            raise ValueError(f"transitions must be laid out [s, a, s'], not {table.shape}{hint}")
        check_size("transitions", count, choices)
        self.shape = (count, choices)
        self.states = inputs.labels("states", states, count)
        self.actions = inputs.labels("actions", actions, choices)
        self.discount = inputs.number("discount", discount)
        if self.discount >= 1:
            raise ValueError(f"discount must be less than 1, not {self.discount:g}")
        if initial is None:
            initial = np.full(count, 1 / count)
        elif isinstance(initial, Hashable) and initial in self.states:
            initial = [float(state == initial) for state in self.states]
        self.initial = inputs.probabilities("initial", initial, (count,))
        if reference is None:
            reference = np.full(self.shape, 1 / choices)
        self.reference = inputs.probabilities("reference", reference, self.shape, state=self.states)
        exists = self.reference > 0
        if not exists.all():  # an action that does not exist stays put, and pays nothing
            table = np.where(exists[..., None], table, np.eye(count)[:, None])
        for s, a in np.argwhere(~table.any(axis=2))[:1]:
            raise ValueError(
                f"transitions at state {self.states[s]!r}, action {self.actions[a]!r} are all "
                "zero: if that action does not exist there, give it a reference of zero"
            )
        self.transitions = inputs.probabilities(
            "transitions", table, table.shape, state=self.states, action=self.actions
        )
        # A row that is off by ε changes the values by a share ε/(1 − γ).
        if (slip := np.abs(self.transitions.sum(axis=2) - 1).max()) > 1e-3 * (1 - self.discount):
            raise ValueError(f"transitions has a row off by {slip:.1g}, too much for this discount")
        paid = inputs.array("rewards", rewards, finite=False)
        paid = inputs.array("rewards", paid, table.shape[: max(2, paid.ndim)], finite=False)
        if paid.ndim == 3:
            paid = np.vecdot(table, np.where(table > 0, paid, 0))
        self.rewards = inputs.array("rewards", np.where(exists, paid, 0))
        if points is not None:
            self.points = inputs.array("points", points, (*self.shape, "dimension"))

    @cached_property
    def points(self) -> Array:
        """The coordinates points[s, a, :] of each pair."""
        return inputs.array("points", default_embedding(self.shape))

    @cached_property
    def identity(self) -> Array:
        """The identity matrix on states."""
        return np.eye(self.shape[0])

    @cached_property
    def sparse_transitions(self) -> sparse.coo_array | None:
        """The transitions, a row for each pair, if they stay sparse under elimination."""
        count = self.shape[0]
        if np.count_nonzero(self.transitions[:: count // 16 + 1]) > self.transitions.size / 400:
            return None
        factors = splu(sparse.csc_array(self.identity - self.chain(self.reference) / 2))
        filled = factors.L.nnz + factors.U.nnz > count**2 / 10
        return None if filled else sparse.coo_array(self.transitions.reshape(-1, count))

    @cached_property
    def terminal(self) -> Array:
        """Which states have one action only, which stays put and pays nothing."""
        stays = np.diagonal(self.chain(self.reference)) == 1
        return stays & (np.count_nonzero(self.reference, axis=1) == 1) & ~self.rewards.any(axis=1)

    @classmethod
    def from_gymnasium(
        cls, env: Any, discount: float, *, initial: ArrayLike | None = None
    ) -> "MDP":
        """Return the MDP of a Gymnasium environment that has a transition table.

        States and actions keep their numbers. If episodes can end, one last state is added,
        labelled "end", which pays nothing for ever. `initial` replaces the environment's own start
        law. Wrappers that change the reward are applied, a time limit is ignored, and a wrapper
        that changes a step in any other way is refused.
        """
        return cls(discount=discount, **read_gymnasium(env, initial))

    @classmethod
    def from_table(
        cls, frame: Any, discount: float, *, terminal: Any = (), initial: Any = None
    ) -> "MDP":
        """Read a DataFrame with the columns state, action, next_state, probability and reward.

        Labels are sorted, and repeated rows add. An action exists in the states where it has rows.
        `terminal` lists the states that have none: they pay nothing for ever. `initial` is a state,
        or a mapping from states to probabilities; by default it is uniform on the other states.
        """
        return cls(discount=discount, **read_table(frame, terminal, initial))

    @classmethod
    def from_quadrature(
        cls,
        reward: Callable[[Array, Array], ArrayLike],
        density: Callable[[Array, Array, Array], ArrayLike],
        discount: float,
        *,
        states: Rule,
        actions: Rule,
        initial: ArrayLike | None = None,
        points: ArrayLike | None = None,
    ) -> "MDP":
        """Return the finite MDP that a quadrature rule makes of continuous spaces.

        `reward(s, a)` and `density(s, a, s')` take arrays of nodes that broadcast; nodes with
        several coordinates have them on the last axis, as in `s[..., 0]`.
        The density is with respect to the measure
        that `states` integrates. The start law and the reference are the two rules' own measures,
        each divided by its total. A rule that is too coarse to give the density a mass of 1 is
        refused. The nodes are the labels.
        """
        transitions, rewards = tabulate(reward, density, states, actions)
        return cls(
            transitions,
            rewards,
            discount,
            initial=states.law if initial is None else initial,
            points=points,
            states=states.labels,
            actions=actions.labels,
            reference=np.broadcast_to(actions.law, rewards.shape),
        )

    def __repr__(self) -> str:
        return f"MDP(states={self.shape[0]}, actions={self.shape[1]}, discount={self.discount:g})"

    def as_policy(self, policy: ArrayLike | None, name: str = "policy") -> Array:
        """Return `policy` as checked masses policy[s, a], or the reference policy for None."""
        if policy is None:
            return self.reference
        masses = inputs.probabilities(name, policy, self.shape, state=self.states)
        if (missing := np.argwhere((masses > 0) & (self.reference == 0))).size:
            state, action = self.states[missing[0, 0]], self.actions[missing[0, 1]]
            raise ValueError(
                f"{name} takes action {action!r} in state {state!r}, where it does not exist"
            )
        return masses

    def as_pair_law(self, law: ArrayLike | None, name: str) -> Array:
        """Return a checked law on pairs. None stands for a uniform state, then the reference."""
        if law is None:
            return self.reference / self.shape[0]
        return inputs.probabilities(name, law, self.shape)

    def chain(self, policy: Array) -> Array:
        """Return P_π[s, s'], the transition matrix of the states under a policy."""
        if policy.ndim == 2 and policy.size > 200 and np.count_nonzero(policy) == len(policy):
            states, actions = policy.nonzero()  # one action in each state, so read only its row
            return policy[states, actions, None] * self.transitions[states, actions]
        return np.matmul(policy[..., None, :], self.transitions)[..., 0, :]
