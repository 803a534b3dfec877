"""Corrections to the HTML that Sphinx and its extensions write, which no setting can make."""

import re
from typing import Any

from sphinx.application import Sphinx

CORRECTIONS = {
    # Let a screen reader say "Show the code", as the page does.
    ' aria-label="Toggle hidden content"': "",
    # ARIA does not count this role as an item of the list that holds it.
    'role="doc-biblioentry"': 'role="listitem"',
    # A figure loads as the reader nears it. Its size keeps its place until then.
    r'(<img [^>]*) style="width: (\d+)px; height: (\d+)px;"': (
        r'\g<0> width="\2" height="\3" loading="lazy"'
    ),
}


def correct(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if "body" in context:
        for pattern, replacement in CORRECTIONS.items():
            context["body"] = re.sub(pattern, replacement, context["body"])
