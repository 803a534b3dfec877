"""Reading a pandas table of transitions."""

import re
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np

from .. import inputs
from ..inputs import Array
from .limits import check_size
from .outcomes import tabulate_outcomes

COLUMNS = ["state", "action", "next_state", "probability", "reward"]


def _tidy(cell: Any) -> Any:
    """Undo what a spreadsheet does to a cell: stray spaces in text, and 3.0 for 3."""
    if isinstance(cell, str):
        return " ".join(cell.split()) or None
    cell = cell.item() if isinstance(cell, np.number) else cell
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _columns(frame: Any) -> Any:
    """Return the five columns, tidied, without the wholly empty rows."""
    import pandas as pd

    inputs.instance("frame", frame, pd.DataFrame)
    names = ["_".join(str(name).lower().split()) for name in frame.columns]
    for column in COLUMNS:
        if names.count(column) != 1:
            found = f"{list(frame.columns)}" + "; check the file's separator" * (len(names) == 1)
            raise ValueError(
                f"frame needs one column named {column!r}, but its columns are {found}"
            )
    cells = {c: [_tidy(cell) for cell in frame.iloc[:, names.index(c)]] for c in COLUMNS}
    table = pd.DataFrame(cells, index=frame.index, dtype=object).dropna(how="all")
    if table.empty:
        raise ValueError("frame has no rows")
    for row, column in np.argwhere(table.isna().to_numpy())[:1]:
        hint = ". If it is a label such as NA or None, read the file with keep_default_na=False"
        raise ValueError(
            f"frame has no {COLUMNS[column]} in row {table.index[row]}" + hint * int(column < 3)
        )
    return table


def _numbers(column: Any, least: float) -> Array:
    import pandas as pd

    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)
    for row in np.flatnonzero(~(np.isfinite(values) & (values >= least)))[:1]:
        wanted = "a number from 0 to 1" if np.isfinite(least) else "a finite number"
        raise ValueError(
            f"frame has {column.name} {column.iloc[row]!r} in row {column.index[row]}, not {wanted}"
        )
    return values


class _Labels:
    """Sorted labels. They match by their text, since one word turns a column's numbers to text."""

    def __init__(self, *columns: Any) -> None:
        found: dict[str, Hashable] = {}
        for column in columns:
            distinct = set(column)
            if len({str(label) for label in distinct}) < len(distinct):
                raise ValueError(f"frame has a {column.name} both as a number and as text")
            found = {str(label): label for label in distinct} | found
        spellings = {key.casefold(): key for key in found}
        for key in sorted(set(found) - set(spellings.values()))[:1]:
            if len(key) > 1:  # single letters, such as a and A, are taken to differ
                raise ValueError(
                    f"frame has both {key!r} and {spellings[key.casefold()]!r}: use one spelling"
                )
        # A number that the file gave as text is that number.
        found = {
            key: int(key) if re.fullmatch(r"0|-?[1-9][0-9]*", key) else found[key] for key in found
        }
        ranked = sorted(
            found, key=lambda k: (0, found[k]) if isinstance(found[k], Real) else (1, k)
        )
        self.labels = [found[key] for key in ranked]
        self._index = {key: i for i, key in enumerate(ranked)}

    def __contains__(self, label: Any) -> bool:
        return str(_tidy(label)) in self._index

    def indices(self, name: str, labels: Any) -> list[int]:
        try:
            return [self._index[str(_tidy(label))] for label in labels]
        except KeyError as error:
            raise ValueError(f"{name} has {error}, which is not a state of the table") from None


def read_table(frame: Any, terminal: Any, initial: Any) -> dict[str, Any]:
    """Return the arguments of `MDP`, all but the discount."""
    table = _columns(frame)
    chances, rewards = (
        _numbers(table["probability"], -inputs.ROUNDING),
        _numbers(table["reward"], -np.inf),
    )
    states, actions = _Labels(table["state"], table["next_state"]), _Labels(table["action"])
    shape = (len(states.labels), len(actions.labels))
    check_size("frame", *shape)
    s, after = (states.indices(name, table[name]) for name in ("state", "next_state"))
    single = terminal in states or isinstance(terminal, str) or not np.iterable(terminal)
    ends = states.indices("terminal", [terminal] if single else terminal)
    if loose := [states.labels[i] for i in sorted(set(after) - set(s) - set(ends))]:
        raise ValueError(
            f"frame has no rows for the states {loose}. Mend any that is a typo, and declare those "
            f"where episodes end, as in terminal={loose[:3]}"
        )
    for row in np.flatnonzero(np.isin(s, ends) & (np.not_equal(s, after) | (rewards != 0)))[:1]:
        label = states.labels[s[row]]
        raise ValueError(
            f"terminal has {label!r}, but row {table.index[row]} leaves it or pays in it"
        )

    start = np.zeros(shape[0])
    if initial is None:
        start[sorted(set(s) - set(ends)) or ends] = 1
        start /= start.sum()
    else:
        law = dict(initial.items()) if hasattr(initial, "items") else None
        places = states.indices("initial", law or [initial])
        np.add.at(start, places, inputs.array("initial", list(law.values()) if law else [1]))
    outcomes = np.column_stack([s, actions.indices("action", table["action"]), after])
    arrays = tabulate_outcomes(shape, outcomes, chances, rewards, ends)
    return {**arrays, "initial": start, "states": states.labels, "actions": actions.labels}
