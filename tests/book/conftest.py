"""The built book, a copy of the project with a sample chapter in its place, and a browser."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from booktools.contents import ROOT
from booktools.pdf import typeset

SAMPLE_FILES = {
    "_toc.yml": "format: jb-book\nroot: book/sample\nchapters:\n- file: book/bibliography\n",
    "book/bibliography.md": "# Bibliography\n\n```{bibliography}\n```\n",
    "book/references.bib": "@misc{sample, author={One, A and Two, B}, title={Decay}, year=2000}",
}
COPIED = "_config.yml pyproject.toml conftest.py booktools mfbook_lib tests/book/nbval.cfg"
BROWSERS = ("chromium", "google-chrome", "chromium-browser")
# Once the maths is set, the page's scripts need a few frames to see the new layout.
SETTLE = """async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
}"""
UNFOLD = """() => document.querySelectorAll("article details").forEach(fold => fold.open = true)"""


@dataclass
class Project:
    root: Path

    def python(self, *arguments, **options):
        return self.run(sys.executable, "-m", *arguments, **options)

    def run(self, program, *arguments, succeeds=True, **environment):
        """Run a program of the environment, check how it ends, and return what it printed."""
        result = subprocess.run(
            [Path(sys.executable).parent / program, *arguments],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": str(self.root)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return result.stdout

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def book():
    """The real book, built as it is published: with its PDF, if this machine can make it."""
    project = Project(ROOT)
    project.python("booktools", "build", *([] if typeset.unavailable() else ["--with-pdf"]))
    return project


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A built project whose only chapter is sample.md. To change it, use `scratch`."""
    root = tmp_path_factory.mktemp("sample")
    settings = ".ipython/profile_default/ipython_kernel_config.py"
    for name in [*COPIED.split(), settings]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, root / name)
    (root / "book").mkdir()
    shutil.copy(Path(__file__).with_name("sample.md"), root / "book")
    for name, text in SAMPLE_FILES.items():
        (root / name).write_text(text)
    project = Project(root)
    project.python("booktools", "refresh")
    project.python("booktools", "build", GITHUB_REPOSITORY="owner/name")
    return project


@pytest.fixture
def scratch(sample, tmp_path):
    shutil.copytree(sample.root, tmp_path / "project", ignore=shutil.ignore_patterns("html"))
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        pytest.skip("no Chromium: put it on PATH, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def complaints():
    """The outside requests, failed requests and errors of `tab`."""
    return []


@pytest.fixture
def device():
    """The options of `tab`. A test of a phone overrides this."""
    return {"viewport": {"width": 1280, "height": 900}}


@pytest.fixture
def tab(browser, complaints, device):
    def refuse(route):
        complaints.append(f"outside request: {route.request.url}")
        route.abort()

    tab = browser.new_page(**device)
    tab.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), refuse)
    tab.on("pageerror", lambda error: complaints.append(f"exception: {error}"))
    tab.on("console", lambda m: m.type == "error" and complaints.append(f"{m.text} {m.location}"))
    yield tab
    tab.close()


@pytest.fixture
def unfold(tab):
    def unfold():
        tab.evaluate(UNFOLD)
        tab.evaluate(SETTLE)

    return unfold


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def visit(tab):
    """Open a page of a project's site, under a path as on GitHub Pages, and wait for its maths."""
    servers = []

    def visit(project, name):
        handler = partial(QuietHandler, directory=project.root / "_build")
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        tab.goto(f"http://127.0.0.1:{server.server_port}/html/{name}")
        tab.evaluate(SETTLE)
        return tab

    yield visit
    for server in servers:
        server.shutdown()
        server.server_close()
