"""Control of the error that piles up along a run.

A solver keeps the error of each step small. Near an unstable point, or over hundreds of restarts,
small errors can still grow into a large one. The only way to know is to solve twice.
"""

from collections.abc import Callable

import numpy as np

from ..inputs import Array
from .driver import Step, Steps

MAX_REPEATED = 100_000  # steps, about a minute's worth, after which we do not start again


class _Follower:
    """Steps that are taken only as they are needed."""

    def __init__(self, steps: Steps) -> None:
        self._steps, self._step = steps, next(steps)
        self.taken = 1

    def after(self, t: float) -> Step:
        """Return the first step that ends after t."""
        while self._step[0] <= t:
            self._step = next(self._steps)
            self.taken += 1
        return self._step

    def at(self, t: float) -> Array:
        """Return the state at t."""
        return self.after(np.nextafter(t, 0))[1](t)


def in_agreement(
    solver: Callable[[int], Steps],
    levels: int,
    policy: Callable[[Array], Array],
    tolerance: float,
    *,
    in_doubt: Callable[[Array], bool] = lambda state: True,
    remedy: str = "",
) -> Steps:
    """Yield steps whose policy is within `tolerance` of that of a less accurate solver.

    `solver(0)`, `solver(1)` and so on are ever more accurate, each by a factor of four or more. Two
    of them run side by side. When they part, the worse is dropped, and the next catches up from
    time 0. The first runs alone until a state is `in_doubt`.
    """
    level, now, coarse, fine = 0, 0.0, None, _Follower(solver(0))
    while True:
        end, path = fine.after(now)
        if coarse is None:
            agreed = not in_doubt(path(end))
        else:
            agreed = np.abs(policy(path(end)) - policy(coarse.at(end))).max() <= tolerance
        if agreed:
            yield end, path
            now = end
        elif level + 1 < levels and fine.taken < MAX_REPEATED:
            level += 1
            coarse, fine = fine, _Follower(solver(level))
        else:
            raise RuntimeError(
                f"after t = {now:g} the policy cannot be found to within {tolerance:g}, since the "
                f"flow magnifies the smallest errors. Ask for earlier times{remedy}"
            )
