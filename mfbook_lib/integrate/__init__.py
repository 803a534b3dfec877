"""Time stepping. Nothing here knows what an MDP is."""

from .driver import Event, Solution, integrate
from .methods import explicit_or_stiff, scipy_method
from .radau import radau_method
from .sde import Scheme, euler_maruyama, exponential_heun
from .steps import iterate, simulate

__all__ = [
    "Event",
    "Scheme",
    "Solution",
    "euler_maruyama",
    "explicit_or_stiff",
    "exponential_heun",
    "integrate",
    "iterate",
    "radau_method",
    "scipy_method",
    "simulate",
]
