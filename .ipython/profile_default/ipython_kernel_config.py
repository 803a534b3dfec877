"""Settings of the book's kernels. Binder reads them too, since its home is the repository."""

import os

# The book's matrices are small, and Binder grants one CPU of the many that BLAS would count.
os.environ.setdefault("OMP_NUM_THREADS", "1")

c = get_config()  # noqa: F821
c.InlineBackend.figure_formats = {"retina"}
c.HistoryManager.enabled = False  # kernels that run at once would contend for the database
