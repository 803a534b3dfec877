"""The flows of both papers. Each starts at time 0, and `times` only chooses its outputs."""

from .actor import ActorRun
from .actor_critic import ActorCriticRun, actor_critic_flow, td_flow
from .fokker_planck import FokkerPlanckRun, fokker_planck_flow
from .gibbs import GibbsMeasure, gibbs_measure
from .langevin import LangevinRun, langevin_flow
from .objective import LangevinProblem
from .reinforce import AscentRun, noisy_gradient_ascent, reinforce
from .replicator import replicator_flow
from .sampled import SampledRun, sampled_actor_critic
from .tabular import PolicyGradientRun, policy_gradient_flow

__all__ = [
    "ActorCriticRun",
    "ActorRun",
    "AscentRun",
    "FokkerPlanckRun",
    "GibbsMeasure",
    "LangevinProblem",
    "LangevinRun",
    "PolicyGradientRun",
    "SampledRun",
    "actor_critic_flow",
    "fokker_planck_flow",
    "gibbs_measure",
    "langevin_flow",
    "noisy_gradient_ascent",
    "policy_gradient_flow",
    "reinforce",
    "replicator_flow",
    "sampled_actor_critic",
    "td_flow",
]
