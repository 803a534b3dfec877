"""A page's twin: the committed notebook that readers open and nbval checks."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from booktools import contents, repository, runs
from booktools.notebooks import appendices, exercises, myst, navigation, numbering
from booktools.notebooks.markdown import Converter
from mfbook_lib.plots.explorer import FRAMES_MIME

# A twin leaves these out, and nbval does not compare them. Each comes with text that it does.
UNSTORED = ("image/png", "image/svg+xml", "text/html", FRAMES_MIME)
# An exponent of -12 or less, or a number with twelve decimals or more.
NOISE = re.compile(r"[\d.]+[eE][-−]0*(?:1[2-9]|[2-9]\d|[1-9]\d\d)\b|\d\.\d{12,}")
MIN_ALT_WORDS = 5
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}

Named = tuple[str | None, NotebookNode]  # a cell, and its id if links lead to it


def program(twin: NotebookNode) -> list[NotebookNode]:
    """Return the cells of a twin that are its chapter's `contents.program`."""
    cells = contents.code_cells(twin)
    own = [cell for cell in cells if exercises.READERS not in cell.metadata.get("tags", [])]
    return own + exercises.solution_code(twin)


def refresh(page: Path, convert: Converter) -> None:
    """Write a page's twin, with current outputs. It replaces one that has another number."""
    cells = contents.program(contents.read(page))
    outputs = runs.current_outputs(page, cells) if cells else []
    for output in (output for cell in outputs for output in cell if "data" in output):
        output.data = {k: v for k, v in output.data.items() if k not in UNSTORED}
        output.metadata = {}
    twin = _twin(page, outputs, convert)
    for old in page.parent.glob(f"[0-9][0-9]-{page.stem}.ipynb"):
        old.unlink()
    nbformat.write(twin, contents.twin_paths()[page])


def problems(page: Path, convert: Converter) -> list[str]:
    """Return what is wrong with a page's twin, of the things that nbval lets through."""
    path = contents.twin_paths()[page]
    if not path.exists():
        return [f"{path.name} is missing: run `make refresh`"]
    twin, found = nbformat.read(path, as_version=4), []
    outputs = [cell.outputs for cell in program(twin)]
    is_whole = len(outputs) == len(contents.program(contents.read(page)))
    if not is_whole or _inputs(twin) != _inputs(_twin(page, outputs, convert)):
        found.append(f"{path.name} is stale: run `make refresh`")
    for number, cell in enumerate(program(twin)):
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


def _body(source: NotebookNode, convert: Converter) -> Iterator[Named]:
    exercise = ""
    for block in myst.blocks(source):
        first, name, label = block[0], myst.name(block[0]), numbering.cell_id(block)
        if name in ("solution", "solution-start"):
            yield from ((None, cell) for cell in exercises.answer_cells(exercise, block))
        if name == "solution-start":
            yield label, exercises.solution_cell(block, convert)
        elif name == "bibliography":
            yield from ((k, new_markdown_cell(v)) for k, v in appendices.bibliography().items())
        elif first.cell_type == "markdown":
            exercise = first.source if name == "exercise" else exercise
            yield label, new_markdown_cell(convert(first.source))
        else:
            if {"hide-input", "hide-cell", "remove-input"} & set(first.metadata.get("tags", [])):
                first.metadata["jupyter"] = {"source_hidden": True}
            yield label, first
            if caption := convert.caption(first):
                yield None, new_markdown_cell(caption)


def _twin(page: Path, outputs: runs.Outputs, convert: Converter) -> NotebookNode:
    source, targets = contents.read(page), convert.targets
    for count, (cell, shown) in enumerate(zip(contents.program(source), outputs, strict=True), 1):
        cell.update(execution_count=count, outputs=shown)
        for output in (output for output in shown if "execution_count" in output):
            output.execution_count = count  # nbval's run counts the reader's cells too
    cells = [(None, navigation.neighbours(page, targets)), *_body(source, convert)]
    if code := [k for k, (_, cell) in enumerate(cells) if cell.cell_type == "code"]:
        set_up = navigation.set_up_cells(repository.declared_url(contents.ROOT))
        cells[code[0] : code[0]] = [(None, cell) for cell in set_up]
    if page == contents.pages()[0]:
        cells.append(("contents", navigation.table_of_contents(targets)))
    cells.append((None, navigation.neighbours(page, targets)))
    # Ids that follow the content keep the diff of a twin as small as that of its chapter.
    seen: Counter[str] = Counter()
    for label, cell in cells:
        digest = hashlib.sha256(cell.source.encode()).hexdigest()[:8]
        seen[digest] += 1
        cell.id = label or f"{digest}-{seen[digest]}"
    return nbformat.v4.new_notebook(cells=[cell for _, cell in cells], metadata=METADATA)


def _inputs(notebook: NotebookNode) -> list[object]:
    return [(cell.id, cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]
