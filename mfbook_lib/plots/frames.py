"""Turn a drawing function into pictures, one for each choice of its parameters."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from mfbook_lib.plots.style import STYLE

PIXEL_RATIO = 2  # image pixels to a pixel of the page


class Frame(NamedTuple):
    """A picture, the size at which a page shows it, and its caption."""

    png: bytes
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
            self._canvas.draw()
        size = self._canvas.get_width_height(physical=True)
        picture = Image.frombytes("RGBA", size, bytes(self._canvas.buffer_rgba())).convert("RGB")
        return Frame(_palette_png(picture), size[0] // PIXEL_RATIO, size[1] // PIXEL_RATIO, caption)


def _palette_png(picture: Image.Image) -> bytes:
    """Encode with 256 colours, which takes a third of the bytes."""
    indexed = picture.quantize(256, Image.Quantize.FASTOCTREE)
    # The octree averages the background with its neighbours. Make it white again.
    palette = indexed.getpalette() or []
    indexed.putpalette([255 if level >= 253 else level for level in palette])
    buffer = io.BytesIO()
    indexed.save(buffer, "PNG")
    return buffer.getvalue()
