"""Both sides of each theorem, with its constants and its assumptions."""

from .actor import actor_convergence
from .ascent import objective_increases
from .check import Assumption, Check
from .contraction import exponential_convergence
from .critic import critic_dissipation, nearest_critic
from .entropy import gradient_domination, soft_optimality
from .regularity import drift_bounds, flat_derivative, langevin_constants
from .representation import Representation
from .sensitivity import sensitivity, value_sensitivity
from .stationarity import first_order_condition, gibbs_condition
from .target import TargetMeasure, representation_lemma
from .transport import first_variation, talagrand
from .two_timescale import restart_count, two_timescale_constants, two_timescale_convergence

__all__ = [
    "Assumption",
    "Check",
    "Representation",
    "TargetMeasure",
    "actor_convergence",
    "critic_dissipation",
    "drift_bounds",
    "exponential_convergence",
    "first_order_condition",
    "first_variation",
    "flat_derivative",
    "gibbs_condition",
    "gradient_domination",
    "langevin_constants",
    "nearest_critic",
    "objective_increases",
    "representation_lemma",
    "restart_count",
    "sensitivity",
    "soft_optimality",
    "talagrand",
    "two_timescale_constants",
    "two_timescale_convergence",
    "value_sensitivity",
]
