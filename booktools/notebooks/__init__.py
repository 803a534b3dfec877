"""The book as notebooks in plain Markdown, for JupyterLab, Binder, Colab and nbval."""
