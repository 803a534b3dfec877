"""The sample and a real chapter in real JupyterLab, as Binder opens it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from booktools.contents import ROOT
from mfbook_lib.plots.explorer import STATIC_VARIABLE

PATIENCE = 90  # seconds
WAIT = {"timeout": 1000 * PATIENCE}


@pytest.fixture
def open_in_lab(tab, scratch, tmp_path):
    shutil.copy(ROOT / "book/welcome.ipynb", scratch.root / "book")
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
            url = json.loads(info.read_text())["url"]

            def open_in_lab(name):
                # JupyterLab draws only what is in view.
                tab.set_viewport_size({"width": 1280, "height": 3600})
                tab.goto(f"{url}lab/tree/book/{name}.ipynb?token={token}")
                return tab.locator(".jp-Notebook")

            yield open_in_lab
        finally:
            server.terminate()


def test_every_construct_renders(open_in_lab):
    notebook = open_in_lab("sample")
    prose = notebook.locator(".myst")
    expect(prose.get_by_text("This sentence follows the solution")).to_be_visible(**WAIT)
    citations = "One and Two (2000)", "(One and Two, 2000, Theorem 2)"
    for text in ("Theorem 1", "Assumption 1", "Fig. 1 shows", "falls towards zero", *citations):
        expect(prose.get_by_text(text).first).to_be_visible()
    expect(notebook.locator(".katex-display")).to_have_count(2)
    expect(notebook.locator(".katex-error")).to_have_count(0)
    for folded in ("Use the trapezoidal rule", "ax.set(xlabel"):
        expect(notebook.get_by_text(folded).filter(visible=True)).to_have_count(0)


def test_a_real_chapter_has_its_maths_and_a_live_slider(tab, complaints, open_in_lab):
    notebook = open_in_lab("welcome")
    expect(notebook.locator(".myst .katex").first).to_be_visible(**WAIT)
    expect(notebook.locator(".katex-error")).to_have_count(0)
    expect(notebook.locator(".myst").filter(has_text="$")).to_have_count(0)

    expect(tab.get_by_text("| Idle")).to_be_visible(**WAIT)
    tab.get_by_role("menuitem", name="Run", exact=True).click()
    tab.get_by_text("Run All Cells", exact=True).click()
    explorer = notebook.locator(".mf-explorer")
    picture = explorer.locator("img")
    expect(picture).to_be_visible(**WAIT)
    source, before = picture.get_attribute("src"), picture.screenshot()
    explorer.get_by_role("slider").first.press("ArrowLeft")
    expect(picture).not_to_have_attribute("src", source, **WAIT)
    assert picture.screenshot() != before
    assert [complaint for complaint in complaints if "outside request" in complaint] == []
