"""The LaTeX for a cell's HTML output, which is an explorer or a table."""

from pathlib import Path

from bs4 import BeautifulSoup, Tag
from PIL import Image
from sphinx.util.texescape import escape


def as_latex(html: str, folder: Path) -> str | None:
    """Return None for any other HTML. `folder` is that of the LaTeX, and holds `_frames`."""
    output = BeautifulSoup(html, "html.parser")
    if explorer := output.select_one(".mf-explorer"):
        return _explorer(explorer, folder)
    if check := output.select_one("table.mf-check"):
        return rf"\mfcheck{{{_text(check.select('caption')[0])}}}{{{_rows(check)}}}"
    if frame := output.select_one("table.dataframe"):
        head, body = frame.select("thead, tbody")
        columns = "r" * len(body.select("tr:first-child > *"))
        title = "".join(rf"\par\noindent {_text(each)}\nopagebreak" for each in frame("caption"))
        return rf"{title}\mfframe{{{columns}}}{{{_rows(head)}}}{{{_rows(body)}}}"
    return None


def _explorer(explorer: Tag, folder: Path) -> str:
    """Show the frame at which the site's sliders start."""
    frame = Path("_frames", Path(str(explorer.select("img")[0]["src"])).name)
    picture = frame.with_suffix(".png")
    Image.open(folder / frame).save(folder / picture)
    sliders = [" = ".join(map(_text, label.select("span"))) for label in explorer.select("label")]
    caption = _text(explorer.select("p")[0])
    return rf"\mfexplorer{{{picture.as_posix()}}}{{{', '.join(sliders)}}}{{{caption}}}"


def _rows(table: Tag) -> str:
    rows = (" & ".join(map(_text, row.select("th, td"))) for row in table.select("tr"))
    return "".join(f"{row}\\\\\n" for row in rows)


def _text(element: Tag) -> str:
    return escape(element.get_text(), "xelatex")
