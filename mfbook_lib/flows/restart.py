"""The restarting mechanism of Zhang et al., as an event in time."""

import numpy as np
from scipy.optimize import brentq

from ..inputs import Array
from ..integrate.driver import Path
from ..measures import best_matching, paired_distance
from ..measures.clouds import check_size
from .semigradient import Semigradient

PROBES = 8  # times looked at within a step, so that a brief crossing is seen


class Restart:
    """Send the critic back to its first cloud when αW₂ from that cloud reaches a threshold.

    Any pairing of the two clouds bounds W₂ from above, at a cost linear in the width. We watch
    the last pairing that was optimal, and solve the transport problem only when that bound
    reaches the threshold. If the pairing is still optimal, the critic restarts. If not, the
    better pairing takes over the watch.
    """

    name = "restarts"

    def __init__(self, system: Semigradient, scale: float, threshold: float) -> None:
        check_size("restart_at", len(system.first), len(system.first))
        self.system = system
        self.radius = threshold / scale
        self.partners = system.first

    def _excess(self, t: float, path: Path) -> float:
        return paired_distance(self.system.particles(path(t)), self.partners) / self.radius - 1

    def locate(self, path: Path, start: float, end: float) -> float | None:
        """Return the first time in the step at which the true distance reaches the threshold."""
        if max(self._excess(start, path), self._excess(end, path)) < -0.5:
            return None
        first = self.system.first
        for probe in np.linspace(start, end, PROBES + 1)[1:]:
            while self._excess(probe, path) >= 0:
                if self._excess(start, path) < 0:
                    start = brentq(
                        self._excess, start, probe, args=(path,), xtol=1e-10 * (end - start)
                    )
                self.partners = first[best_matching(self.system.particles(path(start)), first)]
                if self._excess(start, path) > -1e-8:
                    return float(start)
            start = probe
        return None

    def jump(self, state: Array) -> Array:
        """Return the state with the first cloud, and the actor as it was."""
        self.partners = self.system.first
        state = state.copy()
        self.system.split(state)[0][:] = 0
        return state
