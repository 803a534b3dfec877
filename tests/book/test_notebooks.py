"""The twins are current, and each way of being wrong is caught."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup

from booktools import contents
from booktools.notebooks import exercises, numbering, twins
from booktools.notebooks.markdown import MATHS, Converter

TWIN = "book/00-sample.ipynb"


@pytest.fixture(scope="module")
def convert():
    return Converter(numbering.targets())


@pytest.fixture(scope="module")
def notebooks():
    return {path.name: nbformat.read(path, 4) for path in contents.twin_paths().values()}


def prose(notebook):
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return re.sub(r"^```(python|text)\n.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", contents.pages(), ids=lambda path: path.stem)
def test_twin_is_sound(page, convert):
    assert twins.problems(page, convert) == []


def test_the_notebooks_of_the_folder_are_the_pages_in_order():
    assert sorted(contents.ROOT.glob("book/*.ipynb")) == list(contents.twin_paths().values())


def test_a_twin_is_plain_markdown_whose_links_all_lead_to_a_cell(notebooks):
    for name, notebook in notebooks.items():
        assert not re.findall(r"\{[\w:-]+\}`|```\{|^:\w+:", prose(notebook), re.MULTILINE), name
        for file, cell in re.findall(r"\]\(([\w-]+\.ipynb)(?:#cell-id=(.*?))?\)", prose(notebook)):
            assert not cell or cell in [each.id for each in notebooks[file].cells], (name, cell)
            assert file in notebooks


def test_every_reference_of_a_page_is_a_link_in_its_twin(notebooks):
    for page, path in contents.twin_paths().items():
        roles = re.findall(
            r"\{(?:eq|prf:ref|numref|ref|doc|term|cite:.)\}`", page.read_text("utf-8")
        )
        text = MATHS.sub(lambda match: "", prose(notebooks[path.name]))
        assert len(re.findall(r"\]\([\w-]+\.ipynb", text)) >= len(roles) + 4, page.name


def test_the_notebooks_have_the_numbers_of_the_site(book, convert, notebooks):
    shown = {}
    for page, path in contents.twin_paths().items():
        built = book.read(contents.SITE / "book" / f"{page.stem}.html")
        article = BeautifulSoup(built, "html.parser").article
        for number in article.select(".eqno, .caption-number"):
            label = number.find_parent(id=True)["id"].removeprefix("equation-")
            shown[label] = text = number.text.strip("# ")
            printed = rf"\tag{{{text[1:-1]}}}" if text[0] == "(" else f"**{text}"
            assert printed in prose(notebooks[path.name]), label
    assert len(shown) > 200
    assert {label: convert.targets[label].text for label in shown} == shown


def test_every_exercise_with_a_check_has_a_cell_for_the_answer(notebooks):
    for notebook in notebooks.values():
        code = [cell.source for cell in contents.code_cells(notebook)]
        checks = re.findall(r"^def (check_\w+)", "\n".join(code), re.MULTILINE)
        calls = [source for source in code if exercises.UNANSWERED in source]
        assert [re.search(r"check_\w+", call)[0] for call in calls] == checks


def test_a_check_that_accepts_nonsense_fails(scratch):
    scratch.edit(TWIN, "- 0.95) < 0.01", "- 0.95) < 1e9")
    assert "accepts a wrong answer" in scratch.python("pytest", TWIN, succeeds=False)


def test_lint_sees_the_solutions(scratch):
    scratch.python("booktools", "lint")
    scratch.edit("book/sample.md", "check_area(area)\nprint", "check_area(aera)\nprint")
    assert "aera" in scratch.python("booktools", "lint", succeeds=False)


def test_a_new_page_renumbers_the_twins_and_spares_a_readers_notebook(scratch):
    (scratch.root / "book/mine.ipynb").write_text("{}")
    (scratch.root / "book/new.md").write_text("# New")
    scratch.edit("_toc.yml", "chapters:\n", "chapters:\n- file: book/new\n")
    scratch.python("booktools", "refresh")
    names = sorted(path.stem for path in scratch.root.glob("book/*.ipynb"))
    assert names == ["00-sample", "01-new", "02-bibliography", "mine"]


def test_nbval_passes_and_its_run_serves_the_refresh(scratch):
    before = scratch.read(TWIN)
    for record in scratch.root.glob("_build/runs/*/*"):
        record.unlink()
    scratch.python("pytest", TWIN)
    assert "outputs reused" in scratch.python("booktools", "refresh")
    assert scratch.read(TWIN) == before


def test_nbval_fails_on_a_wrong_digit_in_a_print_a_later_frame_or_a_solution(scratch):
    scratch.edit(TWIN, "x(1) = 0.3679", "x(1) = 0.3678")
    scratch.edit(TWIN, "scale = log: The half-life is 0.347", "scale = log: The half-life is 0.348")
    scratch.edit(TWIN, "area = 0.95", "area = 0.94")
    assert "3 failed" in scratch.python("pytest", TWIN, succeeds=False)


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
    monkeypatch.setattr("booktools.contents.ROOT", scratch.root)
    chapter, convert = scratch.root / "book/sample.md", Converter(numbering.targets())
    assert twins.problems(chapter, convert) == []
    return lambda: "\n".join(twins.problems(chapter, convert))


def test_a_cleared_cell_fails(scratch, problems):
    notebook = nbformat.read(scratch.root / TWIN, as_version=4)
    twins.program(notebook)[0].update(outputs=[], execution_count=None)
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
