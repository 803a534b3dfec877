"""Run XeLaTeX, and read in its log what it lets through."""

import os
import re
import shutil
import subprocess

from booktools.pdf import PDF

PROGRAMS = ("latexmk", "xelatex")
TOLERANCE = 3  # points by which a line or a page may overflow
OVERFLOW = re.compile(r"^Overfull \\[hv]box \(([\d.]+)pt too \w+\)(?:.*? lines? (\d+))?.*", re.M)
FAULT = re.compile(
    r"^! .*(?:(?:\n.*){0,9}?\nl\..*)?"  # an error, down to the line that caused it
    r"|^Missing character:.*|^LaTeX Warning: .*undefined on.*",
    re.M,
)


def unavailable() -> str | None:
    """Say what is missing, if the PDF cannot be built on this machine."""
    if absent := [program for program in PROGRAMS if not shutil.which(program)]:
        return f"the PDF needs {' and '.join(absent)}: see booktools/pdf/packages.txt"
    return None


def typeset() -> list[str]:
    """Make the PDF from its LaTeX. If anything is wrong with it, remove it and say what."""
    source, log = PDF.with_suffix(".tex"), PDF.with_suffix(".log")
    result = subprocess.run(
        ["latexmk", "-norc", "-xelatex", "-halt-on-error", "-interaction=batchmode", source.name],
        cwd=PDF.parent,
        env=os.environ | {"max_print_line": "10000"},  # or TeX breaks the lines of its log
        capture_output=True,
    )
    found = faults(log.read_text("utf-8", "replace"), source.read_text("utf-8"))
    if found or result.returncode:
        PDF.unlink(missing_ok=True)
        found.append(f"There is no PDF. The log is {log}")
    return found


def faults(log: str, source: str) -> list[str]:
    """Return errors, missing glyphs, broken references, and whatever runs into a margin."""
    found = list(dict.fromkeys(FAULT.findall(log)))
    lines = source.split("\n")
    for box in OVERFLOW.finditer(log):
        if float(box[1]) > TOLERANCE:
            line = int(box[2] or 0)
            found.append("\n    ".join([box[0], *lines[max(line - 3, 0) : line]]))
    return found
