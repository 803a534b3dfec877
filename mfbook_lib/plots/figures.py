"""A first picture of each kind of result."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import inputs
from ..flows import (
    ActorCriticRun,
    ActorRun,
    AscentRun,
    FokkerPlanckRun,
    GibbsMeasure,
    LangevinRun,
    PolicyGradientRun,
    SampledRun,
)
from ..measures import Density
from ..theorems import Check
from .style import COLOURS, STYLE, panels


def band(ax: Axes, x: ArrayLike, curves: ArrayLike, **style: Any) -> None:
    """Draw the median of curves[run, :], and shade from the 10th to the 90th percentile."""
    low, middle, high = np.percentile(np.asarray(curves, dtype=float), [10, 50, 90], axis=0)
    (line,) = ax.plot(x, middle, **style)
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def _check(check: Check, ax: Axes) -> None:
    colour = (
        "distance" if "W₂" in check.sides[0] else "critic" if "error" in check.sides[0] else "actor"
    )
    ax.plot(check.times, check.lhs, color=COLOURS[colour], label=check.sides[0])
    ax.plot(check.times, check.rhs, "--", color=COLOURS["bound"], label=check.sides[1])
    if check.relation == "≤" and (check.lhs > 0).any():
        ax.set_yscale("log", nonpositive="mask")
    ax.set(xlabel=check.axis, ylabel=check.sides[0], title=check.name)


def _actor(run: ActorRun, ax: Axes) -> None:
    if not isinstance(run, ActorCriticRun) or run.actor_moves:
        ax.plot(run.times, run.gaps, color=COLOURS["actor"], label="gap")
        ax.plot(run.times, run.mean_gaps, ":", color=COLOURS["actor"], label="mean gap")
    if run.critic_errors.any():
        ax.plot(run.times, run.critic_errors, color=COLOURS["critic"], label="critic's error")
    ax.set(xlabel="time", ylabel="value")


def _langevin(run: LangevinRun | FokkerPlanckRun, ax: Axes) -> None:
    ax.plot(run.times, run.values, color=COLOURS["actor"], label="value F")
    if isinstance(run, FokkerPlanckRun):
        ax.plot(run.times, run.objectives, "--", color=COLOURS["exact"], label="objective J")
    ax.set(xlabel="time", ylabel="value")


def _band(run: SampledRun | AscentRun, ax: Axes) -> None:
    label, curves = ("gap", run.gaps) if isinstance(run, SampledRun) else ("value F", run.values)
    band(ax, run.times, curves, color=COLOURS["actor"], label="median, and the middle 80%")
    ax.set(xlabel="time", ylabel=label)


def _tabular(run: PolicyGradientRun, ax: Axes) -> None:
    ax.plot(run.times, run.gaps, color=COLOURS["actor"])
    ax.set(xlabel="time", ylabel="gap")


def _density(density: Density, ax: Axes) -> None:
    axis = density.grid.axis
    if density.grid.dimension == 1:
        ax.fill_between(axis, density.values, color=COLOURS["density"])
        ax.set(xlabel="θ", ylabel="density")
    else:
        ax.pcolormesh(axis, axis, np.transpose(density.values), cmap="Blues")
        ax.set(xlabel="θ₁", ylabel="θ₂", aspect="equal")


_DRAWERS: dict[type, Any] = {
    Check: _check,
    ActorRun: _actor,
    LangevinRun: _langevin,
    FokkerPlanckRun: _langevin,
    GibbsMeasure: lambda measure, ax: _density(measure.density, ax),
    Density: _density,
    SampledRun: _band,
    AscentRun: _band,
    PolicyGradientRun: _tabular,
}


def plot(result: object, ax: Axes | None = None) -> Axes:
    """Draw a check, a run, a Gibbs measure or a density, on `ax` or in a new figure."""
    inputs.instance("result", result, *_DRAWERS)
    with mpl.rc_context(STYLE):
        axes: Axes = ax or panels()
        next(draw for kind, draw in _DRAWERS.items() if isinstance(result, kind))(result, axes)
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
    return axes
