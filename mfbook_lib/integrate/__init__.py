"""Time stepping. Nothing here knows what an MDP is."""

from .adaptive_sde import adaptive_steps
from .agreement import in_agreement
from .brownian import BrownianPath
from .driver import Solution, Steps, integrate
from .events import with_events
from .methods import explicit_or_stiff, gradient_flow, scipy_method, until_rest
from .radau import radau_method
from .sde import Scheme, euler_maruyama, exponential_heun
from .steps import iterate, simulate

__all__ = [
    "BrownianPath",
    "Scheme",
    "Solution",
    "Steps",
    "adaptive_steps",
    "euler_maruyama",
    "explicit_or_stiff",
    "exponential_heun",
    "gradient_flow",
    "in_agreement",
    "integrate",
    "iterate",
    "radau_method",
    "scipy_method",
    "simulate",
    "until_rest",
    "with_events",
]
