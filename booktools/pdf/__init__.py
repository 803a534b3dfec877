"""The book as a PDF: Sphinx writes the LaTeX, and XeLaTeX sets it."""

from booktools.contents import ROOT

PDF = ROOT / "_build" / "latex" / "mfbook.pdf"
