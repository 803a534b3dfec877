"""An exercise in a notebook: cells for the reader's answer, and a solution that never runs.

A solution is folded Markdown. Its code and outputs are also kept in the cell's metadata, from
where conftest.py hands them to nbval.
"""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from booktools.notebooks import myst
from booktools.notebooks.markdown import Converter, folded

READERS = "reader"  # the tag of a cell that only the notebook has
WANTED = re.compile(r"Write\s+`((\w+)\([^`]*\))`")
CHECK = re.compile(r"`(check_\w+)\((\w+)\)`")
UNANSWERED = "Write your answer in the cell above, then run both cells."


def readers_cell(source: str) -> NotebookNode:
    return new_code_cell(source, metadata={"tags": [READERS]})


def answer_cells(exercise: str, solution: myst.Block) -> list[NotebookNode]:
    """Return a function to fill in and its check, or an empty cell, if the exercise needs code."""
    wanted, check = WANTED.search(exercise), CHECK.search(exercise)
    if not check:
        needs_code = any(piece.cell_type == "code" for piece in solution)
        return [readers_cell("# Your own experiments can go here.")] if needs_code else []
    if not wanted or wanted[2] != check[2]:
        raise ValueError(f'an exercise with {check[0]} must say "Write `{check[2]}(...)`"')
    signature = " ".join(wanted[1].split())
    stub = f"def {signature}:\n    raise NotImplementedError  # replace this line with your answer"
    call = (
        f'try:\n    {check[0].strip("`")}\nexcept NotImplementedError:\n    print("{UNANSWERED}")'
    )
    return [readers_cell(stub), readers_cell(call)]


def _printed(cell: NotebookNode) -> str:
    texts = [out.get("text") or out.get("data", {}).get("text/plain", "") for out in cell.outputs]
    return "\n".join(text.rstrip() for text in texts if not text.startswith("<Figure size"))


def solution_cell(solution: myst.Block, convert: Converter) -> NotebookNode:
    parts, code = [], []
    for piece in solution[1:-1]:
        if piece.cell_type == "markdown":
            parts.append(convert(piece.source))
            continue
        code.append(piece)
        parts.append(f"```python\n{piece.source}\n```")
        if printed := _printed(piece):
            parts.append(f"It prints:\n\n```text\n{printed}\n```")
        if "image" in piece.metadata.get("mystnb", {}):
            parts += ["To see the figure, copy the code into a cell.", convert.caption(piece)]
    text = folded("Solution", "\n\n".join(filter(None, parts)))
    for number, cell in enumerate(code):
        cell.id = str(number)
    return new_markdown_cell(text, metadata={"solution": code} if code else {})


def solution_code(twin: NotebookNode) -> list[NotebookNode]:
    return [code for cell in twin.cells for code in cell.metadata.get("solution", [])]
