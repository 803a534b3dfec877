"""Solutions that jump."""

from collections import deque
from typing import Protocol

import numpy as np

from ..inputs import Array
from .driver import Method, Path, Steps

MAX_EVENTS = 10_000
CYCLES = 100  # so many jumps to nearly the same state show that they will go on at that pace


class Event(Protocol):
    """Something that makes the state jump."""

    name: str

    def locate(self, path: Path, start: float, end: float) -> float | None:
        """Return the first time in the step at which the event happens, if it does."""

    def jump(self, state: Array) -> Array:
        """Return the state just after the event."""


def with_events(
    method: Method, state: Array, event: Event, found: list[float], horizon: float
) -> Steps:
    """Yield the steps from time 0, each cut short at an event. Its time is added to `found`."""
    now, landings = 0.0, deque([state], maxlen=CYCLES)
    while True:
        for end, path in method(now, state):
            hit = event.locate(path, now, end)
            now = end if hit is None else hit
            if hit is not None:
                found.append(hit)
            yield now, path
            if hit is not None:
                break
        state = event.jump(path(now))
        landings.append(state)
        expected = float(len(found))
        if len(found) > CYCLES and np.abs(state - landings[0]).max() < CYCLES / MAX_EVENTS / 10:
            expected += CYCLES * (horizon - now) / (now - found[-CYCLES])
        if expected > MAX_EVENTS:
            raise RuntimeError(
                f"{len(found)} {event.name} by t = {now:g} of {horizon:g}: "
                f"the limit for a run is {MAX_EVENTS:,}"
            )
