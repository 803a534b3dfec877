"""The book's pages, as `_toc.yml` lists them, and the cells that each is made of."""

from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).resolve().parents[1]
SITE = ROOT / "_build" / "html"


def parts() -> dict[str, list[Path]]:
    """Return the sources of the pages in each part. The first page is in a part with no name."""
    first = parse_toc_yaml(ROOT / "_toc.yml").root
    names = {"": [first.docname]}
    for part in first.subtrees:
        names.setdefault(part.caption or "", []).extend(part.files())
    return {part: [ROOT / f"{name}.md" for name in listed] for part, listed in names.items()}


def pages() -> list[Path]:
    """Return the source of every page, in order."""
    return [page for part in parts().values() for page in part]


def chapters() -> list[Path]:
    """Return the pages that have code to run."""
    return [page for page in pages() if is_notebook(page)]


def twin_paths() -> dict[Path, Path]:
    """Return the notebook of each page. Its number puts it in order in any list of files."""
    return {page: page.with_name(f"{n:02}-{page.stem}.ipynb") for n, page in enumerate(pages())}


def is_notebook(page: Path) -> bool:
    text = page.read_text(encoding="utf-8")
    return text.startswith("---") and "\nkernelspec:" in text.split("\n---", 1)[0]


def read(page: Path) -> NotebookNode:
    if is_notebook(page):
        return jupytext.read(page, fmt="md:myst")
    prose = nbformat.v4.new_markdown_cell(page.read_text(encoding="utf-8").strip())
    return nbformat.v4.new_notebook(cells=[prose])


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def text_and_solutions(source: NotebookNode) -> tuple[list[NotebookNode], list[list[NotebookNode]]]:
    """Return the code cells of a chapter's text, and those of each of its solutions."""
    text: list[NotebookNode] = []
    solutions: list[list[NotebookNode]] = []
    current = text
    for cell in source.cells:
        if cell.cell_type == "code":
            current.append(cell)
            continue
        start, end = cell.source.rfind("{solution-start}"), cell.source.rfind("{solution-end}")
        if start > end:
            solutions.append(current := [])
        elif end > start:
            current = text
    return text, solutions


def program(source: NotebookNode) -> list[NotebookNode]:
    """Return the code cells in the order in which they run.

    The solutions come last, so that nothing else can lean on them: a reader never runs them.
    """
    text, solutions = text_and_solutions(source)
    return text + [cell for solution in solutions for cell in solution]
