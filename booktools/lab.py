"""Adapt a chapter to JupyterLab, which sees one cell at a time and none of the site's settings."""

import re
from collections.abc import Iterator
from pathlib import Path

import pybtex.database
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from pybtex.richtext import Text

from booktools.contents import ROOT, is_notebook
from booktools.macros import MACROS

GATE = re.compile(r"^(`{3,}|:{3,})\{solution-(start|end)\} *(\S*)\n(?:.*\n)*?\1$", re.MULTILINE)
DOC = re.compile(r"\{doc\}`(?:([^`<]*?)\s*<)?([^`<>]+)>?`")
CITE = re.compile(r"\{cite:([pt])\}`([^`]+)`")
CITED = re.compile(r"(?:\{(.*?)\})?(?P<key>[^{}]+)(?:\{(.*)\})?")  # {see}key{Theorem 2}
NUMREF = re.compile(r"\{numref\}`([^`]+)`")
FENCE = "`" * 8  # longer than any fence inside a solution


def adapt(chapter: Path, cells: list[NotebookNode]) -> list[NotebookNode]:
    """Return the cells of the twin. The code is unchanged."""
    macros = {f"\\{name}": tex for name, tex in MACROS.items()}
    front_matter = new_markdown_cell(f"---\n{yaml.safe_dump({'math': macros})}---")
    adapted = list(_fold_solutions(_show_captions(cells)))
    for cell in adapted:
        if cell.cell_type == "markdown":
            cell.source = DOC.sub(lambda match: _link(chapter, *match.groups()), cell.source)
            cell.source = CITE.sub(lambda match: _citation(*match.groups()), cell.source)
        elif {"hide-input", "hide-cell", "remove-input"} & set(cell.metadata.get("tags", [])):
            cell.metadata.setdefault("jupyter", {})["source_hidden"] = True
    return [front_matter, *adapted]


def _show_captions(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Put each caption in a cell of its own, and number the figures within the chapter."""
    figures = [cell.metadata.get("mystnb", {}).get("figure", {}) for cell in cells]
    captioned = [figure for figure in figures if "caption" in figure]
    titles = {figure.get("name"): f"Fig. {n}" for n, figure in enumerate(captioned, start=1)}
    for cell, figure in zip(cells, figures, strict=True):
        if cell.cell_type == "markdown":
            cell.source = NUMREF.sub(lambda match: titles.get(match[1], match[0]), cell.source)
        yield cell
        if "caption" in figure:
            number = captioned.index(figure) + 1
            yield new_markdown_cell(f"**Fig. {number}.** {figure['caption'].strip()}")


def _fold_solutions(cells: Iterator[NotebookNode]) -> Iterator[NotebookNode]:
    """Fold each cell between solution-start and solution-end by itself."""
    opening = None  # the directive for the next piece of prose, inside a solution
    for cell in cells:
        if cell.cell_type != "markdown":
            if opening:
                cell.metadata["jupyter"] = {"source_hidden": True, "outputs_hidden": True}
                cell.metadata["collapsed"] = True
            yield cell
            continue
        pieces = GATE.split(cell.source)  # prose, then (fence, start or end, label, prose) by gate
        parts = []
        for i in range(0, len(pieces), 4):
            prose = pieces[i].strip()
            if i and pieces[i - 2] == "start":
                opening = f"{{solution}} {pieces[i - 1]}"
                prose = prose or "The folded cells below hold the solution."
            elif i:
                opening = None
            if prose and opening:
                prose = f"{FENCE}{opening}\n:class: dropdown\n\n{prose}\n{FENCE}"
                opening = "{admonition} Solution, continued"
            parts.append(prose)
        if source := "\n\n".join(filter(None, parts)):
            yield new_markdown_cell(source)


def _link(chapter: Path, text: str | None, target: str) -> str:
    page = (ROOT / target[1:] if target[0] == "/" else chapter.parent / target).with_suffix(".md")
    if not page.exists():  # the site's build reports it
        return text or target
    source = page.read_text(encoding="utf-8")
    title = re.search(r"^# (.+)$", source, re.MULTILINE)
    suffix = ".ipynb" if is_notebook(page) else ".md"
    return f"[{text or (title[1] if title else target)}]({page.stem}{suffix})"


def _citation(kind: str, keys: str) -> str:
    entries = pybtex.database.parse_file(ROOT / "book" / "references.bib").entries

    def cite(item: str) -> str:
        parts = CITED.fullmatch(item)
        if not parts or parts["key"] not in entries:  # the site's build reports it
            return item
        before, key, after = parts.groups()
        people = entries[key].persons.get("author", [])
        names = [str(Text.from_latex(" ".join(p.prelast_names + p.last_names))) for p in people]
        authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        year = ", ".join(filter(None, [entries[key].fields.get("year"), after]))
        text = f"{authors} ({year})" if kind == "t" else f"{authors}, {year}"
        return f"{before} {text}" if before else text

    text = "; ".join(cite(item.strip()) for item in re.split(r",(?![^{]*\})", keys))
    return text if kind == "t" else f"({text})"
