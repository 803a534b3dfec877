"""The finished runs of sweeps, kept in a folder by `joblib.Memory`."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .fingerprints import Fingerprinter, library_fingerprint
from .grids import combination

# joblib writes a .gitignore where it works, so it gets a folder of its own inside the reader's.
SUBFOLDER = "sweeps"


def _entry(key: object, pickled: bytes | None = None) -> bytes:
    """Return `pickled`. joblib remembers that by the key alone, and so stores it."""
    if pickled is None:
        raise KeyError(key)
    return pickled


class RunCache:
    """The stored runs of one experiment on some grids, by the number of the run."""

    def __init__(
        self, folder: object, experiment: Callable[..., Any], grids: dict[str, list[Any]]
    ) -> None:
        if not isinstance(folder, str | os.PathLike) or folder == "":
            raise ValueError(f"cache must be the path of a folder, not {folder!r}")
        self.sources: dict[str, str] = {}
        self._code = library_fingerprint(), self._fingerprint("the experiment", experiment)
        self._labels = {name: self._label(name, values) for name, values in grids.items()}
        self._entries = _open(Path(folder).expanduser().absolute())

    def load(self, number: int) -> bytes | None:
        """Return a run's pickled outputs, or None if its entry is absent or damaged."""
        try:
            return self._entries.call_and_shelve(self._key(number)).get()
        except Exception:
            return None

    def store(self, number: int, pickled: bytes) -> None:
        """Keep a run's pickled outputs. If the disk is full, joblib only warns."""
        self._entries.call(self._key(number), pickled)

    def _key(self, number: int) -> str:
        return repr([self._code, sorted(combination(self._labels, number).items())])

    def _label(self, name: str, values: list[Any]) -> list[tuple[str, int]]:
        """Return a fingerprint for each value, and a count that keeps repeated runs apart."""
        seen: Counter[str] = Counter()
        labels = []
        for value in values:
            fingerprint = self._fingerprint(f"a value of {name}", value)
            seen[fingerprint] += 1
            labels.append((fingerprint, seen[fingerprint]))
        return labels

    def _fingerprint(self, what: str, value: object) -> str:
        fingerprinter = Fingerprinter()
        try:
            fingerprint = fingerprinter.of(value)
        except Exception as error:
            raise ValueError(
                f"cache cannot tell whether {what} has changed: {error}. "
                "Use only named values that can be pickled, or leave out cache"
            ) from error
        self.sources.update(fingerprinter.sources)
        return fingerprint


def _open(folder: Path) -> Any:
    from joblib import Memory

    try:
        entries = Memory(str(folder / SUBFOLDER), verbose=0).cache(_entry, ignore=["pickled"])
    except OSError as error:
        raise ValueError(f"cache must be a folder that can be written to: {error}") from None
    if not os.access(folder / SUBFOLDER, os.W_OK):
        raise ValueError(f"cache must be a folder that can be written to, not {str(folder)!r}")
    try:
        entries.check_call_in_cache("")  # joblib now writes, or checks, its own note on `_entry`
    except ValueError:  # that note is damaged
        entries.clear(warn=False)
    return entries
