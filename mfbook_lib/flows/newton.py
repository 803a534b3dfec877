"""Newton's method for one collocation step of the actor-critic, at a cost linear in the width.

The particles feel one another only through a force on the pairs. So the unknowns are that force at
each node, and not the particles. A change in the force changes Q through the tangent kernel.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..inputs import Array
from ..integrate.radau import MATRIX, TAIL, node_solver
from ..masses import normalise
from ..mdp.linear import expect_next
from ..mdp.values import advantage
from .semigradient import Semigradient

FEW_PAIRS = 24  # up to so many, it pays to give each node a Jacobian of its own


def _linearise(
    system: Semigradient, size: float, kernel: Array, weights: Array, policy: Array, q: Array
) -> Callable[[Array], Array]:
    """Return the map from what the force lacks at each node to Newton's correction of it.

    Integrated once, a force changes Q, and so δ. Integrated twice it changes the logits, and so
    the V in δ. The kernel is held at its value at the start of the step.
    """
    mdp, pairs = system.mdp, len(kernel)
    nodes = slice(None) if pairs <= FEW_PAIRS else [len(MATRIX) // 2]
    slopes = np.array([policy, policy * advantage(policy, q)])[:, nodes, None]  # ∂V/∂Q and ∂V/∂h
    onward = expect_next(mdp, mdp.discount * np.vecdot(slopes, kernel.reshape(pairs, *mdp.shape)))
    by_q, by_logits = onward.reshape(2, -1, pairs, pairs).mT
    rates = system.rate * weights[nodes].reshape(-1, pairs, 1)
    return node_solver(size, rates * (kernel - by_q), -system.actor_speed * rates * by_logits)


def newton(
    system: Semigradient, corner: float | None, start: Array, size: float
) -> Iterator[Array]:
    """Yield ever better states at the nodes of a step of the given size from `start`.

    A reader's weighting can have corners and jumps, which the nodes alone may not see. For such a
    one, `corner` is the most that the rough part of the weights may move the particles.
    """
    ahead, count = size * MATRIX, len(MATRIX)  # ahead @ velocities is the way gone by each node
    moving, tables = system.first.size, (count, *system.mdp.shape)

    def critic(force: Array) -> Array:
        return start[:moving] + ahead @ tangent.pull(force).mT.reshape(count, -1)

    def actor(q: Array) -> tuple[Array, Array]:
        # Integrating Q and then normalising is the same as integrating the advantage.
        shift = (start[moving:] + system.actor_speed * ahead @ q).reshape(tables)
        policy, total = normalise(system.actor.first_logits + shift)
        return policy, (shift - total).reshape(count, -1)

    tangent, solve = system.tangent(start), None
    kernel, force = tangent.kernel(), np.zeros((count, len(system.x)))
    q = np.tile(system.gain * tangent.value, (count, 1))
    if corner:
        first = system.weights(system.actor.policy(system.split(start)[1]))
    while True:
        policy, table = actor(q)[0], q.reshape(tables)
        weights = system.weights(policy)
        if corner and solve:
            rough = np.abs(np.tensordot(TAIL, weights - first, 1)).max(axis=0)
            if size * np.abs(system.force(rough, policy, table)).sum(axis=1).max() > corner:
                return
        solve = solve or _linearise(system, size, kernel, weights, policy, table)
        correction = solve(system.force(weights, policy, table) - force)
        force += correction
        moves = critic(force)
        states = np.concatenate([moves, actor(q + ahead @ correction @ kernel)[1]], axis=1)
        yield states
        # In their new places the particles feel the same force a little differently.
        tangent = system.tangent(states)
        slip = (critic(force) - moves).reshape(count, -1, len(system.first)).mT
        q = system.gain * tangent.value + tangent.push(slip)
