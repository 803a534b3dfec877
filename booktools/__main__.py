"""The commands behind `make book`, `make pdf`, `make site`, `make refresh` and `make lint`."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from booktools import contents
from booktools.notebooks import numbering, twins
from booktools.notebooks.markdown import Converter
from booktools.pdf import PDF, typeset


def build(with_pdf: bool) -> int:
    shutil.rmtree(contents.SITE, ignore_errors=True)
    if with_pdf:
        if status := pdf():
            return status
        contents.SITE.mkdir()
        shutil.copy(PDF, contents.SITE)  # first, since the pages link to it only if it is there
    return _jupyter_book("html")


def pdf() -> int:
    if reason := typeset.unavailable():
        return _report([reason])
    shutil.rmtree(PDF.parent, ignore_errors=True)
    return _jupyter_book("latex") or _report(typeset.typeset())


def refresh(pages: list[Path]) -> int:
    problems, convert = [], Converter(numbering.targets())
    for page in pages:
        try:
            twins.refresh(page, convert)
            problems += twins.problems(page, convert)
        except CellExecutionError as error:
            problems.append(f"{page.name}: {error}")
    return _report(problems)


def lint() -> int:
    """Run ruff on each chapter with its solutions, which are not code in its twin.

    Each solution is also tried with the text alone, as it is when a reader copies it.
    """

    def ruff(chapter: Path, cells: list[NotebookNode], *options: str) -> int:
        name = str(chapter.with_suffix(".ipynb"))
        command = [sys.executable, "-m", "ruff", "check", "-q", "--stdin-filename", name, *options]
        notebook = nbformat.writes(nbformat.v4.new_notebook(cells=cells))
        return subprocess.run(command, input=notebook.encode(), cwd=contents.ROOT).returncode

    statuses = []
    for chapter in contents.chapters():
        source = contents.read(chapter)
        text, solutions = contents.text_and_solutions(source)
        statuses.append(ruff(chapter, contents.program(source)))
        statuses += [ruff(chapter, text + code, "--select=F821") for code in solutions if code]
    return max(statuses)


def _jupyter_book(builder: str) -> int:
    """Build with warnings as errors, from scratch but for the chapters' records."""
    for folder in (".doctrees", "jupyter_execute"):
        shutil.rmtree(contents.SITE.with_name(folder), ignore_errors=True)
    program = Path(sys.executable).with_name("jupyter-book")
    command = [str(program), "build", ".", "--builder", builder, "-W", "-n", "--keep-going", "-q"]
    return subprocess.run(command, cwd=contents.ROOT).returncode


def _report(problems: list[str]) -> int:
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m booktools")
    commands = parser.add_subparsers(dest="command", required=True)
    builder = commands.add_parser("build", help="build the site")
    builder.add_argument("--with-pdf", action="store_true", help="put the PDF in it, with a link")
    commands.add_parser("pdf", help="build the PDF")
    commands.add_parser("lint", help="run ruff on the chapters, with their solutions")
    refresher = commands.add_parser("refresh", help="regenerate the chapters' notebooks")
    refresher.add_argument("chapters", nargs="*", type=Path, help="default: all in _toc.yml")
    arguments = parser.parse_args()
    if arguments.command == "build":
        return build(arguments.with_pdf)
    if arguments.command == "pdf":
        return pdf()
    if arguments.command == "lint":
        return lint()
    for path in arguments.chapters:
        if path.resolve() not in contents.pages():
            parser.error(f"{path} is not a page in _toc.yml")
    return refresh([path.resolve() for path in arguments.chapters] or contents.pages())


if __name__ == "__main__":
    sys.exit(main())
