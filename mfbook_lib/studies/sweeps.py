"""One experiment at many settings and seeds, through joblib."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import inputs
from ..rates import fitted_slope
from .progress import progress
from .tables import plain_frame

MAX_RUNS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """`table` has a row for each run, with its `settings`, seed, `outputs` and error."""

    table: Any
    settings: list[str]
    outputs: list[str]

    @property
    def failures(self) -> Any:
        """The rows of the runs that raised an error."""
        return self.table[self.table["error"] != ""]

    def __repr__(self) -> str:
        summary = f"Sweep({len(self.table)} runs, {len(self.failures)} failed)"
        return "\n  first error: ".join([summary, *self.failures["error"][:1]])

    def axes(self, x: str | None, y: str | None) -> tuple[str, str]:
        """Return a setting and an output by name, each by default the first."""
        for name, given, known in [("x", x, self.settings), ("y", y, self.outputs)]:
            if given not in (None, *known):
                raise ValueError(f"{name} must be one of {known}, not {given!r}")
        return x or self.settings[0], y or self.outputs[0]

    def bands(self, y: str | None = None) -> Any:
        """Return the median over seeds at each setting, with the 10th and 90th percentiles."""
        groups = self.table.groupby(self.settings, sort=False, dropna=False)[self.axes(None, y)[1]]
        parts = {
            "low": groups.quantile(0.1),
            "median": groups.median(),
            "high": groups.quantile(0.9),
        }
        return plain_frame({**parts, "runs": groups.count()}).reset_index()

    def curves(
        self, x: str | None = None, y: str | None = None
    ) -> list[tuple[dict[str, Any], Any]]:
        """Return the bands of y against x at each other setting. A numeric x is sorted."""
        x, y = self.axes(x, y)
        bands, others = self.bands(y).dropna(subset="median"), [s for s in self.settings if s != x]
        if bands[x].dtype.kind in "iuf":
            bands = bands.sort_values(x, kind="stable")
        groups = bands.groupby(others, sort=False, dropna=False) if others else [((), bands)]
        return [(dict(zip(others, key, strict=True)), part) for key, part in groups]

    def slopes(self, x: str | None = None, y: str | None = None) -> Any:
        """Return the log-log slope of the median of y against x, at each other setting."""
        along, curves = self.axes(x, y)[0], self.curves(x, y)
        return plain_frame([{**s, "slope": fitted_slope(c[along], c["median"])} for s, c in curves])


def _attempt(experiment: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        answer = experiment(**arguments)
        named = answer if isinstance(answer, Mapping) else {"result": answer}
        if taken := set(named) & {*arguments, "error"}:
            raise ValueError(f"the sweep's table already has the columns {sorted(taken)}")
        for name in (name for name, value in named.items() if np.size(value) != 1):
            raise ValueError(f"the output {name!r} must be one number")
        numbers = {name: np.asarray(value, dtype=float).item() for name, value in named.items()}
        return {**arguments, **numbers, "error": ""}
    except Exception as error:
        return {**arguments, "error": f"{type(error).__name__}: {error}"}


def sweep(
    experiment: Callable[..., Any],
    /,
    *,
    seeds: Iterable[int] | None = None,
    workers: int | None = None,
    **grids: Iterable[Any],
) -> Sweep:
    """Call `experiment(**setting, seed=seed)` at every combination of the grids and the seeds.

    It returns a number, or a dict of numbers. Without `seeds` it gets no seed. A run that raises is
    recorded, and the others go on. `workers` is joblib's n_jobs, so inside
    `joblib.parallel_config(backend="dask")` the same call runs on a cluster.

    >>> sweep(lambda n: 3 / n, n=[1, 2, 4]).slopes()
       slope
    0   -1.0
    """
    from joblib import Parallel, delayed

    if not grids:
        raise ValueError("sweep needs at least one grid, as a keyword argument")
    if taken := set(grids) & {"seed", "error", "low", "median", "high", "runs"}:
        raise ValueError(f"{sorted(taken)} cannot name a grid; seeds go in the argument seeds")
    values = {}
    for name, grid in {**grids, **({} if seeds is None else {"seed": seeds})}.items():
        if isinstance(grid, str) or not isinstance(grid, Iterable) or not (listed := list(grid)):
            given = "seeds" if name == "seed" else name
            raise ValueError(f"{given} must be a list of values, such as range(4), not {grid!r}")
        if not all(isinstance(value, Hashable) for value in listed):
            raise ValueError(f"{name} must hold numbers, text or tuples, which can label a row")
        values[name] = listed
    total = math.prod(map(len, values.values()))
    inputs.at_most("grids", "runs", total, MAX_RUNS)
    calls = (dict(zip(values, each, strict=True)) for each in itertools.product(*values.values()))
    results = Parallel(workers, return_as="generator")(
        delayed(_attempt)(experiment, c) for c in calls
    )
    table = plain_frame(list(progress(results, total)))
    outputs = [name for name in table.columns if name not in (*values, "error")]
    if not outputs:
        raise RuntimeError(f"every run failed, the first with {table['error'][0]}")
    return Sweep(table[[*values, *outputs, "error"]], list(grids), outputs)
