"""The site's build, and its links to this repository."""

import subprocess

import pytest
from bs4 import BeautifulSoup

from booktools import contents, repository

PAGE = "_build/html/book/sample.html"


@pytest.mark.parametrize("page", contents.pages(), ids=lambda path: path.stem)
def test_page_builds_and_describes_its_pictures(book, page):
    built = contents.SITE / page.relative_to(contents.ROOT).with_suffix(".html")
    article = BeautifulSoup(book.read(built), "html.parser").article
    assert article.h1
    assert [img["src"] for img in article("img") if len(img.get("alt", "").split()) < 3] == []


def test_an_edit_to_the_library_reaches_the_next_build(scratch):
    assert "outputs reused" in scratch.python("booktools", "build")
    with (scratch.root / "mfbook_lib/plots/style.py").open("a") as style:
        style.write("\ndef use_style():\n    print('the library was edited')\n")
    # Even Jupyter Book's own command, which leaves the earlier build in place.
    scratch.run("jupyter-book", "build", ".", "-W")
    assert "the library was edited" in scratch.read(PAGE)


def test_a_warning_fails_the_build(scratch):
    scratch.edit("book/sample.md", "{eq}`eq-decay`", "{eq}`eq-absent`")
    assert "eq-absent" in scratch.python("booktools", "build", succeeds=False)


def test_launch_button_opens_the_twin(sample):
    link = "https://mybinder.org/v2/gh/owner/name/HEAD?urlpath=lab/tree/book/sample.ipynb"
    assert link in sample.read(PAGE)


def test_launch_button_is_hidden_when_the_address_is_unknown(scratch):
    scratch.python("booktools", "build", GITHUB_REPOSITORY="")
    assert "mybinder" not in scratch.read(PAGE)
    assert "github.com" not in scratch.read(PAGE)


def test_download_button_gives_the_twin(sample):
    assert sample.read("_build/html/_sources/book/sample.ipynb") == sample.read("book/sample.ipynb")


@pytest.mark.parametrize(
    ("remote", "known"),
    [
        ("git@github.com:owner/name.git", True),
        ("ssh://git@github.com:22/owner/name", True),
        ("https://user:password@github.com/owner/name.git", True),
        ("https://example.org/github.com/owner/name", False),
        ("../owner/name", False),
    ],
)
def test_address_comes_from_the_remote(tmp_path, monkeypatch, remote, known):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    subprocess.run(["git", "init", "-q", "-b", "draft"], cwd=tmp_path, check=True)
    subprocess.run(["git", "remote", "add", "origin", remote], cwd=tmp_path, check=True)
    assert repository.github_url(tmp_path) == ("https://github.com/owner/name" if known else None)
    assert repository.branch(tmp_path) == "draft"
