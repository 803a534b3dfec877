"""The neuron of the policy network of Leahy et al."""

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs, labels
from ..frozen import Frozen
from ..inputs import Array
from ..mdp.model import MDP, default_embedding

TANH_CURVATURE = 4 / 27**0.5  # the largest value of |tanh''|


class TanhNeuron(Frozen):
    """f(θ, s, a) = outputs[s, a] · tanh(θ · features[s, a, :]).

    A measure ν on θ gives the logits h = ∫ f dν. Pairs that share a feature vector share one
    *activation* tanh(θ·x), which is computed once.
    """

    def __init__(self, features: ArrayLike, outputs: ArrayLike) -> None:
        if labels.is_pandas(outputs):
            raise ValueError(
                "outputs has labels, but a neuron has none to match them to: pass "
                'mdp.as_table(outputs, "outputs")'
            )
        self.features = inputs.array("features", features, ("states", "actions", "dimension"))
        self.outputs = inputs.array("outputs", outputs, self.features.shape[:2])
        self.dimension = self.features.shape[2]
        rows = self.features.reshape(-1, self.dimension)
        self.directions, index = np.unique(rows, axis=0, return_inverse=True)
        self.steepness = float(np.linalg.norm(self.directions, axis=1).max())
        self._index = index.reshape(self.outputs.shape)
        self._order = np.argsort(index.ravel())
        self._starts = np.flatnonzero(np.diff(index.ravel()[self._order], prepend=-1))

    @classmethod
    def default(cls, mdp: MDP, *, amplitude: float = 4.0) -> "TanhNeuron":
        """Return a neuron on the default embedding, whose logits range over ±`amplitude`.

        It ignores `mdp.points`, which may be too few for one neuron to tell the pairs apart.
        """
        inputs.instance("mdp", mdp, MDP)
        outputs = np.full(mdp.shape, inputs.positive("amplitude", amplitude))
        return cls(default_embedding(mdp.shape), outputs)

    def __repr__(self) -> str:
        return f"TanhNeuron(pairs={self.outputs.shape}, dimension={self.dimension})"

    def __call__(self, particles: ArrayLike) -> Array:
        """Return f[i, s, a] for each particle θᵢ."""
        return self.logits(self.activations(inputs.cloud("particles", particles, self.dimension)))

    def activations(self, particles: Array) -> Array:
        """Return tanh(θᵢ·x) for each particle and each distinct feature vector x."""
        return np.tanh(np.dot(particles.reshape(-1, self.dimension), self.directions.T)).reshape(
            *particles.shape[:-1], -1
        )

    def logits(self, activations: Array) -> Array:
        """Return the table h[..., s, a] that activations, or their mean, give."""
        return self.outputs * activations[..., self._index]

    def coefficients(self, table: Array) -> Array:
        """Return the c for which Σ table(s, a) f(θ, s, a) = activations(θ)·c."""
        terms = (table * self.outputs).reshape(*table.shape[:-2], -1)
        return np.add.reduceat(terms[..., self._order], self._starts, axis=-1)

    def gradient(self, activations: Array, table: Array) -> Array:
        """Return the gradient in θ of Σ table(s, a) f(θ, s, a), at each particle."""
        slopes, weights = 1 - activations**2, self.coefficients(table)[..., None] * self.directions
        return slopes * weights if len(self.directions) == 1 else slopes @ weights  # the faster way

    def bounds(self) -> tuple[float, float, float]:
        """Return (f₀, f₁, f₂): bounds on half the oscillation in a of f, ∇f and ∇²f."""
        shared = (self._index == self._index[:, :1]).all(axis=1, keepdims=True)
        half_range = np.ptp(self.outputs, axis=1, keepdims=True) / 2
        size = np.where(shared, half_range, np.abs(self.outputs))
        length = np.linalg.norm(self.features, axis=2)
        f0, f1, f2 = (float((size * length**k).max()) for k in range(3))
        return f0, f1, TANH_CURVATURE * f2
