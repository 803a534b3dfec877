"""Settings of the book's kernels. Binder reads them too, since its home is the repository."""

c = get_config()  # noqa: F821
c.InlineBackend.figure_formats = {"retina"}
c.HistoryManager.enabled = False  # kernels that run at once would contend for the database
