"""A chapter in real JupyterLab, as Binder opens it."""

import json
import os
import secrets
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from mfbook_lib.plots.explorer import STATIC_VARIABLE

PATIENCE = 90  # seconds


@pytest.fixture
def lab_url(scratch, tmp_path):
    environment = os.environ | {
        name: str(tmp_path / name)
        for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")
    }
    environment["JUPYTER_TOKEN"] = token = secrets.token_hex()
    del environment[STATIC_VARIABLE]
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=scratch.root, env=environment) as server:
        try:
            info = tmp_path / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json"
            deadline = time.monotonic() + PATIENCE
            while not (info.exists() and info.stat().st_size):
                assert server.poll() is None and time.monotonic() < deadline, "no JupyterLab"
                time.sleep(0.1)
            yield f"{json.loads(info.read_text())['url']}lab/tree/book/sample.ipynb?token={token}"
        finally:
            server.terminate()


def test_chapter_renders_and_its_slider_is_live(tab, complaints, lab_url):
    wait = {"timeout": 1000 * PATIENCE}
    tab.set_viewport_size({"width": 1280, "height": 3600})  # JupyterLab draws only what is in view
    tab.goto(lab_url)
    notebook = tab.locator(".jp-Notebook")
    prose = notebook.locator(".myst")
    expect(prose.get_by_text("This sentence follows the solution")).to_be_visible(**wait)
    citations = "One and Two (2000)", "(One and Two, 2000, Theorem 2)"
    for text in ("Theorem 1", "Assumption 1", "Fig. 1 shows", "falls towards zero", *citations):
        expect(prose.get_by_text(text).first).to_be_visible()
    expect(notebook.locator(".katex-display")).to_have_count(2)
    expect(notebook.locator(".katex-error")).to_have_count(0)
    for folded in ("Use the trapezoidal rule", "ax.set(xlabel"):
        expect(notebook.get_by_text(folded).filter(visible=True)).to_have_count(0)

    expect(tab.get_by_text("| Idle")).to_be_visible(**wait)
    tab.get_by_role("menuitem", name="Run", exact=True).click()
    tab.get_by_text("Run All Cells", exact=True).click()
    explorer = notebook.locator(".mf-explorer")
    expect(explorer).to_contain_text("0.693 <b>& $x$ stays text", **wait)
    before = explorer.locator("img").screenshot()
    explorer.get_by_role("slider").first.press("ArrowRight")
    expect(explorer).to_contain_text("0.347", **wait)
    assert explorer.locator("img").screenshot() != before
    assert [complaint for complaint in complaints if "outside request" in complaint] == []
