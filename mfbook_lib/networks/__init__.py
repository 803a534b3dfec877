"""Two-layer networks as clouds of particles: one particle is one neuron's parameters."""

from .critic import Critic, Tangent
from .policy import TanhNeuron

__all__ = ["Critic", "Tangent", "TanhNeuron"]
