"""The Sphinx extension that `_config.yml` loads."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from myst_nb.core.read import read_myst_markdown_notebook
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinxcontrib.bibtex.plugin import register_plugin

from booktools import contents, markup, repository, runs
from booktools.citations import RoundAuthorYear
from booktools.macros import BRACED
from booktools.pdf import PDF
from booktools.proofs import Proof
from booktools.search import SearchWithNumbers
from booktools.sliders import explorer_html
from mfbook_lib.plots.explorer import CAPTIONS_MIME, FRAMES_MIME


def configure(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(Path(__file__).parent / "static"))
    config.mathjax3_config = {"tex": {"macros": BRACED}}
    options = config.html_theme_options
    options["navbar_persistent"] = []  # else a bar with a second search box tops every page
    if url := repository.github_url(contents.ROOT):
        options["repository_url"] = url
        options["repository_branch"] = repository.branch(contents.ROOT)
        options["use_repository_button"] = True
    else:  # the default address is Jupyter Book's own repository
        options["repository_url"] = ""
        options["launch_buttons"] = {}


def supply_outputs(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Put every chapter's current outputs in MyST-NB's cache, and have Sphinx read it again.

    Left alone, both would go on showing old outputs after an edit to the library.
    """
    cache = get_cache(env.mystnb_config.execution_cache_path)  # type: ignore[attr-defined]
    cache.clear_cache()
    for chapter in contents.chapters():
        text = chapter.read_text(encoding="utf-8")
        notebook = read_myst_markdown_notebook(text, add_source_map=True, path=chapter)
        all_outputs = runs.current_outputs(chapter, notebook)
        frames_url = Path(os.path.relpath(contents.ROOT / "_frames", chapter.parent)).as_posix()
        for cell, outputs in zip(contents.code_cells(notebook), all_outputs, strict=True):
            # What a figure's cell prints makes sense only after the figure.
            cell.outputs = sorted(outputs, key=lambda out: "image/png" not in out.get("data", {}))
            for data in (out.data for out in outputs if FRAMES_MIME in out.get("data", {})):
                del data[CAPTIONS_MIME]
                explorer = data.pop(FRAMES_MIME)
                data["text/html"] = explorer_html(explorer, app.outdir / "_frames", frames_url)
        notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
        bundle = CacheBundleIn(notebook, str(chapter))
        cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
        if (name := env.path2doc(str(chapter))) and name not in docnames:
            docnames.append(name)


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Remove the scripts of Thebe, which is unused and logs an error on every page."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}".lower()
    ]


def offer_pdf(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Link to the PDF from the top of every page, if the site holds it."""
    if (app.outdir / PDF.name).exists():
        url = context["pathto"](PDF.name, 1)
        button = {"type": "link", "url": url, "text": "PDF", "tooltip": "The whole book as a PDF"}
        context["header_buttons"].insert(0, button)


def offer_twins(app: Sphinx, error: Exception | None) -> None:
    """Make the download button give the twin, which has the macros and the captions."""
    for chapter in contents.chapters():
        twin = chapter.with_suffix(".ipynb")
        download = app.outdir / "_sources" / twin.relative_to(contents.ROOT)
        if twin.exists() and download.parent.exists():
            shutil.copyfile(twin, download)


def keep_symbols(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """Keep the bars and stars of a docstring's formulas, which are not reStructuredText markup."""
    lines[:] = [
        line if line.startswith(">>>") else re.sub(r"[|*]", r"\\\g<0>", line) for line in lines
    ]


def setup(app: Sphinx) -> dict[str, Any]:
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round_author_year", RoundAuthorYear)
    app.setup_extension("sphinx.ext.autodoc")
    app.setup_extension("sphinx_proof")
    app.setup_extension("booktools.pdf.layout")
    app.add_search_language(SearchWithNumbers)
    app.add_directive_to_domain("prf", "proof", Proof, override=True)
    app.add_css_file("book.css", priority=900)
    app.add_js_file("explorer.js", loading_method="defer")
    app.add_js_file("scrolling.js", loading_method="defer")
    app.connect("config-inited", configure)
    app.connect("env-before-read-docs", supply_outputs)
    app.connect("autodoc-process-docstring", keep_symbols)
    app.connect("html-page-context", drop_thebe, priority=900)
    app.connect("html-page-context", markup.correct)
    app.connect("html-page-context", offer_pdf, priority=900)
    app.connect("build-finished", offer_twins)
    return {"parallel_read_safe": True}
