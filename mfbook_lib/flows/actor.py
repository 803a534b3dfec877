"""What is measured along an actor's path, whichever critic drives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..masses import log, normalise, softmax
from ..mdp import MDP, Optimum, solve
from ..mdp.linear import expect_next


def evaluation_law(base: Array, policy: Array) -> Array:
    """Return φ^π = ½φ₀ + ½(state law of φ₀)⊗π, in which the critic's error is measured: (4.8)."""
    return (base + base.sum(axis=-1, keepdims=True) * policy) / 2


@dataclass(frozen=True, eq=False, repr=False)
class ActorRun:
    """A path of policies, with its inputs. Arrays have time as their first index.

    `gaps` is J(π*) − J(π_t), `q` is the critic's Q_t[s, a], with −∞ where an action does not exist,
    and `critic_errors` is ‖Q_t − Q^{π_t}‖ in L²(φ^{π_t}). `mean_gaps`, `mean_errors` and
    `rms_errors` are averages over all of [0, t], whatever the output times. At t = 0 each is its
    limit.
    """

    mdp: MDP
    initial_policy: Array
    base: Array
    optimum: Optimum
    times: Array
    log_policies: Array
    policies: Array
    q: Array
    gaps: Array
    critic_errors: Array
    mean_gaps: Array
    mean_errors: Array
    rms_errors: Array

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.times)} outputs to t = {self.times[-1]:g})"


class Actor:
    """An actor's inputs. Its state is log(π_t/π₀), so a policy can never leave the simplex."""

    def __init__(
        self, mdp: MDP, policy: ArrayLike | None, base: ArrayLike | None, name: str
    ) -> None:
        inputs.instance("mdp", mdp, MDP)
        self.mdp = mdp
        self.initial_policy = mdp.as_policy(policy, name)
        self.base = mdp.as_pair_law(base, "base")
        self.optimum = solve(mdp)
        self.first_logits = log(self.initial_policy)

    def policy(self, shift: Array) -> Array:
        """Return π_t from the state."""
        return softmax(self.first_logits + shift)

    def truth(self, policy: Array) -> tuple[Array, Array]:
        """Return Q^π and the gap, both from how far each state falls short of the optimum."""
        mdp, shortfalls = self.mdp, self.optimum.shortfalls(policy)
        q = mdp.rewards + mdp.discount * expect_next(mdp, self.optimum.v - shortfalls)
        return q, shortfalls @ mdp.initial

    def measure(self, policy: Array, error: Array, gap: Array) -> Array:
        """Return what is averaged in time: the gap, the critic's error, and its square."""
        square = (evaluation_law(self.base, policy) * error**2).sum(axis=(-2, -1))
        return np.array([gap, np.sqrt(square), square]).T

    def record(
        self, times: Array, shifts: ArrayLike, q: ArrayLike, measured: ArrayLike, integrals: Array
    ) -> dict[str, Any]:
        """Return the fields of an `ActorRun`, from what was observed at each output time."""
        now = np.asarray(measured)
        means = np.divide(
            integrals.clip(0), times[:, None], out=now.copy(), where=times[:, None] > 0
        )
        logits = self.first_logits + np.asarray(shifts)
        policies, totals = normalise(logits)
        return {
            "mdp": self.mdp,
            "initial_policy": self.initial_policy,
            "base": self.base,
            "optimum": self.optimum,
            "times": times,
            "log_policies": logits - totals,
            "policies": policies,
            "q": self.mdp.as_q(np.asarray(q)),
            "gaps": now[:, 0],
            "critic_errors": now[:, 1],
            "mean_gaps": means[:, 0],
            "mean_errors": means[:, 1],
            "rms_errors": np.sqrt(means[:, 2]),
        }
