"""The HTML of each thing that a reference can show in place. static/previews.js shows it."""

import copy
import json
from typing import Any

from bs4 import Tag

PREVIEWED = "div.proof, div.exercise, .mf-in-the-paper, div.math, figure, div.citation"


def _parts(target: Tag) -> list[Any]:
    """Return the elements that say what a link's target is, or none for such as a section."""
    if target.css.match(PREVIEWED):
        return [target]
    if target.css.match(".glossary dt"):
        return [target, target.find_next_sibling("dd")]
    if target.css.match("td span"):
        headings = target.find_parents("table")[0].select("th")
        cells = [copy.copy(cell) for cell in target.find_parents("tr")[0].select("td")]
        for heading, cell in zip(headings, cells, strict=True):
            cell.name = "div"
            (cell.p or cell).insert(0, Tag(name="b"))
            cell.select("b")[0].string = f"{heading.text.strip()}: "
        return cells
    return []


def _portable(element: Tag, page: str) -> str:
    """Return the element as it can stand on another page, unfolded."""
    element = copy.copy(element)
    for part in element.select(".headerlink, .backrefs"):
        part.decompose()
    for part in [element, *element.select("[id]")]:
        part.attrs.pop("id", None)
    for link in element.select("a[href^='#']"):
        link["href"] = f"{page}{link['href']}"
    for fold in element.select("details"):
        fold["open"] = ""
    return str(element)


def data(articles: dict[str, Any]) -> str:
    """Return a script that holds a preview for each address that some page links to."""
    elements = {
        f"{page}#{element['id']}": element
        for page, article in articles.items()
        for element in article.select("[id]")
    }
    previews = {}
    for page, article in articles.items():
        for link in article.select("a.reference[href*='#']"):
            address = page + link["href"] if link["href"].startswith("#") else link["href"]
            if address in elements and (parts := _parts(elements[address])):
                home = address.partition("#")[0]
                previews[address] = "".join(_portable(part, home) for part in parts)
    return f"window.mfPreviews = {json.dumps(previews, ensure_ascii=False)};"
