"""The book's TeX macros, for the site, the PDF and JupyterLab."""

MACROS = {
    "E": r"\mathbb{E}",
    "R": r"\mathbb{R}",
    "Prob": r"\mathbb{P}",
    "KL": r"\operatorname{KL}",
    "Var": r"\operatorname{Var}",
    "Cov": r"\operatorname{Cov}",
    "Law": r"\operatorname{Law}",
    "osc": r"\operatorname{osc}",
    "dd": r"\mathrm{d}",
    "Wt": r"\widetilde{W}",
    "Dbar": r"\bar{D}",
    "cB": r"\mathcal{B}",
    "cG": r"\mathcal{G}",
    "cD": r"\mathcal{D}",
    "cP": r"\mathcal{P}",
}

# Braces let a macro stand as a subscript, but would take away an operator's spacing.
BRACED = {name: tex if "operatorname" in tex else f"{{{tex}}}" for name, tex in MACROS.items()}
