"""The critic of Zhang et al., and its first derivative in the particles."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..frozen import Frozen
from ..inputs import Array
from ..mdp import MDP

# The width times the pairs and parameters of a neuron. The stiff solver holds about 40 arrays of
# that size at once. docs/limits.md has the memory that was measured.
MAX_NUMBERS = 4_000_000


def network_inputs(mdp: MDP) -> Array:
    """Return the network's input (s, a, 1) for each pair, as rows."""
    inputs.instance("mdp", mdp, MDP)
    points = mdp.points.reshape(mdp.rewards.size, -1)
    return np.column_stack([points, np.ones(len(points))])


def check_width(mdp: MDP, width: int, name: str = "width") -> None:
    """Refuse a critic that a flow could not hold in memory."""
    inputs.instance("mdp", mdp, MDP)
    each = mdp.rewards.size + mdp.points.shape[2] + 2
    what = f"activations and parameters ({each:,} for each neuron)"
    inputs.at_most(name, what, width * each, MAX_NUMBERS)


class Tangent:
    """The mean neuron x ↦ (1/M) Σᵢ tanh(bᵢ) tanh(wᵢ·x), with its derivative in the particles.

    Write ∇ᵢ(x) for the gradient of the i-th term in θᵢ = (bᵢ, wᵢ). The methods apply it without
    storing it. All but `kernel` also take a stack of clouds.
    """

    def __init__(self, particles: Array, x: Array) -> None:
        self.x = x
        # Particles run along the last axis here, where NumPy's loops are fastest.
        self.outer = np.tanh(particles.mT[..., :1, :])
        self.inner = x @ particles.mT[..., 1:, :]
        np.tanh(self.inner, out=self.inner)
        self.value = np.vecdot(self.inner, self.outer) / particles.shape[-2]

    @cached_property
    def _slopes(self) -> tuple[Array, Array]:
        squares = np.square(self.inner)
        return 1 - self.outer * self.outer, np.subtract(1, squares, out=squares)

    def pull(self, weights: Array) -> Array:
        """Return Σₓ weights(x) ∇ᵢ(x), a velocity for each particle."""
        (outer_slope, inner_slope), row = self._slopes, weights[..., None, :]
        along_b = outer_slope * (row @ self.inner)
        along_w = self.outer * ((row * self.x.mT) @ inner_slope)
        return np.concatenate([along_b, along_w], axis=-2).mT

    def push(self, velocity: Array) -> Array:
        """Return (1/M) Σᵢ ∇ᵢ(x)·velocityᵢ: how fast the value changes at each x."""
        outer_slope, inner_slope = self._slopes
        through_b = np.vecdot(self.inner, outer_slope * velocity.mT[..., :1, :])
        through_w = np.vecdot(inner_slope @ (self.outer * velocity.mT[..., 1:, :]).mT, self.x)
        return (through_b + through_w) / velocity.shape[-2]

    def kernel(self) -> Array:
        """Return the tangent kernel (1/M) Σᵢ ∇ᵢ(x)·∇ᵢ(x'), the matrix of push after pull."""
        along_b, along_w = self._slopes[0] * self.inner, self.outer * self._slopes[1]
        return (along_b @ along_b.T + (along_w @ along_w.T) * (self.x @ self.x.T)) / self.outer.size


class Critic(Frozen):
    """Q(x) = (α/M) Σᵢ B_β tanh(bᵢ) tanh(wᵢ·(s, a, 1)): (3.1) and (4.2) of Zhang et al.

    `particles[i]` is (bᵢ, wᵢ), `scale` is α and `amplitude` is B_β.
    """

    def __init__(self, particles: ArrayLike, *, scale: float, amplitude: float) -> None:
        self.particles = inputs.array("particles", particles, ("width", "parameters"))
        self.scale = inputs.positive("scale", scale)
        self.amplitude = inputs.positive("amplitude", amplitude)

    def __repr__(self) -> str:
        return f"Critic(width={self.width}, scale={self.scale:g}, amplitude={self.amplitude:g})"

    @classmethod
    def initial(
        cls, mdp: MDP, width: int, *, scale: float, amplitude: float, seed: int
    ) -> "Critic":
        """Return a cloud drawn from ρ₀ = N(0, I) in pairs (b, w) and (−b, w), so that Q = 0.

        Independent draws would start at a Q of order α/√M.
        """
        width = inputs.count("width", width, least=2)
        if width % 2:
            raise ValueError(f"width must be even, as particles are drawn in pairs, not {width}")
        check_width(mdp, width)
        half = inputs.generator(seed).standard_normal(
            (width // 2, network_inputs(mdp).shape[1] + 1)
        )
        particles = np.repeat(half, 2, axis=0)
        particles[1::2, 0] *= -1
        return cls(particles, scale=scale, amplitude=amplitude)

    @property
    def width(self) -> int:
        """M, the number of particles."""
        return len(self.particles)

    @property
    def gradient_bound(self) -> float:
        """B₁ of (4.4), for inputs with ‖(s, a)‖ ≤ 1."""
        return 2**0.5 * self.amplitude

    @property
    def hessian_bound(self) -> float:
        """B₂ of (4.4), for inputs with ‖(s, a)‖ ≤ 1."""
        return 2 * self.amplitude

    def moved_to(self, particles: ArrayLike) -> "Critic":
        """Return the critic with the same α and B_β, and other particles."""
        return Critic(particles, scale=self.scale, amplitude=self.amplitude)

    def tangent(self, mdp: MDP) -> Tangent:
        """Return the mean neuron and its derivative at the MDP's pairs."""
        x = network_inputs(mdp)
        if self.particles.shape[1] != x.shape[1] + 1:
            raise ValueError(
                f"critic has {self.particles.shape[1]} parameters a particle, but this MDP's "
                f"points need {x.shape[1] + 1}: b, a weight for each coordinate, and a bias"
            )
        return Tangent(self.particles, x)

    def q(self, mdp: MDP) -> Array:
        """Return Q[s, a]."""
        return self.scale * self.amplitude * self.tangent(mdp).value.reshape(mdp.shape)

    def kernel(self, mdp: MDP) -> Array:
        """Return the tangent kernel K(x, x') = (1/M) Σᵢ ∇f(θᵢ, x)·∇f(θᵢ, x') between pairs."""
        return self.amplitude**2 * self.tangent(mdp).kernel()
