"""Theorem 4.5 of Zhang et al.: the critic's error is paid for by a fall in distance."""

import numpy as np

from .. import labels
from ..flows import ActorCriticRun
from ..flows.semigradient import td_error, weighting_rule
from ..inputs import Array
from ..masses import log, softmax
from ..mdp import MDP
from ..mdp.values import advantage, policy_values
from ..measures import best_matching, paired_distance, wasserstein
from ..networks import Critic
from .check import Assumption, Check
from .representation import Representation
from .setting import critic_assumptions

MAX_ITERATIONS = 500
FIT = 1e-7  # how closely the nearest critic represents q, as a share of its size


def nearest_critic(mdp: MDP, critic: Critic, q: Array) -> Critic:
    """Return the critic that represents q, and is nearest to this one, by Gauss–Newton steps.

    Each step goes to the nearest cloud that would represent q if the network were linear.
    """
    gain, current = critic.scale * critic.amplitude, critic
    if labels.is_pandas(q) or not np.isfinite(q).all():  # such as the q of `solve`
        q = mdp.as_table(q, "q")
    for _ in range(MAX_ITERATIONS):
        tangent, moved = current.tangent(mdp), current.particles - critic.particles
        wanted = q.ravel() / gain - tangent.value + tangent.push(moved)
        change = tangent.pull(np.linalg.lstsq(tangent.kernel(), wanted, rcond=1e-13)[0]) - moved
        current = current.moved_to(current.particles + change)
        if gain * np.abs(change).max() < FIT / 10 * (np.abs(q).max() or 1):
            if np.allclose(current.q(mdp), q, rtol=0, atol=FIT * (np.abs(q).max() or 1)):
                return current
            break
    raise RuntimeError(
        "no cloud near the first one represents Q^π: raise the critic's scale, amplitude or width"
    )


def critic_dissipation(run: ActorCriticRun, representation: Representation) -> Check:
    """Check (1 − √γ)‖Q_t − Q^{π_t}‖² ≤ −(d/dt) W̃²(ρ_t, ρ_{π_t})/(2η) + Δ_t: Theorem 4.5.

    The run must have kept its particles. A sample of the paper's ρ_π would be much further from
    ρ_π than the distances here, so `nearest_critic` stands in for it. Among the terms, "fall" and
    "Δ" are the two parts of the right side, and "dissipation" is E_Φ[δ·e], which the proof bounds
    below by the left side.
    """
    assumptions = critic_assumptions(run, representation)
    mdp, first, eta = run.mdp, run.initial_critic, run.timescale
    alpha, b1, b2 = first.scale, first.gradient_bound, first.hessian_bound
    weights = weighting_rule(mdp, run.base, run.weighting)

    def target(policy: Array) -> Array:
        return nearest_critic(mdp, first, policy_values(mdp, policy).q).particles

    rows, tables = [], np.array([first.moved_to(cloud).q(mdp) for cloud in run.clouds()])
    for cloud, policy, q in zip(run.clouds(), run.policies, tables, strict=True):
        force = weights(policy) * td_error(mdp, policy, q)
        tangent = first.moved_to(cloud).tangent(mdp)
        velocity = -eta * first.amplitude / alpha * tangent.pull(force.ravel())
        goal = target(policy)
        order = best_matching(cloud, goal)
        if run.actor_moves:  # the goal moves too; take its velocity by a central difference
            direction = advantage(policy, q)
            dt = 1e-3 / max(np.abs(direction).max(), 1e-3)
            ahead, behind = (target(softmax(log(policy) + t * direction)) for t in (dt, -dt))
            velocity -= (ahead - behind)[order] / (2 * dt)
        rows.append(
            (
                -(alpha**2) * np.vdot(cloud - goal[order], velocity) / (first.width * eta),
                np.vdot(force, q - policy_values(mdp, policy).q),
                alpha * paired_distance(cloud, goal[order]),
                alpha * wasserstein(goal, first.particles),
            )
        )
    fall, dissipation, to_goal, goal_distance = np.array(rows).T
    travelled = run.distances()
    lipschitz, b_r = representation.lipschitz(first.amplitude), representation.reward_bound
    slack = 2 * alpha**0.5 / eta * lipschitz * b1 * travelled * to_goal
    slack += b2 / alpha * (4 * b1 * np.maximum(travelled, goal_distance) + b_r) * to_goal**2
    factor, largest_q = 1 - mdp.discount**0.5, np.abs(mdp.rewards).max() / (1 - mdp.discount)
    fit = FIT * np.array([np.abs(policy_values(mdp, each).q).max() for each in run.policies])
    stand_in = f"ρ₀ and ρ_π are the paper's: clouds of {first.width} particles stand in for both"
    return Check(
        name="Theorem 4.5",
        sides=("(1 − √γ) · squared error", "fall in distance + Δ"),
        times=run.times,
        lhs=factor * run.critic_errors**2,
        rhs=fall + slack,
        terms={
            "B₁": b1,
            "B₂": b2,
            "ℬ": lipschitz,
            "fall": fall,
            "Δ": slack,
            "dissipation": dissipation,
            "W̃(ρ_t, ρ_π)": to_goal,
            "W̃(ρ_t, ρ₀)": travelled,
            "W̃(ρ_π, ρ₀)": goal_distance,
        },
        assumptions=(*assumptions, Assumption(stand_in, "not checkable")),
        trivial=factor * (np.abs(tables).max(axis=(1, 2)) + largest_q) ** 2,
        tolerance=fit * (run.critic_errors + fit),
    )
