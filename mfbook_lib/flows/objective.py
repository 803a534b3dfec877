"""The objective of Leahy et al., (3)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax, xlogy

from .. import inputs
from ..inputs import Array
from ..mdp import MDP
from ..mdp.logits import SoftmaxValue
from ..measures import Density, Grid
from ..networks import TanhNeuron

# A flow holds about 60 arrays of all the parameters and 6 of all the activations: 2 GB in all.
MAX_NUMBERS = 4_000_000


class LangevinProblem(SoftmaxValue):
    """Maximise J(ν) = F(h_ν) − (σ²/2) KL(ν ‖ e^{−U}): (3) of Leahy et al.

    h_ν = ∫ f dν are the logits, and F(h) is the value of the policy π ∝ μ·exp(h) at temperature
    τ. `temperature` is τ, `noise` is σ, and `confinement` is the κ of U = κ|θ|²/2 + constant.
    """

    def __init__(
        self, mdp: MDP, neuron: TanhNeuron, *, temperature: float, noise: float, confinement: float
    ) -> None:
        super().__init__(mdp, temperature)
        inputs.instance("neuron", neuron, TanhNeuron)
        if neuron.outputs.shape != mdp.shape:
            raise ValueError(f"neuron is for {neuron.outputs.shape} pairs, but mdp has {mdp.shape}")
        self.neuron = neuron
        self.noise = inputs.number("noise", noise)
        self.confinement = inputs.positive("confinement", confinement)
        self.diffusion = self.noise**2 / 2
        self.pull = self.diffusion * self.confinement  # the rate at which the prior draws θ to 0
        self.length = 1 / max(self.confinement**0.5, neuron.steepness)  # of the finest detail in θ

    def __repr__(self) -> str:
        return (
            f"LangevinProblem({self.mdp}, dimension={self.neuron.dimension}, temperature="
            f"{self.temperature:g}, noise={self.noise:g}, confinement={self.confinement:g})"
        )

    def logits(self, measure: Density | ArrayLike) -> Array:
        """Return h_ν[s, a] for a density, or for particles given as rows."""
        if isinstance(measure, Density):
            self.check_grid("measure", measure.grid)
            mean = measure.masses.ravel() @ self.neuron.activations(measure.grid.points)
            return self.neuron.logits(mean)
        return self.cloud_logits(inputs.cloud("measure", measure, self.neuron.dimension))

    def cloud_logits(self, particles: Array) -> Array:
        """`logits` without its checks, for a cloud or a stack of clouds."""
        return self.neuron.logits(self.neuron.activations(particles).mean(axis=-2))

    def drift(self, particles: Array, gradient: Callable[[Array], Array] | None = None) -> Array:
        """Return ∇G(ν, θᵢ) at each particle of the cloud ν. One policy evaluation serves all.

        `gradient` replaces the exact ∂F/∂h, say by an estimate.
        """
        activations, width = self.neuron.activations(particles), particles.shape[-2]
        logits = self.neuron.logits(np.ones(width) @ activations / width)
        return self.neuron.gradient(activations, (gradient or self.gradient)(logits))

    def objective(self, density: Density) -> float:
        """Return J(ν). It needs a density, since a cloud's relative entropy is infinite."""
        inputs.instance("density", density, Density)
        return self.values(self.logits(density)).value - self.penalty(density)

    def penalty(self, density: Density) -> float:
        """Return (σ²/2) KL(ν ‖ e^{−U}), which is F − J."""
        masses = density.masses.ravel()
        entropy = xlogy(masses, masses).sum() - masses @ log_softmax(-self.potential(density.grid))
        return self.diffusion * float(entropy)

    def potential(self, grid: Grid) -> Array:
        """Return U, up to a constant, at each cell of a grid."""
        return self.confinement * (grid.points**2).sum(axis=1) / 2

    def grid(self, deviations: float = 8.0) -> Grid:
        """Return a grid that spans so many deviations of the prior and resolves the neuron."""
        if self.neuron.dimension > 2:
            raise ValueError(f"problem has θ in dimension {self.neuron.dimension}; grids stop at 2")
        lengths = deviations / self.confinement**0.5 / self.length
        cells = 2 * round(lengths * (25 if self.neuron.dimension == 1 else 5))
        return Grid(deviations / self.confinement**0.5, cells, self.neuron.dimension)

    def prior(self, grid: Grid | None = None) -> Density:
        """Return e^{−U} = N(0, I/κ) on a grid, by default `grid()`."""
        return Density.gaussian(grid or self.grid(), 0.0, self.confinement**-0.5)

    def same_model(self, other: "LangevinProblem") -> bool:
        """Say whether two problems differ at most in τ and σ."""

        def parts(problem: LangevinProblem) -> list[ArrayLike]:
            mdp, neuron = problem.mdp, problem.neuron
            model = [mdp.transitions, mdp.rewards, mdp.initial, mdp.reference]
            return [*model, mdp.discount, neuron.features, neuron.outputs, problem.confinement]

        return all(map(np.array_equal, parts(self), parts(other)))

    def check_width(self, width: int) -> None:
        """Refuse more particles than a flow could hold in memory."""
        each = self.neuron.dimension + len(self.neuron.directions) // 10 + 1
        inputs.at_most("particles", "particles of this neuron", width, MAX_NUMBERS // each)

    def check_grid(self, name: str, grid: Grid) -> None:
        """Require a grid in the dimension of θ."""
        inputs.instance(name, grid, Grid)
        if grid.dimension != self.neuron.dimension:
            raise ValueError(
                f"{name} is in dimension {grid.dimension}, but the neuron's θ is in dimension "
                f"{self.neuron.dimension}"
            )
