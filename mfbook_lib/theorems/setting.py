"""The assumptions that Theorems 4.5 and 4.6 of Zhang et al. share."""

import numpy as np

from .. import inputs
from ..flows import ActorCriticRun
from ..networks.critic import network_inputs
from .check import Assumption
from .representation import Representation


def critic_assumptions(
    run: ActorCriticRun, representation: Representation
) -> tuple[Assumption, ...]:
    """Return what a run shows of Assumptions 4.2 and 4.3, and of Lemma 4.4's conditions."""
    inputs.instance("run", run, ActorCriticRun)
    inputs.instance("representation", representation, Representation)
    mdp, critic, least = run.mdp, run.initial_critic, representation.least_amplitude
    longest = (network_inputs(mdp)[:, :-1] ** 2).sum(axis=1).max()
    fits = representation.mismatch(mdp) <= 1e-6 * max(1.0, np.abs(mdp.rewards).max())
    starts_at_zero = np.abs(critic.tangent(mdp).value).max() <= 1e-14
    return (
        Assumption.test("the pairs lie in the unit ball", longest <= 1 + inputs.SUM_TOLERANCE),
        Assumption.test("rewards are not negative", mdp.rewards.min() >= 0),
        Assumption.test("the representation gives this MDP's r and P", fits),
        Assumption.test(
            f"α ≥ 1 and B_β ≥ {least:.4g}", critic.scale >= 1 and critic.amplitude >= least
        ),
        Assumption.test("the weighting is (4.8)", run.weighting is None),
        Assumption.test("the first critic is Q = 0", starts_at_zero),
    )
