"""Whole questions about a reader's own MDP, each in one call."""

from .comparison import Comparison, compare
from .frames import to_frame
from .reports import Report, report
from .sweeps import Sweep, sweep

__all__ = ["Comparison", "Report", "Sweep", "compare", "report", "sweep", "to_frame"]
