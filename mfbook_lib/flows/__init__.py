"""The flows of both papers. Each starts at time 0, and `times` only chooses its outputs."""

from .actor import ActorRun
from .actor_critic import ActorCriticRun, actor_critic_flow, td_flow
from .fokker_planck import FokkerPlanckRun, fokker_planck_flow
from .gibbs import GibbsMeasure, gibbs_measure
from .langevin import LangevinRun, langevin_flow
from .objective import LangevinProblem
from .replicator import replicator_flow

__all__ = [
    "ActorCriticRun",
    "ActorRun",
    "FokkerPlanckRun",
    "GibbsMeasure",
    "LangevinProblem",
    "LangevinRun",
    "actor_critic_flow",
    "fokker_planck_flow",
    "gibbs_measure",
    "langevin_flow",
    "replicator_flow",
    "td_flow",
]
