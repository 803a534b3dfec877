"""The number of each theorem, equation, figure and exercise, and the cell that holds it.

Each kind is counted through the whole book, as Sphinx counts it. A test compares the two.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from booktools import contents
from booktools.notebooks import myst

ROW = re.compile(r'(?:\{row\}`|")(row-[\w-]+)[`"]')  # in a role, or a string in the ledger's code


class Target(NamedTuple):
    """How a reference reads, such as "Theorem 3", and where it leads."""

    text: str
    url: str


def term_label(term: str) -> str:
    return "term-" + re.sub(r"[^a-z0-9]+", "-", term.lower()).strip("-")


def _in_markdown(text: str) -> Iterator[tuple[str, str, str]]:
    for directive in myst.DIRECTIVE.finditer(text):
        name, label = directive["name"], myst.option(directive, "label")
        if name == "glossary":
            yield "", term_label(directive["body"].split("\n")[0]), ""
        elif name == "exercise" or (name.startswith("prf:") and name != "prf:proof"):
            if not label:
                raise ValueError(f"this needs a :label:, for its number: {directive[0][:70]!r}")
            yield name.removeprefix("prf:").title() + " {}", label, ""
        elif label:
            yield "", label, directive["title"]
        yield from _in_markdown(directive["body"])


def labels(block: myst.Block) -> Iterator[tuple[str, str, str]]:
    """Yield each label in a block, between the pattern of its number and its title, if any."""
    for piece in block:
        source = piece.source
        if piece.cell_type == "markdown":
            yield from _in_markdown(source)
            yield from (("({})", label, "") for label in myst.EQUATION_LABEL.findall(source))
            yield from (("", label, text) for label, text in myst.SECTION_LABEL.findall(source))
        elif "caption" in (figure := myst.figure(piece)):
            yield "Fig. {}", figure["name"], ""
        yield from (("", row, "") for row in ROW.findall(source))


def cell_id(block: myst.Block) -> str | None:
    """Return the name by which links find a block's cell, which is its first label."""
    return next((label for _, label, _ in labels(block)), None)


def title(page: Path) -> str:
    heading = re.search(r"^# (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return heading[1] if heading else page.stem


def targets() -> dict[str, Target]:
    """Return the target of every label. That of a page is its name after a slash."""
    found, counts = {}, Counter[str]()
    for page, twin in contents.twin_paths().items():
        found[f"/{page.stem}"] = Target(title(page), twin.name)
        for block in myst.blocks(contents.read(page)):
            for pattern, label, text in labels(block):
                counts[pattern] += 1
                url = f"{twin.name}#cell-id={cell_id(block)}"
                found[label] = Target(pattern.format(counts[pattern]) or text, url)
    return found
