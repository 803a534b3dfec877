"""A progress bar for long work."""

import os
from collections.abc import Iterable
from typing import TypeVar

from ..display import STATIC_VARIABLE

T = TypeVar("T")


def progress(items: Iterable[T], total: int) -> Iterable[T]:
    """Show a bar after the first second, in a terminal or a notebook, and remove it at the end."""
    from tqdm.auto import tqdm

    hidden = True if os.environ.get(STATIC_VARIABLE) else None
    return tqdm(items, total=total, delay=1, leave=False, disable=hidden)
