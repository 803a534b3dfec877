"""`explore`, with a kernel and without."""

import io
import itertools
from types import SimpleNamespace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import mfbook_lib as mf
from booktools.site.sliders import explorer_html
from mfbook_lib.plots.explorer import CAPTIONS_MIME, FRAMES_MIME, explore
from mfbook_lib.plots.live import LiveExplorer


def line(fig, slope=2, line_style="-"):
    fig.set_size_inches(2, 1)
    fig.subplots(subplot_kw={"ylim": (0, 3)}).plot([0, slope], line_style)
    return f"<{slope}> {line_style}"


def anything(fig, **params):
    return "A caption."


@pytest.fixture
def explorer():
    return explore(line, slope=[1, 2, 3], line_style=[":", "-"])


@pytest.fixture
def live(monkeypatch):
    """Show an explorer as a kernel would. Return its sliders, and the output that they update."""
    output = {}

    def display(shown, **options):
        if options:
            output.update(shown)
        return SimpleNamespace(update=lambda new, raw: (output.clear(), output.update(new)))

    def live(explorer):
        (view := LiveExplorer(explorer)).show()
        return *view.sliders.values(), output

    monkeypatch.setattr("IPython.display.display", display)
    return live


def test_both_modes_give_the_same_text_at_the_defaults(explorer, live):
    text = "Explorer at slope = 2, line_style = -: <2> -"
    assert live(explorer)[-1]["text/plain"] == repr(explorer) == text
    assert len(explorer.static()[CAPTIONS_MIME].splitlines()) == 6


def test_a_slider_with_no_default_starts_at_its_first_value():
    assert "x = 5:" in repr(explore(lambda fig, x: "A caption.", x=[5, 4]))


def test_a_default_is_found_up_to_rounding():
    assert "x = 0.3:" in repr(explore(lambda fig, x=0.3: "A caption.", x=np.arange(5) * 0.1))


def test_live_mode_draws_only_what_is_shown_and_only_once(live):
    drawn = []
    slider, _ = live(explore(lambda fig, x: drawn.append(x) or "A caption.", x=range(100)))
    for index in (7, 0, 7):
        slider.index = index
    assert drawn == [0, 7]


def test_live_and_static_frames_agree_whatever_the_order_of_drawing(explorer, live):
    frames = explore(line, **explorer.grids).static()[FRAMES_MIME]["frames"]
    slope, style, output = live(explorer)
    for i, j in itertools.product([2, 0, 1], [1, 0]):
        slope.index, style.index = i, j
        assert frames[2 * i + j]["webp"] in output["text/html"]
    assert len({frame["webp"] for frame in frames}) == 6
    assert "&lt;2&gt; :" in output["text/html"]
    assert (style.description, style.continuous_update) == ("line style", False)


def test_a_failing_frame_gives_its_error_its_line_and_the_sliders_values(live):
    explorer = explore(lambda fig, x, y: f"{y / x}", x=[1, 0], y=[3, 4])
    x, _, output = live(explorer)
    x.index = 1
    for part in ("ZeroDivisionError", "x = 0, y = 3", "y / x"):
        assert part in output["text/plain"]
    x.index = 0
    assert "3.0" in output["text/html"]
    with pytest.raises(ZeroDivisionError, match="x = 0, y = 3"):
        explorer.static()


@pytest.mark.parametrize(
    "plot",
    [
        lambda x: plt.plot([0, x], color="red"),
        lambda x: (plt.subplots()[1].plot([0, x], color="red"), plt.show()),
        lambda x: pd.DataFrame({"y": [0, x]}).plot(color="red"),
        lambda x: (
            mf.plot(mf.replicator_flow(mf.examples.chain(), [0, x])).lines[0].set_color("red")
        ),
    ],
)
def test_draw_may_use_pyplot_and_leaves_the_readers_figures_alone(plot):
    own, before = plt.figure(), plt.get_fignums()
    frame = explore(lambda fig, x: f"It drew {plot(x)}.", x=[1, 2]).frame()
    pixels = np.asarray(Image.open(io.BytesIO(frame.webp)).convert("RGB"), dtype=int)
    assert (np.abs(pixels - [255, 0, 0]).max(axis=2) < 30).sum() > 1000
    assert plt.get_fignums() == before and plt.gcf() is own and not own.axes
    plt.close(own)


def test_two_figures_in_one_frame_are_refused():
    with pytest.raises(ValueError, match="made 2 figures"):
        explore(lambda fig, x: f"{fig.subplots()} {plt.subplots()}", x=[1, 2]).frame()


def test_a_picture_is_cut_between_its_panels_and_not_at_a_colour_bar():
    def draw(fig, x):
        left, right = fig.subplots(1, 2)
        fig.colorbar(left.imshow([[0, x]], aspect="auto"), label="value")
        right.set(ylabel="height", ylim=(0, 3))
        draw.edges = lambda: (fig.axes[2].get_tightbbox().x1, right.get_tightbbox().x0)
        return "A caption."

    frame = explore(draw, x=[1, 2]).frame()
    (cut,), (low, high) = frame.cuts, draw.edges()
    assert low - 2 <= cut * frame.width <= high + 2


def test_a_frame_has_the_size_that_draw_sets_on_white_and_leaves_the_style_alone(explorer):
    with mpl.rc_context({"figure.facecolor": "black"}):
        frame = explorer.frame(slope=3)
        assert mpl.rcParams["figure.facecolor"] == "black"
    picture = Image.open(io.BytesIO(frame.webp)).convert("RGB")
    assert picture.size == (2 * frame.width, 2 * frame.height) == (2 * picture.height, frame.width)
    assert picture.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("colours", [1, 300])
def test_a_pale_tint_survives_beside_few_colours_or_many(colours):
    def draw(fig, x):
        fig.set_facecolor("#f4f8fc")
        fig.subplots().imshow(np.random.default_rng(0).random((colours, colours, 3)))
        return "A caption."

    picture = Image.open(io.BytesIO(explore(draw, x=[1, 2]).frame().webp)).convert("RGB")
    assert picture.getpixel((0, 0)) == pytest.approx((0xF4, 0xF8, 0xFC), abs=2)


def test_captions_and_labels_stay_text_on_the_site(tmp_path):
    text = '"><i>&amp;'
    data = explore(lambda fig, x: x, x=[text, "b"]).static()[FRAMES_MIME]
    markup = BeautifulSoup(explorer_html(data, tmp_path, "."), "html.parser")
    assert markup.p.text == markup.img["alt"] == markup.find(class_="mf-value").text == text
    assert markup.i is None


@pytest.mark.parametrize(
    ("grid", "labels"),
    [
        (np.geomspace(1, 1000, 3), ["1", "31.6", "1000"]),
        (np.arange(-0.3, 0.05, 0.1), ["-0.3", "-0.2", "-0.1", "0"]),
        ([1.001, 1.002], ["1.001", "1.002"]),
        ([1e-5, 4096, np.inf, "exact"], ["1e-05", "4096", "inf", "exact"]),
    ],
)
def test_labels_are_short_and_distinct(grid, labels):
    assert explore(anything, x=grid).labels["x"] == labels


@pytest.mark.parametrize(
    ("draw", "grids", "cause"),
    [
        (anything, {}, "at least one grid"),
        (anything, {"x": []}, "x is empty"),
        (anything, {"x": [1]}, "x has only one value"),
        (anything, {"x": 3}, "x must be a sequence"),
        (anything, {"x": "ab"}, "x must be a sequence"),
        (anything, {"x": np.eye(2)}, "x must hold numbers or strings"),
        (anything, {"x": [1, np.nan]}, "x must hold numbers or strings"),
        (anything, {"x": [1, 1.0]}, "x repeats"),
        (anything, {"x": range(10**12)}, "too many frames"),
        (anything, {"x": range(13), "y": range(12)}, "too many frames.*156"),
        (line, {"slop": [1, 2]}, "unexpected keyword argument 'slop'"),
        (line, {"slope": [1, 3]}, "default slope=2 is not in the grid"),
        (lambda fig, x, y: "", {"x": [1, 2]}, "missing a required argument: 'y'"),
    ],
)
def test_bad_input_names_its_cause(draw, grids, cause):
    with pytest.raises(ValueError, match=cause):
        explore(draw, **grids)


def test_draw_must_return_a_caption():
    with pytest.raises(ValueError, match="must return a caption"):
        explore(lambda fig, x: None, x=[1, 2]).frame()


def test_a_panel_that_borrows_its_neighbours_axis_is_not_cut_off():
    assert explore(lambda fig, x: f"{fig.subplots(1, 2, sharey=True)}", x=[1, 2]).frame().cuts == []
