"""Our version of Theorem 2.9 of Leahy et al.: the objective increases along the flow."""

import numpy as np

from .. import inputs
from ..flows import FokkerPlanckRun, LangevinRun
from .check import Assumption, Check


def objective_increases(run: FokkerPlanckRun | LangevinRun) -> Check:
    """Check J(ν_t) − J(ν₀) = ∫₀ᵗ ∫ |∇ δJ/δν|² dν_s ds, whose right side cannot fall.

    The run is on a grid, or has particles and σ = 0. With σ > 0, J of a cloud is −∞.
    """
    inputs.instance("run", run, FokkerPlanckRun, LangevinRun)
    problem, dissipated = run.problem, run.dissipated
    if dissipated is None:
        raise ValueError(
            "run must come from fokker_planck_flow, or from particles with noise 0 and no step: "
            "a cloud's relative entropy is infinite"
        )
    if isinstance(run, FokkerPlanckRun):
        first, objectives = problem.objective(run.initial_density), run.objectives
        smooth = Assumption(
            "the density is smooth and decays: a grid stands in for it", "not checkable"
        )
    else:
        first, objectives = problem.values(problem.logits(run.initial_particles)).value, run.values
        smooth = Assumption("σ = 0, so atoms are allowed", "verified")
    return Check(
        name="Theorem 2.9 (our version)",
        sides=("gain in J", "integral of the dissipation"),
        times=run.times,
        lhs=objectives - first,
        rhs=dissipated,
        terms={"J": objectives},
        assumptions=(Assumption.test("J(ν₀) is finite", np.isfinite(first)), smooth),
        tolerance=1e-4 * float(abs(first) + np.abs(objectives).max() + problem.diffusion),
        relation="=",
    )
