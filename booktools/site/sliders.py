"""The HTML of an explorer on the site. static/explorer.js brings it to life."""

import base64
import hashlib
import json
from html import escape
from pathlib import Path
from typing import Any


def explorer_html(explorer: dict[str, Any], folder: Path, folder_url: str) -> str:
    """Write an explorer's frames into `folder`, and return the markup that shows them."""
    folder.mkdir(parents=True, exist_ok=True)
    frames = []
    for frame in explorer["frames"]:
        webp = base64.b64decode(frame["webp"])
        name = f"{hashlib.sha256(webp).hexdigest()[:16]}.webp"
        (folder / name).write_bytes(webp)
        shown = {key: value for key, value in frame.items() if key != "webp"}
        frames.append(shown | {"src": f"{folder_url}/{name}"})
    first = frames[explorer["first"]]
    caption = escape(first["caption"])
    return (
        f'<div class="mf-explorer mathjax_ignore" data-frames="{escape(json.dumps(frames))}">'
        + "".join(_slider_html(**slider) for slider in explorer["sliders"])
        + f'<div class="mf-frame"><img src="{first["src"]}" alt="{caption}"'
        f' width="{first["width"]}" height="{first["height"]}"></div>'
        f'<div class="mf-panels" role="img" aria-label="{caption}"></div>'
        '<button class="mf-enlarge" disabled>Enlarge</button>'
        f'<p aria-live="polite">{caption}</p></div>'
    )


def _slider_html(name: str, labels: list[str], start: int, plays: bool) -> str:
    # The script enables the controls, which could do nothing without it.
    return (
        f'<div class="mf-slider"><label><span>{escape(name)}</span>'
        f'<input type="range" max="{len(labels) - 1}" value="{start}"'
        f' data-labels="{escape(json.dumps(labels))}" autocomplete="off" disabled>'
        f'<span class="mf-value" aria-hidden="true">{escape(labels[start])}</span></label>'
        + '<button class="mf-play" disabled>Play</button>' * plays
        + "</div>"
    )
