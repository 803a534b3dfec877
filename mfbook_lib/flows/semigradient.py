"""The vector field of the critic's particles, coupled to the actor: (3.5) to (3.7)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array
from ..mdp import MDP
from ..mdp.linear import expect_next
from ..mdp.values import advantage, pair_visitation
from ..networks import Critic, Tangent
from .actor import Actor, evaluation_law

# A fixed law on pairs, or a function from the policy to one.
Weighting = ArrayLike | Callable[[Array], ArrayLike]


def weighting_rule(mdp: MDP, base: Array, weighting: Weighting | None) -> Callable[[Array], Array]:
    """Return the map π ↦ Φ^π. By default it is the visitation measure from φ^π, as in (4.8)."""
    if weighting is None:
        return lambda policy: pair_visitation(mdp, policy, evaluation_law(base, policy))
    if not callable(weighting):
        fixed = mdp.as_pair_law(weighting, "weighting")
        return lambda policy: np.broadcast_to(fixed, policy.shape)

    def checked(policy: Array) -> Array:
        return mdp.as_pair_law(weighting(policy.copy()), "weighting(policy)")

    return np.vectorize(checked, signature="(s,a)->(s,a)")


def td_error(mdp: MDP, policy: Array, q: Array) -> Array:
    """Return δ = Q − r − γP^πQ, the expected temporal difference at each pair."""
    return q - mdp.rewards - mdp.discount * expect_next(mdp, np.vecdot(policy, q))


class Semigradient:
    """The coupled system as one ODE.

    Its state is u = αB_β(θ − θ₀) for each particle, then the actor's state. In these units an
    error in u is an error in Q of the same size, whatever α is, so one tolerance serves all.
    `actor_speed` is 1, or 0 to hold the policy still.
    """

    def __init__(
        self,
        actor: Actor,
        critic: Critic,
        timescale: float,
        weighting: Weighting | None,
        actor_speed: float,
    ) -> None:
        self.actor, self.mdp, self.actor_speed = actor, actor.mdp, actor_speed
        self.first = np.asfortranarray(critic.particles)
        self.x = critic.tangent(self.mdp).x
        self.gain = critic.scale * critic.amplitude
        self.rate = timescale * critic.amplitude**2
        self.weights = weighting_rule(self.mdp, actor.base, weighting)
        self.smooth = not callable(weighting)

    def split(self, state: Array) -> tuple[Array, Array]:
        """Return the particles' part and the actor's part of a state, or of a stack of them."""
        size, stack = self.first.size, state.shape[:-1]
        moves = state[..., :size].reshape(*stack, -1, len(self.first)).mT
        return moves, state[..., size:].reshape(*stack, *self.mdp.shape)

    def particles(self, state: Array) -> Array:
        """Return θ."""
        return self.first + self.split(state)[0] / self.gain

    def tangent(self, state: Array) -> Tangent:
        """Return the mean neuron and its derivative."""
        return Tangent(self.particles(state), self.x)

    def read(self, state: Array) -> tuple[Tangent, Array, Array]:
        """Return the tangent, the critic's Q[s, a], and the actor's state."""
        tangent, shift = self.tangent(state), self.split(state)[1]
        return tangent, self.gain * tangent.value.reshape(shift.shape), shift

    def force(self, weights: Array, policy: Array, q: Array) -> Array:
        """Return −ηB_β²Φδ, with the pairs along one axis. The particles' velocity is its pull."""
        return (-self.rate * weights * td_error(self.mdp, policy, q)).reshape(*q.shape[:-2], -1)

    def field(self, t: float, state: Array) -> Array:
        """Return the velocity: θ̇ = −(η/α) Σₓ Φ(x) δ(x) ∇f(θ, x), and d(log π)/dt = A."""
        tangent, q, shift = self.read(state)
        policy = self.actor.policy(shift)
        moves = tangent.pull(self.force(self.weights(policy), policy, q))
        return np.concatenate([moves.T.ravel(), self.actor_speed * advantage(policy, q).ravel()])
