"""The book's pages, as `_toc.yml` lists them."""

from pathlib import Path

import jupytext
from nbformat import NotebookNode
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).resolve().parents[1]
SITE = ROOT / "_build" / "html"


def pages() -> list[Path]:
    """Return the source of every page."""
    names = parse_toc_yaml(ROOT / "_toc.yml")
    return [ROOT / f"{name.removesuffix('.md')}.md" for name in names]


def chapters() -> list[Path]:
    """Return the pages that are notebooks."""
    return [page for page in pages() if is_notebook(page)]


def is_notebook(page: Path) -> bool:
    text = page.read_text(encoding="utf-8")
    return text.startswith("---") and "\nkernelspec:" in text.split("\n---", 1)[0]


def read(chapter: Path) -> NotebookNode:
    return jupytext.read(chapter, fmt="md:myst")


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]
