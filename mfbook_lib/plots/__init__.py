"""Figures and explorers."""

from .explorer import explore
from .figures import band, plot, save
from .style import COLOURS, panels, shades, use_style

__all__ = ["COLOURS", "band", "explore", "panels", "plot", "save", "shades", "use_style"]
