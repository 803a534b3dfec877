"""The vector field of the critic's particles, coupled to the actor: (3.5) to (3.7)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dgetrf, dgetrs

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
    if callable(weighting):
        return lambda policy: mdp.as_pair_law(weighting(policy.copy()), "weighting(policy)")
    fixed = mdp.as_pair_law(weighting, "weighting")
    return lambda policy: fixed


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

    def split(self, state: Array) -> tuple[Array, Array]:
        """Return the particles' part and the actor's part of a state, or of a stack of them."""
        size, stack = self.first.size, state.shape[:-1]
        moves = state[..., :size].reshape(*stack, -1, len(self.first)).mT
        return moves, state[..., size:].reshape(*stack, *self.mdp.shape)

    def particles(self, state: Array) -> Array:
        """Return θ."""
        return self.first + self.split(state)[0] / self.gain

    def read(self, state: Array) -> tuple[Tangent, Array, Array]:
        """Return the network's derivative, its Q[s, a], and the policy."""
        moves, shift = self.split(state)
        tangent = Tangent(self.first + moves / self.gain, self.x)
        return tangent, self.gain * tangent.value.reshape(shift.shape), self.actor.policy(shift)

    def field(self, t: float, state: Array) -> Array:
        """Return the velocity: θ̇ = −(η/α) Σₓ Φ(x) δ(x) ∇f(θ, x), and d(log π)/dt = A."""
        tangent, q, policy = self.read(state)
        force = -self.rate * self.weights(policy) * td_error(self.mdp, policy, q)
        actor = self.actor_speed * advantage(policy, q)
        return np.concatenate([tangent.pull(force.ravel()).T.ravel(), actor.ravel()])

    def linearise(self, state: Array) -> Callable[[float], Callable[[Array], Array]]:
        """Return c ↦ (v ↦ (I − cJ)⁻¹v), where J is the stiff part of the Jacobian.

        The particles interact only through Q. So the system is solved for the change in Q, one
        unknown for each pair, and the particles' and the actor's changes follow from that.
        """
        mdp, pairs = self.mdp, self.mdp.rewards.size
        tangent, q, policy = self.read(state)
        kernel, weights = tangent.kernel(), self.rate * self.weights(policy).ravel()
        forward = mdp.discount * weights[:, None] * mdp.transitions.reshape(pairs, -1)
        kernel_forward = kernel @ forward
        sensitivity = self.actor_speed * policy * advantage(policy, q)  # of Σ_a πQ to the logits

        def solver_for(c: float) -> Callable[[Array], Array]:
            onward = policy + c * sensitivity
            matrix = c * (
                kernel * weights - (kernel_forward[..., None] * onward).reshape(pairs, -1)
            )
            matrix.flat[:: pairs + 1] += 1
            factors = dgetrf(matrix)[:2]

            def solve(vector: Array) -> Array:
                moves, logits = self.split(vector)
                direct = np.vecdot(sensitivity, logits)
                change = dgetrs(*factors, tangent.push(moves) + c * (kernel_forward @ direct))[0]
                table = change.reshape(mdp.shape)
                force = c * (forward @ (direct + np.vecdot(onward, table)) - weights * change)
                logits = logits + c * self.actor_speed * advantage(policy, table)
                return np.concatenate([(moves + tangent.pull(force)).T.ravel(), logits.ravel()])

            return solve

        return solver_for
