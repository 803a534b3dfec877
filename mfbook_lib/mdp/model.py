"""The model, and what makes one valid."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from .quadrature import Rule, tabulate


class MDP:
    """A finite discounted MDP, with transitions[s, a, s'] and rewards[s, a].

    `discount` is γ, in [0, 1). `initial[s]` is the start law 𝒟₀, uniform by default.
    `points[s, a, :]` are a pair's coordinates, which a neural critic takes as its input.
    `reference[s, a]` is μ(a|s), uniform by default: the first policy of a flow, the base of the
    entropy, and zero where an action does not exist. Nothing is ever renormalised.

    >>> MDP([[[1.0], [1.0]]], [[1.0, 0.0]], 0.9)
    MDP(states=1, actions=2, discount=0.9)
    """

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        discount: float,
        *,
        initial: ArrayLike | None = None,
        points: ArrayLike | None = None,
        reference: ArrayLike | None = None,
    ) -> None:
        table = inputs.array("transitions", transitions, ("states", "actions", "next states"))
        states, actions, next_states = table.shape
        if states != next_states:
            hint = ""
            if actions == next_states:
                hint = "; it looks like [a, s, s'], so pass np.transpose(transitions, (1, 0, 2))"
            raise ValueError(f"transitions must be laid out [s, a, s'], not {table.shape}{hint}")
        self.shape = (states, actions)
        self.transitions = inputs.probabilities(
            "transitions", table, table.shape, ("state", "action")
        )
        self.rewards = inputs.array("rewards", rewards, self.shape)
        self.discount = inputs.number("discount", discount)
        if self.discount >= 1:
            raise ValueError(f"discount must be less than 1, not {self.discount:g}")
        if initial is None:
            initial = np.full(states, 1 / states)
        self.initial = inputs.probabilities("initial", initial, (states,))
        if reference is None:
            reference = np.full(self.shape, 1 / actions)
        self.reference = inputs.probabilities("reference", reference, self.shape, ("state",))
        self.points = (
            None if points is None else inputs.array("points", points, (*self.shape, "dimension"))
        )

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
        several coordinates have them on the last axis. The density is with respect to the measure
        that `states` integrates. The start law and the reference are the two rules' own measures,
        each divided by its total. A rule that is too coarse to give the density a mass of 1 is
        refused.
        """
        transitions, rewards = tabulate(reward, density, states, actions)
        return cls(
            transitions,
            rewards,
            discount,
            initial=states.law if initial is None else initial,
            points=points,
            reference=np.broadcast_to(actions.law, rewards.shape),
        )

    def __repr__(self) -> str:
        return f"MDP(states={self.shape[0]}, actions={self.shape[1]}, discount={self.discount:g})"

    def as_policy(self, policy: ArrayLike | None, name: str = "policy") -> Array:
        """Return `policy` as checked masses policy[s, a], or the reference policy for None."""
        if policy is None:
            return self.reference
        masses = inputs.probabilities(name, policy, self.shape, ("state",))
        if (missing := np.argwhere((masses > 0) & (self.reference == 0))).size:
            state, action = missing[0]
            raise ValueError(
                f"{name} takes action {action} in state {state}, where the MDP's reference is zero"
            )
        return masses

    def as_pair_law(self, law: ArrayLike | None, name: str) -> Array:
        """Return a checked law on pairs. None stands for a uniform state, then the reference."""
        if law is None:
            return self.reference / self.shape[0]
        return inputs.probabilities(name, law, self.shape)

    def chain(self, policy: Array) -> Array:
        """Return P_π[s, s'], the transition matrix of the states under a policy."""
        return np.matmul(policy[..., None, :], self.transitions)[..., 0, :]
