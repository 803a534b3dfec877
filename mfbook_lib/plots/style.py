"""The book's look. A quantity keeps one colour in every figure."""

from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, whose colours stay apart under colour blindness.
COLOURS = {
    "actor": "#0072B2",  # policies, gaps and values
    "bound": "#D55E00",  # what a theorem proves
    "critic": "#009E73",  # the critic and its error
    "distance": "#7B3294",  # Wasserstein distances
    "particles": "#E69F00",
    "density": "#56B4E9",
    "wrong": "#CC79A7",  # a false formula, or a broken assumption
    "exact": "#222222",  # closed forms and limits
    "guide": "#999999",
}

# A white card keeps a figure legible on the site's dark theme.
STYLE: dict[Any, Any] = {
    "figure.figsize": (7.2, 3.1),
    "figure.dpi": 110,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=list(COLOURS.values())),
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def use_style() -> None:
    """Give every later Matplotlib figure the book's look."""
    mpl.rcParams.update(STYLE)


def panels(count: int = 1, figure: Figure | None = None, **options: Any) -> Any:
    """Return `count` axes side by side, in `figure` or in a new pyplot figure."""
    return (figure or plt.figure()).subplots(1, count, **options)


def shades(count: int) -> Any:
    """Return colours from dark to light, for one curve at several values of a parameter."""
    return mpl.colormaps["viridis"](np.linspace(0.05, 0.8, count))


def ticks_at(ax: Axes, values: Iterable[float]) -> None:
    """Label the x axis at these values only. A short logarithmic axis crowds its own labels."""
    places = list(values)
    ax.set_xticks(places, [f"{place:.2g}" if place < 1 else f"{place:g}" for place in places])
    ax.minorticks_off()
