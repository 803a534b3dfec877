"""Results as pandas tables, under the MDP's own labels."""

from functools import cache
from typing import Any

import numpy as np

from .. import flows, inputs
from ..mdp import Values


def __getattr__(name: str) -> Any:
    """Let pickle find the class, which exists only once pandas is loaded."""
    if name == "PlainFrame":
        return _frame_class()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@cache
def _frame_class() -> Any:
    import pandas as pd

    def as_html(self: Any) -> Any:
        page = pd.DataFrame._repr_html_(self)
        return page and page.replace(
            'class="dataframe', 'class="tex2jax_ignore mathjax_ignore dataframe'
        )

    members = {"_repr_html_": as_html, "_constructor": property(type), "__module__": __name__}
    return type("PlainFrame", (pd.DataFrame,), members)


def plain_frame(data: Any, **options: Any) -> Any:
    """Return a DataFrame whose labels a notebook does not typeset as mathematics."""
    return _frame_class()(data, **options)


def to_frame(
    result: Values
    | flows.ActorRun
    | flows.PolicyGradientRun
    | flows.LangevinRun
    | flows.FokkerPlanckRun,
) -> Any:
    """Return a DataFrame with a row for each pair that exists, and for a run, each time.

    The columns are state, action and probability. Values add q and v, and runs add time. A
    terminal state has one row, whose action is blank.

    >>> import mfbook_lib as mf
    >>> mf.to_frame(mf.solve(mf.examples.bandit()))
       state  action  probability     q     v
    0      0       0          1.0  10.0  10.0
    1      0       1          0.0   9.0  10.0
    """
    on_problems = flows.LangevinRun, flows.FokkerPlanckRun
    inputs.instance("result", result, Values, flows.ActorRun, flows.PolicyGradientRun, *on_problems)
    mdp = result.problem.mdp if isinstance(result, on_problems) else result.mdp
    s, a = np.nonzero(mdp.reference)
    states = [mdp.states[i] for i in s]
    actions = ["" if mdp.terminal[i] else mdp.actions[j] for i, j in zip(s, a, strict=True)]
    if isinstance(result, Values):
        numbers = {"probability": result.policy[s, a], "q": result.q[s, a], "v": result.v[s]}
        return plain_frame({"state": states, "action": actions, **numbers})
    count, times = len(result.times), result.times.repeat(len(s))
    pairs = {"state": states * count, "action": actions * count}
    return plain_frame({"time": times, **pairs, "probability": result.policies[:, s, a].ravel()})
