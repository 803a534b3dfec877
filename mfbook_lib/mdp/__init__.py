"""Finite Markov decision processes and their exact values."""

from .model import MDP
from .optimum import Optimum, solve
from .quadrature import Rule
from .values import Values, evaluate, visitation

__all__ = ["MDP", "Optimum", "Rule", "Values", "evaluate", "solve", "visitation"]
