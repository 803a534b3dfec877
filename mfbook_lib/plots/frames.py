"""Turn a drawing function into pictures, one for each choice of its parameters."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from PIL import Image

from mfbook_lib.plots.style import STYLE

PIXEL_RATIO = 2  # image pixels to a pixel of the page


class Frame(NamedTuple):
    """A picture, the size at which a page shows it, and its caption."""

    webp: bytes
    width: int
    height: int
    caption: str


class Painter:
    """Calls `draw(fig, **params)` on a fresh figure, and returns the result as a `Frame`."""

    def __init__(self, draw: Callable[..., str]) -> None:
        self._draw = draw
        # Matplotlib caches text sizes and parsed formulas by renderer, so frames share a canvas.
        self._canvas = FigureCanvasAgg()

    def __call__(self, params: dict[str, Any]) -> Frame:
        with mpl.rc_context(STYLE):
            figure = Figure(dpi=PIXEL_RATIO * STYLE["figure.dpi"])
            self._canvas.figure = figure
            figure.set_canvas(self._canvas)
            caption = self._draw(figure, **params)
            if not isinstance(caption, str) or not caption.strip():
                raise ValueError(f"draw must return a caption, but returned {caption!r}")
            _drop_dense_ticks(figure)
            self._canvas.draw()
        size = self._canvas.get_width_height(physical=True)
        picture = Image.frombytes("RGBA", size, bytes(self._canvas.buffer_rgba())).convert("RGB")
        return Frame(_encode(picture), size[0] // PIXEL_RATIO, size[1] // PIXEL_RATIO, caption)


def _drop_dense_ticks(figure: Figure) -> None:
    """Take the minor ticks off log axes of two decades or more, where they double the time."""
    for axes in figure.axes:
        for axis, limits in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
            if isinstance(axis.get_minor_locator(), LogLocator) and max(limits) >= 100 * min(
                limits
            ):
                axis.set_minor_locator(NullLocator())


def _encode(picture: Image.Image) -> bytes:
    """Lossless for curves, where that is also smaller; lossy for heat maps, where it is slow."""
    buffer = io.BytesIO()
    if picture.getcolors(4096):
        picture.save(buffer, "WEBP", lossless=True, method=1, quality=0)
    else:
        picture.save(buffer, "WEBP", method=0, quality=88)
    return buffer.getvalue()
