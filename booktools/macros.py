"""The book's TeX macros, for the site and for JupyterLab."""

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
