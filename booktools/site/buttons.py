"""The buttons at the top of a page, and the notebooks that they offer."""

import json
import shutil
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx

from booktools import contents, repository
from booktools.notebooks.navigation import with_address
from booktools.pdf import PDF

FOLDER = "mfbook-notebooks"


def _link(text: str, url: str, tooltip: str, icon: str | None = None) -> dict[str, Any]:
    return {"type": "link", "text": text, "url": url, "tooltip": tooltip, "icon": icon}


def _launch_buttons(address: str, twin: Path) -> list[dict[str, Any]]:
    name, branch = address.removeprefix("https://github.com/"), repository.branch(contents.ROOT)
    path = twin.relative_to(contents.ROOT).as_posix()
    binder = f"https://mybinder.org/v2/gh/{name}/{branch}?urlpath=lab/tree/{path}"
    colab = f"https://colab.research.google.com/github/{name}/blob/{branch}/{path}"
    services = [
        _link("Binder", binder, "Run on Binder", "_static/images/logo_binder.svg"),
        _link("Colab", colab, "Run on Colab", "_static/images/logo_colab.png"),
    ]
    launch = {"type": "group", "tooltip": "Run this page", "icon": "fas fa-rocket"}
    return [
        launch | {"buttons": services, "label": "launch-buttons"},
        _link("", address, "Source repository", "fab fa-github"),
    ]


def add_buttons(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Offer the page's notebook. Binder and Colab need an address, and the PDF must be there."""
    buttons, url = context["header_buttons"], context["pathto"]
    if twin := contents.twin_paths().get(contents.ROOT / f"{page}.md"):
        (menu,) = [each["buttons"] for each in buttons if each["label"] == "download-buttons"]
        menu[:0] = [
            _link(
                ".ipynb", url(f"{FOLDER}/{twin.name}", 1), "This page as a notebook", "fas fa-code"
            ),
            _link(".zip", url(f"{FOLDER}.zip", 1), "All the notebooks", "fas fa-file-zipper"),
        ]
        if address := repository.github_url(contents.ROOT):
            buttons[:0] = _launch_buttons(address, twin)
    if (app.outdir / PDF.name).exists():
        buttons.insert(0, _link("PDF", url(PDF.name, 1), "The whole book as a PDF"))


def write_notebooks(site: Path) -> None:
    """Put the twins in the site, each with the repository's address if that is known."""
    address = repository.github_url(contents.ROOT)
    shutil.rmtree(site / FOLDER, ignore_errors=True)
    (site / FOLDER).mkdir()
    for path in contents.twin_paths().values():
        twin = nbformat.read(path, as_version=4)
        for cell in contents.code_cells(twin):
            cell.source = with_address(cell.source, address)
        nbformat.write(twin, site / FOLDER / path.name)
    shutil.make_archive(str(site / FOLDER), "zip", site, FOLDER)
    for path in (site / FOLDER).glob("*.ipynb"):  # for static/downloads.js
        script = f"window.mfNotebook = {json.dumps(path.read_text('utf-8'))};"
        path.with_suffix(".ipynb.js").write_text(script, "utf-8")
