"""Both sides of each theorem, with its constants and its assumptions."""

from .actor import actor_convergence
from .ascent import objective_increases
from .check import Assumption, Check
from .contraction import exponential_convergence, langevin_constants
from .critic import critic_dissipation
from .representation import Representation
from .two_timescale import restart_count, two_timescale_constants, two_timescale_convergence

__all__ = [
    "Assumption",
    "Check",
    "Representation",
    "actor_convergence",
    "critic_dissipation",
    "exponential_convergence",
    "langevin_constants",
    "objective_increases",
    "restart_count",
    "two_timescale_constants",
    "two_timescale_convergence",
]
