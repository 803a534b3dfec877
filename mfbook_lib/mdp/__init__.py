"""Finite Markov decision processes and their exact values."""

from .model import MDP
from .quadrature import Rule
from .values import Values, evaluate, solve, visitation

__all__ = ["MDP", "Rule", "Values", "evaluate", "solve", "visitation"]
