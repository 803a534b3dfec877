"""Finite Markov decision processes and their exact values."""

from .model import MDP
from .values import Values, evaluate, solve, visitation

__all__ = ["MDP", "Values", "evaluate", "solve", "visitation"]
