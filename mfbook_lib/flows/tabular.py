"""Softmax policy gradient with a free logit for each pair."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..integrate import gradient_flow, integrate, iterate
from ..mdp import MDP, Optimum, solve
from ..mdp.logits import SoftmaxValue

TOLERANCE = 1e-9  # of each step, in the logits


@dataclass(frozen=True, eq=False, repr=False)
class PolicyGradientRun:
    """A path of policies. `values` and `gaps` are at the run's own temperature."""

    mdp: MDP
    temperature: float
    optimum: Optimum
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

    >>> import mfbook_lib as mf
    >>> run = mf.policy_gradient_flow(mf.MDP([[[1.0], [1.0]]], [[1.0, 0.0]], 0.0), [1000])
    >>> (run.times * run.gaps).round(2)
    array([0.5])
    """
    value, times = SoftmaxValue(mdp, temperature), inputs.output_times(times)
    inputs.keepable(len(times), 2 * mdp.rewards.size)

    def field(t: float, state: Array) -> Array:
        return value.gradient(state.reshape(mdp.shape)).ravel()

    start = np.zeros(mdp.rewards.size)
    if step is None:
        steps = gradient_flow(field, start, TOLERANCE, times[-1], settles=value.temperature > 0)
        states = integrate(steps, start, times, lambda t, state: state).outputs
    else:
        size = inputs.positive("step", step)
        states = list(iterate(lambda h, k: h + size * field(0, h), start, times, size))
    logits, optimum = np.reshape(states, (-1, *mdp.shape)), solve(mdp, temperature=temperature)
    policies = value.policy(logits)
    gaps = optimum.gaps(policies)
    values = np.array(value.values(logits).value)
    return PolicyGradientRun(mdp, value.temperature, optimum, times, logits, policies, values, gaps)
