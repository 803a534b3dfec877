"""How long a live slider takes to answer: `.venv/bin/python -m benchmarks.sliders`.

Each chapter is run up to its explorer. Then every position is drawn for the first time, as it is
when a reader first moves there.
"""

import contextlib
import io
import itertools
import json
import time
from pathlib import Path
from statistics import median
from typing import Any

import matplotlib.pyplot as plt

plt.switch_backend("agg")

for twin in sorted((Path(__file__).parents[1] / "book").glob("*.ipynb")):
    cells = json.loads(twin.read_text("utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    names: dict[str, Any] = {}
    if not any("\nmf.explore(" in cell for cell in code):
        continue
    with contextlib.redirect_stdout(io.StringIO()):
        for cell in itertools.takewhile(lambda _, known=names: "explorer" not in known, code):
            exec(cell.replace("\nmf.explore(", "\nexplorer = mf.explore("), names)
    plt.close("all")
    explorer, seconds = names["explorer"], []
    explorer.frame()
    for position in itertools.product(*explorer.grids.values()):
        start = time.process_time()
        explorer.frame(**dict(zip(explorer.grids, position, strict=True)))
        seconds.append(time.process_time() - start)
    print(f"{twin.stem:21} median {median(seconds):.2f} s, worst {max(seconds):.2f} s")
