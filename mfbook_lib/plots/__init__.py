"""Figures, diagrams and explorers."""

from .diagrams import Diagram
from .explorer import explore
from .figures import band, plot, save
from .style import COLOURS, panels, shades, ticks_at, use_style

__all__ = [
    "COLOURS",
    "Diagram",
    "band",
    "explore",
    "panels",
    "plot",
    "save",
    "shades",
    "ticks_at",
    "use_style",
]
