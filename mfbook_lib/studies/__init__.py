"""Whole questions about a reader's own MDP, each in one call."""

from .comparison import Comparison, compare
from .reports import Report, report
from .sweeps import Sweep, sweep
from .tables import to_frame

__all__ = ["Comparison", "Report", "Sweep", "compare", "report", "sweep", "to_frame"]
