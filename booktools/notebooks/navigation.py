"""What a notebook needs in order to stand alone: ways to the others, and to the library."""

from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from booktools import contents
from booktools.notebooks.exercises import readers_cell
from booktools.notebooks.numbering import Target

ASK = 'input("The address of the book\'s repository, or its folder: ")'
ABOUT_SET_UP = """\
*Choose* Run All *to draw the figures and the sliders. They need the book's library, `mfbook_lib`.
Binder and `make lab` have it. Anywhere else, as on Colab, the next cell installs it with pip, from
the book's repository.*"""
SET_UP = f"""\
import importlib.util
import subprocess
import sys

if importlib.util.find_spec("mfbook_lib") is None:
    repository = {ASK}
    library = f"git+{{repository}}" if "://" in repository else repository
    packages = [library, "gymnasium>=1.3", "joblib", "pandas"]
    subprocess.run([sys.executable, "-m", "pip", "install", *packages], check=True)
    importlib.invalidate_caches()"""


def with_address(set_up: str, address: str | None) -> str:
    """Return the code that installs the library, which need not ask for an address that we know."""
    return set_up.replace(ASK, f'"{address}"') if address else set_up


def set_up_cells(address: str | None) -> list[NotebookNode]:
    cell = readers_cell(with_address(SET_UP, address))
    cell.metadata["jupyter"] = {"source_hidden": True}
    return [new_markdown_cell(ABOUT_SET_UP), cell]


def _link(page: Path, targets: dict[str, Target]) -> str:
    return "[{}]({})".format(*targets[f"/{page.stem}"])


def neighbours(page: Path, targets: dict[str, Target]) -> NotebookNode:
    """Return a line of links: to the page before, to the contents, and to the page after."""
    pages = contents.pages()
    place, first = pages.index(page), targets[f"/{pages[0].stem}"].url
    links = [f"Previous: {_link(pages[place - 1], targets)}"] if place else []
    links.append(f"[Contents]({first}#cell-id=contents)")
    links += [f"Next: {_link(after, targets)}" for after in pages[place + 1 : place + 2]]
    return new_markdown_cell(" · ".join(links))


def table_of_contents(targets: dict[str, Target]) -> NotebookNode:
    lines = ["## Contents"]
    for part, pages in contents.parts().items():
        lines += ["", f"**{part}**", ""] if part else [""]
        lines += [f"- {_link(page, targets)}" for page in pages]
    return new_markdown_cell("\n".join(lines))
