"""A chapter's twin: the committed notebook that nbval checks and Binder opens."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from booktools import contents, lab, runs
from mfbook_lib.plots.explorer import FRAMES_MIME

# A twin leaves these out, and nbval does not compare them. Each comes with text that it does.
UNSTORED = ("image/png", "image/svg+xml", "text/html", FRAMES_MIME)
# An exponent of -12 or less, or a number with twelve decimals or more.
NOISE = re.compile(r"[\d.]+[eE][-−]0*(?:1[2-9]|[2-9]\d|[1-9]\d\d)\b|\d\.\d{12,}")
MIN_ALT_WORDS = 5


def refresh(chapter: Path) -> None:
    """Write a chapter's twin, with current outputs."""
    twin = _without_outputs(chapter)
    cells = zip(contents.code_cells(twin), runs.current_outputs(chapter, twin), strict=True)
    for count, (cell, outputs) in enumerate(cells, start=1):
        cell.execution_count = count
        cell.outputs = outputs
        for output in outputs:
            if "data" in output:
                output.data = {k: v for k, v in output.data.items() if k not in UNSTORED}
                output.metadata = {}
    nbformat.write(twin, chapter.with_suffix(".ipynb"))


def problems(chapter: Path) -> list[str]:
    """Return what is wrong with a chapter's twin, of the things that nbval lets through."""
    path = chapter.with_suffix(".ipynb")
    if not path.exists():
        return [f"{path.name} is missing: run `make refresh`"]
    twin = nbformat.read(path, as_version=4)
    found = []
    if _inputs(twin) != _inputs(_without_outputs(chapter)):
        found.append(f"{path.name} is stale: run `make refresh`")
    for number, cell in enumerate(contents.code_cells(twin)):
        found += [f"{path.name}, cell {number}: {problem}" for problem in _cell_problems(cell)]
    return found


def _cell_problems(cell: NotebookNode) -> list[str]:
    texts = [
        t for out in cell.outputs for t in [out.get("text", ""), *out.get("data", {}).values()]
    ]
    noise = NOISE.search("\n".join(map(str, texts)))
    shown = [output.data.get("text/plain", "") for output in cell.outputs if "data" in output]
    figures = sum(text.startswith("<Figure size") for text in shown)
    options = cell.metadata.get("mystnb", {})
    alt = options.get("image", {}).get("alt", "")
    markers = cell.source + " ".join(cell.metadata.get("tags", []))
    checks = {
        "it is cleared, so nbval would not compare it": cell.execution_count is None,
        "it is exempted from nbval": re.search(r"nbval.(skip|ignore)", markers, re.IGNORECASE),
        "it writes to stderr": any(output.get("name") == "stderr" for output in cell.outputs),
        f"it prints rounding noise, {noise and noise[0]}": noise,
        f"its figure needs alt text of {MIN_ALT_WORDS} words or more": (
            figures and len(alt.split()) < MIN_ALT_WORDS
        ),
        f"it has a caption, so it must display one thing, not {len(shown)}": (
            "figure" in options and len(shown) != 1
        ),
    }
    return [problem for problem, present in checks.items() if present]


def _without_outputs(chapter: Path) -> NotebookNode:
    source = contents.read(chapter)
    cells = lab.adapt(chapter, source.cells)
    # Ids that follow the content keep the diff of a twin as small as that of its chapter.
    seen: Counter[str] = Counter()
    for cell in cells:
        digest = hashlib.sha256(cell.source.encode()).hexdigest()[:8]
        seen[digest] += 1
        cell.id = f"{digest}-{seen[digest]}"
    metadata = {"kernelspec": source.metadata.kernelspec, "language_info": {"name": "python"}}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def _inputs(notebook: NotebookNode) -> list[object]:
    return [(cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]
