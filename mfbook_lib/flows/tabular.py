"""Softmax policy gradient with a free logit for each pair."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853, LSODA

from .. import inputs
from ..inputs import Array
from ..integrate import integrate, iterate, scipy_method
from ..mdp import MDP, Values, solve
from ..mdp.logits import SoftmaxValue


@dataclass(frozen=True, eq=False, repr=False)
class PolicyGradientRun:
    """A path of policies. `values` and `gaps` are at the run's own temperature."""

    mdp: MDP
    temperature: float
    optimum: Values
    times: Array
    logits: Array
    policies: Array
    values: Array
    gaps: Array

    def __repr__(self) -> str:
        return f"PolicyGradientRun({len(self.times)} outputs to t = {self.times[-1]:g})"


def policy_gradient_flow(
    mdp: MDP, times: ArrayLike, *, temperature: float = 0.0, step: float | None = None
) -> PolicyGradientRun:
    """Solve dh/dt = ∂F/∂h from h = 0, where π ∝ μ·exp(h): (2) of Leahy et al.

    With a `step`, take gradient steps of that size instead; time t is iteration ⌊t/step⌋.

    >>> run = policy_gradient_flow(MDP([[[1.0], [1.0]]], [[1.0, 0.0]], 0.0), [1000])
    >>> (run.times * run.gaps).round(2)
    array([0.5])
    """
    value, times = SoftmaxValue(mdp, temperature), inputs.output_times(times)

    def field(t: float, state: Array) -> Array:
        return value.gradient(state.reshape(mdp.shape)).ravel()

    start = np.zeros(mdp.rewards.size)
    if step is None:
        # With a temperature the optimum attracts at a steady rate, so a long run is stiff.
        solver = LSODA if value.temperature and len(start) <= 500 else DOP853
        method = scipy_method(solver, field, atol=1e-9, rtol=1e-9)
        states = integrate(method, start, times, lambda t, state: state).outputs
    else:
        size = inputs.positive("step", step)
        states = list(iterate(lambda h, k: h + size * field(0, h), start, times, size))
    logits, optimum = np.reshape(states, (-1, *mdp.shape)), solve(mdp, temperature=temperature)
    values = np.array([value.values(h).value for h in logits])
    gaps = np.maximum(optimum.value - values, 0)
    return PolicyGradientRun(
        mdp, value.temperature, optimum, times, logits, value.policy(logits), values, gaps
    )
