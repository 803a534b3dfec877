"""Sets up nbval, and keeps the outputs of its run so that the site's build need not repeat it."""

import os
from functools import partial
from pathlib import Path

import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from booktools import contents, runs, twins

RUN = pytest.StashKey[tuple[Path, runs.Outputs]]()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_configure(config):
    config.option.nbval_sanitize_with = str(contents.ROOT / "tests" / "book" / "nbval.cfg")
    os.environ.update(runs.KERNEL_ENVIRONMENT)


def pytest_collectstart(collector):
    if isinstance(collector, IPyNbFile):
        collector.skip_compare += twins.UNSTORED


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if isinstance(item, IPyNbCell) and item.cell_num == 0:
        item.parent.stash[RUN] = runs.record_path(item.path, item.parent.nb), []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if isinstance(item, IPyNbCell):
        # nbval turns IPython's history off, and without it a last semicolon silences nothing.
        kernel = item.parent.kernel
        kernel.execute_cell_input = partial(kernel.kc.execute, stop_on_error=False)
    yield  # raises if the test fails
    if isinstance(item, IPyNbCell) and RUN in item.parent.stash:
        record, outputs = item.parent.stash[RUN]
        outputs.append(item.test_outputs)
        if len(outputs) == len(contents.code_cells(item.parent.nb)):
            runs.save(record, outputs)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips forbids.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
