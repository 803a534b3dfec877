"""The commands behind `make book`, `make pdf`, `make site` and `make refresh`."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from nbclient.exceptions import CellExecutionError

from booktools import contents, twins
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


def refresh(chapters: list[Path]) -> int:
    problems = []
    for chapter in chapters:
        try:
            twins.refresh(chapter)
            problems += twins.problems(chapter)
        except CellExecutionError as error:
            problems.append(f"{chapter.name}: {error}")
    return _report(problems)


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
    refresher = commands.add_parser("refresh", help="regenerate the chapters' notebooks")
    refresher.add_argument("chapters", nargs="*", type=Path, help="default: all in _toc.yml")
    arguments = parser.parse_args()
    if arguments.command == "build":
        return build(arguments.with_pdf)
    if arguments.command == "pdf":
        return pdf()
    for path in arguments.chapters:
        if not (path.is_file() and contents.is_notebook(path)):
            parser.error(f"{path} is not a MyST Markdown file with a kernelspec")
    return refresh([path.resolve() for path in arguments.chapters] or contents.chapters())


if __name__ == "__main__":
    sys.exit(main())
