"""How results show, in a terminal and in a notebook."""

from html import escape

# The book sets this environment variable for runs whose outputs it stores.
STATIC_VARIABLE = "MFBOOK_STATIC"

Rows = list[tuple[str, str]]


def as_text(title: str, rows: Rows) -> str:
    """Return the title, and then a line for each row."""
    return "\n".join([title, *(f"  {key}: {value}" for key, value in rows)])


def as_html(title: str, rows: Rows) -> str:
    """Return a table whose text stays text, to the browser and to MathJax."""
    body = "".join(
        f'<tr><th scope="row">{escape(k)}</th><td>{escape(v)}</td></tr>' for k, v in rows
    )
    classes = "mf-check tex2jax_ignore mathjax_ignore"
    return f'<table class="{classes}"><caption>{escape(title)}</caption>{body}</table>'
