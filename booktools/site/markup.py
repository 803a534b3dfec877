"""Corrections to the HTML that Sphinx and its extensions write, which no setting can make."""

import re
from typing import Any

from bs4 import BeautifulSoup
from sphinx.application import Sphinx

CORRECTIONS = {
    # Let a screen reader say "Show the code", as the page does.
    ' aria-label="Toggle hidden content"': "",
    # ARIA does not count this role as an item of the list that holds it.
    'role="doc-biblioentry"': 'role="listitem"',
    # The reference gives each name as a reader types it.
    r'(<span class="sig-prename descclassname"><span class="pre">)mfbook_lib': r"\1mf",
    # A figure loads as the reader nears it. Its size keeps its place until then.
    r'(<img [^>]*) style="width: (\d+)px; height: (\d+)px;"': (
        r'\g<0> width="\2" height="\3" loading="lazy"'
    ),
}


def correct(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if "body" in context:
        for pattern, replacement in CORRECTIONS.items():
            context["body"] = re.sub(pattern, replacement, context["body"])
        context["body"] = _with_folds(context["body"])


def _with_folds(body: str) -> str:
    """Fold each box of the class dropdown as a <details>, which the browser itself can open."""
    page = BeautifulSoup(body, "html.parser")
    for box in page.select(".admonition.dropdown"):
        box["class"] = " ".join(c for c in box.get_attribute_list("class") if c != "dropdown")
        title = box.select(".admonition-title")[0]
        title.name = "summary"
        for link in title.select("a"):  # a click on the title should unfold, and not lead away
            link.unwrap()
        fold = page.new_tag("details")
        fold.extend(list(box.contents))
        box.append(fold)
    return str(page)
