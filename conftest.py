"""Sets up nbval, and keeps the outputs of its run so that the site's build need not repeat it."""

import os
import re
from functools import partial
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

from booktools import contents, runs
from booktools.notebooks import exercises, twins

RUN = pytest.StashKey[tuple[Path, runs.Outputs]]()
REFUSES_NONSENSE = """
try:
    {}(lambda *arguments, **options: 12345)
except Exception:
    pass
else:
    raise AssertionError("the check accepts a wrong answer")
"""


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_configure(config):
    config.option.nbval_sanitize_with = str(contents.ROOT / "tests" / "book" / "nbval.cfg")
    os.environ.update(runs.KERNEL_ENVIRONMENT)


def pytest_collectstart(collector):
    if isinstance(collector, IPyNbFile):
        collector.skip_compare += twins.UNSTORED


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """After a twin's own cells, run its solutions, and give each exercise a wrong answer."""
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        code = "\n".join(cell.source for cell in contents.code_cells(collector.nb))
        checks = re.findall(r"^def (check_\w+)\(answer\)", code, re.MULTILINE)
        extra = {
            f"Solution cell {n}": c for n, c in enumerate(exercises.solution_code(collector.nb))
        }
        extra |= {name: new_code_cell(REFUSES_NONSENSE.format(name)) for name in checks}
        for name, cell in extra.items():
            options = {"cell_num": len(report.result), "options": report.result[0].options}
            report.result.append(IPyNbCell.from_parent(collector, name=name, cell=cell, **options))
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if isinstance(item, IPyNbCell) and item.cell_num == 0:
        chapter = item.path.stem.partition("-")[2]
        item.parent.stash[RUN] = runs.record_path(chapter, twins.program(item.parent.nb)), []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if isinstance(item, IPyNbCell):
        # nbval turns IPython's history off, and without it a last semicolon silences nothing.
        kernel = item.parent.kernel
        kernel.execute_cell_input = partial(kernel.kc.execute, stop_on_error=False)
    yield  # raises if the test fails
    if isinstance(item, IPyNbCell) and RUN in item.parent.stash:
        record, outputs = item.parent.stash[RUN]
        program = twins.program(item.parent.nb)
        if any(item.cell is cell for cell in program):
            outputs.append(item.test_outputs)
            if len(outputs) == len(program):
                runs.save(record, outputs)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips forbids.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
