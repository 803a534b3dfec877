"""The twins are current, and each way of being wrong is caught."""

import nbformat
import pytest

from booktools import contents, twins

TWIN = "book/sample.ipynb"


@pytest.mark.parametrize("chapter", contents.chapters(), ids=lambda path: path.stem)
def test_twin_is_sound(chapter):
    assert twins.problems(chapter) == []


def test_every_notebook_in_the_folder_is_a_chapter():
    notebooks = {path.with_suffix(".md") for path in contents.ROOT.glob("book/*.ipynb")}
    assert notebooks == set(contents.chapters())


def test_nbval_passes_and_its_run_serves_the_refresh(scratch):
    before = scratch.read(TWIN)
    for record in scratch.root.glob("_build/runs/*/*"):
        record.unlink()
    scratch.python("pytest", TWIN)
    assert "outputs reused" in scratch.python("booktools", "refresh")
    assert scratch.read(TWIN) == before


def test_nbval_fails_on_a_wrong_digit_in_a_print_or_in_a_later_frame(scratch):
    scratch.edit(TWIN, "x(1) = 0.3679", "x(1) = 0.3678")
    scratch.edit(TWIN, "scale = log: The half-life is 0.347", "scale = log: The half-life is 0.348")
    assert "2 failed, 3 passed" in scratch.python("pytest", TWIN, succeeds=False)


def test_no_skips_turns_a_skip_into_a_failure(scratch):
    (scratch.root / "test_skip.py").write_text("import pytest\ndef test(): pytest.skip()")
    scratch.python("pytest", "test_skip.py")
    assert "forbids" in scratch.python("pytest", "test_skip.py", "--no-skips", succeeds=False)


def test_refresh_reports_a_failing_cell_and_keeps_the_twin(scratch):
    before = scratch.read(TWIN)
    scratch.edit("book/sample.md", "use_style()", "1 / 0")
    assert "ZeroDivisionError" in scratch.python("booktools", "refresh", succeeds=False)
    assert scratch.read(TWIN) == before


def test_refresh_refuses_a_caption_over_two_outputs(scratch):
    scratch.edit("book/sample.md", "np.exp(-times));", "np.exp(-times))")
    assert "must display one thing, not 2" in scratch.python("booktools", "refresh", succeeds=False)


@pytest.fixture
def problems(scratch, monkeypatch):
    monkeypatch.setattr("booktools.lab.ROOT", scratch.root)
    chapter = scratch.root / "book/sample.md"
    assert twins.problems(chapter) == []
    return lambda: "\n".join(twins.problems(chapter))


def test_a_cleared_cell_fails(scratch, problems):
    notebook = nbformat.read(scratch.root / TWIN, as_version=4)
    contents.code_cells(notebook)[0].update(outputs=[], execution_count=None)
    nbformat.write(notebook, scratch.root / TWIN)
    assert "cell 0: it is cleared" in problems()


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("book/sample.md", "0, 3, 61", "0, 3, 62", "stale"),
        ("book/sample.md", "trapezoidal", "midpoint", "stale"),
        ("book/sample.md", "A curve that falls", "A line that falls", "stale"),
        (TWIN, "0.3679", "3e-16", "rounding noise, 3e-16"),
        (TWIN, "0.3679", "0.30000000000000004", "rounding noise"),
        (TWIN, "A curve that falls from one towards zero.", "plot", "needs alt text"),
        (TWIN, '"stdout"', '"stderr"', "stderr"),
        (TWIN, '"hide-input"', '"nbval-ignore-output"', "exempted"),
    ],
)
def test_a_faulty_twin_fails(scratch, problems, name, old, new, problem):
    scratch.edit(name, old, new)
    assert problem in problems()


@pytest.mark.parametrize("text", ["1e-4", "2.5e-09", "1e+16", "0.123456", "1e-10"])
def test_an_honest_number_is_not_noise(text):
    assert not twins.NOISE.search(text)
