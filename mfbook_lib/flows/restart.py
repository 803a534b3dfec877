"""The restarting mechanism of Zhang et al., as an event in time."""

import numpy as np
from scipy.optimize import brentq

from ..inputs import Array
from ..integrate.driver import Path
from ..measures import best_matching, paired_distance
from ..measures.clouds import check_transport
from .semigradient import Semigradient

PROBES = 8  # times looked at within a step, so that a brief crossing is seen


class Watch:
    """The distance of a cloud from its first position, bounded from above at little cost.

    Any pairing of the two clouds bounds W₂, at a cost linear in the width. We watch the last
    pairing that was optimal, and solve the transport problem only when that bound is too large.
    """

    def __init__(self, first: Array, radius: float) -> None:
        check_transport("restart_at", len(first), len(first))
        self.first = self.partners = first
        self.radius = radius

    def excess(self, particles: Array) -> float:
        """Return by what share the bound is above the radius."""
        return paired_distance(particles, self.partners) / self.radius - 1

    def confirm(self, particles: Array) -> bool:
        """Say whether W₂ itself has reached the radius, and renew the pairing for what follows."""
        self.partners = self.first[best_matching(particles, self.first)]
        if reached := self.excess(particles) > -1e-8:
            self.partners = self.first
        return reached


class Restart:
    """Send the critic back to its first cloud when αW₂ from that cloud reaches a threshold."""

    name = "restarts"

    def __init__(self, system: Semigradient, scale: float, threshold: float) -> None:
        self.system, self.watch = system, Watch(system.first, threshold / scale)
        self._last = -1.0  # the excess at the end of the step before

    def _excess(self, t: float, path: Path) -> float:
        return self.watch.excess(self.system.particles(path(t)))

    def locate(self, path: Path, start: float, end: float) -> float | None:
        """Return the first time in the step at which the true distance reaches the threshold."""
        first, middle = self._last, self._excess((start + end) / 2, path)
        last = self._last = self._excess(end, path)
        # A parabola through these three rises above them by at most an eighth of this bend.
        if max(first, middle, last) + abs(first - 2 * middle + last) < -0.01:
            return None
        for probe in np.linspace(start, end, PROBES + 1)[1:]:
            while self._excess(probe, path) >= 0:
                if self._excess(start, path) < 0:
                    start = brentq(
                        self._excess, start, probe, args=(path,), xtol=1e-10 * (end - start)
                    )
                if self.watch.confirm(self.system.particles(path(start))):
                    return float(start)
            start = probe
        return None

    def jump(self, state: Array) -> Array:
        """Return the state with the first cloud, and the actor as it was."""
        state, self._last = state.copy(), -1.0
        state[: self.system.first.size] = 0
        return state
