"""The commands behind `make book` and `make refresh`."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from nbclient.exceptions import CellExecutionError

from booktools import contents, twins


def build() -> int:
    """Build the site with warnings as errors, from scratch but for the chapters' records."""
    for folder in ("html", ".doctrees", "jupyter_execute"):
        shutil.rmtree(contents.SITE.with_name(folder), ignore_errors=True)
    program = Path(sys.executable).with_name("jupyter-book")
    command = [str(program), "build", ".", "-W", "-n", "--keep-going", "-q"]
    return subprocess.run(command, cwd=contents.ROOT).returncode


def refresh(chapters: list[Path]) -> int:
    problems = []
    for chapter in chapters:
        try:
            twins.refresh(chapter)
            problems += twins.problems(chapter)
        except CellExecutionError as error:
            problems.append(f"{chapter.name}: {error}")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m booktools")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("build", help="build the site")
    refresher = commands.add_parser("refresh", help="regenerate the chapters' notebooks")
    refresher.add_argument("chapters", nargs="*", type=Path, help="default: all in _toc.yml")
    arguments = parser.parse_args()
    if arguments.command == "build":
        return build()
    for path in arguments.chapters:
        if not (path.is_file() and contents.is_notebook(path)):
            parser.error(f"{path} is not a MyST Markdown file with a kernelspec")
    return refresh([path.resolve() for path in arguments.chapters] or contents.chapters())


if __name__ == "__main__":
    sys.exit(main())
