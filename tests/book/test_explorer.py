"""`explore`, with a kernel and without."""

import base64
import io
import itertools

import matplotlib as mpl
import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from booktools.sliders import explorer_html
from mfbook_lib.plots.explorer import CAPTIONS_MIME, FRAMES_MIME, STATIC_VARIABLE, explore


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
def display(monkeypatch):
    def display(explorer, *, static):
        monkeypatch.setenv(STATIC_VARIABLE, "1" if static else "")
        return explorer._repr_mimebundle_()

    return display


def test_both_modes_give_the_same_text_at_the_defaults(explorer, display):
    live, static = display(explorer, static=False), display(explorer, static=True)
    text = "Explorer at slope = 2, line_style = -: <2> -"
    assert live["text/plain"] == static["text/plain"] == text
    assert "application/vnd.jupyter.widget-view+json" in live.keys() - static.keys()
    assert len(static[CAPTIONS_MIME].splitlines()) == 6


def test_a_slider_with_no_default_starts_at_its_first_value():
    assert "x = 5:" in repr(explore(lambda fig, x: "A caption.", x=[5, 4]))


def test_a_default_is_found_up_to_rounding():
    assert "x = 0.3:" in repr(explore(lambda fig, x=0.3: "A caption.", x=np.arange(5) * 0.1))


def test_live_mode_draws_only_what_is_shown_and_only_once(display):
    drawn = []
    explorer = explore(lambda fig, x: drawn.append(x) or "A caption.", x=range(100))
    display(explorer, static=False)
    for index in (7, 0, 7):
        explorer.widget.children[0].index = index
    assert drawn == [0, 7]


def test_live_and_static_frames_agree_whatever_the_order_of_drawing(explorer, display):
    other = explore(line, **explorer.grids)
    frames = display(other, static=True)[FRAMES_MIME]["frames"]
    slope, style, picture, caption = explorer.widget.children
    for i, j in itertools.product([2, 0, 1], [1, 0]):
        slope.index, style.index = i, j
        assert bytes(picture.value) == base64.b64decode(frames[2 * i + j]["webp"])
    assert len({frame["webp"] for frame in frames}) == 6
    assert caption.value == "&lt;2&gt; :"
    assert (style.description, style.continuous_update) == ("line style", False)


def test_a_failing_frame_is_reported_under_the_picture():
    slider, _, caption = explore(lambda fig, x: f"{1 / x}", x=[1, 0]).widget.children
    with pytest.raises(ZeroDivisionError):
        slider.index = 1
    assert "ZeroDivisionError" in caption.value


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


def test_captions_and_labels_stay_text_on_the_site(display, tmp_path):
    text = '"><i>&amp;'
    data = display(explore(lambda fig, x: x, x=[text, "b"]), static=True)[FRAMES_MIME]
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
    assert [label for label, _ in explore(anything, x=grid).widget.children[0].options] == labels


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
