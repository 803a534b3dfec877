"""Cutting a page's MyST into blocks, each of which becomes one cell of its notebook."""

import re
from collections.abc import Iterator

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

DIRECTIVE = re.compile(
    r"^(?P<fence>`{3,}|:{3,})\{(?P<name>[\w:-]+)\} *(?P<title>.*)\n"
    r"(?P<options>(?::[\w-]+:.*\n)*)(?P<body>(?:.*\n)*?)(?P=fence)$",
    re.MULTILINE,
)
EQUATION_LABEL = re.compile(r"\$\$ *\(([\w-]+)\)$", re.MULTILINE)
SECTION_LABEL = re.compile(r"^\(([\w-]+)\)=\n+#+ (.*)", re.MULTILINE)
TERM = re.compile(r"^(\S.*)\n((?:(?: +.*)?\n)+)", re.MULTILINE)  # and its indented definition

# One piece of prose, one directive or one code cell, or else all those of one solution.
Block = list[NotebookNode]


def option(directive: re.Match[str], name: str) -> str:
    found = re.search(rf"^:{name}: *(.*)", directive["options"], re.MULTILINE)
    return found[1] if found else ""


def figure(cell: NotebookNode) -> dict[str, str]:
    """Return the name and the caption of a code cell's figure, if it has them."""
    return cell.metadata.get("mystnb", {}).get("figure", {})


def _prose(text: str) -> Iterator[str]:
    """Cut prose at each heading, and before the paragraph that leads to a numbered equation."""
    paragraphs, piece = text.strip().split("\n\n"), ""
    for paragraph, following in zip(paragraphs, [*paragraphs[1:], ""], strict=True):
        is_heading = re.match(r"#+ |\([\w-]+\)=", paragraph) and not piece.endswith(")=\n\n")
        is_inside_code = piece.count("```") % 2
        if (is_heading or EQUATION_LABEL.search(following)) and not is_inside_code:
            yield piece.strip()
            piece = ""
        piece += paragraph + "\n\n"
    yield piece.strip()


def _pieces(text: str) -> Iterator[str]:
    position = 0
    for directive in DIRECTIVE.finditer(text):
        yield from _prose(text[position : directive.start()])
        position = directive.end()
        if directive["name"] == "glossary":  # a link should lead to its own term
            yield from (
                f"```{{glossary}}\n{term[0]}```" for term in TERM.finditer(directive["body"])
            )
        else:
            yield directive[0]
    yield from _prose(text[position:])


def blocks(source: NotebookNode) -> list[Block]:
    result: list[Block] = []
    in_solution = False
    for cell in source.cells:
        is_code = cell.cell_type == "code"
        for piece in [cell] if is_code else map(new_markdown_cell, _pieces(cell.source)):
            if not piece.source:
                continue
            if in_solution:
                result[-1].append(piece)
            else:
                result.append([piece])
            if name(piece) in ("solution-start", "solution-end"):
                in_solution = name(piece) == "solution-start"
    return result


def name(piece: NotebookNode) -> str:
    """Return the name of the directive that a piece is, if it is one."""
    directive = DIRECTIVE.match(piece.source) if piece.cell_type == "markdown" else None
    return directive["name"] if directive else ""
